"""The making of masks and positions, beside the network's main path."""

from collections.abc import Iterable

from opscope.ir.topology import connected_components
from opscope.structure.operands import is_matrix
from opscope.structure.recognition import scores
from opscope.structure.recognition.match import Match
from opscope.structure.recognition.wiring import Wiring
from opscope.structure.tree import Block, Noise

_DEEPEST = 8
_MOST_FOLLOWED = 4096
_LENGTHS = ("lengths", "total")


class Preparations:
    """Is given the scopes from the outside in, so it knows what earlier ones made of the inputs."""

    def __init__(self, wiring: Wiring) -> None:
        self._wiring = wiring
        self._unlearned: set[int] = set()  # made from the inputs by no layer

    def find(self, order: list[int]) -> list[Match]:
        wiring, unlearned = self._wiring, self._unlearned
        feeders, static, noise = wiring.flow.feeders, wiring.static, wiring.noise
        side: dict[int, None] = {}
        for node in order:
            for source in feeders[node]:
                if source not in unlearned and source not in static and not wiring.is_input(source):
                    break
            else:
                is_kept = noise[node] not in (Noise.SHAPE, Noise.TRAINING) and wiring.nodes[node].kind == "op"
                if is_kept and (not wiring.is_layer(node) or self._makes_angles(node)):
                    unlearned.add(node)
                    side[node] = None
        if len(side) < 2:
            return []
        exits = [node for node in side if any(reader not in side for reader in wiring.flow.readers[node])]
        waves = [node for node in side if wiring.op(node) in ("sin", "cos")]
        angles = self._with_ancestors(waves, side)
        for node in side if waves else ():
            inputs = [source for source in feeders[node] if noise[source] != Noise.SHAPE]
            if inputs and angles.issuperset(inputs) and self._follows_wave(node, angles):
                angles.add(node)
        mask = self._with_ancestors(
            (node for node in exits if node not in angles and self._masks(node)), side
        )
        mask -= angles & static
        angles -= mask
        ids = self._with_ancestors((node for node in exits if self._looks_up(node)), side) - mask - angles
        found = [self._block("attention mask", "mask", piece) for piece in self._pieces(mask)]
        for piece in self._pieces(angles):
            if not piece.isdisjoint(waves):
                title = (
                    "rotary positions"
                    if any(map(self._rotates, piece.intersection(exits)))
                    else "sinusoidal embedding"
                )
                found.append(self._block(title, "positions", piece))
        for piece in self._pieces(ids):
            if any(wiring.op(node) == "range" for node in piece):
                found.append(self._block("positions", "positions", piece))
        return found

    def _block(self, title: str, block: Block, nodes: set[int]) -> Match:
        return Match(title, nodes, block, settled=len(nodes) < 32)

    def _pieces(self, nodes: set[int]) -> list[set[int]]:
        wiring = self._wiring
        pieces = connected_components(sorted(nodes), wiring.flow.feeders, wiring.flow.readers)
        found = [set(piece) for piece in pieces if wiring.count_shown(piece) > 1]
        return [piece for piece in found if wiring.close(piece, max(piece, key=wiring.rank.__getitem__))]

    def _with_ancestors(self, starts: Iterable[int], side: dict[int, None]) -> set[int]:
        pending = list(starts)
        found = set(pending)
        for node in pending:
            for source in self._wiring.flow.feeders[node]:
                if source in side and source not in found:
                    found.add(source)
                    pending.append(source)
        return found

    def _follows_wave(self, node: int, angles: set[int]) -> bool:
        wiring = self._wiring
        found = [node]
        for at in found:
            if wiring.op(at) in ("sin", "cos"):
                return True
            found += [source for source in wiring.flow.feeders[at] if source in angles and len(found) < 64]
        return False

    def _below(self, node: int, most: int) -> Iterable[tuple[int, int]]:
        """The edges that follow a node, as far as the next layers. One way is tried to its end first."""
        wiring = self._wiring
        pending, seen = [(node, 0)], {node}
        while pending and len(seen) < _MOST_FOLLOWED:
            source, depth = pending.pop()
            for reader in wiring.flow.readers[source]:
                if wiring.noise[reader] not in (Noise.SHAPE, Noise.TRAINING):
                    yield source, reader
                    if reader not in seen and depth < most and not wiring.is_layer(reader):
                        seen.add(reader)
                        pending.append((reader, depth + (not wiring.noise[reader])))

    def _makes_angles(self, node: int) -> bool:
        """Positions times frequencies, written as the product of a column and a row."""
        wiring = self._wiring
        if wiring.meanings[node].category != "linear":
            return False
        if any(is_matrix(wiring.stored_shape(value)) for value in wiring.constants(node)):
            return False
        return any(wiring.op(reader) in ("sin", "cos") for _, reader in self._below(node, 3))

    def _masks(self, node: int) -> bool:
        wiring = self._wiring
        for source, reader in self._below(node, _DEEPEST):
            if wiring.op(reader) == "attention":
                slots = {at for at, name in enumerate(wiring.meanings[reader].slots) if name in _LENGTHS}
                slots |= wiring.operators(reader).attention_slots(wiring.nodes[reader]).masks
                operands = enumerate(wiring.nodes[reader].inputs)
                if any(value and value.producer == source and slot in slots for slot, value in operands):
                    return True
            elif wiring.op(reader) in ("softmax", "exp"):
                entry = wiring.operand(reader, 0)
                if entry >= 0 and scores.path_from_scores(wiring, entry):
                    return True
        return False

    def _looks_up(self, node: int) -> bool:
        wiring = self._wiring
        return any(
            wiring.meanings[at].category == "embedding" and wiring.is_layer(at)
            for at in wiring.flow.readers[node]
        )

    def _rotates(self, node: int) -> bool:
        wiring = self._wiring
        for _, reader in self._below(node, 4):
            if wiring.op(reader) in ("rope", "attention"):
                return True
            if wiring.op(reader) == "multiply" and len(inputs := wiring.inputs[reader]) > 1:
                factors = [wiring.above(source, ("reshape",))[-1] for source in inputs]
                parts = [
                    wiring.above(part, ("reshape",))[-1]
                    for factor in factors
                    for part in wiring.inputs[factor]
                ]
                if "negate" in map(wiring.op, parts) or "subtract" in map(wiring.op, wiring.readers[reader]):
                    return True
        return False
