"""Where a comment belongs.

A node's id is stable. A scope's depends on the tree and may change with a release, but ends in its first
node's, so the scope is found again around that node.
"""

import contextlib
import re

from opscope.bundle import Projection, UnknownId
from opscope.bundle.views import Details, Link

_SCOPE_DEPTH = re.compile(r"(^|/)s[0-9]+\.(?=[^/]+$)")


def pin(projection: Projection, box_id: str) -> Link:
    return _link(projection.details(box_id))


def place(projection: Projection, pinned: Link) -> tuple[Link, list[str]]:
    """The box as it is now, and the ids of those around it. One that is gone is around nothing."""
    with contextlib.suppress(UnknownId):
        found = _find(projection, pinned)
        link = _link(found)
        around = [*(ancestor["id"] for ancestor in found["ancestors"]), found["drawn_as"]]
        return link, [box_id for box_id in dict.fromkeys(around) if box_id != link["id"]]
    return pinned, []


def _find(projection: Projection, pinned: Link) -> Details:
    with contextlib.suppress(UnknownId):
        found = projection.details(pinned["id"])
        if found["box"]["name"] == pinned["name"]:
            return found
    if pinned["kind"] != "scope":  # the file, read in place, was rewritten
        return projection.details(projection.first_named(pinned["name"]))
    first = projection.details(_SCOPE_DEPTH.sub(r"\1", pinned["id"]))
    alike = [scope["id"] for scope in first["ancestors"] if scope["name"] == pinned["name"]]
    return projection.details(alike[-1]) if alike else first


def _link(details: Details) -> Link:
    box = details["box"]
    link: Link = {"id": box["id"], "kind": box["kind"], "name": box["name"]}
    if "op" in box:
        link["op"] = box["op"]
    return link
