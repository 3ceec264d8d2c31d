"""From MindIR's main graph and functions to a model. One namespace holds the values of them all."""

import re
from typing import Any, NamedTuple

from opscope.formats.common.anf import Scopes, name_target_types
from opscope.formats.mindir import calls, types
from opscope.formats.mindir.constants import Constants
from opscope.ir import UNKNOWN, Call, Json, Model, Node, Value
from opscope.parsing import values
from opscope.parsing.assembly import Assembly, quoted
from opscope.parsing.source import Source

_REFERENCE = "REF::"
_PRIMITIVE_NAME = re.compile(r"(\w+):\d+")
_GENERATED_NAME = re.compile(r".*CNode.*|\d*")


class _Primitive(NamedTuple):
    op: str
    attributes: dict[str, Json]
    instance: str = ""


def build(proto: Any, source: Source) -> Model:
    return _Builder(proto, source).build()


def _local(name: str) -> str:
    """`x` of `graph:x` and of `graph:x:7`."""
    return name.split(":")[1] if ":" in name else name


class _Builder:
    def __init__(self, proto: Any, source: Source) -> None:
        self._proto = proto
        self._graphs = [proto.graph, *proto.functions]
        self._assembly = Assembly("mindir", source)
        self._assembly.expect_operators(sum(len(graph.node) for graph in self._graphs))
        self._model = self._assembly.model
        self._scopes = Scopes(self._assembly)
        self._constants = Constants(
            self._assembly, proto.little_endian or not proto.HasField("little_endian")
        )
        self._primitives = {
            record.name: _Primitive(
                record.op_type,
                self._constants.attributes(record.op_type, record.attribute),
                record.instance_name,
            )
            for record in proto.primitives
        }
        self._functions: dict[str, int] = {}
        self._values: dict[str, Value] = {}
        self._operands: dict[int, list[str]] = {}
        self._computed_callees: dict[int, str] = {}

    def build(self) -> Model:
        for graph in self._graphs:
            self._functions.setdefault(graph.name, self._model.add_graph(graph.name or "main"))
        for number, graph in enumerate(self._graphs):
            self._add_graph(number, graph)
        calls.attach(self._model.nodes, self._connect())
        name_target_types(self._model.nodes)
        self._constants.external.report()
        self._describe()
        return self._assembly.finish()

    def _describe(self) -> None:
        proto = self._proto
        notes = {entry.key: values.text(entry.value) for entry in proto.user_info}
        notes["Producer"] = f"{proto.producer_name} {proto.model_version}".strip()
        notes["IR version"] = proto.ir_version
        self._model.metadata.update((label, text) for label, text in notes.items() if text)

    def _add(self, graph: int, node: Node, names: list[str]) -> int:
        """`names` are what operands call its results."""
        index = self._model.add(graph, node)
        for name, value in zip(names, node.outputs, strict=False):
            if name and self._values.setdefault(name, value) is not value:
                message = f"The name {quoted(name)} is used twice, and edges come from its first use."
                self._assembly.report("duplicate-output", "error", message, index)
        return index

    def _add_graph(self, number: int, graph: Any) -> None:
        for info in graph.input:
            value = Value(_local(info.name), types.of_argument(info))
            self._add(number, Node("input", value.name, outputs=[value]), [info.name])
        for tensor in graph.parameter:
            self._add_weight(number, tensor.name, tensor)
        for table in graph.map_parameter:
            self._add_weight(number, table.name, table.value_tensor)
        for position, record in enumerate(graph.node):
            self._add_operator(number, record)
            if not (number or position % 4096):
                self._assembly.source.progress(position / len(graph.node))
        for info in graph.output:
            name = _local(info.name)
            node = Node("output", "output" if _GENERATED_NAME.fullmatch(name) else name)
            self._operands[self._model.add(number, node)] = [info.name]

    def _add_weight(self, graph: int, name: str, tensor: Any) -> None:
        label = tensor.ref_key or name.partition(":")[2] or name
        value = Value(label, types.of_tensor(tensor), self._constants.weight(tensor))
        quantization = {
            scheme.algorithm: self._constants.attributes("", scheme.attribute)
            for scheme in tensor.quant_params
        }
        self._add(graph, Node("weight", label, outputs=[value], attributes=quantization), [name])

    def _add_operator(self, graph: int, record: Any) -> None:
        names = record.output[:]
        index = len(self._model.nodes)
        node = Node("op", record.name or (names[0] if names else ""), outputs=[Value(name) for name in names])
        if record.op_type == "Constant":
            self._fill_constant(node, record)
        else:
            self._fill_operation(graph, node, record, index)
        self._add(graph, node, names)
        self._operands[index] = record.input[:]

    def _fill_constant(self, node: Node, record: Any) -> None:
        node.op = "Constant"
        if record.attribute and node.outputs:
            attribute, result = record.attribute[0], node.outputs[0]
            node.attributes = {"value": (content := self._constants.value(attribute))}
            result.type, result.data = self._constants.constant(attribute, content)

    def _fill_operation(self, graph: int, node: Node, record: Any, index: int) -> None:
        primitive = self._resolve(record.op_type, node, index)
        node.op = primitive.op
        if not node.op:
            self._assembly.report_untyped(index)
        written = record.attribute[:]
        result = next((n for n, attribute in enumerate(written) if types.describes_result(attribute)), None)
        type = UNKNOWN if result is None else types.of_result(written.pop(result))
        if node.outputs:
            node.outputs[0].type = type
        node.attributes = primitive.attributes | (
            self._constants.attributes(node.op, written) if written else {}
        )
        if primitive.instance:
            node.metadata = {"Instance": primitive.instance}
        if record.domain:
            node.name = record.domain
            node.path = self._scopes.path(record.domain.rpartition("/")[0])
            if graph and node.path[:1] == ("Default",):  # or every open call would repeat this frame
                node.path = node.path[1:]

    def _resolve(self, op_type: str, node: Node, index: int) -> _Primitive:
        if not op_type.startswith(_REFERENCE):
            return _Primitive(op_type, {})
        name = op_type.removeprefix(_REFERENCE)
        if name in self._primitives:
            return self._primitives[name]
        if name in self._functions:
            node.calls = (Call("function", self._functions[name]),)
            return _Primitive(calls.CALL, {"function": name})
        self._computed_callees[index] = name
        return _Primitive(calls.CALL, {})

    def _connect(self) -> calls.Named:
        nodes = self._model.nodes
        for index, name in self._computed_callees.items():
            if name in self._values:
                self._operands[index].insert(0, name)
            elif primitive := _PRIMITIVE_NAME.fullmatch(name):
                nodes[index].op = primitive[1]
                message = f"The file lacks the primitive {quoted(name)}, so it may be truncated."
                self._assembly.report("unreadable-attribute", "warning", message, index)
            else:
                self._assembly.report_missing_function(name, index)
        named: calls.Named = {}
        for index, names in self._operands.items():
            node = nodes[index]
            for slot, name in enumerate(names):
                value = self._values.get(name)
                if value is None and name and name in self._functions and node.kind == "op":
                    named.setdefault(node, {})[slot] = self._functions[name]
                elif value is None and not slot and node.op == "Partial":
                    self._assembly.report_missing_function(name, index)
                elif value is None and name:
                    self._assembly.report_dangling(name, index)
                    value = Value(name)
                node.inputs.append(value)
        for node, graphs in named.items():
            functions = [self._model.graphs[graph].name for graph in graphs.values()]
            node.attributes["function"] = (
                functions[0] if len(functions) == 1 else values.items(functions, str)
            )
            if node.op == "Partial":
                node.metadata = {"Full name": node.name}
                node.name = functions[0]
        self._place_indirect_calls()
        return named

    def _place_indirect_calls(self) -> None:
        """They have no scope of their own, so each joins the operator that chose its function."""
        nodes = self._model.nodes
        for index, name in self._computed_callees.items():
            if name in self._values and not nodes[index].path:
                nodes[index].path = nodes[self._values[name].producer].path
