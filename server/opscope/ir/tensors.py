"""Tensors: their types, the values that flow on edges, and where constant data lies."""

from typing import Any, Literal

from msgspec import Struct

Dim = int | str | None  # a size, a symbol or expression, or unknown
# What a file says a stored tensor is. A "parameter" is one even if nothing reads it, and a "variable" is one
# if the computation reads it. Training does not change a "fixed" tensor, such as a buffer in PyTorch.
# A "scale" serves to decode a quantized parameter.
Purpose = Literal["parameter", "variable", "fixed", "scale"]


class TensorType(Struct, frozen=True, cache_hash=True, gc=False, array_like=True):
    dtype: str | None = None  # NumPy's spelling
    shape: tuple[Dim, ...] | None = None  # None is unknown rank and () a scalar
    container: str | None = None  # what a non-tensor is, such as "sequence<float32[2,3]>"


UNKNOWN = TensorType()


class View(Struct, frozen=True, gc=False, array_like=True):
    """Some of another tensor's elements, in another order. All is counted in elements."""

    offset: int
    sizes: tuple[int, ...]
    strides: tuple[int, ...]


class Published(Struct, frozen=True, gc=False, array_like=True):
    """The tensor that a checkpoint's was converted or packed from, by which it is found in another."""

    name: str  # `*` stands for each index along the first axis, where those were tensors of their own
    shape: tuple[int, ...]
    view: View | None = None  # of that tensor, which gives this one
    shift: float = 0  # what was added to each value


class Weight(Struct, frozen=True, gc=False, array_like=True):
    """Constant data, described and never loaded."""

    preview: str | None = None  # the whole value as short text, when it has only a few elements
    offset: int | None = None  # of its raw little-endian bytes, when the file stores them so
    length: int | None = None
    file: str | None = None  # relative to the model's folder; None is the model's own file
    values: tuple[int | float, ...] | None = None  # of a few finite numbers, flat, for working out shapes
    # The format's own record of the values, for its weight reader alone. Set only under `Source.for_values`.
    record: Any = None
    purpose: Purpose | None = None
    storage: str | None = None  # equal for tensors that are stored once, where `offset` does not show that
    stored_bytes: int | None = None  # where the type does not tell, as for a sparse tensor
    feedable: bool = False  # it is only the default of an input, which a caller may replace
    published: Published | None = None
    # If it looks like an attention mask: how many positions the last one sees, or 0 for all of them.
    reach: int | None = None
    # Whether it hides from the first position all that come after it. False if both ends see all.
    causal: bool | None = None
    is_implied: bool = False  # by a configuration, so that `values` has all of it and no file does


class Value(Struct, eq=False, gc=False, array_like=True):
    """One tensor. Its identity is `(producer, port)`; the name is only a label."""

    name: str  # empty for an output that the file omits
    type: TensorType = UNKNOWN
    data: Weight | None = None
    producer: int = -1  # an index into Model.nodes, or -1 if nothing produces it
    port: int = 0
    inferred: bool = False  # the type was worked out, not declared
