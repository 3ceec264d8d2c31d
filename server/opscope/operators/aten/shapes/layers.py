"""Products, attention, normalisation, embeddings and recurrent layers."""

from opscope.operators.aten.shapes import arguments as given
from opscope.operators.aten.shapes.arguments import BY_NAME, NONE
from opscope.operators.shapes import UNKNOWN, Impossible, Op, Result, Tensor, common
from opscope.operators.shapes.einsum import einsum
from opscope.operators.shapes.sizes import differ
from opscope.operators.shapes.tensors import text


def computed_dtype(op: Op) -> str | None:
    """That of the data, which unquantized weights must share."""
    weights = (each.dtype for each in given.tensors(op)[1:] if "float" in (each.dtype or ""))
    return op[0].dtype or (None if op.type.startswith("quantized::") else next(weights, None))


@BY_NAME("linear")
def _linear(op: Op) -> Result:
    if op[0].shape is None or op[1].shape is None:
        return Tensor(computed_dtype(op))
    return Tensor(computed_dtype(op), common.matmul(op[0].dims, op[1].dims[::-1]))


@BY_NAME("matmul mm bmm mv dot addmm baddbmm addmv")
def _product(op: Op) -> Result:
    a, b = given.tensors(op)[-2:]
    if a.shape is None or b.shape is None:
        return Tensor(computed_dtype(op))
    return Tensor(computed_dtype(op), common.matmul(a.dims, b.dims))


@BY_NAME("outer")
def _outer(op: Op) -> Result:
    return op[0].shaped((op[0].dim(0), op[1].dim(0)))


@BY_NAME("bilinear")
def _bilinear(op: Op) -> Result:
    return Tensor(computed_dtype(op), (*op[0].dims[:-1], op[2].dim(0)))


@BY_NAME("einsum")
def _einsum(op: Op) -> Result:
    return Tensor(
        computed_dtype(op), einsum(op.string("equation"), [each.shape for each in given.tensors(op)])
    )


@BY_NAME("tensordot")
def _tensordot(op: Op) -> Result:
    kept = (
        common.reduce(op[at].dims, given.wholes(op, n), False)
        for at, n in enumerate(("dims_self", "dims_other"))
    )
    return op[0].shaped(size for shape in kept for size in shape)


@BY_NAME("scaled_dot_product_attention")
def _attention(op: Op) -> Result:
    return op[0].shaped(op[0].shape and (*op[0].dims[:-1], op[2].dim(-1)))


@BY_NAME("native_multi_head_attention")
def _multi_head_attention(op: Op) -> Result:
    heads = () if given.whole(op, "average_attn_weights", 1) else (given.size(op, "num_head"),)
    scores = op[0].shaped((op[0].dim(0), *heads, op[0].dim(1), op[1].dim(1)))
    return [op[0].like(), scores if given.whole(op, "need_weights", 1) else NONE]


@BY_NAME("transformer_encoder_layer_fwd rms_norm group_norm")
def _same(op: Op) -> Result:
    return Tensor(computed_dtype(op), op[0].shape)


@BY_NAME("batch_norm instance_norm native_batch_norm native_batch_norm_legit_no_training")
def _by_channel(op: Op) -> Result:
    channels = next((each.dim(0) for each in given.tensors(op)[1:] if each.shape), UNKNOWN)
    if len(op[0].shape or ()) > 1 and differ(op[0].dim(1), channels):
        message = f"{text(op[0].dims)} does not have the {channels} channels that are normalised."
        raise Impossible("impossible-broadcast", message)
    return _same(op)


@BY_NAME("layer_norm native_layer_norm")
def _layer_norm(op: Op) -> Result:
    last = given.sizes(op, "normalized_shape")
    if op[0].shape is not None and any(map(differ, op[0].dims[::-1], last[::-1])):
        raise Impossible("impossible-broadcast", f"{text(op[0].dims)} does not end in {text(last)}.")
    return _same(op)


@BY_NAME("glu")
def _gated(op: Op) -> Result:
    axis = given.whole(op, "dim", -1)
    return op[0].shaped(common.replaced(op[0].dims, axis, op[0].dim(axis) // 2))


@BY_NAME("embedding")
def _embedding(op: Op) -> Result:
    return op[0].shaped(None if op[1].shape is None else (*op[1].dims, op[0].dim(1)))


@BY_NAME("embedding_bag")
def _bags(op: Op) -> Result:
    return op[0].shaped((op[2].dim(0) - given.whole(op, "include_last_offset", 0), op[0].dim(1)))


@BY_NAME("lstm gru rnn_tanh rnn_relu")
def _recurrent(op: Op) -> Result:
    """A packed sequence has its batch sizes, a vector, before the states."""
    tensors, dtype = given.tensors(op), computed_dtype(op)
    first = 2 if tensors[1].dtype == "int64" else 1
    end = first + (2 if given.name_of(op) == "lstm" else 1)
    states, weights = tensors[first:end], tensors[end:]
    if op[0].shape and weights and weights[0].shape and differ(op[0].dim(-1), weights[0].dim(-1)):
        message = f"{text(op[0].dims)} does not have the {weights[0].dim(-1)} features that the layer reads."
        raise Impossible("impossible-matmul", message)
    width = states[0].dim(-1) * (1 + given.whole(op, "bidirectional"))
    shapes = [op[0].shape and (*op[0].dims[:-1], width), *(state.shape for state in states)]
    return [Tensor(dtype, shape) for shape in shapes]


@BY_NAME("lstm_cell gru_cell rnn_tanh_cell rnn_relu_cell")
def _cell(op: Op) -> Result:
    return [Tensor(computed_dtype(op), op[1].shape)] * 2


@BY_NAME("pack_padded_sequence")
def _pack(op: Op) -> Result:
    return [op[0].shaped((UNKNOWN, *op[0].dims[2:])), Tensor("int64", (UNKNOWN,))]


@BY_NAME("pad_packed_sequence")
def _unpack(op: Op) -> Result:
    return [op[0].shaped((UNKNOWN, UNKNOWN, *op[0].dims[1:])), Tensor("int64", (UNKNOWN,))]
