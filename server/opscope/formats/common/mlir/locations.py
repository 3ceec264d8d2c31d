"""What a location says: the name that a framework gave an operation, and the line that made it."""

import re
from collections.abc import Iterable, Mapping

from opscope.formats.common.mlir.document import Place
from opscope.formats.common.mlir.tokens import STRING, unquoted
from opscope.parsing import values

NOWHERE = Place()
MAX_DEPTH = 16

# A string before `:line` is a file, and any other is a name. A fused location's own data is neither.
_PART = re.compile(rf"({STRING})(?::(\d++))?|(#[\w$.]++)|fused<[^>]{{0,256}}+>|\".*")
_WRAPPER = re.compile(r"p?jit\(.*\)|.*->.*|while|body|cond|branch_\d+_fun|closed_call")


def first_of(places: Iterable[Place]) -> Place:
    """A name that ends in a colon is only the operation's type."""
    name = source = ""
    for place in places:
        name = name or ("" if place.name.endswith(":") else place.name)
        source = source or place.source
        if name and source:
            break
    return Place(name, source)


class Locations:
    """Of a text. Aliases are mostly defined after their use, so none is followed until all are known."""

    def __init__(self, aliases: Mapping[str, str]) -> None:
        self._aliases = aliases
        self._places = {"": NOWHERE}

    def place(self, location: str, depth: int = 0) -> Place:
        if (found := self._places.get(location)) is None:
            self._places[location] = NOWHERE  # an alias may lead back to itself
            parts = _PART.finditer(self._aliases.get(location, location)) if depth < MAX_DEPTH else ()
            found = self._places[location] = first_of(self._part(part, depth) for part in parts)
        return found

    def _part(self, part: re.Match[str], depth: int) -> Place:
        string, line, alias = part.groups()
        if string is None:
            return self.place(alias, depth + 1) if alias else NOWHERE
        text = values.text(unquoted(string))
        return Place("", f"{text}:{line}") if line else Place(text)


def scopes(name: str) -> tuple[str, ...]:
    """Those around the operation, without the levels that JAX adds for its own transformations.

    Of names that a converter fused, the first counts. Older JAX lists settings after the operation's name.
    """
    first = name.partition(";")[0]
    if first.endswith("]"):
        first = re.sub(r"(/\w+)\[\w+=.*|(/\w+)\[\s.*", r"\1\2", first, count=1, flags=re.S)
    return tuple(part for part in first.split("/")[:-1] if part and not _WRAPPER.fullmatch(part))
