"""SVG and PNG, drawn by the page's own scene, layout and SVG code in QuickJS."""

import msgspec
import quickjs
import resvg_py

from opscope.bundle.views import ScopeView
from opscope.export import built
from opscope.export.request import ExportError, Request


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
        "colour": request.colour,
    }
    context = quickjs.Context()
    context.eval(built.text("headless.js"))
    answer = context.eval("headless.draw")(msgspec.json.encode(wanted).decode())
    return msgspec.json.decode(answer, type=Figure)


def png(figure: Figure) -> bytes:
    if figure.png_scale is None:
        raise ExportError(
            f"at {figure.width:,} by {figure.height:,} pixels, this view is too large for a legible PNG; "
            "choose a scope, a smaller depth, or SVG"
        )
    # The system's fonts only fill in the characters that ours lack.
    fonts = [str(path) for path in built.fonts()]
    return resvg_py.svg_to_bytes(figure.svg, zoom=figure.png_scale, font_files=fonts)
