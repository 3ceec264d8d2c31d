"""The list that `opscope weights` writes."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING, Any

from opscope.cli import terminal

if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping

_HEADINGS = {
    "minimum": "Minimum",
    "maximum": "Maximum",
    "mean": "Mean",
    "deviation": "Deviation",
    "magnitude": "Magnitude",
    "outlier": "Outlier",
    "zeros": "Zeros",
    "nans": "NaN",
    "infinities": "Inf",
}
ORDERS = ("name", "count", *_HEADINGS)
_MOST_REASONS = 10


def ordered(rows: Iterable[Mapping[str, Any]], order: str | None) -> list[Mapping[str, Any]]:
    """Tensors without the figure come last, but by magnitude and outlier, NaN and infinity beat all."""
    if order is None:
        return list(rows)
    if order == "name":
        return sorted(rows, key=lambda row: row["name"])

    def extremity(row: Mapping[str, Any]) -> tuple[int, float]:
        figure = row[order]
        if order in ("magnitude", "outlier") and (row["nans"] or row["infinities"]):
            return 2 + bool(row["nans"]), figure or 0
        if figure is None:
            return 0, 0
        if order == "zeros":
            return 1, figure / (row["count"] or 1)
        return 1, -figure if order == "minimum" else abs(figure) if order == "mean" else figure

    return sorted(rows, key=extremity, reverse=True)


def lines(rows: list[Mapping[str, Any]]) -> list[str]:
    """Without the columns that would be empty."""
    fields = [
        field
        for field in _HEADINGS
        if any(row[field] if field in ("nans", "infinities") else row[field] is not None for row in rows)
    ]
    cells = [
        (row["id"], _type(row), *(_cell(row, field) for field in fields), terminal.printable(row["name"]))
        for row in rows
    ]
    headings = "Id", "Type", *(_HEADINGS[field] for field in fields), "Name"
    notes = [*_reasons(rows, "unread", "No values"), *_reasons(rows, "unscaled", "No magnitude")]
    return [*terminal.table([headings, *cells], f"<<{'>' * len(fields)}<"), *[""] * bool(notes), *notes]


def _type(row: Mapping[str, Any]) -> str:
    sizes = ",".join("?" if size is None else str(size) for size in row["shape"] or ())
    return terminal.printable((row["dtype"] or "?") + ("" if row["shape"] is None else f"[{sizes}]"))


def _cell(row: Mapping[str, Any], field: str) -> str:
    figure = row[field]
    if figure is None:
        return ""
    if field in ("nans", "infinities"):
        return f"{figure:,}" if figure else ""
    if field == "zeros":
        share = figure / (row["count"] or 1)
        return "<1%" if 0 < share < 0.01 else ">99%" if 0.99 < share < 1 else f"{share:.0%}"
    return (
        f"{figure:.1f}σ"
        if field == "outlier"
        else str(figure)
        if isinstance(figure, int)
        else f"{figure:.3g}"
    )


def _reasons(rows: list[Mapping[str, Any]], field: str, lead: str) -> list[str]:
    counts = Counter(row[field] for row in rows if row[field])
    first = {row[field]: row["id"] for row in reversed(rows)}
    found = [
        f"{lead} for {first[reason]}{f' and {count - 1:,} more' * (count > 1)}: {reason}"
        for reason, count in counts.most_common(_MOST_REASONS)
    ]
    more = counts.total() - sum(count for _, count in counts.most_common(_MOST_REASONS))
    return [*found, f"{lead} for {more:,} more, for other reasons, which --json gives."] if more else found
