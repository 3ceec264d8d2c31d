"""FlexBuffers, in which most custom operators keep their options. Others keep bytes of their own design."""

import struct
from typing import Any

from flatbuffers import flexbuffers
from google.protobuf.message import DecodeError

from opscope.ir import Json
from opscope.parsing import flat_tables, values
from opscope.parsing.schemas import message_class

_MAX_BYTES = 2**18
_MAX_ITEMS = 2**14
_MAX_DEPTH = 16
# The library verifies nothing, so bytes of another kind fail in any of these ways.
_NOT_FLEXIBLE = (LookupError, ValueError, TypeError, OverflowError, AssertionError, struct.error, DecodeError)


def decode(buffer: flat_tables.Buffer, start: int, length: int) -> Json:
    """The map that the bytes hold, or else their count."""
    try:
        root = _root(buffer, start, length)
        if root.IsMap:
            return values.plain(_Walk(length).value(root, _MAX_DEPTH))
    except _NOT_FLEXIBLE:
        pass
    return "1 byte" if length == 1 else f"{length:,} bytes"


def node_attributes(buffer: flat_tables.Buffer, start: int, length: int) -> dict[str, Json] | None:
    """A Flex operator's options are a TensorFlow operator's name, then its NodeDef."""
    from opscope.formats.tensorflow.tensors import attribute_value  # few files need it

    try:
        serialized = bytes(_root(buffer, start, length).AsVector[1].AsStringBytes)
        node = message_class("opscope.formats.tensorflow", "opscope.tensorflow.Node").FromString(serialized)
    except _NOT_FLEXIBLE:
        return None
    return dict(
        sorted(((entry.key, attribute_value(entry.value)) for entry in node.attr), key=lambda p: p[0])
    )


def _root(buffer: flat_tables.Buffer, start: int, length: int) -> Any:
    if length > _MAX_BYTES:
        raise ValueError("too large to show")
    buffer.spend(length)
    return flexbuffers.GetRoot(buffer.data[start : start + length])


class _Walk:
    """Decodes no more items than there are bytes, since offsets can loop or share a target."""

    def __init__(self, length: int) -> None:
        self._items_left = min(length, _MAX_ITEMS)

    def value(self, item: Any, depth: int) -> Any:
        self._items_left -= 1
        if self._items_left < 0 or depth < 0:
            raise ValueError("more items than the bytes can hold")
        if item.IsMap:
            keys, items = item.AsMap.Keys, item.AsMap.Values
            return {
                values.text(bytes(keys[index].AsKeyBytes)): self.value(items[index], depth - 1)
                for index in range(len(items))
            }
        for kind in ("Vector", "TypedVector", "FixedTypedVector"):
            if getattr(item, f"Is{kind}"):
                items = getattr(item, f"As{kind}")
                return [self.value(items[index], depth - 1) for index in range(len(items))]
        if item.IsString:
            return values.text(bytes(item.AsStringBytes))
        if item.IsBlob:
            return f"{len(item.AsBlob):,} bytes"
        if item.IsKey:
            return values.text(bytes(item.AsKeyBytes))
        if item.IsFloat and abs(number := item.AsFloat) < 3e38:
            is_single = struct.unpack("f", struct.pack("f", number))[0] == number
            return values.float32(number) if is_single else number
        return item.Value
