"""How one member of a stack differs from another."""

import json
from collections import Counter
from collections.abc import Hashable
from itertools import zip_longest
from typing import NamedTuple

from opscope.ir import Node
from opscope.structure.operands import Row
from opscope.structure.outline import Operand, Outline, align
from opscope.structure.ports import Ports
from opscope.structure.sides import COMPUTED, listed
from opscope.structure.strays import common_path
from opscope.structure.tree import Departure, DepartureKind

ABSENT = "none"
GLOBAL = "global"
WINDOW = "sliding window"

_FREE_SIZES = (COMPUTED, "-1", "0")  # in a target shape
_LONGEST_TEXT = 80
_MOST_TYPES = 6


class Noted(NamedTuple):
    node: int  # the usual member's that it concerns, or -1
    departure: Departure
    key: Hashable  # equal in members that differ in the same way, whatever their tensors are called


Found = list[Noted]


def compare(own: Outline, usual: Outline, ports: Ports) -> Found:
    return _Comparison(own, usual, ports).found


class _Comparison:
    def __init__(self, own: Outline, usual: Outline, ports: Ports) -> None:
        self._own, self._usual, self._ports = own, usual, ports
        self._maker = maker = own.maker
        self._nodes = maker.flow.model.nodes
        self._pairs = align(own, usual, self._shared)
        self._paired = {*self._pairs, *self._pairs.values()}
        self._explained: set[int] = set()  # unpaired nodes that make what the other member gets from outside
        self._depth = len(common_path(maker.paths[index] for index in usual.nodes))
        self.found: Found = []
        for index, other in sorted(self._pairs.items(), key=lambda pair: maker.flow.rank[pair[1]]):
            self._compare_operators(index, other)
        self._note_unpaired()

    def _shared(self, outline: Outline, index: int) -> Hashable:
        values = (operand.value for operand in outline.operands[index] if operand.sizes is None)
        return frozenset(filter(self._ports.is_shared, values))

    def _note(
        self,
        kind: DepartureKind,
        pair: tuple[int, int],
        what: str,
        value: str,
        usual: str,
        key: Hashable = None,
    ) -> None:
        index, other = pair
        where = "/".join(self._maker.paths[other][self._depth :])
        what = f"{self._type(index)} {what}".strip() if kind != "operator" else what
        departure = Departure(kind, what, where, _cut(value), _cut(usual), [index])
        self.found.append(Noted(other, departure, (other, kind, what, value if key is None else key)))

    def _type(self, index: int) -> str:
        node = self._nodes[index]
        return self._maker.flow.format.operators(node.domain).bare_name(node.op) or node.kind

    def _compare_operators(self, index: int, other: int) -> None:
        node, counterpart, pair = self._nodes[index], self._nodes[other], (index, other)
        identity = self._maker.identity
        rounding, usual = self._own.roundings.get(index), self._usual.roundings.get(other)
        if rounding != usual:
            self._note("precision", pair, "result", rounding or "not quantized", usual or "not quantized")
        if (node.op, node.domain) != (counterpart.op, counterpart.domain):
            is_packed, was_packed = map(self._is_scaled, pair)
            names = [self._type(at) for at in pair]
            if names[0] == names[1]:
                names = [f"{each.domain} {each.op}".strip() for each in (node, counterpart)]
            self._note("operator", pair, "", names[0], names[1])
            if is_packed != was_packed:
                words = ("not quantized", "quantized")
                self._note("precision", pair, "", words[is_packed], words[was_packed])
            # Their slots need not correspond. Members with the same stand-in are compared with each other.
            self._compare_attributes(node, counterpart, pair)
            return
        if identity.labels[index] != identity.labels[other]:
            self._compare_attributes(node, counterpart, pair)
        elif self._are_plainly_equal(index, other):
            return
        for operand, match in self._matched_operands(index, other):
            self._compare_operands(pair, operand, match)

    def _is_scaled(self, index: int) -> bool:
        """Fused attention can take scales too, and is mostly given none."""
        inputs, slots = self._nodes[index].inputs, self._maker.flow.meanings[index].scale_slots
        return any(slot < len(inputs) and inputs[slot] for slot, _ in slots)

    def _are_plainly_equal(self, index: int, other: int) -> bool:
        """Of two with one label: they read corresponding operators, and constants that the label covers."""
        for own, usual in zip_longest(self._own.operands[index], self._usual.operands[other]):
            if own is None or usual is None:
                return False
            if own.row and usual.row and not own.is_table:
                continue
            if self._pairs.get(own.inner) != usual.inner or own.value.port != usual.value.port:
                return False
        return True

    def _compare_attributes(self, node: Node, counterpart: Node, pair: tuple[int, int]) -> None:
        identity = self._maker.identity
        if identity.bodies(node) != identity.bodies(counterpart):
            graphs = self._maker.flow.model.graphs
            value, usual = (
                ", ".join(graphs[call.graph].id for call in at.calls) for at in (node, counterpart)
            )
            self._note("body", pair, "", value, usual)
        own, usual_ones = dict(identity.attributes(node)), dict(identity.attributes(counterpart))
        operators = self._maker.flow.format.operators(node.domain)
        versions = self._maker.flow.model.opsets

        def text(attributes: dict[str, object], key: str) -> str:
            if key not in attributes:
                return ABSENT
            value = attributes[key]
            plain = value if isinstance(value, str) else json.dumps(value, default=str)
            return operators.attribute_text(key, value) or plain

        for key in sorted(own.keys() | usual_ones.keys()):
            if self._reshapes(pair[0], 1) and own.get(key, 0) in (0, 1) and usual_ones.get(key, 0) in (0, 1):
                continue  # a switch for how the target shape is written
            if key in own and key in usual_ones:
                if own[key] == usual_ones[key]:
                    continue
            elif node.op != counterpart.op or operators.is_default(
                node if key in own else counterpart, key, versions, versions
            ):
                continue
            self._note("attribute", pair, key, text(own, key), text(usual_ones, key))

    def _reshapes(self, index: int, slot: int) -> bool:
        meaning = self._maker.flow.meanings[index]
        return meaning.category == "layout" and meaning.slots[slot : slot + 1] == ("shape",)

    def _matched_operands(self, index: int, other: int) -> list[tuple[Operand | None, Operand | None]]:
        own, usual = self._own.operands[index], self._usual.operands[other]
        if not self._own.commutes(index):
            slots, others = ({operand.slot: operand for operand in each} for each in (own, usual))
            return [(slots.get(slot), others.get(slot)) for slot in sorted(slots.keys() | others.keys())]

        def key(outline: Outline, operand: Operand) -> Hashable:
            if operand.inner >= 0:
                return self._pairs.get(operand.inner, operand.inner), operand.value.port
            if operand.row and not operand.is_table:
                return operand.row
            return "outside", self._ports.token(operand.value, outline.position)

        waiting: dict[Hashable, list[Operand]] = {}
        for operand in usual:
            waiting.setdefault(key(self._usual, operand), []).append(operand)
        left = []
        for operand in own:
            if equal := waiting.get(key(self._own, operand)):
                equal.pop()
            else:
                left.append(operand)

        def place(operand: Operand) -> tuple[bool, bool, bool]:
            is_side = bool(operand.row or self._maker.sides.history(operand.value.producer))
            return operand.inner not in self._paired, is_side, bool(operand.row)

        others_left = [operand for equal in waiting.values() for operand in equal]
        return list(zip_longest(sorted(left, key=place), sorted(others_left, key=place)))

    def _compare_operands(self, pair: tuple[int, int], own: Operand | None, usual: Operand | None) -> None:
        slot = own.slot if own else usual.slot if usual else 0
        slots = () if self._own.commutes(pair[0]) else self._maker.flow.meanings[pair[0]].slots
        name = slots[slot] if slot < len(slots) else "operand"
        if own is None or usual is None:
            self._note_source(pair, name, own, usual)
        elif own.sizes is not None or usual.sizes is not None or self._reshapes(pair[0], slot):
            self._compare_sizes(pair, name, own, usual)
        elif own.row and usual.row:
            self._compare_rows(pair, name, own.row, usual.row)
            if own.is_table and usual.is_table and not self._have_one_source(own, usual):
                self._note_source(pair, name, own, usual)
        elif own.inner in self._paired and usual.inner in self._paired:
            if (self._pairs[own.inner], own.value.port) != (usual.inner, usual.value.port):
                key = self._pairs[own.inner], own.value.port
                self._note("wiring", pair, name, *self._source_names(own, usual), key)
        elif not self._starts_the_stream(own, usual):
            self._compare_sources(pair, name, own, usual)

    def _compare_sizes(self, pair: tuple[int, int], name: str, own: Operand, usual: Operand) -> None:
        flow = self._maker.flow
        first, second = (each.sizes or tuple(listed(flow, each.value)) for each in (own, usual))
        if first != second and not (self._reshapes(pair[0], own.slot) and _may_be_one_shape(first, second)):
            self._note("constant", pair, name, f"[{', '.join(first)}]", f"[{', '.join(second)}]")

    def _compare_rows(self, pair: tuple[int, int], name: str, own: Row, usual: Row) -> None:
        if own.dtype != usual.dtype:
            self._note("precision", pair, name, own.dtype or "?", usual.dtype or "?")
        elif own.setting != usual.setting and None not in (own.setting, usual.setting):
            self._note("constant", pair, name, own.setting or "", usual.setting or "")
        elif own.shape != usual.shape and (own.setting is None or usual.setting is None):
            self._note("weight", pair, name, _row_text(own), _row_text(usual))
        elif own.steps != usual.steps and own.setting is None:
            self._note(
                "weight", pair, name, *(", ".join(row.steps[::-1]) or "as stored" for row in (own, usual))
            )

    def _starts_the_stream(self, own: Operand, usual: Operand) -> bool:
        """Where later members read the one before, the first reads whatever comes before the stack."""
        sides = (own, self._own.position), (usual, self._usual.position)
        return any(
            first.inner < 0 and position < self._ports.lag(later.value, other)
            for (first, position), (later, other) in (sides, sides[::-1])
        )

    def _have_one_source(self, own: Operand, usual: Operand) -> bool:
        token = self._ports.token
        if token(own.value, self._own.position) == token(usual.value, self._usual.position):
            return (own.inner < 0 and usual.inner < 0) or self._have_one_history(own, usual)
        return (own.value is usual.value and not own.row) or self._have_one_history(own, usual)

    def _have_one_history(self, own: Operand, usual: Operand) -> bool:
        if own.row or usual.row:
            return False
        first, second = (self._maker.sides.history(each.value.producer) for each in (own, usual))
        return first is not None and first == second and own.value.port == usual.value.port

    def _compare_sources(self, pair: tuple[int, int], name: str, own: Operand, usual: Operand) -> None:
        """At least one comes from outside, or from an operator that the other member lacks."""
        unpaired = [each.inner for each in (own, usual) if each.inner >= 0 and each.inner not in self._paired]
        if self._have_one_source(own, usual):
            self._explain(unpaired)
        elif not unpaired:
            self._note_source(pair, name, own, usual)
        elif all(self._is_side(each) for each in (own, usual)) and (
            self._maker.sides.takes_mask(pair[0], own.slot)
            or self._nodes[own.value.producer].op == self._nodes[usual.value.producer].op
        ):
            self._explain(unpaired)
            self._note_source(pair, name, own, usual)

    def _is_side(self, operand: Operand) -> bool:
        return operand.is_table or (
            not operand.row and bool(self._maker.sides.history(operand.value.producer))
        )

    def _explain(self, roots: list[int]) -> None:
        for index in roots:
            if index not in self._explained and index not in self._paired:
                self._explained.add(index)
                roots += self._own.sources.get(index) or self._usual.sources.get(index, ())

    def _note_source(
        self, pair: tuple[int, int], name: str, own: Operand | None, usual: Operand | None
    ) -> None:
        sides, given = self._maker.sides, [each for each in (own, usual) if each]
        value, usual_value = self._source_names(own, usual)
        key = own and (self._pairs.get(own.inner) or self._ports.token(own.value, self._own.position))
        is_stored = all(each.value.data and each.value.data.reach is not None for each in given)
        if all(map(self._is_side, given)) and (is_stored or sides.takes_mask(pair[0], given[0].slot)):
            first, second = (sides.window(each.value) if each else None for each in (own, usual))
            if first != second and (first or second):
                value, usual_value = _mask_text(first) or value, _mask_text(second) or usual_value
            self._note("mask", pair, "mask", value, usual_value, key)
        else:
            self._note(
                "wiring" if any(each.inner >= 0 for each in given) else "operand",
                pair,
                name,
                value,
                usual_value,
                key,
            )

    def _source_names(self, own: Operand | None, usual: Operand | None) -> tuple[str, str]:
        def name(operand: Operand | None, position: int) -> str:
            if operand is None:
                return ABSENT
            if operand.row and not operand.is_table:
                return _row_text(operand.row)
            if self._ports.lag(operand.value, position) == 1:
                return "the member before"
            source = operand.value.producer
            if operand.inner >= 0 and not self._is_side(operand):
                return self._type(source)
            return operand.value.name or ("table" if operand.row else self._type(source))

        first, second = name(own, self._own.position), name(usual, self._usual.position)
        return f"another {first}" if first == second else first, second

    def _note_unpaired(self) -> None:
        added, removed = (
            [index for index in outline.nodes if index not in self._paired and index not in self._explained]
            for outline in (self._own, self._usual)
        )
        if self._shifts(self._own, added) != self._shifts(self._usual, removed):
            words = (
                ("shifted", "not shifted") if self._shifts(self._own, added) else ("not shifted", "shifted")
            )
            self.found.append(Noted(-1, Departure("shift", "", "", *words, []), words))
        if added:
            self.found.append(
                Noted(-1, Departure("added", "", "", self._tally(added), ABSENT, added), len(added))
            )
        if removed:
            departure = Departure("removed", "", "", ABSENT, self._tally(removed), [])
            self.found.append(Noted(-1, departure, frozenset(removed)))

    def _shifts(self, outline: Outline, nodes: list[int]) -> bool:
        """Whether they roll a tensor, by that name or by joining its two slices the other way round."""
        flow = self._maker.flow
        for index in nodes:
            if flow.meanings[index].operation == "roll":
                return True
            if flow.meanings[index].concatenates and len(halves := outline.sources[index]) == 2:
                first, second = (outline.operands[half] for half in halves)
                if all(flow.meanings[half].operation == "slice" for half in halves) and (
                    min(len(first), len(second)) > 1
                    and first[0].value is second[0].value
                    and listed(flow, second[1].value) == ["0"] != listed(flow, first[1].value)
                ):
                    return True
        return False

    def _tally(self, nodes: list[int]) -> str:
        counts = sorted(Counter(map(self._type, nodes)).items(), key=lambda item: (-item[1], item[0]))
        texts = [f"{count} {op}" if count > 1 else op for op, count in counts[:_MOST_TYPES]]
        rest = sum(count for _, count in counts[_MOST_TYPES:])
        return ", ".join(texts + [f"+{rest}"] * bool(rest))


def _may_be_one_shape(first: tuple[str, ...], second: tuple[str, ...]) -> bool:
    """An exporter writes a size out in one layer, and leaves it to be worked out in the next."""
    if (COMPUTED,) in (first, second):
        return True
    sizes = zip(first, second, strict=False)
    return len(first) == len(second) and all(a == b or a in _FREE_SIZES or b in _FREE_SIZES for a, b in sizes)


def _mask_text(window: int | None) -> str:
    return "" if window is None else f"{WINDOW} {window}" if window else GLOBAL


def _row_text(row: Row) -> str:
    return row.setting or "×".join(map(str, row.shape or ())) or "scalar"


def _cut(text: str) -> str:
    return text if len(text) <= _LONGEST_TEXT else f"{text[: _LONGEST_TEXT - 20]}…{text[-19:]}"
