"""Sets aside what surrounds data that was copied from a page or a chat. Each line keeps its number."""

import re

_FENCE = re.compile(r"^[ \t]*+(?:```|~~~).*", re.M)
_JSON_START = re.compile(r'^[ \t]*+(?:\{\s*+["}]|\[\s*+(?:[\[\]{"]|\Z))', re.M)
_COMMENT = re.compile(r"^[ \t]*+(?:#|//).*", re.M)
_MAX_TITLE_CHARACTERS = 2**16


def unfenced(text: str) -> str:
    """What a Markdown code fence holds. Of several, none is chosen over the others."""
    fences = list(_FENCE.finditer(text)) if "```" in text or "~~~" in text else []
    if len(fences) != 2:
        return _FENCE.sub("", text) if fences else text
    start, end = fences[0].end(), fences[1].start()
    return "\n" * text.count("\n", 0, start) + text[start:end]


def json_in(text: str) -> str | None:
    """Without a title and comment lines; None if the text is not JSON."""
    start = _JSON_START.search(text, 0, _MAX_TITLE_CHARACTERS)
    if start is None:
        return None
    title, body = text[: start.start()], _COMMENT.sub("", text[start.start() :])
    # Below a line that is no comment, a bracket may also begin a row of a table.
    if _COMMENT.sub("", title).strip() and not body.rstrip().endswith(("}", "]")):
        return None
    return "\n" * title.count("\n") + body
