"""The ways by which queries, keys and values reach attention's core."""

from collections.abc import Collection

from opscope.structure.recognition import projections
from opscope.structure.recognition.match import Match
from opscope.structure.recognition.projections import Projection
from opscope.structure.recognition.wiring import Wiring

REPEAT = "repeat heads"

_ORDER = ("QKV", "QK", "QV", "Q", "KV", "K", "V")
_DEEPEST = 40
_MOVING = ("reshape", "transpose", "slice", "split", "gather")


class Lane:
    """All between a node and the projections that it is made from. Empty if there are none."""

    def __init__(self, wiring: Wiring, end: int, is_followed: bool = True) -> None:
        self._wiring = wiring
        self._tried: set[int] = set()
        self.nodes: set[int] = set()
        self.projections: list[Projection] = []
        self.caches: list[int] = []  # the nodes that append to earlier keys or values
        self.deeper: set[int] = set()  # what lies before the last projection, in low-rank attention
        if end >= 0 and is_followed:
            self._follow(end, 0)
        self.last = self.projections[:]
        self.sources = {found.source for found in self.projections} or {end}

    def extend(self, last: Projection, earlier: "Lane") -> None:
        self.nodes |= earlier.nodes
        self.deeper |= earlier.nodes
        self.projections += earlier.projections
        self.last = [found for found in self.last if found not in earlier.projections]
        self.sources = self.sources - {last.source} | earlier.sources

    def _follow(self, node: int, depth: int) -> bool:
        wiring = self._wiring
        if node in self._tried or node not in wiring.free or depth > _DEEPEST:
            return node in self.nodes
        self._tried.add(node)
        if small := wiring.small.get(node):
            if small.block == "activation" or not self._follow(small.entry, depth + 1):
                return False
            self.nodes |= small.nodes
            return True
        if found := projections.ending_at(wiring, node):
            self.projections.append(found)
            self.nodes.update(found.nodes)
            return True
        sources = self._sources(node)
        reached = [self._follow(source, depth + 1) for source in sources]
        if not any(reached):
            return False
        self.nodes.add(node)
        meaning = wiring.meanings[node]
        others = [source for source, found in zip(sources, reached, strict=True) if not found]
        if meaning.concatenates or meaning.operation == "scatter":
            is_given = any(wiring.is_input(wiring.above(source, _MOVING)[-1]) for source in others)
            if is_given or (meaning.operation == "scatter" and self._updates_variable(node)):
                self.caches.append(node)
        return True

    def _updates_variable(self, node: int) -> bool:
        """Rather than a constant, by which exporters put a tensor together from parts."""
        stored = self._wiring.flow.constants.stored
        targets = [stored.get(value, value).data for value in self._wiring.nodes[node].inputs[:1] if value]
        return any(data and data.purpose in ("variable", "fixed") for data in targets)

    def _sources(self, node: int) -> list[int]:
        """Those of a node that only rearranges or rescales. A residual path ends the search."""
        wiring = self._wiring
        meaning, streams = wiring.meanings[node], wiring.streams[node]
        if meaning.operation == "gather" and not wiring.is_layer(node):
            return streams[:1]
        if meaning.category == "layout" or meaning.operation == "multiply":
            return streams
        if meaning.operation in ("add", "subtract") and len(streams) > 1:
            return streams if all(wiring.op(source) == "multiply" for source in streams) else []
        is_light = meaning.category in ("arithmetic", "normalization") or meaning.operation == "clip"
        return streams if is_light and len(streams) == 1 and meaning.operation not in ("sin", "cos") else []


def join_low_rank(wiring: Wiring, lanes: dict[str, Lane]) -> bool:
    """Extend lanes whose projection reads another of the same input. Say whether keys and values do."""
    direct = {found for lane in lanes.values() for found in (p.source for p in lane.projections)}
    if len(direct) < 2:
        return False
    earlier = {source: Lane(wiring, source) for source in direct}
    own = set().union(*(lane.nodes for lane in (*lanes.values(), *earlier.values())))
    deep = set()
    for name, lane in lanes.items():
        for last in lane.projections[:]:
            before = earlier[last.source]
            others = {
                source for key, other in earlier.items() if key != last.source for source in other.sources
            }
            roots = {wiring.above(source, ("reshape", "transpose"))[-1] for source in before.sources}
            is_shared = len(before.projections) == 1 and not roots.isdisjoint(direct | others)
            if is_shared and not _starts_residual(wiring, before, own):
                lane.extend(last, before)
                if wiring.meanings[before.projections[0].layer].category == "linear":
                    deep.add(name)
    return deep >= {"K", "V"}


def _starts_residual(wiring: Wiring, lane: Lane, own: set[int]) -> bool:
    """Then its projection makes the stream, as the one before an encoder does, and is not attention's."""
    readers = {reader for node in lane.nodes for reader in wiring.readers[node]} - own
    return any(wiring.meanings[reader].joins and len(wiring.streams[reader]) > 1 for reader in readers)


def steps(wiring: Wiring, lanes: dict[str, Lane], readers: Collection[int]) -> list[Match]:
    """Q, K and V, then each one's norm, rotation, cache and repetition of heads.

    What lies between those is left out, as is the scaling just before `readers`, which read the lanes.
    """
    owners: dict[int, str] = {}
    for name, lane in lanes.items():
        for node in lane.nodes:
            owners[node] = owners.get(node, "") + name
    deeper = {node for lane in lanes.values() for node in lane.deeper}
    step_of = {node: wiring.small[node] for node in owners if node in wiring.small and node not in deeper}
    for name, lane in lanes.items():
        for node in lane.caches if name != "Q" else ():
            step_of.setdefault(node, Match(f"{owners[node]} cache", {node}, "kv-cache"))
        for node in lane.nodes if name != "Q" else ():
            if wiring.op(node) == "broadcast" and node not in step_of:
                around = (wiring.source(node), wiring.reader(node))
                nodes = {node, *(at for at in around if at in owners and wiring.op(at) == "reshape")}
                step_of |= dict.fromkeys(nodes := nodes - step_of.keys(), Match(REPEAT, nodes))

    heads: dict[str, Match] = {}
    late: set[int] = set()
    for node in sorted(owners.keys() - step_of.keys(), key=wiring.rank.__getitem__):
        follows = any(source in step_of or source in late for source in wiring.streams[node])
        if follows or (wiring.scales(node) and wiring.reader(node) in readers):
            late.add(node)
            continue
        heads.setdefault(owners[node], Match(owners[node], set())).nodes.add(node)
    return [*(heads[name] for name in sorted(heads, key=_ORDER.index)), *dict.fromkeys(step_of.values())]
