"""onnxruntime's profile: each node's own time, as a mean over the runs."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import msgspec
from msgspec import Struct

from opscope import formats
from opscope.analysis.own_data.lookup import Lookup
from opscope.analysis.own_data.sheets import Row, Sheet, Title
from opscope.ir import ReadError

_KERNEL = "_kernel_time"
_INLINED = "_inlfunc_"
# The runtime's optimizer makes names unique with `_token_N`.
_TOKEN = re.compile(r"_token_[0-9]{1,9}")
_FUSED = re.compile(r"(?:/[A-Za-z]{1,40}Fusion/?|_new_reshape|/duplicated){1,8}$")
_RELAID = re.compile(r"(?:_bn|_mul)?_nchwc$")  # after the name of a result


class _Arguments(Struct):
    op_name: str = ""


class _Event(Struct):
    name: str
    dur: float
    ts: float = 0
    tid: float | str = 0
    args: _Arguments = msgspec.field(default_factory=_Arguments)


def events_of(document: Any) -> list[dict[str, Any]] | None:
    """None unless it is a trace."""
    events = document.get("traceEvents") if isinstance(document, dict) else document
    if isinstance(events, list) and events and all(isinstance(e, dict) and "ph" in e for e in events):
        return events
    return None


def read(events: list[dict[str, Any]], lookup: Lookup) -> Sheet:
    timed = [e for e in events if e.get("cat") == "Node" and str(e.get("name")).endswith(_KERNEL)]
    if not timed:
        raise ReadError("this trace has no node times from onnxruntime; run the model while profiling is on")
    try:
        kernels = msgspec.convert(timed, list[_Event])
    except msgspec.ValidationError as error:
        raise ReadError(f"a node's event in this profile is malformed: {error}") from None
    runs = sum(event.get("name") == "model_run" for event in events) or 1
    unnamed = _unnamed_operators(lookup)
    rows = []
    for (label, op), time in _own_times(kernels).items():
        name = label.removesuffix(_KERNEL).encode(errors="replace").decode()
        nodes = lookup.operators(name) or unnamed.get((name, op)) or _original(name, op, lookup)
        rows.append(Row(name, nodes, [time / runs]))
    return Sheet([Title("Time per run", "µs")], rows)


def _own_times(kernels: list[_Event]) -> dict[tuple[str, str], float]:
    """By name and type. The time of an If or Loop includes its body's, which would count twice."""
    times: dict[tuple[str, str], float] = defaultdict(float)
    around: list[_Event] = []
    for event in sorted(kernels, key=lambda event: (str(event.tid), event.ts, -event.dur)):
        while around and not _contains(around[-1], event):
            around.pop()
        times[event.name, event.args.op_name] += event.dur
        if around:
            times[around[-1].name, around[-1].args.op_name] -= event.dur
        around.append(event)
    return {key: max(time, 0) for key, time in times.items()}


def _contains(outer: _Event, inner: _Event) -> bool:
    return outer.tid == inner.tid and outer.ts < inner.ts and inner.ts + inner.dur <= outer.ts + outer.dur


def _unnamed_operators(lookup: Lookup) -> dict[tuple[str, str], list[int]]:
    """The runtime calls them by type and position in their graph, not counting constants."""
    model = lookup.model
    inlined = {call.graph for node in model.nodes for call in node.calls if call.role == "function"}
    found: dict[tuple[str, str], list[int]] = defaultdict(list)
    positions: Counter[int] = Counter()
    for index, node in enumerate(model.nodes):
        if node.kind != "op" or node.graph in inlined:
            continue
        if node.inputs or formats.named(model.format).meaning(node).role != "constant":
            if not node.name:
                found[f"{node.op}_{positions[node.graph]}", node.op].append(index)
            positions[node.graph] += 1
    return found


def _original(name: str, op: str, lookup: Lookup) -> Sequence[int]:
    """The node that the runtime's optimizer named one of its own after."""
    plain = _TOKEN.sub("", name)
    if _RELAID.search(plain):
        return lookup.producers(plain.removesuffix("_nchwc")) or lookup.producers(_RELAID.sub("", plain))
    stem = _FUSED.sub("", plain)
    if stem.startswith(_INLINED):
        return lookup.in_function(stem.removeprefix(_INLINED))
    if stem != plain:
        return lookup.operators(stem)
    if plain == op:  # its own invention, such as `Transpose_token_3`, even if a node has that name
        return ()
    return lookup.operators(plain.removeprefix("fused "))
