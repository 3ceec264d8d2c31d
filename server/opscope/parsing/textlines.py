"""Turns a text proto that has one field a line, as programs write it, into binary protobuf.

Protobuf's own text parser is written in Python, and takes several times as long. Here a line that was seen
before costs one look-up, and any but the plainest is still given to that parser, so both read alike.
"""

import re
import struct
from collections.abc import Iterable
from typing import Any

from google.protobuf import empty_pb2, message_factory, text_encoding, text_format
from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import DecodeError

from opscope.parsing import wire
from opscope.parsing.wire import encode_varint

_LINE = re.compile(
    r"([a-zA-Z_]\w*+)(?::? ?(\{)"
    r'|: (?:"((?:[^"\\]++|\\.)*+)"|(0|[1-9][0-9]{0,8})|(-?(?:0|[1-9][0-9]*+)\.[0-9]++(?:e-?[0-9]++)?)))',
    re.ASCII,
)
_TEXTS = {FieldDescriptor.TYPE_STRING, FieldDescriptor.TYPE_BYTES}
_INTEGERS = {
    FieldDescriptor.TYPE_INT32,
    FieldDescriptor.TYPE_INT64,
    FieldDescriptor.TYPE_UINT32,
    FieldDescriptor.TYPE_UINT64,
}
_REALS = {FieldDescriptor.TYPE_FLOAT: (wire.FIXED32, "<f"), FieldDescriptor.TYPE_DOUBLE: (wire.FIXED64, "<d")}
_LARGEST_REAL = 1e38
_MOST_REMEMBERED = 2**12  # lines, for each kind of message
_LONGEST_REMEMBERED = 200


class _Kind:
    """One type of message. A line means its bytes, the opening of a message, or (None) the end of this."""

    def __init__(self, descriptor: Any, kinds: dict[Any, "_Kind"]) -> None:
        self.lines: dict[str, bytes | tuple[bytes, _Kind] | None] = {"}": None}
        self._descriptor = descriptor
        self._fields = {field.name: field for field in descriptor.fields}
        self._kinds = kinds
        kinds[descriptor] = self

    def learn(self, line: str) -> bytes | tuple[bytes, "_Kind"]:
        meaning = self._plain(line) or self._parsed(line)
        if len(line) <= _LONGEST_REMEMBERED:
            if len(self.lines) > _MOST_REMEMBERED:
                self.lines = {"}": None}
            self.lines[line] = meaning
        return meaning

    def _plain(self, line: str) -> bytes | tuple[bytes, "_Kind"] | None:
        if not (match := _LINE.fullmatch(line)):
            return None
        name, opens, text, integer, real = match.groups()
        if not (field := self._fields.get(name)):  # it is passed over, with all that it holds
            return (b"", self._kind_of(empty_pb2.Empty.DESCRIPTOR)) if opens else None
        number, type = field.number << 3, field.type
        if text is not None and type in _TEXTS:
            content = text_encoding.CUnescape(text) if "\\" in text else text.encode()
            return encode_varint(number | wire.BYTES) + encode_varint(len(content)) + content
        if opens and field.message_type:
            return encode_varint(number | wire.BYTES), self._kind_of(field.message_type)
        if integer and type in _INTEGERS:
            return encode_varint(number) + encode_varint(int(integer))
        if (real or integer) and type in _REALS and abs(value := float(real or integer)) < _LARGEST_REAL:
            return encode_varint(number | _REALS[type][0]) + struct.pack(_REALS[type][1], value)
        return None

    def _parsed(self, line: str) -> bytes:
        message = message_factory.GetMessageClass(self._descriptor)()
        text_format.Merge(line, message, allow_unknown_field=True, max_recursion_depth=wire.MAX_DEPTH)
        return message.SerializeToString()

    def _kind_of(self, descriptor: Any) -> "_Kind":
        return self._kinds.get(descriptor) or _Kind(descriptor, self._kinds)


def parse(message_class: Any, lines: Iterable[str]) -> Any | None:
    """None if the text is laid out otherwise, or is wrong."""
    kind = _Kind(message_class.DESCRIPTOR, {})
    content = bytearray()
    around: list[tuple[bytes, _Kind, bytearray]] = []
    try:
        for line in map(str.strip, lines):
            meaning = kind.lines[line] if line in kind.lines else kind.learn(line)
            if isinstance(meaning, bytes):
                content += meaning
            elif meaning and len(around) < wire.MAX_DEPTH - 1:
                around.append((meaning[0], kind, content))
                kind, content = meaning[1], bytearray()
            elif meaning or not around:
                return None
            else:
                inner = content
                tag, kind, content = around.pop()
                if tag:
                    content += tag + encode_varint(len(inner))
                    content += inner
        return None if around else message_class.FromString(bytes(content))
    except (text_format.ParseError, ValueError, RecursionError, DecodeError):
        return None
