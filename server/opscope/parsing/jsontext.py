"""JSON as tools and people write it: with comments, unquoted keys and trailing commas."""

import re
from typing import Any

import pyjson5

from opscope.ir import ReadError

_MAX_DEPTH = 400
_HEAD_CHARACTERS = 2**16
_OBJECT_START = re.compile(r"(?:\s++|//.*|/\*(?s:.*?)\*/)*+\{")
_STRING_OR_BARE_FLOAT = re.compile(r'"(?:[^"\\\n]|\\.)*+"?|\b(?:nan|inf)\b')
_SPELLINGS = {"nan": "NaN", "inf": "Infinity"}


def is_object_with(text: str, keys: str) -> bool:
    """Whether the text is an object with one of `keys` (a pattern) near its start, at any depth."""
    head = text[:_HEAD_CHARACTERS]
    return bool(_OBJECT_START.match(head) and re.search(rf"""[\s{{,"'](?:{keys})["']?\s*:""", head))


def parse(text: str, what: str) -> Any:
    try:
        return pyjson5.decode(text, maxdepth=_MAX_DEPTH)
    except (pyjson5.Json5DecoderException, ValueError):
        # flatc writes these two bare.
        text = _STRING_OR_BARE_FLOAT.sub(lambda match: _SPELLINGS.get(match[0], match[0]), text)
    try:
        return pyjson5.decode(text, maxdepth=_MAX_DEPTH)
    except pyjson5.Json5EOF:
        line = text.rstrip().count("\n") + 1
        raise ReadError(f"the {what} is truncated: it ends before its brackets close", line) from None
    except pyjson5.Json5NestingTooDeep:
        raise ReadError(f"the {what} is nested more than {_MAX_DEPTH} levels deep") from None
    except (pyjson5.Json5DecoderException, ValueError) as error:
        place = re.search(r"near (\d+)", str(getattr(error, "message", "")))
        if place is None:
            raise ReadError(f"the {what} is not valid JSON") from None
        position = max(int(place[1]) - 1, 0)
        found = text[position : position + 20].partition("\n")[0]
        line = text.count("\n", 0, position) + 1
        raise ReadError(f"the {what} is not valid JSON at {found!r}", line) from None
