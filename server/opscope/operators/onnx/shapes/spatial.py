"""Convolutions, pools, resizing and short-time transforms."""

import math
from collections.abc import Callable, Iterator
from fractions import Fraction

from opscope.operators.onnx.shapes.layers import check_channels
from opscope.operators.onnx.shapes.registry import MICROSOFT, RULES, gives, results
from opscope.operators.shapes import (
    UNKNOWN,
    Impossible,
    Op,
    Result,
    Shape,
    Size,
    Tensor,
    Unknown,
    common,
    elements,
)
from opscope.operators.shapes.sizes import ceil_div, differ, minimum
from opscope.operators.shapes.tensors import Element, text, unknown_dims

NCHWC = "com.microsoft.nchwc"  # channels padded to the processor's block size

gives("ConvInteger", "int32")
gives("QLinearConv", 7)
gives("QLinearConv", 7, domain=MICROSOFT)
gives("MaxPool", 0, "int64")


def _channels_last(op: Op) -> bool:
    return op.type.startswith("Nhwc") or bool(op.integer("channels_last", 0))


def _image(op: Op, rank: int | None = None) -> Shape:
    """The first operand's shape, channels first."""
    shape = unknown_dims(rank) if op[0].shape is None and rank else op[0].dims
    return (shape[0], shape[-1], *shape[1:-1]) if _channels_last(op) else shape


def _images(op: Op, batch: Size, channels: Size, sizes: list[Size]) -> Result:
    shape = (batch, *sizes, channels) if _channels_last(op) else (batch, channels, *sizes)
    return results(op, shape, shape)


def _axes(op: Op, sizes: Shape, kernel: Shape) -> Iterator[tuple[Size, Size, int, int, int, int]]:
    """For each spatial axis: size, kernel, stride, dilation, and the padding before and after."""
    count = len(kernel)
    pads = (op.integers("pads", ()) if op.string("auto_pad", "") != "VALID" else ()) or (0,) * 2 * count
    strides, dilations = (op.integers(name, ()) or (1,) * count for name in ("strides", "dilations"))
    return zip(sizes, kernel, strides, dilations, pads[:count], pads[count:], strict=True)


def _keeps_size(op: Op) -> bool:
    return op.string("auto_pad", "").startswith("SAME")


def _filters(op: Op, slot: int) -> Shape:
    if op[slot].shape is None and "kernel_shape" in op.attributes:
        return (UNKNOWN, UNKNOWN, *op.integers("kernel_shape"))
    filters = unknown_dims(op[0].rank) if op[slot].shape is None else op[slot].dims
    return (filters[0], filters[-1], *filters[1:-1]) if op.type == "NhwcConv" else filters


def _check_fit(op: Op, image: Shape, filters: Shape, wanted: Size) -> None:
    cause = None
    if len(image) != len(filters):
        cause = "their ranks differ"
    elif differ(image[1], wanted) and op.domain != NCHWC:
        cause = f"it has {image[1]} channels and they take {wanted}"
    elif not op.domain and any(map(differ, stated := op.integers("kernel_shape", ()), filters[2:])):
        cause = f"kernel_shape is {text(stated)}"
    if cause:
        message = f"{text(op[0].shape or image)} cannot be convolved with filters {text(filters)}: {cause}."
        raise Impossible("impossible-convolution", message)


@RULES("Conv ConvInteger QLinearConv")
@RULES("FusedConv NhwcConv NhwcFusedConv QLinearConv", MICROSOFT)
@RULES("Conv", NCHWC)
def _convolution(op: Op) -> Result:
    filters = _filters(op, 3 if op.type == "QLinearConv" else 1)
    image = _image(op, len(filters))
    _check_fit(op, image, filters, filters[1] * op.integer("group", 1))
    if (op.domain, op.type) == ("", "Conv"):
        check_channels(filters[0], op[2])
    sizes = []
    for size, kernel, stride, dilation, before, after in _axes(op, image[2:], filters[2:]):
        spare = size + before + after - dilation * (kernel - 1) - 1
        if isinstance(spare, int) and spare < 0 and size != 0 and not _keeps_size(op):
            message = f"{text(op[0].dims)} is smaller than the kernel {text(filters[2:])}, even when padded."
            raise Impossible("impossible-convolution", message)
        sizes.append(ceil_div(size, stride) if _keeps_size(op) else spare // stride + 1)
    return _images(op, image[0], filters[0], sizes)


@RULES("ConvTranspose")
def _transposed_convolution(op: Op) -> Result:
    filters = _filters(op, 1)
    image = _image(op, len(filters))
    _check_fit(op, image, filters, filters[0])
    count = len(filters) - 2
    sizes: list[Size] = list(op.integers("output_shape", ())[-count:])
    extras = op.integers("output_padding", ()) or (0,) * count
    for axis, extra in zip(_axes(op, image[2:], filters[2:]), extras, strict=True) if not sizes else ():
        size, kernel, stride, dilation, before, after = axis
        full = stride * (size - 1) + extra + (kernel - 1) * dilation + 1
        sizes.append(minimum(size * stride, full) if _keeps_size(op) else full - before - after)
    return _images(op, image[0], filters[1] * op.integer("group", 1), sizes)


@RULES("AveragePool LpPool MaxPool")
@RULES("MaxpoolWithMask NhwcMaxPool QLinearAveragePool", MICROSOFT)
@RULES("AveragePool MaxPool", NCHWC)
def _pool(op: Op) -> Result:
    kernels = op.integers("kernel_shape")
    image = _image(op, len(kernels) + 2)
    sizes = []
    for size, kernel, stride, dilation, before, after in _axes(op, image[2:], kernels):
        if _keeps_size(op):  # onnxruntime pads as if there were no dilation, against the specification
            count = ceil_div(size, stride) if dilation == 1 else UNKNOWN
        elif op.integer("ceil_mode", 0):  # but no window starts in the padding at the end
            count = common.windows(size, kernel, stride, dilation, before + after + stride - 1)
            count = minimum(count, ceil_div(size + before, stride))
        else:
            count = common.windows(size, kernel, stride, dilation, before + after)
        sizes.append(UNKNOWN if count == 0 else count)  # runtimes round that differently
    return _images(op, image[0], image[1], sizes)


@RULES("GlobalAveragePool GlobalLpPool GlobalMaxPool")
@RULES("QLinearGlobalAveragePool", MICROSOFT)
@RULES("GlobalAveragePool GlobalMaxPool", NCHWC)
def _global_pool(op: Op) -> Result:
    image = _image(op)
    return _images(op, image[0], image[1], [1] * (len(image) - 2))


@RULES("ReorderInput", NCHWC)
def _reorder_input(op: Op) -> Result:
    batch, channels, *sizes = _image(op)
    return results(op, (batch, channels if channels % 16 == 0 else UNKNOWN, *sizes))


@RULES("ReorderOutput", NCHWC)
def _reorder_output(op: Op) -> Result:
    return _images(op, op[0].dims[0], op.integer("channels"), list(op[0].dims[2:]))


@RULES("Resize Upsample")
@RULES("Upsample", NCHWC)
def _resize(op: Op) -> Tensor:
    shape = list(op[0].dims)
    axes = op.integers("axes", tuple(range(len(shape))))
    factors = op.attributes.get("scales") or op[2 if len(op.inputs) > 2 else 1].values
    wanted: list[Size] = [UNKNOWN] * len(axes)
    if op.has(3) and op[3].shape != (0,):
        if op[3].values:
            wanted = _fitted(op, [shape[axis] for axis in axes], op[3].sizes())
    elif factors and op.attributes.get("coordinate_transformation_mode") != "tf_crop_and_resize":
        wanted = [_scaled(shape[axis], factor) for axis, factor in zip(axes, factors, strict=True)]
    for axis, size in zip(axes, wanted, strict=True):
        shape[axis] = size
    return op[0].shaped(shape)


def _fitted(op: Op, sizes: list[Size], wanted: Shape) -> list[Size]:
    policy = op.string("keep_aspect_ratio_policy", "stretch")
    if policy == "stretch":
        return list(wanted)
    pairs = [(a, b) for a, b in zip(wanted, sizes, strict=True) if isinstance(a, int) and isinstance(b, int)]
    if len(pairs) < len(sizes):
        return [UNKNOWN] * len(sizes)
    choose: Callable[[list[Fraction]], Fraction] = min if policy == "not_larger" else max
    factor = choose([Fraction(a, b) for a, b in pairs])
    exact = [factor * size for _, size in pairs]
    return [UNKNOWN if size.denominator == 2 else round(size) for size in exact]


def _scaled(size: Size, factor: Element) -> Size:
    factor = elements.stored(factor, "float32")
    if not isinstance(factor, float):
        return UNKNOWN
    if isinstance(size, int):  # unless it depends on the precision of the product
        rounded = elements.stored(elements.stored(size * factor, "float32"), "int64")
        return math.floor(size * factor) if rounded == math.floor(size * factor) else UNKNOWN
    top, bottom = factor.as_integer_ratio()
    return size * top // bottom if bottom <= 256 else UNKNOWN


@RULES("GridSample")
@RULES("GridSample", MICROSOFT)
def _grid_sample(op: Op) -> Result:
    return results(op, (common.clearest(op[0].dim(0), op[1].dim(0)), op[0].dim(1), *op[1].dims[1:-1]))


@RULES("STFT")
def _stft(op: Op) -> Result:
    length = op[3].size() if op.has(3) else op[2].dim(0)
    if op.has(2):
        length = common.clearest(length, op[2].dim(0))
    if op[0].shape is not None and op[0].rank not in (2, 3):
        raise Unknown
    frames = (op[0].dim(1) - length) // op[1].size() + 1
    return results(op, (op[0].dim(0), frames, length // 2 + 1 if op.integer("onesided", 1) else length, 2))
