"""Settings that a description writes as bare words."""

import re

from opscope.ir import Json
from opscope.parsing import values

_INTEGER = re.compile(r"[-+]?[0-9]{1,18}")
_DECIMAL = re.compile(r"([-+]?(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][-+]?[0-9]++)?)[fF]?")


def literal(word: str) -> Json:
    """A number if it is written as one, and otherwise the text."""
    if _INTEGER.fullmatch(word):
        return values.integer(int(word))
    found = _DECIMAL.fullmatch(word)
    return values.float64(float(found[1])) if found else values.text(word)
