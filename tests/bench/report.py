"""Turns runs into a Markdown table of medians."""

from statistics import median
from typing import Any

Run = dict[str, Any]
PEERS = ("netron", "model-explorer")


def report(runs: list[Run]) -> str:
    models = list(dict.fromkeys(run["model"] for run in runs))
    viewers = list(dict.fromkeys(run["viewer"] for run in runs))
    rows = [["model", *viewers], ["---"] * (len(viewers) + 1)]
    for model in models:
        own = [run for run in runs if run["model"] == model]
        rows.append([model, *(_cell([run for run in own if run["viewer"] == viewer]) for viewer in viewers)])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows)


def middle(runs: list[Run], field: str = "seconds") -> float | None:
    """The median over the runs that drew the model."""
    values = [run[field] for run in runs if run["status"] == "drawn" and field in run]
    return median(values) if values else None


def _cell(runs: list[Run]) -> str:
    failures = [run["status"] for run in runs if run["status"] != "drawn"]
    if len(failures) == len(runs):
        return failures[0] if failures else ""
    cell = f"{middle(runs):.2f} s, {median(run['peak_rss_mb'] for run in runs) / 1000:.1f} GB"
    return f"{cell}, {len(failures)} of {len(runs)} failed" if failures else cell
