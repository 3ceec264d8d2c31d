"""A summary as tables for people."""

import heapq
import shlex
from collections import defaultdict
from collections.abc import Iterator, Mapping

from opscope import formats
from opscope.bundle.documents.graph_schema import GraphOutput, GraphTotals
from opscope.bundle.documents.memory_schema import SummaryMemory
from opscope.bundle.documents.reports import SummaryDocument, SummaryOperator, SummaryScope
from opscope.cli import variants_text
from opscope.cli.terminal import printable, shortened, table

_MAX_TENSORS = 12
_MAX_SCOPES = 40
_MAX_TYPES = 15
_MAX_NAME = 40
_MAX_TYPE = 60
_MAX_FORMULA = 70
_LEAST_SHARE_OPENED = 0.03
_LEFT_OUT = "Leaves out the runtime itself, operators' scratch space and repacked weights; fusing saves some."
_UNITS = ("B", "KiB", "MiB", "GiB", "TiB", "PiB")

Rows = list[tuple[str, GraphTotals]]
Part = SummaryScope | SummaryOperator
Children = Mapping[str | None, list[Part]]


def lines(name: str, document: SummaryDocument, dims: Mapping[str, int]) -> Iterator[str]:
    totals = document["totals"]
    yield f"{name} ({document.get('saved_as') or document['format']})"
    if reason := document.get("provenance_reason"):
        yield printable(reason)
    if document["provenance"] == "names":
        yield from _stored_alone(document)
        return
    yield from map(printable, document["architecture"])
    yield from _tensors("Inputs", document["inputs"])
    yield from _tensors("Outputs", document["outputs"])
    yield ""
    assumed = formats.named(document["format"]).conventions.assumed_dtype
    assumption = f" (if {assumed})" if assumed else ""
    yield from _memory(document["memory"], totals, assumption)
    yield ""
    yield from table(_totals(totals, assumption), "<<")
    if rows := _scope_rows(document):
        yield from _costs("Scope", rows, totals)
        yield from _unlisted(document)
    yield from variants_text.lines(document["scopes"])
    if types := document["op_types"]:
        rows = [(shortened(type["op"], _MAX_TYPE), type["totals"]) for type in types[:_MAX_TYPES]]
        yield from _costs("Operator type", rows, totals)
        if len(types) > _MAX_TYPES:
            yield f"and {len(types) - _MAX_TYPES:,} more; --json lists every type and scope"
    shapeless = [each for each in document["inputs"] if each["shape"] is None and not each.get("container")]
    if shapeless and (totals["uncounted"] or document["memory"]["unsized"]):
        flags = (shlex.quote(printable(f"{each['tensor']}=N,N")) for each in shapeless[:_MAX_TENSORS])
        yield ""
        yield "For shapes and costs, add " + " ".join(f"--input-shape {flag}" for flag in flags)
    if free := [symbol for symbol in document["symbols"] if symbol not in dims]:
        yield ""
        yield "For numbers, add " + " ".join(f"--dim {shlex.quote(f'{symbol}=N')}" for symbol in free)


def _stored_alone(document: SummaryDocument) -> Iterator[str]:
    """Without a graph nothing else is known."""

    def weights(part: GraphTotals) -> str:
        return _marked(_bytes(part["weight_bytes"]), part["unknown_weights"])

    whole = document["totals"]
    totals = [("Parameters", _params(whole)), ("Weights", weights(whole))]
    yield from ("", *table([*totals, ("Constants", _bytes(whole["constant_bytes"]))], "<<"))
    cells = [
        (
            name,
            _params(part),
            _share(part["params"], whole["params"], whole["unknown_weights"]),
            weights(part),
        )
        for name, part in _scope_rows(document)
    ]
    if cells:
        yield from ("", *table([("Scope", "Parameters", "Share", "Weights"), *cells], "<>>>"))
        yield from _unlisted(document)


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


def _memory(memory: SummaryMemory, totals: GraphTotals, assumption: str) -> Iterator[str]:
    unknown, cache_unsized, unsized = totals["unknown_weights"], memory["kv_cache_unsized"], memory["unsized"]
    formula, at = memory.get("kv_cache_formula"), memory["peak_operator"]
    cache = printable(f"{formula} bytes") if formula else _bytes(memory["kv_cache_bytes"])
    place = (
        f" at {shortened(at['name'] or at['id'], 2 * _MAX_NAME)} ({shortened(at['op'], _MAX_TYPE)})"
        if at
        else ""
    )
    peak = _marked(_bytes(memory["peak_activation_bytes"]), unsized) + place
    rows = [
        ("Weights", _marked(_bytes(memory["weight_bytes"]), unknown) + _left_out(unknown)),
        ("Constants", _bytes(memory["constant_bytes"])),
        ("Key-value cache", _marked(cache, cache_unsized) + _without_size(cache_unsized)),
        ("Peak activations", peak + _without_size(unsized)),
        ("Total", _marked(_bytes(memory["total_bytes"]), unknown + cache_unsized + unsized)),
    ]
    yield f"Memory{assumption}"
    yield from ("  " + line for line in table(rows, "<<"))
    yield f"  {_LEFT_OUT}"


def _totals(totals: GraphTotals, assumption: str) -> list[tuple[str, str]]:
    unknown, uncounted, unsized = totals["unknown_weights"], totals["uncounted"], totals["unsized"]
    macs = printable(totals.get("macs_formula", "")) or _number(totals["macs"])
    activations = totals.get("activation_formula")
    written = f"{activations} bytes" if activations else _bytes(totals["activation_bytes"])
    return [
        ("Operators", _number(totals["ops"])),
        ("Parameters", _params(totals) + _left_out(unknown)),
        *([("Active parameters", _number(totals["active_params"]))] if "active_params" in totals else []),
        ("MACs", _marked(macs, uncounted) + _left_out(uncounted)),
        ("Bytes written", _marked(written, unsized) + assumption + _left_out(unsized)),
    ]


def _marked(text: str, left_out: int | None) -> str:
    """A plus marks a sum that leaves something out."""
    return f"{text}+" if left_out and text != "?" else text


def _params(totals: GraphTotals) -> str:
    unknown = totals["unknown_weights"]
    return _marked(_number(totals["params"] or (None if unknown else 0)), unknown)


def _without_size(count: int) -> str:
    return f"; {count:,} tensor{'s' * (count != 1)} of unknown size left out" if count else ""


def _left_out(count: int | None) -> str:
    return f"; {count:,} operator{'s' * (count != 1)} could not be counted" if count else ""


def _scope_rows(document: SummaryDocument) -> Rows:
    """The scopes that matter most are opened while there is room. A repeat shows one of its members."""
    whole, children = document["totals"], _children(document)
    largest = heapq.nlargest(_MAX_SCOPES, children[None], key=lambda part: _importance(part, whole))
    kept = {part["id"] for part in largest}
    opened = _opened(largest, children, whole)
    rows: Rows = []
    stack = [(part, 0) for part in reversed(children[None]) if part["id"] in kept]
    while stack:
        part, depth = stack.pop()
        rows.append(("  " * depth + _title(part, children), part["totals"]))
        stack += [(inner, depth + 1) for inner in reversed(opened.get(part["id"], []))]
    return rows


def _children(document: SummaryDocument) -> Children:
    """The scopes and the lone operators in each scope, in their order."""
    following: dict[tuple[str | None, str | None], list[Part]] = defaultdict(list)
    for operator in document["lone_operators"]:
        following[operator["parent"], operator["after"]].append(operator)
    children: dict[str | None, list[Part]] = defaultdict(list)
    children |= {parent: parts for (parent, after), parts in following.items() if after is None}
    for scope in document["scopes"]:
        children[scope["parent"]] += [scope, *following.get((scope["parent"], scope["id"]), ())]
    return children


def _title(part: Part, children: Children) -> str:
    name = shortened(part["name"], _MAX_NAME)
    if "op" in part:
        op = shortened(part["op"], _MAX_NAME)
        return f"{name} ({op})" if name and op not in ("", name) else name or op
    members = f" ×{len(children[part['id']])}" if part["origin"] == "repeat" else ""
    return name + members + (f", {len(part['variants'])} variants" if "variants" in part else "")


def _unlisted(document: SummaryDocument) -> Iterator[str]:
    count = sum(part["parent"] is None for part in (*document["scopes"], *document["lone_operators"]))
    if count > _MAX_SCOPES:
        yield f"and {count - _MAX_SCOPES:,} more; --json lists them all"


def _opened(top: list[Part], children: Children, whole: GraphTotals) -> dict[str, list[Part]]:
    opened = {}
    room = _MAX_SCOPES - len(top)
    waiting = [(_importance(scope, whole), 1, scope) for scope in top]  # with how many it stands for
    while waiting:
        waiting.sort(key=lambda entry: entry[0])
        importance, copies, scope = waiting.pop()
        inner = children.get(scope["id"], [])
        if scope.get("origin") == "repeat":
            copies, inner = copies * len(inner), inner[:1]
        if len(inner) <= room and importance >= _LEAST_SHARE_OPENED:
            room -= len(inner)
            opened[scope["id"]] = inner
            waiting += [(_importance(child, whole) * copies, copies, child) for child in inner]
    return opened


def _importance(scope: Part, whole: GraphTotals) -> float:
    part = scope["totals"]
    return max(
        _fraction(part["ops"], whole["ops"]) or 0,
        _fraction(part["params"], whole["params"]) or 0,
        _fraction(part["macs"], whole["macs"]) or 0,
    )


def _costs(title: str, rows: Rows, whole: GraphTotals) -> Iterator[str]:
    """Formulas are long, so they come last, and those of activations not at all."""
    has_formulas = "macs_formula" in whole
    work = ("MACs",) if has_formulas else ("MACs", "Share", "Written")
    cells = [(title, "Ops", "Parameters", "Share", "Weights", *work)]
    for name, part in rows:
        macs = _macs(part)
        written = _marked(_bytes(part["activation_bytes"]), part["unsized"])
        cells.append(
            (
                name,
                _number(part["ops"]),
                _params(part),
                _share(part["params"], whole["params"], whole["unknown_weights"]),
                _marked(_bytes(part["weight_bytes"]), part["unknown_weights"]),
                *(
                    (macs,)
                    if has_formulas
                    else (macs, _share(part["macs"], whole["macs"], whole["uncounted"]), written)
                ),
            )
        )
    yield ""
    yield from table(cells, "<>>>><" if has_formulas else "<>>>>>>>")


def _macs(totals: GraphTotals) -> str:
    formula = printable(totals.get("macs_formula", ""))
    text = formula if len(formula) <= _MAX_FORMULA else formula[: _MAX_FORMULA - 1] + "…"
    return _marked(text or _number(totals["macs"]), totals["uncounted"])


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


def _share(part: int | str | None, whole: int | str | None, left_out: int | None) -> str:
    """Of a whole that leaves something out, no share is known."""
    fraction = _fraction(part, whole)
    return "" if fraction is None else "?" if left_out else f"{fraction:.1%}"
