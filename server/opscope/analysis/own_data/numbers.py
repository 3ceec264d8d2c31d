"""Numbers as spreadsheets and profilers write them. What could be read in two ways is refused."""

import re
import unicodedata
from typing import NamedTuple

from opscope.ir import ReadError

_NUMBER = re.compile(
    r"(?P<sign>[-+−–]?) ?(?P<digits>(?:[0-9]+(?:[ '’_][0-9]{3})*+|[.,][0-9]+)(?:[.,][0-9]*)*+)"
    r"(?P<exponent>[eE][-+]?[0-9]+)? ?(?P<unit>%|[nuμm]?s|[kKMGT]?i?B)?"
)
_MISSING = re.compile(r"[-–—?]*|n/?a|null|none|nan|#[A-Z/0!?]+", re.I)
_EITHER = re.compile(r"[1-9][0-9]{0,2}[.,][0-9]{3}")
_GROUPED = re.compile(r"[0-9]*|[1-9][0-9]{0,2}(?:[.,][0-9]{2,3})*[.,][0-9]{3}")
_WITHOUT_SPACING = str.maketrans("", "", " '’_")
_OTHER_MARK = {".": ",", ",": "."}
_MICROSECONDS = {"ns": 1e-3, "µs": 1.0, "ms": 1e3, "s": 1e6}
_LONGEST = 400  # characters


class Cell(NamedTuple):
    line: int | None
    text: str


class Column(NamedTuple):
    values: list[float | None]
    unit: str


class _Number(NamedTuple):
    cell: Cell
    sign: int
    digits: str  # with their points and commas
    exponent: str
    unit: str


def is_number(text: str) -> bool:
    return _parts(text) is not None


def is_missing(text: str) -> bool:
    return bool(_MISSING.fullmatch(text))


def are_numbers(cells: list[Cell]) -> bool:
    """Whether at least half of the filled cells are. Dates such as 01.02.2024 are not."""
    filled = [cell for cell in cells if not is_missing(cell.text)]
    found = sum(1 for cell in filled if (parts := _parts(cell.text)) and _is_well_grouped(parts["digits"]))
    return 2 * found >= len(filled) > 0


def spelled_unit(unit: str) -> str:
    return "µs" if unit in ("us", "μs") else unit


def read_columns(columns: list[list[Cell]], separator: str) -> list[Column]:
    """A column whose decimal mark is in doubt takes that of the others."""
    split = [[None if is_missing(cell.text) else _split(cell) for cell in cells] for cells in columns]
    marks = [_column_mark(numbers) for numbers in split]
    agreed = set(marks) - {None}
    common = agreed.pop() if len(agreed) == 1 else None
    return [
        _column(numbers, mark or common or _likely_mark(numbers, separator))
        for numbers, mark in zip(split, marks, strict=True)
    ]


def _parts(text: str) -> re.Match[str] | None:
    if len(text) > _LONGEST:
        return None
    text = unicodedata.normalize("NFKC", text).removeprefix("'")  # a spreadsheet's mark for text
    if text.startswith("(") and text.endswith(")"):  # a negative number in accounts
        text = f"-{text[1:-1]}"
    return _NUMBER.fullmatch(text)


def _split(cell: Cell) -> _Number:
    parts = _parts(cell.text)
    if not parts or not _is_well_grouped(parts["digits"]):
        raise ReadError(f"{cell.text[:60]!r} is not a number; correct it or leave the cell empty", cell.line)
    sign = 1 if parts["sign"] in ("", "+") else -1
    digits = parts["digits"].translate(_WITHOUT_SPACING)
    return _Number(cell, sign, digits, parts["exponent"] or "", spelled_unit(parts["unit"] or ""))


def _is_well_grouped(digits: str) -> bool:
    digits = digits.translate(_WITHOUT_SPACING)
    mark = _certain_mark(digits)
    if mark is None:
        return True
    whole, _, fraction = digits.partition(mark)
    return bool(_GROUPED.fullmatch(whole)) and (not fraction or fraction.isdigit())


def _certain_mark(digits: str) -> str | None:
    """The decimal mark of whoever wrote this, if it shows."""
    at = max(digits.rfind("."), digits.rfind(","))
    if at < 0 or _EITHER.fullmatch(digits):
        return None
    return digits[at] if digits.count(digits[at]) == 1 else _OTHER_MARK[digits[at]]


def _column_mark(numbers: list[_Number | None]) -> str | None:
    seen: dict[str, Cell] = {}
    for number in filter(None, numbers):
        if mark := "." if number.exponent and "." in number.digits else _certain_mark(number.digits):
            seen.setdefault(mark, number.cell)
        if len(seen) > 1:
            first, second = (cell.text for cell in seen.values())
            cause = f"{first!r} and {second!r} have different decimal marks; use one for the whole column"
            raise ReadError(cause, number.cell.line)
    return next(iter(seen), None)


def _likely_mark(numbers: list[_Number | None], separator: str) -> str:
    """Programs often write three decimals, and nobody who writes 1.234 for 1234 separates by commas."""
    filled = list(filter(None, numbers))
    doubtful = [number for number in filled if not number.digits.isdigit()]
    has_points = all("." in number.digits for number in doubtful)
    if not doubtful or (has_points and (separator == "," or (separator != ";" and doubtful == filled))):
        return "."
    number = doubtful[0]
    whole, fraction = re.split("[.,]", number.digits)
    raise ReadError(
        f"{number.cell.text!r} could be {whole}{fraction} or a fraction; "
        f"write {whole}{fraction}, or {number.digits}0 with a fourth decimal",
        number.cell.line,
    )


def _column(numbers: list[_Number | None], mark: str) -> Column:
    values = [number and _value(number, mark) for number in numbers]
    units = {
        number.unit: number.cell for number, value in zip(numbers, values, strict=True) if number and value
    }
    if len(units) <= 1:
        return Column(values, next(iter(units), ""))
    if units.keys() <= _MICROSECONDS.keys():
        pairs = zip(numbers, values, strict=True)
        return Column(
            [number and value and value * _MICROSECONDS[number.unit] for number, value in pairs], "µs"
        )
    first, second, *_ = units.values()
    raise ReadError(f"{first.text!r} and {second.text!r} have different units; use one", second.line)


def _value(number: _Number, mark: str) -> float:
    digits = number.digits.replace(_OTHER_MARK[mark], "").replace(mark, ".")
    return number.sign * float(digits + number.exponent)
