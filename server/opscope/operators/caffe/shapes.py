"""Shapes of Caffe's layers."""

from collections.abc import Iterator
from itertools import pairwise

from opscope.operators.caffe.meanings import ACTIVATIONS, CONVOLUTIONS, LOSSES, SOURCES, modern
from opscope.operators.shapes import UNKNOWN, Op, Result, Rule, Rules, Size, Unknown, common
from opscope.operators.shapes.layered import alike, as_declared, check_width, floats, listed, ranked, same
from opscope.operators.shapes.sizes import minimum, product


class _Rules(Rules):
    def find(self, domain: str, type: str) -> Rule | None:
        return super().find(domain, modern(type))


RULES = _Rules()

RULES(
    f"""{ACTIVATIONS} PReLU Softmax BatchNorm Scale Normalize LRN MVN Bias AbsVal Exp Log Power Split Dropout
    ShuffleChannel Parameter"""
)(same)
RULES(SOURCES)(as_declared)
RULES("Eltwise")(alike)
RULES(LOSSES)(lambda _: floats())
RULES("Axpy")(lambda op: op[1].like())
RULES("DetectionOutput")(lambda _: floats(1, 1, UNKNOWN, 7))
RULES("DetectionEvaluate")(lambda _: floats(1, 1, UNKNOWN, 5))
RULES("BatchReindex")(lambda op: floats(op[1].dim(0), *op[0].dims[1:]))
RULES("Filter")(lambda op: [floats(UNKNOWN, *operand.dims[1:]) for operand in op.operands])
RULES("Embed")(lambda op: floats(*op[0].dims, op.integer("num_output")))


def by_axis(op: Op, name: str, count: int, *default: int) -> tuple[int, ...]:
    """A setting for all spatial axes, for each, or for the height and width by name."""
    stem = name.removesuffix("_size")
    if f"{stem}_h" in op.attributes or f"{stem}_w" in op.attributes:
        return op.integer(f"{stem}_h", *default), op.integer(f"{stem}_w", *default)
    given = listed(op, name, *default)
    if len(given) not in (1, count):
        raise Unknown
    return given * (count // len(given))


def channel_axis(op: Op) -> int:
    return common.axis_of(op.integer("axis", 1), len(ranked(op[0], 4)))


def _axes(op: Op) -> Iterator[tuple[Size, int, int, int, int]]:
    """For each spatial one: size, kernel, stride, dilation, and the padding of both ends."""
    sides = ranked(op[0], 4)[channel_axis(op) + 1 :]
    count = len(sides)
    steps = by_axis(op, "stride", count, 1), by_axis(op, "dilation", count, 1)
    paddings = (2 * pad for pad in by_axis(op, "pad", count, 0))
    return zip(sides, by_axis(op, "kernel_size", count), *steps, paddings, strict=True)


@RULES(f"{CONVOLUTIONS} Im2col")
def _convolution(op: Op) -> Result:
    *batch, channels = ranked(op[0], 4)[: channel_axis(op) + 1]
    sides = [common.windows(*axis) for axis in _axes(op)]
    if modern(op.type) == "Im2col":
        return floats(*batch, channels * product(kernel for _, kernel, *_ in _axes(op)), *sides)
    if modern(op.type) == "Convolution" and op.output_count == 1:
        check_width(op[0], channels, op[1].dim(1) * op.integer("group", 1), "channels")
    return [floats(*batch, op.integer("num_output"), *sides)] * op.output_count


@RULES("Deconvolution")
def _deconvolution(op: Op) -> Result:
    sides = (
        stride * (side - 1) + dilation * (kernel - 1) + 1 - padding
        for side, kernel, stride, dilation, padding in _axes(op)
    )
    return floats(*ranked(op[0], 4)[: channel_axis(op)], op.integer("num_output"), *sides)


@RULES("Pooling")
def _pool(op: Op) -> Result:
    """It rounds up, but with padding no window starts past the image."""
    dims = ranked(op[0], 4)
    if op.integer("global_pooling", 0):
        return floats(*dims[:2], *(1 for _ in dims[2:]))
    rounds_up = op.attributes.get("round_mode") not in ("FLOOR", 1) and bool(op.integer("ceil_mode", 1))
    axes, sides = list(_axes(op)), []
    for side, kernel, stride, _, padding in axes:
        count = common.windows(side, kernel, stride, 1, padding + (stride - 1) * rounds_up)
        is_clipped = any(axis[-1] for axis in axes)
        sides.append(minimum(count, (side + padding // 2 - 1) // stride + 1) if is_clipped else count)
    return [floats(*dims[:2], *sides)] * 2


@RULES("SPP")
def _pyramid(op: Op) -> Result:
    levels = min(op.integer("pyramid_height"), 32)
    batch, channels = ranked(op[0], 4)[:2]
    return floats(batch, channels, 1, 1) if levels == 1 else floats(batch, channels * ((4**levels - 1) // 3))


@RULES("InnerProduct")
def _inner_product(op: Op) -> Result:
    axis = channel_axis(op)
    dims = ranked(op[0], 4)
    check_width(op[0], product(dims[axis:]), op[1].dim(0 if op.integer("transpose", 0) else 1), "values")
    return floats(*dims[:axis], op.integer("num_output"))


@RULES("LSTM RNN")
def _recurrence(op: Op) -> Result:
    (steps, batch), width = ranked(op[0], 3)[:2], op.integer("num_output")
    return [floats(steps, batch, width), *[floats(1, batch, width)] * 2]


@RULES("Concat")
def _concat(op: Op) -> Result:
    axis = op.integer("concat_dim", op.integer("axis", 1))
    return floats(*common.concat([operand.shape for operand in op.operands], axis))


@RULES("Slice")
def _slice(op: Op) -> Result:
    axis = common.axis_of(op.integer("slice_dim", op.integer("axis", 1)), op[0].rank)
    whole, points = op[0].dims[axis], listed(op, "slice_point")
    edges: list[Size] = [0, *points, whole]
    lengths = (
        [end - start for start, end in pairwise(edges)]
        if points
        else [whole // op.output_count] * op.output_count
    )
    return [op[0].shaped(common.replaced(op[0].dims, axis, length)) for length in lengths]


@RULES("Reshape")
def _reshape(op: Op) -> Result:
    """A size of 0 is that of the operand's axis in the same place."""
    dims, axis, count = op[0].dims, op.integer("axis", 0), op.integer("num_axes", -1)
    start = axis if axis >= 0 else len(dims) + axis + 1
    sizes = [size or dims[start + at] for at, size in enumerate(op.integers("shape"))]
    return op[0].shaped(
        common.reshape(dims, [*dims[:start], *sizes, *(dims[start + count :] if count >= 0 else ())])
    )


@RULES("Flatten")
def _flatten(op: Op) -> Result:
    dims, start = op[0].dims, channel_axis(op)
    end = common.axis_of(op.integer("end_axis", -1), len(dims)) + 1
    return op[0].shaped([*dims[:start], product(dims[start:end]), *dims[end:]])


@RULES("Permute")
def _permute(op: Op) -> Result:
    order = listed(op, "order")
    if not order:  # a fork's setting that a binary file numbers in another way
        raise Unknown
    rest = (axis for axis in range(op[0].rank) if axis not in order)
    return op[0].shaped(common.transpose(op[0].dims, [*order, *rest]))


@RULES("Tile")
def _tile(op: Op) -> Result:
    axis = channel_axis(op)
    return op[0].shaped(common.replaced(op[0].dims, axis, op[0].dims[axis] * op.integer("tiles")))


@RULES("Crop")
def _crop(op: Op) -> Result:
    axis = common.axis_of(op.integer("axis", 2), op[0].rank)
    return op[0].shaped([*op[0].dims[:axis], *op[1].dims[axis:]])


@RULES("Reduction")
def _reduce(op: Op) -> Result:
    return floats(*op[0].dims[: op.integer("axis", 0)])


@RULES("ArgMax")
def _arg_max(op: Op) -> Result:
    count = op.integer("top_k", 1)
    if "axis" in op.attributes:
        return floats(*common.replaced(op[0].dims, op.integer("axis"), count))
    return floats(op[0].dim(0), 1 + op.integer("out_max_val", 0), count, *(1 for _ in op[0].dims[3:]))


@RULES("Upsample")
def _upsample(op: Op) -> Result:
    batch, channels, *sides = ranked(op[0], 4)
    if "upsample_h" in op.attributes:
        return floats(batch, channels, *by_axis(op, "upsample", 2))
    cut = (op.integer("pad_out_h", 0), op.integer("pad_out_w", 0))
    factors = zip(sides, by_axis(op, "scale", 2), cut, strict=True)
    return floats(batch, channels, *(side * factor - less for side, factor, less in factors))


@RULES("Interp")
def _interpolate(op: Op) -> Result:
    batch, channels, *sides = ranked(op[0], 4)
    if op.has(1):
        return floats(batch, channels, *op[1].dims[2:])
    if "height" in op.attributes:
        return floats(batch, channels, op.integer("height"), op.integer("width"))
    if not op.attributes.keys() & {"shrink_factor", "zoom_factor"}:
        raise Unknown
    padding = op.integer("pad_beg", 0) + op.integer("pad_end", 0)
    shrink, zoom = op.integer("shrink_factor", 1), op.integer("zoom_factor", 1)
    return floats(batch, channels, *((side + padding - 1) // shrink * zoom + 1 for side in sides))


@RULES("ROIPooling PSROIPooling")
def _regions(op: Op) -> Result:
    if op.type == "PSROIPooling":
        return floats(op[1].dim(0), op.integer("output_dim"), *[op.integer("group_size")] * 2)
    return floats(op[1].dim(0), op[0].dim(1), *by_axis(op, "pooled", 2))


@RULES("PriorBox")
def _priors(op: Op) -> Result:
    small, large, given = (_several(op, key) for key in ("min_size", "max_size", "aspect_ratio"))
    if not small:
        raise Unknown
    flipped = [1 / ratio for ratio in given if op.integer("flip", 1)]
    ratios = {round(ratio, 6) for ratio in (1, *given, *flipped)}
    return floats(1, 2, 4 * product(ranked(op[0], 4)[2:]) * (len(small) * len(ratios) + len(large)))


def _several(op: Op, name: str) -> list[float]:
    given = op.attributes.get(name, [])
    return given if isinstance(given, list) else [given]
