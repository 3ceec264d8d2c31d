"""Writes protobuf fields and event records byte by byte."""

import struct

from opscope.parsing.event_records import masked_checksum
from opscope.parsing.wire import encode_varint


def nested(content, *numbers):
    """`content` in the fields with these numbers, the outermost first."""
    for number in reversed(numbers):
        content = encode_varint(number << 3 | 2) + encode_varint(len(content)) + content
    return content


def record(payload):
    """The payload's own checksum is never verified, so it is left at zero."""
    length = struct.pack("<Q", len(payload))
    return length + struct.pack("<I", masked_checksum(length)) + payload + bytes(4)


def event_file(*events):
    time = b"\x09" + struct.pack("<d", 1.7e9)
    return b"".join(record(time + event) for event in (nested(b"brain.Event:2", 3), *events))
