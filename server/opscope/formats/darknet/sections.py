"""Splits a `.cfg` into its sections."""

import re
from typing import NamedTuple

from opscope.ir import Json, ReadError
from opscope.parsing import values
from opscope.parsing.assembly import Assembly, quoted
from opscope.parsing.literals import literal

_HEADING = re.compile(r"\[([^\[\]]++)\]")
_COMMENT = re.compile(r"[#;].*")
_SIZE = re.compile(
    "width|height|channels|inputs|filters|size|stride(_[xy])?|pad|padding|groups|output|hidden|classes|num",
    re.IGNORECASE,
)


class Section(NamedTuple):
    type: str
    line: int
    settings: dict[str, Json]


def parse(text: str, assembly: Assembly) -> list[Section]:
    """As in Darknet, spaces count nowhere, and of two settings with one name the first holds."""
    sections: list[Section] = []
    for number, written in enumerate(text.split("\n"), 1):
        line = "".join(_COMMENT.sub("", written).split())
        key, equals, value = line.partition("=")
        if line.startswith("["):
            if not (heading := _HEADING.fullmatch(line)):
                raise ReadError("expected a section's name in brackets, such as [convolutional]", number)
            assembly.expect_operators(int(bool(sections)))
            sections.append(Section(heading[1], number, {}))
        elif line and not sections:
            raise ReadError("expected [net] before any setting", number)
        elif equals:
            items = [item for item in value.split(",") if item]
            setting = values.items(items, literal) if len(items) > 1 else literal("".join(items))
            sections[-1].settings.setdefault(key, setting)
            if _SIZE.fullmatch(key) and not (key.islower() and isinstance(setting, int)):
                message = f"Line {number}: expected {key.lower()}= and a whole number, not {quoted(line)}."
                assembly.report("unreadable-attribute", "warning", message)
        elif line:
            message = (
                f"Line {number}: {quoted(written.strip())} is no setting, and Darknet passes over it too."
            )
            assembly.report("unknown-field", "warning", message)
    return sections
