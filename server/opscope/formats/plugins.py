"""Readers from other packages. They describe a graph by names, so that the IR stays free to change."""

import logging
import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.metadata import entry_points
from mmap import mmap
from typing import Any, Literal

from opscope.formats.record import Form, Format, Lazy
from opscope.ir import UNKNOWN, Json, Model, Node, TensorType, Value, Weight
from opscope.operators import OperatorSet
from opscope.parsing import source, values
from opscope.parsing.assembly import Assembly

_log = logging.getLogger(__name__)

Shape = Sequence[int | str | None]


@dataclass(frozen=True)
class File:
    """`data` is valid only during the call. `text` is None for a binary file."""

    data: bytes | mmap
    text: str | None


class Graph:
    """A model's graph. Tensors are joined by name, so the calls may come in any order."""

    def __init__(self) -> None:
        self._nodes: list[tuple[Node, list[str]]] = []
        self._types: dict[str, TensorType] = {}

    def input(self, tensor: str, dtype: str | None = None, shape: Shape | None = None) -> None:
        self._declare("input", tensor, dtype, shape)

    def weight(self, tensor: str, dtype: str | None = None, shape: Shape | None = None) -> None:
        self._declare("weight", tensor, dtype, shape)

    def operator(
        self,
        name: str,
        op: str,
        inputs: Iterable[str],
        outputs: Iterable[str],
        *,
        attributes: Mapping[str, Any] | None = None,
        scope: Iterable[str] = (),
    ) -> None:
        results = [Value(tensor) for tensor in outputs]
        node = Node("op", name, op, [], results, _strict(attributes or {}), tuple(scope))
        self._nodes.append((node, list(inputs)))

    def output(self, tensor: str) -> None:
        self._nodes.append((Node("output", tensor), [tensor]))

    def tensor_type(self, tensor: str, dtype: str | None = None, shape: Shape | None = None) -> None:
        """`dtype` is spelled as in NumPy. A dimension is a size, a symbol, or None if unknown."""
        dims = (dim if dim is None or isinstance(dim, str) else operator.index(dim) for dim in shape or ())
        self._types[tensor] = TensorType(dtype, None if shape is None else tuple(dims))

    def _declare(
        self, kind: Literal["input", "weight"], tensor: str, dtype: str | None, shape: Shape | None
    ) -> None:
        value = Value(tensor, data=Weight() if kind == "weight" else None)
        self._nodes.append((Node(kind, tensor, outputs=[value]), []))
        self.tensor_type(tensor, dtype, shape)

    def _assemble(self, assembly: Assembly) -> Model:
        assembly.expect_operators(sum(node.kind == "op" for node, _ in self._nodes))
        main = assembly.model.add_graph("main")
        # A name that is written twice means its latest value, as in a format that computes in place.
        made = {value.name: value for node, _ in reversed(self._nodes) for value in node.outputs}
        for node, inputs in self._nodes:
            assembly.check_nesting(len(node.path))
            index = assembly.model.add(main, node)
            for name in inputs:
                if name not in made:
                    assembly.report_dangling(name, index)
                node.inputs.append(made.get(name) or Value(name))
            for value in node.outputs:
                value.type = self._types.get(value.name, UNKNOWN)
                made[value.name] = value
        return assembly.finish()


@dataclass(frozen=True)
class Reader:
    """What an entry point of the group `opscope.readers` names."""

    format: str
    recognises: Callable[[File], bool]  # quickly, from the start of the file, which may be all it is given
    read: Callable[[File], Graph]  # raises opscope.ReadError
    title: str = ""
    operators: str = ""  # the operator set whose meanings, shapes and costs apply


def _strict(value: Any) -> Json:
    if isinstance(value, Mapping):
        return {str(key): _strict(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_strict(item) for item in value]
    if isinstance(value, float):
        return values.float64(float(value))
    if isinstance(value, int):
        return values.integer(value)
    return None if value is None else str(value)


@cache
def installed() -> tuple[Format, ...]:
    """A faulty plug-in is logged and passed over, so that other formats still open."""
    readers = []
    for entry in sorted(entry_points(group="opscope.readers"), key=lambda entry: entry.name):
        try:
            readers.append(_adapt(entry.load()))
        except Exception as error:
            _log.warning("The reader plug-in %r is left out: %r", entry.name, error)
    return tuple(readers)


def _adapt(reader: Reader) -> Format:
    if not isinstance(reader, Reader):
        raise TypeError("it is not an opscope.plugin.Reader")

    def recognises(given: source.Source) -> bool:
        try:
            return reader.recognises(File(given.data, given.text))
        except Exception as error:
            _log.warning("The reader plug-in %r failed on %r: %r", reader.format, given.name, error)
            return False

    def read(given: source.Source) -> Model:
        return reader.read(File(given.data, given.text))._assemble(Assembly(reader.format, given))

    sets: list[Lazy[OperatorSet]] = []
    if reader.operators:
        sets.append(Lazy(f"opscope.operators.{reader.operators}.set:OPERATORS"))
        sets[0]()  # so that a wrong name leaves the plug-in out now
    forms = tuple(Form(recognises, lambda: read, text) for text in (False, True))
    return Format(reader.format, reader.title or reader.format, forms, tuple(sets))
