"""Recognises blocks by what their operators mean. docs/reference/blocks.md describes the rules.

Each rule starts from a rare operator, its anchor, and looks only at what is near that.
"""

from collections import defaultdict
from collections.abc import Callable

from opscope.structure.flow import Flow
from opscope.structure.recognition import activations, attention, experts, feed_forward, norms, patches, rope
from opscope.structure.recognition.masks import Masks
from opscope.structure.recognition.match import Match
from opscope.structure.recognition.preparations import Preparations
from opscope.structure.recognition.wiring import Wiring
from opscope.structure.sides import Sides
from opscope.structure.tree import Removed

__all__ = ["Match", "Recogniser"]

Rule = Callable[[Wiring, int], Match | None]
Anchors = dict[str | None, list[int]]  # by operation, and by category

_SMALL_RULES: dict[str, Rule] = {
    "sqrt": norms.spelled_out,
    "rsqrt": norms.spelled_out,
    "power": norms.spelled_out,
    "instance_norm": norms.grouped,
    "layer_norm": norms.fused,
    "rms_norm": norms.fused,
    "erf": activations.gated,
    "tanh": activations.gated,
    "sigmoid": activations.gated,
    "hard_sigmoid": activations.gated,
    "clip": activations.gated,
    "sin": activations.snake,
    "exp": activations.softmax,
    "rope": rope.fused,
    "negate": rope.by_halves,
    "multiply": rope.by_halves,
    "subtract": rope.by_pairs,
}
_FUSED_NORMS = ("layer_norm", "rms_norm")


class Recogniser:
    def __init__(
        self, flow: Flow, noise: bytearray, static: set[int], sides: Sides, removed: Removed
    ) -> None:
        self.wiring = Wiring(flow, noise, static, removed.first)
        self._successors = removed.successors
        self._masks = Masks(self.wiring, sides)
        self._preparations = Preparations(self.wiring)
        # Elsewhere a norm that is one operator is clear enough as that.
        self._attends = not flow.operations.isdisjoint(("attention", "softmax"))

    def find(self, order: list[int]) -> list[Match]:
        """The outermost blocks among these nodes, which are given in the order that data flows."""
        wiring = self.wiring
        anchors: Anchors = defaultdict(list)
        for node in order:
            meaning = wiring.meanings[node]
            if not wiring.noise[node] and (node not in self._successors or meaning.operation in _SMALL_RULES):
                anchors[meaning.operation].append(node)
                if meaning.category != meaning.operation:
                    anchors[f"any {meaning.category}"].append(node)
        wiring.free = set(order)
        small = self._small(anchors)
        found = self._attentions(anchors, small) + self._networks(anchors, small)
        for node in anchors["any convolution"]:
            if node in wiring.free and (match := patches.embedding(wiring, node)):
                found.append(self._take(match))
        found += [self._take(match) for match in small if match.nodes <= wiring.free]
        found += self._preparations.find([node for node in order if node in wiring.free])
        if self._successors:
            _add_replaced(found, {node: self._successors[node] for node in order if node in self._successors})
        return found

    def _take(self, match: Match) -> Match:
        self.wiring.free -= match.nodes
        return match

    def _small(self, anchors: Anchors) -> list[Match]:
        wiring = self.wiring
        found = []
        for operation, rule in _SMALL_RULES.items():
            for node in anchors.get(operation, ()) if self._attends or operation not in _FUSED_NORMS else ():
                match = None if node in wiring.small else rule(wiring, node)
                if match and wiring.small.keys().isdisjoint(match.nodes):
                    wiring.small |= dict.fromkeys(match.nodes, match)
                    found.append(match)
        return found

    def _attentions(self, anchors: Anchors, small: list[Match]) -> list[Match]:
        wiring = self.wiring
        spelled = [match.exit for match in small if match.facts.get("kind") == "softmax"]
        found = []
        for node in sorted(
            [*anchors["softmax"], *spelled, *anchors["attention"]], key=wiring.rank.__getitem__
        ):
            rule = attention.fused if wiring.op(node) == "attention" else attention.spelled_out
            if node in wiring.free and (match := rule(wiring, self._masks, node)):
                found.append(self._take(match))
        return found

    def _networks(self, anchors: Anchors, small: list[Match]) -> list[Match]:
        """Feed-forward networks, and the mixtures that hold some of them as experts."""
        wiring = self.wiring
        if len(anchors["any linear"]) < 2:
            return []
        starts = [match.exit for match in small if match.block == "activation"]
        starts += [node for node in anchors["any activation"] if node not in wiring.small]
        networks: dict[int, Match] = {}
        for node in [*starts, *anchors["any linear"]]:
            match = (
                feed_forward.around(wiring, node) if node in wiring.free and node not in networks else None
            )
            if match and networks.keys().isdisjoint(match.nodes):
                networks |= dict.fromkeys(match.nodes, match)
        found, tried = [], set()
        for node in (node for name in ("experts", "top_k", "arg_max", "softmax") for node in anchors[name]):
            router = experts.router_before(wiring, node) if node in wiring.free else None
            if router and router.layer not in tried and router.layer not in networks:
                tried.add(router.layer)
                if match := experts.mixture(wiring, router, networks):
                    found.append(self._take(match))
        return found + [
            self._take(match) for match in dict.fromkeys(networks.values()) if match.nodes <= wiring.free
        ]


def _add_replaced(matches: list[Match], successors: dict[int, int]) -> None:
    """Put each removed node in the blocks that hold its successor, unless it is in another."""
    holder = {node: match for match in matches for node in match.nodes}
    inside: dict[Match, dict[int, int]] = defaultdict(dict)
    for node, successor in successors.items():
        if match := holder.get(node) or holder.get(successor):
            match.nodes.add(node)
            inside[match][node] = successor
    for match, held in inside.items():
        _add_replaced(match.inner, held)
