"""The search box's syntax. docs/reference/search.md describes it."""

import re
from typing import NamedTuple

from opscope.bundle.errors import BadQuery

MAX_LENGTH = 1000
MAX_TERMS = 24

_FILTER = r"(?:(?P<filter>op|dtype|shape|attr|scope|block):(?!:)\s*)?"
_QUOTED = r'["“”][^"“”]*["“”]?'
_BRACKETED = r"\[[^\]]*\]|\([^)]*\)"
# In a regular expression `>` has uses of its own, so there it separates only between spaces.
_TOKENS = {
    False: re.compile(rf"(?P<next>-?>|→)|{_FILTER}(?P<text>(?:{_QUOTED}|{_BRACKETED}|(?!->)[^\s>→])*)", re.I),
    True: re.compile(rf"(?P<next>(?:-?>|→)(?!\S))|{_FILTER}(?P<text>(?:{_QUOTED}|{_BRACKETED}|\S)*)", re.I),
}
_QUOTES = str.maketrans("", "", '"“”')


class Term(NamedTuple):
    filter: str  # empty for a plain word
    text: str


def parse(query: str, regex: bool) -> list[list[Term]]:
    """The steps of a pattern, or just one step. What is still being typed is left out."""
    if len(query) > MAX_LENGTH:
        raise BadQuery(f"A search can have at most {MAX_LENGTH:,} characters.")
    steps: list[list[Term]] = [[]]
    for token in _TOKENS[regex].finditer(query):
        if token["next"]:
            steps.append([])
        elif text := token["text"].translate(_QUOTES):
            steps[-1].append(Term((token["filter"] or "").lower(), text))
    if sum(map(len, steps)) > MAX_TERMS:
        raise BadQuery(f"A search can have at most {MAX_TERMS} words and filters.")
    return [step for step in steps if step]
