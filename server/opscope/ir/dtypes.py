"""What a dtype's name says about its elements."""

import re
from functools import lru_cache
from typing import NamedTuple

_WEIGHTLESS = frozenset({"resource", "variant", "shape"})  # handles, and sizes that are no tensor


# Each name's width, where it is a plain number: `float8_e4m3fn`, `quint4`, `complex64`.
_SCALAR = re.compile(r"(?:b?float|q?u?int|complex|tf|mxint)(\d{1,3})(?:_\w+)?")


class Block(NamedTuple):
    """The least run of elements that is stored whole. Only block-quantized types have more than one."""

    elements: int
    bits: int  # with the block's own scales


# GGML's block quantizations. The number in such a name is only nominal: `q4_k` takes 4.5 bits an element.
_BLOCKS = {
    name: Block(elements, 8 * size)
    for name, elements, size in (
        ("q4_0", 32, 18),
        ("q4_1", 32, 20),
        ("q5_0", 32, 22),
        ("q5_1", 32, 24),
        ("q8_0", 32, 34),
        ("q2_k", 256, 84),
        ("q3_k", 256, 110),
        ("q4_k", 256, 144),
        ("q5_k", 256, 176),
        ("q6_k", 256, 210),
        ("mxfp4", 32, 17),
    )
}


@lru_cache(maxsize=256)
def block(dtype: str | None) -> Block | None:
    """None for text and for an unknown dtype."""
    if dtype in _WEIGHTLESS:
        return Block(1, 0)
    if dtype == "bool":
        return Block(1, 8)
    width = _SCALAR.fullmatch(dtype or "")
    return Block(1, int(width[1])) if width else _BLOCKS.get(dtype or "")


def bits(dtype: str | None) -> int | None:
    """Of one element, if it can be stored by itself."""
    found = block(dtype)
    return found.bits if found and found.elements == 1 else None


def byte_count(dtype: str | None, elements: int) -> int | None:
    """Elements narrower than a byte are packed."""
    found = block(dtype)
    return None if found is None else (-(-elements // found.elements) * found.bits + 7) // 8


def is_integer(dtype: str | None) -> bool:
    return "int" in (dtype or "")


def is_quantized(dtype: str | None) -> bool:
    """Whether its elements are too coarse to stand for real numbers without a scale."""
    return is_integer(dtype) or (dtype != "bool" and 0 < (bits(dtype) or 0) <= 8)
