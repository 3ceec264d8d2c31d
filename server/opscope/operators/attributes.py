"""What the shown form of an attribute says about the whole of it."""

import re

from opscope.ir import Json

_LENGTH = re.compile(r"… ([\d,]+) values in all")
_TENSOR = re.compile(r"(sparse<)?b?float\d+\w*\[\d")


def length(attribute: Json) -> int:
    """Of a list, also if it is shown cut short."""
    if not isinstance(attribute, list) or not attribute:
        return 0
    found = _LENGTH.match(attribute[-1]) if isinstance(attribute[-1], str) else None
    return int(found[1].replace(",", "")) if found else len(attribute)


def may_be_weights(attribute: Json) -> bool:
    if isinstance(attribute, list):
        return length(attribute) > len(attribute) and isinstance(attribute[0], float)
    return isinstance(attribute, str) and bool(_TENSOR.match(attribute))
