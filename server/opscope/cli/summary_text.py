"""A summary as tables for people."""

import heapq
import shlex
from collections import defaultdict
from collections.abc import Iterator, Mapping

from opscope.bundle.graph_schema import GraphOutput, GraphTotals
from opscope.bundle.reports import SummaryDocument, SummaryScope
from opscope.cli.terminal import printable, shortened, table
from opscope.opsets.costs import assumed_dtype

_MAX_TENSORS = 12
_MAX_SCOPES = 40
_MAX_TYPES = 15
_MAX_NAME = 40
_MAX_TYPE = 60
_MAX_FORMULA = 70
_LEAST_SHARE_OPENED = 0.03
_UNITS = ("B", "KiB", "MiB", "GiB", "TiB", "PiB")

Rows = list[tuple[str, GraphTotals]]
Children = Mapping[str | None, list[SummaryScope]]


def lines(name: str, document: SummaryDocument, dims: Mapping[str, int]) -> Iterator[str]:
    totals = document["totals"]
    yield f"{name} ({document['format']})"
    yield from _tensors("Inputs", document["inputs"])
    yield from _tensors("Outputs", document["outputs"])
    yield ""
    yield from table(_totals(totals, assumed_dtype(document["format"])), "<<")
    if rows := _scope_rows(document):
        yield from _costs("Scope", rows, totals)
    if types := document["op_types"]:
        rows = [(shortened(type["op"], _MAX_TYPE), type["totals"]) for type in types[:_MAX_TYPES]]
        yield from _costs("Operator type", rows, totals)
        if len(types) > _MAX_TYPES:
            yield f"and {len(types) - _MAX_TYPES:,} more; --json lists every type and scope"
    if free := [symbol for symbol in document["symbols"] if symbol not in dims]:
        yield ""
        yield "For numbers, add " + " ".join(f"--dim {shlex.quote(f'{symbol}=N')}" for symbol in free)


def _tensors(title: str, tensors: list[GraphOutput]) -> Iterator[str]:
    if tensors:
        rows = [
            (shortened(tensor["tensor"], 2 * _MAX_NAME), _type(tensor)) for tensor in tensors[:_MAX_TENSORS]
        ]
        yield from ("", title, *("  " + line for line in table(rows, "<<")))
        if len(tensors) > _MAX_TENSORS:
            yield f"  and {len(tensors) - _MAX_TENSORS:,} more"


def _type(tensor: GraphOutput) -> str:
    shape = tensor["shape"]
    sizes = "" if shape is None else f"[{', '.join('?' if size is None else str(size) for size in shape)}]"
    return printable(tensor.get("container") or (tensor["dtype"] or "") + sizes or "?")


def _totals(totals: GraphTotals, assumed: str | None) -> list[tuple[str, str]]:
    assumption = f" (if {assumed})" if assumed else ""
    activations = totals.get("activation_formula")
    written = f"{activations} bytes" if activations else _bytes(totals["activation_bytes"])
    return [
        ("Operators", _number(totals["ops"])),
        ("Parameters", _number(totals["params"])),
        ("Weights", _bytes(totals["weight_bytes"]) + assumption),
        ("MACs", (totals.get("macs_formula") or _number(totals["macs"])) + _left_out(totals["uncounted"])),
        ("Activations", written + assumption + _left_out(totals["unsized"])),
    ]


def _left_out(count: int | None) -> str:
    return f"; {count:,} operator{'s' * (count != 1)} could not be counted" if count else ""


def _scope_rows(document: SummaryDocument) -> Rows:
    """The scopes that matter most are opened while there is room. A repeat shows one of its members."""
    whole = document["totals"]
    children: dict[str | None, list[SummaryScope]] = defaultdict(list)
    for scope in document["scopes"]:
        children[scope["parent"]].append(scope)
    largest = heapq.nlargest(_MAX_SCOPES, children[None], key=lambda scope: _importance(scope, whole))
    kept = {scope["id"] for scope in largest}
    opened = _opened(largest, children, whole)
    rows: Rows = []
    stack = [(scope, 0) for scope in reversed(children[None]) if scope["id"] in kept]
    while stack:
        scope, depth = stack.pop()
        members = f" ×{len(children[scope['id']])}" if scope["origin"] == "repeat" else ""
        rows.append(("  " * depth + shortened(scope["name"], _MAX_NAME) + members, scope["totals"]))
        stack += [(inner, depth + 1) for inner in reversed(opened.get(scope["id"], []))]
    return rows


def _opened(top: list[SummaryScope], children: Children, whole: GraphTotals) -> dict[str, list[SummaryScope]]:
    opened = {}
    room = _MAX_SCOPES - len(top)
    waiting = [(_importance(scope, whole), 1, scope) for scope in top]  # with how many it stands for
    while waiting:
        waiting.sort(key=lambda entry: entry[0])
        importance, copies, scope = waiting.pop()
        inner = children.get(scope["id"], [])
        if scope["origin"] == "repeat":
            copies, inner = copies * len(inner), inner[:1]
        if len(inner) <= room and importance >= _LEAST_SHARE_OPENED:
            room -= len(inner)
            opened[scope["id"]] = inner
            waiting += [(_importance(child, whole) * copies, copies, child) for child in inner]
    return opened


def _importance(scope: SummaryScope, whole: GraphTotals) -> float:
    part = scope["totals"]
    return max(
        _fraction(part["ops"], whole["ops"]) or 0,
        _fraction(part["params"], whole["params"]) or 0,
        _fraction(part["macs"], whole["macs"]) or 0,
    )


def _costs(title: str, rows: Rows, whole: GraphTotals) -> Iterator[str]:
    """Formulas are long, so they come last, and those of activations not at all."""
    has_formulas = "macs_formula" in whole
    work = ("MACs",) if has_formulas else ("MACs", "Share", "Activations")
    cells = [(title, "Ops", "Parameters", "Share", "Weights", *work)]
    for name, part in rows:
        macs = _macs(part)
        written = _bytes(part["activation_bytes"]) + "+" * bool(part["unsized"] and part["activation_bytes"])
        cells.append(
            (
                name,
                _number(part["ops"]),
                _number(part["params"]),
                _share(part["params"], whole["params"]),
                _bytes(part["weight_bytes"]),
                *((macs,) if has_formulas else (macs, _share(part["macs"], whole["macs"]), written)),
            )
        )
    yield ""
    yield from table(cells, "<>>>><" if has_formulas else "<>>>>>>>")


def _macs(totals: GraphTotals) -> str:
    """A plus marks a sum that leaves something out."""
    formula = printable(totals.get("macs_formula", ""))
    text = formula if len(formula) <= _MAX_FORMULA else formula[: _MAX_FORMULA - 1] + "…"
    return (text or _number(totals["macs"])) + "+" * bool(totals["uncounted"] and (text or totals["macs"]))


def _number(count: int | str | None) -> str:
    return "?" if count is None else f"{int(count):,}"


def _bytes(count: int | str | None) -> str:
    if count is None:
        return "?"
    size = int(count)
    power = max(size.bit_length() - 1, 0) // 10
    return f"{size / 1024**power:.1f} {_UNITS[power]}" if 0 < power < len(_UNITS) else f"{size:,} B"


def _fraction(part: int | str | None, whole: int | str | None) -> float | None:
    return min(int(part), int(whole)) / int(whole) if part and whole else None


def _share(part: int | str | None, whole: int | str | None) -> str:
    fraction = _fraction(part, whole)
    return "" if fraction is None else f"{fraction:.1%}"
