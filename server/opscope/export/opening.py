"""Which scopes are open in a figure, or when a page first appears."""

from opscope.bundle import Projection
from opscope.bundle.page_types import Box, ScopeView
from opscope.bundle.query.first_view import FirstView, first_view
from opscope.bundle.query.hiding import SMALL_MODEL
from opscope.export.request import ExportError, Request

MAX_BOXES = 20_000


def open_scopes(projection: Projection, root: str, request: Request) -> list[ScopeView]:
    """The view of `root`, then of each open scope, parents first."""
    at_first = {view["id"] for view in _first(projection, root).scopes} if request.depth is None else set()
    views = []
    boxes = 0
    todo: list[tuple[str, Box | None, int]] = [(root, None, 0)]
    for id, box, level in todo:
        views.append(view := projection.scopes([id])[0])
        is_repeat = box is not None and box.get("origin") == "repeat"
        shown = view["boxes"][:1] if is_repeat and not request.unroll else view["boxes"]
        if (boxes := boxes + len(shown)) > MAX_BOXES:
            raise ExportError(
                f"this view has more than {MAX_BOXES:,} boxes, the limit; choose a scope or a smaller depth"
            )
        for child in shown:
            is_wanted = child["id"] in at_first if request.depth is None else level < request.depth
            # A repeat and its members are one level.
            if child["openable"] and (is_wanted or is_repeat):
                todo.append((child["id"], child, level + (not is_repeat)))
    return views


def unframed(projection: Projection, root: str, request: Request) -> list[str]:
    """Those that the viewer draws without a frame, and the wrappers in a scope's own first view."""
    own = _first(projection, root).unframed if request.depth is None else []
    return [*projection.overview()["unframed"], *own]


def _first(projection: Projection, root: str) -> FirstView:
    overview = projection.overview()
    if root == overview["graphs"][0]["id"]:
        return FirstView(overview["scopes"], overview["unframed"])
    is_small = projection.details(root)["box"].get("ops", 0) <= SMALL_MODEL
    return first_view(root, lambda id: projection.scopes([id])[0], is_small)
