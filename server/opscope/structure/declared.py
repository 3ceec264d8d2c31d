"""The file's own scopes."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from opscope.ir import Graph, Model
from opscope.structure.tree import Scope


class DeclaredTrees(Sequence[Scope]):
    """By graph. They are made when first asked for, which a first view never does."""

    def __init__(self, model: Model) -> None:
        self._model = model

    def __len__(self) -> int:
        return len(self._model.graphs)

    def __getitem__(self, graph: int | slice) -> Any:
        return self._roots[graph]

    @cached_property
    def _roots(self) -> list[Scope]:
        return [_declared_tree(self._model, graph) for graph in self._model.graphs]


def _declared_tree(model: Model, graph: Graph) -> Scope:
    root = Scope(graph.name)
    scopes: dict[tuple[str, ...], Scope] = {(): root}
    nodes = model.nodes
    for index in graph.nodes:
        path = nodes[index].path
        scope = scopes.get(path)
        if scope is None:
            known = len(path) - 1
            while path[:known] not in scopes:
                known -= 1
            scope = scopes[path[:known]]
            for depth in range(known, len(path)):
                prefix = path[: depth + 1]
                child = scopes[prefix] = Scope(path[depth], detail=model.scope_types.get(prefix, ""))
                scope.children.append(child)
                scope = child
        scope.children.append(index)
    return root
