"""Turns runs into a Markdown table of medians and ratios."""

from statistics import median
from typing import Any

Run = dict[str, Any]
PEERS = ("netron", "model-explorer")


def report(runs: list[Run]) -> str:
    models = list(dict.fromkeys(run["model"] for run in runs))
    viewers = list(dict.fromkeys(run["viewer"] for run in runs))
    ours = [viewer for viewer in viewers if viewer not in PEERS]
    peers = [viewer for viewer in viewers if viewer in PEERS]
    compared = ours if peers else []

    def of(model: str, viewer: str) -> list[Run]:
        return [run for run in runs if run["model"] == model and run["viewer"] == viewer]

    header = ["model", *viewers, *(f"faster peer ÷ {viewer}" for viewer in compared)]
    rows = [header, ["---"] * len(header)]
    for model in models:
        best = min(filter(None, (_seconds(of(model, peer)) for peer in peers)), default=None)
        cells = [_cell(of(model, viewer)) for viewer in viewers]
        rows.append([model, *cells, *(_ratio(best, _seconds(of(model, viewer))) for viewer in compared)])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows]
    if {"flat-10k", "scoped-10k"} <= set(models) and "opscope" in ours:
        ratio = _ratio(_seconds(of("flat-10k", "opscope")), _seconds(of("scoped-10k", "opscope")))
        lines += ["", f"opscope, flat-10k ÷ scoped-10k: {ratio}"]
    return "\n".join(lines)


def _seconds(runs: list[Run]) -> float | None:
    drawn = [run["seconds"] for run in runs if run["status"] == "drawn"]
    return median(drawn) if drawn else None


def _cell(runs: list[Run]) -> str:
    failures = [run["status"] for run in runs if run["status"] != "drawn"]
    if len(failures) == len(runs):
        return failures[0]
    cell = f"{_seconds(runs):.2f} s, {median(run['peak_rss_mb'] for run in runs) / 1000:.1f} GB"
    return f"{cell}, {len(failures)} of {len(runs)} failed" if failures else cell


def _ratio(above: float | None, below: float | None) -> str:
    return f"{above / below:.1f}×" if above and below else "–"
