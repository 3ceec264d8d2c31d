"""The three ways in which PyTorch has put a pickle and its storages into one file."""

import io
import re
import struct
import tarfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any, cast

from opscope.formats.pytorch import callables, recognition, views
from opscope.formats.pytorch.views import Slice, Storage, Views
from opscope.ir import ReadError
from opscope.parsing import archives, zipped
from opscope.parsing.limits import enforce
from opscope.parsing.pickles import Machine, Made
from opscope.parsing.source import Source

_CUT_SHORT = "the file is damaged or cut short; download or save it again"
_PICKLE = re.compile(r"[^/]+/data\.pkl", re.I)
_COUNT = struct.Struct("<q")


class Container:
    form = ""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.machine = Machine(source.limits)
        self.views = Views()
        with self.telling_harm():
            self.root = self._read()

    def _read(self) -> Any:
        raise NotImplementedError

    @contextmanager
    def telling_harm(self) -> Iterator[None]:
        """Python runs a pickle as far as it gets, so damage can be there to hide a payload from scanners."""
        try:
            yield
        except ReadError as error:
            if not (found := callables.harmful(self.machine.names)):
                raise
            warning = f"do not load this file in Python, since its pickle uses {callables.listed(found)}"
            raise type(error)(f"{warning}; also, {error.cause}") from None

    def small_bytes(self, storage: Storage, start: int, length: int) -> bytes | None:
        if storage.offset is None:
            return None
        return self.source.data[storage.offset + start : storage.offset + start + length]


def opened(source: Source) -> Container:
    if recognition.is_legacy(source):
        return Legacy(source)
    if recognition.is_tar(source):
        return Tar(source)
    if source.data[:4] != archives.ZIP[0]:
        raise ReadError("this is not a file that torch.save wrote, or it is damaged")
    return Zip(source)


class Zip(Container):
    """Since PyTorch 1.6: `data.pkl`, and a member for each storage."""

    form = "Zip"

    def _read(self) -> Any:
        self._members = zipped.Members(self.source, "PyTorch")
        if (folder := recognition.folder_in(self._members.names)) is None:
            raise ReadError("the archive lacks the data.pkl or the version of a PyTorch file")
        if sum(bool(_PICKLE.fullmatch(name)) for name in self._members.names) > 1:
            # Readers differ in which they take, so a harmless one could stand in front of another.
            raise ReadError(
                "do not load this file in Python: it holds more than one data.pkl, which PyTorch never writes"
            )
        self._folder = folder
        self.names = {name[len(folder) :] for name in self._members.names if name.startswith(folder)}
        self._is_big_endian = "byteorder" in self.names and self.member("byteorder") == b"big"
        self._storages: dict[str, Storage] = {}
        return self.load("data")

    @property
    def is_script(self) -> bool:
        return "constants.pkl" in self.names

    def member(self, name: str) -> bytes:
        return self._members.read(self._folder + name)

    def size(self, name: str) -> int:
        return self._members.size(self._folder + name)

    def load(self, stem: str) -> Any:
        """The pickle `STEM.pkl`, whose storages are in `STEM/`."""

        def persistent(key: Any) -> Slice | None:
            match key:
                case ("storage", kind, str(name), *_) if len(name) < 1000:
                    return Slice(self._storage(f"{stem}/{name}", views.storage_dtype(kind)))
            return None

        return self.machine.load(io.BytesIO(self.member(f"{stem}.pkl")), persistent)

    def _storage(self, name: str, dtype: str) -> Storage:
        if name not in self._storages:
            storage = self._storages[name] = Storage(dtype, is_big_endian=self._is_big_endian)
            if name in self.names:
                storage.member = member = self._folder + name
                storage.size, storage.offset = self._members.size(member), self._members.offset(member)
        return self._storages[name]

    def small_bytes(self, storage: Storage, start: int, length: int) -> bytes | None:
        if storage.offset is None and storage.member and storage.size <= 2**12:
            return self._members.peek(storage.member)[start : start + length]
        return super().small_bytes(storage, start, length)


class _Unzipped(Container):
    def _open(self) -> IO[bytes]:
        return cast("IO[bytes]", zipped.View(self.source.data))

    def _place(self, storage: Storage, stream: IO[bytes]) -> None:
        """The stream is at its count of elements, and is left after the last of them."""
        [count] = _numbers(stream, 1)
        storage.offset, storage.size = stream.tell(), count * views.item_bytes(storage.dtype)
        if count < 0 or stream.seek(storage.size, io.SEEK_CUR) > len(self.source.data):
            raise ReadError(_CUT_SHORT)


class Legacy(_Unzipped):
    """Five pickles, of which the fourth is the object and the last lists the storages that follow."""

    form = "Legacy"

    def _read(self) -> Any:
        stream = self._open()
        self._storages: dict[str, Storage] = {}
        root, keys = [self.machine.load(stream, self._persistent) for _ in range(5)][3:]
        if not isinstance(keys, list) or not all(
            isinstance(key, str) and key in self._storages for key in keys
        ):
            raise ReadError(_CUT_SHORT)
        for key in keys:
            self._place(self._storages[key], stream)
        return root

    def _persistent(self, key: Any) -> Any:
        match key:
            case ("module", kind, *_):
                return kind
            case ("storage", kind, str(name), _, _, part):
                storage = self._storages.setdefault(name, Storage(views.storage_dtype(kind)))
                return Slice(storage, _first_of(part))
        return None


class Tar(_Unzipped):
    """Of PyTorch 0.1, in which the first torchvision models are still published."""

    form = "Tar"

    def _read(self) -> Any:
        stream, starts = self._open(), {}
        with archives.as_damage("tar"), tarfile.open(fileobj=stream, mode="r:") as archive:
            for number, member in enumerate(archive, 1):
                enforce(self.source.limits, "max_archive_members", number)
                starts[member.name] = member.offset_data
        if not starts.keys() >= {"storages", "tensors", "pickle"}:
            raise ReadError(_CUT_SHORT)
        self._saved: dict[str, Any] = {}
        stream.seek(starts["storages"])
        for key, _, kind in self._headers(stream):
            self._saved[key] = Slice(storage := Storage(views.storage_dtype(kind)))
            self._place(storage, stream)
        parts = self.machine.load(stream)
        for part in parts if isinstance(parts, list) else ():
            match part:
                case (int(own), int(whole), int(first), _) if first >= 0 and str(whole) in self._saved:
                    self._saved[str(own)] = Slice(self._saved[str(whole)].storage, first)
        stream.seek(starts["tensors"])
        for key, stored, _ in self._headers(stream):
            rank = _numbers(stream, 1)[0] % 2**32
            *sizes, first = _numbers(stream, 2 * rank + 1)
            self._saved[key] = views.strided(self._saved.get(stored), first, sizes[:rank], sizes[rank:])
        stream.seek(starts["pickle"])
        return self.machine.load(stream, self._persistent)

    def _headers(self, stream: IO[bytes]) -> Iterator[tuple[str, str, Any]]:
        count = self.machine.load(stream)
        for _ in range(count if isinstance(count, int) else 1):
            match self.machine.load(stream):
                case (int(key), int() | str() as second, kind):
                    yield str(key), str(second), kind
                case _:
                    raise ReadError(_CUT_SHORT)

    def _persistent(self, key: Any) -> Any:
        if isinstance(key, tuple):  # a module's class, with its source
            return key[0]
        return self._saved.get(str(key)) if isinstance(key, int | str) else Made()


def _first_of(part: Any) -> int:
    match part:
        case (_, int(first), _) if first >= 0:
            return first
    return 0


def _numbers(stream: IO[bytes], count: int) -> list[int]:
    raw = stream.read(min(count, 2**10) * _COUNT.size)
    if len(raw) != count * _COUNT.size:
        raise ReadError(_CUT_SHORT)
    return [number for (number,) in _COUNT.iter_unpack(raw)]
