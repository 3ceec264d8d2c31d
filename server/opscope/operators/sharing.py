"""Which operators share their operand's memory, and which keep state between runs."""

import re
from enum import Enum, auto
from typing import NamedTuple


class Sharing(Enum):
    """How an operator's results lie in the memory of its first operand."""

    NONE = auto()
    VIEW = auto()  # the first result does
    STRIDED = auto()  # all do, and no longer as one run of elements
    UNLESS_STRIDED = auto()  # a view, but of a strided operand a copy
    UNLESS_CONVERTED = auto()  # a view, but in another dtype a copy
    IN_PLACE = auto()  # it overwrites the operand, and returns it
    FORWARDED = auto()  # plumbing: its results are its operands


class FusedCache(NamedTuple):
    """The results after the first continue the operands in `slots`, one for one."""

    slots: tuple[int, ...]
    in_place: bool = False  # the operands are the cache, whether or not it returns them


def sharing_table(**ops: str) -> dict[str, Sharing]:
    return {op: Sharing[name.upper()] for name, listed in ops.items() for op in listed.split()}


_UPDATES = re.compile(r"scatter|update_?slice|index_(copy|put)", re.IGNORECASE)


def updates(op: str) -> bool:
    """Whether it gives one operand with parts replaced by another."""
    return bool(_UPDATES.search(op))
