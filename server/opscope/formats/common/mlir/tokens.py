"""Splits MLIR text into items. What stands between angle brackets stays one piece of text."""

import re
from typing import Any, NamedTuple

from opscope.ir import ReadError

STRING = r'"(?:[^"\\\n]++|\\.)*+"'
VALUE = r"%[\w$.-]++(?:\#\d++)?"
GAP = r"(?:\s++|//[^\n]*+)*+"

_TOKEN = re.compile(
    rf"""{GAP}(?:(?P<value>{VALUE})|(?P<string>{STRING})|(?P<symbol>(?:(?:::)?@(?:{STRING}|[\w$.-]++))++)
    |(?P<number>-?(?:0x[0-9a-fA-F]++|[0-9]++(?:\.[0-9]*+)?(?:[eE][-+]?[0-9]++)?)(?!\w))
    |(?P<word>[\#!^]?[\w$][\w$.]*+)|(?P<mark>->|\S)|(?P<end>\Z))""",
    re.VERBOSE,
)
_PLAIN_ANGLES = re.compile(r'<[^<>"]{0,256}+(?<![- ])>')
_BRACKETS = {"<": re.compile(rf'{STRING}|->|\s[<>]=|[<>"]'), "(": re.compile(rf'{STRING}|[()"]')}
_ESCAPE = re.compile(rb"\\([0-9a-fA-F]{2}|.)", re.S)
_ESCAPES = {b"n": b"\n", b"t": b"\t"}


class Item(NamedTuple):
    """A token, or what is between a pair of brackets, whose kind is then the opening one.

    The kind of a punctuation mark is the mark. "elements", "location" and "region" hold what was read.
    """

    kind: str
    content: Any
    at: int


class Scanner:
    def __init__(self, text: str) -> None:
        self.text = text
        self.at = 0

    def line(self, at: int) -> int:
        return self.text.count("\n", 0, at) + 1

    def error(self, cause: str, at: int) -> ReadError:
        return ReadError(cause, self.line(at))

    def take(self) -> Item:
        found = _TOKEN.match(self.text, self.at)
        assert found and found.lastgroup
        kind, self.at = found.lastgroup, found.end()
        content, at = found[kind], found.start(kind)
        if content == '"':
            raise self.error("this string has no closing quotation mark", at)
        return Item(content if kind == "mark" else kind, content, at)

    def sees(self, start: str) -> bool:
        """Whether this comes next, with no space before it."""
        return self.text.startswith(start, self.at)

    def skip_brackets(self) -> None:
        """From an opening `<` or `(` to after its partner."""
        text, start = self.text, self.at
        if plain := _PLAIN_ANGLES.match(text, start):
            self.at = plain.end()
            return
        opening, depth = text[start], 0
        for found in _BRACKETS[opening].finditer(text, start):
            if found.end() - found.start() > 1:
                continue
            if found[0] == '"':
                raise self.error("this string has no closing quotation mark", found.start())
            depth += 1 if found[0] == opening else -1
            if not depth:
                self.at = found.end()
                return
        raise self.unclosed(opening, start)

    def unclosed(self, bracket: str, at: int) -> ReadError:
        return self.error(f"the text ends before this `{bracket}` is closed, so it may be cut short", at)


def unquoted(string: str) -> str | bytes:
    """Bytes if they are not UTF-8."""
    if "\\" not in string:
        return string[1:-1]
    raw = _ESCAPE.sub(_unescaped, string[1:-1].encode(errors="replace"))
    try:
        return raw.decode()
    except UnicodeDecodeError:
        return raw


def _unescaped(found: re.Match[bytes]) -> bytes:
    return bytes([int(found[1], 16)]) if len(found[1]) == 2 else _ESCAPES.get(found[1], found[1])


def symbol_name(written: str) -> str:
    """Of `@module::@name`, the last."""
    return written.rpartition("::@")[2].removeprefix("@").strip('"')


def split(items: list[Item]) -> list[list[Item]]:
    """At commas."""
    runs: list[list[Item]] = [[]]
    for item in items:
        if item.kind == ",":
            runs.append([])
        else:
            runs[-1].append(item)
    return [run for run in runs if run]
