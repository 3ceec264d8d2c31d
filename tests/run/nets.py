"""Small ONNX models to run."""

import numpy as np
import onnx
import onnx.parser
from onnx import numpy_helper

_HEADER = '<ir_version: 10, opset_import: ["" : 21, "local" : 1, "com.microsoft" : 1, "vendor" : 1]>\n'


def write(path, text, **weights):
    model = onnx.parser.parse_model(_HEADER + text)
    model.graph.initializer.extend(
        numpy_helper.from_array(
            np.asarray(values, np.float32 if np.asarray(values).dtype == float else None), name
        )
        for name, values in weights.items()
    )
    onnx.save(model, path)
    return path


def encoder(path, layers=2, width=32, **saving):
    """Attention and a feed-forward block for each layer, with a norm written out and one as an operator."""
    random = np.random.default_rng(0)
    weights = {"table": random.normal(size=(50, width)), "two": 2.0, "eps": 1e-6, "last": np.array([-1])}
    weights |= {"one": 1.0, "vast": -3e38, "root": width**0.5, "middle": np.array([1])}
    lines = [
        "h0 = Gather(table, ids)",
        "kept = Cast<to=1>(mask)  hidden = Sub(one, kept)  flat = Mul(hidden, vast)",
        "bias = Unsqueeze(flat, middle)",
    ]
    for n in range(layers):
        for name in ("q", "k", "v", "up", "down"):
            weights[f"w{name}{n}"] = random.normal(size=(width, width)) / width**0.5
        weights |= {f"gain{n}": 1 + random.normal(size=width) / 5, f"b{n}": random.normal(size=width)}
        body = """q@ = MatMul(h@, wq@);k@ = MatMul(h@, wk@);v@ = MatMul(h@, wv@)
            ;kt@ = Transpose<perm=[0,2,1]>(k@);s@ = MatMul(q@, kt@);d@ = Div(s@, root);m@ = Add(d@, bias)
            ;p@ = Softmax<axis=-1>(m@);c@ = MatMul(p@, v@);r@ = Add(c@, h@)
            ;mean@ = ReduceMean(r@, last);z@ = Sub(r@, mean@);sq@ = Pow(z@, two)
            ;var@ = ReduceMean(sq@, last);ve@ = Add(var@, eps);sd@ = Sqrt(ve@);n@ = Div(z@, sd@)
            ;u@ = MatMul(n@, wup@);ub@ = Add(u@, b@);g@ = Relu(ub@)
            ;f@ = MatMul(g@, wdown@);o@ = Add(f@, n@)"""
        lines += [*body.replace("@", str(n)).split(";"), f"h{n + 1} = LayerNormalization(o{n}, gain{n})"]
    signature = f"g (int64[batch, seq] ids, int64[batch, seq] mask) => (float[batch, seq, {width}] h{layers})"
    model = onnx.load(write(path, f"{signature} {{ {' '.join(lines)} }}", **weights))
    for at, node in enumerate(model.graph.node):
        node.name = f"/{f'layer.{(at - 5) // 23}' if at >= 5 else 'embed'}/{node.op_type}_{at}"
    onnx.save(model, path, **saving)
    return path


def convolutions(path):
    random = np.random.default_rng(0)
    weights = {f"w{n}": random.normal(size=(16, 16, 3, 3)) / 12 for n in range(3)}
    weights |= {name: random.uniform(0.5, 1.5, 16) for name in ("gain", "shift", "mean", "variance")}
    text = """g (float[1, 16, 8, 8] x) => (float[1, 16, 8, 8] y) {
        a = Conv<pads=[1,1,1,1]>(x, w0)  b = BatchNormalization(a, gain, shift, mean, variance)  c = Relu(b)
        d = Conv<pads=[1,1,1,1]>(c, w1)  e = Relu(d)  f = Conv<pads=[1,1,1,1]>(e, w2)  y = Tanh(f) }"""
    return write(path, text, **weights)


def endless(folder):
    text = """g (float[4] x) => (float[4] y) {
        y = Loop(many, on, x) <body = b (int64 i, bool go, float[4] u) => (bool more, float[4] v) {
            more = Identity(go)  v = Sin(u) }> }"""
    return write(folder / "endless.onnx", text, many=np.array(2**62), on=np.array(True))
