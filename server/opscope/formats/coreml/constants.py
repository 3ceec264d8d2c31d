"""The types and constants of an ML Program: those in the program, in its weight file, and compressed."""

import struct
from collections.abc import Mapping
from contextlib import ExitStack
from types import MappingProxyType
from typing import IO, Any, NamedTuple

from google.protobuf.message import DecodeError
from msgspec.structs import replace

from opscope.formats.coreml import schema
from opscope.ir import UNKNOWN, Json, ReadError, TensorType, Weight, model_files
from opscope.parsing import partial, stored, values
from opscope.parsing.assembly import Assembly
from opscope.parsing.external import ExternalData

DTYPES = {
    **{1: "bool", 2: "string", 10: "float16", 11: "float32", 12: "float64", 13: "bfloat16"},
    **{21: "int8", 22: "int16", 23: "int32", 24: "int64", 25: "int4"},
    **{31: "uint8", 32: "uint16", 33: "uint32", 34: "uint64", 35: "uint4", 36: "uint2", 37: "uint1"},
    **{38: "uint6", 39: "uint3", 40: "float8_e4m3fn", 41: "float8_e5m2"},
}
_RECORD = struct.Struct("<I4xQQ")  # a mark, and the size and offset of the data
_MARK = 0xDEADBEEF
_MOST_STEPS = 4  # of decompression. The converter chains two


class Constant(NamedTuple):
    type: TensorType
    weight: Weight
    shown: Json  # its value if that is short, or else its type
    size: int  # in bytes, as it is stored
    # If it is decompressed: by which operator, from what, and which of the results it is.
    op: str = ""
    parts: "Mapping[str, Constant]" = MappingProxyType({})
    port: int = 0
    steps: int = 0
    sizes: Mapping[object, int] = MappingProxyType({})  # of the stored tensors behind it


class Constants:
    def __init__(self, assembly: Assembly, files: ExitStack) -> None:
        self._source = assembly.source
        self._external = ExternalData(assembly)
        self._closing = files
        self._files: dict[str, tuple[str, IO[bytes] | None]] = {}
        self._types: dict[bytes, TensorType] = {}
        self._known: dict[bytes, Constant] = {}

    def report(self) -> None:
        self._external.report()

    def type(self, encoded: bytes) -> TensorType:
        if (type := self._types.get(encoded)) is None:
            try:
                type = self._types[encoded] = _type(schema.message("Type").FromString(encoded))
            except DecodeError:
                raise ReadError("the Core ML model is damaged: a type in its program is not valid") from None
        return type

    def of(self, value: Any) -> Constant:
        encoded = value.SerializeToString()
        if (constant := self._known.get(encoded)) is None:
            type = self.type(value.type)
            if value.HasField("blobFileValue"):
                constant = self._in_file(type, value.blobFileValue)
            elif value.immediateValue.HasField("tensor"):
                constant = self._tensor(type, value.immediateValue.tensor)
            else:
                constant = self._collection(type, value.immediateValue, encoded)
            self._known[encoded] = constant
        return constant

    def decompressed(self, op: str, parts: Mapping[str, Constant], type: TensorType, port: int) -> Constant:
        """It has the type that the network sees, and the bytes of all that it is made from."""
        steps = 1 + max((part.steps for part in parts.values()), default=0)
        sizes = _sizes(parts) if steps <= _MOST_STEPS else {}
        size = sum(sizes.values())
        places = [part.weight.storage or str(part.shown) for part in parts.values()]
        is_placed = any(part.weight.storage for part in parts.values())
        storage = values.checksum(f"{op}{port}{places}".encode()) if is_placed else None
        weight = Weight(storage=storage, stored_bytes=size)
        shown = f"{op} of {', '.join(values.type_text(part.type) for part in parts.values())}"
        constant = Constant(type, weight, values.text(shown), size, op, parts, port, steps, sizes)
        record = constant if steps <= _MOST_STEPS else "it is decompressed in too many steps"
        return constant._replace(weight=stored.recorded(weight, self._source, record))

    def _tensor(self, type: TensorType, tensor: Any) -> Constant:
        kind = tensor.WhichOneof("kind")
        listed: Any = getattr(tensor, kind).values if kind else b""
        count = values.decoded_count(type)
        record: Any
        if kind == "strings":
            record = [text.encode() for text in listed]
            size, elements = sum(map(len, record)), list(map(values.text, listed)) if count else None
        else:
            record = listed if isinstance(listed, bytes) else _packed(listed, type.dtype)
            size = values.stored_bytes(type) or 0
            is_small = count is not None and isinstance(record, bytes) and values.worth_decoding(type)
            elements = values.decode(type.dtype, record, count or 0) if is_small else None
        weight = stored.recorded(values.weight(type, elements), self._source, record)
        return Constant(type, weight, values.tensor(type, elements), size)

    def _collection(self, type: TensorType, immediate: Any, encoded: bytes) -> Constant:
        """Such as a classifier's labels. It is compared by its bytes."""
        members = [self.of(member).shown for member in (*immediate.list.values, *immediate.tuple.values)]
        if len(members) == 1 and isinstance(members[0], list):
            members = members[0]
        is_whole = members and not values.is_abridged(members)
        shown = values.plain(members) if is_whole else f"{values.type_text(type)} {values.checksum(encoded)}"
        return Constant(type, Weight(), shown, 0)

    def _in_file(self, type: TensorType, blob: Any) -> Constant:
        if blob.fileName not in self._files:
            self._files[blob.fileName] = self._open(blob.fileName.removeprefix("@model_path/"))
        location, file = self._files[blob.fileName]
        size, offset = values.stored_bytes(type) or 0, -1
        if file and blob.offset < 2**62:
            file.seek(min(blob.offset, file.seek(0, 2)))
            mark, length, start = _RECORD.unpack(file.read(_RECORD.size).ljust(_RECORD.size))
            offset = start if (mark, length) == (_MARK, size) else -1
        weight = self._external.locate(location, offset, size)
        return Constant(
            type, replace(weight, storage=f"{location} {blob.offset}"), values.type_text(type), size
        )

    def _open(self, location: str) -> tuple[str, IO[bytes] | None]:
        """Files that were dropped together have lost their folders."""
        own = self._source.path
        for name in (
            () if model_files.is_written_outside(location) else (location, location.rpartition("/")[2])
        ):
            if own and (path := model_files.beside(own, name)):
                return name, self._closing.enter_context(partial.open_file(path, buffering=0))
        return location, None


def _sizes(parts: Mapping[str, Constant]) -> dict[object, int]:
    """Two steps may read one mask, which is stored once."""
    found: dict[object, int] = {}
    for name, part in parts.items():
        if name not in ("axis", "vector_axis", "shape", "output_dtype"):
            found |= part.sizes if part.op else {part.weight.storage or id(part): part.size}
    return found


def _packed(numbers: Any, dtype: str | None) -> bytes | str:
    try:
        return struct.pack(f"<{len(numbers)}{values.STRUCT_CODES[dtype or '']}", *numbers)
    except (KeyError, struct.error, OverflowError):
        return f"its numbers do not fit the type {dtype or 'that it states'}"


def _type(proto: Any) -> TensorType:
    kind = proto.WhichOneof("kind")
    if kind == "stateType":
        return _type(proto.stateType.wrappedType)
    if kind == "listType":
        return TensorType(container=f"sequence<{values.type_text(_type(proto.listType.type))}>")
    if kind != "tensorType":
        return TensorType(container="map" if kind == "dictionaryType" else "tuple") if kind else UNKNOWN
    tensor = proto.tensorType
    if tensor.rank < 0 or any(size.unknown.variadic for size in tensor.dimensions):
        return TensorType(DTYPES.get(tensor.dataType))
    sizes = (size.constant.size if size.HasField("constant") else None for size in tensor.dimensions)
    return TensorType(
        DTYPES.get(tensor.dataType), tuple(size if (size or 0) < 2**63 else None for size in sizes)
    )
