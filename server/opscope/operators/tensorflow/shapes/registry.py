"""The list of rules, what they all have in common, and readers of operands and attributes."""

import dataclasses
from collections.abc import Callable
from typing import TypeVar

from opscope.ir import Json
from opscope.operators.shapes import (
    NOTHING,
    UNKNOWN,
    Impossible,
    Op,
    Result,
    Rule,
    Rules,
    Shape,
    Tensor,
    Unknown,
    elements,
)
from opscope.operators.tensorflow.shapes import handles

RULES = Rules()

_R = TypeVar("_R", bound=Rule)
_DEFAULT_DTYPES: dict[str, list[str]] = {}


def rule(types: str, dtypes: str = "") -> Callable[[_R], _R]:
    """A decorator. `dtypes` are those of the results if the file does not say: it may leave out defaults."""

    def register(function: _R) -> _R:
        RULES(types)(lambda op: _apply(function, op))
        _DEFAULT_DTYPES.update(dict.fromkeys(types.split(), dtypes.split()))
        return function

    return register


def like(types: str, *slots: int, dtypes: str = "") -> None:
    """For operators whose results each have the shape of one operand."""
    rule(types, dtypes)(lambda op: [op[slot].like() for slot in slots])


def fixed(types: str, *shapes: Shape, dtypes: str = "") -> None:
    rule(types, dtypes)(lambda _: [Tensor(None, shape) for shape in shapes])


def _dtypes(op: Op) -> list[str | None]:
    defaults = dict(enumerate(_DEFAULT_DTYPES.get(op.type, ())))
    return [said.dtype or defaults.get(port) for port, said in enumerate(op.declared)]


RULES.dtypes = _dtypes


def _apply(function: Rule, op: Op) -> Result:
    if any(tensor.container for tensor in op.operands):
        op = dataclasses.replace(op, inputs=[tensor and handles.plain(tensor) for tensor in op.inputs])
    is_dead = not op.type.endswith("Merge") and any(map(handles.is_dead, op.operands))
    try:
        result = function(op)
    except (Impossible, Unknown):
        if not is_dead:
            raise
        result = []
    given = [result] if isinstance(result, Tensor) else list(result)
    given += [NOTHING] * (op.output_count - len(given))
    results = list(map(_typed, given, _dtypes(op)))
    return list(map(handles.dead, results)) if is_dead else results


def _typed(tensor: Tensor, dtype: str | None) -> Tensor:
    """A node's attributes decide the dtypes of its results, and the reader has applied them."""
    if dtype is None or dtype == tensor.dtype:
        return tensor
    if tensor.dtype is None:
        return Tensor(dtype, tensor.shape, tensor.values, items=tensor.items)
    return handles.holding(tensor) if dtype == "resource" else elements.cast(tensor, dtype)


def check_dtypes(op: Op) -> None:
    """For operators whose operands must all be of the type `T`."""
    wanted = op.attributes.get("T")
    if isinstance(wanted, str) and wanted.isidentifier() and wanted != "unknown":
        for operand in op.operands:
            if operand.dtype not in (None, wanted):
                message = f"{op.type} is declared for {wanted}, but one of its operands is {operand.dtype}."
                raise Impossible("dtype-mismatch", message)


def number(tensor: Tensor) -> int:
    """An axis or count that is given as an operand."""
    size = tensor.size()
    if not isinstance(size, int):
        raise Unknown
    return size


def listed_shape(written: Json) -> Shape | None:
    """From an attribute."""
    if not isinstance(written, list) or any(isinstance(size, str) for size in written):
        return None
    return tuple(size if isinstance(size, int) and size >= 0 else UNKNOWN for size in written)


def listed_shapes(op: Op, name: str) -> list[Shape | None]:
    """From an attribute that has one for each result."""
    written = op.attributes.get(name)
    if not isinstance(written, list) or len(written) != op.output_count:
        return [None] * op.output_count
    return list(map(listed_shape, written))


def of_rank(tensor: Tensor, rank: int) -> Shape:
    """The shape of an operand that must have this rank."""
    if tensor.shape is None:
        return (UNKNOWN,) * rank
    if len(tensor.shape) != rank:
        raise Unknown
    return tensor.shape


def channel_axis(op: Op) -> int:
    layout = op.string("data_format", "NHWC")
    if layout in ("NCHW", "NCDHW", "CHANNELS_FIRST"):
        return 1
    if layout in ("NHWC", "NDHWC", "CHANNELS_LAST"):
        return -1
    raise Unknown
