"""Normalizations: dividing by the root of a mean of squares."""

from heapq import heappop, heappush

from opscope.structure.recognition.match import Match
from opscope.structure.recognition.sizes import result_sizes
from opscope.structure.recognition.wiring import Wiring

TITLES = {"layer": "layer norm", "rms": "RMS norm", "group": "group norm", "l2": "L2 norm", "": "norm"}
_AROUND = ("reshape", "broadcast")
_ON_STATISTICS = ("add", "clip", "multiply", "divide", *_AROUND)  # the epsilon, and a sum's divisor
_APPLYING = frozenset({"multiply", "divide", "reciprocal", "add", "subtract", *_AROUND})
_MOST_APPLYING = 12


def spelled_out(wiring: Wiring, root: int) -> Match | None:
    """From the square root."""
    if wiring.op(root) == "power" and _exponent(wiring, root) not in (0.5, -0.5):
        return None
    if root in wiring.static or (source := wiring.source(root)) < 0:
        return None
    above = wiring.above(source, _ON_STATISTICS)
    moments = _second_moment(wiring, above[-1])
    above += moments
    reduction = above[-1]
    operation = wiring.op(reduction)
    members = {root, *above}
    if operation not in ("mean", "sum", "variance") or (entry := wiring.source(reduction)) < 0:
        return None
    if operation != "variance":
        if not _squares(wiring, entry):
            return None
        members.add(entry)
        if wiring.op(entry) != "squared_difference":
            entry = wiring.source(entry)
    values = {entry}  # what is normalized, before and after centring
    entry, centring = _before_centring(wiring, entry)
    if operation == "variance" or moments:
        centring = _centring_below(wiring, entry, reduction)
    members.update(centring)
    values.add(entry)
    values.update(centring[:1])
    exit = _apply(wiring, root, entry, members, values)
    if exit < 0:
        return None
    early = [
        node
        for node in members
        if wiring.op(node) == "multiply" and wiring.constants(node) and wiring.has_tensor_operand(node)
    ]
    exit, scale = _add_affine(wiring, members, exit)
    scale = min(early, default=scale)  # some exporters scale the statistics instead of the result
    if centring or operation == "variance":
        kind = "layer" if _is_over_features(wiring, reduction, scale) else ""
    else:
        kind = "rms" if operation == "mean" or any(map(wiring.scales, above)) else "l2"
    return _norm(wiring, kind, members, root, entry, exit)


def grouped(wiring: Wiring, norm: int) -> Match | None:
    """An instance normalization between two reshapes."""
    before, after = wiring.source(norm), wiring.reader(norm)
    if min(before, after) < 0 or not wiring.op(before) == wiring.op(after) == "reshape":
        return None
    members = {before, norm, after}
    exit, scale = _add_affine(wiring, members, after)
    return _norm(wiring, "group", members, norm, wiring.source(before), exit) if scale >= 0 else None


def fused(wiring: Wiring, norm: int) -> Match | None:
    is_bare = not wiring.meanings[norm].weight_slots
    if is_bare and wiring.op(norm) == "layer_norm" and "axes" in wiring.meanings[norm].slots:
        return grouped(wiring, norm) or _with_own_affine(wiring, norm)
    if is_bare and (match := _between_reshapes(wiring, norm)):
        return match
    match = _norm(
        wiring, "rms" if wiring.op(norm) == "rms_norm" else "layer", {norm}, norm, wiring.source(norm), norm
    )
    if match and wiring.meanings[norm].joins:
        match.title, match.facts["adds"] = f"add + {match.title}", True
    return match


def _between_reshapes(wiring: Wiring, norm: int) -> Match | None:
    """For an operator that standardizes images, and is given tokens as those. Its scale comes after it."""
    before, members = wiring.source(norm), {norm}
    scaled, _ = _add_affine(wiring, members, norm)
    after = wiring.reader(scaled)
    if min(before, after) < 0 or not wiring.op(before) == wiring.op(after) == "reshape":
        return None
    if wiring.reader(before) != norm:
        return None
    return _norm(wiring, "layer", {before, *members, after}, norm, wiring.source(before), after)


def _with_own_affine(wiring: Wiring, norm: int) -> Match | None:
    """For an operator that only standardizes, along any axes. The scale and shift are operators after it."""
    members = {norm}
    exit, scale = _add_affine(wiring, members, norm)
    is_layer = wiring.setting(norm, "axes") == -1 or _is_over_features(wiring, norm, scale)
    return _norm(wiring, "layer" if is_layer else "", members, norm, wiring.source(norm), exit)


def _norm(wiring: Wiring, kind: str, members: set[int], anchor: int, entry: int, exit: int) -> Match | None:
    if not wiring.close(members, exit):
        return None
    wiring.add_helpers(members)
    wiring.add_followers(members, exit)
    return Match(TITLES[kind], members, "norm", {"kind": kind} if kind else {}, [], [anchor], entry, exit)


def _exponent(wiring: Wiring, power: int) -> object:
    return wiring.setting(power, "exponent") or wiring.scalar(power)


def _squares(wiring: Wiring, node: int) -> bool:
    operation, inputs = wiring.op(node), wiring.inputs[node]
    if operation == "multiply":
        return len(inputs) == 2 and inputs[0] == inputs[1]
    if operation == "power":
        return wiring.source(node) >= 0 and _exponent(wiring, node) == 2
    return operation == "squared_difference" or (operation == "square" and bool(inputs))


def _second_moment(wiring: Wiring, node: int) -> list[int]:
    """For a variance that is `mean(x²) - mean(x)²`: the square of the mean, and the way back to the other."""
    streams = wiring.streams[node]
    if wiring.op(node) != "subtract" or len(streams) != 2 or not _squares(wiring, streams[1]):
        return []
    return [streams[1], *wiring.above(streams[0], _ON_STATISTICS)]


def _before_centring(wiring: Wiring, node: int) -> tuple[int, list[int]]:
    """For `x - mean(x)`: x, and the nodes from the difference back to the mean."""
    streams = wiring.streams[node]
    if wiring.op(node) in ("subtract", "squared_difference") and len(streams) == 2:
        for value, other in (streams, streams[::-1]):
            mean = wiring.above(other, ("multiply", "divide", *_AROUND))
            if wiring.op(mean[-1]) in ("mean", "sum") and wiring.source(mean[-1]) == value:
                return value, [node, *mean]
    return node, []


def _centring_below(wiring: Wiring, value: int, variance: int) -> list[int]:
    for reader in wiring.readers[value]:
        if wiring.op(reader) == "subtract" and variance in wiring.streams[reader]:
            return [reader]
        if centring := _before_centring(wiring, reader)[1]:
            return centring
    return []


def _apply(wiring: Wiring, root: int, entry: int, members: set[int], values: set[int]) -> int:
    """Follow the root to where it has met the values, and nothing is left to subtract."""
    pending = [(wiring.rank[root], root)]
    seen = {root}
    is_applied = False
    while pending and len(seen) <= _MOST_APPLYING:
        node = heappop(pending)[1]
        if node != root:
            for source in wiring.streams[node]:
                if source in values:
                    is_applied = is_applied or wiring.op(node) in ("multiply", "divide")
                elif wiring.op(source) == "subtract" and wiring.scalar(source) == 0:  # Flax's RMS norm
                    if wiring.source(source) != entry:
                        return -1
                    members.add(source)
                    is_applied = True
                elif source not in members:
                    # Some exporters centre twice: once for the variance, and once for the result.
                    value, centring = _before_centring(wiring, source)
                    if not centring or value != entry:
                        return -1
                    members.update(centring)
                    is_applied = True
            members.add(node)
        if is_applied and not pending:
            return node
        for reader in wiring.readers[node]:
            if wiring.op(reader) in _APPLYING and reader not in seen:
                seen.add(reader)
                heappush(pending, (wiring.rank[reader], reader))
    return -1


def _add_affine(wiring: Wiring, members: set[int], exit: int) -> tuple[int, int]:
    """Add the learned scale and shift. Return the last node, and the scale or -1."""
    scale = -1
    for operation in ("multiply", "add"):
        reader = wiring.reader(exit)
        if reader < 0 or wiring.op(reader) != operation or wiring.source(reader) < 0:
            break
        if not wiring.has_tensor_operand(reader):
            break
        members.add(exit := reader)
        scale = reader if operation == "multiply" else scale
    return exit, scale


def _is_over_features(wiring: Wiring, reduction: int, scale: int) -> bool:
    """Over the last axis, and with a scale along that. Any other may be an instance or batch norm."""
    shapes = [wiring.stored_shape(value) or (1,) for value in wiring.constants(scale)] if scale >= 0 else []
    if not shapes or shapes[0][-1] == 1:
        return False
    axes = wiring.setting(reduction, "axes")
    rank = len(result_sizes(wiring, wiring.source(reduction))) or 3
    return axes in (-1, [-1], rank - 1, [rank - 1])
