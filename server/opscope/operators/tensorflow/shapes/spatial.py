"""Convolutions, pools and operators on images."""

from collections.abc import Sequence

from opscope.operators.shapes import UNKNOWN, Impossible, Op, Result, Shape, Size, Tensor, Unknown, common
from opscope.operators.shapes.sizes import ceil_div, product
from opscope.operators.shapes.tensors import text, unknown_dims
from opscope.operators.tensorflow.shapes.registry import channel_axis, check_dtypes, like, of_rank, rule

like("LRN AdjustContrastv2 AdjustHue AdjustSaturation HSVToRGB RGBToHSV", 0)


def _spatial(op: Op, per_axis: Sequence[Size]) -> Shape:
    return tuple(per_axis[2:] if channel_axis(op) == 1 else per_axis[1:-1])


def _image(op: Op, batch: Size, sizes: Sequence[Size], channels: Size) -> Shape:
    return (batch, channels, *sizes) if channel_axis(op) == 1 else (batch, *sizes, channels)


def _places(op: Op, shape: Shape, window: Sequence[Size], strides: Sequence[int]) -> Shape:
    """Along every axis, since a pool may also span the channels."""
    padding, rank = op.string("padding"), len(shape)
    if padding == "SAME":
        return tuple(ceil_div(size, stride) for size, stride in zip(shape, strides, strict=True))
    if padding not in ("VALID", "EXPLICIT"):
        raise Unknown
    pads = op.integers("explicit_paddings") if padding == "EXPLICIT" else (0, 0) * rank
    dilations = op.integers("rates" if "rates" in op.attributes else "dilations", ()) or (1,) * rank
    return tuple(
        common.windows(size, width, stride, dilation, before + after)
        for size, width, stride, dilation, before, after in zip(
            shape, window, strides, dilations, pads[::2], pads[1::2], strict=True
        )
    )


@rule(
    """Conv Conv2D Conv3D DepthwiseConv2dNative _FusedConv2D _FusedDepthwiseConv2dNative
    FusedDepthwiseConv2dNative"""
)
def convolution(op: Op) -> Tensor:
    if "Fused" not in op.type:
        check_dtypes(op)
    strides = op.integers("strides")
    if op.integer("batch_dims", 1) != 1 or op.string("filter_format", "HWIO") != "HWIO":
        raise Unknown
    shape, kernel = of_rank(op[0], len(strides)), of_rank(op[1], len(strides))
    *window, taken, made = kernel
    channels, is_depthwise = shape[channel_axis(op)], "Depthwise" in op.type
    if isinstance(channels, int) and isinstance(taken, int) and taken:
        fits = channels == taken if is_depthwise else channels % taken == 0  # more channels make groups
        if not fits:
            message = f"{text(shape)} has {channels} channels, but the kernel {text(kernel)} takes {taken}."
            raise Impossible("impossible-convolution", message)
    places = _places(op, shape, _image(op, 1, window, 1), strides)
    made = common.clearest(taken, channels) * made if is_depthwise else made
    return op[0].shaped(common.replaced(places, channel_axis(op), made))


@rule("Conv2DBackpropInput Conv3DBackpropInputV2 DepthwiseConv2dNativeBackpropInput")
def _transposed_convolution(op: Op) -> Result:
    rank = len(op.integers("strides"))
    sizes = op[0].sizes() if op[0].values else unknown_dims(rank)
    if len(sizes) == rank - 2:  # height and width alone
        sizes = _image(op, UNKNOWN, sizes, op[1].dim(-2))
    batch = common.clearest(sizes[0], op[2].dim(0))
    return op[2].shaped((batch, *sizes[1:]))


@rule("Conv2DBackpropFilter Conv3DBackpropFilterV2 DepthwiseConv2dNativeBackpropFilter")
def _kernel_gradient(op: Op) -> Result:
    return op[0].shaped(op[1].sizes() if op[1].values else unknown_dims(len(op.integers("strides"))))


@rule("Dilation2D")
def _dilation(op: Op) -> Result:
    window = (1, *of_rank(op[1], 3)[:2], 1)
    return op[0].shaped(_places(op, of_rank(op[0], 4), window, op.integers("strides")))


@rule("AvgPool AvgPool3D MaxPool MaxPool3D MaxPoolV2 MaxPoolWithArgmax")
def pool(op: Op) -> list[Tensor]:
    if op.type == "MaxPoolV2":
        window, strides = op[1].ints(), op[2].ints()
    else:
        window, strides = op.integers("ksize"), op.integers("strides")
    shape = _places(op, of_rank(op[0], len(window)), window, strides)
    return [op[0].shaped(shape), Tensor("int64", shape)]


@rule("ExtractImagePatches ExtractVolumePatches")
def _patches(op: Op) -> Result:
    window = op.integers("ksizes")
    *places, channels = _places(op, of_rank(op[0], len(window)), window, op.integers("strides"))
    return op[0].shaped((*places, channels * product(window)))


def _pair(tensor: Tensor) -> Shape:
    return tensor.sizes() if tensor.values else (UNKNOWN, UNKNOWN)


@rule("ResizeNearestNeighbor ResizeNearestNeighborGrad")
@rule("ResizeArea ResizeBicubic ResizeBilinear ScaleAndTranslate", "float32")
def _resize(op: Op) -> Result:
    return op[0].shaped((op[0].dim(0), *_pair(op[1]), op[0].dim(3)))


@rule("ImageProjectiveTransformV2 ImageProjectiveTransformV3")
def _transform(op: Op) -> Result:
    return op[0].shaped((op[0].dim(0), *_pair(op[2]), op[0].dim(3)))


@rule("CropAndResize", "float32")
def _crop_and_resize(op: Op) -> Result:
    return Tensor(None, (common.clearest(op[1].dim(0), op[2].dim(0)), *_pair(op[3]), op[0].dim(3)))


@rule("SpaceToDepth DepthToSpace")
def _depth_blocks(op: Op) -> Result:
    shape, block = of_rank(op[0], 4), op.integer("block_size")
    sizes, channels = _spatial(op, shape), shape[channel_axis(op)]
    if op.type == "SpaceToDepth":
        return op[0].shaped(_image(op, shape[0], [size // block for size in sizes], channels * block**2))
    return op[0].shaped(_image(op, shape[0], [size * block for size in sizes], channels // block**2))


@rule("SpaceToBatchND BatchToSpaceND")
def _batch_blocks(op: Op) -> Result:
    blocks = op[1].sizes()
    ends = op[2].sizes() if op[2].values else (UNKNOWN,) * (2 * len(blocks))
    batch, *sizes = op[0].dims
    axes = zip(sizes, blocks, ends[::2], ends[1::2], strict=False)
    if op.type == "SpaceToBatchND":
        moved = [batch * product(blocks), *((size + a + b) // block for size, block, a, b in axes)]
    else:
        moved = [batch // product(blocks), *(size * block - a - b for size, block, a, b in axes)]
    return op[0].shaped((*moved, *sizes[len(blocks) :]))
