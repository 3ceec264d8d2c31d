"""The view of one open box: its children, and the edges that cross their borders."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from opscope.bundle.errors import BadQuery, UnknownId
from opscope.bundle.page_types import Edge, ScopeView
from opscope.bundle.query.boxes import box, tensor_in
from opscope.bundle.query.places import id_of, locate, root_of
from opscope.bundle.query.visible import Child, Visible
from opscope.bundle.storage.arrays import ints
from opscope.bundle.storage.changes import CHANGES
from opscope.bundle.storage.frames import Frame, Place
from opscope.ir.topology import post_order

MAX_DEEP_BOXES = 50_000


@dataclass(slots=True)
class _Trunk:
    """One tensor's way through a scope."""

    source: int | None
    targets: dict[int, None] = field(default_factory=dict)
    leaves: bool = False
    joined: bool = False


def scope_views(visible: Visible, ids: Iterable[str], deep: bool) -> list[ScopeView]:
    places = [locate(visible, id) for id in dict.fromkeys(ids)]
    return [scope_view(visible, place) for place in (_with_all_below(visible, places) if deep else places)]


def scope_view(visible: Visible, place: Place) -> ScopeView:
    shown = _shown_by(visible, place)
    if isinstance(shown, Place):
        children = visible.children(shown.number)
        inside = [Place(shown.frame, child.is_scope, child.number) for child in children]
        trunks = _trunks(visible, shown, children)
        edges = [_edge(visible, shown.frame, label, trunks[label]) for label in trunks]
    else:
        inside = shown
        edges = _edges_of_calls(visible, place.frame, shown)
    return {"id": id_of(visible, place), "boxes": [box(visible, child) for child in inside], "edges": edges}


def boxes_in(visible: Visible, place: Place) -> list[Place]:
    shown = _shown_by(visible, place)
    if isinstance(shown, Place):
        return [Place(shown.frame, child.is_scope, child.number) for child in visible.children(shown.number)]
    return shown


def _shown_by(visible: Visible, place: Place) -> Place | list[Place]:
    """The scope whose children an open box shows, or the graphs of an operator with several calls."""
    frames = [place.frame] if place.is_scope else visible.frames.called_by(place.frame, place.number)
    if all(frame.reenters for frame in frames):
        raise UnknownId(f"{id_of(visible, place)!r} has nothing inside to open.")
    if place.is_scope:
        return place
    roots = [root_of(visible, frame) for frame in frames]
    return roots[0] if len(roots) == 1 else roots


def _with_all_below(visible: Visible, places: list[Place]) -> list[Place]:
    found: dict[Place, None] = {}
    boxes = 0
    todo = places[::-1]
    while todo:
        if (place := todo.pop()) in found:
            continue
        found[place] = None
        inside = boxes_in(visible, place)
        boxes += len(inside)
        if boxes > MAX_DEEP_BOXES:
            raise BadQuery(f"That would open more than {MAX_DEEP_BOXES:,} boxes. Open a smaller scope.")
        todo += [child for child in reversed(inside) if child.is_scope and not child.frame.reenters]
    return list(found)


def _trunks(visible: Visible, place: Place, children: list[Child]) -> dict[int, _Trunk]:
    """By strand, in an order that suits the operands of the boxes."""
    trunks: dict[int, _Trunk] = {}
    operands: dict[int, list[int]] = {}
    for label, source, target, joined in _crossings(visible, place, children):
        trunk = trunks.get(label) or trunks.setdefault(label, _Trunk(None))
        if source >= 0:  # not always the first crossing's: a call can read its own result
            trunk.source = source
        if target < 0:
            trunk.leaves = True
        elif target not in trunk.targets:
            trunk.targets[target] = None
            if not children[target].is_scope:
                operands.setdefault(target, []).append(label)
        if joined:
            trunk.joined = True
    before: dict[int, list[int]] = {}
    for labels in operands.values():
        for earlier, later in pairwise(labels):
            before.setdefault(later, []).append(earlier)
    if not before:
        return trunks
    seen: set[int] = set()
    return {
        label: trunks[label]
        for first in trunks
        for label in post_order(first, lambda later: before.get(later, ()), seen)
    }


def _crossings(visible: Visible, place: Place, children: list[Child]) -> Iterator[tuple[int, int, int, int]]:
    """Each edge's strand, source child, target child and whether it is joined. -1 is outside."""
    start, end = visible.span(place.number)
    starts = ints([child.start for child in children])
    edges = visible.edges

    def child_at(positions: np.ndarray) -> np.ndarray:
        found: np.ndarray = starts.searchsorted(positions, "right") - 1
        found[positions >= end] = -1
        return found

    leaving = visible.out_of.between(start, end)
    far = visible.target_at[leaving]
    rows = np.concatenate([visible.into.between(start, end), leaving[(far < start) | (far >= end)]])
    source_at, target_at = visible.source_at[rows], visible.target_at[rows]
    source, target = child_at(source_at), child_at(target_at)
    own_output = (source_at == target_at) & (visible.tree.owner[target_at] == place.number)
    crosses = (source != target) | own_output
    rows = rows[crosses]
    columns = (visible.strand[rows], source[crosses], target[crosses], edges.joined[rows])
    yield from zip(*(column.tolist() for column in columns), strict=True)

    wiring = visible.wiring(place.frame)
    for enters, pairs in ((True, wiring.entering), (False, wiring.leaving)):
        for edge, node in pairs:
            if start <= (at := visible.position.item(node)) < end:
                child = int(starts.searchsorted(at, "right")) - 1
                yield visible.strand.item(edge), -1 if enters else child, child if enters else -1, 0


def _edges_of_calls(visible: Visible, frame: Frame, roots: list[Place]) -> list[Edge]:
    """A result that several branches give has an edge from each of them, under one key."""
    entering: dict[int, _Trunk] = {}
    leaving = []
    for number, root in enumerate(roots):
        if root.frame.reenters:
            continue
        for label, trunk in _trunks(visible, root, visible.children(root.number)).items():
            if trunk.source is None:
                entering.setdefault(label, _Trunk(None)).targets[number] = None
            elif trunk.leaves:
                leaving.append((label, _Trunk(number, leaves=True)))
    return [_edge(visible, frame, label, trunk) for label, trunk in [*entering.items(), *leaving]]


def _edge(visible: Visible, frame: Frame, strand: int, trunk: _Trunk) -> Edge:
    code, label = divmod(strand, visible.tensors)
    edge: Edge = {
        "tensor": tensor_in(visible, frame, label),
        "source": trunk.source,
        "targets": list(trunk.targets),
        "leaves": trunk.leaves,
    }
    if visible.tables.port.item(label) < 0:
        edge["control"] = True
    if trunk.joined:
        edge["joined"] = True
    if change := CHANGES[code]:
        edge["change"] = change
        edge["tensor"]["key"] += f" {change}"
    return edge
