"""Finds a table in text and reads its rows."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from opscope.formats.table import cells as splitting
from opscope.formats.table.escapes import from_spreadsheet
from opscope.formats.table.shapes import Shape, parse_shapes
from opscope.ir import ReadError
from opscope.parsing.assembly import Assembly

COLUMNS = ("LAYERNAME", "LAYERTYPE", "INPUTNAMES", "OUTPUTNAMES", "INPUTSHAPES", "OUTPUTSHAPES")
KIND = "NODEKIND"  # the column that marks an exported table
KINDS = ("op", "input", "weight", "output")
_REQUIRED = COLUMNS[:4]
_HEAD_CHARACTERS = 2**16
_CLUE = re.compile(r"\[\s?\\?\[|layer|put[ _-]?name", re.I)
_NUMBER = re.compile(r"-?\d[\d\s.,']*(E[+-]?\d+)?", re.I)
_RULE = re.compile(r"[-:=+ ]*")
_MARKDOWN_RULE = re.compile(r"[|: ]*+-[-|: ]*+")
_HOW_TO_ESCAPE = {
    "|": "write a | inside a cell as \\|",
    "\t": "remove the extra tab, or give that column a title",
    ",": "separate names with semicolons, and put quotation marks around a cell with a comma",
    ";": 'put quotation marks around a list of names, as in "x;w"',
}
_COMMENT = re.compile(r"\s*(?:#+\s|//|<!--)")
_CONSTANT = re.compile(r"constant[ _-]?input", re.I)


class Row(NamedTuple):
    name: str
    type: str
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    input_shapes: tuple[Shape, ...]
    output_shapes: tuple[Shape, ...]
    others: tuple[tuple[str, str], ...]  # further columns


class Record(NamedTuple):
    """A row's cells, before they are given a meaning."""

    line: int
    cells: list[str]  # in the order of COLUMNS
    others: tuple[tuple[str, str], ...]  # the filled cells of further columns, with their titles


class _Start(NamedTuple):
    line: int
    separator: str
    titles: list[str] | None  # None if there is no header


def is_table(text: str) -> bool:
    return _find_start(text) is not None


def is_exported(text: str) -> bool:
    start = _find_start(text)
    return start is not None and KIND in map(str.upper, start.titles or ())


def _find_start(text: str) -> _Start | None:
    for number, line in enumerate(text[:_HEAD_CHARACTERS].split("\n"), 1):
        for separator in splitting.SEPARATORS if _CLUE.search(line) else "":
            if separator in line:
                try:
                    _, cells = next(splitting.split([line], separator, number))
                except ReadError:
                    continue
                if _is_header(cells):
                    is_closed = separator == "|" and not cells[-1]  # the last bar opens no column
                    return _Start(number, separator, cells[:-1] if is_closed else cells)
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


def distinct(assembly: Assembly, found: Iterable[Record]) -> list[Row]:
    """Each distinct row, in order. The writer repeats a row for each of its outputs."""
    rows: dict[Row, None] = {}
    for line, cells, others in found:
        row = _row(cells, others, line)
        if row not in rows and not is_constant(row):
            assembly.expect_operators(1)
        rows[row] = None
    return list(rows)


def records(assembly: Assembly, text: str) -> Iterator[Record]:
    start = _find_start(text)
    assert start is not None
    # Names must match between rows, whichever way their accents are stored.
    lines = unicodedata.normalize("NFC", text).split("\n")
    titles = start.titles or list(COLUMNS)
    kind = next((index for index, title in enumerate(titles) if title.upper() == KIND), None)
    is_guarded = kind is not None and start.separator != "|"
    titles = list(map(from_spreadsheet, titles)) if is_guarded else titles
    positions = _positions(titles, start.line)
    others = [(index, title) for index, title in enumerate(titles) if title and index not in positions]
    width = 1 + max(index for index in positions if index is not None)
    notes = [number for number, line in enumerate(lines[: start.line - 1], 1) if re.search(r"\w", line)]
    notes += _blank_other_text(lines, start)
    is_empty = True
    for line, cells in splitting.split(lines[start.line - 1 :], start.separator, start.line):
        filled = [cell for cell in cells if cell]
        if start.titles and line == start.line:
            continue
        # Such a row is a node, whatever it is called.
        is_node = kind is not None and kind < len(cells) and cells[kind].lower() in KINDS
        if all(map(_RULE.fullmatch, filled)) or (not is_node and "[" not in filled[-1] and _is_header(cells)):
            if _is_header(cells) and _positions(cells, line) != positions:
                raise ReadError("this header has other columns than the table above it", line)
        elif not is_node and _is_note(lines[line - 1], cells, filled):
            notes.append(line)
        elif len(cells) < width:
            raise ReadError(
                f"this row has {len(filled)} filled cells and the table has {width} columns", line
            )
        elif start.titles and any(cells[len(titles) :]):
            raise ReadError(
                f"this row has more cells than the header's {len(titles)}; {_HOW_TO_ESCAPE[start.separator]}",
                line,
            )
        else:
            cells = list(map(from_spreadsheet, cells)) if is_guarded else cells
            named = ["" if index is None else cells[index] for index in positions]
            extra = tuple((title, cells[index]) for index, title in others if cells[index : index + 1] > [""])
            is_empty = False
            yield Record(line, named, extra)
    if is_empty:
        raise ReadError("the layer table has a header and no rows", start.line)
    if notes:
        listed = ", ".join(map(str, sorted(notes)[:10])) + (" and others" if len(notes) > 10 else "")
        lines_word = "lines" if len(notes) > 1 else "line"
        assembly.report("pasted-text", "info", f"Set aside as not part of the table: {lines_word} {listed}.")


def _blank_other_text(lines: list[str], start: _Start) -> list[int]:
    """Empty the comments and a document's other tables, and return their line numbers."""
    blanked = []
    is_other_table = False
    for index in range(start.line, len(lines)):
        line = lines[index]
        if start.separator == "|":
            if "|" not in line:
                is_other_table = False
            elif "|" not in lines[index - 1] and not is_other_table:
                is_other_table = _opens_other_table(lines[index : index + 2])
        if is_other_table or (_COMMENT.match(line) and "[[" not in line):
            blanked.append(index + 1)
            lines[index] = ""
    return blanked


def _opens_other_table(two_lines: list[str]) -> bool:
    if len(two_lines) < 2 or not _MARKDOWN_RULE.fullmatch(two_lines[1]) or "[[" in two_lines[0]:
        return False
    return not _is_header(next(splitting.split(two_lines, "|"))[1])


def is_constant(row: Row) -> bool:
    return bool(_CONSTANT.fullmatch(row.type))


def _is_note(line: str, cells: list[str], filled: list[str]) -> bool:
    """A title, a footnote or a total, as opposed to a row that is cut short."""
    if line.lstrip().startswith(("#", "|")) and len(cells) < len(_REQUIRED):
        return line.lstrip().startswith("#")
    is_total = filled[0].lower().startswith(("total", "sum"))
    are_sums = all(map(_NUMBER.fullmatch, filled[is_total:])) and (is_total or not cells[0])
    return len(filled) == 1 or are_sums or (len(filled) == 2 and filled[0].lower().startswith("total"))


def _row(cells: list[str], others: tuple[tuple[str, str], ...], line: int) -> Row:
    name, type, inputs, outputs, input_shapes, output_shapes = cells
    return Row(
        name,
        unicodedata.normalize("NFKC", type),
        _names(inputs),
        _names(outputs),
        parse_shapes(input_shapes, line),
        parse_shapes(output_shapes, line),
        others,
    )


def _names(cell: str) -> tuple[str, ...]:
    cell = cell.replace("；", ";")
    if cell.strip("; ") in ("", "-"):
        return ()
    return tuple(name.strip() for name in cell.rstrip("; ").split(";"))
