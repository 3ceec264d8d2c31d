"""Protobuf's text format."""

import re
from collections.abc import Iterator
from typing import Any

from opscope.ir import Finding, ReadError
from opscope.parsing.source import Source

_MAX_DEPTH = 100  # as for binary protobuf
_OPENING_CHARACTERS = 2**16
_LONG_LINE = 4000  # past wire.KEPT_BYTES at four characters a byte
_STRING = r'"(?:[^"\\\n]++|\\.)*+"'
_TOKENS = re.compile(rf"""(?:#|//).*|{_STRING}?|'(?:[^'\\\n]++|\\.)*+'?|(\w++)(?=\s*+[:{{<])|\w++""")
_CONTINUES_FIELD = re.compile(r"\n[^\S\n]*+[:{<]")
_SLASH_COMMENTS = re.compile(r"^[ \t]*+//.*", re.MULTILINE)
_PLACE_AND_QUOTE = re.compile(r"^\d+:\d+ : (?:'.*?': )?", re.DOTALL)


def opening_fields(text: str) -> list[str]:
    """The names of the first fields, at any depth, to tell one schema from another."""
    return [name for name in _TOKENS.findall(text, 0, _OPENING_CHARACTERS) if name]


def without_slash_comments(text: str) -> str:
    """Blank the `//` lines that test suites put in model files. Every line keeps its number."""
    return _SLASH_COMMENTS.sub("", text) if "//" in text else text


def unknown_fields(message_class: Any, text: str, unread: str) -> list[Finding]:
    """A warning of the first field that neither the schema nor `unread` names, most likely a slip."""
    known = {"", *unread.split()}
    waiting = [message_class.DESCRIPTOR]
    for message in waiting:
        known.update(message.fields_by_name)
        waiting += {field.message_type for field in message.fields} - {None, *waiting}
    distinct = "\n".join(dict.fromkeys(text.split("\n")))  # most lines repeat
    if known.issuperset(_TOKENS.findall(text if _CONTINUES_FIELD.search(distinct) else distinct)):
        return []
    token = next(token for token in _TOKENS.finditer(text) if token[1] and token[1] not in known)
    line = text.count("\n", 0, token.start()) + 1
    return [
        Finding(
            "unknown-field", "warning", f'Line {line}: the unknown field "{token[1][:80]}" was passed over.'
        )
    ]


def parse(message_class: Any, text: str, what: str, source: Source, weights: str = "") -> Any:
    """Fields that the schema does not declare are passed over: ours declare only what is shown.

    `weights` names the field that holds raw tensor data. Long data is marked as `wire.parse` marks it.
    """
    from google.protobuf import text_format  # slow to import, and recognising a file needs neither

    from opscope.parsing import textlines

    lines = without_slash_comments(text).rstrip().split("\n")
    weight_line = re.compile(rf"\s*+{weights}\s*+:\s*+{_STRING}\s*")
    skips = bool(weights) and not source.for_values
    reached = 0

    def feed() -> Iterator[str]:
        nonlocal reached
        for reached, line in enumerate(lines, 1):
            if not reached % 20_000:
                source.progress(reached / len(lines))
            is_weight = len(line) > _LONG_LINE and skips and weight_line.fullmatch(line)
            yield f"skipped_length: {len(line)}" if is_weight else line

    if (message := textlines.parse(message_class, feed())) is not None:
        return message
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
