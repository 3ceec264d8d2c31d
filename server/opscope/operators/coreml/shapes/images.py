"""The layers that work on the last axes of an image or a volume."""

from collections.abc import Sequence

from opscope.operators.coreml.shapes import shared
from opscope.operators.coreml.shapes.registry import rule
from opscope.operators.shapes import Impossible, Op, Result, Size, Tensor
from opscope.operators.shapes.sizes import differ
from opscope.operators.shapes.tensors import text

_AXES = ("Depth", "Height", "Width")
_SIDES = (("Front", "Back"), ("Top", "Bottom"), ("Left", "Right"))

Window = tuple[Size, Size, int, int, Sequence[int] | None]  # as `shared.places` takes it

rule("padding")(lambda op: op[0].shaped(shared.padded(op[0].dims, op.integers("paddingAmounts", ()))))
rule("globalPooling3d")(lambda op: op[0].shaped((*op[0].dims[:-3], 1, 1, 1)))


def _windows(op: Op) -> list[Window]:
    if op.type.endswith("3d"):
        kind = op.string("paddingType")
        return [
            (
                size,
                op.integer(f"kernel{axis}"),
                op.integer(f"stride{axis}", 1),
                op.integer(f"dilation{axis}", 1),
                None
                if kind == "SAME"
                else [op.integer(f"customPadding{side}", 0) * (kind == "CUSTOM") for side in sides],
            )
            for size, axis, sides in zip(op[0].dims[-3:], _AXES, _SIDES, strict=True)
        ]
    kind, pads = op.string("padding", "valid"), op.integers("paddingAmounts", ())
    if kind == "includeLastPixel":  # one amount for both ends
        pads = tuple(size for size in pads for _ in range(2))
    ends = [None, None] if kind == "same" else [pads[:2] or (0, 0), pads[2:] or (0, 0)]
    strides, dilations = (op.integers(name, (1, 1)) for name in ("stride", "dilationFactor"))
    return list(
        zip(op[0].dims[-2:], op.integers("kernelSize", (3, 3)), strides, dilations, ends, strict=True)
    )


@rule("convolution convolution3d")
def _convolution(op: Op) -> Result:
    windows, shape, is_transposed = _windows(op), op[0].dims, op.integer("isDeconvolution", 0)
    channels = shape[-len(windows) - 1]
    groups = 1 if is_transposed else op.integer("nGroups", 1)
    taken = op.integer("inputChannels") if len(windows) == 3 else op.integer("kernelChannels") * groups
    if differ(channels, taken):
        raise Impossible(
            "impossible-convolution", f"{text(shape)} has {channels} channels, but the layer takes {taken}."
        )
    sizes: Sequence[Size] = [
        (shared.spread if is_transposed else shared.places)(*window) for window in windows
    ]
    if is_transposed:
        sizes = op.integers("outputShape", ())[-len(windows) :] or sizes
    return Tensor(None, (*shape[: -len(windows) - 1], op.integer("outputChannels"), *sizes))


@rule("pooling pooling3d")
def _pool(op: Op) -> Result:
    if op.integer("globalPooling", 0):
        return _resized(op, (1, 1))
    rounds_up = op.attributes.get("padding") == "includeLastPixel"
    return _resized(op, [shared.places(*window, rounds_up) for window in _windows(op)])


def _resized(op: Op, sizes: Sequence[Size]) -> Tensor:
    return Tensor(None, (*op[0].dims[: -len(sizes)], *sizes))


@rule("crop")
def _crop(op: Op) -> Result:
    if op.has(1):
        return _resized(op, op[1].dims[-2:])
    return op[0].shaped(shared.padded(op[0].dims, [-size for size in op.integers("cropAmounts", ())]))


@rule("upsample")
def _upsample(op: Op) -> Result:
    factors = op.attributes.get("fractionalScalingFactor") or op.integers("scalingFactor", (1, 1))
    return _resized(op, list(map(shared.scaled, op[0].dims[-2:], factors)))


@rule("resizeBilinear")
def _resize(op: Op) -> Result:
    return _resized(op, op.integers("targetSize", (1, 1)))


@rule("cropResize")
def _crop_resize(op: Op) -> Result:
    """Each region is cut from every image, unless it names one as its first of five numbers."""
    batch = 1 if op[1].dims[2] == 5 else op[0].dims[-4]
    return Tensor(None, (op[1].dims[0], batch, op[0].dims[-3], *op.integers("targetSize", (1, 1))))


@rule("reorganizeData")
def _reorganize(op: Op) -> Result:
    return Tensor(
        None, shared.rearranged(op[0].dims, op.integer("blockSize"), op.string("mode") == "SPACE_TO_DEPTH")
    )
