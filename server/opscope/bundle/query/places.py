"""From box ids to what they name, and back."""

import re

from opscope.bundle.errors import UnknownId
from opscope.bundle.ids import scope_id
from opscope.bundle.query.visible import Visible
from opscope.bundle.storage.frames import Frame, Place

_SCOPE_ID = re.compile(r"s([1-9][0-9]{0,5})\.(.+)")
_CALL_NUMBER = re.compile(r"c[0-9]+")


def root_of(visible: Visible, frame: Frame) -> Place:
    return Place(frame, True, visible.tree.roots[frame.graph])


def id_of(visible: Visible, place: Place) -> str:
    frame, is_scope, number = place
    tables, tree = visible.tables, visible.tree
    if not is_scope:
        return frame.prefix + tables.id(number)
    if depth := tree.depth.item(number):
        return frame.prefix + scope_id(depth, tables.id(tree.node.item(tree.start.item(number))))
    return frame.prefix + tables.header.graphs[frame.graph][0]


def locate(visible: Visible, id: str) -> Place:
    """Raises UnknownId."""
    place: Place | None = None
    prefix = ""
    for step in id.split("/"):
        if not _CALL_NUMBER.fullmatch(step):
            place = _enter(visible, place, prefix, step)
            if place is None:
                break
        prefix += f"{step}/"
    if place is None or id_of(visible, place) != id:
        raise UnknownId(f"The model has no node or scope with the id {id!r}.")
    return place


def _enter(visible: Visible, caller: Place | None, prefix: str, step: str) -> Place | None:
    place = _unprefixed(visible, step)
    if place is None or caller is None:
        return place
    if caller.is_scope:
        return None
    for frame in visible.frames.called_by(caller.frame, caller.number):
        if frame == Frame(place.frame.graph, prefix):
            found = place._replace(frame=frame)
            return found if not frame.reenters or found == root_of(visible, frame) else None
    return None


def _unprefixed(visible: Visible, id: str) -> Place | None:
    tables, tree = visible.tables, visible.tree
    if id in tables.graph_of_id:
        return root_of(visible, Frame(tables.graph_of_id[id]))
    scope = _SCOPE_ID.fullmatch(id)
    node = tables.find(scope[2] if scope else id)
    if node is None:
        return None
    frame = Frame(tables.columns.graph.item(node))
    if not scope:
        return Place(frame, False, node)
    around, depth = tree.ancestry(visible.owner(node)), int(scope[1])
    return Place(frame, True, around[depth]) if depth < len(around) else None


def ancestors_of(visible: Visible, place: Place) -> list[Place]:
    """What must be open to see a place, beginning with the outermost graph's root."""
    tree = visible.tree
    found: list[Place] = []
    inner = tree.parent.item(place.number) if place.is_scope else visible.owner(place.number)
    for frame in place.frame.outwards():
        scopes = tree.ancestry(inner)
        if frame.outer and len(visible.tables.node(frame.caller).calls) == 1:
            scopes = scopes[1:]  # the operator itself shows its only graph's root
        found += [Place(frame, True, scope) for scope in reversed(scopes)]
        if frame.outer:
            found.append(Place(frame.outer, False, frame.caller))
            inner = visible.owner(frame.caller)
    return found[::-1]


def parents(visible: Visible) -> list[tuple[str, str]]:
    """Each node and scope of the main graph, with the scope that holds it."""
    tables, tree, frame = visible.tables, visible.tree, Frame(visible.tables.header.main)
    graph_of = tables.columns.graph
    ids = {
        scope: id_of(visible, Place(frame, True, scope))
        for scope, start in enumerate(tree.start.tolist())
        if start < len(tree.node) and graph_of.item(tree.node.item(start)) == frame.graph
    }
    held = zip(tree.node.tolist(), tree.owner.tolist(), strict=True)
    found = [(tables.id(node), ids[owner]) for node, owner in held if owner in ids]
    return found + [
        (id, ids[outer]) for scope, id in ids.items() if (outer := tree.parent.item(scope)) in ids
    ]
