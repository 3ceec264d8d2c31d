"""Matching many short texts at once, whatever their letter case. Expressions run on RE2."""

import re
import time
from collections.abc import Iterable
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import re2

from opscope.bundle.errors import BadQuery
from opscope.bundle.storage.arrays import Ints, Mask, ints

# RE2 takes time in proportion to the text times the expression, so both are bounded.
MAX_SECONDS = 2.0
_MAX_PROGRAM = 4000  # instructions
_MAX_LINE = 2000  # bytes of a text that an expression sees
_BLOCK = 4096  # bytes between two looks at the clock
_PROBES = 12  # bytes of a word that are compared in all texts at once; the rest, text by text
_STRIDE = 2**17  # bytes compared in one step, few enough to stay in the processor's cache

# Texts are matched as the lines of a longer one, and these must still mean a single text.
_ESCAPES = re.compile(r"\\Q(?P<literal>.*?)(?:\\E|\Z)|\\.", re.DOTALL)
_WITHIN_LINE = {r"\A": "(?m:^)", r"\z": "(?m:$)", r"\C": "."}


class Deadline:
    def __init__(self) -> None:
        self._end = time.thread_time() + MAX_SECONDS

    def check(self) -> None:
        if time.thread_time() > self._end:
            raise BadQuery(f"This search takes more than {MAX_SECONDS:g} seconds. Make it simpler.")


class Expression:
    def __init__(self, source: str, deadline: Deadline) -> None:
        self.deadline = deadline
        # By itself first, so that a message is about what was typed.
        if _compile(source).programsize > _MAX_PROGRAM:
            raise BadQuery("This regular expression is too large. Use smaller repetition counts.")
        rest_of_line = f"(?m:{_ESCAPES.sub(_within_line, source)}).*"
        # A match costs far more than a line does, so one takes in all the matching lines that follow.
        self.run_of_lines = _compile(rf"{rest_of_line}(?:(?m:$)\C.*{rest_of_line})*")


def _within_line(match: re.Match[str]) -> str:
    return _WITHIN_LINE.get(match[0], match[0]) if match["literal"] is None else escape(match["literal"])


def _compile(source: str) -> Any:
    options = re2.Options()
    options.case_sensitive = options.log_errors = False
    options.never_nl = options.never_capture = True
    try:
        return re2.compile(source.encode(errors="replace"), options)
    except re2.error as error:
        raise BadQuery(f"Not a regular expression: {error.args[0].decode(errors='replace')}") from None


def escape(text: str) -> str:
    return "".join(f"\\x{{{ord(character):x}}}" for character in text)


def as_lines(texts: list[str]) -> bytes:
    """Each text and a line break. Those inside a text become spaces."""
    joined = "\n".join(texts)
    if joined.count("\n") >= len(texts):
        joined = "\n".join([text.replace("\n", " ") for text in texts])
    return joined.encode() + b"\n" if texts else b""


def _fold(word: str) -> bytes:
    return word.casefold().replace("\n", " ").encode(errors="surrogatepass")


class Texts:
    def __init__(self, lines: bytes) -> None:
        self._lines = lines

    @classmethod
    def of(cls, texts: Iterable[str]) -> "Texts":
        return cls(as_lines(list(texts)))

    @cached_property
    def _folded(self) -> tuple[bytes, Ints]:
        """The lines without letter case, and where each starts."""
        lines = self._lines.lower() if self._lines.isascii() else self._lines.decode().casefold().encode()
        return lines, _line_starts(lines)

    def containing(self, word: str) -> Mask:
        wanted, (lines, starts) = _fold(word), self._folded
        if not wanted or len(wanted) > len(lines):
            return np.full(len(starts) - 1, not wanted)
        found: Mask = np.diff(_likely_places(lines, wanted).searchsorted(starts)) > 0
        if len(wanted) > _PROBES + 1:
            spans = zip(starts[:-1][found].tolist(), starts[1:][found].tolist(), strict=True)
            found[found] = [lines.find(wanted, start, end) >= 0 for start, end in spans]
        return found

    def equal_to(self, word: str) -> Mask:
        wanted, (lines, starts) = _fold(word), self._folded
        found: Mask = np.diff(starts) == len(wanted) + 1
        found[found] = [lines.startswith(wanted, start) for start in starts[:-1][found].tolist()]
        return found

    def named(self, choices: str, deadline: Deadline) -> Mask:
        """Any of `a|b`: with `*` as a wildcard, else the whole text, or failing that a part of it."""
        found = np.zeros(len(self._folded[1]) - 1, np.bool_)
        for choice in filter(None, choices.split("|")):
            deadline.check()
            if "*" in choice:
                found |= self.matching(Expression(f"^{'.*'.join(map(escape, choice.split('*')))}$", deadline))
            else:
                whole = self.equal_to(choice)
                found |= whole if whole.any() else self.containing(choice)
        return found

    def matching(self, expression: Expression) -> Mask:
        # A call into RE2 costs more than a short text does, so it is given many, one per line.
        lines, starts = self._clipped
        cuts = np.unique(starts[starts.searchsorted(np.arange(0, len(lines), _BLOCK))]).tolist()
        bounds: list[int] = []
        for start, end in pairwise(dict.fromkeys([*cuts, len(lines)])):
            expression.deadline.check()
            for match in expression.run_of_lines.finditer(lines[start : end - 1]):
                first, last = match.span()
                bounds += start + first, start + last
        runs = starts.searchsorted(ints(bounds), "right").reshape(-1, 2)
        begun = np.bincount(runs[:, 0] - 1, minlength=len(starts))
        found: Mask = (begun - np.bincount(runs[:, 1], minlength=len(starts))).cumsum()[:-1] > 0
        return found

    @cached_property
    def _clipped(self) -> tuple[bytes, Ints]:
        """The lines, none too long, and where each starts."""
        lines, starts = self._lines, _line_starts(self._lines)
        if np.diff(starts).max(initial=0) > _MAX_LINE:
            clipped = b"\n".join(line[:_MAX_LINE] for line in lines.split(b"\n"))
            lines = clipped.decode(errors="ignore").encode()  # without the characters cut in half
            starts = _line_starts(lines)
        return lines, starts


def _likely_places(lines: bytes, word: bytes) -> Ints:
    """Where the word's first byte and its last `_PROBES` bytes stand as they do in the word."""
    data, last = np.frombuffer(lines, np.uint8), len(word) - 1
    found = [ints([])]
    for start in range(0, len(data) - last, _STRIDE):
        part = data[start : start + _STRIDE + last]
        places = np.flatnonzero((part[: len(part) - last] == word[0]) & (part[last:] == word[last]))
        for offset in range(1, last)[-_PROBES + 1 :]:
            places = places[part[offset:][places] == word[offset]]
        found.append(places + start)
    return np.concatenate(found)


def _line_starts(lines: bytes) -> Ints:
    return np.concatenate([[0], _likely_places(lines, b"\n") + 1])
