"""A model of one operator, in any format, without a file."""

from opscope.ir import Model, Node, TensorType, Value, Weight


class Constant(tuple):
    """The shape of a weight."""


def constant(*shape):
    return Constant(shape)


def single(format, op, operands, result, attributes, symbolic=False, domain=""):
    """An operand is an input's shape, a `constant`, a list of integers, or None. Also returns the symbols."""
    model, sizes = Model(format), {}
    graph = model.add_graph("main")
    inputs = []
    for slot, operand in enumerate(operands):
        name = f"x{slot}"
        if operand is None:
            value = None
        elif isinstance(operand, list):
            value = Value(name, TensorType("int32", (len(operand),)), Weight(str(operand)))
        elif isinstance(operand, Constant):
            value = Value(name, TensorType("float32", tuple(operand)), Weight())
        else:
            named = {f"s{slot}_{axis}": size for axis, size in enumerate(operand)}
            sizes |= named
            value = Value(name, TensorType("float32", tuple(named) if symbolic else operand))
        if value:
            model.add(graph, Node("weight" if value.data else "input", name, outputs=[value]))
        inputs.append(value)
    y = Value("y", TensorType("float32", result))
    model.add(graph, Node("op", "op", op, inputs, [y], attributes, domain=domain))
    model.add(graph, Node("output", "y", inputs=[y]))
    return model, sizes
