"""The commands that a page of the manual prints, and whether their output is what it shows."""

import math
import re
from typing import NamedTuple

_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
_STEP = re.compile(r"^\$ ([^\n]*<<'END'\n.*?^END|[^\n]*)\n(.*?)(?=^\$ |\Z)", re.DOTALL | re.MULTILINE)
_IN_TABLE = re.compile(r"\| `(opscope .+?)` \|")
_FRACTION = r"-?\d+\.\d+"
_SLACK = 0.05  # another processor rounds otherwise, and quantization magnifies that


class Step(NamedTuple):
    command: str
    shown: str | None  # None in an `sh` block or a table, which show no output


def steps(page):
    for language, block in _BLOCK.findall(page):
        if language == "console":
            assert block.startswith("$ "), block
            yield from (Step(*found) for found in _STEP.findall(block))
        else:
            assert language == "sh", f"nothing checks this block:\n{block}"
            yield from (Step(line.partition(" #")[0].strip(), None) for line in block.splitlines())
    yield from (Step(command, None) for command in _IN_TABLE.findall(page))


def prose(page):
    return _BLOCK.sub("", page)


def agrees(shown, printed, is_computed=False):
    """`…` stands for any lines, or for any part of one. Columns may have other widths.

    Fractions that a run of the model computed may be a little off.
    """
    pattern, fractions = "", []
    for line in shown.splitlines():
        if line == "…":
            pattern += r"(?:.*\n)*?"
            continue
        for part in re.split(f"(…| +|{_FRACTION})", line):
            if is_computed and re.fullmatch(_FRACTION, part):
                fractions.append(float(part))
                pattern += f"({_FRACTION})"
            else:
                pattern += ".+" if part == "…" else " +" if part.isspace() else re.escape(part)
        pattern += r"\n"
    found = re.fullmatch(pattern, printed)
    pairs = zip(fractions, map(float, found.groups()), strict=True) if found else ()
    return bool(found) and all(math.isclose(*pair, rel_tol=_SLACK) for pair in pairs)
