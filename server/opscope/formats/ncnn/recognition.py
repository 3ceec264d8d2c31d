"""Knows an ncnn description by the number on its first line."""

import re

from opscope.formats.common import pasted
from opscope.parsing.cleaned import Cleaned
from opscope.parsing.line_numbers import SPACE
from opscope.parsing.patterns import deferred
from opscope.parsing.source import Source

MAGIC = "7767517"
_HEAD = 2**16  # characters
_OPENER = deferred(rf"^{SPACE}*+{MAGIC}{SPACE}*+$", re.MULTILINE)
_CODE = deferred(rf"{SPACE}*+(?:\S++{SPACE}++\S++{SPACE}++)?[0-9]++{SPACE}++[0-9]++(?:{SPACE}|$)")


def _start(text: str) -> int | None:
    opener = _OPENER.search(text, 0, _HEAD)
    return opener.start() if opener else None


def clean(text: str) -> Cleaned:
    return pasted.clean(text, pasted.Language(_start, _CODE)) if MAGIC in text[:_HEAD] else Cleaned(text, [])


def is_text(source: Source) -> bool:
    return _start(source.text or "") is not None


def described_by(name: str) -> list[str]:
    return [name.removesuffix(".bin") + ".param"] if name.endswith(".bin") else []
