"""Shapes of Darknet's layers, as batch, channels, height and width."""

from opscope.operators.shapes import Op, Result, Rules, Shape, Size, Tensor, common
from opscope.operators.shapes.layered import check_width, floats, listed, ranked, same
from opscope.operators.shapes.sizes import product

RULES = Rules()

RULES(
    """batchnorm normalization l2norm activation logistic softmax shortcut dropout empty cost contrastive
    detection iseg"""
)(same)


def image(tensor: Tensor) -> Shape:
    """A vector is an image of one pixel."""
    return (*ranked(tensor, 4), 1, 1)[:4]


def _strides(op: Op) -> tuple[int, int]:
    stride = op.integer("stride", 1)
    return op.integer("stride_y", stride), op.integer("stride_x", stride)


def _padding(op: Op, size: int) -> int:
    return size // 2 if op.integer("pad", 0) else op.integer("padding", 0)


def _slid(op: Op, size: int, padding: int) -> list[Size]:
    """Dilation widens the padding with the kernel, so it changes no size."""
    sides = image(op[0])[2:]
    if blur := op.integer("antialiasing", 0):
        sides = tuple(common.windows(side, size, padding=padding) for side in sides)
        size, padding = (2, 0) if blur == 2 else (3, 2)
    return [
        common.windows(side, size, step, 1, padding) for side, step in zip(sides, _strides(op), strict=True)
    ]


@RULES("convolutional")
def _convolution(op: Op) -> Result:
    size, groups = op.integer("size", 1), op.integer("groups", 1)
    batch, channels = image(op[0])[:2]
    if not op.integer("flipped", 0):
        check_width(op[0], channels // groups, op[1].dim(1), "channels" + " in a group" * (groups > 1))
    return floats(batch, op.integer("filters", 1), *_slid(op, size, 2 * _padding(op, size)))


@RULES("crnn conv_lstm")
def _recurrent_convolution(op: Op) -> Result:
    size = op.integer("size", 3)
    return floats(op[0].dim(0), op.integer("output", 1), *_slid(op, size, 2 * _padding(op, size)))


def local_sides(op: Op) -> list[Size]:
    return _slid(op, 1 if op.integer("pad", 0) else op.integer("size", 1), 0)


@RULES("local")
def _local(op: Op) -> Result:
    return floats(op[0].dim(0), op.integer("filters", 1), *local_sides(op))


@RULES("deconvolutional")
def _deconvolution(op: Op) -> Result:
    size, stride = op.integer("size", 1), op.integer("stride", 1)
    sides = ((side - 1) * stride + size - 2 * _padding(op, size) for side in image(op[0])[2:])
    return floats(op[0].dim(0), op.integer("filters", 1), *sides)


@RULES("connected rnn gru lstm")
def _connected(op: Op) -> Result:
    outputs = op.integer("output", 1)
    if op.type == "connected" and op[0].shape:
        check_width(op[0], product(op[0].dims[1:]), product(op[1].dims) // outputs, "values in a sample")
    return floats(op[0].dim(0), outputs)


@RULES("maxpool local_avgpool")
def _pool(op: Op) -> Result:
    batch, channels, *sides = image(op[0])
    if op.integer("maxpool_depth", 0):
        return floats(batch, op.integer("out_channels", 1), *sides)
    size = op.integer("size", op.integer("stride", 1))
    return floats(batch, channels, *_slid(op, size, op.integer("padding", size - 1)))


@RULES("avgpool")
def _global_pool(op: Op) -> Result:
    return floats(*image(op[0])[:2], 1, 1)


@RULES("route")
def _route(op: Op) -> Result:
    shapes = [operand.shape for operand in op.operands]
    if len({len(shape) for shape in shapes if shape}) > 1:
        shapes = list(map(image, op.operands))
    batch, channels, *sides = common.concat(shapes, 1)
    return floats(batch, channels // op.integer("groups", 1), *sides)


@RULES("scale_channels sam")
def _gate(op: Op) -> Result:
    return op[1].like()


@RULES("upsample")
def _upsample(op: Op) -> Result:
    batch, channels, *sides = image(op[0])
    stride = op.integer("stride", 2)
    return floats(batch, channels, *(side * stride if stride > 0 else side // -stride for side in sides))


@RULES("reorg reorg3d")
def _reorg(op: Op) -> Result:
    batch, channels, *sides = image(op[0])
    stride = op.integer("stride", 1)
    if extra := op.integer("extra", 0):
        return floats(batch, product([channels, *sides]) + extra)
    if op.integer("reverse", 0):
        return floats(batch, channels // stride**2, *(side * stride for side in sides))
    return floats(batch, channels * stride**2, *(side // stride for side in sides))


@RULES("crop")
def _crop(op: Op) -> Result:
    return floats(*image(op[0])[:2], op.integer("crop_height", 1), op.integer("crop_width", 1))


@RULES("history")
def _history(op: Op) -> Result:
    batch, channels, *sides = image(op[0])
    return floats(batch, channels * op.integer("history_size", 4), *sides)


@RULES("implicit")
def _implicit(op: Op) -> Result:
    return floats(1, *op[0].dims, 1)


@RULES("yolo Gaussian_yolo region")
def _head(op: Op) -> Result:
    """People change `classes`, and forget the `filters` of the layer before."""
    masked = len(listed(op, "mask")) if op.type != "region" else 0
    anchors, classes = masked or op.integer("num", 1), op.integer("classes", 20)
    box = 1 + (8 if op.type == "Gaussian_yolo" else op.integer("coords", 4))
    noun = f"channels, for {anchors} anchors × ({classes} classes + {box})"
    check_width(op[0], op[0].dim(1), anchors * (classes + box), noun)
    return op[0].like()
