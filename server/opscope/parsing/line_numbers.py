"""Line numbers that were copied along with a file: in front of each line, or on lines of their own."""

import re

from opscope.ir import ReadError
from opscope.parsing.patterns import deferred

SPACE = "[ \t\xa0\u2000-\u200b\u202f\u205f\u3000\ufeff]"

_NUMBER = rf"{SPACE}*+([0-9]{{1,9}}+)"
_IN_FRONT = deferred(rf"{_NUMBER}(?:[:→]|\.(?:{SPACE}|$)|{SPACE}*[│|]|{SPACE}|$|(?=[^\W\d]|[{{}}<>]))")
_ALONE = deferred(rf"{_NUMBER}{SPACE}*$")
_ANY = deferred(rf"^{_NUMBER}", re.M)
_LEAST_RUN = 3
_LOOK_AHEAD = 12  # lines that hold the least run, whatever lies between its numbers
_LOOK_AHEAD_CHARACTERS = 2**16


def without_gutter(text: str, start: int, known: bool) -> str | None:
    """Remove a run of line numbers, or return None if there is none.

    The run begins no later than the line at `start`, which is the model's first if that is `known`.
    So numbers in the model itself, such as a table's first column, are never taken for one.
    """
    if not _ANY.search(text, 0, start + _LOOK_AHEAD_CHARACTERS):
        return None
    above = text.count("\n", 0, start)
    head = text[: start + _LOOK_AHEAD_CHARACTERS].split("\n", above + _LOOK_AHEAD)
    for first in range(min(above + 2, len(head))):
        # A selection often starts after the first number, so that the second is below the first line.
        for pattern in (_ALONE, _IN_FRONT) if first <= above else (_ALONE,):
            if len(_run(head, first, pattern, _LOOK_AHEAD)) >= _LEAST_RUN:
                lines = text.split("\n")
                run = _run(lines, first, pattern, len(lines))
                if not known or run[-1][0] >= above:
                    _refuse_jump(lines, *run[-1], pattern)
                for index, number in run:
                    lines[index] = lines[index][number.end() :]
                return "\n".join(lines)
    return None


def _run(
    lines: list[str], first: int, pattern: re.Pattern[str], reach: int
) -> list[tuple[int, re.Match[str]]]:
    """The lines from `first` on whose numbers count up by one, each with its index."""
    start = pattern.match(lines[first])
    if not start:
        return []
    run = [(first, start)]
    unnumbered = 0
    for index in range(first + 1, min(first + reach, len(lines))):
        found = pattern.match(lines[index])
        # Between numbers that stand alone, an indented one is an element of a list.
        indented = found and pattern is _ALONE and found.start(1) > start.start(1)
        if found and not indented and int(found[1]) == int(start[1]) + len(run):
            run.append((index, found))
            unnumbered = 0
        elif lines[index].strip():
            unnumbered += 1
            if unnumbered > (pattern is _ALONE):
                break
    return run


def _refuse_jump(lines: list[str], last: int, number: re.Match[str], pattern: re.Pattern[str]) -> None:
    for index in range(last + 1, min(last + 4, len(lines))):
        resumed = _run(lines, index, pattern, _LOOK_AHEAD)
        if len(resumed) > 1:
            raise ReadError(
                f"the copied line numbers jump from {number[1]} to {resumed[0][1][1]}, so part of the text "
                "is missing or repeated; copy it again, or download the file",
                index + 1,
            )
