"""Reads a `.param` into a model, and finds each weight in the `.bin` beside it."""

from contextlib import suppress
from math import prod

from msgspec.structs import replace

from opscope.formats.ncnn import layer_weights, lines
from opscope.formats.ncnn.layer_weights import Blob
from opscope.formats.ncnn.lines import Layer
from opscope.ir import Json, Model, Node, TensorType, Value, Weight
from opscope.operators.ncnn.meanings import MEANINGS
from opscope.operators.ncnn.set import OPERATORS
from opscope.operators.shapes import Op
from opscope.parsing import bare_weights, paths, stored
from opscope.parsing.assembly import quoted
from opscope.parsing.bare_weights import BareWeights
from opscope.parsing.layers import UNWORKABLE, Layers, float_type, stem_of
from opscope.parsing.source import Source

# With the bytes of an element. After any other tag come 256 floats, and then an index for each element.
_TAGS = {0: ("float32", 4), 0x0002C056: ("float32", 4), 0x01306B47: ("float16", 2), 0x000D4B38: ("int8", 1)}
PALETTE_BYTES = 1024
_LABELS = {"W": "weight", "B": "bias"}


def read(source: Source) -> Model:
    layers = Layers("ncnn", source, OPERATORS, follows_shapes=False)
    listed = lines.parse(source.text or "", layers.assembly)
    with bare_weights.opened(layers, f"{stem_of(source)}.bin") as file:
        reader = _Reader(layers, file)
        for layer in listed:
            reader.add(layer)
    return layers.finish()


def _input_type(layer: Layer, hints: Json) -> TensorType:
    """Hints are the sizes that an optimiser saw: a rank, and then sizes from the innermost."""
    with suppress(*UNWORKABLE):
        if sizes := layer_weights.stated_sizes(Op(layer.op, "", 0, layer.settings, (), ())):
            is_image = layer.settings.get("c") and len(sizes) < 3
            return float_type([layer.settings.get(axis) or None for axis in "chw"] if is_image else sizes)  # type: ignore[misc]
        if 0 < hints[0] <= 3 and len(hints) == 4:
            return float_type(hints[hints[0] : 0 : -1])
    return float_type(None)


def _attention_operands(layer: Layer, given: list[Value]) -> dict[str, Value]:
    """By slot. A key or value that is left out is the operand before it."""
    later = ["mask"] * bool(layer.settings.get("attn_mask"))
    later += ["past_key", "past_value"] * bool(layer.settings.get("kv_cache"))
    count = len(given) - len(later)
    if not 1 <= count <= 3:
        return {}
    if layer.settings.get("kv_cache") and layer.op == "MultiHeadAttention":
        layer.settings["attends_to_itself"] = int(count == 1)
    operands = [given[min(at, count - 1)] for at in range(3)] + given[count:]
    return dict(zip(["Q", "K", "V", *later], operands, strict=True))


def _attention_sizes(layer: Layer, inner: int, width: int) -> dict[str, int]:
    """Those that the file only implies."""
    heads = layer.settings.get("num_heads", 1)
    return {"qdim": width} | ({"head_size": inner // heads} if isinstance(heads, int) and heads > 0 else {})


class _Reader:
    def __init__(self, layers: Layers, file: BareWeights) -> None:
        self._layers = layers
        self._file = file
        self._made: dict[str, Value] = {}

    def add(self, layer: Layer) -> None:
        layers, op = self._layers, layer.op
        path = paths.around(layers.assembly, layer.name)
        hints = layer.settings.pop("shape_hints", None)
        given = [self._made.get(name) or Value(name) for name in layer.inputs]
        results = [
            Value(name, _input_type(layer, hints)) if op == "Input" else Value(name) for name in layer.outputs
        ]
        blobs = self._blobs(layer)
        placed = {}
        for blob in blobs or ():
            if op == "MemoryData" and results:
                self._locate(results[0], blob)
            else:
                label = blob.slot if op == "Gemm" else _LABELS.get(blob.slot, blob.slot)
                placed[blob.slot] = layers.add_weight(
                    self._locate(Value(f"{layer.name}.{label}"), blob), path
                )
        if op in ("MultiHeadAttention", "SDPA") and (operands := _attention_operands(layer, given)):
            placed, given = placed | operands, []
        if op == "MultiHeadAttention" and blobs:
            layer.settings.update(_attention_sizes(layer, *blobs[0].shape))
        if op == "Embed" and given and given[0].data is None and given[0].type.dtype:
            given[0].type = TensorType("int32", given[0].type.shape)
        own = results[:1] if op == "Input" else results  # each input can then be given its shape
        index = layers.add(
            Node("op", layer.name, op, layers.operands(op, given, placed), own, layer.settings, path)
        )
        for value in results[len(own) :]:
            layers.add_input(value)
        if blobs is None:
            self._file.pass_stranger(index)
            if op in MEANINGS:
                message = f"The settings of {quoted(layer.name)} give its weights no possible shape."
                layers.assembly.report("impossible-operand", "error", message, index)
        self._made.update(zip(layer.outputs, results, strict=True))

    def _blobs(self, layer: Layer) -> list[Blob] | None:
        with suppress(*UNWORKABLE):
            blobs = list(layer_weights.of(Op(layer.op, "", 0, layer.settings, (), ())))
            if layer.op in MEANINGS and all(size > 0 for blob in blobs for size in blob.shape):
                return blobs
        return None

    def _locate(self, value: Value, blob: Blob) -> Value:
        file, count = self._file, prod(blob.shape)
        value.type = float_type(
            blob.shape, f"int{blob.bits}" if blob.bits else None if blob.is_tagged else "float32"
        )
        value.data = Weight(purpose=blob.purpose)
        if not blob.is_tagged:
            file.place(value, 4 * count)
        elif tag := file.read_tag(4):
            dtype, width = _TAGS.get(int.from_bytes(tag, "little"), (None, 1))
            if blob.bits:
                length = blob.shape[0] * -(-blob.shape[1] * blob.bits // 8)
                self._place_coded(value, length, None, "values that are quantized in blocks are not read")
            elif dtype:
                length = width * count
                file.place(value, length, dtype)
            else:
                length = PALETTE_BYTES + count
                self._place_coded(value, length, "float32", file.position)
            file.position += -length % 4
        return value

    def _place_coded(self, value: Value, length: int, dtype: str | None, record: int | str) -> None:
        """Its bytes are not its elements, so it has no offset."""
        if data := self._file.place(value, length, dtype):
            coded = replace(data, offset=None, length=None, stored_bytes=length)
            value.data = stored.recorded(coded, self._layers.assembly.source, record)
