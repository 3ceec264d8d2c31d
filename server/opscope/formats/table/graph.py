"""From a table's rows to a graph. Layers and tensors have separate namespaces."""

from opscope.formats.table.rows import Row, is_constant
from opscope.formats.table.shapes import Shape
from opscope.ir import UNKNOWN, Node, TensorType, Value, Weight
from opscope.operators.table.meanings import meaning
from opscope.parsing import inputs, paths, values
from opscope.parsing.assembly import Assembly


def build(assembly: Assembly, rows: list[Row]) -> None:
    model = assembly.model
    graph = model.add_graph("main")
    nodes = [_node(assembly, row) for row in rows]
    dangling = _connect(rows, nodes)
    operators = [node for node in nodes if node.kind == "op"]
    read = {value for node in operators for value in node.inputs}
    # Later outputs, such as Dropout's mask, are often unused without being results.
    results = [value for node in operators for value in node.outputs[:1] if value not in read]
    fed = inputs.feeding_data(meaning, operators, set(), results)
    targets = _reshape_targets(operators)
    for row, node in zip(rows, nodes, strict=True):
        if node.kind == "weight":
            _settle(node, row, fed, targets)
        index = model.add(graph, node)
        if node.kind == "op" and not node.op:
            assembly.report_untyped(index)
        for name in dangling.get(node, ()):
            assembly.report_dangling(name, index)
    for value in results:
        model.add(graph, Node("output", value.name, inputs=[value]))


def _type(shapes: tuple[Shape, ...]) -> TensorType:
    if not shapes or shapes[0] is None:
        return UNKNOWN
    return TensorType(None, tuple(None if isinstance(size, int) and size < 0 else size for size in shapes[0]))


def _node(assembly: Assembly, row: Row) -> Node:
    metadata = dict(row.others) or None
    if is_constant(row):
        value = Value(
            row.outputs[0] if row.outputs else row.name, _type(row.output_shapes or row.input_shapes)
        )
        return Node("weight", row.name, outputs=[value], metadata=metadata)
    outputs = [Value(name) for name in row.outputs]
    if outputs:
        outputs[0].type = _type(row.output_shapes)  # names and shapes pair up no further
    path = paths.around(assembly, row.name)
    return Node("op", row.name, row.type, outputs=outputs, path=path, metadata=metadata)


def _connect(rows: list[Row], nodes: list[Node]) -> dict[Node, list[str]]:
    """Give each operand its latest definition above, or else its first below. Return those with none."""
    defined = {value.name: value for node in reversed(nodes) for value in node.outputs}
    dangling: dict[Node, list[str]] = {}
    for row, node in zip(rows, nodes, strict=True):
        own = set(node.outputs)
        for slot, name in enumerate(row.inputs if node.kind == "op" else ()):
            value = defined.get(name) if name else None
            if name and (value is None or value in own):
                value = Value(name, _type(row.input_shapes[slot : slot + 1]))
                dangling.setdefault(node, []).append(name)
            node.inputs.append(value)
        defined.update((value.name, value) for value in node.outputs)
    return dangling


def _reshape_targets(operators: list[Node]) -> set[Value | None]:
    return {
        node.inputs[1]
        for node in operators
        if len(node.inputs) > 1 and meaning(node.op) is meaning("Reshape")
    }


def _settle(node: Node, row: Row, fed: set[Value], targets: set[Value | None]) -> None:
    """Make a ConstantInput row an input, a weight or a Reshape's target."""
    value = node.outputs[0]
    if value in fed:
        node.kind = "input"
    elif value in targets and (shapes := row.output_shapes or row.input_shapes) and shapes[0] is not None:
        # The writer prints this operand's value in place of its shape.
        value.type = TensorType(None, (len(shapes[0]),))
        value.data = Weight(values.preview(value.type, list(shapes[0])))
    else:
        value.data = Weight()
