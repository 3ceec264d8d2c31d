"""Builds the model from a parsed ONNX message."""

from collections import ChainMap
from itertools import groupby
from operator import itemgetter
from typing import Any

from msgspec.structs import replace

from opscope.formats.common.onnx import metadata
from opscope.formats.common.onnx.bodies import connections
from opscope.formats.common.onnx.scopes import Scopes
from opscope.formats.onnx import attributes, purposes, tensors
from opscope.formats.onnx.constants import Constants
from opscope.formats.onnx.message import Kept
from opscope.ir import UNKNOWN, Call, Json, Model, Node, ReadError, TensorType, Value
from opscope.operators.onnx.dtypes import DTYPES
from opscope.parsing.assembly import Assembly, quoted
from opscope.parsing.source import Source

Names = ChainMap[str, Value]  # a graph's tensors, then those of the graphs around it


def build(proto: Any, source: Source) -> Model:
    if not proto.HasField("graph"):
        raise ReadError("the ONNX model has no graph, so it may be truncated")
    return _Builder(proto, source).build()


def _domain(name: str) -> str:
    return "" if name == "ai.onnx" else name


def _defaults(function: Any) -> dict[str, Json]:
    """The values of the attributes that a call leaves out."""
    fields = ((attribute, attributes.field_of(attribute)) for attribute in function.attribute_proto)
    return {attribute.name: attributes.value(attribute, field) for attribute, field in fields}


class _Builder:
    def __init__(self, proto: Any, source: Source) -> None:
        self.proto = proto
        self.assembly = Assembly("onnx", source)
        self.model = self.assembly.model
        self.scopes = Scopes(self.assembly)
        self.constants = Constants(self.assembly)
        self.declared_types: dict[bytes, TensorType] = {}
        self.functions = {(_domain(f.domain), f.name, f.overload): f for f in proto.functions}
        # A domain that the file defines functions in holds nothing else, unless a runtime owns it.
        self.function_domains = {
            domain
            for domain, _, _ in self.functions
            if domain and not domain.startswith(("ai.onnx", "com.microsoft"))
        }
        self.op_types: dict[str, str] = {}  # one object for each, which saves memory and hashing
        self.bodies: list[Any] = []  # the message of each graph
        self.callers: list[tuple[int, tuple[str, str, str]]] = []
        self.referred: dict[str, Json] = {}  # the attributes that the function being read refers to

    def build(self) -> Model:
        proto, model = self.proto, self.model
        for owner in (proto, *proto.functions):
            for entry in owner.opset_import:
                model.opsets.setdefault(_domain(entry.domain), entry.version)
        model.metadata = metadata.of_model(proto, model.opsets)
        main = self.add_graph(proto.graph, "main", ChainMap())
        for training in proto.training_info:
            for role in ("initialization", "algorithm"):
                if training.HasField(role):
                    first = len(model.graphs)
                    self.add_graph(getattr(training, role), role, ChainMap(main.maps[0]))
                    model.graphs[first].is_function = True
        graphs = {(_domain(f.domain), f.name, f.overload): self.add_function(f) for f in proto.functions}
        defaults = {key: _defaults(function) for key, function in self.functions.items()}
        for key, graph in graphs.items():
            model.graphs[graph].defaults |= defaults[key]
        for index, key in self.callers:
            node = model.nodes[index]
            if key in graphs:
                node.calls += (Call("function", graphs[key]),)
                attributes.note_function(node, self.functions[key], model.opsets, self.constants)
                node.attributes = defaults[key] | node.attributes
            elif key[0] in self.function_domains:
                self.assembly.report_missing_function(f"{node.domain}.{node.op}", index)
        self.constants.report()
        purposes.mark(proto, model)
        if self.assembly.source.for_values:
            model.record = Kept(proto, self.bodies)
        return self.assembly.finish()

    def add_graph(self, proto: Any, fallback_name: str, outer: Names) -> Names:
        graph = self.model.add_graph(proto.name or fallback_name)
        self.bodies.append(proto)
        names = outer.new_child()
        own: dict[str, Value] = names.maps[0]  # type: ignore[assignment]
        types = self.types_by_name(proto.value_info, proto.output, proto.input)
        weights = [self.constants.value(tensor.name, tensor) for tensor in proto.initializer]
        weights += [self.constants.sparse(sparse.values.name, sparse) for sparse in proto.sparse_initializer]
        own |= {value.name: value for value in weights}
        # Before IR version 4 every initializer is listed as an input too. Since then, such a one can be fed.
        if graph == 0 and self.proto.ir_version >= 4:
            for value in filter(None, (own.get(info.name) for info in proto.input)):
                value.data = value.data and replace(value.data, feedable=True)
        self.add_inputs(graph, [info.name for info in proto.input if info.name not in own], types, names)
        self.add_weights(graph, weights)
        self.add_body(graph, proto.node, [info.name for info in proto.output], types, names)
        return names

    def add_function(self, proto: Any) -> int:
        name = f"{proto.name}:{proto.overload}" if proto.overload else proto.name
        graph = self.model.add_graph(name, is_function=True)
        self.bodies.append(proto)
        self.referred = self.model.graphs[graph].defaults
        names: Names = ChainMap({}, {})
        types = self.types_by_name(proto.value_info)
        self.add_inputs(graph, proto.input[:], types, names)
        self.add_body(graph, proto.node, proto.output[:], types, names)
        return graph

    def types_by_name(self, *lists: Any) -> dict[str, TensorType]:
        types: dict[str, TensorType] = {}
        for infos in lists:
            for info in infos:
                name, proto = info.name, info.type
                key = proto.SerializeToString()
                type = self.declared_types.get(key)
                if type is None:
                    type = self.declared_types[key] = tensors.value_type(proto)
                if type.shape is not None or types.get(name, UNKNOWN).shape is None:
                    types[name] = type if key else types.get(name, UNKNOWN)
        return types

    def add_inputs(self, graph: int, inputs: list[str], types: dict[str, TensorType], names: Names) -> None:
        for name in inputs:
            names[name] = value = Value(name, types.get(name, UNKNOWN))
            self.model.add(graph, Node("input", name, outputs=[value]))

    def add_weights(self, graph: int, weights: list[Value]) -> None:
        nodes: list[Node] = []
        for index, value in enumerate(weights, len(self.model.nodes)):
            value.producer = index
            notes = {"Input": "optional, with this default"} if value.data and value.data.feedable else None
            nodes.append(
                Node("weight", value.name, outputs=[value], metadata=notes, graph=graph, ordinal=len(nodes))
            )
        self.model.extend(graph, nodes)

    def add_body(
        self, graph: int, protos: Any, outputs: list[str], types: dict[str, TensorType], names: Names
    ) -> None:
        self.assembly.expect_operators(len(protos))
        self.assembly.check_nesting(len(names.maps) - 2)
        nodes = self.model.nodes
        unresolved, subgraphs = self.add_operators(graph, protos, types, names.maps[0])  # type: ignore[arg-type]
        for name in outputs:
            unresolved.append((self.model.add(graph, Node("output", name, inputs=[None])), [name]))
        # What is left is omitted, an outer graph's, listed after its consumer, or missing.
        for index, operands in unresolved:
            inputs = nodes[index].inputs
            for slot, name in enumerate(operands):
                if name and inputs[slot] is None:
                    inputs[slot] = names.get(name)
                    if inputs[slot] is None:
                        inputs[slot] = Value(name, types.get(name, UNKNOWN))
                        self.assembly.report_dangling(name, index)
        for index, owned in groupby(subgraphs, itemgetter(0)):
            calls = []
            for _, role, proto in owned:
                calls.append(
                    Call(role, len(self.model.graphs), *connections(nodes[index], self.model.opsets))
                )
                self.add_graph(proto, role, names)
            nodes[index].calls = tuple(calls)

    def add_operators(
        self, graph: int, protos: Any, types: dict[str, TensorType], own: dict[str, Value]
    ) -> tuple[list[tuple[int, list[str]]], list[tuple[int, str, Any]]]:
        """Return the nodes with operands still to find, and the subgraphs still to read."""
        unresolved: list[tuple[int, list[str]]] = []
        subgraphs: list[tuple[int, str, Any]] = []
        nodes: list[Node] = []
        find, type_of, path_of = own.get, types.get, self.scopes.from_name
        shared = self.op_types.setdefault
        own.pop("", None)
        # This loop is much of a large model's first view, so it calls as little as it can.
        for index, proto in enumerate(protos, len(self.model.nodes)):
            name, op, operands = proto.name, proto.op_type, proto.input[:]
            inputs = [*map(find, operands)]
            if not all(inputs):
                unresolved.append((index, operands))
            outputs: list[Value] = []
            for result in proto.output[:]:
                outputs.append(value := Value(result, type_of(result, UNKNOWN), None, index, len(outputs)))
                if result and own.setdefault(result, value) is not value:
                    own[result] = value
                    message = f"More than one node produces {quoted(result)}."
                    self.assembly.report("duplicate-output", "error", message, index)
            op, path = shared(op, op), path_of(name) if "/" in name else ()
            node = Node("op", name, op, inputs, outputs, {}, path, graph=graph, ordinal=len(nodes))
            nodes.append(node)
            if domain := proto.domain:
                node.domain = _domain(domain)
            if not node.op:
                self.assembly.report_untyped(index)
            for attribute in proto.attribute[:]:
                self.add_attribute(node, index, attribute, subgraphs)
            if proto.metadata_props or proto.doc_string:
                self.add_metadata(node, proto)
            if self.functions:
                self.callers.append((index, (node.domain, node.op, proto.overload)))
        self.model.extend(graph, nodes)
        return unresolved, subgraphs

    def add_attribute(
        self, node: Node, index: int, attribute: Any, subgraphs: list[tuple[int, str, Any]]
    ) -> None:
        name = attribute.name
        if reference := attribute.ref_attr_name:
            node.attributes[name] = f"@{reference}"  # given by each call, as ONNX's text syntax writes it
            self.referred[reference] = None
            return
        field = attributes.field_of(attribute)
        if field == "g":
            subgraphs.append((index, name, attribute.g))
        elif field == "graphs":
            subgraphs += [(index, f"{name}[{at}]", graph) for at, graph in enumerate(attribute.graphs)]
        elif field is None:
            node.attributes[name] = None
            message = f"The attribute {quoted(name)} has no value of a known type."
            self.assembly.report("unreadable-attribute", "warning", message, index)
        else:
            node.attributes[name] = attributes.value(attribute, field)
            if node.op == "Constant" and node.outputs and not node.domain and "value" in name:
                self.describe_constant(node.outputs[0], attribute, field)
            else:
                attributes.note_tensors(node, attribute, field, self.constants)
            if field == "t" and node.op == "ConstantOfShape" and node.outputs:
                # The attribute shows only the number, so its type is kept on the result.
                filled = node.outputs[0]
                dtype = filled.type.dtype or DTYPES.get(attribute.t.data_type)
                filled.type = TensorType(dtype, filled.type.shape)

    def describe_constant(self, output: Value, attribute: Any, field: str) -> None:
        if field == "t":
            held = self.constants.value(output.name, attribute.t)
            output.type, output.data = held.type, held.data
        elif field == "sparse_tensor":
            held = self.constants.sparse(output.name, attribute.sparse_tensor)
            output.type, output.data = held.type, held.data
        elif plain := attributes.plain_constant(attribute, field):
            listed = getattr(attribute, field)
            output.type = plain[0]
            output.data = self.constants.recorded(plain[1], listed if plain[0].shape else [listed])

    def add_metadata(self, node: Node, proto: Any) -> None:
        entries = {entry.key: entry.value for entry in proto.metadata_props}
        node.path = self.scopes.from_metadata(entries) or node.path
        node.metadata = metadata.shown({"Description": proto.doc_string} | entries) or None
