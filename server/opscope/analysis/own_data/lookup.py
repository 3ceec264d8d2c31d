"""Which nodes a name in a user's file may mean."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

from opscope.ir import Model, Node

_Index = dict[str, list[int]]


class Lookup:
    """Each answer lists the nodes of that name: those of the main graph, or else the others."""

    def __init__(self, model: Model) -> None:
        self.model = model

    def find(self, name: str) -> Sequence[int]:
        return self.operators(name) or self.producers(name)

    def operators(self, name: str) -> Sequence[int]:
        return self._operators.get(_plain(name), ())

    def producers(self, tensor: str) -> Sequence[int]:
        return self._producers.get(_plain(tensor), ())

    def in_function(self, name: str) -> Sequence[int]:
        """By `function_operator`."""
        return self._in_functions.get(_plain(name), ())

    @cached_property
    def _operators(self) -> _Index:
        return self._index(lambda node: [node.name] if node.kind == "op" else [])

    @cached_property
    def _producers(self) -> _Index:
        return self._index(lambda node: {value.name for value in node.outputs})

    @cached_property
    def _in_functions(self) -> _Index:
        graphs = self.model.graphs
        return self._index(
            lambda node: [f"{graphs[node.graph].name}_{node.name}"] if node.kind == "op" else []
        )

    def _index(self, names_of: Callable[[Node], Iterable[str]]) -> _Index:
        main: _Index = defaultdict(list)
        others: _Index = defaultdict(list)
        for index, node in enumerate(self.model.nodes):
            for name in filter(None, map(_plain, names_of(node))):
                (main if node.graph == self.model.main else others)[name].append(index)
        return {**others, **main}


def _plain(name: str) -> str:
    """Without the differences that nobody can see."""
    return unicodedata.normalize("NFC", " ".join(name.split()))
