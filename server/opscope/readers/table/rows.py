"""Finds a table in text and reads its rows."""

import re
from typing import NamedTuple

import msgspec

from opscope.ir import ReadError
from opscope.readers.assembly import Assembly, quoted
from opscope.readers.table import cells as splitting

COLUMNS = ("LAYERNAME", "LAYERTYPE", "INPUTNAMES", "OUTPUTNAMES", "INPUTSHAPES", "OUTPUTSHAPES")
_REQUIRED = COLUMNS[:4]
_HEAD_CHARACTERS = 2**16
_CLUE = re.compile(r"\[\s?\\?\[|layer|put[ _-]?name", re.I)
_RULE = re.compile(r"[-:=+ ]*")
_SHAPES = msgspec.json.Decoder(list[list[int | None] | None] | None)
_MAX_SIZE = 2**53

Shape = tuple[int | None, ...] | None


class Row(NamedTuple):
    name: str
    type: str
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    input_shapes: tuple[Shape, ...]
    output_shapes: tuple[Shape, ...]
    others: tuple[tuple[str, str], ...]  # further columns


class _Start(NamedTuple):
    line: int
    separator: str
    titles: list[str] | None  # None if there is no header


def is_table(text: str) -> bool:
    return _find_start(text) is not None


def _find_start(text: str) -> _Start | None:
    for number, line in enumerate(text[:_HEAD_CHARACTERS].split("\n"), 1):
        for separator in splitting.SEPARATORS if _CLUE.search(line) else "":
            if separator in line:
                _, cells = next(splitting.split([line], separator, number))
                if _is_header(cells):
                    return _Start(number, separator, cells)
                if len(cells) >= len(COLUMNS) and cells[4].startswith("[") and cells[5].startswith("["):
                    return _Start(number, separator, None)
    return None


def _column(title: str) -> str:
    """`INPUTNAMES` for `Input names`, `input_name` and the like."""
    letters = re.sub("[^A-Z]", "", title.upper())
    return letters if letters in COLUMNS or f"{letters}S" not in COLUMNS else f"{letters}S"


def _is_header(cells: list[str]) -> bool:
    return len({_column(cell) for cell in cells}.intersection(COLUMNS)) >= 3


def _positions(titles: list[str], line: int) -> list[int | None]:
    columns = [_column(title) for title in titles]
    if missing := [column for column in _REQUIRED if column not in columns]:
        raise ReadError(f"the layer table has no column {' or '.join(missing)}", line)
    if repeated := [column for column in COLUMNS if columns.count(column) > 1]:
        raise ReadError(f"the layer table has the column {repeated[0]} twice; remove one", line)
    return [columns.index(column) if column in columns else None for column in COLUMNS]


def parse(assembly: Assembly, text: str) -> list[Row]:
    """Each distinct row, in order. The writer repeats a row for each of its outputs."""
    start = _find_start(text)
    assert start is not None
    lines = text.split("\n")
    titles = start.titles or list(COLUMNS)
    positions = _positions(titles, start.line)
    others = [(index, title) for index, title in enumerate(titles) if title and index not in positions]
    width = 1 + max(index for index in positions if index is not None)
    notes = [number for number, line in enumerate(lines[: start.line - 1], 1) if re.search(r"\w", line)]
    rows: dict[Row, None] = {}
    for line, cells in splitting.split(lines[start.line - 1 :], start.separator, start.line):
        filled = [cell for cell in cells if cell]
        if all(map(_RULE.fullmatch, filled)) or ("[" not in filled[-1] and _is_header(cells)):
            if _is_header(cells) and _positions(cells, line) != positions:
                raise ReadError("this header has other columns than the table above it", line)
        elif _is_note(lines[line - 1], cells, filled):
            notes.append(line)
        elif len(cells) < width:
            raise ReadError(
                f"this row has {len(filled)} filled cells and the table has {width} columns", line
            )
        else:
            named = ["" if index is None else cells[index] for index in positions]
            extra = tuple((title, cells[index]) for index, title in others if cells[index : index + 1] > [""])
            row = _row(named, extra, line)
            if row not in rows and not is_constant(row):
                assembly.expect_operators(1)
            rows[row] = None
    if not rows:
        raise ReadError("the layer table has a header and no rows", start.line)
    if notes:
        listed = ", ".join(map(str, notes[:10])) + (" and others" if len(notes) > 10 else "")
        lines_word = "lines" if len(notes) > 1 else "line"
        assembly.report("pasted-text", "info", f"Set aside as not part of the table: {lines_word} {listed}.")
    return list(rows)


def is_constant(row: Row) -> bool:
    return row.type.lower() == "constantinput"


def _is_note(line: str, cells: list[str], filled: list[str]) -> bool:
    """A title, a footnote or a total, as opposed to a row that is cut short."""
    if line.lstrip().startswith(("#", "//")) and len(cells) < len(_REQUIRED):
        return True
    if line.lstrip().startswith("|") and len(cells) < len(_REQUIRED):
        return False
    return len(filled) == 1 or (len(filled) == 2 and filled[0].lower().startswith("total"))


def _row(cells: list[str], others: tuple[tuple[str, str], ...], line: int) -> Row:
    name, type, inputs, outputs, input_shapes, output_shapes = cells
    return Row(
        name,
        type,
        _names(inputs),
        _names(outputs),
        _shapes(input_shapes, line),
        _shapes(output_shapes, line),
        others,
    )


def _names(cell: str) -> tuple[str, ...]:
    return tuple(name.strip() for name in cell.rstrip("; ").split(";")) if cell.strip("; ") else ()


def _shapes(cell: str, line: int) -> tuple[Shape, ...]:
    if cell in ("", "-"):
        return ()
    try:
        shapes = _SHAPES.decode(cell.replace("None", "null").replace("?", "null")) or []
    except msgspec.DecodeError:
        raise ReadError(
            f"{quoted(cell)} is not a list of shapes, such as [[1,3,224,224],[64]]", line
        ) from None
    if any(abs(size or 0) > _MAX_SIZE for shape in shapes for size in shape or ()):
        raise ReadError(f"{quoted(cell)} holds a size that is too large", line)
    return tuple(None if shape is None else tuple(shape) for shape in shapes)
