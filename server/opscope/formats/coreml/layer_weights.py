"""The weights in a neural network's layers. The file holds them flat, and the layer tells their shapes."""

from collections.abc import Iterator, Sequence
from math import prod
from typing import Any, NamedTuple

from msgspec.structs import replace

from opscope.formats.coreml.schema import WEIGHT_FIELDS
from opscope.ir import Json, TensorType, Value, Weight
from opscope.parsing import stored, values, wire
from opscope.parsing.source import Source

_DTYPES = {"floatValue": "float32", "float16Value": "float16"}
_BITS = {"floatValue": 32, "float16Value": 16, "int8RawValue": 8}


class Held(NamedTuple):
    name: str
    proto: Any
    shape: Sequence[int] | None = None  # None is a vector of as many as it holds
    axis: int = 0  # that its scales run along


class Record(NamedTuple):
    """For reading its values."""

    proto: Any
    field: str
    axis: int


def of(op: str, layer: Any) -> list[Held]:
    """In the order of the operator's slots, with those that the layer leaves empty."""
    match op:
        case "convolution":
            window = layer.kernelSize[:] or [3, 3]
            return _kernel(layer, layer.kernelChannels, window)
        case "convolution3d":
            taken = layer.inputChannels // (1 if layer.isDeconvolution else max(layer.nGroups, 1))
            return _kernel(layer, taken, [layer.kernelDepth, layer.kernelHeight, layer.kernelWidth])
        case "innerProduct":
            return _matrix(layer, layer.outputChannels, layer.inputChannels)
        case "batchedMatmul":
            return _matrix(layer, layer.weightMatrixSecondDimension, layer.weightMatrixFirstDimension)
        case "embedding":
            return _matrix(layer, layer.outputChannels, layer.inputDim)
        case "embeddingND":
            return _matrix(layer, layer.embeddingSize, layer.vocabSize)
        case "batchnorm":
            return [
                Held(name, getattr(layer, name), [layer.channels])
                for name in ("gamma", "beta", "mean", "variance")
            ]
        case "layerNormalization":
            return [Held(name, getattr(layer, name), layer.normalizedShape) for name in ("gamma", "beta")]
        case "scale":
            return [Held("scale", layer.scale, layer.shapeScale), Held("bias", layer.bias, layer.shapeBias)]
        case "bias":
            return [Held("bias", layer.bias, layer.shape)]
        case "activation":
            learned = layer.PReLU if layer.HasField("PReLU") else layer.parametricSoftplus
            return [Held("alpha", learned.alpha), Held("beta", learned.beta)] if learned.ListFields() else []
        case "simpleRecurrent" | "gru":
            return list(_gates(layer, layer))
        case "uniDirectionalLSTM":
            return list(_gates(layer, layer.weightParams))
        case "biDirectionalLSTM":
            ways = zip(layer.weightParams, ("forward.", "backward."), strict=False)
            return [held for gates, prefix in ways for held in _gates(layer, gates, prefix)]
        case "custom":
            return [Held(f"weights.{number}", each) for number, each in enumerate(layer.weights)]
    return []


def _kernel(layer: Any, taken: int, window: list[int]) -> list[Held]:
    made, is_transposed = layer.outputChannels, layer.isDeconvolution
    channels = [taken, made // max(layer.nGroups, 1)] if is_transposed else [made, taken]
    return [
        Held("weights", layer.weights, channels + window, int(is_transposed)),
        Held("bias", layer.bias, [made]),
    ]


def _matrix(layer: Any, rows: int, columns: int) -> list[Held]:
    return [Held("weights", layer.weights, [rows, columns]), Held("bias", layer.bias, [rows])]


def _gates(layer: Any, holder: Any, prefix: str = "") -> Iterator[Held]:
    width = layer.outputVectorSize
    for field in holder.DESCRIPTOR.fields:
        if field.message_type and field.message_type.name == "Weights":
            name = field.name.lower()
            columns = [layer.inputVectorSize] if "weight" in name else [width] if "recursion" in name else []
            yield Held(prefix + field.name, getattr(holder, field.name), [width, *columns])


class Described(NamedTuple):
    value: Value
    attributes: dict[str, Json]
    misfit: str  # why its values do not fill its shape


def describe(name: str, held: Held, source: Source) -> Described | None:
    """A quantized one has the type that the network sees, and the bytes of its codes and tables."""
    proto, quantization = held.proto, held.proto.quantization
    field, offset, length = _located(proto, source)
    if not length:
        return None
    is_quantized = field not in _DTYPES and proto.HasField("quantization")
    bits = _BITS.get(field) or (quantization.numberOfBits if is_quantized else 0) or 8
    shape = (8 * length // bits,) if held.shape is None else tuple(held.shape)
    if len(shape) > wire.MAX_DEPTH or not all(0 <= size < 2**63 for size in shape):
        shape = (0,)
    type = TensorType(_DTYPES.get(field, "float32" if is_quantized else "uint8"), shape)
    needed = (prod(shape) * bits + 7) // 8
    misfit = (
        "" if needed == length else f"holds {8 * length // bits:,} values, which do not fit {list(shape)}"
    )
    attributes: dict[str, Json] = {"isUpdatable": True} if proto.isUpdatable else {}
    if is_quantized:
        linear, table = quantization.linearQuantization, quantization.lookupTableQuantization.floatValue
        attributes["quantization"] = f"{bits}-bit {'palette' if table else 'linear'}"
        weight = Weight(stored_bytes=length + 4 * (len(linear.scale) + len(linear.bias) + len(table)))
    elif offset and not misfit:
        weight = Weight(None, offset, length)
    else:
        weight = values.weight(type, _elements(type, getattr(proto, field)))
    if misfit:
        weight = replace(weight, stored_bytes=length)
    weight = stored.recorded(weight, source, f"it {misfit}" if misfit else Record(proto, field, held.axis))
    return Described(Value(name, type, weight), attributes, misfit)


def _located(proto: Any, source: Source) -> tuple[str, int, int]:
    """The field that holds the values, their offset if they were left in the file in one piece, and bytes."""
    if place := wire.place_of(proto):
        pieces = [each for each in wire.fields(source.data, *place) if each.number in WEIGHT_FIELDS]
        largest = max(pieces, key=lambda each: each.end - each.start)
        own = [each for each in pieces if each.number == largest.number]
        length = sum(each.end - each.start for each in own)
        return WEIGHT_FIELDS[largest.number], largest.start if len(own) == 1 else 0, length
    for field in WEIGHT_FIELDS.values():
        if count := len(getattr(proto, field)):
            return field, 0, count * (4 if field == "floatValue" else 1)
    return "", 0, 0


def _elements(type: TensorType, listed: Any) -> list[Json] | None:
    count = values.decoded_count(type)
    if count is None or not values.worth_decoding(type):
        return None
    return (
        values.decode(type.dtype, listed, count)
        if isinstance(listed, bytes)
        else values.numbers("float32", listed)
    )
