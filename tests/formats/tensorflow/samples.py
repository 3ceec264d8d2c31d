"""TensorFlow models for tests, written as text protos."""

import json

from google.protobuf import text_format

from opscope.formats.tensorflow import schema

FLOAT = "type: DT_FLOAT"


def op(name, op_type, inputs="", field="node", **attributes):
    lines = [f'name: "{name}"', f'op: "{op_type}"', *(f'input: "{item}"' for item in inputs.split())]
    lines += [f'attr {{ key: "{key}" value {{ {value} }} }}' for key, value in attributes.items()]
    return f"{field} {{\n" + "".join(f"  {line}\n" for line in lines) + "}\n"


def inner(*arguments, **attributes):
    return op(*arguments, field="node_def", **attributes)


def dims(*sizes):
    return " ".join(f"dim {{ size: {size} }}" for size in sizes)


def shape(*sizes):
    return f"shape {{ {dims(*sizes)} }}"


def const(name, dtype, sizes, data="", inputs=""):
    tensor = f"tensor {{ dtype: {dtype} tensor_shape {{ {dims(*sizes)} }} {data} }}"
    return op(name, "Const", inputs, dtype=f"type: {dtype}", value=tensor)


def content(data):
    return 'tensor_content: "' + "".join(f"\\{byte:03o}" for byte in data) + '"'


def func(name):
    return f'func {{ name: "{name}" }}'


def call(name, callee, inputs, write=op, results="DT_FLOAT"):
    return write(
        name, "StatefulPartitionedCall", inputs, f=func(callee), Tout=f"list {{ type: [{results}] }}"
    )


def function(name, arguments, body, **results):
    """An argument whose name starts with `handle` is a variable's."""
    types = {item: "DT_RESOURCE" if item.startswith("handle") else "DT_FLOAT" for item in arguments.split()}
    signature = "".join(f'input_arg {{ name: "{item}" type: {type} }}\n' for item, type in types.items())
    signature += "".join(f'output_arg {{ name: "{result}" type: DT_FLOAT }}\n' for result in results)
    returned = "".join(f'ret {{ key: "{key}" value: "{value}" }}\n' for key, value in results.items())
    return f'function {{\nsignature {{\nname: "{name}"\n{signature}}}\n{body}{returned}}}\n'


def library(*functions):
    return "library {\n" + "".join(functions) + "}\n"


def signature(key, inputs, outputs):
    type = f"dtype: DT_FLOAT tensor_shape {{ {dims(-1)} }}"
    sides = [
        f'{side} {{ key: "{name}" value {{ name: "{tensor}" {type} }} }}'
        for side, tensors in (("inputs", inputs), ("outputs", outputs))
        for name, tensor in tensors.items()
    ]
    return f'signature_def {{\nkey: "{key}"\nvalue {{\n' + "\n".join(sides) + "\n}\n}\n"


def meta_graph(graph, signatures="", tag="serve"):
    info = f'meta_info_def {{\ntags: "{tag}"\ntensorflow_version: "2.19.0"\n}}\n'
    return f"{info}graph_def {{\n{graph}}}\n{signatures}"


def saved_model(*meta_graphs):
    return "saved_model_schema_version: 1\n" + "".join(f"meta_graphs {{\n{item}}}\n" for item in meta_graphs)


def binary(text, form="GraphDef"):
    return text_format.Parse(text, schema.message(form)()).SerializeToString()


def keras_configuration():
    layers = [
        {"class_name": "InputLayer", "config": {"name": "x", "batch_shape": [None, 4]}},
        {"class_name": "Dense", "config": {"name": "dense", "units": 2}},
    ]
    return json.dumps({"class_name": "Sequential", "config": {"name": "net", "layers": layers}}).encode()


FROZEN = (
    op("x", "Placeholder", dtype=FLOAT, shape=shape(-1, 10))
    + const("dense/kernel", "DT_FLOAT", [10, 8], content(bytes(320)))
    + op("dense/MatMul", "MatMul", "x dense/kernel", T=FLOAT, transpose_a="b: false")
    + op("dense/活性", "LeakyRelu", "dense/MatMul", T=FLOAT, alpha="f: 0.1")
    + const("axis", "DT_INT32", [], "int_val: 1", "^x")
    + op("split", "Split", "axis dense/活性", T=FLOAT, num_split="i: 2")
    + op("y", "Mul", "split split:1", T=FLOAT)
    + "versions {\n  producer: 2000\n}\n"
)

NETWORK = function(
    "__inference_net_1",
    "x handle",
    inner("dense/Read", "ReadVariableOp", "handle", dtype=FLOAT)
    + inner("dense/MatMul", "MatMul", "x dense/Read:value:0", T=FLOAT)
    + inner("top", "TopKV2", "dense/MatMul:product:0 x", T=FLOAT)
    + inner("cast", "Cast", "top:indices:0", DstT=FLOAT),
    result="cast:y:0",
)
_WRAPPER = function(
    "__inference_signature_wrapper_2",
    "x handle",
    call("call", "__inference_net_1", "x handle", inner) + inner("Identity", "Identity", "call:output:0"),
    identity="Identity:output:0",
)
SAVER = function("__inference__traced_save_3", "name", inner("save", "SaveV2", "name"), result="name")

# As TensorFlow 2 saves it: the top level calls a wrapper, which calls the network.
SERVED = meta_graph(
    op("dense/kernel", "VarHandleOp", dtype=FLOAT, shape=shape(4, 3))
    + op("serving_default_x", "Placeholder", dtype=FLOAT, shape=shape(-1, 4))
    + call("serve", "__inference_signature_wrapper_2", "serving_default_x dense/kernel")
    + call("save", "__inference__traced_save_3", "serving_default_x")
    + library(SAVER, _WRAPPER, NETWORK),
    signature("serving_default", {"x": "serving_default_x:0"}, {"scores": "serve:0"}),
)

TEXTS = {"GraphDef": FROZEN, "MetaGraphDef": SERVED, "SavedModel": saved_model(SERVED)}
