"""Sets aside what surrounds a model that was copied from a page, a chat or a terminal.

Page text can be in any language, so it is known only by not being model text. Lines are emptied, never
removed, and a clean file is looked at only at its two ends. Whatever could be a damaged part of the
model stays, for the reader to complain about.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

from opscope.ir import ReadError
from opscope.parsing.cleaned import Cleaned
from opscope.parsing.line_numbers import SPACE, without_gutter
from opscope.parsing.patterns import deferred

_EDGE = 2**20  # how many characters of page text are looked through, at each end

# The top-level fields of ONNX's ModelProto and TensorFlow's GraphDef, MetaGraphDef and SavedModel.
_SCALARS = (
    "ir_version producer_name producer_version domain model_version doc_string version "
    "saved_model_schema_version"
)
_MESSAGES = (
    "graph opset_import metadata_props training_info functions configuration node library versions "
    "debug_info meta_graphs meta_info_def graph_def saver_def collection_def signature_def "
    "asset_file_def object_graph_def"
)
_FIELDS = f"{_SCALARS} {_MESSAGES}".split()

_GAP = f"{SPACE}*+"
_OPENS = "|".join(
    [
        rf"\{{{_GAP}(?:$|//|/\*|[\"'“]|\w++{_GAP}:)",  # JSON
        rf"<{_GAP}(?:$|\w++{_GAP}:{_GAP}[\"“\[0-9])",  # the header of ONNX's textual syntax
        rf"[\w.\"-]++{_GAP}\([^\n]{{0,4096}}?\){_GAP}=>",  # its graph or function
        rf"[a-z_]++{_GAP}:?{_GAP}\{{{_GAP}(?:$|#|\}}|\w++{_GAP}[:{{])",  # any message of a text proto
        rf"(?:{_MESSAGES.replace(' ', '|')}){_GAP}(?::?{_GAP}[{{<]|:{_GAP}\[|\n\s*+\{{)",
        rf"(?:{_SCALARS.replace(' ', '|')}){_GAP}:{_GAP}(?:[\"'“]|[0-9]++(?![.\w-]))",
    ]
)
_CLOSES = rf"[}}\]>](?:{SPACE}|[}}\]>,;])*+(?:$|#|//)"
_OPENER = deferred(rf"^{_GAP}(?:{_OPENS})", re.M)
_CLOSER = deferred(rf"^{_GAP}\}}(?:{SPACE}|[}}\],;])*+$", re.M)
_CODE = deferred(
    rf"{_GAP}(?:{_OPENS}|{_CLOSES})"
    rf"|{SPACE}++\"?[a-z_]\w*+\"?:{_GAP}[\"'\[{{0-9A-Z-]"  # an indented field
    rf"|(?!{_GAP}(?:#|//))(?=.*[:=]).*\}}{_GAP}$"  # the end of a message written on one line
)
_TABLE_ROW = deferred(r"[|\t,;][ \xa0\"*`]*+(?:\[\[|layer[ _]?type)|^[^\w\n]*+layer[ _]?type", re.I | re.M)
_FENCE = deferred(rf"^{_GAP}(?:```|~~~).*", re.M)
_COMMENT = deferred(rf"{_GAP}(?:#|//)")
_QUOTED = deferred(r"\"(?:[^\"\\\n]|\\.)*+\"?|'(?:[^'\\\n]|\\.)*+'?|#.*")
_SPACES = dict.fromkeys("\xa0\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B))), " ")
_SPACES |= {"\u200b": "", "\ufeff": ""}
# ECMA-48's control sequences, such as colours; strings, such as links; and the choice of a character set.
_TERMINAL_CODE = deferred(r"\x1b(?:\[[0-?]*+[ -/]*+[@-~]|\][^\x1b\n]*+\x1b\\|[()][0-~])")
_QUOTES = {"“": '"', "”": '"'}


class Language(NamedTuple):
    """How to know a model's own lines, if it is not a text proto, JSON or a table."""

    start: Callable[[str], int | None]  # where its first line starts
    code: re.Pattern[str]  # matches at the start of any line that may be its last


def clean(text: str, language: Language | None = None) -> Cleaned:
    """Return the model's own text. Lines end in a line feed, and each keeps its number."""
    notes: list[str] = []
    if "\x1b" in text:
        text, count = _TERMINAL_CODE.subn("", text)
        notes += ["a terminal's colour codes"] if count else []
    start, is_table = _start(text, language)
    unnumbered = without_gutter(text, _EDGE if start is None else start, known=start is not None)
    if unnumbered is not None:
        notes.append("line numbers")
        text = unnumbered
        start, is_table = _start(text, language)
    if start is None or is_table:
        # A table's own reader knows a row from a title.
        if "```" in text or "~~~" in text:
            text = _FENCE.sub("", text)
            notes.append("a code fence")
    else:
        text = _body(text, start, language.code if language else _CODE, notes)
        text = _plain(text, _QUOTES, "typographic quotation marks", notes)
    return Cleaned(_plain(text, _SPACES, "no-break spaces", notes), notes)


def _start(text: str, language: Language | None) -> tuple[int | None, bool]:
    """Where the model's first line starts, and whether that is a row of a table."""
    if language:
        return language.start(text), False
    opener = _OPENER.search(text, 0, _EDGE)
    if row := _TABLE_ROW.search(text, 0, opener.start() if opener else _EDGE):
        return text.rfind("\n", 0, row.start() + 1) + 1, True
    return (opener.start() if opener else None), False


def _body(text: str, start: int, code: re.Pattern[str], notes: list[str]) -> str:
    title = text[:start]
    fences = list(_FENCE.finditer(title))
    fenced = len(fences) % 2 == 1
    if stray := _CLOSER.search(title, fences[-1].end() if fences else 0):
        raise ReadError(
            "this bracket closes nothing, so the start of the model is missing",
            title.count("\n", 0, stray.start()) + 1,
        )
    closing = _FENCE.search(text, start) if fenced else None
    end = _end(text, start, closing.start() if closing else len(text), code)
    footer = text[end:]
    if not title.strip() and not footer.strip():
        return text
    if title.strip():
        notes.append(_describe(title, "above"))
    if footer.strip():
        notes.append(_describe(footer, "below"))
    return "\n" * title.count("\n") + text[start:end] + "\n"


def _end(text: str, start: int, end: int, code: re.Pattern[str]) -> int:
    """Where the model's last line ends; `end` if the model seems to be cut short."""
    floor = max(start, end - _EDGE)
    lines = text[floor:end].split("\n")
    position = end
    following = ""
    for line in reversed(lines):
        if code.match(line):
            is_open = line.rstrip().endswith(("{", "[", "<", ",", ":", "=>"))
            is_cut_field = following and any(field.startswith(following) for field in _FIELDS)
            return end if is_open or is_cut_field else position
        if line.strip() and not _COMMENT.match(line):
            following = line.strip().rstrip(": ")
        position -= len(line) + 1
    return end


def _describe(page_text: str, side: str) -> str:
    lines = [" ".join(line.split()) for line in page_text.split("\n") if line.strip()]
    first = lines[0] if len(lines[0]) <= 60 else f"{lines[0][:59]}…"
    if len(lines) == 1:
        return f"1 line {side} the model (“{first}”)"
    return f"{len(lines)} lines {side} the model (from “{first}”)"


def _plain(text: str, replacements: dict[str, str], what: str, notes: list[str]) -> str:
    """Undo a page's typography. One such character outside quotes shows that none is the file's own."""
    present = [] if text.isascii() else [character for character in replacements if character in text]
    if not present:
        return text
    lines = re.finditer(f"^.*[{''.join(present)}].*", text, re.M)
    unquoted = (_QUOTED.sub("", line[0]) for line in lines)
    if not any(character in line for line in unquoted for character in present):
        return text
    notes.append(what)
    for character in present:
        text = text.replace(character, replacements[character])
    return text
