"""Files of which only some ranges are on this machine. What lies between is fetched, or refused."""

import io
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from opscope.ir.original import Fetch
from opscope.parsing.ranges import Range


@dataclass(frozen=True)
class Gaps:
    folder: Path
    held: Mapping[str, Sequence[Range]]  # for each file that is not whole, by its name in the folder
    fetch: Fetch | None

    def name_of(self, path: Path) -> str | None:
        """None for a file that is whole."""
        name = path.relative_to(self.folder).as_posix()
        return name if name in self.held else None

    def holds(self, name: str, offset: int, length: int) -> bool:
        return any(start <= offset and offset + length <= start + size for start, size in self.held[name])


class Gapped(io.RawIOBase):
    """Stands for such a file, so that no reader takes the zeros in its gaps for values."""

    name = None

    def __init__(self, file: IO[bytes], name: str, gaps: Gaps) -> None:
        self._file, self.location, self._gaps = file, name, gaps
        self._size = file.seek(0, 2)
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        self._position = max(0, offset + (0, self._position, self._size)[whence])
        return self._position

    def readinto(self, buffer: Any) -> int:
        data = b"".join(self.blocks(self._position, len(buffer)))
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)

    def lacks(self, offset: int, length: int) -> bool:
        """Whether the range lies inside the file, and is not all here."""
        return 0 < length <= self._size - offset and not self._gaps.holds(self.location, offset, length)

    def blocks(self, offset: int, length: int) -> Iterator[bytes]:
        from opscope.ir.stored import NoValues  # with it comes NumPy

        length = max(0, min(length, self._size - offset))
        if not self.lacks(offset, length):
            self._file.seek(offset)
            yield self._file.read(length)
        elif self._gaps.fetch:
            yield from self._gaps.fetch(self.location, offset, length)
        else:
            raise NoValues("only the model's headers are here, and values are not fetched from here")
