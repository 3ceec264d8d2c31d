"""Knows the XML by its outermost elements, and pairs it with its weights by name."""

import re
from collections.abc import Collection
from pathlib import PurePosixPath

from opscope.formats.common import pasted
from opscope.parsing.cleaned import Cleaned
from opscope.parsing.line_numbers import SPACE
from opscope.parsing.patterns import deferred
from opscope.parsing.source import Source

_HEAD = 2**17  # characters
_ROOT = deferred(rf"(?:^|>){SPACE}*+<[nN]et(?:{SPACE}|[\n>])", re.MULTILINE)
_PROLOGUE = deferred(rf"^{SPACE}*+<(?:\?xml|!--|!DOCTYPE|[nN]et\b)", re.MULTILINE)
_CODE = deferred(rf"{SPACE}*+<|.*(?:/>|-->|</[nN]et>)")


def _start(text: str) -> int | None:
    root = _ROOT.search(text, 0, _HEAD)
    if root is None or text.find("<layers", root.start(), _HEAD) < 0:
        return None
    first = _PROLOGUE.search(text, 0, root.end())
    return first.start() if first else None


def clean(text: str) -> Cleaned:
    if text.find("<layers", 0, _HEAD) < 0:
        return Cleaned(text, [])
    return pasted.clean(text, pasted.Language(_start, _CODE))


def is_xml(source: Source) -> bool:
    return _start(source.text or "") is not None


def weights_of(description: str) -> str:
    return f"{PurePosixPath(description.removesuffix('.gz')).stem}.bin"


def described_by(weights: str) -> list[str]:
    return [f"{weights.removesuffix('.bin')}.xml"] if weights.endswith(".bin") else []


def accessories(names: Collection[str]) -> tuple[str, ...]:
    """Optimum writes a language model's tokenizer as two more graphs."""
    return ("openvino_tokenizer.xml", "openvino_detokenizer.xml") if "openvino_model.xml" in names else ()
