"""Mixtures of experts: a router's scores weight several feed-forward networks of the same input."""

from collections.abc import Iterator
from heapq import heappop, heappush

from opscope.structure.recognition import projections
from opscope.structure.recognition.feed_forward import has_stacked_weights
from opscope.structure.recognition.match import Match
from opscope.structure.recognition.projections import Projection
from opscope.structure.recognition.sizes import precision, widths
from opscope.structure.recognition.wiring import Wiring
from opscope.structure.tree import Facts

_CHOOSING = ("top_k", "arg_max")
_MOST_ROUTING = 32
_MOST_MEETINGS = 24
_FINISHING = frozenset({"sum", "reshape", "transpose", "multiply", "scatter"})


def router_before(wiring: Wiring, node: int) -> Projection | None:
    """The linear layer whose scores a softmax, a choice or fused experts read."""
    found = wiring.streams[node][1:] if wiring.op(node) == "experts" else wiring.streams[node][:]
    for source in found:
        if wiring.meanings[source].category == "linear":
            return projections.ending_at(wiring, source)
        if source in wiring.free and not wiring.is_layer(source) and len(found) < _MOST_ROUTING:
            found += [earlier for earlier in wiring.streams[source] if earlier not in found]
    return None


def mixture(wiring: Wiring, router: Projection, networks: dict[int, Match]) -> Match | None:
    """`networks` are the feed-forward blocks, by each of their nodes."""
    entry = wiring.above(router.source, ("reshape",))[-1]
    routed: set[int] = set()
    for exit in _meetings(wiring, router.layer, routed):
        members = _made_from(wiring, entry, exit)
        if members is None:
            return None
        if _mixes(wiring, members, routed, router, networks):
            break
    else:
        return None
    mixed = set(members)
    while (reader := wiring.reader(exit)) >= 0:
        others = [source for source in wiring.streams[reader] if source != exit]
        if wiring.op(reader) == "add" and len(others) == 1:
            beside = _made_from(wiring, entry, others[0])  # experts that every token goes through
            if not beside or networks.keys().isdisjoint(beside):
                break
            members |= beside
        elif others or wiring.op(reader) not in _FINISHING:
            break
        members.add(exit := reader)
    if not wiring.close(members, exit):
        return None
    wiring.add_followers(members, exit, ("dropout",))
    wiring.add_helpers(members, leads=True)
    return _described(wiring, members, mixed, routed, router, networks)


def _meetings(wiring: Wiring, start: int, passed: set[int]) -> Iterator[int]:
    """The nodes that all paths from `start` cross. `passed` gathers what lies up to each."""
    pending, seen, met = [(wiring.rank[start], start)], {start}, 0
    while pending and met < _MOST_MEETINGS:
        node = heappop(pending)[1]
        passed.add(node)
        if not pending and node != start:
            met += 1
            yield node
        for reader in wiring.readers[node]:
            if reader not in seen and wiring.readers[reader]:
                if reader not in wiring.free:
                    return
                seen.add(reader)
                heappush(pending, (wiring.rank[reader], reader))


def _made_from(wiring: Wiring, entry: int, exit: int) -> set[int] | None:
    """All between the two, if it reads nothing else."""
    found, pending = set(), [exit]
    while pending:
        node = pending.pop()
        if node != entry and node not in found:
            if node not in wiring.free or wiring.rank[node] < wiring.rank[entry]:
                return None
            found.add(node)
            pending += wiring.streams[node]
    return found


def _mixes(
    wiring: Wiring, members: set[int], routed: set[int], router: Projection, networks: dict[int, Match]
) -> bool:
    layers = [node for node in members if wiring.meanings[node].category == "linear" and node != router.layer]
    if any(wiring.op(layer) == "experts" for layer in layers):
        return True
    if not any(wiring.op(node) == "multiply" and len(wiring.streams[node]) > 1 for node in routed):
        return False
    separate = {networks[layer] for layer in layers if layer in networks}
    batched = [
        layer
        for layer in layers
        if layer not in networks and (layer in routed or has_stacked_weights(wiring, layer))
    ]
    chooses = any(wiring.op(node) in _CHOOSING for node in routed)
    return len(separate) > 1 or (len(batched) > 1 and chooses)


def _described(
    wiring: Wiring,
    members: set[int],
    mixed: set[int],
    routed: set[int],
    router: Projection,
    networks: dict[int, Match],
) -> Match:
    order = sorted(members, key=wiring.rank.__getitem__)
    layers = [node for node in order if wiring.meanings[node].category == "linear" and node != router.layer]
    routing = _routing(wiring, order, routed, router)
    choices = [node for node in order if node in routing and wiring.op(node) in _CHOOSING]
    fused = [layer for layer in layers if wiring.op(layer) == "experts"]
    chosen = next(
        (wiring.count(node, "k") for node in [*fused, *choices[::-1]] if wiring.count(node, "k")), 0
    )
    if len(choices) == 1 and wiring.op(choices[0]) == "arg_max":
        chosen = 1
    width, count = widths(wiring, router.layer)
    facts: Facts = {name: size for name, size in (("experts", count), ("top_k", chosen)) if size}
    inner = [Match("router", routing, "router", dict(facts), core=[router.layer])]
    for network in dict.fromkeys(networks[node] for node in order if node in networks):
        is_shared = mixed.isdisjoint(network.core)
        network.title = "shared expert" if is_shared else "expert"
        network.facts["shared" if is_shared else "routed"] = True
        facts |= {"shared": True} if is_shared else {}
        inner.append(network)
    batched = [layer for layer in layers if layer in mixed and layer not in networks]
    if batched and not fused:
        before = {*routing, *wiring.above(router.source, ("reshape",))}
        inner += _steps(
            wiring, [node for node in order if node not in before and node not in networks], batched
        )
    stepped = {node for step in inner for node in step.nodes}
    inner += wiring.small_in(members - stepped)
    facts |= {
        name: figure
        for name, figure in (("width", width), ("precision", precision(wiring, layers)))
        if figure
    }
    core = [router.layer, *layers]
    return Match("mixture of experts", members, "experts", facts, inner, core, settled=bool(batched))


def _routing(wiring: Wiring, order: list[int], routed: set[int], router: Projection) -> set[int]:
    """The router's layer, and what scores, chooses and rescales from that alone."""
    alone = set(router.nodes)
    for node in order:
        if node in routed and not wiring.is_layer(node) and alone.issuperset(wiring.streams[node]):
            alone.add(node)
    choices = {node for node in alone if wiring.op(node) in (*_CHOOSING, "softmax", "sigmoid")}
    found = set(choices)
    for node in reversed(order):
        if node in alone and not found.isdisjoint(wiring.readers[node]):
            found.add(node)
    for node in order:
        is_rescaling = wiring.op(node) in ("sum", "divide", "add", "multiply") or (
            wiring.op(node) == "gather" and len(wiring.streams[node]) > 1
        )
        if node in alone and is_rescaling and found.issuperset(wiring.streams[node]):
            found.add(node)
    found.update(router.nodes)
    wiring.close(found, max(found, key=wiring.rank.__getitem__))
    wiring.add_helpers(found, leads=True)
    return found


def _steps(wiring: Wiring, order: list[int], layers: list[int]) -> list[Match]:
    """Around experts whose weights are stacked: what leads to them, they themselves, and what follows."""
    flow = wiring.flow
    below, above = set(layers), set(layers)
    for node in order:
        if not below.isdisjoint(flow.feeders[node]):
            below.add(node)
    for node in reversed(order):
        if not above.isdisjoint(flow.readers[node]):
            above.add(node)
    experts = below & above
    experts.update(
        node
        for node in above
        if wiring.op(node) == "gather" and experts.issuperset(wiring.readers[node]) and wiring.constants(node)
    )
    combining = {node for node in order if node not in above and not wiring.noise[node]}
    steps = [Match("experts", experts, inner=wiring.small_in(experts))]
    routed = {node for node in order if node in above - experts and not wiring.noise[node]}
    return steps + [
        Match(title, nodes) for title, nodes in (("dispatch", routed), ("weighted sum", combining)) if nodes
    ]
