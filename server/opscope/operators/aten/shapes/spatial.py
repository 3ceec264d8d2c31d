"""Convolutions, pools, padding and resizing. Channels come first, and the batch axis may be absent."""

import math
import re

from opscope.operators.aten.shapes import arguments as given
from opscope.operators.aten.shapes.arguments import BY_NAME
from opscope.operators.aten.shapes.layers import computed_dtype
from opscope.operators.shapes import UNKNOWN, Impossible, Op, Result, Shape, Size, Tensor, Unknown, common
from opscope.operators.shapes.sizes import ceil_div, differ, minimum, product
from opscope.operators.shapes.tensors import text


def _ranks(*stems: str) -> str:
    return " ".join(stem.format(f"{rank}d") for stem in stems for rank in (1, 2, 3))


def _axes(op: Op) -> int:
    """How many the operator's name says that it works on."""
    if not (found := re.search(r"(\d)d", given.name_of(op))):
        raise Unknown
    return int(found[1])


def _with_last(op: Op, sizes: Shape) -> Tensor:
    return op[0].shaped(None if op[0].shape is None else (*op[0].dims[: -len(sizes)], *sizes))


@BY_NAME(_ranks("conv{}", "conv_transpose{}") + " convolution convolution_mode")
def _convolution(op: Op) -> Result:
    if op[0].shape is None or op[1].shape is None:
        return Tensor(computed_dtype(op))
    data, kernel, groups = op[0].dims, op[1].dims, given.whole(op, "groups", 1)
    count = len(kernel) - 2
    is_transposed = "transpose" in op.type or given.whole(op, "transposed", 0)
    reads, makes = (kernel[0], kernel[1] * groups) if is_transposed else (kernel[1] * groups, kernel[0])
    misfit = Impossible("impossible-convolution", f"The kernel {text(kernel)} does not fit {text(data)}.")
    if len(data) - count not in (1, 2) or differ(data[-count - 1], reads):
        raise misfit
    mode = given.setting(op, "padding")
    paddings = (0,) * count if isinstance(mode, str) else given.sizes(op, "padding", 0, count)
    strides, dilations = (given.wholes(op, name, 1, count) for name in ("stride", "dilation"))
    sizes: list[Size] = []
    for at, (size, window) in enumerate(zip(data[-count:], kernel[2:], strict=True)):
        reach = dilations[at] * (window - 1) + 1
        if is_transposed:
            extra = given.sizes(op, "output_padding", 0, count)[at]
            sizes.append((size - 1) * strides[at] - 2 * paddings[at] + reach + extra)
        else:
            sizes.append(size if mode == "same" else (size + 2 * paddings[at] - reach) // strides[at] + 1)
    if any(isinstance(size, int) and size < 1 for size in sizes):
        raise misfit
    return Tensor(computed_dtype(op), (*data[: -count - 1], makes, *sizes))


@BY_NAME(_ranks("max_pool{}", "max_pool{}_with_indices", "avg_pool{}"))
def _pool(op: Op) -> Result:
    if op[0].shape is None:
        return op[0].like()
    count = _axes(op)
    windows, paddings = given.sizes(op, "kernel_size", None, count), given.sizes(op, "padding", 0, count)
    strides, dilations = (
        given.sizes(op, "stride", [], count) or windows,
        given.sizes(op, "dilation", 1, count),
    )
    sizes = []
    for size, window, padding, stride, dilation in zip(
        op[0].dims[-count:], windows, paddings, strides, dilations, strict=True
    ):
        room = size + 2 * padding - dilation * (window - 1) - 1
        if given.whole(op, "ceil_mode", 0):  # but no window starts in the padding at the end
            sizes.append(minimum(ceil_div(room, stride) + 1, ceil_div(size + padding, stride)))
        else:
            sizes.append(room // stride + 1)
    if any(isinstance(size, int) and size < 1 for size in sizes):
        raise Impossible("impossible-operand", f"The window {text(windows)} does not fit {text(op[0].dims)}.")
    pooled = _with_last(op, tuple(sizes))
    return [pooled, pooled.like("int64")]


@BY_NAME(_ranks("adaptive_avg_pool{}", "adaptive_max_pool{}"))
def _adaptive(op: Op) -> Result:
    pooled = _with_last(op, given.sizes(op, "output_size", None, _axes(op)))
    return [pooled, pooled.like("int64")]


@BY_NAME(
    _ranks("upsample_nearest{}", "upsample_nearest_exact{}")
    + """ upsample_linear1d upsample_bilinear2d upsample_bicubic2d upsample_trilinear3d upsample_bilinear2d_aa
    upsample_bicubic2d_aa"""
)
def _resize(op: Op) -> Result:
    count = _axes(op)
    if op[0].shape is not None and op[0].rank != count + 2:
        raise Unknown
    if given.setting(op, "output_size") is not None:
        sizes = given.sizes(op, "output_size", None, count)
    else:
        factors = given.setting(op, "scale_factors")
        factors = factors if isinstance(factors, list) else [UNKNOWN] * count
        sizes = tuple(_scaled(op[0].dim(at), factor) for at, factor in enumerate(factors, 2))
    return op[0].shaped((op[0].dim(0), op[0].dim(1), *sizes))


def _scaled(size: Size, factor: Size | float) -> Size:
    if isinstance(size, int) and isinstance(factor, int | float):
        return math.floor(size * factor)
    if isinstance(factor, float):
        top, bottom = factor.as_integer_ratio()
        return size * top // bottom if bottom <= 1024 else UNKNOWN
    return size * factor


@BY_NAME(_ranks("reflection_pad{}", "replication_pad{}") + " pad constant_pad_nd")
def _pad(op: Op) -> Result:
    """The amounts come in pairs, from the last axis backwards."""
    amounts, shape = given.sizes(op, "pad" if "pad" in op.attributes else "padding"), list(op[0].dims)
    for at, amount in enumerate(amounts):
        shape[-1 - at // 2] += amount
    return op[0].shaped(shape)


@BY_NAME("pixel_shuffle")
def _shuffle(op: Op) -> Result:
    (channels, height, width), by = op[0].dims[-3:], given.whole(op, "upscale_factor")
    return _with_last(op, (channels // (by * by), height * by, width * by))


@BY_NAME("pixel_unshuffle")
def _unshuffle(op: Op) -> Result:
    (channels, height, width), by = op[0].dims[-3:], given.whole(op, "downscale_factor")
    return _with_last(op, (channels * by * by, height // by, width // by))


@BY_NAME("grid_sampler grid_sampler_2d")
def _sample(op: Op) -> Result:
    return op[0].shaped((op[0].dim(0), op[0].dim(1), *op[1].dims[1:-1]))


@BY_NAME("im2col")
def _patches(op: Op) -> Result:
    windows, paddings = (given.sizes(op, name, None, 2) for name in ("kernel_size", "padding"))
    strides, dilations = (given.wholes(op, name, None, 2) for name in ("stride", "dilation"))
    places = map(
        common.windows, op[0].dims[-2:], windows, strides, dilations, [2 * each for each in paddings]
    )
    return op[0].shaped((*op[0].dims[:-3], op[0].dim(-3) * product(windows), product(places)))


@BY_NAME("col2im")
def _unpatch(op: Op) -> Result:
    channels = op[0].dim(-2) // product(given.sizes(op, "kernel_size", None, 2))
    return op[0].shaped((*op[0].dims[:-2], channels, *given.sizes(op, "output_size", None, 2)))


@BY_NAME("stft")
def _spectrogram(op: Op) -> Result:
    """Any centring has been done by padding."""
    width = given.whole(op, "n_fft")
    frames = common.windows(op[0].dim(-1), width, given.whole(op, "hop_length", width // 4))
    if op[0].dtype != "float32" or "arg8" in op.attributes:
        raise Unknown
    shape = (*op[0].dims[:-1], width // 2 + 1 if given.whole(op, "onesided", 1) else width, frames)
    return Tensor("complex64", shape) if given.whole(op, "return_complex", 0) else op[0].shaped((*shape, 2))
