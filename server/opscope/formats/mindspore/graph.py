"""From an ANF GraphProto to a model."""

from itertools import takewhile
from typing import Any

from opscope.formats.common.anf import Scopes, name_target_types
from opscope.formats.mindspore import decoding
from opscope.ir import Model, Node, Value, Weight
from opscope.operators.mindspore.meanings import meaning
from opscope.parsing import inputs
from opscope.parsing.assembly import Assembly, quoted
from opscope.parsing.source import Source

_CONTROL_EDGE = 1


def build(assembly: Assembly, proto: Any, faults: dict[int, str]) -> Model:
    """`faults` says what could not be read of the node at each position."""
    model = assembly.model
    graph = model.add_graph(proto.name or "main")
    scopes = Scopes(assembly)
    parameters = [_parameter(parameter, assembly.source) for parameter in proto.parameters]
    constants = [
        Node(
            "weight", entry.key, outputs=[Value(entry.key, *decoding.constant(entry.value, assembly.source))]
        )
        for entry in proto.const_vals
    ]
    operators = [_operator(record, scopes) for record in proto.node]
    nodes = parameters + constants + operators
    # Nodes may be out of order, so every name is known before any is looked up.
    positions = {node.name: position for position, node in reversed(list(enumerate(nodes))) if node.name}

    def find(name: str, reader: int) -> Value:
        if name in positions:
            return nodes[positions[name]].outputs[0]
        assembly.report_dangling(name, reader)
        return Value(name)

    first = len(nodes) - len(operators)
    for index, (node, record) in enumerate(zip(operators, proto.node, strict=True), first):
        controls = []
        for edge in record.input:
            value = find(edge.name, index)
            if edge.type != _CONTROL_EDGE:
                node.inputs.append(value)
            elif edge.name in positions:
                controls.append(positions[edge.name])
        node.controls = tuple(controls)
        if not node.op:
            assembly.report_untyped(index)
        if node.name and positions[node.name] != index:
            message = f"The name {quoted(node.name)} is used twice, and edges come from its first use."
            assembly.report("duplicate-output", "error", message, index)
        if fault := faults.get(index - first):
            assembly.report("unreadable-attribute", "warning", f"Could not be read: {fault}.", index)
    results = [find(output.name, index) for index, output in enumerate(proto.outputs, len(nodes))]
    _mark_inputs(parameters, constants, operators, results)
    for node in nodes:
        model.add(graph, node)
    for output, value in zip(proto.outputs, results, strict=True):
        if value.producer < 0:
            value.type = decoding.type_of(output.type)
        model.add(graph, Node("output", "output" if output.name.isdigit() else output.name, inputs=[value]))
    name_target_types(operators)
    _check_tags(assembly, proto)
    return assembly.finish()


def _parameter(record: Any, source: Source) -> Node:
    data = decoding.constant(record.default_val, source)[1] if record.HasField("default_val") else None
    return Node("weight", record.name, outputs=[Value(record.name, decoding.type_of(record.type), data)])


def _operator(record: Any, scopes: Scopes) -> Node:
    notes = {"Full name": record.full_name, "Instance": record.instance_name, "Source": record.source_address}
    return Node(
        "op",
        record.name,
        record.op_type,
        outputs=[Value(record.name, decoding.type_of(record.output_type))],
        attributes={attribute.name: decoding.value_of(attribute.value) for attribute in record.attribute},
        path=scopes.path(record.scope or record.full_name.rpartition("/")[0]),
        metadata={label: text for label, text in notes.items() if text} or None,
    )


def _mark_inputs(
    parameters: list[Node], constants: list[Node], operators: list[Node], results: list[Value]
) -> None:
    """Parameters are the network's arguments followed by its weights, with nothing to say where they meet."""
    listed = [node.outputs[0] for node in parameters]
    read = {value for node in operators for value in node.inputs if value}
    loaded = {value for node in operators if node.op == "Load" for value in node.inputs[:1] if value}
    updaters = [node for node in operators if meaning(node.op).category == "optimizer"]
    state = {value for node in updaters for value in node.inputs if value}
    members = {value for value in listed if "." in value.name}  # no Python argument has a dot
    weights = loaded | state | members | {value for value in listed if value.data}
    weights.update(node.outputs[0] for node in constants)
    if loaded and not updaters and members & read <= loaded:
        fed = set(listed) - weights  # this writer loads every weight
    else:
        fed = inputs.feeding_data(meaning, operators, weights, results)
    fed.update(value for value in takewhile(lambda value: value not in weights, listed) if value not in read)
    last = max((position for position, value in enumerate(listed) if value in fed), default=-1)
    for position, (node, value) in enumerate(zip(parameters, listed, strict=True)):
        if position <= last and value not in weights:
            node.kind = "input"
        else:
            value.data = value.data or Weight()


def _check_tags(assembly: Assembly, proto: Any) -> None:
    types = [record.output_type for record in proto.node] + [record.type for record in proto.parameters]
    if any(map(decoding.has_shifted_tag, types)):
        message = (
            "The file's type tags disagree with its content: tensors are tagged as strings. Element types "
            "are shown as declared, but may be one step off, so that float16 may really be float32."
        )
        assembly.report("inconsistent-type-tags", "warning", message)
