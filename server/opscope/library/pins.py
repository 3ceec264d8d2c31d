"""Where a comment belongs.

In one file, a node's id is stable. A scope's depends on the tree and may change with a release, but ends in
its first node's, so the scope is found again around that node. A file read in place can be rewritten, so its
pins also hold a landmark of each node that the id names.
"""

import contextlib
import re
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from opscope.bundle import Bundle, Projection, UnknownId
from opscope.bundle.page_types import BoxKind, Details, Link
from opscope.bundle.storage.landmarks import Landmark
from opscope.library.entries import Entry

_SCOPE_DEPTH = re.compile(r"(^|/)s[0-9]+\.(?=[^/]+$)")


class Pin(Struct, frozen=True, omit_defaults=True):
    id: str
    kind: BoxKind
    name: str
    op: str | None = None
    # These are only for a file read in place, and format 0003 had none of them.
    content: str | None = None
    landmarks: dict[str, Landmark] = {}  # by step of the id
    path: list[str] = []  # of a scope that the file declares


class Place(NamedTuple):
    on: Link  # as it is now or, if it is lost, as it was but without an id
    within: list[str]  # the ids of the boxes around it

    @property
    def is_lost(self) -> bool:
        return not self.on["id"]


def pin(bundle: Bundle, projection: Projection, entry: Entry, box_id: str) -> Pin:
    details = projection.details(box_id)
    box = details["box"]
    pinned = Pin(box["id"], box["kind"], box["name"], box.get("op"))
    if not entry.path:
        return pinned
    landmarks = {step: mark for step in _steps(box_id) if (mark := bundle.landmarks.of(step))}
    path = details["path"] if details["box"].get("origin") == "declared" else []
    return replace(pinned, content=entry.content, landmarks=landmarks, path=path)


def place(bundle: Bundle, projection: Projection, entry: Entry, pinned: Pin) -> Place:
    with contextlib.suppress(UnknownId):
        if not entry.path or pinned.content == entry.content:
            found = _in_same_file(projection, pinned)
        elif pinned.content:
            found = _by_landmarks(bundle, projection, pinned)
        else:
            found = _by_name(projection, pinned)
        link = _link(found)
        around = [*(ancestor["id"] for ancestor in found["ancestors"]), found["drawn_as"]]
        return Place(link, [box_id for box_id in dict.fromkeys(around) if box_id != link["id"]])
    lost: Link = {"id": "", "kind": pinned.kind, "name": pinned.name}
    if pinned.op:
        lost["op"] = pinned.op
    return Place(lost, [])


def _in_same_file(projection: Projection, pinned: Pin) -> Details:
    if pinned.kind != "scope":
        return projection.details(pinned.id)
    return _if_alike(projection, pinned.id, pinned) or _around(projection, _steps(pinned.id), pinned)


def _by_landmarks(bundle: Bundle, projection: Projection, pinned: Pin) -> Details:
    steps = [
        bundle.landmarks.find(pinned.landmarks[step]) if step in pinned.landmarks else step
        for step in _steps(pinned.id)
    ]
    if all(steps):
        found = _around(projection, [*filter(None, steps)], pinned)
        is_anchored = _steps(pinned.id)[-1] in pinned.landmarks  # as a whole graph is not
        if found["box"]["name"] == pinned.name or (is_anchored and not pinned.path):
            return found
    scope = _if_alike(projection, pinned.id, pinned) if pinned.path else None
    if scope and scope["path"] == pinned.path:  # only its first node has gone
        return scope
    raise UnknownId(pinned.id)


def _by_name(projection: Projection, pinned: Pin) -> Details:
    """For a pin without landmarks, on a file that may have been rewritten."""
    found = _if_alike(projection, pinned.id, pinned)
    if not found and pinned.kind == "scope":
        found = _if_alike(projection, _around(projection, _steps(pinned.id), pinned)["box"]["id"], pinned)
    elif not found and pinned.name:
        found = _if_alike(projection, projection.first_named(pinned.name), pinned)
    if not found:
        raise UnknownId(pinned.id)
    return found


def _if_alike(projection: Projection, box_id: str, pinned: Pin) -> Details | None:
    with contextlib.suppress(UnknownId):
        found = projection.details(box_id)
        if (found["box"]["name"], found["box"].get("op")) == (pinned.name, pinned.op):
            return found
    return None


def _around(projection: Projection, steps: list[str], pinned: Pin) -> Details:
    """The node at these steps or, for a scope's pin, the scope of its name around that."""
    node = projection.details("/".join(steps))
    scopes = node["ancestors"] if pinned.kind == "scope" else []
    alike = [scope["id"] for scope in scopes if scope["name"] == pinned.name]
    return projection.details(alike[-1]) if alike else node


def _steps(box_id: str) -> list[str]:
    """The calls that lead to a node, and the node. A scope's is its first."""
    return _SCOPE_DEPTH.sub(r"\1", box_id).split("/")


def _link(details: Details) -> Link:
    box = details["box"]
    link: Link = {"id": box["id"], "kind": box["kind"], "name": box["name"]}
    if "op" in box:
        link["op"] = box["op"]
    if "short_op" in box:
        link["short_op"] = box["short_op"]
    return link
