"""Linear layers, with the low-rank adapters that may lie beside them."""

from typing import NamedTuple

from opscope.structure.recognition.wiring import Wiring


class Projection(NamedTuple):
    layer: int
    source: int
    nodes: list[int]
    exit: int


def ending_at(wiring: Wiring, node: int) -> Projection | None:
    if node not in wiring.free:
        return None
    if wiring.op(node) == "add":
        return _adapted(wiring, node)
    if wiring.meanings[node].category not in ("linear", "convolution") or wiring.op(node) == "experts":
        return None
    streams = wiring.streams[node]
    # A function's body gets its weights as inputs.
    if len(streams) > 1 and all(wiring.is_input(wiring.above(s, ("transpose",))[-1]) for s in streams[1:]):
        streams = streams[:1]
    return Projection(node, streams[0], [node], node) if len(streams) == 1 else None


def reading(wiring: Wiring, node: int) -> Projection | None:
    """The one projection that is all that reads a node, with its bias."""
    readers = wiring.readers[node]
    for layer in readers if len(readers) <= 2 else ():
        found = ending_at(wiring, layer) if wiring.is_layer(layer) else None
        if found and found.source == node:
            found = with_bias(wiring, found)
            if len(readers) == 1:
                return found
            joined = wiring.reader(found.exit)
            if joined >= 0 and (adapted := ending_at(wiring, joined)) and adapted.layer == layer:
                return adapted
    return None


def with_bias(wiring: Wiring, found: Projection) -> Projection:
    bias = wiring.reader(found.exit)
    if bias >= 0 and wiring.op(bias) == "add" and wiring.source(bias) >= 0:
        return Projection(found.layer, found.source, [*found.nodes, bias], bias)
    return found


def _adapted(wiring: Wiring, join: int) -> Projection | None:
    """`W·x + s·B·A·x`."""
    streams = wiring.streams[join]
    for base, adapter in (streams, streams[::-1]) if len(streams) == 2 else ():
        direct, scaled = wiring.above(base, ("add",), 1), wiring.above(adapter, ("multiply",), 1)
        down = wiring.source(scaled[-1])
        layers = (direct[-1], scaled[-1], down)
        if (
            down >= 0
            and all(wiring.meanings[layer].category == "linear" for layer in layers)
            and wiring.source(direct[-1]) == wiring.source(down) >= 0
            and wiring.free.issuperset(nodes := [*direct, *scaled, down, join])
        ):
            return Projection(direct[-1], wiring.source(down), nodes, join)
    return None
