"""The shape of an Einstein sum."""

from collections.abc import Sequence

from opscope.operators.shapes import common
from opscope.operators.shapes.tensors import Shape, Unknown, unknown_dims


def einsum(equation: str, shapes: Sequence[Shape | None]) -> Shape:
    given, arrow, wanted = equation.replace(" ", "").replace("...", ".").partition("->")
    sizes: dict[str, Shape] = {".": ()}
    for term, shape in zip(given.split(","), shapes, strict=True):
        if shape is None:
            if "." in term:
                raise Unknown
            shape = unknown_dims(len(term))
        spare = len(shape) - len(term) + 1
        if spare < 0 or ("." not in term and spare != 1):
            raise Unknown
        for letter in term:
            width = spare if letter == "." else 1
            sizes[letter] = common.broadcast(sizes.get(letter, ()), shape[:width])
            shape = shape[width:]
    if not arrow:
        wanted = "".join(sorted(letter for letter in sizes if letter == "." or given.count(letter) == 1))
    return tuple(size for letter in wanted for size in sizes[letter])
