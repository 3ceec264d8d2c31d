"""Gradients and optimizers. Those of convolutions are in `spatial`, since they also serve as layers."""

from opscope.operators.shapes import UNKNOWN, Op, Result, Size, common
from opscope.operators.shapes.sizes import at_least
from opscope.operators.shapes.tensors import small_count, vector
from opscope.operators.tensorflow.shapes.handles import refined
from opscope.operators.tensorflow.shapes.registry import channel_axis, like, rule

_OPTIMIZERS = """Adadelta Adagrad AdagradDA AdagradV2 CenteredRMSProp Ftrl FtrlV2 Momentum ProximalAdagrad
    ProximalGradientDescent RMSProp"""

like(" ".join(f"Apply{name} SparseApply{name}" for name in _OPTIMIZERS.split()), 0)
like("ApplyAdaMax ApplyAdam ApplyAddSign ApplyGradientDescent ApplyPowerSign", 0)
like(
    """AssignAdd AssignSub CountUpTo ScatterAdd ScatterDiv ScatterMax ScatterMin ScatterMul ScatterSub
    ScatterUpdate ScatterNdAdd ScatterNdSub ScatterNdUpdate""",
    0,
)
like(
    """MaxPoolGrad MaxPoolGradV2 MaxPool3DGrad MaxPoolGradWithArgmax LRNGrad Dilation2DBackpropInput
    FakeQuantWithMinMaxArgsGradient""",
    0,
)
like("ResizeBilinearGrad ResizeBicubicGrad Dilation2DBackpropFilter", 1)
like("FakeQuantWithMinMaxVarsGradient FakeQuantWithMinMaxVarsPerChannelGradient", 0, 2, 3)
like("FusedBatchNormGrad FusedBatchNormGradV2 FusedBatchNormGradV3", 1, 2, 2)


@rule(
    """EluGrad InvGrad LeakyReluGrad ReciprocalGrad Relu6Grad ReluGrad RsqrtGrad SeluGrad SigmoidGrad
    SoftplusGrad SoftsignGrad SqrtGrad TanhGrad"""
)
def _activation_gradient(op: Op) -> Result:
    return op[0].shaped(refined(op[0].shape, op[1].shape))


@rule("BiasAddGrad")
def _bias_gradient(op: Op) -> Result:
    return op[0].shaped((op[0].dim(channel_axis(op)),))


@rule("AvgPoolGrad AvgPool3DGrad")
def _pool_gradient(op: Op) -> Result:
    return op[1].shaped(op[0].sizes())


@rule("StridedSliceGrad")
def _slice_gradient(op: Op) -> Result:
    return op[4].shaped(op[0].sizes())


@rule("ConcatOffset", "int32")
def _offsets(op: Op) -> Result:
    axis, shapes = op[0].size(), op.operands[1:]
    if not isinstance(axis, int) or any(shape.values is None for shape in shapes):
        return [shape.like() for shape in shapes]
    offsets = []
    start: Size = 0
    for shape in shapes:
        offsets.append(vector(common.replaced((0,) * len(shape.sizes()), axis, start), shape.dtype))
        start += shape.sizes()[axis]
    return offsets


@rule("BroadcastGradientArgs")
def _broadcast_axes(op: Op) -> Result:
    """The axes along which each operand is 1. A size that may or may not be 1 leaves their number open."""
    unknown = op[0].shaped((UNKNOWN,))
    if small_count(op[0].shape) is None or small_count(op[1].shape) is None:
        return [unknown] * 2
    a, b = op[0].sizes(), op[1].sizes()
    if a == b and UNKNOWN not in a:
        return [vector((), op[0].dtype)] * 2
    rank = max(len(a), len(b))
    padded = [(1,) * (rank - len(shape)) + shape for shape in (a, b)]
    # Equal shapes are the exception: nothing is summed, not even along an axis of 1.
    may_be_equal = all(x == y or not _surely_unlike(x, y) for x, y in zip(*padded, strict=True))
    return [
        vector((axis for axis, size in enumerate(shape) if size == 1), op[0].dtype)
        if all(isinstance(size, int) or at_least(size, 2) for size in shape)
        and (1 not in shape or not may_be_equal)
        else unknown
        for shape in padded
    ]


def _surely_unlike(a: Size, b: Size) -> bool:
    return at_least(a, b + 1) or at_least(b, a + 1)
