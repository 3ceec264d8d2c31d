"""A `model.json`, and where its weights lie. They follow each other through a group's joined shards."""

import math
import struct
from bisect import bisect_right
from itertools import accumulate
from typing import Annotated, Any, Literal, NamedTuple

import msgspec
from msgspec.structs import replace

from opscope.ir import Json, Model, ReadError, TensorType, Weight
from opscope.parsing import jsontext, partial, stored, values
from opscope.parsing.assembly import Assembly
from opscope.parsing.external import ExternalData
from opscope.parsing.source import Source
from opscope.parsing.stored_bytes import StoredBytes

Piece = tuple[str, int, int]  # a shard, an offset and a length
_WINDOW = 2**16


class Quantization(msgspec.Struct, frozen=True):
    dtype: Literal["uint8", "uint16", "float16"]
    min: float = 0
    scale: float = 1


class Entry(msgspec.Struct):
    name: str
    shape: Annotated[tuple[Annotated[int, msgspec.Meta(ge=0, le=2**53)], ...], msgspec.Meta(max_length=64)]
    dtype: Literal["float32", "int32", "bool", "string", "complex64", "float16"]
    quantization: Quantization | None = None


class Group(msgspec.Struct):
    paths: list[str] = []
    weights: list[Entry] = []


class Document(msgspec.Struct, rename="camel"):
    model_topology: dict[str, Any]
    weights_manifest: list[Group] | None = None
    generated_by: Any = None
    converted_by: Any = None
    signature: Any = None
    user_defined_metadata: Any = None
    model_initializer: Any = None


class Sharded(NamedTuple):
    """A weight's record."""

    entry: Entry
    pieces: list[Piece] | None  # None if they are not there


class Found(NamedTuple):
    type: TensorType  # as the model sees it, also if it is quantized
    weight: Weight
    elements: list[Json] | None  # of a small one


def parse(source: Source) -> Document:
    try:
        return msgspec.convert(
            jsontext.parse(source.text or "", "TensorFlow.js model"), Document, strict=False
        )
    except msgspec.ValidationError as error:
        raise ReadError(f"the TensorFlow.js model is damaged: {error}") from None


class Shards:
    def __init__(self, document: Document, source: Source) -> None:
        self._document = document
        self._source = source
        self._assembly = Assembly("", source)
        self._external = ExternalData(self._assembly)
        self.weights: dict[str, Found] = {}
        for group in document.weights_manifest or ():
            self._add(group)
        self._external.report()

    def describe(self, model: Model, kind: str) -> None:
        """Add what is known of the files to the model that was built with these weights."""
        model.findings += self._assembly.finish().findings
        model.named_files |= self._assembly.model.named_files
        stated = {"Producer": self._document.generated_by, "Converter": self._document.converted_by}
        model.saved_as = "TensorFlow.js"
        model.metadata["Saved as"] = f"TensorFlow.js {kind} model"
        model.metadata |= {label: values.text(str(text)) for label, text in stated.items() if text}

    def _add(self, group: Group) -> None:
        joined = _Joined([path.removeprefix("./") for path in group.paths], self._external, self._source)
        spans, offset = [], 0
        for entry in group.weights:
            kept = TensorType(entry.quantization.dtype if entry.quantization else entry.dtype, entry.shape)
            size = values.stored_bytes(kept)
            size = joined.size_of_strings(offset, math.prod(entry.shape)) if size is None else size
            spans.append((offset, size))
            offset += size
        # With a shard cut short, every later offset would be wrong.
        is_short = joined.is_whole and offset > joined.size
        for path in joined.paths if is_short else ():
            self._external.locate(path, -1, 0)
        for entry, span in zip(group.weights, spans, strict=True):
            pieces = None if is_short and len(joined.paths) > 1 else joined.pieces(*span)
            self.weights[entry.name] = self._found(entry, pieces, span[1], joined)

    def _found(self, entry: Entry, pieces: list[Piece] | None, size: int, joined: "_Joined") -> Found:
        type = TensorType(entry.dtype, entry.shape)
        is_read = pieces is not None and values.worth_decoding(type) and size <= _WINDOW
        elements = _elements(entry, joined.read(pieces or [])) if is_read else None
        weight = values.weight(type, elements)
        if entry.quantization or entry.dtype == "string":
            weight = replace(weight, stored_bytes=size if pieces is not None or entry.quantization else None)
        elif pieces and len(pieces) == 1:
            weight = replace(weight, file=pieces[0][0], offset=pieces[0][1], length=size)
        return Found(type, stored.recorded(weight, self._source, Sharded(entry, pieces)), elements)


class _Joined:
    """A group's shards as one run of bytes, as far as the first that is absent."""

    def __init__(self, paths: list[str], external: ExternalData, source: Source) -> None:
        self.paths = paths
        sizes = [external.locate(path, 0, None).length for path in paths]
        self.is_whole = None not in sizes
        known = sizes if self.is_whole else sizes[: sizes.index(None)]
        self._starts = [0, *accumulate(size or 0 for size in known)]
        self.size = self._starts[-1]
        self._bytes = source.path and StoredBytes(source.path, source.path)

    def pieces(self, offset: int, length: int) -> list[Piece] | None:
        if offset + length > self.size:
            return None
        found = []
        while length:
            at = bisect_right(self._starts, offset) - 1
            size = min(length, self._starts[at + 1] - offset)
            found.append((self.paths[at], offset - self._starts[at], size))
            offset, length = offset + size, length - size
        return found

    def read(self, pieces: list[Piece]) -> bytes:
        return b"".join(self._bytes(*piece) for piece in pieces) if self._bytes else b""

    def size_of_strings(self, start: int, count: int) -> int:
        """Each comes after its length. If they run past the end, so does the answer."""
        offset, window, first = start, b"", start
        ahead = partial.SMALL_BYTES if partial.is_withholding() else _WINDOW
        for _ in range(count):
            if offset + 4 > first + len(window):
                first = offset
                window = self.read(self.pieces(offset, max(min(ahead, self.size - offset), 0)) or [])
                if len(window) < 4:
                    return self.size + 1
            offset += 4 + struct.unpack_from("<I", window, offset - first)[0]
        return offset - start


def strings(raw: bytes) -> list[bytes]:
    found, offset = [], 0
    while offset + 4 <= len(raw):
        end = offset + 4 + struct.unpack_from("<I", raw, offset)[0]
        found.append(raw[offset + 4 : end])
        offset = end
    return found


def _elements(entry: Entry, raw: bytes) -> list[Json] | None:
    count, quantization = math.prod(entry.shape), entry.quantization
    if entry.dtype == "string":
        return list(map(values.text, strings(raw)))
    if quantization is None:
        return values.decode(entry.dtype, raw, count)
    try:
        codes = struct.unpack(f"<{count}{values.STRUCT_CODES[quantization.dtype]}", raw)
        real = (
            codes
            if quantization.dtype == "float16"
            else [code * quantization.scale + quantization.min for code in codes]
        )
        real = [math.floor(each + 0.5) for each in real] if entry.dtype == "int32" else real
        return values.decode(
            entry.dtype, struct.pack(f"<{count}{values.STRUCT_CODES[entry.dtype]}", *real), count
        )
    except (struct.error, OverflowError, ValueError, KeyError):
        return None
