"""The types of GGML, and where each of a file's tensors lies."""

import math
from collections.abc import Iterator
from itertools import pairwise

from opscope.checkpoints import Entry
from opscope.formats.gguf.header import Header, Listed
from opscope.ir import ReadError, TensorType, Weight, dtypes
from opscope.parsing.assembly import quoted

# By number, with a dash for one that no GGUF file has had.
_NAMES = """
    float32 float16 q4_0 q4_1 - - q5_0 q5_1 q8_0 q8_1
    q2_k q3_k q4_k q5_k q6_k q8_k iq2_xxs iq2_xs iq3_xxs iq1_s
    iq4_nl iq3_s iq2_s iq4_xs int8 int16 int32 int64 float64 iq1_m
    bfloat16 q4_0_4_4 q4_0_4_8 q4_0_8_8 tq1_0 tq2_0 iq4_nl_4_4 iq4_nl_4_8 iq4_nl_8_8 mxfp4
    nvfp4 q1_0 q2_0
"""
DTYPES = {number: name for number, name in enumerate(_NAMES.split()) if name != "-"}
_FIRST_DISPUTED = 40  # forks of GGML have given these numbers to other types
_MOST_ELEMENTS = 2**63


def placed(header: Header, file: str | None, for_values: bool) -> Iterator[Entry]:
    """In the header's order. A tensor of an unknown type has no dtype, and the bytes up to the next one."""
    filled = sorted(entry.offset for entry in header.entries if math.prod(entry.shape))
    ends = dict(pairwise([*filled, max([header.size, *filled])]))
    if len(ends) < len(filled):
        raise ReadError("its header is damaged: two tensors start at the same byte")
    for entry in header.entries:
        room = ends[entry.offset] - entry.offset if math.prod(entry.shape) else 0
        dtype, length = _measured(entry, room, header)
        stored_bytes = None if dtype else length
        if header.is_big_endian:  # `Weight.offset` would promise little-endian bytes
            weight = Weight(file=file, record=entry if for_values else None, stored_bytes=stored_bytes)
        else:
            weight = Weight(None, entry.offset, length, file, stored_bytes=stored_bytes)
        yield Entry(entry.name, TensorType(dtype, entry.shape), weight)


def _measured(entry: Listed, room: int, header: Header) -> tuple[str | None, int]:
    count, dtype, name = math.prod(entry.shape), DTYPES.get(entry.type), quoted(entry.name)
    if max(count, *entry.shape, 0) >= _MOST_ELEMENTS:
        raise ReadError(f"its header is damaged: the tensor {name} has an impossible size")
    block, length = dtypes.block(dtype), dtypes.byte_count(dtype, count) or 0
    is_last = entry.offset + room >= header.size
    is_whole = block is not None and (entry.shape or (1,))[-1] % block.elements == 0
    is_snug = is_whole and (is_last or length <= room < length + header.alignment)
    if block is None or (entry.type >= _FIRST_DISPUTED and not is_snug):
        dtype, length = None, max(room, min(count, 1))
    elif not is_whole:
        raise ReadError(f"its header is damaged: the rows of {name} are not whole blocks of {dtype}")
    if length > room and is_last:
        needed = max(entry.offset + length, *(other.offset for other in header.entries))
        raise ReadError(
            f"it is cut short: it has {header.size:,} bytes, and its tensors need at least {needed:,}; "
            "download it again"
        )
    if length > room:
        raise ReadError(f"its header is damaged: {name} needs {length:,} bytes, and has room for {room:,}")
    return dtype, length
