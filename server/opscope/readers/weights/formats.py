"""What a format does to give its stored values."""

from collections.abc import Callable

from opscope.ir import Model, TensorType, Value, Weight
from opscope.ir.stored import NoValues, Scaling
from opscope.readers.weights import elements
from opscope.readers.weights.files import Files

Reading = Callable[[], elements.Arrays]  # yields the elements in arrays of any size


class Format:
    """Reads raw bytes at `Weight.offset`. A format that stores values in other ways extends this."""

    absent = "the file holds no values for it"

    def __init__(self, model: Model, files: Files) -> None:
        self.model = model
        self.files = files

    def find(self, value: Value, weight: Weight) -> tuple[TensorType, Reading]:
        """The type of what is stored, and how to read it. Raises NoValues if nothing is."""
        return value.type, self.raw(value.type, weight)

    def scaling(self, value: Value, shape: tuple[int, ...]) -> Scaling | None:
        return None

    def raw(self, type: TensorType, weight: Weight, padding: int = 0) -> Reading:
        offset, length = weight.offset, weight.length
        if offset is None or length is None:
            raise NoValues(self.absent)
        elements.check_size(type, length, padding=padding)
        needed = (elements.count_of(type) * elements.bits(type.dtype) + 7) // 8
        return lambda: elements.from_bytes(self.files.blocks(offset, needed, weight.file), type.dtype)
