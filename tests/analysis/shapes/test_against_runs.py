"""What onnx's own cases leave out, against onnxruntime: its own operators, and settings drawn at random."""

# ruff: noqa: E501  (a table of cases reads best with one on each line)

import random

import pytest
from onnx import helper

from opscope.analysis import shapes
from tests.analysis.nets import analysed, parsed
from tests.analysis.shapes import runs

SCALES = "<float s = {0.5}, uint8 z = {0}>"
X = "float[b, n, 32] x"


@pytest.mark.parametrize(
    ("inputs", "body"),
    [
        (f"{X}, float[32, 96] w, float[96] wb, float[2, b, 4, p, 8] past", "y, present = @Attention <num_heads = 4, unidirectional = 1> (x, w, wb, , past)"),
        (f"{X}, float[32, 80] w, float[80] wb", "y = @Attention <num_heads = 4, qkv_hidden_sizes = [32, 32, 16]> (x, w, wb)"),
        ("uint8[b, n, 32] x, uint8[32, 96] w, float[96] wb", "y = @QAttention <num_heads = 4> (x, w, wb, s, s)"),
        (f"{X}, float[b, p, 32] k, float[b, p, 16] v", "y = @MultiHeadAttention <num_heads = 4> (x, k, v)"),
        (f"{X}, float[b, 4, p, 8] past", "y, k, v = @MultiHeadAttention <num_heads = 4> (x, x, x, , , , past, past)"),
        ("float[b, 2, 32] x, float[b, 2, 16] k, int32[b] lengths", "all = Constant <value = int32 {2}> () y, pk, pv = @GroupQueryAttention <num_heads = 4, kv_num_heads = 2> (x, k, k, , , lengths, all)"),
        (f"{X}, int64[b, n] at, float[64, 4] w", "y = @RotaryEmbedding (x, at, w, w)"),
        (f"{X}, float[32] w", "y, , , sum = @SkipLayerNormalization (x, x, w)"),
        (f"{X}, float[32] w", "h = @SkipSimplifiedLayerNormalization (x, x, w) y = SimplifiedLayerNormalization (h, w)"),
        ("int32[b, n] x, float[50, 8] w, float[8] wg", "y, mask = @EmbedLayerNormalization (x, , w, w, , wg, wg)"),
        (f"{X}, float[32] w", "g = @BiasGelu (x, w) f = @FastGelu (g) y = @QuickGelu (f)"),
        (f"{X}, float[b, p, 32] k", "y = @FusedMatMul <transB = 1> (x, k)"),
        ("float[n, b, 32] x, float[b, 32, p] k", "y = @FusedMatMul <transBatchA = 1> (x, k)"),
        ("float[b, 32] x, float[32, 5] w", 'y = @FusedGemm <activation = "Relu"> (x, w)'),
        ("float[b, 3, n, p] x, float[4, 3, 3, 3] w", 'y = @FusedConv <activation = "Relu", strides = [2, 2]> (x, w)'),
        (f"{X}, uint8[5, 2, 8] w, float[10] ws", "y = @MatMulNBits <K = 32, N = 5, bits = 4, block_size = 16> (x, w, ws)"),
        ("uint8[b, 32] x, uint8[32, 5] w", "y = @MatMulIntegerToFloat (x, w, s, s) q = @QGemm (x, s, z, w, s, z, , s, z)"),
        ("uint8[b, 1, n] x, uint8[p, n] k", "a = @QLinearAdd (x, s, z, k, s, z, s, z) g = @QLinearSigmoid (a, s, z, s, z) y = @QLinearConcat <axis = 1> (s, z, g, s, z, x, s, z)"),
        ("uint8[b, 3, n, p] x", "a = @QLinearAveragePool <kernel_shape = [2, 2], strides = [2, 2]> (x, s, z, s, z) y = @QLinearGlobalAveragePool (a, s, z, s, z)"),
        ("uint8[b, n, p, 3] x", "y = @NhwcMaxPool <kernel_shape = [3, 2]> (x)"),
        ("float[n, b, 3] x, uint8[1, 3, 20] w, uint8[1, 5, 20] wr, float[1] ws, uint8[1] wz", "y, h = @DynamicQuantizeLSTM <hidden_size = 5> (x, w, wr, , , , , , ws, wz, ws, wz)"),
    ],
    ids=lambda text: text.partition("@")[2].partition(" ")[0],
)  # fmt: skip
def test_onnxruntimes_own_operators(tmp_path, inputs, body):
    sizes = {"b": 2, "n": 7, "p": 5}
    proto = parsed(f"net ({inputs}) => (y) {SCALES} {{ {body.replace('@', 'com.microsoft.')} }}")
    model = runs.read(proto, tmp_path)
    tally = runs.compare(
        model, shapes.infer(model), runs.run(runs.session(proto), runs.ones(model, sizes)), sizes
    )
    assert (tally.wrong, tally.incomplete) == ([], [])
    assert analysed(model).totals.uncounted == 0


def _window(draw):
    def pair(*choices):
        return [draw.choice(choices) for _ in range(2)]

    op = draw.choice(["Conv", "ConvTranspose", "MaxPool", "AveragePool", "LpPool"])
    kernel, mode = pair(1, 2, 3), draw.choice(["NOTSET", "NOTSET", "SAME_UPPER", "SAME_LOWER", "VALID"])
    settings = f'strides = {pair(1, 2, 3)}, dilations = {pair(1, 1, 1, 2)}, auto_pad = "{mode}"'
    settings += f", pads = {pair(0, 1) + pair(0, 1, 2)}" if mode == "NOTSET" else ""
    if "Pool" in op:
        return f"{op} <{settings}, kernel_shape = {kernel}, ceil_mode = {draw.randrange(2)}> (IN)"
    settings += f", output_padding = {pair(0, 0, 1)}" if op == "ConvTranspose" else ""
    return f"{op} <{settings}> (IN, w{kernel[0]}{kernel[1]})"


def _step(draw, at):
    """One operator on the image IN, after the constants that it needs."""

    def ints(name, *numbers):
        return f"{name}{at} = Constant <value_ints = {list(numbers)}> ()"

    def end():
        return draw.choice([-(2**63), 2**63 - 1, *range(-9, 10)])

    half = f"size{at} = Shape <start = 3> (IN) {ints('two', 2)} half{at} = Div (size{at}, two{at})"
    scales = [1.0, 1.0, draw.choice([0.5, 0.6, 1.5, 2.0]), draw.choice([0.25, 0.7, 3.0])]
    return draw.choice(
        [
            *[f"OUT = {_window(draw)}"] * 4,
            f"{ints('a', end())} {ints('e', end())} {ints('d', 2)} {ints('s', draw.choice([-2, -1, 1, 1, 3]))} OUT = Slice (IN, a{at}, e{at}, d{at}, s{at})",
            f"{half} {ints('e', end())} {ints('d', draw.choice([2, 3]))} OUT = Slice (IN, half{at}, e{at}, d{at})",
            f"{ints('p', 0, 0, draw.randint(-1, 2), 1, 0, 0, 0, draw.randint(-1, 2))} OUT = Pad (IN, p{at})",
            f"f{at} = Constant <value_floats = {scales}> () OUT = Resize (IN, , f{at})",
            f"{ints('t', 0, 0, -1, draw.randint(1, 3))} OUT = Reshape (IN, t{at})",
            f"t{at} = Transpose <perm = [0, 1, 3, 2]> (IN) OUT = {draw.choice(['Add', 'MatMul'])} (IN, t{at})",
            f"l{at}, OUT = Split <axis = 3, num_outputs = 2> (IN)",
        ]
    ).replace("IN", f"x{at}").replace("OUT", f"x{at + 1}")  # fmt: skip


def _overhangs(node, real):
    """Whether a pool's window is larger than its padded input. onnxruntime runs some of those."""
    given = {each.name: helper.get_attribute_value(each) for each in node.attribute}
    if "Pool" not in node.op_type or given["auto_pad"].startswith(b"SAME"):
        return False
    pads = given.get("pads", [0] * 4)
    axes = zip(real[node.input[0]].shape[2:], given["kernel_shape"], given["dilations"], pads[:2], pads[2:], strict=True)  # fmt: skip
    return any((kernel - 1) * dilation >= size + before + after for size, kernel, dilation, before, after in axes)  # fmt: skip


def test_random_chains_of_operators_on_images_of_any_size(tmp_path):
    kernels = ", ".join(f"float[2, 2, {rows}, {columns}] w{rows}{columns}" for rows in (1, 2, 3) for columns in (1, 2, 3))  # fmt: skip
    wrong, compared = [], 0
    for seed in range(400):
        draw = random.Random(seed)
        body = " ".join(_step(draw, at) for at in range(3))
        proto = parsed(f"net (float[1, 2, h, v] x0, {kernels}) => (x3) {{ {body} }}")
        model, sizes = runs.read(proto, tmp_path), {"h": draw.randint(1, 14), "v": draw.randint(1, 14)}
        feeds = runs.ones(model, sizes)
        try:
            real = runs.run(runs.session(proto), feeds)
        except Exception:  # the draw does not fit together
            continue
        compared += 1
        has_formulas = not any(_overhangs(node, feeds | real) for node in proto.graph.node)
        for dims in ({}, sizes) if has_formulas else (sizes,):
            found = shapes.infer(model, dims)
            errors = [finding.message for finding in found.findings if finding.severity == "error"]
            wrong += [(seed, sizes, body, fault) for fault in (runs.compare(model, found, real, sizes).wrong + errors)[:1]]  # fmt: skip
    assert wrong == []
    assert compared > 150
