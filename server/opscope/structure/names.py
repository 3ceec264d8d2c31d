"""Titles made from the names in the file."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from functools import cached_property, lru_cache
from os.path import commonprefix

from opscope.structure.flow import Flow
from opscope.structure.parts import Part, Parts
from opscope.structure.strays import common_path

_NUMBER = re.compile(r"(\d+)")
_WHOLE_WORDS = re.compile(r".*[^\W_](?=[/._:\- ])", re.DOTALL)
_LETTER = re.compile(r"[^\W\d_]")
_MAIN_SHARE = 0.8
_LONGEST_TITLE = 28
_LONGEST_PREFIX = 20  # characters; a longer dotted path loses its first words


@lru_cache(maxsize=4096)
def stem(name: str) -> str:
    """A name without its numbers: what `layers.3` shares with `layers.14`, and `dense` with `dense_1`."""
    return _NUMBER.sub("", name).rstrip("._-")


def without_last_number(name: str) -> str:
    """What `F0.1` shares with `F0.2`, and not with `F1.2`."""
    pieces = _NUMBER.split(name)
    return "".join([*pieces[:-2], pieces[-1]])


def span(names: Sequence[str], shows_gaps: bool = False) -> str:
    """One title for a series: `layers.0–23` where only one number changes, or with gaps `layers.1, 3 … 7`."""
    if len(set(names)) == 1:
        return names[0]
    pieces = [_NUMBER.split(name) for name in names]
    if len(set(map(len, pieces))) == 1:
        changing = [at for at, column in enumerate(zip(*pieces, strict=True)) if len(set(column)) > 1]
        if len(changing) == 1 and changing[0] % 2:
            at = changing[0]
            numbers = sorted((piece[at] for piece in pieces), key=lambda digits: (len(digits), digits))
            text = f"{numbers[0]}–{numbers[-1]}"
            if shows_gaps and int(numbers[-1][-9:]) - int(numbers[0][-9:]) >= len(numbers):
                text = f"{numbers[0]}, {numbers[1]} … {numbers[-1]}" if numbers[3:] else ", ".join(numbers)
            return "".join([*pieces[0][:at], text, *pieces[0][at + 1 :]])
    return f"{names[0]} … {names[-1]}"


class Prefixes:
    """Finds the words that begin the names of a block's operators, or of its weights, and no others."""

    def __init__(self, flow: Flow) -> None:
        self._flow = flow

    def of(self, members: Sequence[int], has_layers: bool) -> str:
        nodes = self._flow.model.nodes
        found = self._exclusive([nodes[index].name for index in members], False)
        if has_layers and not found:
            found = self._exclusive(self._weight_names(members), True)
        types = {nodes[index].op.casefold() for index in members} if found else ()
        return "" if found.rpartition("/")[2].casefold() in types else found

    def _exclusive(self, names: list[str], of_weights: bool) -> str:
        words = _WHOLE_WORDS.match(commonprefix(names)) if len(names) > 1 else None  # noqa: RUF071
        if not words or not _LETTER.search(words[0]):
            return ""
        everything = self._all_weights if of_weights else self._all_operators
        prefix = names[0][: words.end() + 1]
        beyond = bisect_left(everything, prefix) + len(names)
        return "" if beyond < len(everything) and everything[beyond].startswith(prefix) else words[0]

    def _weight_names(self, members: Sequence[int]) -> list[str]:
        flow = self._flow
        nodes, constants = flow.model.nodes, flow.constants
        names = {
            constants.stored.get(value, value).name
            for index in members
            if flow.meanings[index].weight_slots
            for slot, value in enumerate(nodes[index].inputs)
            if slot in flow.meanings[index].weight_slots
            and value
            and value.producer >= 0
            and constants.folded[value.producer]
            and value.type.shape != ()
        }
        return [name for name in names if "::" not in name]  # onnx::MatMul_1603 lost its name in export

    @cached_property
    def _all_operators(self) -> list[str]:
        nodes = self._flow.model.nodes
        return sorted(nodes[index].name for order in self._flow.orders for index in order)

    @cached_property
    def _all_weights(self) -> list[str]:
        return sorted(self._weight_names([index for order in self._flow.orders for index in order]))


def after_children(maker: Parts, block: Part) -> str:
    """A name from the declared children that hold most of a block's layers, or the one that ends it."""
    named = [child for child in block.parts if child.name and child.layers]
    if 0 < len(named) <= 2 and sum(child.layers for child in named) >= _MAIN_SHARE * block.layers:
        title = ", ".join(child.name for child in named)
        if len(title) <= _LONGEST_TITLE:
            return title
        words = _WHOLE_WORDS.match(commonprefix([child.name for child in named]))  # noqa: RUF071
        return words[0] if words else ""
    # Keras names the concatenation that ends an Inception block after the block: mixed3.
    last = max(
        (index for index in block.nodes if maker.shown[index]), key=maker.flow.rank.__getitem__, default=None
    )
    if last is None or block.layers < 2 or not maker.flow.meanings[last].concatenates:
        return ""
    if not any(child.nodes == [last] for child in block.parts):
        return ""  # it ends a block inside this one
    own = maker.paths[last][len(common_path(map(maker.paths.__getitem__, block.nodes))) :]
    return own[0] if len(own) == 1 and "cat" not in own[0].lower() else ""


def relative(prefix: str, outer: str) -> str:
    """The part of a prefix that its enclosing block's title does not already say."""
    if outer and prefix.startswith(outer):
        prefix = prefix[len(outer) :].lstrip("/._:- ")
    words = prefix.rpartition("/")[2].split(".")
    while len(".".join(words)) > _LONGEST_PREFIX and any(map(_LETTER.search, words[1:])):
        words = words[max(1, len(words) - _LONGEST_PREFIX) :]
        while not _LETTER.search(words[0]) and any(map(_LETTER.search, words)):
            del words[0]  # an index says nothing without the word before it
    return ".".join(words)
