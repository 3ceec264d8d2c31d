"""A pickled tensor: the call that would rebuild it, as a view of some stored bytes."""

import math
import re
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from opscope.ir import ReadError, TensorType, dtypes
from opscope.parsing.pickles import Made, Name

_MAX_RANK = 64
_MAX_ELEMENTS = 2**42
_MAX_WRAPPINGS = 8
_STORAGE_DTYPES = {
    "Double": "float64",
    "Float": "float32",
    "Half": "float16",
    "Long": "int64",
    "Int": "int32",
    "Short": "int16",
    "Char": "int8",
    "Byte": "uint8",
    "Untyped": "uint8",
    "ComplexFloat": "complex64",
    "ComplexDouble": "complex128",
}  # any other is its class's name in lower case
_SEVERAL_IN_A_BYTE = re.compile(r".*x\d")


@dataclass(eq=False)
class Storage:
    """The container fills in where its bytes are."""

    dtype: str
    size: int = 0  # in bytes, as far as the file holds them
    offset: int | None = None  # in the file, if they lie there as they are
    member: str | None = None  # of the zip file
    is_big_endian: bool = False


class Slice(NamedTuple):
    """A storage, from one of its elements on."""

    storage: Storage
    first: int = 0


class Quantization(NamedTuple):
    scales: "float | View"
    zero_points: "int | View"
    axis: int | None = None


@dataclass(frozen=True, eq=False)
class View:
    dtype: str | None
    shape: tuple[int, ...]
    strides: tuple[int, ...] = ()
    storage: Storage | None = None
    start: int = 0  # in bytes
    is_parameter: bool = False  # it is a torch.nn.Parameter
    quantization: Quantization | None = None
    unread: str = ""  # why its values are not read, or else empty
    stored_bytes: int | None = None  # if it has no storage of its own
    inner: Any = None  # the state of a subclass, which holds the tensors that it is made of

    def __post_init__(self) -> None:
        if max(self.count, self.span, self.start) > _MAX_ELEMENTS:
            raise ReadError("a tensor in its pickle is impossibly large")

    @property
    def type(self) -> TensorType:
        return TensorType(self.dtype, self.shape)

    @property
    def count(self) -> int:
        return math.prod(self.shape)

    @property
    def span(self) -> int:
        """The bytes from its first element to its last."""
        steps = zip(self.shape, self.strides, strict=False)
        return self.count and (1 + sum((size - 1) * stride for size, stride in steps)) * item_bytes(
            self.dtype
        )

    @property
    def is_whole(self) -> bool:
        return not self.count or (self.storage is not None and self.start + self.span <= self.storage.size)

    @property
    def is_packed(self) -> bool:
        return bool(_SEVERAL_IN_A_BYTE.fullmatch(self.dtype or ""))

    def is_in_order(self, any_order: bool = False) -> bool:
        """Whether its elements follow each other without gaps, by rows or with its axes in any order."""
        steps = [(stride, size) for size, stride in zip(self.shape, self.strides, strict=False) if size > 1]
        expected = 1
        for stride, size in sorted(steps) if any_order else reversed(steps):
            if stride != expected:
                return False
            expected *= size
        return True

    @property
    def identity(self) -> tuple[Any, ...]:
        """Equal for tied tensors."""
        if self.storage is None:
            return (id(self),)
        return id(self.storage), self.start, self.dtype, self.shape, self.strides


def item_bytes(dtype: str | None) -> int:
    return max((dtypes.bits(dtype) or 8) // 8, 1)


def storage_dtype(kind: Any) -> str:
    if not isinstance(kind, Name):
        raise ReadError("a storage in its pickle has no type")
    stem = kind.name.removesuffix("Storage").lstrip("_")
    return _STORAGE_DTYPES.get(stem, stem.lower())


class Views:
    """Gives the same view for the same record."""

    def __init__(self) -> None:
        self._known: dict[Made, View | None] = {}

    def of(self, item: Any, depth: int = 0) -> View | None:
        """None for what is no tensor."""
        if isinstance(item, View):
            return item
        if not isinstance(item, Made) or item.maker is None or depth > _MAX_WRAPPINGS:
            return None
        if item not in self._known:
            is_torch = item.maker.module.partition(".")[0] == "torch"
            view = self._rebuilt(item.maker.name, item.arguments, depth + 1) if is_torch else None
            self._known[item] = view
        return self._known[item]

    def _rebuilt(self, function: str, arguments: tuple[Any, ...], depth: int) -> View | None:
        match function, arguments[:8]:
            case "_rebuild_tensor" | "_rebuild_tensor_v2", [stored, first, shape, strides, *rest]:
                return _flagged(strided(stored, first, shape, strides), rest[2:3])
            case "_rebuild_tensor_v3", [stored, first, shape, strides, _, _, dtype, *rest]:
                return _flagged(strided(stored, first, shape, strides, _dtype(dtype)), rest)
            case "_rebuild_qtensor", [stored, first, shape, strides, tuple(settings), *_]:
                codes = strided(stored, first, shape, strides)
                return replace(codes, quantization=self._quantization(settings, depth))
            case "_rebuild_parameter" | "_rebuild_parameter_with_state" | "Parameter", [data, *_]:
                inner = self.of(data, depth)
                return inner and replace(inner, is_parameter=True)
            case "_rebuild_from_type" | "_rebuild_from_type_v2", [Name() as maker, _, tuple(given), state]:
                inner = self.of(Made(maker, given), depth)
                return replace(inner, inner=state) if inner and inner.stored_bytes == 0 else inner
            case "_rebuild_device_tensor_from_cpu_tensor", [data, *_]:
                return self.of(data, depth)
            case "_rebuild_meta_tensor_no_storage", [dtype, shape, *_]:
                return View(
                    _dtype(dtype), _sizes(shape), unread="it was saved from the meta device, without values"
                )
            case "_rebuild_device_tensor_from_numpy", [Made(state=(_, shape, *_)), dtype, *_]:
                return View(_dtype(dtype), _sizes(shape), unread="its values are a pickled NumPy array")
            case "_rebuild_wrapper_subclass", [_, dtype, shape, *_]:
                why = "it is of a subclass, which computes its values from the tensors under its name"
                return View(_dtype(dtype), _sizes(shape), unread=why, stored_bytes=0)
            case "_rebuild_sparse_tensor", [_, tuple(data)]:
                parts = [view for part in data[:3] if (view := self.of(part, depth))]
                if 1 < len(parts) < len(data):
                    why, size = "the values of a sparse tensor are not read", sum(part.span for part in parts)
                    return View(parts[-1].dtype, _sizes(data[len(parts)]), unread=why, stored_bytes=size)
        return None

    def _quantization(self, settings: tuple[Any, ...], depth: int) -> Quantization | None:
        match settings:
            case [_, float(scale), int(zero_point)]:
                return Quantization(scale, zero_point)
            case [_, scales, zero_points, int(axis)]:
                first, second = self.of(scales, depth), self.of(zero_points, depth)
                return Quantization(first, second, axis) if first and second else None
        return None


def strided(stored: Any, first: Any, shape: Any, strides: Any, dtype: str | None = None) -> View:
    sizes, steps, [start] = _sizes(shape), _sizes(strides), _sizes((first,))
    if not isinstance(stored, Slice) or len(sizes) != len(steps):
        raise ReadError("a tensor in its pickle is damaged")
    dtype = dtype or stored.storage.dtype
    unread = "big-endian values are not read" if stored.storage.is_big_endian else ""
    return View(
        dtype, sizes, steps, stored.storage, (stored.first + start) * item_bytes(dtype), unread=unread
    )


def _flagged(view: View, flags: list[Any]) -> View:
    is_flagged = any(isinstance(each, Made) and each.pairs for each in flags)
    return replace(view, unread="it is a negated or conjugated view") if is_flagged else view


def _dtype(name: Any) -> str | None:
    if not isinstance(name, Name):
        return None
    return "float4x2" if name.name == "float4_e2m1fn_x2" else name.name


def _sizes(listed: Any) -> tuple[int, ...]:
    if isinstance(listed, Made) and listed.arguments:  # a torch.Size
        listed = listed.arguments[0]
    if not isinstance(listed, tuple | list) or len(listed) > _MAX_RANK:
        raise ReadError("a tensor in its pickle has no shape")
    if not all(type(size) is int and 0 <= size < 2**63 for size in listed):
        raise ReadError("a tensor in its pickle has an impossible size, stride or offset")
    return tuple(listed)
