"""What a runtime refuses in one operator, beyond what its shape rule notices.

A check raises `Impossible`. Like a rule, it runs once for operators of one type, attributes and operands.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress

from opscope.operators.shapes import Impossible, Op, Size, Tensor, Unknown
from opscope.operators.shapes.sizes import differ
from opscope.operators.shapes.tensors import text

Check = Callable[[Op], None]


class Checks:
    """An operator may have several. One that raises `Unknown` leaves the others to run."""

    def __init__(self) -> None:
        self._by_type: dict[tuple[str, str], list[Check]] = {}

    def __call__(self, types: str, domain: str = "") -> Callable[[Check], Check]:
        def register(check: Check) -> Check:
            for type in types.split():
                self._by_type.setdefault((domain, type), []).append(check)
            return check

        return register

    def run(self, op: Op) -> None:
        for check in self._by_type.get((op.domain, op.type), ()):
            with suppress(Unknown):
                check(op)


def require(holds: object, message: str) -> None:
    if not holds:
        raise Impossible("impossible-operand", message)


def may_equal(shape: Sequence[Size], wanted: Sequence[Size]) -> bool:
    return len(shape) == len(wanted) and not any(map(differ, shape, wanted))


def may_be_single(tensor: Tensor) -> bool:
    """Runtimes take a vector of one element for a scalar."""
    return tensor.shape in (None, ()) or may_equal(tensor.dims, (1,))


def check_indices(indices: Tensor, data: Tensor, axis: int, *, wraps: bool = True) -> None:
    """`wraps` lets a negative index count from the end."""
    size = data.dims[axis]
    for index in indices.extremes():
        if isinstance(size, int) and not -size * wraps <= index < size:
            message = f"Index {index} lies outside axis {axis} of {text(data.dims)}."
            raise Impossible("index-out-of-range", message)


def check_coordinates(indices: Tensor, data: Tensor, first_axis: int = 0, *, wraps: bool = True) -> None:
    """The last axis of `indices` has an index for each of several axes of `data`."""
    depth = indices.dims[-1] if indices.dims else None
    if not isinstance(depth, int):
        return
    require(first_axis + depth <= data.rank, f"{text(data.dims)} has too few axes for {depth} indices.")
    for at in range(depth) if indices.values else ():
        column = Tensor(values=(indices.values or ())[at::depth])
        check_indices(column, data, first_axis + at, wraps=wraps)
    if depth == 1:
        check_indices(indices, data, first_axis, wraps=wraps)
