"""Parameters, bytes and multiply-accumulates. Expected values are products of the layers' sizes."""

# ruff: noqa: E501  (a table of cases reads best with one on each line)

import json

import pytest

import opscope
from opscope.analysis import costs
from tests.analysis.frameworks.test_tensorflow_graphs import stacked_layers
from tests.analysis.nets import analysed, parsed, saved
from tests.analysis.operators import constant as w
from tests.analysis.operators import single

QUANTIZED = "<float s = {0.5}, uint8 z = {0}>"


@pytest.mark.parametrize(
    ("inputs", "body", "params", "weight_bytes", "macs"),
    [
        ("float[2,6,8,8] x, float[4,3,3,3] w, float[4] wb", "y = Conv <group = 2> (x, w, wb)", 112, 448, 2 * 4 * 36 * 27),
        ("float[1,6,8,8] x, float[6,1,3,3] w", "y = Conv <group = 6, strides = [2, 2]> (x, w)", 54, 216, 6 * 9 * 9),
        ("float[1,4,5,5] x, float[4,3,2,2] w", "y = ConvTranspose <group = 2, strides = [2, 2]> (x, w)", 48, 192, 100 * 12),
        ("float16[7,2] x, float16[5,7] w", "y = Gemm <transA = 1, transB = 1> (x, w)", 35, 70, 2 * 7 * 5),
        ("float[3,1,2,7] x, float[4,7,5] k", "y = MatMul (x, k)", 0, 0, 3 * 4 * 2 * 7 * 5),
        ("float[2,3,7] x, float[7,5] w", 'y = Einsum <equation = "bij,jk->bik"> (x, w)', 35, 140, 6 * 35),
        ("float[9,2,3] x, float[2,20,3] w, float[2,20,5] wr", 'y = LSTM <hidden_size = 5, direction = "bidirectional"> (x, w, wr)', 320, 1280, 18 * 320),
        ("uint8[2,7] x, uint8[7,5] w", "y = QLinearMatMul (x, s, z, w, s, z, s, z)", 35, 40, 70),
        ("uint8[1,4,5,5] x, uint8[6,2,3,3] w", "y = QLinearConv <group = 2> (x, s, z, w, s, z, s, z)", 108, 113, 54 * 18),
        ("float[2,7] x, uint8[7,5] w", "k = DequantizeLinear (w, s, z) y = MatMul (x, k)", 35, 40, 70),
        ("float[2,32] x, uint8[5,2,8] w, float[10] ws", "y = com.microsoft.MatMulNBits <K = 32, N = 5, bits = 4, block_size = 16> (x, w, ws)", 160, 120, 320),
        ("float[2,4,4] x, float[4,4] w", "h = MatMul (x, w) y = MatMul (h, w)", 16, 64, 2 * 8 * 16),
        ("float[2,3,4] x, float[3] w, float[3] wb, float[3] wm, float[3] wv", "y = BatchNormalization (x, w, wb, wm, wv)", 12, 48, 0),
        ("float[2,3] x", "y = Mul (x, s)", 0, 0, 0),
    ],
)  # fmt: skip
def test_onnx_layers(analyse, inputs, body, params, weight_bytes, macs):
    totals = analyse(f"net ({inputs}) => (y) {QUANTIZED} {{ {body} }}").totals
    assert (*totals[:3], totals.uncounted) == (params, weight_bytes, macs, 0)


NHWC, NCHW = ((1, 8, 8, 6), (1, 6, 6, 4)), ((1, 6, 8, 8), (1, 4, 6, 6))
GROUPED = 4 * 6 * 6 * 3 * 3 * 3  # 6 channels to 4, in 2 groups
DEPTHWISE = 12 * 6 * 6 * 3 * 3  # 6 channels to 12
VALID = {"strides": [1, 1, 1, 1], "padding": "VALID"}


@pytest.mark.parametrize(
    ("format", "op", "operands", "result", "attributes", "macs"),
    [
        ("tensorflow", "Conv2D", [NHWC[0], w(3, 3, 3, 4)], NHWC[1], VALID, GROUPED),
        ("tensorflow", "DepthwiseConv2dNative", [NHWC[0], w(3, 3, 6, 2)], (1, 6, 6, 12), VALID, DEPTHWISE),
        ("tensorflow", "MatMul", [(7, 2), w(7, 5)], (2, 5), {"transpose_a": True}, 70),
        ("tflite", "CONV_2D", [NHWC[0], w(4, 3, 3, 3)], NHWC[1], {}, GROUPED),
        ("tflite", "DEPTHWISE_CONV_2D", [NHWC[0], w(1, 3, 3, 12)], (1, 6, 6, 12), {}, DEPTHWISE),
        ("tflite", "TRANSPOSE_CONV", [[1, 8, 8, 6], w(6, 3, 3, 4), NHWC[1]], NHWC[0], {}, 144 * 54),
        ("tflite", "FULLY_CONNECTED", [(2, 7), w(5, 7)], (2, 5), {}, 70),
        ("tosa", "CONV2D", [NHWC[0], w(4, 3, 3, 6)], NHWC[1], {}, 2 * GROUPED),
        ("tosa", "DEPTHWISE_CONV2D", [NHWC[0], w(3, 3, 6, 2)], (1, 6, 6, 12), {}, DEPTHWISE),
        ("tosa", "MATMUL", [(3, 2, 7), (3, 7, 5)], (3, 2, 5), {}, 210),
        ("mindspore", "Conv2D", [NCHW[0], w(4, 3, 3, 3)], NCHW[1], {}, GROUPED),
        ("mindir", "MatMul", [(2, 7), w(5, 7)], (2, 5), {}, 70),
        ("table", "Conv", [NCHW[0], w(4, 3, 3, 3)], NCHW[1], {}, GROUPED),
        ("table", "InnerProduct", [(2, 3, 2, 2), w(5, 12)], (2, 5), {}, 120),
        ("pt2", "torch.ops.aten.conv2d.default", [NCHW[0], w(4, 3, 3, 3)], NCHW[1], {}, GROUPED),
        ("pt2", "torch.ops.aten.linear.default", [(3, 2, 7), w(5, 7)], (3, 2, 5), {}, 210),
        ("pt2", "torch.ops.aten.scaled_dot_product_attention.default", [(2, 3, 5, 4), (2, 3, 9, 4), (2, 3, 9, 6)], (2, 3, 5, 6), {}, 30 * 9 * (4 + 6)),
        ("keras", "Dense", [(3, 2, 7), w(7, 5)], (3, 2, 5), {"units": 5}, 210),
    ],
)  # fmt: skip
def test_layers_of_other_formats(format, op, operands, result, attributes, macs):
    totals = analysed(single(format, op, operands, result, attributes)[0]).totals
    assert (totals.macs, totals.uncounted) == (macs, 0)


def test_activations_are_the_bytes_that_operators_write(analyse):
    net = "net (float[n, 6] x) => (y) { h = Relu (x) same = Identity (h) y = Cast <to = 10> (same) }"
    assert costs.formula(analyse(net).totals.activation_bytes) == "36*n"
    assert analyse(net, n=2).totals.activation_bytes == 72


def test_what_cannot_be_counted_is_said_and_not_guessed(analyse):
    totals = analyse("""net (float[2, 4] x, float[4, 4] w) => (y) {
        a = MatMul (x, w) b = other.Mystery (a) y = MatMul (b, w) }""").totals
    assert (totals.macs, totals.uncounted, totals.unsized) == (32, 2, 2)


def test_a_function_works_in_each_call_and_has_its_parameters_once(analyse):
    result = analyse("""
        net (float[2, 4] a, float[9, 4] b, float[4, 4] w) => (y, z) { y = local.f (a, w) z = local.f (b, w) }
        def f (x, k) => (out) { out = MatMul (x, k) }""")
    assert (result.totals.macs, result.totals.params) == (11 * 16, 16)
    assert costs.total(type.cost for type in result.answers.costs.by_type) == result.totals


@pytest.mark.parametrize(
    ("operand", "constant", "counts"), [("", "int64 n = {5},", (5 * 32, 0)), (", int64 n", "", (32, 1))]
)
def test_a_loop_counts_every_round_or_says_that_it_cannot(analyse, operand, constant, counts):
    totals = analyse(f"""net (float[2, 4] x, float[4, 4] w{operand}) => (y) <{constant} bool yes = {{1}}> {{
        y = Loop (n, yes, x) <body = b (i, go, h) => (again, next) {{ again = Identity (go) next = MatMul (h, w) }}>
    }}""").totals
    assert (totals.macs, totals.uncounted) == counts


@pytest.mark.parametrize(("limit", "counts"), [("", (7 * 32, 0)), ("three", (3 * 32, 0)), ("n", (32, 1))])
def test_a_loop_that_counts_in_its_body_costs_all_its_rounds(analyse, limit, counts):
    totals = analyse(f"""net (float[2, 4] x, float[4, 4] w, int64 n) => (y)
        <int64 zero = {{0}}, int64 one = {{1}}, int64 three = {{3}}, int64 seven = {{7}}, bool yes = {{1}}> {{
        last, y = Loop ("{limit}", yes, zero, x) <body = b (i, go, at, h) => (again, after, next) {{
            after = Add (at, one) again = Less (after, seven) next = MatMul (h, w) }}>
    }}""").totals
    assert (totals.macs, totals.uncounted) == counts


def test_dead_code_costs_nothing(analyse):
    totals = analyse(
        "net (float[2, 4] x, float[4, 4] w) => (y) { y = MatMul (x, w) dead = MatMul (y, w) }"
    ).totals
    assert (totals.macs, totals.activation_bytes) == (32, 32)


def test_every_operator_past_the_depth_limit_is_uncounted(analyse):
    inner = "".join(
        f"def f{n} (a) => (b) {{ h = MatMul (a, a) b = local.f{n + 1} (h) }}\n" for n in range(99)
    )
    last = "def f99 (a) => (b) { b = MatMul (a, a) }"
    totals = analyse(f"net (float[2, 2] x) => (y) {{ y = local.f0 (x) }}\n{inner}{last}").totals
    assert (totals.macs, totals.uncounted) == (47 * 8, 53)


def test_a_call_has_the_default_attributes_of_its_function(analyse):
    result = analyse("""
        net (float[1, 3, 8, 8] x, float[4, 3, 2, 2] w) => (y) { y = local.f (x, w) }
        def f <steps: ints = [2, 2]> (a, k) => (b) { b = Conv <strides: ints = @steps> (a, k) }""")
    assert (result.shape("y"), result.totals.macs, result.totals.uncounted) == ((1, 4, 4, 4), 768, 0)


@pytest.mark.parametrize(
    ("ir_version", "shape", "macs", "inputs"), [(10, [1, None], 40, 2), (3, [1, 8], 0, 1)]
)
def test_an_input_with_a_default_is_no_constant(tmp_path, ir_version, shape, macs, inputs):
    proto = parsed("""net (float[1, 8] x, bool flag = {0}, float[8, 5] w) => (y) {
        y = If (flag) <then_branch = t () => (a) { a = MatMul (x, w) }, else_branch = e () => (b) { b = Identity (x) }> }""")
    proto.graph.input.add(name="w")  # as some exporters list every weight
    proto.ir_version = ir_version
    summary = opscope.load(saved(proto, tmp_path)).summary()
    assert [end["tensor"] for end in summary["inputs"]] == ["x", "flag"][:inputs]
    assert (summary["outputs"][0]["shape"], summary["totals"]["macs"]) == (shape, macs)
    assert summary["totals"]["params"] == 40


def test_of_two_branches_the_costlier_counts(analyse):
    totals = analyse("""net (float[2, 4] x, float[4, 4] w, bool c) => (y) {
        y = If (c) <then_branch = t () => (a) { a = MatMul (x, w) },
                    else_branch = e () => (b) { h = MatMul (x, w) b = MatMul (h, w) }> }""").totals
    assert (totals.macs, totals.params) == (64, 16)


def test_minilm(published):
    totals = analysed(published("minilm"), batch_size=1, sequence_length=128).totals
    assert (totals.params, totals.macs, totals.uncounted) == (22_565_376, 1_434_451_968, 0)


@pytest.mark.parametrize(
    ("path", "params", "macs"),
    [("onnx/light_resnet50.onnx", 25_610_152, 4_089_184_256), ("pasted/table.txt", 57_687_624, 717_331_584)],
)
def test_reference_values(corpus, path, params, macs):
    totals = opscope.load(corpus / path).summary()["totals"]
    assert (totals["params"], totals["macs"], totals["uncounted"]) == (params, macs, 0)


@pytest.mark.parametrize(
    "paths",
    [
        "onnx/light_densenet121.onnx table/DenseNet-121.md",
        "onnx/dynamo_gpt12.onnx onnx/torchscript_gpt12.onnx",
        "onnx/dynamo_gpt2_external.onnx onnx/ort_optimized_gpt2.onnx",
        "onnx/dynamo_cond.onnx pt2/cond.pt2",
        "tflite/micro_person_detect.tflite tosa/v1.1_person_detect.tosa",
        "tflite/micro_hello_world_float.tflite tosa/v1.1_hello.json",
        "keras/resnet18.keras tensorflow/keras3_resnet18_frozen.pb tflite/keras3_resnet18_float.tflite",
        "mindir/lenet.mindir mindspore/lenet_infer.events.out.events.summary.1798216778.0.vm_MS",
    ],
)
def test_one_network_does_the_same_work_in_every_format(corpus, paths):
    found = [analysed(corpus / path, batch=1, seq=9).totals for path in paths.split()]
    assert [(totals.macs, totals.uncounted) for totals in found] == [(found[0].macs, 0)] * len(found)
    assert found[0].macs > 0


def test_scopes_and_types_add_up_in_every_corpus_file(corpus):
    for row in map(json.loads, (corpus / "manifest.jsonl").read_text().splitlines()):
        if not row.get("may_refuse"):
            answers = analysed(corpus / row["path"], batch=2).answers
            # No operator has the constants that it does not compute with.
            by_type = costs.total(type.cost for type in answers.costs.by_type)
            assert by_type[2:-1] == answers.costs.totals[2:-1], row["path"]
            assert by_type.params <= answers.costs.totals.params


@pytest.mark.parametrize(("test", "macs", "uncounted"), [("Less", 5 * 36, 0), ("NotEqual", 36, 2)])
def test_a_loop_that_is_written_as_a_cycle_counts_its_rounds(tmp_path, test, macs, uncounted):
    totals = analysed(stacked_layers(tmp_path, 2, test), x_1=2).totals
    assert (totals.macs, totals.uncounted) == (macs, uncounted)


def test_a_symbol_that_only_a_result_declares_is_offered_when_a_cost_needs_it(analyse):
    net = "net (float[n, 4] x) => (int64[2, found] y) { y = NonZero (x) }"
    for dims in ({}, {"n": 2}, {"n": 2, "found": 5}):
        result = analyse(net, **dims)
        assert result.answers.symbols == ["n", "found"]
    assert result.totals.activation_bytes == 80


@pytest.mark.parametrize("op", ["Expand", "Tile", "Pad", "GatherND", "Reshape"])
def test_a_weight_counts_where_it_is_fitted_to_the_input(analyse, op):
    result = analyse(f"""net (int64[k] sizes, float[1, 4, 8] w, float[3, 3] w_sized) => (y, dims) {{
        y = {op} (w, sizes)
        dims = Shape (w_sized)
    }}""")
    assert (result.totals.params, result.totals.weight_bytes) == (32, 128)
