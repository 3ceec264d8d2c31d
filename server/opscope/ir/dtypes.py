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
        ("q1_0", 128, 18),
        ("q2_0", 64, 18),
        ("q4_0", 32, 18),
        ("q4_1", 32, 20),
        ("q5_0", 32, 22),
        ("q5_1", 32, 24),
        ("q8_0", 32, 34),
        ("q8_1", 32, 36),
        ("q2_k", 256, 84),
        ("q3_k", 256, 110),
        ("q4_k", 256, 144),
        ("q5_k", 256, 176),
        ("q6_k", 256, 210),
        ("q8_k", 256, 292),
        ("iq1_s", 256, 50),
        ("iq1_m", 256, 56),
        ("iq2_xxs", 256, 66),
        ("iq2_xs", 256, 74),
        ("iq2_s", 256, 82),
        ("iq3_xxs", 256, 98),
        ("iq3_s", 256, 110),
        ("iq4_nl", 32, 18),
        ("iq4_xs", 256, 136),
        ("tq1_0", 256, 54),
        ("tq2_0", 256, 66),
        ("mxfp4", 32, 17),
        ("nvfp4", 64, 36),
        # The same blocks, in an order that suits one processor:
        *((f"{name}_{order}", 32, 18) for name in ("q4_0", "iq4_nl") for order in ("4_4", "4_8", "8_8")),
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


def is_in_blocks(dtype: str | None) -> bool:
    """Such a type holds its own scales, so its values are real numbers."""
    return dtype in _BLOCKS


def is_integer(dtype: str | None) -> bool:
    return "int" in (dtype or "")


def is_quantized(dtype: str | None) -> bool:
    """Whether its elements are too coarse to stand for real numbers without a scale."""
    return is_integer(dtype) or (dtype != "bool" and 0 < (bits(dtype) or 0) <= 8)
