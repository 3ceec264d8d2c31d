"""The values in one field of a protobuf tensor, from the message or from where they were left in the file."""

from collections.abc import Iterator
from itertools import islice
from typing import IO, Any

import numpy as np
from google.protobuf.descriptor import FieldDescriptor

from opscope.ir import ReadError
from opscope.ir.stored import CHUNK
from opscope.parsing import wire
from opscope.parsing.weights import elements
from opscope.parsing.weights.files import Files

_FLOATS: dict[int, str] = {FieldDescriptor.TYPE_FLOAT: "float32", FieldDescriptor.TYPE_DOUBLE: "float64"}
_HEADER_BYTES = 20  # a tag and a length or number


class Listed:
    def __init__(self, files: Files, tensor: Any, name: str) -> None:
        self._files = files
        self._field = tensor.DESCRIPTOR.fields_by_name[name]
        self._held = getattr(tensor, name)
        self._place = wire.place_of(tensor)

    def is_empty(self) -> bool:
        return not any(self.blocks()) if self._place else not self._held

    def blocks(self) -> Iterator[bytes]:
        """Of a field of bytes."""
        if not self._place:
            yield self._held
            return
        with self._files.open() as file:
            for offset, length in self._pieces(file):
                yield from self._files.span(file, offset, length)

    def numbers(self) -> elements.Arrays:
        """Floats as they are. Integers in 64 bits, of which the sign is the caller's to read."""
        dtype = _FLOATS.get(self._field.type)
        if self._place:
            return (
                elements.from_bytes(self.blocks(), dtype) if dtype else elements.from_varints(self.blocks())
            )
        is_unsigned = self._field.type == FieldDescriptor.TYPE_UINT64
        return elements.from_list(self._held, dtype or ("uint64" if is_unsigned else "int64"))

    def strings(self) -> elements.Arrays:
        if not self._place:
            yield from elements.from_list(self._held, object)
            return
        with self._files.open() as file:
            items = (b"".join(self._files.span(file, *piece)) for piece in self._pieces(file))
            while batch := list(islice(items, CHUNK)):
                yield np.array(batch, object)

    def _pieces(self, file: IO[bytes]) -> Iterator[tuple[int, int]]:
        """A field may come in any number of pieces, packed or not, and their bytes join up."""
        position, end = self._place or (0, 0)
        while position < end:
            file.seek(position)
            field = next(wire.fields(file.read(_HEADER_BYTES)), None)
            if field is None or position + field.end > end:
                raise ReadError("its values are damaged")
            if field.number == self._field.number:
                yield position + field.start, field.end - field.start
            position += field.end
