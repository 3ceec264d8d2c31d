"""Splits a table's lines into cells."""

import csv
import re
from collections.abc import Iterator

from opscope.ir import ReadError

SEPARATORS = "|\t,;"
_PIPE = re.compile(r"(?<!\\)\|")
_ESCAPE = re.compile(r"\\([\\|_*\[\]`])")


def split(lines: list[str], separator: str, first_line: int = 1) -> Iterator[tuple[int, list[str]]]:
    """Each row's line number and cells."""
    if separator == "|":
        yield from enumerate(map(_markdown_cells, lines), first_line)
        return
    # Only a quotation that is never closed runs on into the added blank line.
    reader = csv.reader((f"{line}\n" for line in [*lines, ""]), delimiter=separator, skipinitialspace=True)
    line = first_line
    try:
        for cells in reader:
            if reader.line_num > len(lines):
                if cells:
                    raise ReadError("a quotation mark in this row is never closed", line)
                return
            yield line, [cell.strip() for cell in (_rejoin_shapes(cells) if separator == "," else cells)]
            line = first_line + reader.line_num
    except csv.Error as error:
        raise ReadError(f"this row cannot be split into cells: {error}", line) from None


def _markdown_cells(line: str) -> list[str]:
    cells = _PIPE.split(line.strip().removeprefix("|"))
    return [_without_markup(cell.strip()) for cell in cells]


def _without_markup(cell: str) -> str:
    for mark in ("**", "`", '"'):
        if cell.startswith(mark) and cell.endswith(mark):
            cell = cell.replace(mark, "")
    return _ESCAPE.sub(r"\1", cell) if "\\" in cell else cell


def _rejoin_shapes(cells: list[str]) -> list[str]:
    """Someone who types CSV does not put quotes around [[1,3]]."""
    groups: list[list[str]] = []
    depth = 0
    for cell in cells:
        if depth <= 0:
            groups.append([])
            depth = 0
        groups[-1].append(cell)
        if depth or cell.startswith(("[", "(")):
            depth += cell.count("[") + cell.count("(") - cell.count("]") - cell.count(")")
    return [",".join(group) for group in groups]
