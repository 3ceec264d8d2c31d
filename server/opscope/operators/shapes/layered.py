"""What the rules share for layers whose sizes are settings, and whose weights follow from those."""

from opscope.operators.shapes.rules import Op
from opscope.operators.shapes.sizes import Size, differ
from opscope.operators.shapes.tensors import Impossible, Shape, Tensor, text, unknown_dims


def floats(*sizes: Size) -> Tensor:
    return Tensor("float32", sizes)


def same(op: Op) -> list[Tensor]:
    return [Tensor(op[0].dtype or "float32", op[0].shape)] * op.output_count


def as_declared(op: Op) -> list[Tensor]:
    return list(op.declared)


def ranked(tensor: Tensor, rank: int) -> Shape:
    """The shape of an operand that must have this rank."""
    return unknown_dims(rank) if tensor.shape is None else tensor.shape


def listed(op: Op, name: str, *default: int) -> tuple[int, ...]:
    """A setting that may be given once, or several times."""
    if isinstance(op.attributes.get(name), int):
        return (op.integer(name),)
    return op.integers(name, default)


def check_width(data: Tensor, found: Size, wanted: Size, noun: str) -> None:
    if differ(found, wanted):
        message = f"The layer takes {wanted} {noun}, but {text(data.dims)} has {found}."
        raise Impossible("impossible-operand", message)


def alike(op: Op) -> Tensor:
    """For arithmetic that does not broadcast."""
    shapes = [operand.shape for operand in op.operands if operand.shape is not None]
    for shape in shapes[1:]:
        if len(shape) != len(shapes[0]) or any(map(differ, shape, shapes[0])):
            message = f"{text(shapes[0])} and {text(shape)} must have the same shape."
            raise Impossible("impossible-broadcast", message)
    return Tensor("float32", shapes[0] if shapes else None)
