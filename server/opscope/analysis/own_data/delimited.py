"""CSV and its kin: finds the separator, and the header below any title."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice

from opscope.analysis.own_data.lookup import Lookup
from opscope.analysis.own_data.numbers import is_missing, is_number
from opscope.analysis.own_data.sheets import (
    MAX_CELLS_IN_ROW,
    NO_VALUES,
    TOO_WIDE,
    Line,
    Sheet,
    is_name_title,
    tabulate,
)
from opscope.ir import ReadError

MAX_ROWS = 1_000_000

_SEPARATORS = "\t;|,"  # the comma last, since `a;1,5` also splits into a word and a number at it
_HEAD_ROWS = 200
_HEAD_CHARACTERS = 2**18
_BLANKS = re.compile(r"^[\s\u200b\ufeff]+|(?<![\s\u200b\ufeff])[\s\u200b\ufeff]+$")
_FULL_WIDTH = str.maketrans("，；", ",;")


def read(text: str, lookup: Lookup) -> Sheet:
    if not any(separator in text for separator in _SEPARATORS):
        text = text.translate(_FULL_WIDTH)
    separator = max(_SEPARATORS, key=lambda each: _merit(text[:_HEAD_CHARACTERS], each, lookup))
    if _has_too_many_rows(text, separator):
        raise ReadError(f"it has more than {MAX_ROWS:,} rows, the limit")
    lines = list(_lines(text, separator, strict=True))
    if not lines:
        raise ReadError(NO_VALUES)
    at = _header_row(lines[:_HEAD_ROWS], lookup)
    if at is None:
        return tabulate([], lines, lookup, separator)
    header = lines[at].cells
    lines = [line for line in lines[at + 1 :] if line.cells != header]
    for line in lines:
        if any(map(is_number, line.cells[len(header) :])):
            cause = f"this row has {len(line.cells)} cells and the header {len(header)}"
            advice = (
                f"give each column a title, and put quotation marks around a cell that holds {separator!r}"
            )
            raise ReadError(f"{cause}; {advice}", line.number)
    return tabulate(header, lines, lookup, separator)


def _has_too_many_rows(text: str, separator: str) -> bool:
    """Counts as `_lines` does, but builds no cells, which take many times the room of their text."""
    if text.count("\n") + text.count("\r") < MAX_ROWS:
        return False
    mark = re.escape(separator)
    blanks = rf'(?:[\s\u200b\ufeff{mark}]++|" *+"(?!"))*+'
    cell = rf' *+(?:"(?:[^"]++|"")*+"?)?+[^{mark}\r\n]*+'
    rows = re.finditer(rf'{blanks}([^"\r\n]*+(?!")|{cell}(?:{mark}{cell})*+)', text)
    filled = (row for row in rows if row.start(1) < row.end(1))
    return next(islice(filled, MAX_ROWS, None), None) is not None


def _lines(text: str, separator: str, strict: bool) -> Iterator[Line]:
    """The rows that are not blank, without empty cells at their ends."""
    # Only a quotation that is never closed takes in the added last line.
    source = io.StringIO(f"{text}\n\0", newline=None)
    reader = csv.reader(source, delimiter=separator, skipinitialspace=True)
    number = 1
    try:
        for row in reader:
            if row and row[-1].endswith("\0"):
                if strict and row != ["\0"]:
                    raise ReadError("a quotation mark in this row is never closed", number)
                return
            if (
                strict
                and len(row) > MAX_CELLS_IN_ROW
                and any(map(str.strip, islice(row, MAX_CELLS_IN_ROW, None)))
            ):
                raise ReadError(TOO_WIDE)
            cells = [_BLANKS.sub("", cell) for cell in row]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                yield Line(number, cells)
            number = reader.line_num + 1
    except csv.Error as error:
        if strict:
            raise ReadError(f"this row cannot be split into cells: {error}", number) from None


def _merit(head: str, separator: str, lookup: Lookup) -> tuple[int, int]:
    lines = [line for line in islice(_lines(head, separator, strict=False), _HEAD_ROWS) if _has_value(line)]
    return sum(_names_a_node(line, lookup) for line in lines), len(lines)


def _has_value(line: Line) -> bool:
    return len(line.cells) > 1 and any(map(is_number, line.cells))


def _names_a_node(line: Line, lookup: Lookup) -> bool:
    return any(lookup.find(cell) and not is_number(cell) for cell in line.cells)


def _header_row(lines: list[Line], lookup: Lookup) -> int | None:
    """Of the rows above the first node: the last that titles a name column, or else the last of words."""
    starts = (at for at, line in enumerate(lines) if _has_value(line) and _names_a_node(line, lookup))
    above = [(at, line.cells) for at, line in enumerate(lines[: next(starts, None)]) if len(line.cells) > 1]
    titled = [at for at, cells in above if any(map(is_name_title, cells))]
    last_value = max((at for at, line in enumerate(lines) if _has_value(line)), default=0)
    worded = [
        at
        for at, cells in above
        if at < last_value and not any(is_number(cell) or is_missing(cell) for cell in cells if cell)
    ]
    return max(titled or worded, default=None)
