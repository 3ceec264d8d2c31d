"""Knows a Caffe net by its first layer."""

import re
from itertools import islice

from opscope.formats.common import pasted
from opscope.parsing import wire
from opscope.parsing.cleaned import Cleaned
from opscope.parsing.line_numbers import SPACE
from opscope.parsing.patterns import deferred
from opscope.parsing.source import Source

DEPLOYED = "deploy"  # the usual name of a description, whatever its weights are called
_HEAD = 2**17  # characters
_GAP = f"{SPACE}*+"
_SKIPPED = r"(?:\s++|#[^\n]*+)*+"
_LAYER = deferred(rf"(?<![\w\"'])layers?{_SKIPPED}:?{_SKIPPED}\{{{_SKIPPED}(?:name|type|bottom|top|layer)\b")
_TOP = deferred(r"(?<![\w\"'])top\s*+:\s*+\[?\s*+[\"'“]")
_OPENER = deferred(
    rf"^{_GAP}(?:(?:name|input){_GAP}:{_GAP}[\"'“]|(?:input_dim|force_backward){_GAP}:"
    rf"|(?:layers?|input_shape|state){_GAP}:?\s*+\{{)",
    re.MULTILINE,
)
_COMMENTS = deferred(_SKIPPED)
_CODE = deferred(
    rf"{_GAP}(?:[}}#]|[a-z_]\w*+{_GAP}(?::{_GAP}[\w\"'“.\[{{-]|\{{)|l(?:a(?:y(?:e(?:rs?)?)?)?)?{_GAP}$)"
)
_TYPE = re.compile(rb"[A-Za-z]\w{1,63}")
_NET_FIELDS = frozenset({1, 2, 3, 4, 5, 6, 7, 8, 100})


def _start(text: str) -> int | None:
    opener = _OPENER.search(text, 0, _HEAD)
    return None if opener is None else 0 if _COMMENTS.fullmatch(text, 0, opener.start()) else opener.start()


def clean(text: str) -> Cleaned:
    is_likely = _TOP.search(text, 0, _HEAD)
    return pasted.clean(text, pasted.Language(_start, _CODE)) if is_likely else Cleaned(text, [])


def is_text(source: Source) -> bool:
    text = source.text or ""
    return bool(_TOP.search(text, 0, _HEAD) and _LAYER.search(text, 0, _HEAD))


def is_binary(source: Source) -> bool:
    data, names = source.data, 0
    for field in islice(wire.fields(data), 4096):
        names += field.number == 1  # a net has one, where other formats list their nodes
        if field.number not in _NET_FIELDS or names > 1:
            return False
        if field.number in (2, 100):
            return field.kind == wire.BYTES and _is_layer(data, field)
    return False


def _is_layer(data: wire.Data, layer: wire.Field) -> bool:
    inner = list(islice(wire.fields(data, layer.start, layer.end), 64))
    layout = [(field.number, field.kind) for field in inner]
    if layer.number == 100:  # a name, and a type that is a word
        has_both = layout[:2] == [(1, wire.BYTES), (2, wire.BYTES)]
        return has_both and bool(
            _TYPE.fullmatch(data[inner[1].start : min(inner[1].end, inner[1].start + 65)])
        )
    # Tensors, a name, and an enumerated type.
    named = [field for field in layout if field not in ((2, wire.BYTES), (3, wire.BYTES))]
    return (3, wire.BYTES) in layout and named[:2] == [(4, wire.BYTES), (5, wire.VARINT)]


def described_by(name: str) -> list[str]:
    stem = name.removesuffix(".caffemodel")
    return [f"{each}.prototxt" for each in (stem, f"{stem}_{DEPLOYED}", DEPLOYED)] if stem != name else []
