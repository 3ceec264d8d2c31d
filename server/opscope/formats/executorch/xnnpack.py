"""The graph inside a call of XNNPACK."""

import math
from typing import NamedTuple

from msgspec.structs import replace

from opscope.formats.executorch import xnnpack_schema as schema
from opscope.formats.executorch.state import State
from opscope.formats.executorch.storage import Span, Storage, item
from opscope.formats.executorch.weights import Layout, Scales
from opscope.ir import Json, Node, TensorType, Value, Weight
from opscope.operators.xnnpack.set import DOMAIN
from opscope.parsing import stored, unshown, values
from opscope.parsing.flat_tables import Table

_NODES, _VALUES, _BUFFERS, _CONSTANTS = 1, 2, 6, 8  # of a graph
_DTYPE, _, _DIMS, _BUFFER, _EXTERNAL, _FLAGS, _ID = range(7)
_QUANTIZED = 2
_PER_CHANNEL, _PER_TENSOR, _PER_TOKEN, _PER_GROUP = range(1, 5)
_IS_INPUT, _IS_OUTPUT = 1, 2
_OMITTED = 2**32 - 1
_ACTIVATIONS = {(0.0, math.inf): "relu", (0.0, 6.0): "relu6"}


class _Tensor(NamedTuple):
    type: TensorType
    buffer: int
    argument: int
    flags: int
    scales: Scales | None
    quantization: str  # as text


class _Operator(NamedTuple):
    op: str
    operands: list[int]
    results: list[int]
    attributes: dict[str, Json]


def subgraph_at(storage: Storage, span: Span) -> "Subgraph | None":
    """None if it is of another version, or has an operator whose operands are therefore not known."""
    buffer, start, constants = storage.buffer, span.offset, 0
    if buffer.data[start + 4 : start + 8] == b"XH00":
        start, constants = (start + buffer.number(start + field, "I") for field in (10, 18))
    if buffer.data[start + 4 : start + 8] not in (b"XN00", b"XN01"):
        return None
    root = Table(buffer, start + buffer.number(start, "I"))
    operators = [_operator(each) for each in root.tables(_NODES)]
    known = [each for each in operators if each]
    return Subgraph(storage, root, constants, known) if len(known) == len(operators) else None


def _operator(entry: Table) -> _Operator | None:
    tag, table, bounds = entry.number(0, "B"), entry.table(1), entry.table(3)
    if table is None or tag not in schema.OPERATORS:
        return None
    op, fields = schema.OPERATORS[tag]
    found = _Operator(op, [], [], {})
    for slot, field in enumerate(fields):
        if field in "<>":
            (found.operands if field == "<" else found.results).append(table.number(slot, "I"))
        elif field.endswith("[]"):
            found.attributes[field[:-2]] = values.plain(table.numbers(slot, "I"))
        elif field.endswith("."):
            found.attributes[field[:-1]] = values.float32(table.number(slot, "f", 0.0))
        elif field != "num_dims" and ((number := table.number(slot, "I")) or field != "flags"):
            found.attributes[field] = number
    if op.startswith("XNNConcatenate"):
        del found.operands[int(op[-1]) :]
    low, high = (bounds.number(slot, "f", 0.0) for slot in (0, 1)) if bounds else (-math.inf, math.inf)
    if activation := _ACTIVATIONS.get((low, high)):
        found.attributes["activation"] = activation
    elif (low, high) != (-math.inf, math.inf):
        found.attributes.update(output_min=values.float32(low), output_max=values.float32(high))
    return found


class Subgraph:
    def __init__(self, storage: Storage, root: Table, constants: int, operators: list[_Operator]) -> None:
        self._storage = storage
        self._operators = operators
        self._constants: list[Span | str] = [Span(*each.span(0)) for each in root.tables(_BUFFERS)] or [
            each.string(2) or Span(constants + each.number(0, "Q"), each.number(1, "Q"))
            for each in root.tables(_CONSTANTS)
        ]
        self._tensors: dict[int, _Tensor] = {}
        for entry in root.tables(_VALUES):
            outer = entry.table(1)
            is_quantized = entry.number(0, "B") == _QUANTIZED
            if outer and (table := outer.table(0) if is_quantized else outer):
                self._tensors[table.number(_ID, "I")] = self._tensor(table, outer if is_quantized else None)

    def _tensor(self, table: Table, quantized: Table | None) -> _Tensor:
        code = table.number(_DTYPE, "H")
        dtype = schema.DTYPES[code] if code < len(schema.DTYPES) else None
        type = TensorType(dtype, tuple(table.numbers(_DIMS, "I")))
        scales, text = None, ""
        if quantized and (stated := quantized.table(2)):
            scales, text = self._quantization(quantized.number(1, "B"), stated, 8 * (dtype == "uint4"))
        buffer, argument, flags = (table.number(slot, "I") for slot in (_BUFFER, _EXTERNAL, _FLAGS))
        return _Tensor(type, buffer, argument, flags, scales, text)

    def _quantization(self, kind: int, table: Table, zero: int) -> tuple[Scales | None, str]:
        if kind == _PER_TENSOR:
            scale, zero = table.number(0, "f", 0.0), table.number(1, "i")
            return Scales(
                scale, zero
            ), f"{values.float32(scale)} × (q {'+' if zero < 0 else '−'} {abs(zero)})"
        if kind not in (_PER_CHANNEL, _PER_GROUP):
            return None, "scaled while running" if kind == _PER_TOKEN else "quantized"
        axis, group = table.number(1, "i"), table.number(2, "i") if kind == _PER_GROUP else 0
        text = f"a scale for each {f'{group} values' if group else f'index along axis {axis}'}"
        buffer, count = (table.number(slot + 2 * (kind == _PER_GROUP), "I") for slot in (2, 3))
        dtype = "bfloat16" if buffer and group else "float32"
        start, listed = table.span(0, 4)
        span = self._span(buffer) if buffer else Span(start, 4 * listed)
        type = TensorType(dtype, (count if buffer else listed,))
        data = Value("scales", type, self._storage.weight(type, span))
        return Scales(data, zero, 1 if group else axis, group), text

    def _span(self, buffer: int) -> Span | None:
        found = item(self._constants, buffer, "XNNPACK constant")
        if isinstance(found, str):
            return self._storage.named(found)
        self._storage.buffer.check(found.offset, found.length)
        return found

    def add(self, state: State, number: int, arguments: list[int]) -> list[Node]:
        """`number` is that of the instruction."""
        state.assembly.expect_operators(len(self._operators))
        self._storage.buffer.spend(4 * len(self._operators))
        made: dict[int, Value] = {}
        results: dict[int, Value] = {}  # a result may take the memory of an operand that is yet to be read
        nodes = []
        for position, (op, operands, outputs, attributes) in enumerate(self._operators):
            name = f"{op.removeprefix('XNN').lower()}_{number}.{position}"
            node = Node("op", name, op, attributes=dict(attributes), domain=DOMAIN, metadata={})
            for key in operands:
                if key != _OMITTED and key not in made:
                    made[key] = self._operand(state, f"%{number}.{key}", self._tensors.get(key), arguments)
                    self._note_scale(node, f"operand {len(node.inputs)}", key)
                node.inputs.append(made.get(key) if key != _OMITTED else None)
            for key in outputs:
                tensor = self._tensors.get(key)
                made[key] = Value(f"%{number}.{key}", tensor.type if tensor else TensorType())
                if tensor and tensor.flags & _IS_OUTPUT:
                    slot = item(arguments, tensor.argument, "delegate argument")
                    made[key] = results[slot] = state.fresh(slot)
                self._note_scale(node, "result", key)
                node.outputs.append(made[key])
            state.add(node)
            nodes.append(node)
        for slot, value in results.items():
            state.write(slot, value)
        return nodes

    def _note_scale(self, node: Node, label: str, key: int) -> None:
        """Not as an attribute, so that layers which differ only in their calibration are alike."""
        if (tensor := self._tensors.get(key)) and tensor.quantization and not tensor.buffer:
            node.metadata = (node.metadata or {}) | {label: tensor.quantization}
            unshown.setting(node, f"quantization of {label}", tensor.quantization)

    def _operand(self, state: State, name: str, tensor: _Tensor | None, arguments: list[int]) -> Value:
        if tensor and tensor.flags & _IS_INPUT:
            return state.read(item(arguments, tensor.argument, "delegate argument"))
        if not tensor or not tensor.buffer:
            state.assembly.report_dangling(name, len(state.assembly.model.nodes))
            return Value(name, tensor.type if tensor else TensorType())
        weight: Weight = self._storage.weight(tensor.type, self._span(tensor.buffer), may_be_copy=True)
        node = Node("weight", name)
        if scales := tensor.scales:
            node.attributes["quantization"] = tensor.quantization
            size = values.stored_bytes(tensor.type) or 0
            if isinstance(scales.scale, Value):
                unshown.tensor(node, "scales", scales.scale)
                size += values.stored_bytes(scales.scale.type) or 0
            weight = replace(weight, preview=None, values=None, stored_bytes=size)
            weight = stored.recorded(weight, state.assembly.source, Layout(scales=scales))
        node.outputs = [Value(name, tensor.type, weight)]
        state.add(node)
        return node.outputs[0]
