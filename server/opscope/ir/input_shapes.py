"""Shapes that a user gives to inputs.

They travel among the sizes of symbols, as `x.ndim` and `x.shape[0]`. So whatever passes on, caches or
compares those sizes does the same for shapes.
"""

import re
from collections.abc import Mapping

Shape = tuple[int | None, ...]  # None leaves a size open

MAX_RANK = 32
_RANK = ".ndim"
_SEPARATOR = re.compile(r"\s*[,x×*，]\s*|\s+", re.IGNORECASE)
_SIZE = re.compile(r"[0-9]{1,12}|\?|-1|None")


def parse(text: str) -> tuple[str, Shape]:
    """`x=1,3,224,224`, also with brackets or `×`. Without a name, it is for the model's only input."""
    name, _, written = (part.strip() for part in text.rpartition("="))
    inner = written.strip("[]() ,")
    sizes = _SEPARATOR.split(inner) if inner else []
    if not written or len(sizes) > MAX_RANK or not all(map(_SIZE.fullmatch, sizes)):
        raise ValueError(f"{text!r:.200} is not an input's name and its sizes, such as x=1,3,224,224")
    return name, tuple(int(size) if size.isdecimal() else None for size in sizes)


def text_of(shape: tuple[int | str | None, ...]) -> str:
    return ",".join(str(size) if isinstance(size, int) else "?" for size in shape) or "[]"


def as_dims(shapes: Mapping[str, Shape]) -> dict[str, int]:
    dims = {name + _RANK: len(shape) for name, shape in shapes.items()}
    for name, shape in shapes.items():
        dims |= {f"{name}.shape[{axis}]": size for axis, size in enumerate(shape) if size is not None}
    return dims


def split(dims: Mapping[str, int]) -> tuple[dict[str, int], dict[str, Shape]]:
    """The sizes of symbols, and the shapes."""
    ranks = {key.removesuffix(_RANK): rank for key, rank in dims.items() if key.endswith(_RANK)}
    shapes = {
        name: tuple(dims.get(f"{name}.shape[{axis}]") for axis in range(rank))
        for name, rank in ranks.items()
        if rank <= MAX_RANK
    }
    taken = as_dims(shapes)
    return {name: size for name, size in dims.items() if name not in taken}, shapes


def merged(earlier: Mapping[str, int], later: Mapping[str, int]) -> dict[str, int]:
    """A later shape replaces an earlier one whole."""
    (sizes, shapes), (more_sizes, more_shapes) = split(earlier), split(later)
    return sizes | more_sizes | as_dims(shapes | more_shapes)
