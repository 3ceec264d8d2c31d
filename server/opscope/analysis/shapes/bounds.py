"""Drops from a tensor what the engine must not carry further."""

from opscope.operators.shapes import UNKNOWN, Expr, Size, Tensor
from opscope.operators.shapes.tensors import MAX_RANK, MAX_VALUES, small_count

MAX_FORMULA_CHARACTERS = 160


def bounded(tensor: Tensor) -> Tensor:
    """Without what is too large to follow, or cannot be true."""
    shape, values, items = tensor.shape, tensor.values, tensor.items
    if shape is not None:
        shape = tuple(map(_bounded_size, shape)) if len(shape) <= MAX_RANK else None
    if values is not None and (
        small_count(shape) != len(values) or (values and all(v is UNKNOWN for v in values))
    ):
        values = None
    if items is not None and len(items) > MAX_VALUES:
        items = None
    return Tensor(tensor.dtype, shape, values, tensor.container, items, tensor.extent)


def _bounded_size(size: Size) -> Size:
    if isinstance(size, Expr):
        return size if len(size.text) <= MAX_FORMULA_CHARACTERS else UNKNOWN
    return size if isinstance(size, int) and 0 <= size < 2**63 else UNKNOWN


def forgetting(tensor: Tensor, newest: int) -> Tensor:
    """Without the nameless sizes that are newer than `newest`."""
    return Tensor(
        tensor.dtype,
        tensor.shape and tuple(UNKNOWN if _is_newer(size, newest) else size for size in tensor.shape),
        tensor.values and tuple(UNKNOWN if _is_newer(value, newest) else value for value in tensor.values),
        tensor.container,
        tensor.items and tuple(forgetting(item, newest) for item in tensor.items),
    )


def _is_newer(size: Size | float, newest: int) -> bool:
    return isinstance(size, Expr) and size.serial > newest
