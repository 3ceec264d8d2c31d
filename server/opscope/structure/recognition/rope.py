"""Rotary position embedding: turning pairs of features by an angle."""

from opscope.structure.recognition.match import Match
from opscope.structure.recognition.wiring import Wiring

_PICKING = ("slice", "split", "gather")
_MOVING = ("reshape", "transpose", *_PICKING)


def fused(wiring: Wiring, node: int) -> Match | None:
    return _rope(wiring, {node}, node, wiring.operand(node, 0), node)


def by_halves(wiring: Wiring, negate: int) -> Match | None:
    """`x·cos + concat(-x₂, x₁)·sin`. Some converters negate by multiplying."""
    joined = _past_reshapes(wiring, negate)
    if joined < 0 or not wiring.meanings[joined].concatenates or len(wiring.streams[joined]) != 2:
        return None
    if wiring.op(negate) == "multiply" and wiring.scalar(negate) != -1:
        return None
    product = _past_reshapes(wiring, joined)
    exit = wiring.reader(product) if product >= 0 and wiring.op(product) == "multiply" else -1
    if exit < 0 or wiring.op(exit) != "add" or len(terms := wiring.streams[exit]) != 2:
        return None
    straight = terms[terms[0] == product]
    halves = [wiring.above(half, (wiring.op(negate), *_MOVING)) for half in wiring.streams[joined]]
    for factor in wiring.streams[straight] if wiring.op(straight) == "multiply" else ():
        if shared := _common(wiring, [*halves, wiring.above(factor, _MOVING)]):
            entry, members = shared
            return _rope(wiring, members | {joined, product, straight, exit}, negate, entry, exit)
    return None


def by_pairs(wiring: Wiring, difference: int) -> Match | None:
    """`concat(x₁·cos - x₂·sin, x₂·cos + x₁·sin)`."""
    exit = _past_reshapes(wiring, difference) if len(wiring.streams[difference]) == 2 else -1
    if exit < 0 or not wiring.meanings[exit].concatenates or len(wiring.streams[exit]) < 2:
        return None
    parts = [wiring.above(part, ("reshape",))[-1] for part in wiring.streams[exit]]
    sums = [part for part in parts if wiring.op(part) in ("add", "subtract")]
    unturned = [wiring.above(part, _MOVING) for part in parts if part not in sums]
    products = [term for part in sums for term in wiring.streams[part]]
    if set(map(wiring.op, sums)) != {"add", "subtract"} or list(map(wiring.op, products)) != ["multiply"] * 4:
        return None
    chains = [[wiring.above(factor, _MOVING) for factor in wiring.streams[product]] for product in products]
    roots = {chain[-1] for chain in chains[0]}
    # The sines and cosines may be two halves of one table too, but not of one that a layer made.
    for root in sorted(roots, key=lambda root: (not _is_features(wiring, root), root)):
        picked = [chain for factors in chains for chain in factors if chain[-1] == root]
        if len(picked) == 4 and (shared := _common(wiring, picked + unturned)):
            return _rope(wiring, shared[1] | {*sums, *products, exit}, difference, shared[0], exit)
    return None


def _is_features(wiring: Wiring, node: int) -> bool:
    is_made = wiring.meanings[node].category in ("linear", "convolution", "normalization")
    return is_made or node in wiring.small or wiring.op(node) == "add"


def _past_reshapes(wiring: Wiring, node: int) -> int:
    node = wiring.reader(node)
    while node >= 0 and wiring.op(node) == "reshape":
        node = wiring.reader(node)
    return node


def _common(wiring: Wiring, chains: list[list[int]]) -> tuple[int, set[int]] | None:
    """The nearest node that all the chains come from by picking parts of it, and what lies after it."""
    entry = next((node for node in chains[0] if all(node in chain for chain in chains)), -1)
    if entry < 0:
        return None
    members = {node for chain in chains for node in chain[: chain.index(entry)]}
    if wiring.op(entry) == "split" and not members and wiring.source(entry) >= 0:
        return wiring.source(entry), {entry}
    return (entry, members) if any(wiring.op(node) in _PICKING for node in (entry, *members)) else None


def _rope(wiring: Wiring, members: set[int], anchor: int, entry: int, exit: int) -> Match | None:
    if entry < 0:
        return None
    # Some models turn only the first features of each head, and append the rest.
    rejoined = wiring.reader(exit)
    if rejoined >= 0 and wiring.meanings[rejoined].concatenates and wiring.op(entry) in _PICKING:
        whole = wiring.source(entry)
        rest = [part for part in wiring.streams[rejoined] if part != exit]
        if len(rest) == 1 and wiring.op(rest[0]) in _PICKING and wiring.source(rest[0]) == whole >= 0:
            members |= {entry, rest[0], rejoined}
            entry, exit = whole, rejoined
    if not wiring.close(members, exit):
        return None
    return Match("RoPE", members, "rope", {}, [], [anchor], entry, exit)
