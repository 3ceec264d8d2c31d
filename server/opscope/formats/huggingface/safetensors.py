"""The header of a safetensors file: a length, and JSON that places each tensor in the bytes that follow."""

import re
from functools import lru_cache
from typing import Annotated, NamedTuple

import msgspec

from opscope.checkpoints import Entry
from opscope.ir import Limits, ReadError, TensorType, Weight, dtypes
from opscope.parsing.assembly import quoted
from opscope.parsing.limits import enforce
from opscope.parsing.source import Read
from opscope.parsing.values import type_text

_MAX_HEADER_BYTES = 100_000_000  # as in the format's own library
_SAMPLE_BYTES = 4096
_AGAIN = "download or save it again"
# The matrices that a configuration can tie.
_TABLE = re.compile(
    r"(?:^|\.)(?:lm_head|embed_tokens|embed_in|embed_out|shared|wte|proj_out|word_embeddings|decoder"
    r"|vocab_projector|generator_lm_head)\.weight$"
)
_DTYPES = {
    "BOOL": "bool",
    "BF16": "bfloat16",
    "C64": "complex64",
    "F4": "float4_e2m1fn",
    "F6_E2M3": "float6_e2m3fn",
    "F6_E3M2": "float6_e3m2fn",
    "F8_E4M3": "float8_e4m3fn",
    "F8_E4M3FNUZ": "float8_e4m3fnuz",
    "F8_E5M2": "float8_e5m2",
    "F8_E5M2FNUZ": "float8_e5m2fnuz",
    "F8_E8M0": "float8_e8m0fnu",
    **{f"F{bits}": f"float{bits}" for bits in (16, 32, 64)},
    **{
        f"{sign}{bits}": f"{name}{bits}"
        for sign, name in (("I", "int"), ("U", "uint"))
        for bits in (8, 16, 32, 64)
    },
}

_Count = Annotated[int, msgspec.Meta(ge=0, le=2**63 - 1)]


class _Place(msgspec.Struct, gc=False):
    dtype: str
    shape: Annotated[tuple[_Count, ...], msgspec.Meta(max_length=64)]
    data_offsets: tuple[_Count, _Count]


class Header(NamedTuple):
    entries: list[Entry]
    notes: dict[str, str]


_PLACE = msgspec.json.Decoder(_Place)


def decode(read: Read, size: int, limits: Limits, file: str | None = None) -> Header:
    """Refuses what the format's own library refuses: the tensors must fill the file exactly."""
    listed, start = _listed(read, size)
    enforce(limits, "max_operators", len(listed))
    notes = msgspec.json.decode(listed.pop("__metadata__", b"null"))
    places = []
    for name, raw in listed.items():
        try:
            places.append((name, _PLACE.decode(raw)))
        except msgspec.DecodeError as error:
            raise ReadError(f"the header does not describe {quoted(name)} as a tensor: {error}") from None
    entries = [_entry(name, place, start, file) for name, place in places]
    _check_filling(sorted((place.data_offsets, name) for name, place in places), size - start)
    return Header(entries, {key: str(note) for key, note in notes.items()} if isinstance(notes, dict) else {})


def read_ahead(read: Read, size: int, limits: Limits) -> None:
    """All that opening the model looks at."""
    for entry in decode(read, size, limits).entries:
        if _TABLE.search(entry.name):
            read(*sample_of(entry.weight))


def sample_of(weight: Weight) -> tuple[int, int]:
    """The range by which a copy of a tied matrix is told from a matrix of its own."""
    length = min(weight.length or 0, _SAMPLE_BYTES)
    return (weight.offset or 0) + ((weight.length or 0) - length) // 2, length


def _listed(read: Read, size: int) -> tuple[dict[str, msgspec.Raw], int]:
    head = read(0, 9)
    if len(head) < 9:
        raise ReadError(f"the file is cut short, at {size:,} bytes; {_AGAIN}")
    if head[8:] != b"{":
        raise ReadError(f"this is not a safetensors file, or it is damaged; {_AGAIN}")
    length = int.from_bytes(head[:8], "little")
    if length > size - 8:
        raise ReadError(
            f"the file is cut short, or its header is damaged: the header claims {length:,} bytes, "
            f"and the whole file has {size:,}; {_AGAIN}"
        )
    if length > _MAX_HEADER_BYTES:
        raise ReadError(f"its header claims {length:,} bytes, and the format allows {_MAX_HEADER_BYTES:,}")
    try:
        return msgspec.json.decode(read(8, length), type=dict[str, msgspec.Raw]), 8 + length
    except (msgspec.DecodeError, UnicodeDecodeError):
        raise ReadError(f"its header is not valid JSON; {_AGAIN}") from None


@lru_cache(maxsize=1024)
def _sized(dtype: str, shape: tuple[int, ...]) -> tuple[TensorType, int | None]:
    count = 1
    for size in shape:
        count *= size
    known = _DTYPES.get(dtype)
    return TensorType(known, shape), dtypes.byte_count(known, count)


def _entry(name: str, place: _Place, start: int, file: str | None) -> Entry:
    (type, needed), (first, end) = _sized(place.dtype, place.shape), place.data_offsets
    if end < first or needed not in (None, end - first):
        takes = "" if needed is None else f", but {type_text(type)} takes {min(needed, 2**64):,}"
        raise ReadError(f"the header is wrong: it gives {quoted(name)} {end - first:,} bytes{takes}")
    return Entry(name, type, Weight(None, start + first, end - first, file))


def _check_filling(spans: list[tuple[tuple[int, int], str]], room: int) -> None:
    reached, previous = 0, ""
    for (first, end), name in spans:
        if first < reached:
            raise ReadError(f"the header is wrong: {quoted(previous)} and {quoted(name)} share bytes")
        if first > reached:
            raise ReadError(
                f"the header is wrong: no tensor has the {first - reached:,} bytes before {quoted(name)}"
            )
        reached, previous = end, name
    if reached > room:
        raise ReadError(
            f"the file is cut short: its header lists {reached:,} bytes of tensors, "
            f"and it holds {room:,}; {_AGAIN}"
        )
    if reached < room:
        raise ReadError(
            f"the header is wrong: it lists {reached:,} bytes of tensors, and the file holds {room:,}"
        )
