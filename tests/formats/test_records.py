import struct

import pytest

from opscope.ir import ReadError
from opscope.parsing import event_records
from tests.support.protobuf import record


def test_the_checksum_is_a_masked_crc32c():
    crc = 0xE3069283  # the check value of CRC-32C
    assert event_records.masked_checksum(b"123456789") == ((crc >> 15 | crc << 17) + 0xA282EAD8) % 2**32


def test_payloads_come_back_in_order():
    payloads = [b"first", b"", b"x" * 1000]
    assert list(event_records.records(b"".join(map(record, payloads)))) == payloads


@pytest.mark.parametrize("kept", range(1, len(record(b"second"))))
def test_records_before_a_cut_are_read(kept):
    found = event_records.records(record(b"first") + record(b"second")[:kept])
    assert next(found) == b"first"
    with pytest.raises(ReadError, match="truncated"):
        next(found)


def test_a_changed_length_is_damage():
    with pytest.raises(ReadError, match="damaged at byte 21"):
        list(event_records.records(record(b"first") + b"\x07" + record(b"second")[1:]))


def test_nothing_is_allocated_from_a_length():
    length = struct.pack("<Q", 2**64 - 1)
    with pytest.raises(ReadError, match="truncated"):
        list(event_records.records(length + struct.pack("<I", event_records.masked_checksum(length))))
