"""The framing of event files: length (8 bytes), its checksum (4), payload, its checksum (4).

Only the length's checksum is verified. It is what keeps the framing in step, and checking payloads
would mean reading every image and histogram in a log.
"""

import struct
from collections.abc import Iterator
from mmap import mmap

from opscope.ir import ReadError

_HEADER = struct.Struct("<QI")
_FOOTER_BYTES = 4


def _crc32c_entry(value: int) -> int:
    for _ in range(8):
        value = value >> 1 ^ (0x82F63B78 if value & 1 else 0)
    return value


_CRC32C = [_crc32c_entry(byte) for byte in range(256)]


def masked_checksum(content: bytes) -> int:
    crc = 0xFFFFFFFF
    for byte in content:
        crc = _CRC32C[(crc ^ byte) & 0xFF] ^ crc >> 8
    crc ^= 0xFFFFFFFF
    return ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF


def _payload_length(data: bytes | mmap, position: int) -> int | None:
    length, checksum = _HEADER.unpack(data[position : position + _HEADER.size])
    return length if checksum == masked_checksum(data[position : position + 8]) else None


def looks_like_records(data: bytes | mmap) -> bool:
    return len(data) >= _HEADER.size and _payload_length(data, 0) is not None


def record_spans(data: bytes | mmap) -> Iterator[tuple[int, int]]:
    """Where each payload starts and ends.

    Raises ReadError on reaching a damaged or unfinished record. A log that is still being written
    ends in one, so a caller that already has what it needs should carry on.
    """
    position = 0
    while position < len(data):
        start = position + _HEADER.size
        length = _payload_length(data, position) if start <= len(data) else 0
        if length is None:
            raise ReadError(f"the event file is damaged at byte {position:,}")
        position = start + length + _FOOTER_BYTES
        if position > len(data):
            raise ReadError("the event file is truncated: it ends in the middle of a record")
        yield start, start + length


def records(data: bytes | mmap) -> Iterator[bytes]:
    """Each payload, with the errors of `record_spans`."""
    return (data[start:end] for start, end in record_spans(data))
