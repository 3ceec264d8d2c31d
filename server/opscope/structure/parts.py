"""The tree while it is being built."""

from collections.abc import Sequence
from functools import cached_property
from itertools import chain
from operator import itemgetter

from msgspec import Struct

from opscope.structure.flow import Flow
from opscope.structure.identity import Identity
from opscope.structure.recognition.match import Match
from opscope.structure.sides import Sides
from opscope.structure.tree import Noise, Origin, Variety

LAYERS = frozenset({"convolution", "linear", "recurrent", "attention", "embedding"})


class Part(Struct, eq=False):
    """One drawn node, or a scope."""

    nodes: list[int]  # all the drawn nodes inside
    shown: int  # how many of them the default switches leave
    layers: int  # how many of those do the heavy work: convolutions, matrix products, calls
    hash: int  # equal in parts with the same operator types and weight shapes
    type_hash: int  # equal in parts with the same operator types
    origin: Origin | None = None  # None for a node
    name: str = ""  # a node's is that of its declared scope, where that was dissolved
    parts: "list[Part]" = []  # empty in a declared scope until it is split
    path: tuple[str, ...] = ()  # of a declared scope
    parallel: bool = False
    settled: bool = False  # looking for blocks inside would find nothing new
    twin: "tuple[Part, dict[int, int]] | None" = None  # a part to copy, and which node stands for which
    kin: int = 0  # equal in parts whose layers have the same weight shapes; 0 without such layers
    variety: Variety | None = None  # of a repeat
    match: Match | None = None  # the block, or the step of one, that it is
    blocks: list[Match] = []  # those inside it that are not scopes yet


class Parts:
    """Makes the parts of one model."""

    def __init__(self, flow: Flow, noise: bytearray, static: set[int]) -> None:
        self.flow = flow
        self.static = static  # nodes that depend on no input's data
        self.noise = noise
        self.identity = identity = Identity(flow, noise, static)
        self.sides = Sides(flow, noise, identity)
        # Where each node goes; passes move some.
        is_scoped = not flow.format.conventions.paths_are_placements
        self.paths = [node.path if is_scoped else () for node in flow.model.nodes]
        self.shown = list(noise.translate(bytes(kind == Noise.NONE for kind in range(256))))
        self.layers = [0] * len(noise)
        self._hashes = [0] * len(noise)
        self._type_hashes = [0] * len(noise)
        self._kins = [0] * len(noise)
        nodes = flow.model.nodes
        for index in chain.from_iterable(flow.orders):
            if self.shown[index]:
                self._hashes[index] = identity.hashes[index]
                self._type_hashes[index] = identity.type_hashes[index]
                if flow.meanings[index].category in LAYERS or nodes[index].calls:
                    self.layers[index] = 1
                    self._kins[index] = identity.kins[index]

    @cached_property
    def streams(self) -> list[Sequence[int]]:
        """For each node, the nodes that pass it the network's own data: no shapes or gradients."""
        streams = self.flow.feeders.copy()
        aside = {index for index, kind in enumerate(self.noise) if kind in (Noise.SHAPE, Noise.TRAINING)}
        for reader in {reader for index in aside for reader in self.flow.readers[index]}:
            streams[reader] = [source for source in streams[reader] if source not in aside]
        for index in aside:
            streams[index] = ()
        return streams

    @cached_property
    def all_stream(self) -> bool:
        return self.streams == self.flow.sources

    @cached_property
    def loop_sources(self) -> list[Sequence[int]]:
        return [self.flow.looped.get(index, ()) for index in range(len(self.noise))]

    def leaf(self, index: int, name: str = "") -> Part:
        shown, layers, kin = self.shown[index], self.layers[index], self._kins[index]
        exact, loose = self._hashes[index], self._type_hashes[index]
        return Part([index], shown, layers, exact, loose, None, name, kin=kin)

    def declared(self, nodes: list[int], path: tuple[str, ...]) -> Part:
        pick = itemgetter(*nodes) if len(nodes) > 1 else lambda table: [table[index] for index in nodes]
        tables = (self.shown, self.layers, self._hashes, self._type_hashes, self._kins)
        shown, layers, exact, loose, kin = map(sum, map(pick, tables))
        return Part(
            nodes, shown, layers, exact, loose, "declared", path[-1] if path else "", path=path, kin=kin
        )


def enclose(parts: Sequence[Part], origin: Origin, name: str = "") -> Part:
    """A new scope around `parts`. Without a name, it is later named for what it holds."""
    whole = Part([], 0, 0, 0, 0, origin, name, list(parts))
    for part in parts:
        whole.nodes += part.nodes
        whole.shown += part.shown
        whole.layers += part.layers
        whole.hash += part.hash
        whole.type_hash += part.type_hash
        whole.kin += part.kin
    return whole
