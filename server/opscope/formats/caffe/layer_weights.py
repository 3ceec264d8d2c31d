"""The blobs that each layer has, by slot and in the order in which Caffe stores them."""

from opscope.operators.caffe.shapes import by_axis, channel_axis
from opscope.operators.shapes import UNKNOWN, Op, Shape, Size, Tensor
from opscope.operators.shapes.layered import ranked
from opscope.operators.shapes.sizes import product

Shapes = dict[str, Shape]


def of(op: Op) -> Shapes:
    dims = ranked(op[0], 4)
    match op.type:
        case "Convolution" | "Deconvolution" | "ConvolutionDepthwise" | "DepthwiseConvolution":
            return _with_bias(op, _kernel(op, dims))
        case "InnerProduct":
            matrix = op.integer("num_output"), product(dims[channel_axis(op) :])
            return _with_bias(op, matrix[::-1] if op.integer("transpose", 0) else matrix)
        case "Embed":
            return _with_bias(op, (op.integer("input_dim"), op.integer("num_output")))
        case "BatchNorm":
            channels = dims[1:2] or (1,)
            return {"mean": channels, "var": channels, "count": (1,)}
        case "Scale" | "Bias":
            return _affine(op, dims)
        case "PReLU":
            return {"slope": () if op.integer("channel_shared", 0) else dims[1:2]}
        case "Normalize":
            return {"gamma": () if op.integer("channel_shared", 1) else dims[1:2]}
        case "Parameter":
            return {"W": op.integers("shape")}
        case "LSTM" | "RNN":
            return _recurrent(op)
    return {}


def _with_bias(op: Op, weight: Shape) -> Shapes:
    return {"W": weight, "B": (op.integer("num_output"),)} if op.integer("bias_term", 1) else {"W": weight}


def _kernel(op: Op, dims: Shape) -> Shape:
    channels, *sides = dims[channel_axis(op) :]
    outputs, groups = op.integer("num_output"), op.integer("group", 1)
    kernel = by_axis(op, "kernel_size", len(sides))
    if op.type == "Deconvolution":
        return channels, outputs // groups, *kernel
    return outputs, channels // groups if op.type == "Convolution" else 1, *kernel


def _affine(op: Op, dims: Shape) -> Shapes:
    """A second bottom takes the place of the first blob."""
    start, count = channel_axis(op), op.integer("num_axes", 1)
    shape = dims[start:] if count < 0 else dims[start : start + count]
    slots = ["B"] if op.type == "Bias" else ["gamma", "B"][: 1 + op.integer("bias_term", 0)]
    if op.has(1):
        return dict.fromkeys(slots[1:], op[1].dims)
    return dict.fromkeys(slots, shape)


def _features(tensor: Tensor, first: int) -> Size:
    return product(tensor.shape[first:]) if tensor.shape else UNKNOWN


def _recurrent(op: Op) -> Shapes:
    width = op.integer("num_output")
    rows, states = (4 * width, 2) if op.type == "LSTM" else (width, 1)
    found: Shapes = {"W": (rows, _features(op[0], 2)), "B": (rows,)}
    if len(op.inputs) - states * op.integer("expose_hidden", 0) > 2:
        found["S"] = rows, _features(op[2], 1)
    found["R"] = rows, width
    return found if op.type == "LSTM" else found | {"Wo": (width, width), "Bo": (width,)}
