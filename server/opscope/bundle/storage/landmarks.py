"""Finding a node again in a later export of its model, where ids have shifted and names may have too.

Nodes are alike if only the numbers in their names differ. Among those, each witness is a hash of something
else about the node. Where the evidence is thin or contradicts itself, nothing is found.
"""

import re
from collections.abc import Iterable
from functools import cached_property, lru_cache
from typing import NamedTuple
from zlib import crc32

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from opscope.bundle.storage.arrays import Ints
from opscope.bundle.storage.tables import Tables

Hashes = NDArray[np.uint64]
_NUMBER = re.compile(rb"[_.:-]?[0-9]+")
_REACHES = (1, 4, 16)  # how many steps of the wiring a witness sees
_SIDES = ("before", "after")


class Witness(Struct, frozen=True, array_like=True):
    hash: int
    count: int  # of alike nodes with this hash
    rank: int  # the node's place among those, in the file's order


class Landmark(Struct, frozen=True):
    """It is stored with comments, so a change to any hash here loses them their nodes."""

    label: int
    count: int  # of alike nodes
    name: int | None  # None unless it is the node's alone
    all_names: int  # of alike nodes
    earlier_names: int
    witnesses: dict[str, Witness]


class _Alike(NamedTuple):
    nodes: Ints
    names: Hashes


class Landmarks:
    def __init__(self, tables: Tables) -> None:
        self._tables = tables
        self._alike = lru_cache(64)(self._find_alike)

    def of(self, node_id: str) -> Landmark | None:
        """None unless a node has this id."""
        node = self._tables.find(node_id)
        if node is None:
            return None
        label = self._labels.item(node)
        nodes, names = self._alike(label)
        at = int(nodes.searchsorted(node))
        witnesses = {}
        for kind, hashes in self._witnesses.items():
            same = hashes[nodes] == hashes[node]
            witnesses[kind] = Witness(hashes.item(node), int(same.sum()), int(same[:at].sum()))
        is_named = self._tables.node(node).name and (names == names[at]).sum() == 1
        name = names.item(at) if is_named else None
        return Landmark(label, len(nodes), name, _total(names), _total(names[:at]), witnesses)

    def find(self, mark: Landmark) -> str | None:
        """The id of the node that is the marked one."""
        alike = self._alike(mark.label)
        votes = {}
        for kind, witness in mark.witnesses.items():
            same = alike.nodes[self._witnesses[kind][alike.nodes] == witness.hash]
            if len(same) == witness.count:
                votes[kind] = same.item(witness.rank)
        sure = {kind: node for kind, node in votes.items() if mark.witnesses[kind].count == 1}
        node = self._by_name(mark, alike, {*sure.values()})
        if node is None:
            # Once alike nodes have come or gone, another can have taken its place on one side.
            node = _agreed(sure or votes, sides=1 if len(alike.nodes) == mark.count else 2)
        return None if node is None else self._tables.id(node)

    def _by_name(self, mark: Landmark, alike: _Alike, sure: set[int]) -> int | None:
        """Unless the exporter seems to have numbered the nodes anew."""
        places = np.flatnonzero(alike.names == mark.name).tolist()
        if len(places) != 1 or sure - {node := alike.nodes.item(places[0])}:
            return None
        if _total(alike.names) == mark.all_names or (sure and len(alike.nodes) > mark.count):
            return node
        nearest = [f"{side} {_REACHES[0]}" for side in _SIDES]
        if any(self._witnesses[kind][node] != mark.witnesses[kind].hash for kind in nearest):
            return None
        if _total(alike.names[: places[0]]) == mark.earlier_names:
            return node
        # An earlier one has come or gone, which says nothing against a name that is no position.
        return node if len(alike.nodes) != mark.count and not self._is_named_by_position(node) else None

    def _is_named_by_position(self, node: int) -> bool:
        found = self._tables.node(node)
        return found.name.endswith((str(found.ordinal), str(found.ordinal + 1)))

    def _find_alike(self, label: int) -> _Alike:
        nodes = np.flatnonzero(self._labels == label)
        return _Alike(nodes, self._names[nodes])

    @cached_property
    def _names(self) -> Hashes:
        return _hashes(self._tables.names.nodes.split(b"\n")[:-1])

    @cached_property
    def _labels(self) -> Hashes:
        columns = self._tables.columns
        stems = _hashes(_NUMBER.sub(b"", self._tables.names.nodes).split(b"\n")[:-1])
        ops = _hashes(op.encode() for op in columns.ops)[columns.op]
        return _mixed(stems + _mixed(ops + columns.kind.astype(np.uint64)))

    @cached_property
    def _witnesses(self) -> dict[str, Hashes]:
        names, reads = self._tables.names, self._tables.reads
        found = {"attributes": _hashes(names.attribute_sets)[names.attributes]}
        slots = reads.slot.astype(np.uint64)
        ends = (reads.target, reads.source), (reads.source, reads.target)
        for side, (near, far) in zip(_SIDES, ends, strict=True):
            hashes = self._labels
            for reach in range(1, _REACHES[-1] + 1):
                seen = self._labels.copy()
                np.add.at(seen, near, _mixed(hashes[far] + slots))
                hashes = _mixed(seen)
                if reach in _REACHES:
                    found[f"{side} {reach}"] = hashes
        return found


def _agreed(votes: dict[str, int], sides: int) -> int | None:
    """The one node that all votes are for, if they come from so many sides of it."""
    nodes = {*votes.values()}
    heard = {kind.partition(" ")[0] for kind in votes}.intersection(_SIDES)
    return nodes.pop() if len(nodes) == 1 and len(heard) >= sides else None


def _hashes(texts: Iterable[bytes]) -> Hashes:
    return _mixed(np.fromiter(map(crc32, texts), np.uint64))


def _mixed(values: Hashes) -> Hashes:
    """Spreads each bit over all of them, so that sums of different hashes differ."""
    for _ in range(2):
        values = (values ^ (values >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
    return values ^ (values >> np.uint64(29))


def _total(hashes: Hashes) -> int:
    return int(hashes.sum())
