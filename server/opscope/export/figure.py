"""SVG and PDF, drawn by the page's own scene, layout and painting code in QuickJS."""

import warnings

import msgspec
import quickjs

from opscope.bundle.page_types import ScopeView
from opscope.export import built
from opscope.export.request import ExportWarning, Request


class Figure(msgspec.Struct):
    """What frontend/src/export/headless.ts answers."""

    svg: str  # empty beside a PDF
    width: int
    height: int
    png_scale: float | None
    pdf: str = ""
    lacking: list[str] = []  # the characters that a PDF has no font for


def draw(scopes: list[ScopeView], unframed: list[str], request: Request) -> Figure:
    wanted = {
        "scopes": scopes,
        "unframed": unframed,
        "unroll": request.unroll,
        "theme": request.theme or "light",
        "direction": request.direction,
        "colour": request.colour,
        "ratio": request.fit,
        "fonts": msgspec.Raw(built.text("pdf-fonts.json")) if request.to == "pdf" else None,
    }
    context = quickjs.Context()
    context.eval(built.text("headless.js"))
    answer = context.eval("headless.draw")(msgspec.json.encode(wanted).decode())
    return msgspec.json.decode(answer, type=Figure)


def pdf(figure: Figure) -> bytes:
    if figure.lacking:
        letter = figure.lacking[0]
        flaw = f"a PDF has no font for {letter} (U+{ord(letter):04X}), so it is drawn as a box; export SVG"
        warnings.warn(flaw, ExportWarning, stacklevel=1)
    return figure.pdf.encode("ascii")
