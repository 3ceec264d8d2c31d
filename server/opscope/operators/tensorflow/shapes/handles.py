"""Scalars that stand for more: variables' handles, tensor lists, and values on a branch that is not taken.

TensorFlow declares these as plain scalars, so what they hold travels in `Tensor.items`.
"""

import re

from msgspec.structs import replace

from opscope.operators.shapes import NOTHING, UNKNOWN, Shape, Tensor, common
from opscope.operators.shapes.sizes import differ
from opscope.operators.shapes.tensors import either

_DECLARED_HANDLE = re.compile(r"resource<(\w*)\??(?:\[([\d?,]*)\])?>")
_DEAD = (Tensor("dead"),)


def holding(held: Tensor) -> Tensor:
    return Tensor("resource", (), items=(held.like(),))


def held(handle: Tensor) -> Tensor:
    """A variable's value. In the graph that opens first, a captured variable has that type itself."""
    if handle.dtype != "resource":
        return handle.like()
    return handle.items[0] if handle.items else NOTHING


def plain(tensor: Tensor) -> Tensor:
    """With a handle that the reader describes in words as one that `held` can open."""
    if tensor.container is None:
        return tensor
    match = _DECLARED_HANDLE.fullmatch(tensor.container)
    if match is None:
        return NOTHING
    dtype, sizes = match.groups()
    if sizes is None:
        return holding(Tensor(dtype or None))
    shape = tuple(int(size) if size.isdecimal() else UNKNOWN for size in sizes.split(",") if size)
    return holding(Tensor(dtype or None, shape))


def passed_as(tensor: Tensor, dtype: str | None) -> Tensor:
    """A captured variable is a handle again wherever one is expected."""
    return holding(tensor) if dtype == "resource" and tensor.dtype not in (None, dtype) else tensor


def dead(tensor: Tensor) -> Tensor:
    """Marked as never computed, so that nothing it meets is held against the model."""
    return tensor if tensor.dtype == "resource" and tensor.items else replace(tensor, items=_DEAD)


def is_dead(tensor: Tensor) -> bool:
    return tensor.items == _DEAD


def joined(a: Tensor, b: Tensor) -> Tensor:
    """`either`, which also looks inside. An item that only one has is a list's first member."""
    if a == b or not (a.items and b.items) or is_dead(a) or is_dead(b):
        return either(a, b)
    extra = a.items[len(b.items) :] + b.items[len(a.items) :]
    return replace(either(a, b), items=(*map(joined, a.items, b.items), *extra))


def refined(a: Shape | None, b: Shape | None) -> Shape | None:
    """From two descriptions of one shape. If they conflict, neither is trusted."""
    if a is None or b is None:
        return b if a is None else a
    if len(a) != len(b) or any(map(differ, a, b)):
        return None
    return tuple(map(common.clearest, a, b))
