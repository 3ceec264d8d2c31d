"""What a runtime refuses is an error, and what it runs is none. onnxruntime confirms each ONNX case."""

# ruff: noqa: E501  (a table of cases reads best with one on each line)

import subprocess
import sys

import pytest

import opscope
from scripts import onnx_signatures
from tests.analysis.mutations import trial
from tests.analysis.nets import analysed, parsed, saved

LOOKUP = "<int64 zero = {0}, int64 one = {1}, int64[1] first = {0}> { s = Shape (x) n = Gather (s, zero) r = Range (zero, n, one)"
BRANCHES = "<bool c = {0}> { y = If (c) <then_branch = t () => (a) { a = %s }, else_branch = e () => (b) { b = Relu (x) }> }"


@pytest.fixture
def judged(tmp_path):
    def judge(net, opset=21, **dims):
        proto = parsed(f"net {net}")
        proto.opset_import[0].version = opset
        result = analysed(saved(proto, tmp_path), **dims)
        for dim in (dim for info in proto.graph.input for dim in info.type.tensor_type.shape.dim):
            if dim.dim_param in dims:
                dim.dim_value = dims[dim.dim_param]
        reason = trial.refusal(proto.SerializeToString(), trial.feeds(proto))
        assert bool(reason) == any(line.startswith("error") for line in result.found), (reason, result.found)
        return result

    return judge


@pytest.mark.parametrize(
    ("net", "opset", "expected", "message"),
    [
        ("(float[2] x) => (y) { a = Gelu (x) y = Gelu (a) }", 17, "unknown-operator a", "It came with set 20. It is used 2 times."),
        ("(float[1, 1, 2, 2] x, float[4] w) => (y) { y = Upsample (x, w) }", 13, "unknown-operator y", "It went with set 10."),
        ("(float[2] x) => (y) { y = Binarizer (x) }", 21, "unknown-operator y", 'belongs to the domain "ai.onnx.ml"'),
        ("(float[2, 3] x) => (y) { y = ReduceMean <axes = [1]> (x) }", 18, "invalid-attribute y", 'has no attribute "axes"'),
        ("(float[2] x) => (y) { y = LeakyRelu <alpha = 1> (x) }", 21, "invalid-attribute y", "must be a float"),
        ("(float[2] x) => (y) { y = Concat (x, x) }", 21, "invalid-attribute y", 'needs the attribute "axis"'),
        ("(float[2] x) => (y) { y = Relu (x, x) }", 21, "operand-count y", "has 1 operand, but here it has 2"),
        ("(float16[1, 3, 4, 4] x, float16[4] w) => (y) { y = Resize (x, , w) }", 21, "unsupported-dtype y", 'float16 for "scales". It takes float32.'),
        ("(int32[2] x) => (y) { a = Sigmoid (x) y = Softmax (a) }", 21, "unsupported-dtype a", "does not take int32"),
        ("(bool[2] c, float[2] x, double[2] k) => (y) { y = Where (c, x, k) }", 21, "mixed-dtypes y", "float32 and float64"),
        ("(float[2] x) => (y) " + BRANCHES % "Relu <slope = 1> (x)", 21, "invalid-attribute a", "slope"),
        ("(float[2, 6] x) => (y) <int64[3] i = {0, 2, 9}> { y = Gather <axis = 1> (x, i) }", 21, "index-out-of-range y", "Index 9 lies outside axis 1 of [2, 6]."),
        ("(float[2, 6] x) => (y) <int64 i = {-3}> { y = Gather (x, i) }", 21, "index-out-of-range y", "Index -3"),
        ("(float[2, 6] x) => (y) <int64[1, 2] i = {2, 5}> { y = GatherND (x, i) }", 21, "index-out-of-range y", "Index 2 lies outside axis 0"),
        ("(float[2, 6] x) => (y) <int64[1] k = {7}> { y, at = TopK (x, k) }", 21, "impossible-operand y", "no top 7"),
        ("(int8[6, 3, 3, 3] w, float[6] ws, int8[6] wz, float[1, 3, 4, 4] x) => (y) { k = DequantizeLinear (w, ws, wz) y = Conv (x, k) }", 21, "quantization-mismatch k", "must be [3] for axis 1 of [6, 3, 3, 3]. The axis is not given"),
        ("(float[4, 8] x, float[4, 3] ws) => (y) { y = QuantizeLinear <block_size = 4> (x, ws) }", 21, "quantization-mismatch y", "must be [4, 2] for blocks of 4"),
        ("(float[1, 32] x, uint8[5, 2, 8] w, float[5] ws) => (y) { y = com.microsoft.MatMulNBits <K = 32, N = 5, bits = 4, block_size = 16> (x, w, ws) }", 21, "quantization-mismatch y", "need 10 scales, but there are 5"),
        ("(float[2] x) => (y) { y = local.f (x, x) } def f (p) => (q) { q = Relu (p) }", 21, "operand-count y", "has 1 operand, but its call has 2"),
        ("(float[2, 4] x, float[3] w) => (y) { y = RMSNormalization (x, w) }", 23, "impossible-broadcast y", "4 is not 3"),
        ("(float[1, 1, 2, 2] x) => (y) <float s = {2}> { y = Resize (x, , s) }", 21, "impossible-operand y", "but 4 are needed"),
        ("(float[1, 1, 2, 2] x) => (y) <int64[4] s = {1, 1, 0, 4}> { y = Resize (x, , , s) }", 21, "impossible-operand y", "Axis 2 cannot be resized to 0."),
        ("(float[2, 1] x) => (y) <int64 a = {1}> { y = Squeeze (x, a) }", 21, "impossible-operand y", "must be of rank 1"),
        ("(float[2] x, int64[1, 1] a) => (y) { y = Unsqueeze (x, a) }", 21, "impossible-operand y", "must be a vector"),
        ("(float[2] x) => (y) { y = Mod (x, x) }", 21, "invalid-attribute y", '"fmod" to be 1'),
        ("(float[2] x) => (y) { [same] a = Relu (x) [same] y = Relu (a) }", 21, "duplicate-name y", '"same"'),
    ],
)  # fmt: skip
def test_what_cannot_run(judged, net, opset, expected, message):
    result = judged(net, opset)
    assert result.found == [f"error {expected}"]
    assert message in result.answers.findings[0].message


@pytest.mark.parametrize(
    ("net", "opset", "expected"),
    [
        ("(float[2, 3] x) => (y) { y = ReduceMean <axes = [1]> (x) }", 17, []),
        ("(float[2] x) => (y) { [same] k = Constant <value_float = 1.0> () [same] y = Add (x, k) }", 21, []),
        ("(float[2] x) => (y) { k = Constant <value_float = 1.0> () y = Add (x, k) }", 11, []),
        ("(float[2] x) => (y) <int64 a = {1}> { y = Unsqueeze (x, a) }", 21, []),
        ("(float[2] x) => (y) { y = Mod <fmod = 1> (x, x) }", 21, []),
        ("(float[2, 3] x, float[3] w) => (y) { y = LayerNormalization (x, w) }", 11, []),
        ("(float16[1, 3, 4, 4] x, float[4] w) => (y) { y = Resize (x, , w) }", 21, []),
        ("(float[2, 6] x) => (y) <int64[2] i = {-6, 5}> { y = Gather <axis = 1> (x, i) }", 21, []),
        ("(int8[6, 3] w, float[6] ws, int8[6] wz) => (y) { y = DequantizeLinear <axis = 0> (w, ws, wz) }", 21, []),
        ("(float[2] x) => (y) { y = Relu (x) } def f (p) => (q) { q = Rleu (p) }", 21, ["warning unknown-operator q"]),
        ("(float[2] x) => (y) { y = Relu (x) } def f (p) => (q) { q = Relu (gone) }", 21, ["warning dangling-input q"]),
    ],
)  # fmt: skip
def test_what_runs(judged, net, opset, expected):
    assert judged(net, opset).found == expected


def test_an_operator_set_from_the_future_is_not_held_to_todays(tmp_path):
    proto = parsed("net (int32[2] x) => (y) { a = Sigmoid <slope = 2> (x) y = Novel (a) }")
    proto.opset_import[0].version = 99
    assert analysed(saved(proto, tmp_path)).found == ["warning unknown-operator y"]


@pytest.mark.parametrize(("rows", "offset"), [(16, 0), (100, 0), (100, 2)])
def test_positions_past_their_table(judged, rows, offset):
    net = f"(float[length] x, float[{rows}, 4] w) => (y) {LOOKUP} o = Constant <value_int = {offset}> () m = Add (r, o) u = Unsqueeze (m, first) y = Gather (w, u) }}"
    assert judged(net, length=rows - offset).found == []
    result = judged(net, length=rows - offset + 1)
    assert (result.found, result.shape("y")) == (["error index-out-of-range y"], (1, rows - offset + 1, 4))


def test_a_name_used_for_two_sizes_is_a_warning_once_bound(judged):
    net = "(float[1, 3, time] x, float[5, 3, 3] w, float[4, 5, 1] wk) => (float[1, 4, time] y) { a = Conv <strides = [2], pads = [1, 1]> (x, w) y = Conv (a, wk) }"
    unbound, bound = judged(net), judged(net, time=100)
    assert (unbound.found, unbound.shape("y")) == ([], (1, 4, "(time + 1)//2"))
    assert (bound.found, bound.shape("y")) == (["warning shape-mismatch y"], (1, 4, 50))


@pytest.mark.parametrize("declared", ["1, 2, 3, 3", "18"])
def test_the_inferred_shape_wins_over_a_stale_one(judged, declared):
    pool = "AveragePool <ceil_mode = 1, kernel_shape = [3, 3], pads = [1, 1, 1, 1], strides = [3, 3]> (x)"
    result = judged(f"(float[1, 2, 5, 5] x) => (float[{declared}] y) {{ y = {pool} }}", 10)
    assert (result.found, result.shape("y")) == (["warning shape-mismatch y"], (1, 2, 2, 2))


def test_a_symbol_that_is_spelt_as_a_number_stays_a_symbol(tmp_path):
    proto = parsed("net (float[n, 4] x) => (y) { y = Concat <axis = 0> (x, x) }")
    proto.graph.input[0].type.tensor_type.shape.dim[0].dim_param = "1"
    path = saved(proto, tmp_path)
    assert (analysed(path).answers.symbols, analysed(path).shape("x")) == (["1"], ("1", 4))
    assert analysed(path, **{"1": 5}).shape("y") == (10, 4)


def test_exported_programs_pass_strictly(corpus):
    programs = [*corpus.parent.glob("zoo/*/*.pt2"), *corpus.glob("*/*.pt2")]
    if not programs:
        pytest.skip("there are no exported programs beside the checkout")
    counts = {path.name: opscope.load(path).check() for path in programs}
    assert [name for name, found in counts.items() if found["errors"] or found["warnings"]] == []


def test_checking_does_not_import_onnx(tmp_path):
    path = saved(parsed("net (float[2] x) => (y) { y = Relu <slope = 1> (x) }"), tmp_path)
    script = "import sys, opscope; print(opscope.load(sys.argv[1]).check()['errors'], 'onnx' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script, path], text=True) == "1 False\n"


def test_the_signatures_are_those_of_the_installed_onnx():
    assert onnx_signatures.TARGET.read_text(encoding="utf-8") == onnx_signatures.text()
