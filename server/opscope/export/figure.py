"""SVG, drawn by the page's own scene, layout and SVG code in QuickJS."""

import msgspec
import quickjs

from opscope.bundle.page_types import ScopeView
from opscope.export import built
from opscope.export.request import Request


class Figure(msgspec.Struct):
    """What frontend/src/export/headless.ts answers."""

    svg: str
    width: int
    height: int
    png_scale: float | None


def draw(scopes: list[ScopeView], request: Request) -> Figure:
    wanted = {
        "scopes": scopes,
        "unroll": request.unroll,
        "theme": request.theme or "light",
        "direction": request.direction,
        "colour": request.colour,
    }
    context = quickjs.Context()
    context.eval(built.text("headless.js"))
    answer = context.eval("headless.draw")(msgspec.json.encode(wanted).decode())
    return msgspec.json.decode(answer, type=Figure)
