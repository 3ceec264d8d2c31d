"""A weight file that has no index: its tensors follow each other in the order of the layers."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from msgspec.structs import replace

from opscope.ir import TensorType, Value, Weight
from opscope.parsing import partial
from opscope.parsing.assembly import quoted
from opscope.parsing.layers import Layers


class BareWeights:
    """A layer whose weights are not known is taken to have none. Ending at the file's end proves that."""

    def __init__(self, layers: Layers, name: str, path: Path | None, file: IO[bytes] | None) -> None:
        self.name = name
        self.position = 0
        self._layers = layers
        self._path = path
        self._file = file
        self._last_tag: bytes | None = None
        self._size = file.seek(0, 2) if file else 0
        self._strangers: list[int] = []
        self._is_lost = False
        self._unproved: list[tuple[Value, TensorType, Weight]] = []  # each with what the description says

    def read(self, length: int) -> bytes | None:
        """The next bytes, if the file has them."""
        start, self.position = self.position, self.position + length
        if self._file is None or self.position > self._size:
            return None
        self._file.seek(start)
        return self._file.read(length)

    def read_tag(self, length: int) -> bytes | None:
        """As `read`. One that has not arrived is guessed to be like the last, to find where the next lie."""
        gapped = self._path and partial.file_at(self._path)
        is_here = not gapped or gapped.has(self.position, length)
        tag = self.read(length)
        if is_here or not (tag and self._last_tag):
            self._last_tag = tag
        return self._last_tag

    def place(self, value: Value, length: int | None, dtype: str | None = None) -> Weight | None:
        """Give `value` the next bytes, and the `dtype` that the file states. None if it lacks them."""
        data = value.data or Weight()
        self._is_lost |= length is None
        if self._file is None or length is None or self._is_lost:
            return None
        start, self.position = self.position, self.position + length
        if self.position > self._size:
            return None
        if self._strangers:
            self._unproved.append((value, value.type, data))
        value.type = TensorType(dtype or value.type.dtype, value.type.shape)
        value.data = replace(data, offset=start, length=length, file=self.name)
        return value.data

    def pass_stranger(self, index: int) -> None:
        self._strangers.append(index)

    def settle(self) -> None:
        if self._file and self.position == self._size and not self._is_lost:
            return
        for value, type, data in self._unproved:
            value.type, value.data = type, data
        for index in self._strangers:
            self._layers.report_unknown_weights(index)
        if self._file is None:
            return
        name, report = quoted(self.name), self._layers.assembly.report
        sizes = f"{name} has {self._size:,} bytes, but the layers take"
        if self._strangers or self._is_lost:
            message = (
                f"{name} has no index, so it is read only up to the first layer whose weights are not known."
            )
            report("unlocated-weights", "warning", message, next(iter(self._strangers), None))
        elif self.position > self._size:
            message = f"{sizes} more. It is cut short, or belongs to another description."
            report("external-data-out-of-range", "error", message)
        else:
            message = f"{sizes} {self.position:,}. It may belong to another description."
            report("weight-size", "warning", message)


@contextmanager
def opened(layers: Layers, name: str) -> Iterator[BareWeights]:
    """Also where the file is absent."""
    path = layers.weight_file(name)
    file = partial.open_file(path) if path else None
    try:
        weights = BareWeights(layers, name, path, file)
        yield weights
        weights.settle()
    finally:
        if file:
            file.close()
