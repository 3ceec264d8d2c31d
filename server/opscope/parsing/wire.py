"""Binary protobuf, read without its weights.

`parse` walks the wire format just far enough to cut out large tensor data, and gives the rest to
protobuf. The cut bytes are never touched, so cost does not follow their size and a file may pass
protobuf's limit of 2 GB. A tensor message says what was cut from it in two fields of our own:

    uint64 skipped_length = 1000;
    uint64 skipped_offset = 1001;  // only for data that is stored as raw little-endian bytes

Data of up to KEPT_BYTES is never cut. It gets the two fields too, where the caller asks for that.

A message that lost data also notes where it lies in the file, which `place_of` tells.
"""

from collections.abc import Iterator
from contextlib import nullcontext
from functools import cache, lru_cache
from itertools import islice
from mmap import mmap
from typing import Any, NamedTuple

from google.protobuf.message import DecodeError

from opscope.ir import ReadError
from opscope.parsing import partial

VARINT, FIXED64, BYTES, FIXED32 = 0, 1, 2, 5
KEPT_BYTES = 640  # tensor data up to this size stays in the message: 64 integers, however written

_TINY_BYTES = 16  # a message this short holds too little data to be worth locating
MAX_DEPTH = 100  # protobuf's own limit
_TOO_DEEP = f"messages are nested deeper than protobuf's limit of {MAX_DEPTH} levels"
_MAX_KEPT_BYTES = 2**31 - 1
_FIXED_BYTES = {FIXED64: 8, FIXED32: 4}

Data = bytes | mmap
# By tag: the size up to which a field is passed over, and then the plan of a message that can hold
# tensors, or for tensor data whether it is raw.
_Plan = dict[int, tuple[int, "_Plan | bool"]]


class Field(NamedTuple):
    number: int
    kind: int  # the wire type
    start: int  # of its content
    end: int  # past the end of the data if that is truncated


class _Damaged(Exception):
    """The argument is the position of the field that makes no sense."""


def _varint(data: Data, position: int) -> tuple[int, int]:
    value = 0
    for shift in range(0, 70, 7):
        byte = data[position]
        position += 1
        value |= (byte & 0x7F) << shift
        if byte < 0x80:
            return value, position
    raise _Damaged(position)


def _encode(value: int) -> bytes:
    encoded = bytearray()
    while value > 0x7F:
        encoded.append(value & 0x7F | 0x80)
        value >>= 7
    encoded.append(value)
    return bytes(encoded)


encode_varint = lru_cache(maxsize=1024)(_encode)  # tags and sizes repeat
_SKIPPED_LENGTH = encode_varint(1000 << 3)
_SKIPPED_OFFSET = encode_varint(1001 << 3)
_START, _END = 1002, 1003  # fields that no schema declares
_START_TAG, _END_TAG = encode_varint(_START << 3), encode_varint(_END << 3)


@lru_cache(maxsize=1024)
def _length_note(size: int) -> bytes:
    """With the tag of the offset, which follows."""
    return _SKIPPED_LENGTH + _encode(size) + _SKIPPED_OFFSET


def _encode_offset(offset: int) -> bytes:
    """Neighbours differ only in their low bits. A varint may end in a zero byte."""
    return bytes((offset & 0x7F | 0x80, offset >> 7 & 0x7F | 0x80)) + encode_varint(offset >> 14)


def _field(data: Data, position: int) -> Field:
    tag, start = _varint(data, position)
    kind = tag & 7
    if tag < 8:
        raise _Damaged(position)
    if kind == BYTES:
        size, start = _varint(data, start)
        return Field(tag >> 3, kind, start, start + size)
    if kind == VARINT:
        return Field(tag >> 3, kind, start, _varint(data, start)[1])
    if kind in _FIXED_BYTES:
        return Field(tag >> 3, kind, start, start + _FIXED_BYTES[kind])
    raise _Damaged(position)


def fields(data: Data, start: int = 0, end: int | None = None) -> Iterator[Field]:
    """A message's fields for as long as they make sense. It never raises, so it suits recognition."""
    end = len(data) if end is None else min(end, len(data))
    while start < end:
        try:
            field = _field(data, start)
        except (_Damaged, IndexError):
            return
        yield field
        start = field.end


def inside(data: Data, parent: Field, *numbers: int, among: int | None = None) -> list[Field]:
    """The messages or strings that these field numbers lead to, `among` the first of each level."""
    found = [parent]
    for number in numbers:
        found = [
            field
            for holder in found
            for field in islice(fields(data, holder.start, holder.end), among)
            if field.number == number and field.kind == BYTES
        ]
    return found


def parse(
    message_class: Any,
    data: Data,
    what: str,
    weights: tuple[str, ...] = (),
    start: int = 0,
    end: int | None = None,
    *,
    searched: tuple[str, ...] = (),
) -> Any:
    """The message in `data[start:end]`, or a ReadError that calls it `what`.

    `weights` holds the full names of the fields with tensor data, and `searched` those of the messages
    that are looked into even when small, to locate small tensors. Names that are not UTF-8 come back
    with their odd bytes escaped, if the schema is proto3.
    """
    end = len(data) if end is None else end
    descriptor = message_class.DESCRIPTOR
    try:
        parts: list[bytes] = []
        plan, gapped = _plan(descriptor, weights, searched), partial.as_partial(data)
        with gapped.walking(partial.Walk(start, end, _layout(descriptor, plan))) if gapped else nullcontext():
            if _cut(data, start, end, plan, parts, 0) > _MAX_KEPT_BYTES:
                raise ReadError(f"the {what} is over the limit of 2 GB without its weights")
        kept = b"".join(parts)
        del parts
    except IndexError:
        raise ReadError(f"the {what} is truncated: it ends early. Copy or download it again") from None
    except _Damaged as error:
        raise ReadError(f"the {what} is damaged at byte {error.args[0]:,}") from None
    try:
        try:
            return message_class.FromString(kept)
        except DecodeError:
            return message_class.FromString(_mend_text(kept, descriptor, 0))
    except (DecodeError, _Damaged, IndexError):
        raise ReadError(f"the {what} is damaged: part of it is not valid protobuf") from None


def place_of(message: Any) -> tuple[int, int] | None:
    """Where a tensor's message starts and ends in the file; None if all its data is in `message`."""
    from google.protobuf.unknown_fields import UnknownFieldSet  # native, which recognition must not load

    unknown: Any = UnknownFieldSet(message)
    noted = {field.field_number: field.data for field in unknown}
    return (noted[_START], noted[_END]) if _START in noted and _END in noted else None


@cache
def _plan(root: Any, weights: tuple[str, ...], searched: tuple[str, ...]) -> _Plan:
    plans: dict[Any, _Plan] = {}
    waiting = [root]
    while waiting:
        if (message := waiting.pop()) not in plans:
            plans[message] = {}
            waiting += [field.message_type for field in message.fields if field.message_type]
    # Schemas have cycles, so what can hold a tensor spreads upwards until nothing changes.
    changed = True
    while changed:
        changed = False
        for message, plan in plans.items():
            for field in message.fields:
                tag = field.number << 3 | BYTES
                if tag in plan:
                    continue
                if field.full_name in weights:
                    strings = field.type == field.TYPE_BYTES and field.is_repeated
                    is_raw = (
                        field.type in (field.TYPE_BYTES, field.TYPE_FLOAT, field.TYPE_DOUBLE) and not strings
                    )
                    plan[tag] = (0 if is_raw and message.full_name in searched else KEPT_BYTES), is_raw
                elif plans.get(field.message_type):
                    passed_over = _TINY_BYTES if field.message_type.full_name in searched else KEPT_BYTES
                    plan[tag] = passed_over, plans[field.message_type]
                changed |= tag in plan
    return plans[root]


def _layout(descriptor: Any, root: _Plan) -> partial.Layout:
    walked, numbers, layout = [(descriptor, root)], {id(root): 0}, []
    for message, plan in walked:
        texts = (field for field in message.fields if field.type == field.TYPE_STRING)
        kinds = {field.number << 3 | BYTES: partial.TEXT for field in texts if partial.is_withholding()}
        for tag, (_, inner) in plan.items():
            if isinstance(inner, dict) and numbers.setdefault(id(inner), len(walked)) == len(walked):
                walked.append((message.fields_by_number[tag >> 3].message_type, inner))
            kinds[tag] = numbers.get(id(inner), partial.TENSOR)
        layout.append(kinds)
    return layout


def _cut(data: Data, position: int, end: int, plan: _Plan, parts: list[bytes], depth: int) -> int:
    """Append the message without its large tensor data to `parts`, and return its new size."""
    if depth > MAX_DEPTH:
        raise ReadError(_TOO_DEEP)
    size_change = 0
    first = copied = start = position
    was_cut = False
    # This loop sees every node and tensor of a model, so the common cases are decoded in line.
    while position < end:
        start = position
        tag = data[position]
        position += 1
        if tag > 0x7F:
            tag, position = _varint(data, start)
        kind = tag & 7
        if kind == BYTES:
            size = data[position]
            if size < 0x80:
                body = position + 1
            elif (high := data[position + 1]) < 0x80:
                size += (high - 1) << 7
                body = position + 2
            else:
                size, body = _varint(data, position)
            position = body + size
            if tag not in plan:
                continue
            passed_over, inner = plan[tag]
            if size <= passed_over or position > end:
                continue
            parts.append(data[copied:start])
            copied = position
            if isinstance(inner, dict):
                slot = len(parts)
                parts.append(b"")
                size = _cut(data, body, position, inner, parts, depth + 1)
                parts[slot] = header = encode_varint(tag) + encode_varint(size)
                size += len(header)
            else:
                # Data that comes in several pieces has no one offset.
                offset = body if inner and not was_cut else 0
                note = _length_note(size) + _encode_offset(offset)
                if size <= KEPT_BYTES:
                    note += data[start:position]
                else:
                    note += _START_TAG + _encode_offset(first) + _END_TAG + _encode_offset(end)
                parts.append(note)
                size = len(note)
                was_cut = True
            size_change += size - (position - start)
        elif kind == VARINT and tag:
            while data[position] > 0x7F:
                position += 1
            position += 1
        elif kind in _FIXED_BYTES:
            position += _FIXED_BYTES[kind]
        else:
            raise _Damaged(start)
    if position > end:
        raise IndexError if depth == 0 and end == len(data) else _Damaged(start)
    size = end - first + size_change
    if size <= _MAX_KEPT_BYTES:
        parts.append(data[copied:end])
    return size


def _mend_text(data: bytes, descriptor: Any, depth: int) -> bytes:
    """The message with every string made valid UTF-8, so that one odd name does not lose the model."""
    if depth > MAX_DEPTH:
        raise ReadError(_TOO_DEEP)
    parts = []
    position = 0
    while position < len(data):
        field = _field(data, position)
        if field.end > len(data):
            raise _Damaged(position)
        known = descriptor.fields_by_number.get(field.number) if field.number < 2**29 else None
        if field.kind == BYTES and known and (known.message_type or known.type == known.TYPE_STRING):
            content = data[field.start : field.end]
            if known.message_type:
                content = _mend_text(content, known.message_type, depth + 1)
            else:
                content = content.decode(errors="backslashreplace").encode()
            parts += [encode_varint(field.number << 3 | BYTES), encode_varint(len(content)), content]
        else:
            parts.append(data[position : field.end])
        position = field.end
    return b"".join(parts)
