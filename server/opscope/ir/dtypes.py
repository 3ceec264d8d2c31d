"""What a dtype's name says about its elements."""

import re
from functools import lru_cache

_WEIGHTLESS = frozenset({"resource", "variant", "shape"})  # handles, and TOSA's sizes


@lru_cache(maxsize=256)
def bits(dtype: str | None) -> int | None:
    """Of one element; None for text and for an unknown dtype."""
    if dtype in _WEIGHTLESS:
        return 0
    if dtype == "bool":
        return 8
    width = re.search(r"\d{1,3}", dtype or "")
    return int(width[0]) if width else None


def is_integer(dtype: str | None) -> bool:
    return "int" in (dtype or "")


def is_quantized(dtype: str | None) -> bool:
    """Whether its elements are too coarse to stand for real numbers without a scale."""
    return is_integer(dtype) or (dtype != "bool" and 0 < (bits(dtype) or 0) <= 8)
