"""Convolutions, pools and the layers that resize images."""

import re
from typing import NamedTuple

from opscope.operators.keras.shapes.registry import image, is_channels_first, is_on, numbers, rule
from opscope.operators.shapes import Impossible, Op, Result, Shape, Size, Unknown, common
from opscope.operators.shapes.sizes import ceil_div
from opscope.operators.shapes.tensors import text, unknown_dims


class Image(NamedTuple):
    batch: Shape  # with the time axis, if there is one
    sizes: Shape
    channels: Size


def parts(op: Op, leading: int = 1) -> Image:
    """Of the first operand. A layer with no rank in its name takes two spatial axes."""
    named = re.search("([123])D", op.type)
    rank = int(named[1]) if named else 2
    shape = unknown_dims(leading + rank + 1) if op[0].shape is None else op[0].shape
    if len(shape) <= rank:
        raise Unknown
    if is_channels_first(op):
        return Image(shape[: -rank - 1], shape[-rank:], shape[-rank - 1])
    return Image(shape[: -rank - 1], shape[-rank - 1 : -1], shape[-1])


def _spans(op: Op, window: str, rank: int) -> list[int]:
    pairs = zip(numbers(op, window, rank), numbers(op, "dilation_rate", rank, 1), strict=True)
    return [(width - 1) * dilation + 1 for width, dilation in pairs]


def places(op: Op, sizes: Shape, window: str = "kernel_size") -> list[Size]:
    spans = _spans(op, window, len(sizes))
    strides = numbers(op, "strides", len(sizes), spans if window == "pool_size" else 1)
    if op.string("padding", "valid").lower() != "valid":
        return [ceil_div(size, stride) for size, stride in zip(sizes, strides, strict=True)]
    axes = list(zip(sizes, spans, strides, strict=True))
    if any(isinstance(size, int) and size + stride < span for size, span, stride in axes):
        message = f"A window of {text(spans)} does not fit in {text(sizes)} without padding."
        raise Impossible("impossible-convolution", message)
    return [common.windows(size, span, stride) for size, span, stride in axes]


@rule("Conv SeparableConv")
def _convolution(op: Op) -> Result:
    batch, sizes, _ = parts(op)
    return image(op, batch, places(op, sizes), op.integer("filters"))


@rule("DepthwiseConv")
def _depthwise(op: Op) -> Result:
    batch, sizes, channels = parts(op)
    return image(op, batch, places(op, sizes), channels * op.integer("depth_multiplier", 1))


@rule("ConvTranspose")
def _transposed(op: Op) -> Result:
    batch, sizes, _ = parts(op)
    spans, strides = _spans(op, "kernel_size", len(sizes)), numbers(op, "strides", len(sizes), 1)
    is_valid = op.string("padding", "valid").lower() == "valid"
    if "output_padding" in op.attributes:
        pairs = zip(spans, numbers(op, "output_padding", len(sizes)), strict=True)
        lasts = [(span if is_valid else span % 2) + extra for span, extra in pairs]
    else:
        lasts = list(map(max, spans, strides) if is_valid else strides)
    made = [(size - 1) * stride + last for size, stride, last in zip(sizes, strides, lasts, strict=True)]
    return image(op, batch, made, op.integer("filters"))


@rule("MaxPooling AveragePooling")
def _pool(op: Op) -> Result:
    batch, sizes, channels = parts(op)
    return image(op, batch, places(op, sizes, "pool_size"), channels)


@rule("GlobalMaxPooling GlobalAveragePooling")
def _global_pool(op: Op) -> Result:
    batch, sizes, channels = parts(op)
    return image(op, batch, [1] * len(sizes) if is_on(op, "keepdims") else [], channels)


@rule("AdaptiveMaxPooling AdaptiveAveragePooling")
def _adaptive_pool(op: Op) -> Result:
    batch, sizes, channels = parts(op)
    return image(op, batch, numbers(op, "output_size", len(sizes)), channels)


@rule("UpSampling")
def _upsample(op: Op) -> Result:
    batch, sizes, channels = parts(op)
    pairs = zip(sizes, numbers(op, "size", len(sizes)), strict=True)
    return image(op, batch, [size * times for size, times in pairs], channels)


@rule("ZeroPadding Cropping")
def _border(op: Op) -> Result:
    batch, sizes, channels = parts(op)
    setting, sign = ("cropping", -1) if op.type.startswith("Cropping") else ("padding", 1)
    given = op.attributes[setting]
    per_axis = [given] * len(sizes) if isinstance(given, int) or len(sizes) == 1 else given
    widths = [2 * ends if isinstance(ends, int) else sum(ends) for ends in per_axis]
    return image(
        op, batch, [size + sign * width for size, width in zip(sizes, widths, strict=True)], channels
    )


@rule("Resizing CenterCrop RandomCrop")
def _resize(op: Op) -> Result:
    batch, _, channels = parts(op)
    return image(op, batch, [op.integer("height"), op.integer("width")], channels)
