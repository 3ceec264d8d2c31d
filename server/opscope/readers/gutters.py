"""Line numbers that were copied along with a file: in front of each line, or on lines of their own."""

import re

from opscope.ir import ReadError

SPACE = "[ \t\xa0\u2000-\u200b\u202f\u205f\u3000\ufeff]"

_IN_FRONT = re.compile(rf"{SPACE}*+([0-9]{{1,9}})(?:[:.→]{SPACE}?|{SPACE}*│|{SPACE}|$|(?=[^\W\d]|[{{}}<>|]))")
_ALONE = re.compile(rf"{SPACE}*+([0-9]{{1,9}}){SPACE}*$")
_LEAST_RUN = 3
_LOOK_AHEAD = 12  # lines that hold the least run, whatever lies between its numbers


def without_gutter(text: str, before: int) -> str | None:
    """Remove a run of line numbers that starts before the offset `before`; None if there is none."""
    candidates = text.count("\n", 0, before) + 1
    head = text[: before + 65_536].split("\n", candidates + _LOOK_AHEAD)
    for first in range(min(candidates, len(head))):
        for pattern in (_ALONE, _IN_FRONT):
            if len(_run(head[first : first + _LOOK_AHEAD], 0, pattern)) >= _LEAST_RUN:
                return _remove(text.split("\n"), first, pattern)
    return None


def _run(lines: list[str], first: int, pattern: re.Pattern[str]) -> list[tuple[int, re.Match[str]]]:
    """The lines from `first` on whose numbers count up by one, each with its index."""
    start = pattern.match(lines[first])
    if not start:
        return []
    run = [(first, start)]
    unnumbered = 0
    for index in range(first + 1, len(lines)):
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


def _remove(lines: list[str], first: int, pattern: re.Pattern[str]) -> str:
    run = _run(lines, first, pattern)
    last, number = run[-1][0], int(run[-1][1][1])
    for index in range(last + 1, min(last + 4, len(lines))):
        resumed = _run(lines[index : index + _LOOK_AHEAD], 0, pattern)
        if len(resumed) > 1:
            raise ReadError(
                f"the copied line numbers jump from {number} to {resumed[0][1][1]}, so part of the text "
                "is missing or repeated; copy it again, or download the file",
                index + 1,
            )
    for index, found in run:
        lines[index] = lines[index][found.end() :]
    return "\n".join(lines)
