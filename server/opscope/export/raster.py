"""A figure as a PNG, drawn by resvg with our Latin font and the machine's others."""

import re
import unicodedata
import warnings

import resvg_py

from opscope.export import built
from opscope.export.figure import Figure
from opscope.export.request import ExportError, ExportWarning

_TEXT = re.compile(r"<text [^>]*>([^<]*)")
_FOREIGN = re.compile("[^\0-\xff–—‘’“”•…−]")  # to our Latin font
_CJK = re.compile("[\u2e80-\u9fff\uac00-\ud7af\uf900-\ufaff\uff00-\uffef\U00020000-\U0003ffff]")
_CJK_FONTS = (
    "'Noto Sans CJK SC','Noto Sans SC','Source Han Sans SC','PingFang SC','Hiragino Sans GB',"
    "'Microsoft YaHei','WenQuanYi Micro Hei','WenQuanYi Zen Hei',Inter"
)
_OTHER_FONTS = "Arial,Helvetica,'Liberation Sans','Noto Sans','DejaVu Sans',Inter"
_SAMPLE = (
    '<svg xmlns="http://www.w3.org/2000/svg" width="24" height="24">'
    '<text y="18" font-family="{fonts}">{text}</text></svg>'
)
_IN_NO_FONT = "\U000efffd"  # unassigned
_MAX_SCRIPTS_CHECKED = 12


def png(figure: Figure) -> bytes:
    if figure.png_scale is None:
        raise ExportError(
            f"at {figure.width:,} by {figure.height:,} pixels, this view is too large for a legible PNG; "
            "choose a scope, a smaller depth, or SVG"
        )
    # Of the signs that Opscope itself writes, our fonts lack this one, and a container may have no others.
    svg = figure.svg.replace("∞", "inf") if "∞" in figure.svg and _without_font("∞") else figure.svg
    if missing := _without_font(svg):
        flaw = f"no font on this machine has {missing}, so it is drawn as a box; install one, or export SVG"
        warnings.warn(flaw, ExportWarning, stacklevel=1)
    return _render(_TEXT.sub(_with_fonts, svg), figure.png_scale)


def _with_fonts(element: re.Match[str]) -> str:
    """Left alone, resvg sets a line in the first font that has its letters, be that bold, italic or serif."""
    if not _FOREIGN.search(element[1]):
        return element[0]
    return element[0].replace("<text ", f'<text font-family="{_fonts_for(element[1])}" ', 1)


def _fonts_for(text: str) -> str:
    return _CJK_FONTS if _CJK.search(text) else _OTHER_FONTS


def _render(svg: str, scale: float = 1) -> bytes:
    return resvg_py.svg_to_bytes(svg, zoom=scale, font_files=[str(path) for path in built.fonts()])


def _without_font(svg: str) -> str | None:
    """A character that is drawn just as an unassigned one is. One of each script is tried."""
    letters = (each for each in _FOREIGN.findall(svg) if unicodedata.category(each)[0] in "LS")
    by_script = {unicodedata.name(letter, "").partition(" ")[0]: letter for letter in letters}
    for letter in list(by_script.values())[:_MAX_SCRIPTS_CHECKED]:
        samples = (_SAMPLE.format(fonts=_fonts_for(letter), text=text) for text in (letter, _IN_NO_FONT))
        if len(set(map(_render, samples))) == 1:
            return f"{letter} (U+{ord(letter):04X})"
    return None
