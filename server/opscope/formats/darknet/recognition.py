"""Knows a Darknet description by its first section."""

import re

from opscope.formats.common import pasted
from opscope.parsing.cleaned import Cleaned
from opscope.parsing.line_numbers import SPACE
from opscope.parsing.patterns import deferred
from opscope.parsing.source import Source

_HEAD = 2**16  # characters
_OPENER = deferred(rf"^{SPACE}*+\[net(?:work)?\]{SPACE}*+(?:$|[#;])", re.MULTILINE)
_COMMENTS = deferred(r"(?:\s++|[#;][^\n]*+)*+")
_CODE = deferred(rf"{SPACE}*+(?:[#;]|\[\w*+\]?{SPACE}*+(?:$|#)|\w++{SPACE}*+=)")
_SIZES = deferred(rf"^{SPACE}*+(?:width|height|inputs|batch){SPACE}*+=", re.MULTILINE | re.IGNORECASE)


def _start(text: str) -> int | None:
    opener = _OPENER.search(text, 0, _HEAD)
    return None if opener is None else 0 if _COMMENTS.fullmatch(text, 0, opener.start()) else opener.start()


def clean(text: str) -> Cleaned:
    return pasted.clean(text, pasted.Language(_start, _CODE)) if "[net" in text[:_HEAD] else Cleaned(text, [])


def is_text(source: Source) -> bool:
    """Other programs' settings have such a section too, but no sizes in it."""
    text = source.text or ""
    opener = _OPENER.search(text, 0, _HEAD)
    return bool(opener and _SIZES.search(text, opener.end(), 2 * _HEAD))


def described_by(name: str) -> list[str]:
    return [name.removesuffix(".weights") + ".cfg"] if name.endswith(".weights") else []
