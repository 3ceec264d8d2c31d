"""Protobuf's text format."""

import re
from collections.abc import Iterator
from typing import Any

from google.protobuf import text_format

from opscope.ir import ReadError
from opscope.readers.source import Source

_MAX_DEPTH = 100  # as for binary protobuf
_OPENING_CHARACTERS = 2**16
_TOKENS = re.compile(r"""(?:\#|//).*|"(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?|(\w++)(?=\s*+[:{<])|\w++""")
_SLASH_COMMENTS = re.compile(r"^[ \t]*+//.*", re.MULTILINE)
_PLACE_AND_QUOTE = re.compile(r"^\d+:\d+ : (?:'.*?': )?", re.DOTALL)


def opening_fields(text: str) -> list[str]:
    """The names of the first fields, at any depth, to tell one schema from another."""
    return [name for name in _TOKENS.findall(text, 0, _OPENING_CHARACTERS) if name]


def without_slash_comments(text: str) -> str:
    """Blank the `//` lines that test suites put in model files. Every line keeps its number."""
    return _SLASH_COMMENTS.sub("", text) if "//" in text else text


def parse(message_class: Any, text: str, what: str, source: Source) -> Any:
    """Fields that the schema does not declare are passed over: ours declare only what is shown."""
    lines = without_slash_comments(text).rstrip().split("\n")
    reached = 0

    def feed() -> Iterator[str]:
        nonlocal reached
        for reached, line in enumerate(lines, 1):
            if not reached % 20_000:
                source.progress(reached / len(lines))
            yield line

    try:
        return text_format.MergeLines(
            feed(), message_class(), allow_unknown_field=True, max_recursion_depth=_MAX_DEPTH
        )
    except RecursionError:
        raise ReadError(
            f"the {what} is nested deeper than the limit of {_MAX_DEPTH} levels", reached
        ) from None
    except (text_format.ParseError, ValueError) as error:
        line = (error.GetLine() if isinstance(error, text_format.ParseError) else None) or reached
        cause = _PLACE_AND_QUOTE.sub("", str(error))[:160].rstrip(".: ")
        if line >= len(lines) and text.count("{") > text.count("}"):
            cause = "it ends before every { is closed, so it may be truncated"
        raise ReadError(f"the {what} cannot be parsed: {cause}", line) from None
