"""How many bytes tensors take."""

from functools import lru_cache

from opscope.analysis.shapes import UNKNOWN, Size, product
from opscope.ir.dtypes import bits
from opscope.operators.shapes import Shape


@lru_cache(maxsize=4096)
def tensor_bytes(dtype: str | None, shape: Shape | None) -> Size:
    """Elements narrower than a byte are packed."""
    width = bits(dtype)
    if width == 0:
        return 0
    if width is None or shape is None:
        return UNKNOWN
    return (product(shape) * width + 7) // 8
