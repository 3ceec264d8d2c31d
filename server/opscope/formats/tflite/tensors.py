"""A TFLite tensor's type, quantization and data."""

from collections.abc import Iterable
from typing import NamedTuple

from opscope.formats.tflite import schema
from opscope.ir import Dim, Json, TensorType, Value, Weight
from opscope.parsing import flat_tables, stored, values

_SHAPE, _TYPE, _BUFFER, _NAME, _QUANTIZATION, _IS_VARIABLE, _SPARSITY, _SIGNATURE, _HAS_RANK = range(9)
_EXTERNAL_BUFFER = 10
_MIN, _MAX, _SCALE, _ZERO_POINT, _DETAILS_TAG, _DETAILS, _AXIS = range(7)
_BLOCKWISE = 2
_AXES = 2  # of a sparsity
_SEGMENTS_TAG, _INDICES_TAG = 2, 4  # of one of its axes
_INDEX_WIDTHS = {1: 4, 2: 2, 3: 1}  # by tag


class Storage:
    """Where each buffer's bytes lie: inside the FlatBuffer or, in a large model, after it."""

    def __init__(self, buffer: flat_tables.Buffer, tables: Iterable[flat_tables.Table]) -> None:
        self.data = buffer.data
        self._spans = []
        for table in tables:
            offset = table.number(1, "Q")  # 1 is the writer's placeholder
            span = (offset, table.number(2, "Q")) if offset > 1 else table.span(0)
            buffer.check(*span)
            self._spans.append(span)

    def span(self, index: int) -> tuple[int, int]:
        return self._spans[index] if index < len(self._spans) else (0, 0)


class Quantization(NamedTuple):
    scales: list[float]
    zero_points: list[int]
    axis: int

    def attributes(self) -> dict[str, Json]:
        scales = values.items(self.scales, values.float32)
        zero_points = values.items(self.zero_points, values.integer)
        if len(scales) == 1:
            return {"scale": scales[0], "zero_point": zero_points[0]}
        return {"scale": scales, "zero_point": zero_points, "quantized_dimension": self.axis}

    def misfit(self, shape: tuple[Dim, ...] | None) -> str | None:
        """Why the interpreter refuses it for a tensor of this shape."""
        count = len(self.scales)
        if len(self.zero_points) not in (1, count):
            return f"has {count:,} scales and {len(self.zero_points):,} zero points"
        if count == 1 or not shape:
            return None
        axis = 0 if len(shape) == 1 else self.axis  # a depthwise convolution's bias may name its filter's
        if not 0 <= axis < len(shape):
            return f"has {count:,} scales along axis {axis}, which it lacks"
        differs = isinstance(shape[axis], int) and shape[axis] != count
        return f"has {count:,} scales, but its axis {axis} has {shape[axis]} channels" if differs else None

    def text(self) -> str:
        """What a stored number q means. With several scales, only their range."""
        if len(self.scales) > 1:
            least, most = values.float32(min(self.scales)), values.float32(max(self.scales))
            return f"{len(self.scales):,} scales along axis {self.axis}, from {least} to {most}"
        scale, zero = values.float32(self.scales[0]), self.zero_points[0]
        return f"{scale} × (q {'+' if zero < 0 else '−'} {abs(zero)})" if zero else f"{scale} × q"

    def in_full(self) -> str:
        return self.text() if len(self.scales) == 1 else f"{self.text()}: {self.scales}, {self.zero_points}"


class Tensor:
    def __init__(self, table: flat_tables.Table, storage: Storage, states_rank: bool) -> None:
        """`states_rank` is false of a file from before `has_rank`, in which an empty shape is a scalar."""
        self.is_variable = table.number(_IS_VARIABLE, "?")
        self.is_sparse = table.has(_SPARSITY)
        start, length = storage.span(table.number(_BUFFER, "I"))
        type = _type(table, is_ranked=not states_rank or bool(length))
        self.value = Value(table.string(_NAME), type)
        parameters = table.table(_QUANTIZATION)
        self.quantization = _quantization(parameters) if parameters else None
        self.block_tensors: list[int] = []  # those that hold its scales and zero points
        self.block_size = 0
        details_tag = parameters.number(_DETAILS_TAG, "B") if parameters else 0
        self.has_unknown_quantization = details_tag not in (0, _BLOCKWISE)
        if parameters and details_tag == _BLOCKWISE:
            details = parameters.table(_DETAILS)
            self.block_tensors = [details.number(slot, "i") for slot in (0, 1)] if details else []
            self.block_size = details.number(2, "i") if details else 0
        if length and self.is_sparse:
            self.value.data = Weight(storage=str(start), stored_bytes=length + _index_bytes(table))
        elif length:
            self.value.data = Weight(self._preview(storage, start, length), start, length)
        elif external := table.number(_EXTERNAL_BUFFER, "I"):
            self.value.data = Weight(storage=f"external {external}")
        elif self.is_variable or 0 in (type.shape or ()):
            self.value.data = Weight(purpose="fixed", stored_bytes=0)  # a state, which starts as zeros

    def _preview(self, storage: Storage, start: int, length: int) -> str | None:
        """A quantized tensor shows the numbers that it stands for."""
        type, quantization = self.value.type, self.quantization
        if length > stored.MAX_SMALL_BYTES or self.block_size or not values.worth_previewing(type):
            return None
        elements = stored.elements(type, storage.data[start : start + length])
        if elements and quantization and "int" in (type.dtype or ""):
            if len(quantization.scales) > 1:
                return None
            scale, zero = quantization.scales[0], quantization.zero_points[0]
            elements = [values.float64(float(f"{scale * (int(q) - zero):.6g}")) for q in elements]
        return values.preview(type, elements)

    def attributes(self) -> dict[str, Json]:
        found = self.quantization.attributes() if self.quantization else {}
        traits = {"block_size": self.block_size, "sparse": self.is_sparse, "is_variable": self.is_variable}
        return found | {name: value for name, value in traits.items() if value}


def states_rank(tables: Iterable[flat_tables.Table]) -> bool:
    return any(table.has(_HAS_RANK) for table in tables)


def _index_bytes(tensor: flat_tables.Table) -> int:
    """Of the arrays that say where a sparse tensor's values belong."""
    sparsity = tensor.table(_SPARSITY)
    return sum(
        array.span(0, width)[1] * width
        for axis in (sparsity.tables(_AXES) if sparsity else ())
        for tag in (_SEGMENTS_TAG, _INDICES_TAG)
        if (array := axis.table(tag + 1)) and (width := _INDEX_WIDTHS.get(axis.number(tag, "B")))
    )


def _type(table: flat_tables.Table, is_ranked: bool) -> TensorType:
    number = table.number(_TYPE, "B")
    dtype = schema.TYPES[number] if number < len(schema.TYPES) else None
    if dtype in ("resource", "variant"):
        return TensorType(container=dtype)
    sizes = table.numbers(_SIGNATURE, "i") or table.numbers(_SHAPE, "i")
    if not (sizes or is_ranked or table.number(_HAS_RANK, "?")):
        return TensorType(dtype)
    return TensorType(dtype, tuple(size if size >= 0 else None for size in sizes))


def _quantization(table: flat_tables.Table) -> Quantization | None:
    scales = table.numbers(_SCALE, "f")
    if not scales:
        return None
    return Quantization(scales, table.numbers(_ZERO_POINT, "q") or [0], table.number(_AXIS, "i"))
