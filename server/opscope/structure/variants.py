"""Sorts the members of a stack by how they differ."""

import re
from collections import defaultdict
from collections.abc import Hashable
from functools import cache, cached_property
from itertools import pairwise
from typing import get_args

from msgspec.structs import replace

from opscope.structure.differences import Found, compare
from opscope.structure.outline import Outline
from opscope.structure.parts import Part, Parts
from opscope.structure.ports import Ports
from opscope.structure.tree import Departure, DepartureKind, Variant, Variety
from opscope.structure.variant_labels import label

_RANKS = {kind: rank for rank, kind in enumerate(get_args(DepartureKind))}
_INTEGER = re.compile(r"\[?(-?\d{1,18})\]?")
_INDEXED = ("layout", "embedding", "attention", "other")


class Roster:
    """`copies` are the sets of members that are identical, hidden operators too, by position."""

    def __init__(self, maker: Parts, parts: list[Part]) -> None:
        forms = [maker.identity.form(part.nodes) for part in parts]
        self._maker = maker
        self.forms = forms
        self._count = len(forms)
        self._ports = ports = Ports(maker, forms)
        self._outline = cache(lambda position: Outline(maker, forms[position].order, position))
        self._essence = cache(lambda position: ports.essence(forms[position].order, position))
        tokens = [ports.tokens(position) for position in range(len(forms))]
        if forms[0].number == forms[1].number:
            tokens[0] = _as_if_later(*tokens[:2])
        found: dict[Hashable, list[int]] = defaultdict(list)
        for position, form in enumerate(forms):
            found[form.number, tokens[position]].append(position)
        self.copies = list(found.values())

    @cached_property
    def variety(self) -> Variety | None:
        uncompared = self._ports.uncompared([copies[0] for copies in self.copies])
        if len(self.copies) == 1:
            return Variety([], [], uncompared) if uncompared else None
        usual = max(self.copies, key=len)
        variants, indices = self._against(usual)
        commonest = max(variants, key=lambda variant: (len(variant.members), -variant.members[0]))
        if commonest.departures:
            members = set(commonest.members)
            usual = max((copies for copies in self.copies if copies[0] in members), key=len)
            variants, indices = self._against(usual)
        if len(variants) == 1:
            return Variety([], indices, uncompared) if indices or uncompared else None
        variants.sort(key=lambda variant: (bool(variant.departures), variant.members[0]))
        label(variants)
        return Variety(variants, indices, uncompared)

    def _compare(self, own: list[int], usual: list[int]) -> Found:
        """The last of each stands for it, since the first member of a stack reads no other."""
        if own is usual:
            return []
        earlier, later = sorted((own[-1], usual[-1]))
        if self.forms[earlier].number != self.forms[later].number:
            (form, tokens), (other_form, others) = self._essence(earlier), self._essence(later)
            if form == other_form and (tokens if earlier else _as_if_later(tokens, others)) == others:
                return []
        return compare(self._outline(own[-1]), self._outline(usual[-1]), self._ports)

    def _against(self, usual: list[int]) -> tuple[list[Variant], list[Departure]]:
        compared = [self._compare(copies, usual) for copies in self.copies]
        indices = self._take_indices(compared, usual[0]) if len(compared) == self._count > 2 else []
        variants: dict[Hashable, Variant] = {}
        firsts: dict[Hashable, list[int]] = {}
        for copies, found in zip(self.copies, compared, strict=True):
            key: Hashable = frozenset(noted.key for noted in found)
            first = firsts.setdefault(key, copies)
            # What the usual member lacks may in turn differ between those that have it.
            if any(noted.departure.kind in ("added", "operator") for noted in found):
                told = {(each.what, each.where) for each in indices}
                further = [
                    noted for noted in self._compare(copies, first) if _place(noted.departure) not in told
                ]
                key = key, frozenset(noted.key for noted in further)
                found = found + further
            variants.setdefault(key, Variant("", [], _merged(found))).members += copies
        for variant in variants.values():
            variant.members.sort()
        return list(variants.values()), indices

    def _take_indices(self, compared: list[Found], usual: int) -> list[Departure]:
        """Take out what only says which member this is: its number, or its own slice of a tensor."""
        columns: dict[Hashable, list[tuple[int, Departure]]] = defaultdict(list)
        for position, found in enumerate(compared):
            for node, each, _ in found:
                if each.kind in ("attribute", "constant", "operand"):
                    columns[node, each.kind, each.what].append((position, each))
        indices = []
        dropped: set[int] = set()
        for column in columns.values():
            first = column[0][1]
            values = [each.value for _, each in column]
            values.insert(usual, first.usual)
            if len(set(values)) == self._count == len(values) and self._counts_members(first, values):
                indices.append(
                    replace(first, kind="index", value=f"{values[0]} … {values[-1]}", usual="", nodes=[])
                )
                dropped.update(id(each) for _, each in column)
        for found in compared:
            found[:] = [noted for noted in found if id(noted.departure) not in dropped]
        return indices

    def _counts_members(self, first: Departure, values: list[str]) -> bool:
        if first.kind == "operand":
            return True
        numbers = [int(match[1]) for match in map(_INTEGER.fullmatch, values) if match]
        category = self._maker.flow.meanings[first.nodes[0]].category
        steps = {b - a for a, b in pairwise(numbers)}
        return category in _INDEXED and len(numbers) == len(values) and len(steps) == 1


def _as_if_later(first: tuple[Hashable, ...], later: tuple[Hashable, ...]) -> tuple[Hashable, ...]:
    """Where a later member reads one before it, the first reads whatever comes before the stack."""
    if len(first) != len(later):
        return first
    return tuple(other if isinstance(other, int) else own for own, other in zip(first, later, strict=True))


def renamed(variety: Variety | None, names: dict[int, int] | None) -> Variety | None:
    """For a copy of a repeat, in another member of a repeat around it."""
    if variety is None or names is None:
        return variety
    variants = [
        replace(
            variant,
            departures=[replace(each, nodes=[names[at] for at in each.nodes]) for each in variant.departures],
        )
        for variant in variety.variants
    ]
    return replace(variety, variants=variants)


def _place(departure: Departure) -> tuple[str, ...]:
    return departure.what, departure.where


def _merged(found: Found) -> list[Departure]:
    """One entry for all that says the same, the most telling first."""
    merged: dict[Hashable, Departure] = {}
    for _, each, _ in found:
        first = merged.setdefault((each.kind, each.what, each.value, each.usual), replace(each, nodes=[]))
        first.nodes += each.nodes
        if first.where != each.where:
            first.where = ""
    return sorted(merged.values(), key=lambda each: _RANKS[each.kind])
