"""Inputs that someone brings: NumPy's files, or the test data of the model's format. Nothing is unpickled."""

import io
import re
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from zipfile import ZipFile

import numpy as np

from opscope.formats.programs import Data
from opscope.ir import ReadError, TensorType, Value
from opscope.loading.intake import errors_named
from opscope.parsing import archives
from opscope.parsing.assembly import quoted
from opscope.parsing.limits import enforce
from opscope.parsing.weights import elements
from opscope.running import containers, statistics
from opscope.running.subject import Subject, Values

_NPY = b"\x93NUMPY"
_UNNAMED = re.compile(r"arr_(\d{1,6})")  # what `numpy.savez` calls an array that was given no name
_MOST_LISTED = 12


class InputFile(NamedTuple):
    path: Path
    label: str  # the file's own name, which may be that of an input
    input: str | None = None  # which it is for, if that was said


class _Found(NamedTuple):
    position: int | None
    name: str
    data: Data
    may_be_only: bool = False  # it is all of its file, whose name need not mean anything


def read(subject: Subject, files: Iterable[InputFile]) -> Values:
    """By input, in that input's dtype. Raises ReadError."""
    by_name = {value.name: value for value in (*subject.defaults, *subject.inputs)}
    values: Values = {}
    for file in files:
        with errors_named(file.label):
            found = list(_arrays_in(subject, file))
            if not found:
                raise ReadError("it holds no inputs; give a .npz or .npy file, or the model's test data")
            if file.input is not None:
                if len(found) > 1:
                    raise ReadError(f"it holds several arrays, so it cannot be just {quoted(file.input)}")
                found = [_Found(None, file.input, found[0].data)]
            for each in found:
                value = by_name.get(each.name) or _by_position(subject, each)
                if value in values:
                    raise ReadError(f"the input {quoted(value.name)} is given twice")
                values[value] = fitted(value, each.data)
    return values


def fitted(value: Value, data: Data) -> Data:
    """An array that is given for a sequence is taken apart along its first axis."""
    name, container = quoted(value.name), containers.of(value)
    if data is None and container and container.is_optional:
        return None
    is_tensor = isinstance(data, np.ndarray)
    if container and container.is_sequence:
        if isinstance(data, list) or (is_tensor and data.ndim):
            return [_fitted(name, container.element, np.asarray(each)) for each in data]
    elif is_tensor:
        return _fitted(name, container.element if container else value.type, data)
    raise ReadError(f"the input {name} is a {value.type.container or 'tensor'}, and what was given is not")


def _fitted(name: str, type: TensorType, array: statistics.Array) -> statistics.Array:
    """Another width is converted, since NumPy's defaults are seldom a model's. No whole number is changed."""
    dtype, shape = type.dtype, type.shape
    if shape is not None and (
        len(shape) != array.ndim
        or any(isinstance(size, int) and size != own for size, own in zip(shape, array.shape, strict=True))
    ):
        wanted = ", ".join("?" if size is None else str(size) for size in shape)
        raise ReadError(f"the input {name} has the shape [{wanted}], but {list(array.shape)} was given")
    if dtype is None:
        return array
    if (dtype == "string") == statistics.is_numeric(array) or (array.dtype.kind == "c") != (
        "complex" in dtype
    ):
        raise ReadError(f"the input {name} is {dtype}, but {array.dtype.name} was given")
    if dtype == "string":
        return (np.char.decode(array) if array.dtype.kind == "S" else array).astype(object)
    wanted_type = elements.scalar(dtype)
    if array.dtype.name.startswith("void"):  # how NumPy saves a type that it lacks
        own = np.dtype(wanted_type)
        if own.isbuiltin == 1 or own.itemsize != array.itemsize or array.dtype.names:
            raise ReadError(f"the input {name} is {dtype}, but was saved in a type that NumPy does not name")
        array = array.view(wanted_type)
    with np.errstate(all="ignore"):
        converted = array.astype(wanted_type, order="C", copy=False)
        is_kept = np.isfinite(converted) == np.isfinite(array) if "float" in dtype else converted == array
    if not ("complex" in dtype or is_kept.all()):
        raise ReadError(f"the input {name} is {dtype}, which cannot hold the {array.dtype.name} values given")
    return converted


def _by_position(subject: Subject, found: _Found) -> Value:
    inputs = subject.inputs
    if found.position is not None and found.position < len(inputs):
        return inputs[found.position]
    if found.may_be_only and len(inputs) == 1:
        return inputs[0]
    names = ", ".join(quoted(value.name) for value in inputs[:_MOST_LISTED]) + ", …" * (
        len(inputs) > _MOST_LISTED
    )
    raise ReadError(f"the model has no input {quoted(found.name)}; its inputs are {names or 'none'}")


def _arrays_in(subject: Subject, file: InputFile) -> Iterator[_Found]:
    """Of several sets of test data, the first."""
    limits = subject.opened.files.limits
    if file.path.is_dir():
        folders = [file.path, *sorted(path for path in file.path.iterdir() if path.is_dir())]
        for folder in folders:
            members = sorted(path for path in folder.iterdir() if path.is_file() and _is_input(path.name))
            if found := [each for path in members if (each := _parse(subject, path.name, path.read_bytes()))]:
                yield from found
                return
        return
    if file.path.is_file():
        enforce(limits, "max_file_bytes", file.path.stat().st_size)
    content = file.path.read_bytes()
    if not content.startswith(archives.ZIP):
        if each := _parse(subject, PurePosixPath(file.label).name, content):
            yield each._replace(may_be_only=True)
        return
    with archives.as_damage("zip"), ZipFile(io.BytesIO(content)) as archive:
        enforce(limits, "max_archive_members", len(archive.infolist()))
        enforce(limits, "max_inflated_bytes", sum(member.file_size for member in archive.infolist()))
        names = sorted(name for name in archive.namelist() if not name.startswith("__MACOSX/"))
        arrays = [name for name in names if name.endswith(".npy")]  # an input's name may hold slashes
        samples = [path for name in names if _is_input((path := PurePosixPath(name)).name)]
        chosen = arrays or [str(path) for path in samples if path.parent == samples[0].parent]
        contents = [(name if arrays else PurePosixPath(name).name, archive.read(name)) for name in chosen]
    yield from filter(None, (_parse(subject, *each) for each in contents))


def _is_input(name: str) -> bool:
    return name.startswith("input") or (name.endswith(".npy") and not name.startswith("."))


def _parse(subject: Subject, name: str, content: bytes) -> _Found | None:
    if not content.startswith(_NPY):
        sample = subject.runner.read_sample(name, content, [value.type for value in subject.inputs])
        return sample and _Found(*sample)
    try:
        array = np.load(io.BytesIO(content), allow_pickle=False)
    except ValueError as error:
        if "pickle" in str(error):
            raise ReadError("it holds Python objects, which are never unpickled; save plain arrays") from None
        raise ReadError(f"the array is damaged or truncated ({error!s:.200})") from None
    stem = name.removesuffix(".npy")
    unnamed = _UNNAMED.fullmatch(stem)
    return _Found(int(unnamed[1]) if unnamed else None, stem, array)
