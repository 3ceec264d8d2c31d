"""Declared types as tensors, and what is shown where they meet inferred ones."""

import re
from collections.abc import Container, Mapping
from typing import NamedTuple

from opscope import ir
from opscope.operators.shapes import NOTHING, UNKNOWN, Size, Tensor, formulas
from opscope.operators.shapes.sizes import differ, is_known, symbols_in, written
from opscope.operators.shapes.tensors import small_count

_CONTAINER = re.compile(r"((?:(?:sequence|optional)<){1,4})(\w+|\?)(?:\[([^<>]*)\])?>+")
_WHOLE_NUMBERS = re.compile(r"[\[\]\d, -]+|true|false", re.ASCII)
_SIZE = re.compile(r"[0-9]{1,18}")
_COMMA = re.compile(r",(?![^(]*\))")


class Known(NamedTuple):
    type: ir.TensorType  # to show
    inferred: bool  # some of `type` was worked out, not declared
    tensor: Tensor  # to calculate with


def shown(tensor: Tensor) -> ir.TensorType:
    shape = None if tensor.shape is None else tuple(map(written, tensor.shape))
    if tensor.container is None:
        return ir.TensorType(tensor.dtype, shape)
    if "<" in tensor.container:  # such as a map, which stays as it was declared
        return ir.TensorType(container=tensor.container)
    text = tensor.dtype or "?"
    if shape is not None:
        text += f"[{','.join('?' if dim is None else str(dim) for dim in shape)}]"
    for kind in reversed(tensor.container.split()):
        text = f"{kind}<{text}>"
    return ir.TensorType(container=text)


class Declarations:
    def __init__(
        self, symbols: Container[str], dims: Mapping[str, int], given: Mapping[ir.Value, ir.TensorType]
    ) -> None:
        self._given = given  # the types of inputs that the user has given a shape
        self._symbols = symbols  # of the model's inputs
        self._dims = dims
        self._known: dict[tuple[ir.TensorType, bool, tuple[int | float, ...] | None], Known] = {}

    def known(self, value: ir.Value) -> Known:
        """A value as the file has it, with the bound symbols put in."""
        data = None if value.data and value.data.feedable else value.data
        values = None if data is None else data.values
        if data is not None and values is None:
            values = _previewed(data.preview, value.type.dtype)
        stated = self._given.get(value, value.type)
        key = stated, value.inferred, values
        known = self._known.get(key)
        if known is None:
            tensor = _tensor(stated, self._dims)
            type = stated if stated.container else self._spelled(stated, tensor)
            if values is not None and small_count(tensor.shape) == len(values):
                tensor = Tensor(tensor.dtype, tensor.shape, tuple(values))
            known = self._known[key] = Known(type, value.inferred, tensor)
        return known

    def _spelled(self, type: ir.TensorType, tensor: Tensor) -> ir.TensorType:
        """Formulas that no binding touches keep the file's spelling."""
        if type.shape is None:
            return type
        return ir.TensorType(
            type.dtype,
            tuple(
                dim
                if not isinstance(size, int) and is_known(size) and size == formulas.parse(dim, {})
                else written(size)
                for dim, size in zip(type.shape, tensor.dims, strict=True)
            ),
        )

    def merge(self, declared: Known, found: Tensor, outermost: bool) -> Known:
        """What was inferred wins. A declared dtype is still shown, and so is a number beside a formula."""
        said = declared.tensor
        if said == NOTHING:
            return Known(shown(found), found != NOTHING, found)
        if found == NOTHING:
            found = Tensor(container=said.container)
        if found.container != said.container:
            return declared
        shape, visible = found.shape, said.shape
        if shape is None:
            shape = visible and tuple(self._trusted(size, UNKNOWN, outermost) for size in visible)
        elif visible is None or len(visible) != len(shape):
            visible = shape
        else:
            pairs = list(zip(visible, shape, strict=True))
            shape = tuple(b if is_known(b) else self._trusted(a, b, outermost) for a, b in pairs)
            visible = tuple(
                b if differ(a, b) or (is_known(b) and not isinstance(a, int)) else a for a, b in pairs
            )
        values = said.values if found.values is None and shape == said.shape else found.values
        tensor = Tensor(found.dtype or said.dtype, shape, values, found.container, found.items, found.extent)
        dtype = said.dtype or found.dtype
        if dtype == said.dtype and visible == said.shape:
            return Known(declared.type, declared.inferred, tensor)
        type = shown(Tensor(dtype, visible, container=said.container))
        return Known(type, declared.inferred or type != declared.type, tensor)

    def _trusted(self, declared: Size, otherwise: Size, outermost: bool) -> Size:
        """A body's own symbols may mean another size in each call or round."""
        if declared is UNKNOWN:
            return otherwise
        return (
            declared
            if outermost or all(name in self._symbols for name in symbols_in(declared))
            else otherwise
        )


def contradiction(declared: Tensor, found: Tensor) -> str | None:
    """The code of the finding, if the two cannot both be true."""
    if declared.container != found.container:
        return None
    if declared.dtype and found.dtype and declared.dtype != found.dtype:
        return "dtype-mismatch"
    a, b = declared.shape, found.shape
    if a is not None and b is not None and (len(a) != len(b) or any(map(differ, a, b))):
        return "shape-mismatch"
    return None


def _previewed(preview: str | None, dtype: str | None) -> tuple[int, ...] | None:
    """Some readers keep a constant's axes or sizes only as text."""
    if preview is None or dtype == "string" or not _WHOLE_NUMBERS.fullmatch(preview):
        return None
    return tuple(map(int, re.findall(r"-?\d+", preview.replace("true", "1").replace("false", "0"))))


def _tensor(type: ir.TensorType, dims: Mapping[str, int]) -> Tensor:
    if type.container is None:
        shape = None if type.shape is None else tuple(formulas.parse(dim, dims) for dim in type.shape)
        return Tensor(type.dtype, shape)
    match = _CONTAINER.fullmatch(type.container)
    if match is None:
        return Tensor(container=type.container if "<" in type.container else f"{type.container}<>")
    kinds, dtype, listed = match.groups()
    sizes = [int(dim) if _SIZE.fullmatch(dim) else dim for dim in _COMMA.split(listed or "") if dim]
    shape = None if listed is None else tuple(formulas.parse(dim, dims) for dim in sizes)
    return Tensor(None if dtype == "?" else dtype, shape, container=" ".join(kinds.split("<")[:-1]))
