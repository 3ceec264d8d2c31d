"""Small models that run, and between them use the operators that exporters write most."""

# ruff: noqa: E501  (a model's inputs read best on one line)

from onnx import shape_inference

from tests.analysis.nets import parsed

TEXTS = {
    "convolutional": """(float[1, 4, 8, 8] x, float[6, 2, 3, 3] w, float[6] wb, float[6] wg, float[6, 1, 1] wp, float[5, 6] wd, float[5] we) => (y)
        <float low = {0}, float high = {6}> {
        a = Conv <group = 2, kernel_shape = [3, 3], pads = [1, 1, 1, 1], strides = [1, 1], dilations = [1, 1]> (x, w, wb)
        b = BatchNormalization <epsilon = 0.001> (a, wg, wb, wb, wg)
        c = Clip (b, low, high)
        d = MaxPool <kernel_shape = [2, 2], strides = [2, 2]> (c)
        e = PRelu (d, wp)
        f = AveragePool <kernel_shape = [3, 3], auto_pad = "SAME_UPPER"> (e)
        g = GlobalAveragePool (f)
        h = Flatten <axis = 1> (g)
        i = Gemm <transB = 1, alpha = 1.0> (h, wd, we)
        y = Softmax <axis = -1> (i) }""",
    "attention": """(int64[2, 5] ids, bool[2, 1, 1, 5] mask, float[11, 8] w, float[7, 8] wp, float[8] wg, float[8, 24] wq) => (y)
        <int64 zero = {0}, int64 one = {1}, int64[3] thirds = {8, 8, 8}, int64[4] heads = {0, 0, 2, 4}, int64[3] flat = {2, -1, 8}, float floor = {-9}> {
        tokens = Gather (w, ids)
        sizes = Shape (ids)
        length = Gather <axis = 0> (sizes, one)
        at = Range (zero, length, one)
        places = Gather (wp, at)
        a = Add (tokens, places)
        b = LayerNormalization <axis = -1> (a, wg, wg)
        c = MatMul (b, wq)
        q, k, v = Split <axis = 2> (c, thirds)
        qh = Reshape (q, heads) kh = Reshape (k, heads) vh = Reshape (v, heads)
        qt = Transpose <perm = [0, 2, 1, 3]> (qh) kt = Transpose <perm = [0, 2, 3, 1]> (kh)
        scores = MatMul (qt, kt)
        masked = Where (mask, scores, floor)
        p = Softmax <axis = 3> (masked)
        mixed = Einsum <equation = "bhqk,bkhd->bqhd"> (p, vh)
        joined = Reshape (mixed, flat)
        y = Gelu <approximate = "tanh"> (joined) }""",
    "decoder": """(float[1, 4, 4, 4] x, float[4, 2, 2, 2] w, float[2] wb) => (y)
        <float[4] scales = {1, 1, 2, 2}, int64[8] pads = {0, 0, 1, 1, 0, 0, 1, 1}, int64[4] sizes = {1, 2, 10, 10}, int64[4] repeats = {1, 2, 1, 1}> {
        a = ConvTranspose <strides = [2, 2]> (x, w, wb)
        b = InstanceNormalization (a, wb, wb)
        c = Pad <mode = "reflect"> (b, pads)
        d = Resize <mode = "nearest"> (c, , scales)
        e = Resize <mode = "linear"> (d, , , sizes)
        f = Concat <axis = 1> (c, e)
        g = DepthToSpace <blocksize = 2, mode = "CRD"> (f)
        h = Tile (g, repeats)
        y = LeakyRelu <alpha = 0.1> (h) }""",
    "quantized": """(float[1, 3, 6, 6] x, int8[6, 3, 3, 3] w, float[6] ws, int8[6] wz, uint8[4, 6, 1, 1] wk, int32[4] wb, uint8[4, 5] wm, int8[8, 5] wl, float[2, 5] wls) => (y, z)
        <float s = {0.5}, uint8 zero = {3}> {
        kernel = DequantizeLinear <axis = 0> (w, ws, wz)
        a = Conv (x, kernel)
        b = QuantizeLinear (a, s, zero)
        c = QLinearConv (b, s, zero, wk, s, zero, s, zero, wb)
        d = QLinearMatMul (c, s, zero, wm, s, zero, s, zero)
        y = DequantizeLinear (d, s, zero)
        z = DequantizeLinear <axis = 0, block_size = 4> (wl, wls) }""",
    "indexing": """(float[3, 6] x, float[2, 6] w) => (y, z, best)
        <int64[3] picks = {0, 2, 5}, int64[2, 1] rows = {0, 2}, int64[1, 3] cells = {0, 1, 2}, int64[1] k = {2}, int64[1] starts = {1}, int64[1] ends = {5}, int64[1] axes = {1}, int64[1] steps = {2}, int64 along = {0}, int64[3] wide = {3, 4, 2}> {
        a = ScatterND (x, rows, w)
        b = Gather <axis = 1> (a, picks)
        c = GatherElements <axis = 0> (b, cells)
        d = GatherND (b, rows)
        e = Mul (c, d)
        y, order = TopK <axis = 1> (e, k)
        f = Slice (x, starts, ends, axes, steps)
        g = CumSum (f, along)
        h = Unsqueeze (g, axes)
        i = Expand (h, wide)
        j = ReduceMean <keepdims = 1> (i, axes)
        z = Squeeze (j, axes)
        at = ArgMax <axis = 1, keepdims = 0> (z)
        best = Cast <to = 6> (at) }""",
    "recurrent": """(float[4, 2, 3] x, bool flag, float[1, 20, 3] w, float[1, 20, 5] wr, float[1, 40] wb, float[1, 2, 5] wh, float[5, 5] wm) => (y)
        <int64[1] axes = {1}> {
        all, last = LSTM <hidden_size = 5, direction = "forward"> (x, w, wr, wb, , wh, wh)
        a = Squeeze (all, axes)
        b = local.gate (a, last)
        y = If (flag) <then_branch = t () => (p) { p = MatMul (b, wm) }, else_branch = e () => (q) { q = Tanh (b) }> }
        def gate (u, v) => (r) { s = Sigmoid (u) r = Mul (s, v) }""",
}


def small_models():
    """With every type declared, as exporters leave them, and with only the outputs' dtypes."""
    for name, text in TEXTS.items():
        declared = shape_inference.infer_shapes(parsed(f"{name} {text}"), data_prop=True)
        for number, node in enumerate(declared.graph.node):
            node.name = f"n{number}"
        bare = type(declared)()
        bare.CopyFrom(declared)
        del bare.graph.value_info[:]
        for output in bare.graph.output:
            output.type.tensor_type.ClearField("shape")
        yield from (declared, bare)
