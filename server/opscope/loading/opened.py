"""A model together with the files that hold its values."""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path

import numpy as np

from opscope import formats
from opscope.ir import Limits, Model, ReadError, Value
from opscope.ir.original import Fetch, Original
from opscope.ir.stored import NoValues, Scaling, StoredTensor
from opscope.loading import intake
from opscope.loading.detect import HEAD_BYTES
from opscope.parsing import archives
from opscope.parsing.assembly import quoted
from opscope.parsing.source import Origin
from opscope.parsing.weights import elements
from opscope.parsing.weights.files import Files

_DEFAULT_LIMITS = Limits()


def may_have_rest(format: str) -> bool:
    return formats.named(format).weights().has_rest


class OpenModel:
    """Every method raises NoValues if the files do not hold the values, or else ReadError."""

    def __init__(self, model: Model, files: Files, name: str) -> None:
        self.model = model
        self._name = name
        self._limits = files.limits
        self.files = files
        self._reader = formats.named(model.format).weights()(model, files)

    def tensor(self, value: Value) -> StoredTensor:
        """`value` is one of `self.model`, such as `nodes[index].outputs[0]`."""
        with self._errors_named(value):
            if value.data is None:
                raise NoValues("it is not a stored tensor")
            type, reading = self._reader.find(value, value.data)
            size = elements.size_in_full(type)
            if size > (most := self._limits.max_inflated_bytes):  # a few bytes can describe a filled tensor
                raise ReadError(
                    f"in full it is larger than {most:,} bytes, "
                    "the limit max_inflated_bytes (OPSCOPE_MAX_INFLATED_BYTES)"
                )

        def chunks() -> elements.Arrays:
            with self._errors_named(value):
                yield from elements.chunked(reading(), type)

        return StoredTensor(self._label(value), type.dtype or "", elements.shape_of(type), chunks)

    def without_nans(self, values: Iterable[Value]) -> set[Value]:
        """As `WeightReader.without_nans`."""
        return self._reader.without_nans(values)

    @property
    def is_outline(self) -> bool:
        """Whether its values lie elsewhere, so that reading one means fetching it."""
        return self.files.has_gaps

    @property
    def most_bytes(self) -> int:
        """The most that the model's own file can stand for."""
        return self.files.own_size + self._limits.max_inflated_bytes

    def scaling(self, value: Value, tensor: StoredTensor) -> Scaling | str | None:
        """None if the tensor is not quantized, and the reason if the model does not settle how."""
        with self._errors_named(value):
            return self._reader.scaling(value, tensor.shape)

    def digest(self, value: Value) -> bytes:
        """The same for tensors of the same type, shape and values, however they are stored."""
        tensor = self.tensor(value)
        digest = hashlib.sha256(repr((tensor.dtype, tensor.shape)).encode())
        for chunk in tensor.chunks():
            if chunk.dtype.hasobject:
                digest.update(repr(chunk.tolist()).encode())
            elif chunk.dtype.kind == "f" and (nans := np.isnan(chunk)).any():  # text has only one NaN
                digest.update(np.where(nans, chunk.dtype.type("nan"), chunk).tobytes())
            else:
                digest.update(chunk.tobytes())
        return digest.digest()

    def home(self, value: Value) -> bytes | None:
        """As `WeightReader.home`. Equal for values that cannot be read and are yet known to be the same."""
        with self._errors_named(value):
            return self._reader.home(value)

    def own_digest(self) -> bytes:
        """Of the file that holds the graph."""
        with intake.errors_named(self._name):
            return self._reader.own_digest

    def rest(self) -> dict[str, bytes | None]:
        """As `WeightReader.rest`."""
        with intake.errors_named(self._name):
            return self._reader.rest()

    def _label(self, value: Value) -> str:
        node = self.model.nodes[value.producer] if value.producer >= 0 else None
        return node.name if node and node.name and (node.kind == "weight" or not value.name) else value.name

    @contextmanager
    def _errors_named(self, value: Value) -> Iterator[None]:
        try:
            with intake.errors_named(self._name):
                yield
        except ReadError as error:
            raise type(error)(f"{quoted(self._label(value))}: {error.cause}", file=self._name) from error


@contextmanager
def open_model(
    path: Path,
    *,
    name: str | None = None,
    alone: bool = False,
    limits: Limits = _DEFAULT_LIMITS,
    fetch: Fetch | None = None,
) -> Iterator[OpenModel]:
    """Read the model as `loading.read` does, with the same nodes in the same order."""
    with ExitStack() as scratch:
        kept = intake.KeptFiles(scratch, fetch)
        model = intake.read(path, name=name, alone=alone, limits=limits, kept=kept)
        yield OpenModel(model, Files(kept.origins[model], limits, scratch), name or path.absolute().name)


def open_original(file: Original) -> AbstractContextManager[OpenModel]:
    return open_model(file.path, name=file.name, alone=file.alone, limits=file.limits, fetch=file.fetch)


@contextmanager
def open_for(values: Iterable[Value], model: Model, file: Original) -> Iterator[OpenModel]:
    """For these values of a model that was read before. It is read again only if it does not place them."""
    with intake.errors_named(file.name):
        is_placed = (
            formats.named(model.format).weights().trusts_offsets
            and all(value.data and value.data.offset is not None for value in values)
            and _is_plain(file.path)
        )
        origin = Origin(file.path, None if file.alone else file.path, file.path.stat())
    with ExitStack() as scratch:
        if is_placed:
            yield OpenModel(model, Files(origin, file.limits, scratch), file.name)
        else:
            yield scratch.enter_context(open_original(file))


def _is_plain(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return not archives.is_archive(file.read(HEAD_BYTES))
