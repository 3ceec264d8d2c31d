"""A comparison for people: as plain text, or as Markdown."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from opscope.bundle.documents.diff_schema import DiffChange, DiffCosts, DiffDocument, DiffNode, DiffScope
from opscope.bundle.documents.graph_schema import GraphTotals
from opscope.cli import drift_text
from opscope.cli.terminal import printable, shortened, table

_MAX_LINES = 40
_FEW_EDITS = 10  # up to here, each is told with its place and consequences
_MAX_PLACES = 3  # an edit that is made more often is only counted
_MAX_LISTED = 3
_MAX_SCOPES = 12
_MAX_NAME = 80
_MAX_SCOPE_NAME = 60
_SIGNS = {"added": "+", "removed": "-", "changed": "!", "values": "#", "renamed": "#"}
_COLUMNS = ("Scope", "Parameters", "Weight bytes", "MACs")
_WHOLE = "whole model"
_REST = "--json lists them all"


def text(names: tuple[str, str], document: DiffDocument) -> Iterator[str]:
    yield from (f"--- {names[0]}", f"+++ {names[1]}", _verdict(document))
    if document["summary"]:
        yield from ("", *_edits(document))
    if rows := _cost_rows(document):
        yield from ("", *table(rows, "<" * len(rows[0])), *_left_out(document, rows))
    if document["drift"]:
        yield from ("", *drift_text.lines(document["drift"]))
    if document["notes"]:
        yield from ("", *_notes(document))


def markdown(names: tuple[str, str], document: DiffDocument) -> Iterator[str]:
    """All that comes from a model is code, where it can neither be markup nor mention anyone."""
    yield from (f"### {_code(names[0])} → {_code(names[1])}", "", _verdict(document))
    if document["summary"]:
        yield from _block("diff", list(_edits(document)))
    if rows := _cost_rows(document):
        yield from ("", f"| {' | '.join(rows[0])} |", "|---" * len(rows[0]) + "|")
        for row in rows[1:]:
            yield "| " + " | ".join(_code(cell).replace("|", r"\|") for cell in row) + " |"
        for line in _left_out(document, rows):
            yield from ("", line)
    if document["drift"]:
        yield from _block("text", list(drift_text.lines(document["drift"])))
    if document["notes"]:
        yield from _block("text", _notes(document))


def _notes(document: DiffDocument) -> list[str]:
    advice = ["To compare structure alone, give --structure-only."] * (document["verdict"] == "unknown")
    return [*map(printable, document["notes"]), *advice]


def _fence(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def _code(text: str) -> str:
    fence, padding = _fence(text, 1), " " * ("`" in text)
    return f"{fence}{padding}{text}{padding}{fence}" if text else ""


def _block(language: str, lines: list[str]) -> list[str]:
    fence = _fence(" ".join(lines), 3)
    return ["", fence + language, *lines, fence]


def _verdict(document: DiffDocument) -> str:
    added, removed, changed = document["added"], document["removed"], document["changed"]
    if added or removed or changed:
        return f"{len(added):,} added, {len(removed):,} removed, {len(changed):,} changed."
    if document["verdict"] == "unknown":
        return "Unknown: nothing that was compared differs, but not everything could be compared."
    if document["structure_only"]:
        return "No structural change. Names and weight values were left out."
    return "No structural change." if document["different"] else "No difference."


def _edits(document: DiffDocument) -> Iterator[str]:
    members: dict[int, list[DiffChange]] = defaultdict(list)
    for change in (*document["removed"], *document["added"], *document["changed"]):
        members[change["summary"]].append(change)
    are_few = sum(document["summary"][number]["count"] for number in members) <= _FEW_EDITS
    for number, line in enumerate(document["summary"]):
        if number == _MAX_LINES and number in members:
            yield f"  and {len(members) - _MAX_LINES:,} more kinds of edit; {_REST}"
        if number >= _MAX_LINES and number in members:
            continue
        yield f"{_SIGNS[line['change']]} {line['text']}" + f" ×{line['count']:,}" * (line["count"] > 1)
        if line["count"] > (_MAX_PLACES if are_few else 1):
            continue
        if line["change"] == "renamed":
            for node in document["renamed"]:
                yield f"    {_short(node['differences'][0]['before'])} → {_short(node['name'])}"
        elif line["change"] == "values":
            for weight in document["values"]:
                gap = weight["largest_difference"]
                yield f"    {_name(weight)}" + (f": by up to {gap:.3g}" if gap else "")
        elif are_few:
            yield from _places(members[number])
        else:
            yield f"    at {_name(members[number][-1])}"


def _places(changes: list[DiffChange]) -> Iterator[str]:
    shown = _MAX_PLACES * 2
    # Constants come first in the data's order, and say the least.
    changes = sorted(changes, key=lambda change: (change["op"] or "").casefold().startswith("const"))
    for change in changes[:shown]:
        yield f"    {_described(change)}"
        consequences = change["consequences"]
        for consequence in consequences[:_MAX_LISTED]:
            yield f"      so {_described(consequence)}"
        if len(consequences) > _MAX_LISTED:
            yield f"      and {len(consequences) - _MAX_LISTED:,} more as a result"
    if len(changes) > shown:
        yield f"    and {len(changes) - shown:,} more"


def _described(node: DiffNode) -> str:
    differences = node["differences"]
    parts = [
        f"{printable(each['what'])} "
        + (
            f"{_short(each['before'])} → {_short(each['after'])}"
            if each["before"] or each["after"]
            else "changed"
        )
        for each in differences[:_MAX_LISTED]
    ] + ["…"] * (len(differences) > _MAX_LISTED)
    how = ", ".join(parts) or ("removed" if node["id_b"] is None else "added")
    return f"{node['op'] or node['kind']} {_name(node)}: {how}"


def _name(node: DiffNode) -> str:
    return _short(node["name"] or node["id_b"] or node["id_a"])


def _short(text: str | None) -> str:
    return "none" if text is None else shortened(text, _MAX_NAME)


def _cost_rows(document: DiffDocument) -> list[tuple[str, ...]]:
    """The titles, the whole model and some scopes, in the columns where something changed."""
    rows = [(_WHOLE, *_steps(document["a"]["totals"], document["b"]["totals"]))]
    for scope in _outer_scopes(document["scopes"]):
        rows.append((shortened("/".join(scope["path"]), _MAX_SCOPE_NAME), *_steps(scope["a"], scope["b"])))
    columns = [(title, *cells) for title, *cells in zip(_COLUMNS, *rows, strict=True) if any(cells)]
    if len(columns) < 2:
        return []
    return list(zip(*((title, whole or "the same", *cells) for title, whole, *cells in columns), strict=True))


def _left_out(document: DiffDocument, rows: Sequence[object]) -> list[str]:
    more = len(document["scopes"]) - (len(rows) - 2)
    return [f"Costs changed in {more:,} more scope{'s' * (more > 1)}; {_REST}."] if more else []


def _outer_scopes(scopes: list[DiffScope]) -> list[DiffScope]:
    """As many whole levels as fit, or else the start of the first."""
    levels = sorted(Counter(len(scope["path"]) for scope in scopes).items())
    deepest, room = 0, _MAX_SCOPES
    for depth, count in levels:
        room -= count
        if room >= 0 or not deepest:
            deepest = depth
    return [scope for scope in scopes if len(scope["path"]) <= deepest][:_MAX_SCOPES]


def _steps(a: DiffCosts | GraphTotals, b: DiffCosts | GraphTotals) -> tuple[str, str, str]:
    unknown = a.get("unknown_weights"), b.get("unknown_weights")
    macs = _step(a["macs"], b["macs"], (a.get("uncounted"), b.get("uncounted")))
    if a.get("macs_formula") != b.get("macs_formula"):
        macs = "changed; needs --dim"
    return (
        _step(a["params"], b["params"], unknown),
        _step(a["weight_bytes"], b["weight_bytes"], unknown),
        macs,
    )


def _step(before: int | str | None, after: int | str | None, left_out: tuple[int | None, int | None]) -> str:
    """A plus marks a sum that leaves something out. No difference of such sums is known."""
    if before == after and left_out[0] == left_out[1]:
        return ""
    if before is None or after is None or any(left_out):
        return " → ".join(
            "?" if count is None or (gap and not count) else f"{int(count):,}{'+' * bool(gap)}"
            for count, gap in zip((before, after), left_out, strict=True)
        )
    return f"{int(before):,} → {int(after):,} ({int(after) - int(before):+,})"
