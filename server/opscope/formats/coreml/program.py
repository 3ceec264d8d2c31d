"""The operators of an ML Program."""

from typing import Any

from opscope.formats.coreml.constants import Constant, Constants
from opscope.formats.coreml.place import Place
from opscope.ir import UNKNOWN, Call, Node, ReadError, Value, Weight
from opscope.operators.coreml.program import DECOMPRESSING, SIGNATURES, Signature
from opscope.parsing import unshown, values
from opscope.parsing.assembly import quoted

_NO_SIGNATURE = Signature((), frozenset(), "")
# By operator: the role of each block, with its `Call.first_operand` and `Call.first_result`.
_BLOCKS: dict[str, list[tuple[str, int | None, int | None]]] = {
    "cond": [("then_branch", None, 0), ("else_branch", None, 0)],
    "while_loop": [("cond", 0, None), ("body", 0, 0)],
}


def block_of(name: str, function: Any) -> Any:
    """A function has a block for each operator set, and names the one that runs."""
    for version in function.block_specializations:
        if version.key == function.opset:
            return version.value
    raise ReadError(
        f"the Core ML model is damaged: its function {quoted(name)} has no operators for its own version"
    )


class ProgramBuilder:
    def __init__(self, constants: Constants) -> None:
        self._constants = constants
        self._held: dict[Value, Constant] = {}
        self._writes: dict[Value, tuple[int, Value]] = {}  # by state: the last, and what it wrote

    def add_operators(self, place: Place, block: Any) -> None:
        protos = block.operations[:]
        place.assembly.expect_operators(len(protos))
        types = [proto.type for proto in protos]
        parts = _parts(block, protos, types)
        for proto, op in zip(protos, types, strict=True):
            node = Node("op", "", op, path=place.path)
            node.outputs = [Value(each.name, self._constants.type(each.type)) for each in proto.outputs]
            stated = {
                each.key: self._constants.of(each.value) for each in proto.attributes if each.key != "name"
            }
            node.name = _name(proto) or (node.outputs[0].name if node.outputs else "")
            if op == "const" and "val" in stated and node.outputs:
                self._hold(node, node.outputs[0], stated.pop("val"))
            elif not (op in DECOMPRESSING and self._decompress(place, node, proto, stated)):
                self._connect(place, node, proto)
            if stated:
                self._add_attributes(node, stated)
            if parts and node.outputs and node.outputs[0].name in parts and node.outputs[0].data:
                place.names.update({value.name: value for value in node.outputs})
            else:
                self._add(place, node, proto)

    def _hold(self, node: Node, value: Value, constant: Constant) -> None:
        value.data, self._held[value] = constant.weight, constant
        if value.type is UNKNOWN or constant.type.shape is not None:
            value.type = constant.type
        if constant.type.container:
            node.attributes["val"] = constant.shown
            value.data = Weight(values.checksum(str(constant.shown).encode()))

    def _decompress(self, place: Place, node: Node, proto: Any, stated: dict[str, Constant]) -> bool:
        """Make it a constant. Before iOS 18 its parts are attributes, and since then operands."""
        parts = dict(stated)
        for argument in proto.inputs:
            for binding in argument.value.arguments:
                is_inline = binding.HasField("value")
                part = (
                    self._constants.of(binding.value)
                    if is_inline
                    else self._held.get(place.value(binding.name))
                )
                if part is None:
                    return False
                parts[argument.key] = part
        parts = dict(sorted(parts.items()))
        stated.clear()
        for name, part in parts.items():
            is_setting = part.op or name in ("axis", "vector_axis", "output_dtype")
            node.attributes[name] = part.shown if is_setting else values.type_text(part.type)
        for port, value in enumerate(node.outputs):
            self._hold(node, value, self._constants.decompressed(node.op, parts, value.type, port))
        return True

    def _connect(self, place: Place, node: Node, proto: Any) -> None:
        """Operands come in a map, and go to the slots of the operator's signature."""
        signature = SIGNATURES.get(node.op, _NO_SIGNATURE)
        given = {argument.key: argument.value.arguments for argument in proto.inputs}
        further: list[tuple[str, Any]] = []
        for name in signature.names:
            bindings = given.pop(name, None)
            node.inputs.append(
                self._operand(place, node, name, bindings[0], name in signature.settings)
                if bindings
                else None
            )
            if bindings and len(bindings) > 1:
                further += [(name, binding) for binding in bindings[1:]]
        for binding in given.pop(signature.listed, ()):
            node.inputs.append(self._operand(place, node, signature.listed, binding, False))
        further += [(name, binding) for name in sorted(given) for binding in given[name]]
        if further:
            node.attributes["operands"] = values.plain([name for name, _ in further])
            node.inputs += [self._operand(place, node, name, binding, False) for name, binding in further]
        while node.inputs and node.inputs[-1] is None:
            node.inputs.pop()

    def _operand(self, place: Place, node: Node, name: str, binding: Any, is_setting: bool) -> Value | None:
        """A constant setting is an attribute too, as it is in other formats."""
        if binding.name:
            value = place.value(binding.name)
            if is_setting and (constant := self._held.get(value)) and not values.is_abridged(constant.shown):
                node.attributes[name] = constant.shown
            return value
        constant = self._constants.of(binding.value)
        if constant.type.container or (is_setting and not values.is_abridged(constant.shown)):
            node.attributes[name] = constant.shown
            return None
        value = Value(f"{node.name}.{name}", constant.type, constant.weight)
        place.assembly.model.add(place.graph, Node("weight", value.name, outputs=[value], path=place.path))
        return value

    def _add_attributes(self, node: Node, stated: dict[str, Constant]) -> None:
        for name, constant in sorted(stated.items()):
            node.attributes[name] = constant.shown
            if values.is_abridged(constant.shown):
                unshown.tensor(node, name, Value(name, constant.type, constant.weight))

    def _add(self, place: Place, node: Node, proto: Any) -> None:
        state = node.inputs[0] if node.inputs else None
        if node.op == "read_state" and state and state in self._writes:
            write, written = self._writes[state]
            if place.assembly.model.nodes[write].graph == place.graph:
                node.inputs[0], node.controls = written, (write,)
        if proto.blocks:
            self._add_blocks(place, node, proto.blocks)
        index = place.add(node)
        if node.op == "write_state" and state and len(node.inputs) > 1 and node.inputs[1]:
            self._writes[state] = index, node.inputs[1]
        if not node.op:
            place.assembly.report_untyped(index)

    def _add_blocks(self, place: Place, node: Node, blocks: Any) -> None:
        known, calls = _BLOCKS.get(node.op, []), []
        writes = dict(self._writes)
        for number, block in enumerate(blocks):
            role, *ends = known[number] if number < len(known) else (f"block {number}", None, None)
            inner = place.body(f"{node.name}.{role}")
            for each in block.inputs:
                inner.add(
                    Node("input", each.name, outputs=[Value(each.name, self._constants.type(each.type))])
                )
            self.add_operators(inner, block)
            for name in block.outputs:
                inner.add(Node("output", name, inputs=[inner.value(name)]))
            calls.append(Call(role, inner.graph, *ends))
        node.calls = tuple(calls)
        self._writes = {state: write for state, write in writes.items() if self._writes.get(state) == write}


def _name(proto: Any) -> str:
    for attribute in proto.attributes:
        if attribute.key == "name":
            return next(iter(attribute.value.immediateValue.tensor.strings.values), "")
    return ""


def _parts(block: Any, protos: list[Any], types: list[str]) -> set[str]:
    """The results of the operators that only feed decompression. Those are drawn as part of its result."""
    pairs = list(zip(protos, types, strict=True))
    fed = {name for proto, op in pairs if op in DECOMPRESSING for name in _reads(proto)}
    if not fed:
        return fed
    used = {
        *block.outputs,
        *(name for proto, op in pairs if op not in DECOMPRESSING for name in _reads(proto)),
    }
    results = ({each.name for each in proto.outputs} for proto in protos)
    return {name for names in results if names & fed and not names & used for name in names}


def _reads(proto: Any) -> list[str]:
    names = [binding.name for each in proto.inputs for binding in each.value.arguments if binding.name]
    for block in proto.blocks:
        names += [*block.outputs, *(name for inner in block.operations for name in _reads(inner))]
    return names
