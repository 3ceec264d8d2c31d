"""Builds a model from a list of layers, each of which implies its weights and reads what came before it."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from opscope.ir import Dim, Model, Node, TensorType, Value, model_files
from opscope.operators import OperatorSet
from opscope.operators.shapes import UNKNOWN, Impossible, Op, Size, Tensor, Unknown
from opscope.operators.shapes.tensors import MAX_RANK
from opscope.parsing.assembly import Assembly, quoted
from opscope.parsing.external import ExternalData
from opscope.parsing.source import Source

# What a setting of the wrong kind, or a size of zero, makes arithmetic on shapes raise.
UNWORKABLE = (Unknown, Impossible, ArithmeticError, LookupError, ValueError, TypeError)


def stem_of(source: Source) -> str:
    """The description's name without its extension, which its weight file shares."""
    name = source.path.name if source.path else source.name.rpartition("/")[2]
    name = name.removesuffix(".gz").removesuffix(".txt")
    return name.rpartition(".")[0] or name


def float_type(shape: Sequence[Size] | None, dtype: str | None = "float32") -> TensorType:
    return TensorType(dtype, None if shape is None else tuple(map(_dim, shape)))


def _dim(size: object) -> Dim:
    return size if isinstance(size, int) and 0 <= size < 2**53 else None


def _tensor(dtype: str | None, shape: Sequence[object] | None) -> Tensor:
    if shape is None or len(shape) > MAX_RANK:
        return Tensor(dtype)
    return Tensor(dtype, tuple(dim if isinstance(dim, int) else UNKNOWN for dim in map(_dim, shape)))


class Layers:
    """With `follows_shapes`, it works out each result at once, since the next weights' sizes depend on it."""

    def __init__(self, format: str, source: Source, operators: OperatorSet, *, follows_shapes: bool) -> None:
        self.assembly = Assembly(format, source)
        self.model = self.assembly.model
        self.external = ExternalData(self.assembly)
        self._graph = self.model.add_graph("main")
        self._operators = operators
        self._rules = operators.shape_rules() if follows_shapes else None
        self._worked_out: dict[Value, Tensor] = {}
        self._unread: dict[Value, None] = {}

    def weight_file(self, name: str) -> Path | None:
        """Makes it one of the model's files. Its absence is a finding."""
        self.external.locate(name, 0, 0)
        given = self.assembly.source.path
        return model_files.beside(given, name) if given else None

    def tensor(self, value: Value) -> Tensor:
        return self._worked_out.get(value) or _tensor(value.type.dtype, value.type.shape)

    def add_input(self, value: Value) -> Value:
        self.model.add(self._graph, Node("input", value.name, outputs=[value]))
        return value

    def add_weight(self, value: Value, path: tuple[str, ...] = ()) -> Value:
        self.model.add(self._graph, Node("weight", value.name, outputs=[value], path=path))
        return value

    def operands(self, op: str, given: Sequence[Value], weights: Mapping[str, Value]) -> list[Value | None]:
        """Each weight in the slot of its name, or else at the end. The other operands fill what is left."""
        slots = self._operators.meaning(op).slots
        rest = iter(given)
        placed = [weights.get(slot) or next(rest, None) for slot in slots]
        while placed and placed[-1] is None:
            placed.pop()
        return [*placed, *rest, *(value for slot, value in weights.items() if slot not in slots)]

    def add(self, node: Node, *, runs: bool = True) -> int:
        """What a layer that `runs` makes, and no such layer reads, is a result of the model."""
        index = self.model.add(self._graph, node)
        for value in filter(None, node.inputs):
            if value.producer < 0:
                self.assembly.report_dangling(value.name, index)
            if runs:
                self._unread.pop(value, None)
        if runs and self._operators.meaning(node.op).role not in ("input", "constant"):
            self._unread.update(dict.fromkeys(node.outputs))
        if self._rules and (rule := self._rules.find("", node.op)):
            operands = [self.tensor(value) if value else None for value in node.inputs]
            declared = [self.tensor(value) for value in node.outputs]
            with suppress(*UNWORKABLE):  # the analysis reports it
                found = rule(Op(node.op, "", 0, node.attributes, operands, declared))
                for value, result in zip(
                    node.outputs, [found] if isinstance(found, Tensor) else found, strict=False
                ):
                    self._worked_out[value] = _tensor(result.dtype, result.shape)
        return index

    def report_unknown_weights(self, index: int) -> None:
        name = quoted(self.model.nodes[index].name)
        message = f"The description does not tell which weights {name} has, so they are not counted."
        self.assembly.report("unknown-weights", "info", message, index)

    def finish(self) -> Model:
        for value in self._unread:
            self.model.add(self._graph, Node("output", value.name, inputs=[value]))
        self.external.report()
        return self.assembly.finish()
