"""What a format does to give its stored values."""

from collections.abc import Callable, Iterable
from functools import cached_property

from opscope.ir import Model, ReadError, TensorType, Value, Weight
from opscope.ir.stored import NoValues, Scaling
from opscope.parsing.weights import batches, elements
from opscope.parsing.weights.files import Files

Reading = Callable[[], elements.Arrays]  # yields the elements in arrays of any size


def held(type: TensorType, raw: bytes, padding: int = 0) -> Reading:
    """Of raw bytes that are in memory already."""
    elements.check_size(type, len(raw), padding=padding)
    return lambda: elements.from_bytes([raw[: elements.size_of(type)]], type.dtype)


class WeightReader:
    """Reads raw bytes at `Weight.offset`. A format that stores values in other ways extends this."""

    absent = "the file holds no values for it"
    has_rest = False
    trusts_offsets = False  # a value that has one is read without its `record`

    def __init__(self, model: Model, files: Files) -> None:
        self.model = model
        self.files = files

    def find(self, value: Value, weight: Weight) -> tuple[TensorType, Reading]:
        """The type of what is stored, and how to read it. Raises NoValues if nothing is."""
        return value.type, self.raw(value.type, weight)

    def scaling(self, value: Value, shape: tuple[int, ...]) -> Scaling | str | None:
        return None

    def without_nans(self, values: Iterable[Value]) -> set[Value]:
        """Those of these floating-point tensors that a quick search clears."""
        return batches.without_nans(self.files, values)

    def home(self, value: Value) -> bytes | None:
        """For a value that `find` refuses, a digest of bytes that settle it. None if the files lack it."""
        return None

    def rest(self) -> dict[str, bytes | None]:
        """Digests, by name, of what the model needs and no node describes. None is for what is absent."""
        return {}

    @cached_property
    def own_digest(self) -> bytes:
        return self.files.digest()

    def raw(self, type: TensorType, weight: Weight, padding: int = 0) -> Reading:
        if weight.is_implied:
            return lambda: elements.from_list(weight.values or (), elements.scalar(type.dtype))
        offset, length, record = weight.offset, weight.length, weight.record
        if offset is None or length is None:
            if isinstance(record, str):
                raise ReadError(record)
            if record and isinstance(record, bytes):
                return held(type, record, padding)
            if type.shape and 0 in type.shape:
                return held(type, b"")
            raise NoValues(
                f"it is a setting, not a tensor: {weight.preview}" if weight.preview else self.absent
            )
        elements.check_size(type, length, padding=padding)
        needed = elements.size_of(type)
        return lambda: elements.from_bytes(self.files.blocks(offset, needed, weight.file), type.dtype)
