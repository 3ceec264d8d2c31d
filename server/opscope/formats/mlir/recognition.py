"""Knows MLIR by its first operation or alias."""

import re

from opscope.formats.common import pasted
from opscope.parsing.cleaned import Cleaned
from opscope.parsing.line_numbers import SPACE
from opscope.parsing.patterns import deferred
from opscope.parsing.source import Source

_HEAD = 2**17  # characters
_GAP = f"{SPACE}*+"
_SYMBOL = r'@(?:"[^"\n]*+"|[\w$.-]++)'
_OPENER = deferred(
    rf"""^{_GAP}(?:(?:builtin\.)?module(?:{_GAP}{_SYMBOL})?(?:{_GAP}attributes)?{_GAP}\{{
    |["“]\w++\.[\w.]++["”]\(
    |(?:\w++\.)?(?:func|global)(?:{SPACE}++["\w]++){{0,3}}{_GAP}@
    |\#[\w$.]++{_GAP}={_GAP}(?:loc\(|[\#\w.]++<)
    |%[\w$.:-]++{_GAP}={_GAP}["“]?[a-z_]\w*+\.\w)""",
    re.MULTILINE | re.VERBOSE,
)
_ALIAS = deferred(rf"^{_GAP}[#!][\w$.]++{SPACE}={SPACE}", re.MULTILINE)
_COMMENTS = deferred(r"(?:\s++|//[^\n]*+)*+")
_CODE = deferred(
    rf"""{_GAP}(?:[}}%^]|//|\#-\}}|\{{-\#|[\#!][\w$.]++{_GAP}=|["“][\w.]++["”]\(|return\b|:|->
    |[a-z_]++\.\w++{SPACE}.*[%@]|module\b.*\{{)""",
    re.VERBOSE,
)


def _start(text: str) -> int | None:
    """Comments and aliases above the first sure line are the model's own."""
    opener = _OPENER.search(text, 0, _HEAD)
    if opener is None:
        return None
    start = (_ALIAS.search(text, 0, opener.start()) or opener).start()
    return 0 if _COMMENTS.fullmatch(text, 0, start) else start


def clean(text: str) -> Cleaned:
    return pasted.clean(text, pasted.Language(_start, _CODE))


def is_text(source: Source) -> bool:
    return _OPENER.search(source.text or "", 0, _HEAD) is not None


def is_bytecode(source: Source) -> bool:
    return source.data[:4] == b"ML\xefR"
