"""What an HDF5 file holds. No link is followed, and no dataset takes its values from another file."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any, NamedTuple

import h5py

from opscope.ir import ReadError, TensorType, Weight
from opscope.ir.stored import CHUNK, NoValues
from opscope.parsing import stored, values, zipped
from opscope.parsing.limits import enforce
from opscope.parsing.source import Source
from opscope.parsing.weights import elements

_BUILT_IN_FILTERS = (
    h5py.h5z.FILTER_DEFLATE,
    h5py.h5z.FILTER_SHUFFLE,
    h5py.h5z.FILTER_FLETCHER32,
    h5py.h5z.FILTER_LZF,
)
_MAX_ELEMENTS = 2**42
_ATTRIBUTES = ("model_config", "keras_version", "backend", "name")
_LISTS = ("layer_names", "weight_names")


class Dataset(NamedTuple):
    path: str
    type: TensorType
    weight: Weight


class Contents:
    def __init__(self, source: Source) -> None:
        self.datasets: dict[str, Dataset] = {}
        self.groups: dict[str, dict[str, Any]] = {}  # the attributes that Keras writes, by path
        self._source = source
        with opened(zipped.View(source.data)) as root:
            self._visit("", root)
            root.visititems(self._visit)

    def _visit(self, path: str, item: Any) -> None:
        enforce(self._source.limits, "max_operators", len(self.datasets) + len(self.groups) // 4)
        enforce(self._source.limits, "max_nesting", path.count("/") // 2)
        if isinstance(item, h5py.Group):
            self.groups[path] = _attributes(item.attrs)
        elif isinstance(item, h5py.Dataset):
            self.datasets[path] = self._dataset(path, item)

    def _dataset(self, path: str, dataset: Any) -> Dataset:
        weight = stored.recorded(Weight(), self._source, path)
        if dataset.is_virtual:  # even its shape can come from other files
            return Dataset(path, TensorType(), weight)
        if (dataset.size or 0) > _MAX_ELEMENTS:
            raise ReadError("a dataset in it is impossibly large")
        type = type_of(dataset)
        offset, size = plain_offset(dataset), values.stored_bytes(type)
        if offset is not None and size and offset + size <= len(self._source.data):
            weight = stored.weight_at(type, self._source.data, offset, size)
        return Dataset(path, type, weight)


@contextmanager
def opened(file: Any) -> Iterator[Any]:
    try:
        with h5py.File(file, "r") as root:
            yield root
    except (OSError, KeyError, RuntimeError, ValueError, TypeError, OverflowError):
        raise ReadError("the HDF5 file is damaged or cut short; download or save it again") from None


def type_of(dataset: Any) -> TensorType:
    kind = dataset.dtype.kind
    # HDF5 has no bfloat16, so Keras stores it as two opaque bytes.
    name = "bfloat16" if kind == "V" and dataset.dtype.itemsize == 2 else dataset.dtype.name
    return TensorType("string" if kind in "OSU" else name, dataset.shape)


def plain_offset(dataset: Any) -> int | None:
    """HDF5 can also filter values, or take them from other files. Keras does neither."""
    is_plain = not (dataset.external or dataset.dtype.byteorder == ">" or dataset.dtype.hasobject)
    offset: int | None = dataset.id.get_offset() if is_plain else None
    return offset


def read(file: IO[bytes], path: str) -> elements.Arrays:
    """A dataset that was compressed or put into chunks afterwards, as `h5repack` does."""
    with opened(file) as root:
        dataset = root[path]
        settings = dataset.id.get_create_plist()
        filters = {settings.get_filter(at)[0] for at in range(settings.get_nfilters())}
        if dataset.is_virtual or dataset.external:
            raise NoValues("its values lie in another file, which is never opened")
        if filters.difference(_BUILT_IN_FILTERS) or dataset.dtype.kind not in "biufc":
            raise ReadError("its values are stored in a way that Keras does not, and that is not read")
        if not dataset.shape:
            yield dataset[()].reshape(1)
        elif dataset.size:
            rows = max(CHUNK * len(dataset) // dataset.size, 1)
            yield from (dataset[at : at + rows].ravel() for at in range(0, len(dataset), rows))


def _attributes(attributes: Any) -> dict[str, Any]:
    present = set(attributes)
    found: dict[str, Any] = {key: _text(attributes[key]) for key in _ATTRIBUTES if key in present}
    for key in _LISTS:  # a long list is split, since an attribute holds at most 64 KiB
        parts = [key] if key in present else [f"{key}{at}" for at in range(len(present))]
        if parts := [part for part in parts if part in present]:
            found[key] = [_text(name) for part in parts for name in attributes[part]]
    return found


def _text(value: Any) -> str:
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)
