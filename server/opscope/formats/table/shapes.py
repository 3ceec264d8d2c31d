"""A cell of shapes: JSON as the tables' writer prints it, or what people type in its place."""

import json
import re
import unicodedata

import msgspec

from opscope.ir import Dim, ReadError
from opscope.parsing.assembly import quoted

Shape = tuple[Dim, ...] | None

_MAX_SIZE = 2**53
_SHAPES = msgspec.json.Decoder(list[tuple[int | str | None, ...] | None] | None)
_CROSSED = re.compile(r"(?:-?\d++|\?)(?:\s*+[x×]\s*+(?:-?\d++|\?))*+")  # 1×3×224×224
_WORD = re.compile(r"""["']?+(\?|(?<!\w)[^\W\d]\w*+)["']?""")
_BRACKETS = str.maketrans("();", "[],")
_LAST_COMMA = re.compile(r",\s*+\]")
_UNKNOWN = ("?", "None", "null")


def parse_shapes(cell: str, line: int) -> tuple[Shape, ...]:
    if cell in ("", "-"):
        return ()
    try:
        shapes = _SHAPES.decode(cell)
    except msgspec.DecodeError:
        try:
            shapes = _SHAPES.decode(_as_json(cell))
        except msgspec.DecodeError:
            raise ReadError(
                f"{quoted(cell)} is not a list of shapes, such as [[1,3,224,224],[64]]", line
            ) from None
    if any(isinstance(size, int) and abs(size) > _MAX_SIZE for shape in shapes or () for size in shape or ()):
        raise ReadError(f"{quoted(cell)} holds a size that is too large", line)
    return tuple(shapes or ())


def _as_json(cell: str) -> str:
    cell = unicodedata.normalize("NFKC", cell)  # Chinese and Japanese keyboards give full-width punctuation
    parts = [part.strip() for part in cell.split(";")]
    # A bare number is more often a cell in the wrong column than a shape.
    if re.search("[x×]", cell) and all(map(_CROSSED.fullmatch, parts)):
        cell = ",".join(f"[{re.sub('[x×]', ',', part)}]" for part in parts)
    text = _LAST_COMMA.sub("]", cell.translate(_BRACKETS))
    text = _WORD.sub(lambda word: "null" if word[1] in _UNKNOWN else json.dumps(word[1]), text)
    is_list_of_shapes = text.startswith("[") and text[1:].lstrip().startswith("[")
    return text if is_list_of_shapes else f"[{text}]"
