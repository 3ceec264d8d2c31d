"""A file's keys as text, with vocabularies and other long lists summarised."""

import json
import math
import struct
from collections import Counter
from itertools import islice

from opscope.checkpoints import Entry
from opscope.formats.gguf.header import Listing, Setting
from opscope.formats.gguf.parts import Whole
from opscope.ir import dtypes

_MOST_KEYS = 500
_MOST_CHARACTERS = 2000
_MOST_ITEMS = 128  # of a list that is shown whole, such as one with a number for each layer
_FIRST_ITEMS = 8
_ITEM_CHARACTERS = 60


def described(whole: Whole) -> dict[str, str]:
    header = whole.header
    found = {"GGUF version": f"{header.version}{', big-endian' * header.is_big_endian}"}
    if whole.other_files:
        found["Parts"] = f"{len(whole.other_files) + 1:,}"
    if whole.tensors:
        found["Stored as"] = _mixture(whole.tensors)
    for key, value in islice(header.settings.items(), _MOST_KEYS):
        if not key.startswith("split."):
            found.setdefault(_cut(key, _ITEM_CHARACTERS * 2), _text(value))
    if (more := len(header.settings) - _MOST_KEYS) > 0:
        found["Other keys"] = f"{more:,}"
    return found


def shortest(number: float) -> float:
    """With the fewest digits that give the same 32-bit float: 1e-05, and not 9.999999747378752e-06."""
    for digits in range(1, 10):
        short = float(f"{number:.{digits}g}")
        if abs(short) < 3.4e38 and struct.unpack("f", struct.pack("f", short))[0] == number:
            return short
    return number


def _mixture(tensors: list[Entry]) -> str:
    """Each type's share of the bytes."""
    sizes: Counter[str] = Counter()
    elements = 0
    for entry in tensors:
        dtype, count = entry.type.dtype, math.prod(int(size or 0) for size in entry.type.shape or ())
        sizes[dtype or "unknown"] += entry.weight.stored_bytes or dtypes.byte_count(dtype, count) or 0
        elements += count
    total = sizes.total()
    shares = ", ".join(f"{name} {size / (total or 1):.1%}" for name, size in sizes.most_common())
    return f"{shares}; {8 * total / (elements or 1):.2f} bits a value"


def _text(value: Setting) -> str:
    if isinstance(value, str):
        more = f" ({len(value):,} characters)" if len(value) > _MOST_CHARACTERS else ""
        return _cut(value, _MOST_CHARACTERS) + more
    if not isinstance(value, Listing):
        return _item(value)
    if value.length == len(value.first) <= _MOST_ITEMS:
        return f"[{', '.join(map(_item, value.first))}]"
    return f"{value.length:,} items: {', '.join(map(_item, value.first[:_FIRST_ITEMS]))}, …"


def _item(value: Setting) -> str:
    if isinstance(value, Listing):
        return f"[{value.length:,} items]"
    if isinstance(value, float):
        return repr(shortest(value))
    return json.dumps(_cut(value, _ITEM_CHARACTERS) if isinstance(value, str) else value, ensure_ascii=False)


def _cut(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[:length]}…"
