"""From rows of cells to names and numbers."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from opscope.analysis.own_data import numbers
from opscope.analysis.own_data.lookup import Lookup
from opscope.analysis.own_data.numbers import Cell
from opscope.ir import ReadError

MAX_VALUE_COLUMNS = 32
MAX_CELLS_IN_ROW = 256
NO_VALUES = "it has no rows of a node's name and a number"
TOO_WIDE = f"it has more than {MAX_CELLS_IN_ROW} columns; give each node a row, not a column"

_SAMPLE_ROWS = 1000
_NAME_TITLE = re.compile(r"(?:(?:node|op|operator|layer|tensor)[ _.-]?)?name|node|layer|tensor|名称", re.I)
_COUNTER_TITLE = re.compile(r"#|no\.?|(?:node[ _]?)?(?:index|id)|row|unnamed: 0", re.I)
_TOTAL = re.compile(r"(?:grand |sub)?totals?:?|sum|总计|合计", re.I)
_TITLE_WITH_UNIT = re.compile(r"(.*\S) ?[(\[](%|[nuµμm]?s|[kKMGT]?i?B)[)\]]")


class Line(NamedTuple):
    number: int | None  # in the file
    cells: list[str]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


class Title(NamedTuple):
    name: str
    unit: str


class Row(NamedTuple):
    name: str
    nodes: Sequence[int]  # that the name may mean
    values: Sequence[float | None]


class Sheet(NamedTuple):
    titles: list[Title]
    rows: list[Row]


def is_name_title(cell: str) -> bool:
    return bool(_NAME_TITLE.fullmatch(cell))


def tabulate(header: list[str], lines: list[Line], lookup: Lookup, separator: str) -> Sheet:
    """`header` is empty if there is none. `separator` is that of the cells."""
    width = max((len(line.cells) for line in lines), default=0)
    if width > MAX_CELLS_IN_ROW:
        raise ReadError(TOO_WIDE)
    titles = header + [""] * (width - len(header))
    names = _name_column(titles, lines[:_SAMPLE_ROWS], lookup)
    lines = [line for line in lines if _is_about_a_node(line, names, lookup)]
    columns = {
        column: cells
        for column in range(width)
        if column != names
        and not _is_counter(column, names, titles[column])
        and numbers.are_numbers(cells := [Cell(line.number, line.cell(column)) for line in lines])
    }
    if not columns:
        raise ReadError(NO_VALUES)
    if len(columns) > MAX_VALUE_COLUMNS:
        raise ReadError(f"it has {len(columns)} columns of numbers, and at most {MAX_VALUE_COLUMNS} are read")
    read = numbers.read_columns(list(columns.values()), separator)
    unnamed = ["Value"] if len(read) == 1 else [f"Value {at + 1}" for at in range(len(read))]
    return Sheet(
        [
            _title(titles[column] or default, found.unit)
            for column, default, found in zip(columns, unnamed, read, strict=True)
        ],
        [
            Row(line.cell(names), lookup.find(line.cell(names)), values)
            for line, *values in zip(lines, *(found.values for found in read), strict=True)
        ],
    )


def _name_column(titles: list[str], lines: list[Line], lookup: Lookup) -> int:
    """Tensors can be named `12`, so a column of numbers wins only by its title."""

    def merit(column: int) -> tuple[bool, int, bool, int]:
        cells = list(filter(None, (line.cell(column) for line in lines)))
        words = {cell for cell in cells if not numbers.is_number(cell)}
        titled = is_name_title(titles[column])
        known = sum(bool(lookup.find(cell)) for cell in (set(cells) if titled else words))
        return titled and known > 0, known, titled, len(words)

    return max(range(len(titles)), key=merit, default=0)


def _is_about_a_node(line: Line, names: int, lookup: Lookup) -> bool:
    """Notes and sums below a table are not."""
    name = line.cell(names)
    if lookup.find(name):
        return True
    others = (cell for column, cell in enumerate(line.cells) if column != names)
    return bool(name) and not _TOTAL.fullmatch(name) and any(map(numbers.is_number, others))


def _is_counter(column: int, names: int, title: str) -> bool:
    return bool(_COUNTER_TITLE.fullmatch(title)) or (not title and column < names)


def _title(text: str, unit: str) -> Title:
    if found := _TITLE_WITH_UNIT.fullmatch(text):
        return Title(found[1], unit or numbers.spelled_unit(found[2]))
    return Title(text, unit)
