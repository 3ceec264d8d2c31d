"""Inputs that hold tensors: sequences, and optional values."""

import re
from typing import NamedTuple

from opscope.ir import ReadError, TensorType, Value
from opscope.parsing.assembly import quoted

MADE_LENGTH = 2  # of a sequence that is made from the seed

_TYPE = re.compile(r"(optional<)?(sequence<)?(\w+)(?:\[(.*)\])?>+", re.DOTALL)


class Container(NamedTuple):
    is_optional: bool
    is_sequence: bool
    element: TensorType


def of(value: Value) -> Container | None:
    """None for a tensor. Raises ReadError for what cannot be fed, such as a map."""
    if not (text := value.type.container):
        return None
    if not (match := _TYPE.fullmatch(text)):
        raise ReadError(f"the input {quoted(value.name)} is a {text}, which cannot be fed")
    sizes = None if match[4] is None else filter(None, match[4].split(","))
    shape = None if sizes is None else tuple(int(s) if s.isdecimal() else s for s in sizes)
    return Container(bool(match[1]), bool(match[2]), TensorType(match[3], shape))
