"""Where a program's bytes lie: in its FlatBuffer, in the segments after that, or in `.ptd` files."""

import struct
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, TypeVar

from msgspec.structs import replace

from opscope.ir import ReadError, TensorType, Weight, model_files
from opscope.parsing import partial, stored, values
from opscope.parsing.assembly import Assembly, quoted
from opscope.parsing.flat_tables import Buffer, Table

T = TypeVar("T")

_BUFFERS, _INLINE_DELEGATES, _SEGMENTS, _CONSTANTS, _MUTABLE, _NAMED = range(2, 8)  # of a program
_DATA_SEGMENTS, _DATA_NAMED = 1, 2  # of a data file
_DATA_HEADER = struct.Struct("<4x8s4xQQQ")  # its marks, its index's offset and size, its segments' base
_MOST_DATA_FILES = 64
_LARGEST_INDEX = 2**28


class Span(NamedTuple):
    offset: int
    length: int
    file: str | None = None


def item(items: Sequence[T], index: int, what: str) -> T:
    if not 0 <= index < len(items):
        raise ReadError(f"the ExecuTorch program is damaged: it names {what} {index:,} of {len(items):,}")
    return items[index]


def _segments(root: Table, slot: int, base: int, file: str | None = None) -> list[Span]:
    return [Span(base + each.number(0, "Q"), each.number(1, "Q"), file) for each in root.tables(slot)]


def _named(root: Table, slot: int, segments: list[Span]) -> dict[str, Span]:
    return {each.string(0): item(segments, each.number(1, "I"), "segment") for each in root.tables(slot)}


class Storage:
    def __init__(self, assembly: Assembly, root: Table) -> None:
        self._assembly = assembly
        self.buffer = buffer = root.buffer
        base = buffer.number(24, "Q") if buffer.data[8:12] == b"eh00" else 0
        self._segments = _segments(root, _SEGMENTS, base)
        for number, (offset, length, _) in enumerate(self._segments):
            if length and offset + length > len(buffer.data):
                raise ReadError(f"the ExecuTorch program is cut short: segment {number} ends past its end")
        self._inline = [Span(*each.span(0)) for each in root.tables(_INLINE_DELEGATES)]
        listed = root.table(_CONSTANTS)
        self._constants = (listed and self._parts(listed)) or [
            Span(*each.span(0)) for each in root.tables(_BUFFERS)
        ]
        self._mutable = [self._parts(each) for each in root.tables(_MUTABLE)]
        self._named = _named(root, _NAMED, self._segments)
        self._claimed: set[str] = set()
        self._absent: dict[str, None] = {}
        self._uses: Counter[tuple[Span, TensorType]] = Counter()

    def _parts(self, table: Table) -> list[Span]:
        """Each runs to its segment's end. The first is a placeholder."""
        if len(offsets := table.numbers(1, "Q")) < 2:
            return []
        start, length, _ = item(self._segments, table.number(0, "I"), "segment")
        return [Span(start + offset, length - offset) for offset in offsets]

    def constant(self, index: int) -> Span:
        return item(self._constants, index, "constant")

    def initial_state(self, group: int, index: int) -> Span:
        return item(item(self._mutable, group, "state segment"), index, "state")

    def delegate(self, reference: Table | None) -> Span:
        if reference is None:
            raise ReadError("the ExecuTorch program is damaged: a delegate has no data")
        spans = self._segments if reference.number(0, "b") else self._inline
        return item(spans, reference.number(1, "I"), "delegate data")

    def named(self, key: str) -> Span | None:
        self._claimed.add(key)
        found = self._named.get(key) or self._beside.get(key)
        if found is None:
            self._absent[key] = None
        return found

    def unclaimed(self) -> dict[str, Span]:
        """What only a delegate that is not read can refer to."""
        return {key: span for key, span in (self._beside | self._named).items() if key not in self._claimed}

    def begin_method(self) -> None:
        self._uses.clear()

    def weight(self, type: TensorType, span: Span | None, may_be_copy: bool = False) -> Weight:
        """Equal tensors are stored once, though they are not tied.

        A delegate has its own copy of a tied one. There equal matrices are taken to be tied, but not equal
        vectors, since biases start out so.
        """
        if span is None:
            return Weight()
        length = values.stored_bytes(type) or 0
        if length > span.length:
            raise ReadError(f"the ExecuTorch program is damaged: {values.type_text(type)} outgrows its data")
        span = span._replace(length=length)
        weight = Weight(None, *span)
        if span.file is None and length <= stored.MAX_SMALL_BYTES:
            elements = stored.elements(type, self.buffer.data[span.offset : span.offset + length])
            weight = replace(values.weight(type, elements), offset=span.offset, length=length)
        if may_be_copy and sum(size != 1 for size in type.shape or ()) > 1:
            return weight
        self._uses[span, type] += 1
        return replace(weight, storage=f"{tuple(span)} {self._uses[span, type]}")

    @cached_property
    def _beside(self) -> dict[str, Span]:
        """A program does not name its data files. One of its own name decides, and others must agree."""
        path = self._assembly.source.path
        names = sorted(each.name for each in path.parent.glob("*.ptd")) if path else []
        own = f"{path.stem}.ptd" if path else ""
        found: dict[str, Span] = {}
        disputed: set[str] = set()
        for name in [own] if own in names else names[:_MOST_DATA_FILES]:
            if path and (file := model_files.beside(path, name)):
                index = self._index(file, name)
                disputed |= found.keys() & index.keys()
                found |= index
        return {key: span for key, span in found.items() if key not in disputed}

    def _index(self, path: Path, name: str) -> dict[str, Span]:
        try:
            size = path.stat().st_size
            with partial.open_file(path) as file:
                head = file.read(_DATA_HEADER.size).ljust(_DATA_HEADER.size, b"\0")
                marks, offset, length, base = _DATA_HEADER.unpack(head)
                if marks != b"FT01FH01" or offset + length > min(size, _LARGEST_INDEX):
                    raise ReadError("it has no whole index")
                file.seek(0)
                root = Buffer(file.read(offset + length), "data file").root()
            index = _named(root, _DATA_NAMED, _segments(root, _DATA_SEGMENTS, base, name))
            if any(span.offset + span.length > size for span in index.values()):
                raise ReadError("it is cut short")
        except (ReadError, OSError) as error:
            cause = error.cause if isinstance(error, ReadError) else error.strerror
            message = f"The data file {quoted(name)} is not used: {cause}."
            self._assembly.report("external-data-out-of-range", "warning", message)
            return {}
        self._assembly.model.named_files[name] = size
        return index

    def report(self) -> None:
        if self._absent:
            message = (
                f"The graph is complete, but {len(self._absent):,} of its tensors, such as "
                f"{quoted(next(iter(self._absent)))}, are in no .ptd file beside it, or in several."
            )
            self._assembly.report("missing-external-data", "warning", message)
            if path := self._assembly.source.path:
                self._assembly.model.named_files.setdefault(f"{path.stem}.ptd", None)
