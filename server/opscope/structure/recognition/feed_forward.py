"""Feed-forward networks: an activation between two linear layers, perhaps gated by a third."""

from opscope.operators.operations import activation_named
from opscope.structure.recognition import projections
from opscope.structure.recognition.match import Match
from opscope.structure.recognition.projections import Projection
from opscope.structure.recognition.sizes import precision, widths
from opscope.structure.recognition.wiring import Wiring
from opscope.structure.tree import Facts

_BEFORE = ("add", "clip", "reshape", "transpose", "slice", "split", "multiply")
_NAMED = ("relu", "gelu", "silu", "sigmoid", "tanh")
_MOST_STEPS = 5


def around(wiring: Wiring, node: int) -> Match | None:
    """From an activation, from the last node of a spelled-out one, or from a layer that applies one."""
    small, is_fused = wiring.small.get(node), wiring.is_layer(node)
    operation = activation_named(wiring.setting(node, "activation")) if is_fused else wiring.op(node)
    if operation == "softmax" or (is_fused and not operation):
        return None
    entries = [small.entry] if small else [node] if is_fused else wiring.streams[node]
    members = set(small.nodes) if small else {node}
    inner = [small] if small else []
    ups = [_up(wiring, entry, members) for entry in entries]
    is_gated = operation == "glu"
    for _ in range(_MOST_STEPS):
        if None in ups or not ups or (down := projections.reading(wiring, node)):
            break
        if norm := wiring.norm_after(node):
            members |= norm.nodes
            inner.append(norm)
            node = norm.exit
            continue
        previous, node = node, wiring.reader(node)
        if node < 0 or wiring.op(node) not in ("multiply", "reshape", "square", "power"):
            return None
        members.add(node)
        for other in wiring.streams[node]:
            if other != previous:
                ups.append(_up(wiring, other, members))
                is_gated = True
    else:
        return None
    found = [up for up in ups if up]
    if not found or len(found) < len(ups) or down is None:
        return None
    sources = {wiring.above(up.source, ("reshape",))[-1] for up in found}
    layers = list(dict.fromkeys([*(up.layer for up in found), down.layer]))
    if len(sources) != 1 or not all(_is_plain(wiring, layer) for layer in layers):
        return None
    members.update(down.nodes)
    flattens = wiring.op(found[0].source) == "reshape"
    exit = wiring.add_followers(members, down.exit, ("dropout", "reshape") if flattens else ("dropout",))
    (width, _), (hidden, back) = widths(wiring, layers[0]), widths(wiring, down.layer)
    # A classifier or a head also has layers around an activation, but does not widen and come back.
    if not (is_gated or 0 < width == back < hidden or _is_bypassed(wiring, min(sources), exit)):
        return None
    if not wiring.close(members, exit):
        return None
    wiring.add_helpers(members, leads=True)
    kind = small.facts["kind"] if small else operation if operation in _NAMED else ""
    figures: Facts = {
        "width": back,
        "hidden": hidden,
        "activation": kind or "",
        "precision": precision(wiring, layers),
    }
    facts = {"gated": is_gated} | {name: figure for name, figure in figures.items() if figure}
    title = "gated feed-forward" if is_gated else "feed-forward"
    return Match(title, members, "feed-forward", facts, inner, layers, min(sources), exit)


def _up(wiring: Wiring, node: int, members: set[int]) -> Projection | None:
    """The projection that a node is the result of, or a half of that."""
    for _ in range(2 * _MOST_STEPS):
        is_convolution = wiring.meanings[node].category == "convolution"  # which mixes neighbours in some
        if not is_convolution and (found := projections.ending_at(wiring, node)):
            members.update(found.nodes)
            return found
        if (
            not (is_convolution or wiring.op(node) in _BEFORE)
            or node in wiring.small
            or wiring.source(node) < 0
        ):
            break
        members.add(node)
        node = wiring.source(node)
    return None


def _is_plain(wiring: Wiring, layer: int) -> bool:
    return wiring.meanings[layer].category == "linear" and not has_stacked_weights(wiring, layer)


def has_stacked_weights(wiring: Wiring, layer: int) -> bool:
    """One matrix for each expert."""
    shapes = (wiring.stored_shape(value) or () for value in wiring.constants(layer))
    return wiring.op(layer) != "dense" and any(len(shape) == 3 and shape[0] != 1 for shape in shapes)


def _is_bypassed(wiring: Wiring, entry: int, exit: int) -> bool:
    """Whether its result is added to its operand, or to what that was normalized from."""
    small = wiring.small.get(entry)
    origins = {entry, small.entry if small else -1}
    if wiring.meanings[entry].category == "normalization":
        origins.add(wiring.source(entry))
    for _ in range(_MOST_STEPS):
        readers = wiring.readers[exit]
        if any(wiring.meanings[at].joins and not origins.isdisjoint(wiring.streams[at]) for at in readers):
            return True
        if len(readers) != 1 or wiring.source(readers[0]) < 0 or wiring.op(readers[0]) not in _BEFORE:
            break
        exit = readers[0]
    return False
