"""One TFLite subgraph as nodes."""

from typing import NamedTuple

from msgspec.structs import replace

from opscope.formats.tflite import options
from opscope.formats.tflite.tensors import Storage, Tensor, states_rank
from opscope.ir import Call, Json, Node, Value
from opscope.operators.tflite.meanings import meaning
from opscope.parsing import flat_tables, paths, stored, unshown
from opscope.parsing.assembly import Assembly, quoted

_TENSORS, _INPUTS, _OUTPUTS, _OPERATORS = range(4)
_CODE, _OPERANDS, _RESULTS = range(3)
_INTERMEDIATES = 8

# For each option that names subgraphs: the role, then Call's first operand and first result.
_CALLS: dict[str, tuple[str, int | None, int | None]] = {
    "then_subgraph_index": ("then_branch", 1, 0),
    "else_subgraph_index": ("else_branch", 1, 0),
    "branch_subgraph_indices": ("branch", 1, 0),
    "cond_subgraph_index": ("cond", 0, None),
    "body_subgraph_index": ("body", 0, 0),
    "subgraph": ("function", 0, 0),
    "decomposition_subgraph_index": ("decomposition", 0, 0),
    "init_subgraph_index": ("init", None, None),
    "update_computation_subgraph_index": ("update", None, None),
    "comparator_subgraph_index": ("comparator", None, None),
    "called_computations": ("function", None, None),
}


class Code(NamedTuple):
    op: str
    version: int
    custom: bool = False
    known: bool = True


class Signature(NamedTuple):
    key: str
    inputs: dict[int, str]  # the name that a caller uses, by tensor
    outputs: dict[int, str]


class Subgraph:
    def __init__(self, assembly: Assembly, index: int, table: flat_tables.Table, storage: Storage) -> None:
        self._assembly = assembly
        self._model = assembly.model
        self._index = index
        self._table = table
        tables = list(table.tables(_TENSORS))
        ranks = states_rank(tables)
        self._tensors = dict(enumerate(Tensor(tensor, storage, ranks) for tensor in tables))
        self._reads: list[tuple[int, int]] = []  # node and tensor
        if assembly.source.for_values:
            for tensor in self._tensors.values():
                if tensor.value.data:
                    tensor.value.data = stored.recorded(tensor.value.data, assembly.source, tensor)

    def read(self, codes: list[Code], signatures: list[Signature]) -> None:
        signature = signatures[0] if signatures else Signature("", {}, {})
        for number in self._table.numbers(_INPUTS, "i"):
            value = self._write(number)
            name = signature.inputs.get(number) or value.name
            node = Node("input", name, outputs=[value], attributes=self._attributes(number))
            self._add_end(node, [(each.key, each.inputs.get(number)) for each in signatures])
        for operator in self._table.tables(_OPERATORS):
            self._add_operator(operator, codes)
        for number in self._table.numbers(_OUTPUTS, "i"):
            value = self._operand(number)
            name = signature.outputs.get(number) or value.name
            node = Node("output", name, inputs=[value], attributes=self._attributes(number))
            self._add_end(node, [(each.key, each.outputs.get(number)) for each in signatures])
        self._add_weights()
        for value, quantization in ((each.value, each.quantization) for each in self._tensors.values()):
            if quantization and value.producer >= 0 and (misfit := quantization.misfit(value.type.shape)):
                message = f"{quoted(value.name)} {misfit}."
                self._assembly.report("quantization-mismatch", "error", message, value.producer)
        for index, number in self._reads:
            tensor = self._tensors.get(number)
            if tensor is None or tensor.value.producer < 0:
                self._assembly.report_dangling((tensor and tensor.value.name) or f"tensor {number}", index)

    def _add(self, node: Node) -> int:
        return self._model.add(self._index, node)

    def _add_end(self, node: Node, names: list[tuple[str, str | None]]) -> None:
        """`names` are those that each signature gives it."""
        if names:
            texts = (key if name in (None, node.name) else f"{key} (as {name})" for key, name in names)
            unshown.setting(node, "signatures", ", ".join(sorted(texts)))
        self._add(node)

    def _attributes(self, number: int) -> dict[str, Json]:
        return self._tensors[number].attributes() if number in self._tensors else {}

    def _operand(self, number: int) -> Value:
        """The tensor, as an operand of the node that is added next."""
        value = self._tensors[number].value if number in self._tensors else Value(f"tensor {number}")
        if value.producer < 0:
            self._reads.append((len(self._model.nodes), number))
        return value

    def _write(self, number: int) -> Value:
        """The tensor as a result. One that is written again is a new value from then on."""
        tensor = self._tensors.get(number)
        if tensor is None:
            return Value("")
        if tensor.value.producer >= 0:
            tensor.value = Value(tensor.value.name, tensor.value.type)
        # Claimed at once, since one operator can list a tensor twice.
        tensor.value.producer, tensor.value.data = len(self._model.nodes), None
        return tensor.value

    def _add_weights(self) -> None:
        scales = {number for tensor in self._tensors.values() for number in tensor.block_tensors}
        scales -= {number for _, number in self._reads}
        for number, tensor in self._tensors.items():
            if (value := tensor.value).data and value.producer < 0 and number not in scales:
                if parts := [
                    self._tensors[at].value.data
                    for at in scales.intersection(tensor.block_tensors)
                    if at in self._tensors
                ]:
                    size = sum(data.length or 0 for data in (value.data, *parts) if data)
                    value.data = replace(value.data, stored_bytes=size)
                node = Node("weight", value.name, outputs=[value], attributes=tensor.attributes())
                self._note_details(node, "quantization", tensor)
                self._add(node)

    def _note_details(self, node: Node, label: str, tensor: Tensor) -> None:
        if tensor.has_unknown_quantization:
            unshown.undecoded(node, f"{label} details")
        for part, number in zip(("scales", "zero points"), tensor.block_tensors, strict=False):
            if held := self._tensors.get(number):
                unshown.tensor(node, f"{label} {part}", held.value)

    def _add_operator(self, table: flat_tables.Table, codes: list[Code]) -> None:
        position = table.number(_CODE, "I")
        code = codes[position] if position < len(codes) else Code("", 1)
        operands, results = table.numbers(_OPERANDS, "i"), table.numbers(_RESULTS, "i")
        inputs = [None if number == -1 else self._operand(number) for number in operands]
        outputs = [self._write(number) for number in results]
        name = outputs[0].name if outputs else ""
        node = Node("op", name, code.op, inputs, outputs, path=self._scopes(name))
        (options.add_custom if code.custom else options.add_builtin)(node, table)
        node.domain = "custom" if code.custom else ""
        node.metadata = {"version": str(code.version)} | self._quantizations(code.op, operands, results)
        for side, numbers in (("output", results), ("intermediate", table.numbers(_INTERMEDIATES, "i"))):
            for slot, number in enumerate(numbers):
                if tensor := self._tensors.get(number):
                    label = f"{side} {slot} quantization" if len(numbers) > 1 else f"{side} quantization"
                    if tensor.quantization:
                        unshown.setting(node, label, tensor.quantization.in_full())
                    self._note_details(node, label, tensor)
        index = self._add(node)
        if not code.op:
            self._assembly.report_untyped(index)
        elif not code.known:
            message = f"{quoted(code.op)} is newer than the TFLite schema that is known here."
            self._assembly.report("unknown-operator", "warning", message, index)
        if not code.custom:
            node.calls = self._calls(node, index)

    def _scopes(self, name: str) -> tuple[str, ...]:
        path = paths.around(self._assembly, name)
        # An operator that took in a whole batch normalization goes by that layer, not by its inner scope.
        return path[:-1] if ";" in name and path[-1:] == ("batchnorm",) else path

    def _quantizations(self, op: str, operands: list[int], results: list[int]) -> dict[str, str]:
        """Not attributes, since scales differ between blocks that are otherwise the same."""
        slots = meaning(op).slots
        found = {}
        for side, numbers in (("input", operands), ("output", results)):
            for slot, number in enumerate(numbers):
                if (tensor := self._tensors.get(number)) and tensor.quantization:
                    named = side == "input" and slot < len(slots) and slots.count(slots[slot]) == 1
                    label = slots[slot] if named else f"{side} {slot}" if len(numbers) > 1 else side
                    found[f"{label} quantization"] = tensor.quantization.text()
        return found

    def _calls(self, node: Node, index: int) -> tuple[Call, ...]:
        """Turn the options that name subgraphs into calls. As attributes they would hide repeats."""
        calls = []
        for option in [name for name in node.attributes if name in _CALLS]:
            role, first_operand, first_result = _CALLS[option]
            if role == "body" and not node.op.endswith("WHILE"):  # a reduction's works on single elements
                first_operand = first_result = None
            named = node.attributes.pop(option)
            for position, graph in enumerate(named if isinstance(named, list) else [named]):
                if isinstance(graph, int) and 0 <= graph < len(self._model.graphs):
                    label = f"{role} {position}" if isinstance(named, list) else role
                    calls.append(Call(label, graph, first_operand, first_result))
                else:
                    self._assembly.report_missing_function(f"subgraph {graph}", index)
        return tuple(calls)
