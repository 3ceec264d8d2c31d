"""Small .pt2 and .keras files, in the JSON that PyTorch 2.13 and Keras 3 write."""

import io
import json
import zipfile


def archive(members, compression=zipfile.ZIP_STORED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as opened:
        for name, content in members.items():
            data = content if isinstance(content, bytes) else json.dumps(content)
            opened.writestr(zipfile.ZipInfo(name), data, compression)
    return packed.getvalue()


def tensor(name):
    return {"as_tensor": {"name": name}}


def meta(*sizes, dtype=7):
    sizes = [{"as_int": n} if isinstance(n, int) else {"as_expr": {"expr_str": n}} for n in sizes]
    return {"dtype": dtype, "sizes": sizes}


def node(target, output, stack="", **arguments):
    inputs = [{"name": key, "arg": tensor(v) if isinstance(v, str) else v} for key, v in arguments.items()]
    outputs = [tensor(output) if isinstance(output, str) else output]
    metadata = {"nn_module_stack": f"L__self__,,my.Net;{stack}".rstrip(";")}
    return {"target": f"torch.ops.{target}", "inputs": inputs, "outputs": outputs, "metadata": metadata}


def graph(inputs, nodes, outputs, **types):
    inputs, outputs = ([tensor(name) for name in names] for names in (inputs, outputs))
    return {"inputs": inputs, "nodes": nodes, "outputs": outputs, "tensor_values": types}


def program(main, **parameters):
    names = [given["as_tensor"]["name"] for given in main["inputs"]]
    specs = [
        {"parameter": {"arg": {"name": name}, "parameter_name": parameters[name]}}
        if name in parameters
        else {"user_input": {"arg": tensor(name)}}
        for name in names
    ]
    return {"graph_module": {"graph": main, "signature": {"input_specs": specs}}, "torch_version": "2.13.0"}


def pt2(document, payloads=None):
    listing = {"net/data/weights/model_weights_config.json": {"config": payloads or {}}}
    sample = {"net/data/sample_inputs/model.pt": b"\x80\x02not to be opened", "net/archive_format": b"pt2"}
    return archive(listing | {"net/models/model.json": document} | sample)


BATCH = "Symbol('s0', positive=True, integer=True)"


def exported():
    block = "k,blocks,torch.nn.Sequential;k,blocks.0,my.Block"
    branches = {
        name: {"as_graph": {"name": name, "graph": graph("a", [node(op, "b", self="a")], "b")}}
        for name, op in (("yes", "aten.sin.default"), ("no", "aten.cos.default"))
    }
    sizes = {"as_sym_ints": [{"as_name": "n"}, {"as_int": -1}]}
    nodes = [
        node("aten.sym_size.int", {"as_sym_int": {"as_name": "n"}}, self="x", dim={"as_int": 0}),
        node("aten.linear.default", "h", f"{block};k,blocks.0.fc,torch.nn.Linear", input="x", weight="w"),
        node("aten.linear.default", "i", f"{block};k@1,blocks.0.fc,torch.nn.Linear", input="h", weight="t"),
        node("aten.view.default", "v", self="i", size=sizes),
        node("higher_order.cond", "y", pred="p", **branches, operands={"as_tensors": [{"name": "v"}]}),
    ]
    main = graph("wtxp", nodes, "y", w=meta(4, 4), t=meta(4, 4), x=meta(BATCH, 4), p=meta(dtype=12))
    main["sym_int_values"] = {"n": {"as_expr": {"expr_str": BATCH}}}
    return program(main, w="blocks.0.fc.weight", t="head.weight")


def result(name, *shape, call=0, port=0):
    config = {"shape": [None, *shape], "dtype": "float32", "keras_history": [name, call, port]}
    return {"class_name": "__keras_tensor__", "config": config}


def call(*args, **kwargs):
    return {"args": list(args), "kwargs": kwargs}


def layer(kind, name, *calls, **config):
    policy = {"class_name": "DTypePolicy", "config": {"name": "float32"}}
    config = {"name": name, "dtype": policy, **config}
    return {"module": "keras.layers", "class_name": kind, "config": config, "inbound_nodes": list(calls)}


def given(name, *shape):
    return layer("InputLayer", name, batch_shape=[None, *shape], dtype="float32")


def functional(name, layers, outputs, *calls):
    inputs = [[inner["config"]["name"], 0, 0] for inner in layers if inner["class_name"] == "InputLayer"]
    return layer("Functional", name, *calls, layers=layers, input_layers=inputs, output_layers=outputs)


def keras(config):
    return archive(
        {"metadata.json": {"keras_version": "3.16.0"}, "config.json": config, "model.weights.h5": b""}
    )


def siamese():
    inner = [given("in", 5, 4), layer("Dense", "project", units=8)]
    tower = layer(
        "Sequential", "tower", call(result("left", 5, 4)), call(result("right", 5, 4)), layers=inner
    )
    operands = call(value=result("tower", 5, 8, call=1), query=result("tower", 5, 8), use_causal_mask=True)
    attention = layer("MultiHeadAttention", "cross", operands, num_heads=2, key_dim=3)
    score = layer("Dense", "score", call(result("h", 5, 8)), units=1)
    head = functional("head", [given("h", 5, 8), score], ["score", 0, 0], call(result("cross", 5, 8)))
    layers = [given("left", 5, 4), given("right", 5, 4), tower, attention, head]
    return functional("siamese", layers, {"match": ["head", 1, 0], "scores": ["cross", 0, 1]})
