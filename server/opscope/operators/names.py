"""What an operator's name tells, in whichever set it is."""

import re
from functools import lru_cache

_LOOKUPS = re.compile(r"gather|scatter|embedding_lookup", re.IGNORECASE)
_CHOICES = re.compile(r"where|select(_?v2)?$|masked_?fill|pad|scatter|index_put", re.IGNORECASE)
_COMPARISONS = re.compile(r"equal|is_?nan|nan_to_num|aten\.(eq|ne)\.", re.IGNORECASE)


@lru_cache(maxsize=1024)
def looks_up(op: str) -> bool:
    """Whether one of its operands holds indices into another."""
    return _LOOKUPS.search(op) is not None


def may_pass_over(op: str, slot: int) -> bool:
    """Whether this operand is only compared, or only reaches the result where a condition or place says."""
    return bool(_COMPARISONS.search(op) or (slot and _CHOICES.search(op)))


def takes_only_the_type(op: str, slot: int) -> bool:
    return (op, slot) == ("CastLike", 1) or (slot == 0 and op != "CastLike" and "like" in op.lower())
