"""A user's values by node, from an onnxruntime profile or a table. See docs/reference/own-data.md."""

import json
import math
from collections import defaultdict
from typing import Any, NamedTuple

from opscope.analysis.own_data import delimited, documents, profiles, surroundings
from opscope.analysis.own_data.lookup import Lookup
from opscope.analysis.own_data.sheets import Sheet, Title
from opscope.ir import Model, ReadError
from opscope.parsing.text import decoded

__all__ = ["Matched", "Title", "match"]


class Matched(NamedTuple):
    titles: list[Title]
    values: list[dict[int, float]]  # per column, by node
    rows: int
    unmatched: list[str]
    left_out: list[float]  # per column, the sum of the unmatched rows


def match(model: Model, data: bytes) -> Matched:
    """Raises ReadError. Rows that name the same node add up."""
    sheet = _read(data, Lookup(model))
    columns: list[dict[int, float]] = [defaultdict(float) for _ in sheet.titles]
    unmatched = []
    left_out = [0.0] * len(columns)
    for name, nodes, values in sheet.rows:
        if len(nodes) != 1:
            unmatched.append(f"{name} (the name of {len(nodes):,} nodes)" if nodes else name)
            left_out = [total + (value or 0) for total, value in zip(left_out, values, strict=True)]
            continue
        for column, value in zip(columns, values, strict=True):
            if value is not None:
                column[nodes[0]] += value
    for title, column, rest in zip(sheet.titles, columns, left_out, strict=True):
        if not math.isfinite(sum(map(abs, column.values()), abs(rest))):
            raise ReadError(f"the values of {title.name!r} are too large to add up")
    return Matched(sheet.titles, columns, len(sheet.rows), unmatched, left_out)


def _read(data: bytes, lookup: Lookup) -> Sheet:
    text = surroundings.unfenced(_text(data))
    written = surroundings.json_in(text)
    if written is None:
        return delimited.read(text, lookup)
    document = _json(written)
    events = profiles.events_of(document)
    return documents.read(document, lookup) if events is None else profiles.read(events, lookup)


def _text(data: bytes) -> str:
    advice = 'give a JSON or CSV file; in a spreadsheet, save as "CSV UTF-8"'
    try:
        text = decoded(data)
    except UnicodeDecodeError:
        raise ReadError(f"it is a workbook, or text that is not UTF-8: {advice}") from None
    if "\0" in text:
        raise ReadError(f"it is a workbook or another binary file: {advice}")
    return text


def _json(text: str) -> Any:
    try:
        return json.loads(text, parse_int=float)
    except json.JSONDecodeError as error:
        is_cut = error.pos >= len(text.rstrip())
        cause = "the JSON ends too early" if is_cut else f"not valid JSON: {error.msg}"
        raise ReadError(cause, error.lineno) from None
    except RecursionError:
        raise ReadError("the JSON is nested too deeply") from None
