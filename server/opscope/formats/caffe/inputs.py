"""What a description says of the tensors that enter the net."""

from opscope.formats.caffe.records import Layer, messages, texts
from opscope.formats.caffe.text import Message
from opscope.ir import Json, TensorType
from opscope.operators.caffe.meanings import modern
from opscope.operators.shapes.tensors import MAX_RANK
from opscope.parsing.layers import float_type


def _type(sizes: Json) -> TensorType:
    return float_type(sizes if isinstance(sizes, list) and len(sizes) <= MAX_RANK else None)


def of_net(net: Message) -> list[tuple[str, TensorType]]:
    """Old files declare them at the top, with a shape or four sizes for each."""
    sizes = net.get("input_dim", [])
    shapes = [shape.get("dim") for shape in messages(net, "input_shape")]
    shapes = shapes or [sizes[at : at + 4] for at in range(0, len(sizes), 4)]
    return [(name, _type(_pick(shapes, at))) for at, name in enumerate(texts(net, "input"))]


def _pick(given: Json, at: int) -> Json:
    """One value serves every tensor."""
    if not isinstance(given, list):
        return given
    return given[0] if len(given) == 1 else given[at] if at < len(given) else None


def of_layer(layer: Layer, at: int) -> TensorType:
    """Of one of its tops. A database keeps the size of its images to itself, unless they are cropped."""
    op, get = modern(layer.op), layer.settings.get
    if isinstance(shape := get("shape"), list):
        return _type(_pick(shape, at) if shape and isinstance(shape[0], list) else shape)
    if op == "DummyData":
        return _type([_pick(get(key), at) for key in ("num", "channels", "height", "width")])
    if op in ("Input", "HDF5Data") or (at and op == "AnnotatedData"):
        return _type(None)
    if at:
        return _type([get("batch_size")])
    means = get("mean_value")
    channels = get("channels") or (len(means) if isinstance(means, list) else None)
    if get("force_gray") or get("is_color") is False:
        channels = 1
    elif get("force_color") or op in ("ImageData", "WindowData"):
        channels = 3
    resized = layer.settings.get("resize_param")
    stated = layer.settings | (resized if isinstance(resized, dict) else {})
    sides = (
        get("crop_size") or stated.get(side) or get(f"new_{side}") or None for side in ("height", "width")
    )
    return _type([get("batch_size"), channels, *sides])
