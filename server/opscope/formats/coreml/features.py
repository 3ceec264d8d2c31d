"""The inputs and outputs that a model describes."""

from collections.abc import Sequence
from typing import Any

from opscope.ir import UNKNOWN, Dim, Json, Node, TensorType, Value
from opscope.parsing import values

_DTYPES = {65552: "float16", 65568: "float32", 65600: "float64", 131080: "int8", 131104: "int32"}
_SCALARS = {"int64Type": "int64", "doubleType": "float64", "stringType": "string"}

Shapes = Sequence[Sequence[int]]


def type_of(feature: Any) -> TensorType:
    """A size that may vary is open. An image is what the network gets: one, of planes of floats."""
    kind = feature.type.WhichOneof("kind")
    if kind is None:
        return UNKNOWN
    own = getattr(feature.type, kind)
    if kind in _SCALARS:
        return TensorType(_SCALARS[kind], ())
    if kind == "dictionaryType":
        return TensorType(container=f"map<{'int64' if own.HasField('int64KeyType') else 'string'},float64>")
    if kind == "sequenceType":
        return TensorType(container=f"sequence<{'int64' if own.HasField('int64Type') else 'string'}>")
    shape = _opened(*_sizes(feature))
    if kind == "imageType":
        colors = _colors(own)
        dtype = "float16" if colors.endswith("16") else "float32"
        return TensorType(dtype, (1, 1 if colors.startswith("GRAY") else 3, *(shape or (None, None))))
    return TensorType(_DTYPES.get(_array(feature).dataType), shape)


def input_node(feature: Any, type: TensorType | None = None) -> Node:
    return _described(
        Node("input", feature.name, outputs=[Value(feature.name, type or type_of(feature))]), feature
    )


def output_node(feature: Any, value: Value) -> Node:
    node = _described(Node("output", feature.name, inputs=[value]), feature)
    if value.type.dtype is None and (dtype := type_of(feature).dtype):
        node.attributes["dtype"] = dtype  # which the result is converted to
    return node


def _described(node: Node, feature: Any) -> Node:
    default, listed, ranges = _sizes(feature)
    choice = _array(feature).WhichOneof("default")
    found: dict[str, Json] = {
        "image": feature.type.HasField("imageType") and _colors(feature.type.imageType),
        "state": feature.type.HasField("stateType"),
        "optional": feature.type.isOptional,
        "default shape": (listed or ranges) and values.plain(default),
        "shapes": values.plain(listed),
        "ranges": values.items(ranges, lambda ends: f"{ends[0]} to {ends[1] if ends[1] >= 0 else 'any'}"),
    }
    node.attributes = {name: value for name, value in found.items() if value}
    if choice:
        node.attributes["default"] = values.plain(getattr(_array(feature), choice))
    if feature.shortDescription:
        node.metadata = {"Description": values.text(feature.shortDescription)}
    return node


def _array(feature: Any) -> Any:
    type = feature.type
    return type.stateType.arrayType if type.HasField("stateType") else type.multiArrayType


def _colors(image: Any) -> str:
    known = image.DESCRIPTOR.enum_types_by_name["Colors"].values_by_number.get(image.colorSpace)
    return known.name if known else str(image.colorSpace)


def _sizes(feature: Any) -> tuple[Sequence[int], Shapes, Shapes]:
    """The default shape, the shapes that are listed, and each axis's bounds."""
    if feature.type.HasField("imageType"):
        image = feature.type.imageType
        default = [image.height, image.width]
        listed = [[size.height, size.width] for size in image.enumeratedSizes.sizes]
        bounds = image.imageSizeRange
        ranges = [bounds.heightRange, bounds.widthRange] if image.HasField("imageSizeRange") else []
    else:
        array = _array(feature)
        default, ranges = array.shape[:], array.shapeRange.sizeRanges
        listed = [each.shape[:] for each in array.enumeratedShapes.shapes]
    return default, listed, [(each.lowerBound, each.upperBound) for each in ranges]


def _opened(default: Sequence[int], listed: Shapes, ranges: Shapes) -> tuple[Dim, ...] | None:
    if ranges:
        return tuple(low if low == high else None for low, high in ranges)
    shapes = listed or [default]
    if not shapes[0] or len(set(map(len, shapes))) > 1:
        return None
    return tuple(
        sizes[0] if len(set(sizes)) == 1 and sizes[0] > 0 else None for sizes in zip(*shapes, strict=True)
    )
