"""The attributes, types and locations in MLIR's bytecode, each decoded when it is first asked for."""

import json
import struct
from functools import partial
from typing import NamedTuple

from opscope.formats.common.mlir import literals, types, vhlo
from opscope.formats.common.mlir.cursor import Cursor
from opscope.formats.common.mlir.document import Elements, Place, Type
from opscope.formats.common.mlir.locations import NOWHERE, first_of
from opscope.ir import Json, dtypes
from opscope.parsing import values

_MAX_DEPTH = 32
_BUILT_IN_TYPES = {1: "index", 3: "bf16", 4: "f16", 5: "f32", 6: "f64", 12: "none"}


class Entry(NamedTuple):
    dialect: str
    is_encoded: bool  # in the dialect's own way; otherwise it is text
    start: int
    end: int


class Entries:
    """Types are decoded to the text that MLIR would print for them."""

    def __init__(self, data: bytes, strings: list[str], attributes: list[Entry], types: list[Entry]) -> None:
        self._data = data
        self._strings = strings
        self._attributes = attributes
        self._types = types
        self._values: dict[Entry, Json] = {}
        # Abridged, since entries are shared, and each level of lists could double the size.
        self._parts: dict[Entry, Json] = {}
        self._texts: dict[Entry, str] = {}
        self._parsed: dict[str, Type] = {}
        self._places: dict[Entry, Place] = {}
        self.unread: set[str] = set()  # the dialects that have entries which are not decoded

    def _open(self, entry: Entry, depth: int) -> tuple[Cursor, int]:
        """With its code, or -1."""
        cursor = Cursor(self._data, entry.start, entry.end)
        if depth > _MAX_DEPTH:
            raise cursor.damage(f"attributes or types are nested more than {_MAX_DEPTH} levels deep")
        return cursor, cursor.number() if entry.is_encoded else -1

    def _undecoded(self, entry: Entry) -> str:
        content = self._data[entry.start : entry.end]
        if not entry.is_encoded:
            return values.text(content.rstrip(b"\0"))
        self.unread.add(entry.dialect)
        return f"{len(content):,} bytes"

    # Types

    def type(self, outer: Cursor, index: int | None = None, depth: int = 0) -> Type:
        text = self._text(outer, depth, index)
        if text not in self._parsed:
            self._parsed[text] = types.parse(text, {})
        return self._parsed[text]

    def _text(self, outer: Cursor, depth: int, index: int | None = None) -> str:
        entry = outer.among(self._types, index)
        if entry not in self._texts:
            self._texts[entry] = self._decode_type(entry, depth + 1)
        text = self._texts[entry]
        return values.text(text) if depth and not text.startswith("!quant.") else text

    def _decode_type(self, entry: Entry, depth: int) -> str:
        cursor, code = self._open(entry, depth)
        inner = partial(self._text, cursor, depth)
        match entry.dialect, code:
            case ("vhlo", 20 | 21) | ("builtin", 13 | 14):
                layout = f", {self.attribute(cursor, depth)}" if code in (21, 14) else ""
                sizes = "".join(f"{'?' if size < 0 else size}x" for size in cursor.listed(cursor.signed))
                return f"tensor<{sizes}{inner()}{layout}>"
            case ("vhlo", 25) | ("builtin", 18):
                return f"tensor<*x{inner()}>"
            case ("vhlo", 1) | ("builtin", 9):
                return f"complex<{inner()}>"
            case ("vhlo", 23) | ("builtin", 15):
                return values.text(f"tuple<{', '.join(cursor.listed(lambda: values.text(inner())))}>")
            case ("vhlo", 8) | ("builtin", 2):
                return "function"  # its arguments and results state their own types
            case "vhlo", 24 | 30:
                return self._quantized(cursor, depth, code == 30)
            case "vhlo", _ if code in vhlo.PLAIN_TYPES:
                return vhlo.PLAIN_TYPES[code]
            case "builtin", 0:
                width, sign = divmod(cursor.number(), 4)
                return f"{'u' * (sign == 2)}i{width}"
            case "builtin", _ if code in _BUILT_IN_TYPES:
                return _BUILT_IN_TYPES[code]
        return self._undecoded(entry)

    def _quantized(self, cursor: Cursor, depth: int, has_axis: bool) -> str:
        is_signed = cursor.number() & 1
        storage, expressed = self._text(cursor, depth).lstrip("ui")[:8], self._text(cursor, depth)[:16]
        if has_axis:
            expressed += f":{cursor.number()}"
            low, high = cursor.signed(), cursor.signed()
            scales, zeros = cursor.listed(partial(_double, cursor)), cursor.listed(cursor.signed)
            pairs = (
                "{" + ",".join(f"{scale}:{zero}" for scale, zero in zip(scales, zeros, strict=False)) + "}"
            )
        else:
            pairs = f"{_double(cursor)}:{cursor.signed()}"
            low, high = cursor.signed(), cursor.signed()
        return f"!quant.uniform<{'i' if is_signed else 'u'}{storage}<{low}:{high}>:{expressed}, {pairs}>"

    # Attributes

    def elements(self, outer: Cursor) -> Elements | None:
        cursor, code = self._open(outer.among(self._attributes), 0)
        return self._elements(cursor) if code == 15 else None

    def named_elements(self, outer: Cursor, dictionary: int | None) -> Elements | None:
        """The attribute called `value`. Early bytecode has no properties, and keeps it with the others."""
        if dictionary is None:
            return None
        cursor, _ = self._open(outer.among(self._attributes, dictionary), 0)
        for _ in range(cursor.number()):
            if self.attribute(cursor) == "value":
                return self.elements(cursor)
            cursor.number()
        return None

    def _elements(self, cursor: Cursor, depth: int = 0) -> Elements:
        type = self.type(cursor, depth=depth)
        blob = cursor.part(cursor.number())
        return Elements(type, "bytes", self._data, blob.at, blob.end)

    def attribute(self, outer: Cursor, depth: int = 0, index: int | None = None) -> Json:
        entry = outer.among(self._attributes, index)
        if entry not in self._values:
            self._values[entry] = self._decode_attribute(entry, depth + 1)
        if depth and entry not in self._parts:
            text = json.dumps(value := self._values[entry])
            is_long = len(text) > values.MAX_CHARACTERS and not isinstance(value, str)
            self._parts[entry] = values.text(text) if is_long else value
        return (self._parts if depth else self._values)[entry]

    def _decode_attribute(self, entry: Entry, depth: int) -> Json:
        cursor, code = self._open(entry, depth)
        inner = partial(self.attribute, cursor, depth)
        match entry.dialect, code:
            case ("vhlo", 1) | ("builtin", 0):
                return cursor.listed(inner)
            case ("vhlo", 6) | ("builtin", 1):
                return dict(cursor.listed(lambda: (str(inner()), inner())))
            case ("vhlo", 14) | ("builtin", 2):
                return values.text(cursor.among(self._strings))
            case ("vhlo", 17) | ("builtin", 6):
                return None if (text := self._text(cursor, depth)) == "none" else values.text(text)
            case ("vhlo", 8 | 9) | ("builtin", 8 | 9):
                return _scalar(cursor, types.dtype(self._text(cursor, depth)))
            case ("vhlo", 15) | ("builtin", 18):
                return literals.as_attribute(self._elements(cursor, depth))
            case "vhlo", 2:
                return bool(cursor.number())
            case "vhlo", 5:
                return cursor.number()
            case "vhlo", 10:
                return [cursor.listed(cursor.signed), cursor.signed(), cursor.listed(cursor.signed)]
            case "vhlo", 18:
                bounds = ("?" if size < 0 else str(size) for size in cursor.listed(cursor.signed))
                return f"#stablehlo.bounds<{', '.join(bounds)}>"
            case "vhlo", 20:
                tolerances, mode = [_double(cursor), _double(cursor), cursor.signed()], inner()
                return [mode, *tolerances] if any(tolerances) else mode
            case "vhlo", _ if code in vhlo.CHOICES:
                return cursor.among(vhlo.CHOICES[code].split())
            case "builtin", 4:
                return inner()
            case "builtin", 7:
                return True
        return self._undecoded(entry)

    # Locations

    def place(self, key: str) -> Place:
        return self._place(Cursor(self._data, 0, 0), 0, int(key)) if key else NOWHERE

    def _place(self, outer: Cursor, depth: int, index: int | None = None) -> Place:
        entry = outer.among(self._attributes, index)
        if entry not in self._places:
            self._places[entry] = NOWHERE
            if entry.dialect == "builtin" and depth < _MAX_DEPTH:
                self._places[entry] = self._decode_place(entry, depth + 1)
        return self._places[entry]

    def _decode_place(self, entry: Entry, depth: int) -> Place:
        cursor, code = self._open(entry, depth)
        if code in (10, 12, 13):  # a call site, or fused locations
            return first_of(self._place(cursor, depth) for _ in range(2 if code == 10 else cursor.number()))
        if code == 14:
            return first_of([Place(str(self.attribute(cursor))), self._place(cursor, depth)])
        if code in (11, 22):  # a point or a range in a file
            file = self.attribute(cursor)
            return Place("", f"{file}:{cursor.number() if code == 11 or cursor.number() else 0}")
        return NOWHERE


def _double(cursor: Cursor) -> Json:
    return values.float64(struct.unpack("<d", struct.pack("<q", cursor.signed()))[0])


def _scalar(cursor: Cursor, dtype: str | None) -> Json:
    width = literals.width(dtype)
    if not 0 < width <= 8 or (dtypes.bits(dtype) or 0) not in (8, 16, 32, 64):
        return cursor.byte()
    bits = cursor.byte() if width == 1 else cursor.signed()
    return (values.decode(dtype, (bits % 256**width).to_bytes(width, "little"), 1) or [bits])[0]
