"""JSON of names and values, in the shapes that scripts and pandas write."""

from typing import Any

from opscope.analysis.own_data.lookup import Lookup
from opscope.analysis.own_data.sheets import MAX_CELLS_IN_ROW, NO_VALUES, Line, Sheet, tabulate
from opscope.ir import ReadError

_Record = dict[str | None, Any]  # None is the key of a name that was itself a key


def read(document: Any, lookup: Lookup) -> Sheet:
    records = _records(_unwrapped(document, lookup), lookup)
    keys = list(dict.fromkeys(key for record in records for key in record))[: MAX_CELLS_IN_ROW + 1]
    lines = [Line(None, [_cell(record.get(key)) for key in keys]) for record in records]
    if not lines or not keys:
        raise ReadError(NO_VALUES)
    return tabulate(["name" if key is None else _cell(key) for key in keys], lines, lookup, ",")


def _unwrapped(document: Any, lookup: Lookup) -> Any:
    """The list in `{"nodes": [...]}`."""
    if isinstance(document, dict):
        lists = [(key, value) for key, value in document.items() if isinstance(value, list)]
        if len(lists) == 1 and not lookup.find(lists[0][0]):
            return lists[0][1]
    return document


def _records(document: Any, lookup: Lookup) -> list[_Record]:
    if isinstance(document, list):
        return [_fields(item) for item in document]
    tables = {key: value for key, value in document.items() if isinstance(value, dict)}
    if not tables or any(map(lookup.find, document)) or not _is_by_column(tables, lookup):
        return [{None: name, **_fields(value)} for name, value in document.items()]
    by_row: dict[str, _Record] = {}
    for title, column in tables.items():
        for name, value in column.items():
            record = by_row.setdefault(name, {"index" if name.isdecimal() else None: name})
            record.update(value if isinstance(value, dict) else {title: value})
    return list(by_row.values())


def _is_by_column(tables: dict[str, dict[str, Any]], lookup: Lookup) -> bool:
    """Whether it is `{"time": {"conv": 3}}`, or `{"name": {"0": "conv"}, "time": {"0": 3}}`."""
    return any(lookup.find(key) or key.isdecimal() for table in tables.values() for key in table)


def _fields(item: Any) -> _Record:
    if isinstance(item, dict):
        return item
    if isinstance(item, list):
        return {f"Column {at + 1}": value for at, value in enumerate(item)}
    return {"Value": item}


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.0f}" if value.is_integer() and abs(value) < 1e16 else f"{value:.17e}"
    return value.strip().encode(errors="replace").decode() if isinstance(value, str) else ""
