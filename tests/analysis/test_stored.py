"""Which stored tensors are parameters, and what they weigh. Expected values are products of sizes."""

# ruff: noqa: E501  (a table of cases reads best with one on each line)

import random

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from tests.analysis.nets import analysed, parsed, saved

SCORES = "q = MatMul (x, w) t = Transpose <perm = [0, 1, 3, 2]> (x) s = MatMul (q, t)"
HEADS = "float[1,2,3,4] x, float[4,4] w"
HALVES = "a, b = Split <axis = -1, num_outputs = 2> (x) n = Neg (b) r = Concat <axis = -1> (n, a)"

# Inputs and weights, the body, and then the parameters, their bytes, and the bytes of constants.
NETS = {
    "through any operator": ("float[2,8] x, float[8,4] w", "e = Exp (w) y = MatMul (x, e)", 32, 128, 0),
    "merged from factors": ("float[2,8] x, float[8,2] wa, float[2,4] wb", "k = MatMul (wa, wb) y = MatMul (x, k)", 24, 96, 0),
    "in any slot": ("float[2,8] x, float[8] w", "y = Max (x, w)", 8, 32, 0),
    "before an index": ("float[2,8] x, float[8,4] w", "h = MatMul (x, w) y = ArgMax (h)", 32, 128, 0),
    "a single slope": ("float[2,8] x, float[1] w", "y = PRelu (x, w)", 1, 4, 0),
    "a scalar": ("float[2,8] x, float[1] w", "y = Mul (x, w)", 0, 0, 4),
    "only its shape": ("float[1] x, float[3,3] w", "s = Shape (w) y = Expand (x, s)", 0, 0, 36),
    "indices": ("float[2,8] x, int32[2,2] w", "y = Gather (x, w)", 0, 0, 16),
    "a condition": ("float[2,8] x, float[2,8] w", "c = Cast <to = 9> (w) y = Where (c, x, x)", 0, 0, 64),
    "unread": ("float[2,8] x, float[8,4] w", "y = Relu (x)", 0, 0, 128),
    "read by dead code": ("float[2,8] x, float[8,4] w", "dead = MatMul (x, w) y = Relu (x)", 0, 0, 128),
    "a first state": ("float[5,1,3] x, float[1,2,3] w, float[1,2,2] wr, float[1,1,2] wh", "y = RNN <hidden_size = 2> (x, w, wr, , , wh)", 10, 40, 8),
    "a mask": (f"{HEADS}, float[1,1,3,3] wm", f"{SCORES} m = Add (s, wm) y = Softmax (m)", 16, 64, 36),
    "a fused mask": ("float[1,3,4] x, float[1,1,3,3] wm", "y = com.microsoft.MultiHeadAttention <num_heads = 2> (x, x, x, , , wm)", 0, 0, 36),
    "a bias for each head": (f"{HEADS}, float[1,2,3,3] wb", f"{SCORES} m = Add (s, wb) y = Softmax (m)", 34, 136, 0),
    "a classifier's bias": ("float[2,8] x, float[8,4] w, float[1,4] wb", "h = MatMul (x, w) s = Add (h, wb) y = Softmax (s)", 36, 144, 0),
    "frequencies": ("float[5,1] x, float[4] w", "a = Mul (x, w) s = Sin (a) c = Cos (a) y = Add (s, c)", 0, 0, 16),
    "a learned period": ("float[5,4] x, float[4] w", "a = Mul (x, w) s = Sin (a) y = Add (x, s)", 4, 16, 0),
    "rotary tables": ("float[2,3,4] x, float[3,4] wc, float[3,4] ws", f"{HALVES} c = Mul (x, wc) s = Mul (r, ws) y = Add (c, s)", 0, 0, 96),
    "two gains": ("float[2,3,4] x, float[3,4] wa, float[3,4] wb", "a = Mul (x, wa) b = Mul (x, wb) y = Add (a, b)", 24, 96, 0),
    "a weight's scales": ("float[2,8] x, int8[8,4] w, float[4] ws, int8[4] wz", "k = DequantizeLinear (w, ws, wz) y = MatMul (x, k)", 32, 52, 0),
    "an input's scales": ("int8[2,4] x, float[4] ws", "y = DequantizeLinear (x, ws)", 0, 0, 16),
    "a quantized bias": ("float[2,4] x, int32[4] w, float[4] ws", "b = DequantizeLinear <axis = 0> (w, ws) y = Add (x, b)", 4, 32, 0),
    "scales spelled out": ("float[2,8] x, int8[8,4] w, float[4] ws", "f = Cast <to = 1> (w) k = Mul (f, ws) y = MatMul (x, k)", 32, 48, 0),
    "dynamic quantization": ("float[2,8] x, uint8[8,4] w, float[4] ws", "q, s, z = DynamicQuantizeLinear (x) h = MatMulInteger (q, w, z) f = Cast <to = 1> (h) both = Mul (s, ws) y = Mul (f, both)", 32, 48, 0),
    "packed": ("float[2,32] x, uint8[5,2,8] w, float[10] ws, uint8[5] wz", "y = com.microsoft.MatMulNBits <K = 32, N = 5, bits = 4, block_size = 16> (x, w, ws, wz)", 160, 125, 0),
    "experts": ("float[2,8] x, float[2,3] r, uint8[3,4,4] w1, float[3,4] ws1, uint8[3,8,2] w2, float[3,8] ws2", "y = com.microsoft.QMoE <k = 1> (x, r, w1, ws1, , w2, ws2)", 192, 240, 0),
    "a single bias": ("float[2,8] x, float[8,1] w, float[1] wb", "h = MatMul (x, w) y = Add (h, wb)", 9, 36, 0),
    "a number before a weight": ("float[2,8] x, float[1] wn, float[8,4] w", "k = Mul (wn, w) y = MatMul (x, k)", 32, 128, 4),
    "a quantized number": ("float[2,8] x, int8[1] w, float ws", "k = DequantizeLinear (w, ws) y = Mul (x, k)", 0, 4, 1),
    "scales of blocks": ("float[2,8] x, int8[8,4] w, float[2,4] ws", "k = DequantizeLinear <axis = 0, block_size = 4> (w, ws) y = MatMul (x, k)", 32, 64, 0),
    "scales after the product": ("float[2,8] x, int8[8,4] w, float[4] ws", "f = Cast <to = 1> (w) h = MatMul (x, f) y = Mul (h, ws)", 32, 48, 0),
    "scales after the lookup": ("int64[2] x, int8[8,4] w, float[4] ws", "g = Gather (w, x) y = DequantizeLinear (g, ws)", 32, 48, 0),
    "a palette": ("float[2,8] x, float[16] wp, uint8[8,4] w", "i = Cast <to = 7> (w) k = Gather (wp, i) y = MatMul (x, k)", 32, 96, 0),
    "a gain for each head": (f"{HEADS}, float[2] wg, int64[2] wa", f"{SCORES} g = Unsqueeze (wg, wa) m = Mul (s, g) y = Softmax (m)", 18, 72, 16),
    "a mask in the type of the scores": (f"{HEADS}, float[1,1,3,3] wm", f"{SCORES} c = CastLike (wm, s) m = Add (s, c) y = Softmax (m)", 16, 64, 36),
    "a mask after the past": ("float[1,3,4] x, float[4,12] w, float[1,1,3,3] wm", "y = com.microsoft.Attention <num_heads = 2> (x, w, , , , wm)", 48, 192, 36),
    "one rotary table": ("float[2,3,4] x, float[3,8] w", f"{HALVES} u, v = Split <axis = -1, num_outputs = 2> (w) c = Mul (x, u) s = Mul (r, v) y = Add (c, s)", 0, 0, 96),
    "taps of a convolution": ("float[2,3,4] x, float[3,4] w", "a, b = Split <axis = -1, num_outputs = 2> (x) u, v = Split <axis = -1, num_outputs = 2> (w) c = Mul (a, u) s = Mul (b, v) y = Add (c, s)", 12, 48, 0),
}  # fmt: skip


def net(name):
    inputs, body, *_ = NETS[name]
    return parsed(f"net ({inputs}) => (y) {{ {body} }} def same (a) => (b) {{ b = Identity (a) }}")


def stored(totals):
    return totals.params, totals.weight_bytes, totals.constant_bytes


@pytest.mark.parametrize("name", NETS)
def test_a_stored_tensor_is_a_parameter_unless_its_use_says_otherwise(tmp_path, name):
    totals = analysed(saved(net(name), tmp_path)).totals
    assert (*stored(totals), totals.unknown_weights) == (*NETS[name][2:], 0)


def put_after(graph, weight, chance):
    """One of the operators that change no value, between a weight and all its readers."""
    rank, name = len(weight.dims), f"{weight.name}_{len(graph.node)}"
    choices = [("Identity", {}), ("Cast", {"to": weight.data_type})]
    choices += [("Transpose", {"perm": range(rank)}), ("Concat", {"axis": 0})] * bool(rank)
    if weight.data_type == onnx.TensorProto.FLOAT:
        choices += [(op, {}) for op in ("Sum", "Mean", "Max", "Min", "Dropout")]
        choices += [("Clip", {})]
    op, attributes = chance.choice([*choices, ("same", {"domain": "local"})])
    for node in graph.node:
        node.input[:] = [name if operand == weight.name else operand for operand in node.input]
    graph.node.insert(0, helper.make_node(op, [weight.name], [name], **attributes))


@pytest.mark.parametrize("name", NETS)
def test_bytes_add_up_and_an_operator_that_keeps_values_changes_no_total(tmp_path, name):
    before = analysed(saved(net(name), tmp_path)).totals
    data = sum(numpy_helper.to_array(tensor).nbytes for tensor in net(name).graph.initializer)
    assert before.weight_bytes + before.constant_bytes == data
    for seed in range(12):
        chance, proto = random.Random(seed), net(name)
        for _ in range(chance.randint(1, 3)):
            put_after(proto.graph, chance.choice(proto.graph.initializer), chance)
        assert analysed(saved(proto, tmp_path)).totals == before, onnx.printer.to_text(proto.graph)


@pytest.mark.parametrize(
    "name", ["dynamo_gpt12", "torchscript_bilstm", "ort_qdq_resnet14", "ort_optimized_gpt2", "dynamo_gpt2_external"]
)  # fmt: skip
def test_the_same_holds_of_real_models(corpus, tmp_path, name):
    proto, chance = onnx.load(corpus / "onnx" / f"{name}.onnx"), random.Random(0)
    before = analysed(saved(proto, tmp_path), batch=1, seq=9).totals
    constants = [node.attribute[0].t for node in proto.graph.node if node.op_type == "Constant"]
    data = sum(numpy_helper.to_array(tensor).nbytes for tensor in [*proto.graph.initializer, *constants])
    assert before.weight_bytes + before.constant_bytes == data
    proto.functions.extend(net("unread").functions)
    for weight in proto.graph.initializer:
        if np.prod(weight.dims) > 8:
            put_after(proto.graph, weight, chance)
    assert analysed(saved(proto, tmp_path), batch=1, seq=9).totals == before


def test_a_packed_weight_is_unpacked_by_the_attributes_of_its_call(analyse):
    totals = analyse("""
        net (float[2,32] x, uint8[5,2,8] w, float[10] ws) => (y) { y = local.f <width = 5> (x, w, ws) }
        def f <width> (a, b, c) => (out) {
            out = com.microsoft.MatMulNBits <K = 32, N: int = @width, bits = 4, block_size = 16> (a, b, c) }""").totals
    assert (*stored(totals), totals.macs, totals.uncounted) == (160, 120, 0, 320, 0)


@pytest.mark.parametrize(
    ("callee", "declared", "side"), [("f", "s: ints = [2, 2]", 4), ("g", "s: ints = [2, 2]", 4), ("f", "s", 7)]
)  # fmt: skip
def test_an_attribute_that_a_call_leaves_out_has_its_default(analyse, callee, declared, side):
    result = analyse(f"""net (float[1,3,8,8] x, float[4,3,2,2] w) => (y) {{ y = local.{callee} (x, w) }}
        def g <t> (a, k) => (b) {{ b = local.f <s: ints = @t> (a, k) }}
        def f <{declared}> (a, k) => (b) {{ b = Conv <strides: ints = @s> (a, k) }}""")
    assert (result.shape("y"), result.totals.macs) == ((1, 4, side, side), 48 * side * side)


def test_a_sparse_weight_counts_as_it_is_stored(tmp_path):
    proto = parsed("net (float[2,64] x) => (y) { y = MatMul (x, k) }")
    values, indices = numpy_helper.from_array(np.ones(3, "f"), "k"), numpy_helper.from_array(np.arange(3))
    proto.graph.sparse_initializer.append(helper.make_sparse_tensor(values, indices, [64, 4]))
    assert stored(analysed(saved(proto, tmp_path)).totals) == (256, 3 * 4 + 3 * 8, 0)


def test_a_function_that_nothing_calls_costs_nothing(analyse):
    totals = analyse("""
        net (float[2] x) => (y) { y = Relu (x) }
        def f (a) => (out) { k = Constant <value = float[2,2] {1, 2, 3, 4}> () out = MatMul (a, k) }""").totals
    assert (*stored(totals), totals.macs) == (0, 0, 16, 0)


def test_a_loop_has_its_weights_once_and_its_first_state_is_none_of_them(analyse):
    totals = analyse("""net (int64 n, bool c, float[2,4] w_state, float[4,4] w) => (y) {
        y, last = Loop (n, c, w_state, w) <body = b (i, go, h, k) => (again, next, same) {
            again = Identity (go) next = MatMul (h, k) same = Identity (k) }> }""").totals
    assert stored(totals) == (16, 64, 32)


SAME = "def same (a) => (b) { b = Transpose <perm = [0, 1]> (a) }"
PLUS = "def plus (a, b) => (c) { c = Add (a, b) } def soft (a) => (b) { b = Softmax (a) }"
CLASSES = "float[4,4] wk, float[4] wb"
BRANCHES = "<then_branch = t () => (a) { a = Relu (h) }, else_branch = e () => (b) { b = Identity (x) }>"

# Inputs and weights, the body, the functions, and then the parameters, the bytes of constants, and the MACs.
CALLS = {
    "a mask inside": (f"{HEADS}, float[1,1,3,3] wm", f"{SCORES} y = local.f (s, wm)", "def f (a, b) => (c) { m = Add (a, b) c = Softmax (m) }", 16, 36, 168),
    "a mask and a bias through the same functions": (f"{HEADS}, float[1,1,3,3] wm, {CLASSES}", f"{SCORES} m = local.plus (s, wm) p = local.soft (m) h = MatMul (x, wk) g = local.plus (h, wb) o = local.soft (g) y = MatMul (p, o)", PLUS, 36, 36, 336),
    "a weight and data through the same function": (f"float[2,4] x, {CLASSES}", "a = local.same (x) k = local.same (wk) h = MatMul (a, k) g = Add (h, wb) y = Softmax (g)", SAME, 20, 0, 32),
    "a function with a standard name": ("float[2,4] x, float[4,4] w, float[4,4] wk, float[4,4] wo", "y = local.Attention (x, w, wk, wo)", "def Attention (a, b, c, d) => (o) { h = MatMul (a, b) g = MatMul (h, c) o = MatMul (g, d) }", 48, 0, 96),
    "a result that nothing reads": ("float[2,8] x, float[8,4] w", "y, d = local.f (x, w)", "def f (a, k) => (b, c) { b = Relu (a) c = MatMul (a, k) }", 0, 128, 0),
    "an operand that nothing reads": ("float[2,8] x, float[8,4] w", "h = MatMul (x, w) y = local.f (x, h)", "def f (a, k) => (b) { b = Relu (a) }", 0, 128, 0),
    "read only by a dead branch": ("bool c, float[2,8] x, float[8,8] w", f"h = MatMul (x, w) d = If (c) {BRANCHES} y = Relu (x)", "", 0, 256, 0),
    "read only by a branch": ("bool c, float[2,8] x, float[8,8] w", f"h = MatMul (x, w) y = If (c) {BRANCHES}", "", 64, 0, 128),
    "a scan's first state": ("float[3,2] wh, float[5,2,2] w, float[3,2] x", "y = Scan (wh, w) <num_scan_inputs = 1, body = b (h, k) => (n) { a = Add (h, x) n = MatMul (a, k) }>", "", 20, 24, 60),
}  # fmt: skip


@pytest.mark.parametrize("name", CALLS)
def test_use_is_followed_into_and_out_of_called_graphs(analyse, name):
    inputs, body, functions, *expected = CALLS[name]
    totals = analyse(f"net ({inputs}) => (y) {{ {body} }} {functions}").totals
    assert [totals.params, totals.constant_bytes, totals.macs, totals.uncounted] == [*expected, 0]


def test_each_of_many_calls_may_have_a_mask_of_its_own(analyse):
    masks = ", ".join(f"float[1,1,3,4] wm{at}" for at in range(30))
    body = " ".join(f"h{at + 1} = local.f (h{at}, wm{at})" for at in range(30))
    totals = analyse(f"""net (float[1,2,3,4] h0, {masks}) => (h30) {{ {body} }}
        def f (a, m) => (b) {{ n = Neg (m) b = com.microsoft.MultiHeadAttention (a, a, a, , , n) }}""").totals
    assert stored(totals) == (0, 0, 30 * 48)


@pytest.mark.parametrize("value", ['value_strings = ["ab", "cde"]', 'value = string[2] {"ab", "cde"}'])
def test_text_is_tensor_data(analyse, value):
    totals = analyse(f"net (int64[2] x) => (y) {{ k = Constant <{value}> () y = Gather (k, x) }}").totals
    assert stored(totals) == (0, 0, 5)


def test_an_unknown_operator_may_pack_weights_into_wide_integers(analyse):
    totals = analyse("net (float[2,16] x, int32[2,4] w) => (y) { y = other.QuantLinear (x, w) }").totals
    assert (*stored(totals), totals.unknown_weights) == (8, 32, 0, 1)


def test_an_unknown_operator_before_a_layer_may_unpack_its_weight(analyse):
    body = "k = other.Unpack (w) y = MatMul (x, k)"
    totals = analyse(f"net (float[2,8] x, uint8[8,2] w) => (y) {{ {body} }}").totals
    assert (totals.params, totals.unknown_weights) == (16, 1)


def test_packed_codes_of_a_palette_leave_the_count_incomplete(analyse):
    body = "b = BitwiseAnd (w, wm) i = Cast <to = 7> (b) k = Gather (wp, i) y = MatMul (x, k)"
    totals = analyse(f"net (float[2,8] x, float[16] wp, uint8[8,4] w, uint8 wm) => (y) {{ {body} }}").totals
    assert (totals.params, totals.unknown_weights) == (32, 1)


def test_weights_in_attributes_count(tmp_path):
    proto = parsed("net (float[2,300] x) => (y) { y = ai.onnx.ml.LinearRegressor <intercepts = [0.5]> (x) }")
    proto.graph.node[0].attribute.append(helper.make_attribute("coefficients", [0.5] * 300))
    result = analysed(saved(proto, tmp_path))
    assert (*stored(result.totals), result.totals.macs, result.shape("y")) == (301, 1204, 0, 600, (2, 1))


@pytest.mark.parametrize(
    ("body", "params"),
    [
        ("y = other.Mystery (x, w)", 8),
        ("y = other.MatMul (x, w)", 8),
        ("y = other.Resize (x, w)", 8),
        ('h = Add (x, w) y = com.microsoft.EPContext <ep_cache_context = "blob"> (h)', 8),
        ("h = Add (x, w) y = local.missing (h)", 8),
    ],
)
def test_what_may_hide_weights_marks_both_totals(analyse, body, params):
    totals = analyse(
        f"net (float[8] x, float[8] w) => (y) {{ {body} }} def f (a) => (b) {{ b = Relu (a) }}"
    ).totals
    assert (totals.params, totals.unknown_weights, totals.uncounted) == (params, 1, 1)


def test_an_unknown_operator_without_weights_leaves_the_parameters_whole(analyse):
    totals = analyse("net (float[8] x, float[8] w) => (y) { h = Add (x, w) y = other.Mystery (h) }").totals
    assert (totals.params, totals.unknown_weights) == (8, 0)


def from_pytorch(tmp_path, body, notes):
    proto = parsed(f"net (float[4,4] x, float[4,4] w, float[4,4] wk) => (y) {{ {body} }}")
    proto.producer_name = "pytorch"
    if notes:
        signature = "p_w: PARAMETER target='w'\nb_t: BUFFER target='t' persistent=True"
        proto.graph.metadata_props.add(
            key="pkg.torch.export.ExportedProgram.graph_signature", value=signature
        )
        proto.graph.value_info.add(name="wk").metadata_props.add(key=notes[0], value=notes[1])
    return analysed(saved(proto, tmp_path)).totals.params


@pytest.mark.parametrize(
    ("notes", "params"),
    [
        (("pkg.torch.export.graph_signature.InputSpec.kind", "BUFFER"), 16),
        (("pkg.onnxscript.optimizer.folded_from", "['arange', 't']"), 16),
        (("pkg.onnxscript.optimizer.folded_from", "['t', 'w']"), 32),
        (("pkg.onnxscript.optimizer.folded_from", "['bn.running_var']"), 32),
    ],
)
def test_the_exporter_is_believed_about_buffers(tmp_path, notes, params):
    assert from_pytorch(tmp_path, "h = MatMul (x, w) y = Add (h, wk)", notes) == params


def test_a_traced_constant_is_no_parameter(tmp_path):
    body = "k = Constant <value = float[4] {1, 2, 3, 4}> () h = MatMul (x, w) y = Add (h, k)"
    assert from_pytorch(tmp_path, body, None) == 16
