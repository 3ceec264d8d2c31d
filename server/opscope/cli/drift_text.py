"""How far the weights moved, for people."""

import math
from collections.abc import Iterator, Sequence

from opscope.bundle.documents.diff_schema import DiffDistance, DiffDrift
from opscope.cli.terminal import printable, shortened, table

_MOST_ROWS = 6
_MAX_NAME = 70


def lines(drift: DiffDrift) -> Iterator[str]:
    measured, count = drift["measured"], drift["measured"] + drift["unmeasured"]
    if measured:
        share = f"in {measured:,} of {count:,} weights" if measured < count else "taken together"
        yield f"Weights moved by {_percent(drift)} of their length, {share}."
    if measured < count:
        cause = drift["cause"] or "they have no counterpart of their shape, or hold NaN or infinity"
        yield printable(f"Not measured, for {count - measured:,}: {cause}.")
    # The outermost repeats hold the layers.
    members = [scope for scope in drift["scopes"] if scope["in_repeat"]]
    depth = min((len(scope["path"]) for scope in members), default=1)
    blocks = [
        ("/".join(scope["path"]), scope)
        for scope in members or drift["scopes"]
        if len(scope["path"]) == depth
    ]
    yield from _farthest("Block", blocks)
    yield from _farthest("Weight", [(weight["name"], weight) for weight in drift["weights"]])


def _farthest(title: str, named: Sequence[tuple[str, DiffDistance]]) -> Iterator[str]:
    moved = [(name, each) for name, each in named if each["measured"] and each["relative"] != 0]
    moved.sort(key=lambda pair: -(pair[1]["relative"] or math.inf))
    if len(moved) > 1:
        some = f" ({_MOST_ROWS} farthest of {len(moved):,})" if len(moved) > _MOST_ROWS else ""
        rows = [
            (shortened(name, _MAX_NAME), _percent(each) + " (in part)" * bool(each["unmeasured"]))
            for name, each in moved
        ]
        yield from ("", *table([(title + some, "Moved"), *rows[:_MOST_ROWS]], "<>"))


def _percent(distance: DiffDistance) -> str:
    if (relative := distance["relative"]) is None:
        return "∞%"
    return f"{100 * relative:.3g}%" if relative < 9.99 else f"{100 * relative:,.0f}%"
