"""Decodes a `.caffemodel` into the messages that its text would give, with each blob located."""

import struct
from typing import Any, NamedTuple

from google.protobuf.unknown_fields import UnknownFieldSet

from opscope.formats.caffe.text import Message
from opscope.ir import Weight
from opscope.parsing import schemas, values, wire

_DATA = ("caffe.Blob.data", "caffe.Blob.double_data")
_SEARCHED = ("caffe.Layer", "caffe.V1Layer", "caffe.Blob")


class Blob(NamedTuple):
    dtype: str
    shape: tuple[int, ...]
    data: Weight  # with an offset, or else with its few bytes as the record


def parse(data: wire.Data) -> Any:
    net = schemas.message_class(__name__.rpartition(".")[0], "caffe.Net")
    return wire.parse(net, data, "Caffe model", _DATA, searched=_SEARCHED)


def fields_of(message: Any) -> Message:
    """A fork's fields keep their numbers, and a checksum stands for each that is more than a number."""
    found: Message = {}
    for field, value in message.ListFields():
        found[field.name] = [_item(field, item) for item in (value if field.is_repeated else [value])]
    unknown: Any = UnknownFieldSet(message)
    for field in unknown:
        content = field.data
        shown = values.checksum(content) if isinstance(content, bytes) else values.plain(content)
        found.setdefault(f"field_{field.field_number}", []).append(shown)
    return found


def _item(field: Any, item: Any) -> Any:
    if field.message_type:
        return _blob(item) if field.message_type.name == "Blob" else fields_of(item)
    if field.enum_type:
        return field.enum_type.values_by_number[item].name
    return values.float32(item) if isinstance(item, float) else values.plain(item)


def _blob(blob: Any) -> Blob:
    is_legacy = not blob.HasField("shape") and blob.HasField("num")
    shape = (blob.num, blob.channels, blob.height, blob.width) if is_legacy else tuple(blob.shape.dim)
    count = values.small_count(shape, 2**62)
    is_double = bool(blob.double_data) or (bool(count) and blob.skipped_length == 8 * (count or 0))
    dtype = "float64" if is_double else "float32"
    if blob.skipped_offset:
        return Blob(dtype, shape, Weight(None, blob.skipped_offset, blob.skipped_length))
    held = blob.double_data or blob.data
    return Blob(dtype, shape, Weight(record=struct.pack(f"<{len(held)}{'d' if is_double else 'f'}", *held)))
