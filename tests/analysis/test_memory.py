"""The peak of activations. Expected values are sums of tensors' sizes, or come from onnxruntime."""

import random

import numpy as np
import onnx
import onnxruntime
import pytest

import opscope
from opscope.analysis.memory import peak, run
from tests.analysis import nets
from tests.analysis.programs import Program

VIEWS = {"Reshape", "Flatten", "Squeeze", "Unsqueeze", "Identity"}
K = 4000  # bytes of a float[1000]


def memory_of(analysed):
    return analysed.answers.memory


def simulated_peak(proto, feeds):
    """Asks onnxruntime for every tensor, and looks at each step which of them are still needed."""
    graph = proto.graph
    returned = {value.name for value in graph.output}
    stored = {tensor.name for tensor in graph.initializer}
    nodes = []
    for node in graph.node:
        if node.op_type == "Constant" or (
            node.op_type in VIEWS | {"ConstantOfShape"} and {*node.input} <= stored
        ):
            stored.update(node.output)
        else:
            nodes.append(node)
    probed = onnx.ModelProto()
    probed.CopyFrom(proto)
    names = [name for node in nodes for name in node.output]
    probed.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names if name not in returned)
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(probed.SerializeToString(), options)
    arrays = feeds | dict(zip(names, session.run(names, feeds), strict=True))
    owner = {name: name for name in arrays}
    for node in nodes:
        if node.op_type in VIEWS:
            owner[node.output[0]] = owner.get(node.input[0])
    totals = []
    for step, node in enumerate(nodes):
        made = {*feeds, *(name for earlier in nodes[: step + 1] for name in earlier.output)}
        needed = {*returned, *node.output, *(name for later in nodes[step:] for name in later.input)}
        totals.append(sum(arrays[name].nbytes for name in {owner[name] for name in made & needed} - {None}))
    return max(totals)


def random_net(seed):
    rng = random.Random(seed)
    widths, lines = {"x": 8}, []
    for at in range(25):
        a, name = rng.choice(list(widths)[-6:]), f"t{at}"
        b = rng.choice(list(widths))
        width = widths[a]
        line, widths[name] = rng.choice(
            [
                (f"{name} = Relu ({a})", width),
                (f"{name} = Identity ({a})", width),
                (f"{name} = Flatten ({a})", width),
                (f"{name} = Concat <axis = 1> ({a}, {b})", width + widths[b]),
                (f"d{at} = Cast <to = 11> ({a}) {name} = Cast <to = 1> (d{at})", width),
                (f"{name}, s{at} = Split <axis = 1, num_outputs = 2> ({a})", (width + 1) // 2)
                if width > 1
                else (f"{name} = Neg ({a})", width),
            ]
        )
        lines.append(line)
    read = {name for name in widths if any(f"({name}" in line or f" {name})" in line for line in lines)}
    ends = sorted({"t24", *(name for name in widths if name not in read or rng.random() < 0.1)} - {"x"})
    lines += [f"y{name} = Identity ({name})" for name in ends]
    outputs = ", ".join(f"float[?,?] y{name}" for name in ends)
    return nets.parsed(f"net (float[n,8] x) => ({outputs}) {{ {' '.join(lines)} }}")


@pytest.mark.parametrize("seed", range(20))
def test_the_peak_is_that_of_a_simulation_with_real_tensors(seed, tmp_path):
    proto = random_net(seed)
    found = opscope.load(nets.saved(proto, tmp_path), {"n": 3}).summary()["memory"]
    assert found["peak_activation_bytes"] == simulated_peak(proto, {"x": np.ones((3, 8), np.float32)})


def test_minilm(published):
    path = published("minilm")
    feeds = dict.fromkeys(["input_ids", "attention_mask", "token_type_ids"], np.ones((2, 300), np.int64))
    found = opscope.load(path, {"batch_size": 2, "sequence_length": 300}).summary()["memory"]
    assert found["peak_activation_bytes"] == simulated_peak(onnx.load(path), feeds)
    assert (found["kv_cache_bytes"], found["unsized"]) == (0, 0)


def test_the_summary_names_the_peak_and_adds_up(tmp_path):
    text = """net (float[n,10] x, float[10,100] w) => (y) {
        [wide] h = MatMul (x, w) [act] a = Relu (h) y = ReduceSum (a) }"""
    path = nets.saved(nets.parsed(text), tmp_path)
    unbound = opscope.load(path).summary()["memory"]
    assert [unbound[key] for key in ("peak_activation_bytes", "total_bytes", "kv_cache_bytes")] == [
        None,
        None,
        0,
    ]
    found = opscope.load(path, {"n": 2}).summary()["memory"]
    assert (found["peak_activation_bytes"], found["total_bytes"]) == (1600, 5600)
    assert found["peak_operator"] == {"id": "o1", "name": "act", "op": "Relu"}
    assert found["peak_tensors"][0] == {
        "tensor": "h",
        "dtype": "float32",
        "shape": [2, 100],
        "bytes": 800,
        "from": "o0",
    }


def test_a_tensor_of_unknown_size_makes_the_peak_partial(analyse):
    found = memory_of(
        analyse("net (float[1000] x) => (y) { a = Relu (x) b = other.Odd (a) y = Relu (b) }")
    ).peak
    assert (found.bytes, found.unsized) == (2 * K, 2)


def test_dead_code_and_work_on_weights_alone_need_nothing(analyse):
    found = analyse("""net (float[1000] x, float[1000] w) => (y) {
        dead = Concat <axis = 0> (x, x, x) e = Exp (w) k = Neg (e) y = Mul (x, k) }""")
    assert memory_of(found).peak.bytes == 2 * K


def test_sizes_past_64_bits_are_exact(analyse):
    found = memory_of(analyse("net (float[n,n] x) => (y) { y = Relu (x) }", n=2**40))
    assert found.peak.bytes == 2 * 4 * 2**80


TWICE = "def Twice (a) => (b) { h = Relu (a) d = Concat <axis = 0> (h, h) b = ReduceSum (d) }"


def test_a_function_needs_what_it_would_in_place(analyse):
    found = memory_of(analyse(f"net (float[1000] x) => (y) {{ y = local.Twice (x) }} {TWICE}")).peak
    assert found.bytes == 3 * K  # x is gone by then
    assert (found.at.context.depth, [alive.spot.value.name for alive in found.largest]) == (1, ["d", "h"])


BRANCHES = """y = If (c) <
    then_branch = small () => (float[] a) { a = ReduceSum <keepdims = 0> (x) },
    else_branch = large () => (float[] b) {
        d = Concat <axis = 0> (x, x, x) b = ReduceSum <keepdims = 0> (d) }>"""


def test_a_branch_counts_if_it_may_be_taken(analyse):
    either = analyse(f"net (float[1000] x, bool c) => (y) {{ {BRANCHES} }}")
    assert memory_of(either).peak.bytes == 4 * K + 4 + 1  # with the result and the condition
    decided = analyse(f"net (float[1000] x) => (y) <bool c = {{1}}> {{ {BRANCHES} }}")
    assert memory_of(decided).peak.bytes == K + 4


def test_a_loop_holds_what_it_gathers_and_one_round(analyse):
    found = analyse("""net (float[10,1000] x) => (y) {
        y = Scan <num_scan_inputs = 1, body = round (row) => (out) { h = Relu (row) out = Neg (h) }> (x) }""")
    assert memory_of(found).peak[:2] == (22 * K, 0)


def test_functions_that_double_their_calls_are_not_all_followed(analyse, monkeypatch):
    monkeypatch.setattr(run, "BASE_STEPS", 500)
    functions = " ".join(
        f"def F{n} (a) => (b) {{ h = local.F{n + 1} (a) b = local.F{n + 1} (h) }}" for n in range(30)
    )
    last = "def F30 (a) => (b) { b = Relu (a) }"
    found = memory_of(analyse(f"net (float[1000] x) => (y) {{ y = local.F0 (x) }} {functions} {last}")).peak
    assert found.steps < 1000
    assert 2 * K <= found.bytes <= 32 * K  # such a call holds its operand to its end
    assert not found.unsized


def test_the_curve_is_short_and_keeps_the_peak(analyse):
    chain = [f"t{at + 1} = Relu (t{at})" for at in range(1000)]
    chain[617] = "d = Concat <axis = 0> (t617, t617) t618, rest = Split <num_outputs = 2> (d)"
    found = memory_of(analyse(f"net (float[1000] t0) => (t1000) {{ {' '.join(chain)} }}")).peak
    assert len(found.curve) == peak.MAX_POINTS
    assert sorted(point.bytes for point in found.curve)[-2:] == [2 * K, 4 * K]
    assert found.at in found.curve


@pytest.mark.parametrize(
    ("ops", "copies"),
    [
        ("view.default transpose.int slice.Tensor", 0),
        ("reshape.default contiguous.default to.dtype", 0),
        ("relu_.default", 0),
        ("transpose.int unsqueeze.default reshape.default", 1),
        ("clone.default", 1),
    ],
)
def test_pytorch_shares_memory_where_it_can(ops, copies):
    program = Program()
    last = program.input("x", 10, 100)
    for op in ops.split():
        last = program.op(op, last, shape=(10, 100))
    assert program.memory(last).peak.bytes == (1 + copies) * K


@pytest.mark.parametrize("declared", ["", "<float[rows,8] s>"])
def test_a_size_that_an_error_hides_is_not_asked_for(analyse, declared):
    text = f"""net (float[n,8] x, float[4,8] wa, float[8,8] w) => (p, z) {declared} {{
        s = Add (x, wa) i = NonZero (s) f = Cast <to = 1> (i) t = Transpose (f)
        p = MatMul (t, f) z = MatMul (s, w) }}"""
    assert analyse(text, n=4).answers.symbols == ["n", "i_1"]
    broken = analyse(text, n=5)
    assert broken.found[0].startswith("error")
    assert broken.answers.symbols == ["n"]
