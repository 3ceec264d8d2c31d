"""One-step changes to an ONNX model. Each takes a random source and the model, and changes it in place."""

import numpy as np
from onnx import AttributeProto, TensorProto, helper, numpy_helper

OPERATORS = """Abs Add And Cast Concat Conv Div Equal Erf Exp Flatten Gather Gelu HardSwish Identity MatMul
    Max Mish Mod Not Pow Relu Rleu Reshape Scatter Sigmoid Softmax Sqrt Squeeze Sub Sum Swish Tanh Transpose
    Upsample Where""".split()  # noqa: SIM905
DTYPES = ["float16", "float32", "float64", "int8", "uint8", "int32", "int64", "bool"]


def _node(random, model, wanted=lambda node: True):
    graphs = [model.graph, *model.functions]
    for graph in graphs:
        graphs += [each.g for node in graph.node for each in node.attribute if each.HasField("g")]
    return random.choice([node for graph in graphs for node in graph.node if wanted(node)])


def _attribute(random, model, *types):
    node = _node(random, model, lambda node: any(each.type in types for each in node.attribute))
    return random.choice([each for each in node.attribute if each.type in types])


def _near(random, number):
    return random.choice([number + 1, number - 1, 2 * number + 2, -number - 1, 0, 9])


def _resized(random, sizes):
    sizes = list(sizes)
    at = random.randrange(len(sizes) or 1)
    match random.randrange(4) if sizes else 0:
        case 0:
            sizes.insert(at, random.choice([1, 2]))
        case 1:
            del sizes[at]
        case _:
            sizes[at] = random.choice([1, sizes[at] + 1, 2 * sizes[at]])
    return sizes


def _change_weight(random, model, change, wanted=lambda tensor: True):
    tensor = random.choice([each for each in model.graph.initializer if wanted(each)])
    tensor.CopyFrom(numpy_helper.from_array(change(numpy_helper.to_array(tensor).copy()), tensor.name))
    for info in [info for info in model.graph.value_info if info.name == tensor.name]:
        model.graph.value_info.remove(info)


def _resize_declaration(random, infos):
    shape = random.choice(
        [info for info in infos if info.type.tensor_type.HasField("shape")]
    ).type.tensor_type.shape
    sizes = _resized(random, [dim.dim_value or 2 for dim in shape.dim])
    del shape.dim[:]
    for size in sizes:
        shape.dim.add(dim_value=size)


def _retype_declaration(random, infos):
    code = helper.np_dtype_to_tensor_dtype(np.dtype(random.choice(DTYPES)))
    random.choice(infos).type.tensor_type.elem_type = code


def operator_type(random, model):
    _node(random, model).op_type = random.choice(OPERATORS)


def operator_set(random, model):
    version = random.randrange(9, 24)
    for owner in (model, *model.functions):
        next(entry for entry in owner.opset_import if not entry.domain).version = version


def operator_name(random, model):
    _node(random, model).name = _node(random, model).name


def added_attribute(random, model):
    name, value = random.choice([("axis", 1), ("axis", 4), ("axes", [0]), ("alpha", 0.5), ("stride", 2)])
    node = _node(random, model, lambda node: all(each.name != name for each in node.attribute))
    node.attribute.append(helper.make_attribute(name, value))


def removed_attribute(random, model):
    attributes = _node(random, model, lambda node: node.attribute).attribute
    del attributes[random.randrange(len(attributes))]


def attribute_value(random, model):
    attribute = _attribute(random, model, AttributeProto.INT, AttributeProto.INTS, AttributeProto.STRING)
    if attribute.type == AttributeProto.INT:
        attribute.i = _near(random, attribute.i)
    elif attribute.type == AttributeProto.STRING:
        attribute.s = attribute.s[1:]
    elif random.random() < 0.3:
        attribute.ints[:] = _resized(random, attribute.ints)
    else:
        at = random.randrange(len(attribute.ints))
        attribute.ints[at] = _near(random, attribute.ints[at])


def attribute_type(random, model):
    attribute = _attribute(random, model, AttributeProto.INT, AttributeProto.FLOAT)
    value = float(attribute.i) if attribute.type == AttributeProto.INT else int(attribute.f)
    attribute.CopyFrom(helper.make_attribute(attribute.name, value))


def weight_dtype(random, model):
    _change_weight(random, model, lambda array: array.astype(random.choice(DTYPES)))


def weight_shape(random, model):
    _change_weight(random, model, lambda array: np.resize(array, _resized(random, array.shape)))


def index_value(random, model):
    def change(array):
        at = random.randrange(array.size)
        array.flat[at] = _near(random, min(int(array.flat[at]), 2**40))
        return array

    _change_weight(random, model, change, lambda each: each.data_type == TensorProto.INT64 and all(each.dims))


def input_dtype(random, model):
    _retype_declaration(random, model.graph.input)


def input_shape(random, model):
    _resize_declaration(random, model.graph.input)


def declared_dtype(random, model):
    _retype_declaration(random, [*model.graph.value_info, *model.graph.output])


def declared_shape(random, model):
    _resize_declaration(random, [*model.graph.value_info, *model.graph.output])


def rewired_operand(random, model):
    inputs = _node(random, model, lambda node: node.input).input
    other = _node(random, model, lambda node: node.input)
    inputs[random.randrange(len(inputs))] = random.choice([*other.input, *other.output, ""])


def swapped_operands(random, model):
    inputs = _node(random, model, lambda node: len(node.input) > 1).input
    a, b = random.sample(range(len(inputs)), 2)
    inputs[a], inputs[b] = inputs[b], inputs[a]


def operand_count(random, model):
    inputs = _node(random, model, lambda node: node.input).input
    inputs[:] = random.choice([inputs[:-1], [*inputs, inputs[-1]]])


STEPS = [
    operator_type,
    operator_set,
    operator_name,
    added_attribute,
    removed_attribute,
    attribute_value,
    attribute_type,
    weight_dtype,
    weight_shape,
    index_value,
    input_dtype,
    input_shape,
    declared_dtype,
    declared_shape,
    rewired_operand,
    swapped_operands,
    operand_count,
]
