"""Builds the model from the FlatBuffer, whose tables mirror ONNX's messages."""

from collections import ChainMap

from msgspec.structs import replace

from opscope.formats.common.onnx import metadata
from opscope.formats.common.onnx.bodies import connections
from opscope.formats.common.onnx.scopes import Scopes
from opscope.formats.ort import schema, tensors
from opscope.formats.ort.schema import Attribute, Pair, ValueInfo
from opscope.ir import UNKNOWN, Call, Json, Model, Node, ReadError, TensorType, Value
from opscope.parsing import unshown, values
from opscope.parsing.assembly import Assembly, quoted
from opscope.parsing.flat_tables import Buffer, Table
from opscope.parsing.source import Source

_Names = ChainMap[str, Value]  # a graph's tensors, then those of the graphs around it
_Bodies = list[tuple[int, str, Table]]  # each with its operator and its role


def read(source: Source) -> Model:
    session = Buffer(source.data, "ONNX Runtime model").root()
    table = session.table(schema.Session.MODEL)
    if table is None or (graph := table.table(schema.Model.GRAPH)) is None:
        raise ReadError("the ONNX Runtime model has no graph")
    builder = _Builder(source)
    model = builder.model
    for entry in table.tables(schema.Model.OPSETS):
        model.opsets.setdefault(_domain(entry.string(Pair.KEY)), entry.number(Pair.VALUE, "q"))
    builder.add_graph(graph, "main", ChainMap(), table.number(schema.Model.IR_VERSION, "q") >= 4)
    model.metadata = _metadata(session, table, model)
    return builder.assembly.finish()


def _domain(name: str) -> str:
    return "" if name == "ai.onnx" else name


def _metadata(session: Table, table: Table, model: Model) -> dict[str, str]:
    slots, used = (
        schema.Model,
        {node.domain for node in model.nodes},
    )  # the file lists all that the runtime has
    known = {
        "Producer": f"{table.string(slots.PRODUCER)} {table.string(slots.PRODUCER_VERSION)}".strip(),
        "ORT format version": session.string(schema.Session.VERSION),
        "IR version": str(table.number(slots.IR_VERSION, "q") or ""),
        "Operator sets": ", ".join(
            f"{name or 'ai.onnx'} {n}" for name, n in model.opsets.items() if name in used
        ),
        "Domain": table.string(slots.DOMAIN),
    }
    free = {"Description": table.string(slots.DOC) or table.string(slots.GRAPH_DOC)}
    free |= {entry.string(Pair.KEY): entry.string(Pair.VALUE) for entry in table.tables(slots.ENTRIES)}
    free = {label: text for label, text in free.items() if label not in known}
    return {label: values.text(text) for label, text in known.items() if text} | metadata.shown(free)


class _Builder:
    def __init__(self, source: Source) -> None:
        self.assembly = Assembly("ort", source)
        self.model = self.assembly.model
        self.scopes = Scopes(self.assembly)

    def add_graph(self, table: Table, name: str, outer: _Names, feeds_weights: bool = False) -> int:
        assembly, model, slots = self.assembly, self.model, schema.Graph
        assembly.check_nesting(len(outer.maps) - 1)
        assembly.expect_operators(table.count(slots.NODES))
        graph = model.add_graph(name)
        own: dict[str, Value] = {}
        names = outer.new_child(own)
        types = {
            info.string(ValueInfo.NAME): tensors.declared(assembly, info.table(ValueInfo.TYPE))
            for info in table.tables(slots.VALUES)
        }
        inputs = dict.fromkeys(table.strings(slots.INPUTS))
        for slot in (slots.INITIALIZERS, slots.SPARSE_INITIALIZERS):
            for tensor in table.tables(slot):
                index, is_dense = len(model.nodes), slot == slots.INITIALIZERS
                value = (
                    tensors.dense(assembly, tensor, index)[0]
                    if is_dense
                    else tensors.sparse(assembly, tensor, index)
                )
                if feeds_weights and value.name in inputs and value.data:
                    value.data = replace(value.data, feedable=True)
                own[value.name] = value
                model.add(graph, Node("weight", value.name, outputs=[value]))
        for label in inputs:
            if label not in own:
                own[label] = Value(label, types.get(label, UNKNOWN))
                model.add(graph, Node("input", label, outputs=[own[label]]))
        bodies: _Bodies = []
        # Operators are in no order, so operands are found when all are there.
        operands = {
            self.add_operator(graph, node, types, own, bodies): node.strings(schema.Node.INPUTS)
            for node in table.tables(slots.NODES)
        }
        operands |= {
            model.add(graph, Node("output", label)): [label] for label in table.strings(slots.OUTPUTS)
        }
        for index, labels in operands.items():
            for label in labels:
                found = (own.get(label) or names.get(label)) if label else None
                if label and found is None:
                    assembly.report_dangling(label, index)
                    found = Value(label, types.get(label, UNKNOWN))
                model.nodes[index].inputs.append(found)
        for index, role, body in bodies:
            node = model.nodes[index]
            node.calls += (Call(role, self.add_graph(body, role, names), *connections(node, model.opsets)),)
        return graph

    def add_operator(
        self, graph: int, table: Table, types: dict[str, TensorType], own: dict[str, Value], bodies: _Bodies
    ) -> int:
        slots = schema.Node
        name = table.string(slots.NAME)
        outputs = [Value(label, types.get(label, UNKNOWN)) for label in table.strings(slots.OUTPUTS)]
        node = Node(
            "op", name, table.string(slots.OP_TYPE), outputs=outputs, path=self.scopes.from_name(name)
        )
        node.domain = _domain(table.string(slots.DOMAIN))
        notes = {"Description": table.string(slots.DOC), "Execution provider": table.string(slots.PROVIDER)}
        node.metadata = metadata.shown(notes) or None
        index = self.model.add(graph, node)
        if not node.op:
            self.assembly.report_untyped(index)
        for value in outputs:
            if value.name and own.setdefault(value.name, value) is not value:
                message = f"More than one node produces {quoted(value.name)}."
                self.assembly.report("duplicate-output", "error", message, index)
        # The writer lists them in the order of a hash table.
        named = {attribute.string(Attribute.NAME): attribute for attribute in table.tables(slots.ATTRIBUTES)}
        for key, attribute in sorted(named.items()):
            slot = Attribute.TYPE + attribute.number(Attribute.TYPE, "i")
            if slot == Attribute.GRAPH and (body := attribute.table(slot)):
                bodies.append((index, key, body))
            elif slot == Attribute.GRAPHS:
                bodies += [(index, f"{key}[{at}]", each) for at, each in enumerate(attribute.tables(slot))]
            else:
                node.attributes[key] = self.attribute(index, key, attribute, slot)
        return index

    def attribute(self, index: int, key: str, table: Table, slot: int) -> Json:
        match slot:
            case Attribute.FLOAT:
                return values.float32(table.number(slot, "f", 0.0))
            case Attribute.INT:
                return values.integer(table.number(slot, "q"))
            case Attribute.STRING:
                return values.text(table.bytes(slot))
            case Attribute.FLOATS:
                return values.items(table.numbers(slot, "f"), values.float32)
            case Attribute.INTS:
                return values.items(table.numbers(slot, "q"), values.integer)
            case Attribute.STRINGS:
                return values.items(table.strings(slot), values.text)
            case Attribute.TENSOR if tensor := table.table(slot):
                return self.tensor(index, key, tensor)
            case Attribute.TENSORS:
                return [
                    self.tensor(index, f"{key}[{at}]", each) for at, each in enumerate(table.tables(slot))
                ]
        message = f"The attribute {quoted(key)} has no value of a known type."
        self.assembly.report("unreadable-attribute", "warning", message, index)
        unshown.undecoded(self.model.nodes[index], key)
        return None

    def tensor(self, index: int, key: str, table: Table) -> Json:
        node = self.model.nodes[index]
        value, elements = tensors.dense(self.assembly, table, index)
        unshown.tensor(node, key, value)
        if node.op == "ConstantOfShape" and node.outputs:  # the attribute shows only the number
            node.outputs[0].type = TensorType(value.type.dtype, node.outputs[0].type.shape)
        return values.tensor(value.type, elements)
