"""Convolutions, pools and other layers that work on images."""

from fractions import Fraction

from opscope.operators.ncnn.meanings import CONVOLUTIONS, DECONVOLUTIONS, POOLS
from opscope.operators.ncnn.shapes.registry import RULES, UNSET, refuse_expressions
from opscope.operators.shapes import UNKNOWN, Op, Result, Size, Unknown, common
from opscope.operators.shapes.layered import check_width, floats, ranked
from opscope.operators.shapes.sizes import ceil_div

_SAME = (UNSET, -234)


def _rank(op: Op) -> int:
    return {"1D": 1, "3D": 3}.get(op.type[-2:], 2)


def by_axis(op: Op, name: str, default: int) -> tuple[int, ...]:
    """The depth and the height have the width's setting, unless they have their own."""
    width = op.integer(f"{name}_w", default)
    return (op.integer(f"{name}_d", width), op.integer(f"{name}_h", width), width)[-_rank(op) :]


def _paddings(op: Op) -> tuple[int, ...]:
    """Of both ends."""
    left = op.integer("pad_left", 0)
    top, front = op.integer("pad_top", left), op.integer("pad_front", left)
    ends = ((front, "pad_behind"), (top, "pad_bottom"), (left, "pad_right"))
    return tuple(first + op.integer(last, first) for first, last in ends)[-_rank(op) :]


def _axes(op: Op, kernel: tuple[Size, ...] | None = None) -> list[tuple[Size, Size, int, int, int]]:
    """For each: size, kernel, stride, dilation and padding."""
    sides = ranked(op[0], _rank(op) + 1)[1:]
    settings = by_axis(op, "stride", 1), by_axis(op, "dilation", 1), _paddings(op)
    return list(zip(sides, kernel or by_axis(op, "kernel", 0), *settings, strict=True))


def _slid(op: Op, kernel: tuple[Size, ...] | None = None) -> list[Size]:
    if op.integer("pad_left", 0) in _SAME:
        return [ceil_div(side, stride) for side, _, stride, _, _ in _axes(op, kernel)]
    return [common.windows(*axis) for axis in _axes(op, kernel)]


@RULES(f"{CONVOLUTIONS} DeformableConv2D")
def _convolution(op: Op) -> Result:
    filters, channels, *kernel = op[3 if op.type == "DeformableConv2D" else 1].dims
    if op[0].shape is not None and op[0].rank == 1:  # as after a global pool
        return floats(filters) if op.type == "Convolution" and kernel == [1, 1] else []
    sides = _slid(op, tuple(kernel))
    check_width(op[0], op[0].dim(0), channels * op.integer("group", 1), "channels")
    return floats(filters, *sides)


@RULES(DECONVOLUTIONS)
def _deconvolution(op: Op) -> Result:
    if op.integer("dynamic_weight", 0):
        raise Unknown
    right = op.integer("output_pad_right", 0)
    extras = (op.integer("output_pad_behind", right), op.integer("output_pad_bottom", right), right)
    wanted = by_axis(op, "output", 0)
    if all(wanted) and max(_paddings(op)) <= 0:
        return floats(op.integer("num_output"), *wanted)
    sides = (
        (side - 1) * stride + dilation * (kernel - 1) + 1 + extra - max(padding, 0)
        for (side, kernel, stride, dilation, padding), extra in zip(
            _axes(op), extras[-_rank(op) :], strict=True
        )
    )
    return floats(op.integer("num_output"), *sides)


@RULES(POOLS)
def _pool(op: Op) -> Result:
    channels, *sides = ranked(op[0], _rank(op) + 1)
    if op.integer("global_pooling", 0):
        return floats(channels)
    if op.integer("adaptive_pooling", 0):
        pairs = zip(sides, by_axis(op, "out", 0), strict=True)
        return floats(channels, *(side if wanted == UNSET else wanted for side, wanted in pairs))
    mode = op.string("pad_mode", "full")
    if mode.startswith("same"):
        return floats(channels, *(ceil_div(side, stride) for side, _, stride, _, _ in _axes(op)))
    return floats(
        channels,
        *(
            common.windows(side, kernel, stride, 1, padding + (stride - 1) * (mode == "full"))
            for side, kernel, stride, _, padding in _axes(op)
        ),
    )


@RULES("Unfold")
def _unfold(op: Op) -> Result:
    (height, width), (rows, columns) = by_axis(op, "kernel", 0), _slid(op)
    return floats(op[0].dim(0) * height * width, rows * columns)


@RULES("Fold")
def _fold(op: Op) -> Result:
    height, width = by_axis(op, "kernel", 0)
    return floats(op[0].dim(0) // (height * width), *by_axis(op, "output", 0))


def _scaled(side: Size, factor: float) -> Size:
    """The factor was a float32, and is written with few digits."""
    ratio = Fraction(factor).limit_denominator(1000)
    return side * ratio.numerator // ratio.denominator


@RULES("Interp")
def _resize(op: Op) -> Result:
    refuse_expressions(op)
    channels, *sides = ranked(op[0], 3)
    wanted: tuple[Size, ...] = op.integer("output_height", 0), op.integer("output_width", 0)
    if op.integer("dynamic_target_size", 0):
        wanted = (1, *op[1].dims)[-2:]
    elif 0 in wanted:
        factors = (op.attributes.get(key, 1) for key in ("height_scale", "width_scale"))
        wanted = tuple(map(_scaled, (1, 1, *sides)[-2:], factors))
    return floats(channels, *(wanted[1:] if len(sides) == 1 else wanted))


@RULES("PixelShuffle")
def _to_space(op: Op) -> Result:
    (channels, height, width), factor = ranked(op[0], 3), op.integer("upscale_factor", 1)
    return floats(channels // factor**2, height * factor, width * factor)


@RULES("Reorg")
def _to_depth(op: Op) -> Result:
    (channels, height, width), factor = ranked(op[0], 3), op.integer("stride", 1)
    return floats(channels * factor**2, height // factor, width // factor)


@RULES("GridSample")
def _sample(op: Op) -> Result:
    return floats(op[0].dim(0), *(op[1].dims[1:] if op.integer("permute_fusion", 0) else op[1].dims[:-1]))


@RULES("ROIPooling ROIAlign PSROIPooling")
def _region(op: Op) -> Result:
    channels = op.integer("output_dim") if op.type == "PSROIPooling" else op[0].dim(0)
    return floats(channels, op.integer("pooled_height"), op.integer("pooled_width"))


@RULES("PriorBox")
def _priors(op: Op) -> Result:
    small, large, ratios = (
        len(op.attributes.get(key, ())) for key in ("min_sizes", "max_sizes", "aspect_ratios")
    )
    _, height, width = ranked(op[0], 3)
    if not op.has(1) and not large and op.integer("image_width", 0) == UNSET:  # as MXNet has them
        return floats(4 * height * width * (small - 1 + ratios))
    return floats(2, 4 * height * width * (small * (1 + ratios * (1 + bool(op.integer("flip", 1)))) + large))


@RULES("DetectionOutput YoloDetectionOutput Yolov3DetectionOutput")
def _detections(_: Op) -> Result:
    return floats(UNKNOWN, 6)
