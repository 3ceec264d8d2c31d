"""Attention, as ONNX and onnxruntime fuse it."""

from opscope.operators.onnx.shapes.registry import MICROSOFT, RULES, gives, results
from opscope.operators.shapes import UNKNOWN, Op, Result, Size, Tensor, common
from opscope.operators.shapes.sizes import maximum

gives("Attention", 0, 0, 2, 0)
gives("LinearAttention", 0, lambda op: op[3 if op.has(3) else 0].dtype)
gives("GatedDeltaNet", 0, "float32", domain=MICROSOFT)
gives("LinearAttention", 0, lambda op: op[3 if op.has(3) else 0].dtype, domain=MICROSOFT)
gives("QAttention", 2, domain=MICROSOFT)
gives(
    "GroupQueryAttention",
    0,
    lambda op: op[3].dtype or op[0].dtype,
    lambda op: op[4].dtype or op[0].dtype,
    0,
    domain=MICROSOFT,
)


def _heads(tensor: Tensor, op: Op, attribute: str) -> tuple[Size, Size, Size, Size]:
    """Batch, heads, length and head size, of an operand whose heads may lie side by side."""
    if tensor.rank == 4:
        batch, heads, length, width = tensor.dims
        return batch, heads, length, width
    batch, length, hidden = tensor.dims
    return batch, op.integer(attribute), length, hidden // op.integer(attribute)


@RULES("Attention")
def _standard(op: Op) -> Result:
    batch, heads, length, _ = _heads(op[0], op, "q_num_heads")
    _, groups, known, key_width = _heads(op[1], op, "kv_num_heads")
    width = _heads(op[2], op, "kv_num_heads")[3]
    known += op[4].dim(2) if op.has(4) else 0
    output = (batch, heads, length, width) if op[0].rank == 4 else (batch, length, heads * width)
    caches = (batch, groups, known, key_width), (batch, groups, known, width)
    return results(op, output, *caches, (batch, heads, length, known))


@RULES("LinearAttention")
def _linear(op: Op) -> Result:
    batch, length, keys = op[0].dim(0), op[0].dim(1), op.integer("kv_num_heads")
    values = op.integer("v_num_heads", 0)
    state = values or keys, op[1].dim(2) // keys, op[2].dim(2) // (values or keys)
    output = batch, length, (values or op.integer("q_num_heads")) * state[2]
    return results(op, output, (batch, *state), (batch, length, *state))


@RULES("LinearAttention", MICROSOFT)
def _linear_of_onnxruntime(op: Op) -> Result:
    """With more key heads than query heads, each key head has a result. The state may hold several steps."""
    batch, length, keys = op[0].dim(0), op[0].dim(1), op.integer("kv_num_heads")
    heads = op.integer("q_num_heads")
    state = batch, keys, op[0].dim(2) // heads, op[2].dim(2) // keys
    window = op.integer("state_window", 0)
    return results(op, (batch, length, max(heads, keys) * state[3]), (window, *state) if window else state)


@RULES("GatedDeltaNet", MICROSOFT)
def _delta_net(op: Op) -> Result:
    """The first state is the only witness of the heads if queries, keys and values are packed together."""
    if not op.has(2):
        return results(op, (*op[0].dims[:-1], *op[6].dims[1:3]), op[6].shape)
    batch = op[3].dim(0) - 1 if op.has(3) else op[0].dim(0) if op[0].rank == 4 else op[6].dim(0)
    return results(op, op[2].shape, (batch, *op[2].dims[-2:], op[0].dim(-1)))


@RULES("FlexAttention", "ai.onnx.preview")
def _flexible(op: Op) -> Result:
    return results(op, (*op[0].dims[:3], op[2].dim(3)))


@RULES("Attention QAttention", MICROSOFT)
def _with_projection(op: Op) -> Result:
    batch, length, heads = op[0].dim(0), op[0].dim(1), op.integer("num_heads")
    if op[0].shape and op[1].shape:
        common.matmul(op[0].shape, op[1].shape)
    sizes = op.integers("qkv_hidden_sizes", ())
    hidden = sizes[2] if sizes else op[1].dim(1) // 3
    past = 8 if op.type == "QAttention" else 4
    known = op[past].dim(3) if op.has(past) else 0
    if not op.integer("past_present_share_buffer", 0):
        known += length
    return results(op, (batch, length, hidden), (2, batch, heads, known, hidden // heads))


@RULES("MultiHeadAttention", MICROSOFT)
def _multi_head(op: Op) -> Result:
    batch, length, heads = op[0].dim(0), op[0].dim(1), op.integer("num_heads")
    if op[0].rank == 5 or not op.has(2):  # packed operands
        return results(op, (batch, length, heads * op[0].dims[4] if op[0].rank == 5 else op[0].dim(2)))
    _, _, known, width = _heads(op[2], op, "num_heads")
    if op.has(6):
        known = UNKNOWN if op.has(8) else known + op[6].dim(2)  # the ninth operand means a shared buffer
    caches = (batch, heads, known, op[0].dim(2) // heads), (batch, heads, known, width)
    return results(op, (batch, length, heads * width), *caches, (batch, heads, length, known))


@RULES("GroupQueryAttention", MICROSOFT)
def _group_query(op: Op) -> Result:
    batch, length = op[0].dim(0), op[0].dim(1)
    heads, groups = op.integer("num_heads"), op.integer("kv_num_heads")
    width = op[0].dim(2) // (heads if op.has(1) else heads + 2 * groups)
    known = op[6].size()
    # The cache is either appended to, or a buffer that is already long enough.
    caches = [
        (batch, groups, maximum(op[past].dim(2), known), op[past].dim(3))
        if op.has(past)
        else (batch, groups, known, width)
        for past in (3, 4)
    ]
    return results(op, (batch, length, heads * width), *caches, (batch, heads, length, known))


@RULES("RelativePositionBias", MICROSOFT)
def _relative_position_bias(op: Op) -> Result:
    return results(op, (1, op[0].dim(1), op[1].size(), op[2].size()))
