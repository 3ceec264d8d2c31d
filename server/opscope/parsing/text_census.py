"""As `census`, for text protos and JSON."""

import re
from collections import Counter

from opscope.ir import Limits
from opscope.parsing.limits import HARMLESS_OPERATORS, enforce

_NAMES = "node_def|nodes|node|operators|layers"  # what the formats call their lists of operators
_NAME = rf"""(?<!\w)(?:{_NAMES})|"(?:{_NAMES})"|'(?:{_NAMES})'"""
_OTHER = r"""\w++|"(?:[^"\\\n]++|\\.)*+"?|'(?:[^'\\\n]++|\\.)*+'?|(?:#|//).*+|/"""
# Each match runs to the next bracket, and has the name in front of that if it is one of those.
_TO_BRACKET = re.compile(
    rf"""(?:[^\w"'#/{{}}<>\[\]]++|(?!(?:{_NAME})\s*+:?\s*+[{{<\[])(?:{_OTHER}))*+"""
    rf"(?:({_NAME})\s*+:?\s*+)?([{{}}<>\[\]]|\Z)"
)
_DEEPEST = 1000  # past what any parser takes


def check(text: str, limits: Limits) -> None:
    most = max(limits.max_operators, HARMLESS_OPERATORS)
    if len(text) <= 2 * most or text.count("{") + text.count("<") <= most:
        return
    counts = Counter[str]()
    lists: list[str | None] = [None]  # for each open bracket, the name of the operators that it lists
    for match in _TO_BRACKET.finditer(text):
        name, bracket = match.groups()
        if bracket == "[":
            lists.append(name)
        elif bracket in ("{", "<"):
            if name := name or lists[-1]:
                counts[name] += 1
                if counts[name] > most:
                    enforce(limits, "max_operators", counts[name])
            lists.append(None)
        elif len(lists) > 1:
            lists.pop()
        if len(lists) > _DEEPEST:
            return
