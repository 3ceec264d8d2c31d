"""A model's files, opened again for the values of its weights."""

from collections.abc import Iterator
from contextlib import ExitStack
from functools import cache, cached_property
from typing import IO, Any, NamedTuple

import numpy as np

from opscope.analysis.diff.side import element_count
from opscope.analysis.weight_statistics import dequantized
from opscope.ir import Model, ReadError, TensorType, Value, dtypes
from opscope.ir.original import Original
from opscope.ir.stored import CHUNK, Array, Scaling
from opscope.loading.detect import HEAD_BYTES
from opscope.loading.intake import errors_named
from opscope.loading.opened import OpenModel, open_original
from opscope.parsing import archives

_PLAIN_DTYPES = {
    name: np.dtype(name).newbyteorder("<")
    for kind in ("int", "uint", "float")
    for bits in (8, 16, 32, 64)
    if (name := f"{kind}{bits}") != "float8"
}
_CHANGED = "a file changed after it was read"


class Place(NamedTuple):
    """Of a stored tensor, in any reading of its model."""

    node: int
    key: int | str = 0  # a result's port, or a name in `Node.unshown`

    def within(self, model: Model) -> Value:
        node = model.nodes[self.node]
        return node.outputs[self.key] if isinstance(self.key, int) else (node.unshown or {})[self.key]


class Reopened:
    """Reads plain bytes where they lie. For a tensor that is stored otherwise, parses the model again."""

    def __init__(self, model: Model, original: Original | None, files: ExitStack) -> None:
        self.model = model
        self._original = original
        self._files = files
        self._layout = cache(_layout)

    def chunks(self, place: Place) -> Iterator[Array]:
        """As `StoredTensor.chunks`. Raises ReadError."""
        if not self._obstacle and (found := self._plain_bytes(place.within(self.model))):
            return _plain(*found)
        return self.opened.tensor(place.within(self.opened.model)).chunks()

    def real_chunks(self, place: Place) -> Iterator[Array]:
        """As `chunks`, but the numbers that a quantized tensor stands for."""
        dtype = place.within(self.model).type.dtype
        if is_real(dtype):
            return self.chunks(place)
        tensor = self.opened.tensor(value := place.within(self.opened.model))
        if isinstance(scaling := self.opened.scaling(value, tensor), Scaling):
            return dequantized(tensor, scaling)
        if scaling is None and (is_real(tensor.dtype) or "float" in tensor.dtype):
            return tensor.chunks()
        raise ReadError(
            f'the real values of "{value.name:.200}" are not known' + f": {scaling}" * bool(scaling)
        )

    def first(self, place: Place, count: int) -> Array | None:
        """At most so many elements. Raises ReadError."""
        if not self._obstacle and (found := self._plain_bytes(place.within(self.model))):
            file, offset, dtype, length = found
            return next(_plain(file, offset, dtype, min(length, count * dtype.itemsize)), None)
        chunk = next(self.chunks(place), None)
        return None if chunk is None else chunk[:count]

    def home(self, place: Place) -> bytes | None:
        """As `OpenModel.home`. Raises ReadError."""
        return self.opened.home(place.within(self.opened.model))

    @property
    def is_outline(self) -> bool:
        may_be = self._original and self._original.fetch and not self._obstacle
        return bool(may_be and isinstance(self._parsed, OpenModel) and self._parsed.is_outline)

    @property
    def opened(self) -> OpenModel:
        """Raises ReadError."""
        if self._obstacle:
            raise ReadError(self._obstacle)
        if isinstance(self._parsed, ReadError):
            raise ReadError(self._parsed.cause)
        return self._parsed

    def _plain_bytes(self, value: Value) -> tuple[IO[bytes], int, np.dtype[Any], int] | None:
        data, layout = value.data, self._layout(value.type)
        if data and layout and data.file is None and data.length == layout[1] and data.offset is not None:
            return (self._file, data.offset, *layout) if self._file else None
        return None

    @cached_property
    def _obstacle(self) -> str:
        if self._original is None:
            return "the model has no file to read them from"
        return _CHANGED if self._original.has_changed() else ""

    @cached_property
    def _file(self) -> IO[bytes] | None:
        """None for a folder or an archive, where offsets are those of a file inside."""
        assert self._original
        if not self._original.path.is_file():
            return None
        with errors_named(self._original.name):
            file = self._files.enter_context(self._original.path.open("rb"))
            return None if archives.is_archive(file.read(HEAD_BYTES)) else file

    @cached_property
    def _parsed(self) -> OpenModel | ReadError:
        original = self._original
        assert original
        try:
            opened = self._files.enter_context(open_original(original))
        except ReadError as error:
            return error
        return opened if len(opened.model.nodes) == len(self.model.nodes) else ReadError(_CHANGED)


def is_real(dtype: str | None) -> bool:
    """Whether its values are numbers that need no scale from elsewhere."""
    return dtypes.is_in_blocks(dtype) or ("float" in (dtype or "") and not dtypes.is_quantized(dtype))


def _layout(type: TensorType) -> tuple[np.dtype[Any], int] | None:
    """The elements, and the bytes that they take in all, of a tensor that NumPy can read as it is."""
    if type.dtype not in _PLAIN_DTYPES or (count := element_count(type)) is None:
        return None
    dtype = _PLAIN_DTYPES[type.dtype]
    return dtype, count * dtype.itemsize


def _plain(file: IO[bytes], offset: int, dtype: np.dtype[Any], length: int) -> Iterator[Array]:
    step = CHUNK * dtype.itemsize
    for start in range(0, length, step):
        size = min(step, length - start)
        try:
            file.seek(offset + start)
            block = file.read(size)
        except OSError as error:
            raise ReadError((error.strerror or str(error)).lower()) from error
        if len(block) < size:
            raise ReadError("the file ends before its values do")
        yield np.frombuffer(block, dtype)
