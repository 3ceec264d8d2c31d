"""Matching many short texts at once, whatever their letter case. Expressions run on RE2."""

import time
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
import re2

from opscope.bundle.arrays import Ints, Mask, ints, running_total
from opscope.bundle.errors import BadQuery

# RE2 takes time in proportion to the text times the expression, so both are bounded.
MAX_SECONDS = 2.0
_MAX_PROGRAM = 4000  # instructions
_MAX_LINE = 2000  # characters of a text that an expression sees
_BLOCK = 256  # texts between two looks at the clock


class Deadline:
    def __init__(self) -> None:
        self._end = time.thread_time() + MAX_SECONDS

    def check(self) -> None:
        if time.thread_time() > self._end:
            raise BadQuery(f"This search takes more than {MAX_SECONDS:g} seconds. Make it simpler.")


class Expression:
    def __init__(self, source: str, deadline: Deadline) -> None:
        self.deadline = deadline
        _compile(source)  # by itself first, so that the message is about what was typed
        self.rest_of_line = _compile(f"(?m:{source}).*")
        if self.rest_of_line.programsize > _MAX_PROGRAM:
            raise BadQuery("This regular expression is too large. Use smaller repetition counts.")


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


class Texts:
    def __init__(self, texts: Iterable[str]) -> None:
        self._texts = list(texts)

    @cached_property
    def folded(self) -> list[str]:
        return [text.casefold() for text in self._texts]

    def containing(self, word: str) -> Mask:
        word = word.casefold()
        return np.frombuffer(bytearray([word in text for text in self.folded]), np.bool_)

    def equal_to(self, word: str) -> Mask:
        return np.frombuffer(bytearray(map(word.casefold().__eq__, self.folded)), np.bool_)

    def named(self, choices: str, deadline: Deadline) -> Mask:
        """Any of `a|b`: with `*` as a wildcard, else the whole text, or failing that a part of it."""
        found = np.zeros(len(self._texts), np.bool_)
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
        found = np.zeros(len(self._texts), np.bool_)
        blocks, starts = self._lines
        offsets = []
        for number, block in enumerate(blocks):
            expression.deadline.check()
            base = starts.item(number * _BLOCK)
            offsets += [base + match.end() for match in expression.rest_of_line.finditer(block)]
        found[starts.searchsorted(ints(offsets), "right") - 1] = True
        return found

    @cached_property
    def _lines(self) -> tuple[list[bytes], Ints]:
        lines = [text[:_MAX_LINE].replace("\n", " ").encode() for text in self._texts]
        blocks = [b"\n".join(lines[first : first + _BLOCK]) for first in range(0, len(lines), _BLOCK)]
        return blocks, running_total(ints(map(len, lines)) + 1)
