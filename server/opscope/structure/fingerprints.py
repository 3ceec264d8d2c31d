"""The values of stored masks and tables, as far as telling them apart needs."""

from hashlib import sha1
from math import prod
from typing import NamedTuple

from opscope.ir import Model, Value

_LARGEST = 2**20  # bytes; the first view waits for what is read here
_SAMPLES = 1000
_NEVER_LEARNED = ("int64", "bool")


class Fingerprint(NamedTuple):
    digest: str
    is_fixed: bool  # training cannot have made it, so it counts even where each member has another


class Fingerprints(dict[Value, Fingerprint | None]):
    """None where the values are too many, or cannot be read."""

    def __init__(self, model: Model) -> None:
        self._read = model.stored_bytes
        self.frequencies: set[Value] = set()  # what positions are scaled by before their cosine is taken

    def __missing__(self, value: Value) -> Fingerprint | None:
        self[value] = found = self._take(value)
        return found

    def _take(self, value: Value) -> Fingerprint | None:
        data = value.data
        if data is None:
            return None
        is_fixed = value.type.dtype in _NEVER_LEARNED or value in self.frequencies
        if data.preview or data.values:
            return Fingerprint(data.preview or str(data.values), is_fixed)
        if not self._read or data.offset is None or not data.length or not 0 < data.length <= _LARGEST:
            return None
        raw = self._read(data.file, data.offset, data.length)
        if len(raw) != data.length:
            return None
        return Fingerprint(
            f"(checksum {sha1(raw, usedforsecurity=False).hexdigest()[:24]})",
            is_fixed or _is_mask(value, raw),
        )


def _is_mask(value: Value, raw: bytes) -> bool:
    """Whether it holds two values at most."""
    count = prod(size if isinstance(size, int) else 0 for size in value.type.shape or ())
    if count <= 0 or len(raw) % count:
        return False
    width = len(raw) // count
    starts = range(0, len(raw), width * (count // _SAMPLES | 1))
    return len({raw[start : start + width] for start in starts}) <= 2
