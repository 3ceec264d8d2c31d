"""Dense, merging, reshaping and preprocessing layers."""

from opscope.operators.keras.meanings import OPERANDS_PER_CALL
from opscope.operators.keras.shapes.registry import (
    apply_rule,
    compute_dtype,
    is_float,
    members,
    numbers,
    rule,
    sized,
    wrapped,
)
from opscope.operators.shapes import UNKNOWN, Impossible, Op, Result, Shape, Tensor, Unknown, common
from opscope.operators.shapes.einsum import einsum
from opscope.operators.shapes.sizes import differ, product
from opscope.operators.shapes.tensors import text


@rule("Activation ReLU LeakyReLU PReLU ELU ThresholdedReLU Softmax Masking ActivityRegularization")
@rule("Dropout SpatialDropout GaussianDropout GaussianNoise AlphaDropout")
@rule("BatchNormalization LayerNormalization GroupNormalization RMSNormalization UnitNormalization")
@rule("Normalization LayerScale StochasticDepth")
@rule(
    """AugMix AutoContrast Equalization RandAugment RandomBrightness RandomColorDegeneration RandomColorJitter
    RandomContrast RandomElasticTransform RandomErasing RandomFlip RandomGaussianBlur RandomGrayscale
    RandomHue RandomInvert RandomPerspective RandomPosterization RandomRotation RandomSaturation
    RandomSharpness RandomShear RandomTranslation RandomZoom Solarization"""
)
def _same_shape(op: Op) -> Result:
    return Tensor(None, op[0].shape)


@rule("Identity")
def _identity(op: Op) -> Result:
    return [Tensor(None, operand.shape) for operand in op.operands]


@rule("Lambda")
def _lambda(op: Op) -> Result:
    """Its function is not read. `output_shape` leaves out the batch axis."""
    stated = op.attributes.get("output_shape")
    if not isinstance(stated, list) or not all(size is None or isinstance(size, int) for size in stated):
        raise Unknown
    return sized(op[0].dim(0), *(UNKNOWN if size is None else size for size in stated))


@rule("Rescaling")
def _rescale(op: Op) -> Result:
    return Tensor(compute_dtype(op), op[0].shape)


@rule("Dense TernaryDense")
def _dense(op: Op) -> Result:
    return sized(*op[0].dims[:-1], op.integer("units"))


@rule("EinsumDense")
def _einsum_dense(op: Op) -> Result:
    """`output_shape` leaves out the batch axis, and those that an ellipsis stands for."""
    operands, _, result = op.string("equation").partition("->")
    given, _, kernel = operands.partition(",")
    written = op.attributes["output_shape"]
    written, letters = written if isinstance(written, list) else [written], result.strip(".")
    sizes = dict(zip(reversed(letters), reversed(written), strict=False))
    weight = tuple(1 if letter in given else sizes[letter] or UNKNOWN for letter in kernel)
    return sized(*einsum(op.string("equation"), [op[0].shape, weight]))


@rule("Embedding ReversibleEmbedding")
def _embedding(op: Op) -> Result:
    is_reversed = bool(op.integer("reverse", 0))
    if op.type == "ReversibleEmbedding" and OPERANDS_PER_CALL in op.attributes:
        # Only the first call's keywords are kept, so the operand must tell the direction.
        is_reversed = is_float(op[0]) and op[0].dims[-1] == op.integer("output_dim")
    if is_reversed:
        return sized(*op[0].dims[:-1], op.integer("input_dim"))
    return sized(*op[0].dims, op.integer("output_dim"))


@rule("SpectralNormalization")
def _wrapper(op: Op) -> Result:
    return apply_rule(wrapped(op, "layer", op.inputs))


@rule("Add Subtract Multiply Average Maximum Minimum CustomScaleLayer")
def _merge(op: Op) -> Result:
    """Unlike NumPy, Keras keeps the batch axes aligned, and adds the missing ones after them."""
    shapes = [member.dims for member in members(op)]
    rank = max(map(len, shapes))
    return sized(*common.broadcast(*((*s[:1], *(1,) * (rank - len(s)), *s[1:]) for s in shapes)))


@rule("Concatenate")
def _concatenate(op: Op) -> Result:
    return sized(*common.concat([member.shape for member in members(op)], op.integer("axis", -1)))


@rule("Dot")
def _dot(op: Op) -> Result:
    a, b = op[0].dims, op[1].dims
    first, second = numbers(op, "axes", 2)
    if differ(a[first], b[second]):
        message = f"{text(a)} cannot be multiplied by {text(b)}: {a[first]} is not {b[second]}."
        raise Impossible("impossible-matmul", message)
    kept = *common.replaced(a, first)[1:], *common.replaced(b, second)[1:]
    return sized(common.clearest(a[0], b[0]), *(kept or (1,)))


@rule("Flatten")
def _flatten(op: Op) -> Result:
    return sized(op[0].dim(0), UNKNOWN if op[0].shape is None else product(op[0].dims[1:]))


@rule("Reshape")
def _reshape(op: Op) -> Result:
    rest = op[0].shape and op[0].shape[1:]
    return sized(op[0].dim(0), *common.reshape(rest, op.integers("target_shape")))


@rule("Permute")
def _permute(op: Op) -> Result:
    return sized(*common.transpose(op[0].shape, (0, *op.integers("dims"))))


@rule("RepeatVector")
def _repeat(op: Op) -> Result:
    return sized(op[0].dim(0), op.integer("n"), op[0].dim(1))


def _encoded(op: Op, shape: Shape, depth: str, mode: str) -> Tensor:
    """Indices, or vectors of counts. An axis of 1 at the end makes way for the vector."""
    mode = op.string("output_mode", mode)
    if mode == "int":
        return Tensor("string" if op.integer("invert", 0) and "String" in op.type else "int64", shape)
    if mode == "one_hot" and (len(shape) < 2 or not isinstance(shape[-1], int)):
        raise Unknown
    kept = shape if mode == "one_hot" and shape[-1] != 1 else shape[:-1]
    return sized(*kept, op.integer(depth) if depth else UNKNOWN)


@rule("CategoryEncoding")
def _categories(op: Op) -> Result:
    return _encoded(op, op[0].dims, "num_tokens", "multi_hot").like(compute_dtype(op))


@rule("Hashing IntegerLookup StringLookup")
def _look_up(op: Op) -> Result:
    return _encoded(op, op[0].dims, "num_bins" if op.type == "Hashing" else "", "int")


@rule("TextVectorization")
def _vectorize(op: Op) -> Result:
    if op.string("output_mode", "int") != "int" or "split" not in op.attributes:
        raise Unknown
    return Tensor("int64", (op[0].dim(0), op.integer("output_sequence_length", 0) or UNKNOWN))
