"""Turns a matching into changes, with each consequence under its cause."""

from collections.abc import Iterable
from itertools import zip_longest

from opscope.analysis.diff.nodes import (
    NodeComparison,
    is_feedable,
    preview,
    signature_differences,
    type_differences,
)
from opscope.analysis.diff.originals import Place
from opscope.analysis.diff.pairs import NONE, Matching
from opscope.analysis.diff.report import Change, ChangeLists, Difference
from opscope.analysis.diff.side import CONTROL, Edge, Side, element_count
from opscope.analysis.diff.values import Values
from opscope.analysis.diff.versions import Versions
from opscope.analysis.diff.wording import label, slot_name, type_text

_LEARNED = frozenset({"convolution", "linear", "recurrent", "attention", "normalization", "embedding"})
_INDEX_DTYPES = frozenset({"int32", "int64", "uint32", "uint64", "bool", "string"})


class Changes(ChangeLists):
    """A weight that operators read is part of them, so it has no entry of its own but in `values`."""

    def __init__(self, matching: Matching, values: Values, versions: Versions, structure_only: bool) -> None:
        self._matching = matching
        self._a, self._b = a, b = matching.a, matching.b
        self._values = values
        self._nodes = NodeComparison(matching, values, versions)
        self._structure_only = structure_only
        self.removed = {x: Change("removed", x, None) for x in _unmatched(a, matching.in_b)}
        self.added = {y: Change("added", None, y) for y in _unmatched(b, matching.in_a)}
        self.changed, self.values = {}, []
        self.renamed = [
            Change("renamed", x, y, [Difference("name", "name", a.nodes[x].name, b.nodes[y].name)])
            for x, y in matching.pairs()
            if a.nodes[x].name != b.nodes[y].name and not structure_only
        ]
        self._of_weights: dict[int, list[Difference]] = {}
        # The last change upstream of each node of b, and the nodes whose results it visibly altered.
        self._causes: dict[int, Change] = dict(self.added)
        self._altered: set[int] = set(self.added)
        # The change that is to blame for a node's other dtype or shape, which need not be the last one.
        self._blamed: dict[int, Change] = {}
        self._harmless = _harmless(a, self.removed) | _harmless(b, self.added)
        self._moved = self._moved_ends()
        for x, y in matching.pairs():
            if b.stored[y]:
                self._compare_stored(x, y)
        for y in b.order:
            if (x := matching.in_a[y]) != NONE and not b.stored[y]:
                self._compare(x, y)
            elif x == NONE and b.nodes[y].kind == "output":
                self._causes.pop(y, None)
            elif self.added.get(y) in self._harmless and (blamed := self._blamed_before(y)):
                self._blamed[y] = blamed
        self._list_weights()

    def _list_weights(self) -> None:
        """Those that come or go with an operator."""
        for side, changes, partners in (
            (self._a, self.removed, self._matching.in_b),
            (self._b, self.added, self._matching.in_a),
        ):
            for index, change in changes.items():
                for source in dict.fromkeys(source for _, source, _ in side.reads[index]):
                    if partners[source] == NONE and source not in changes:
                        ends = (source, None) if side is self._a else (None, source)
                        change.consequences.append(Change(change.kind, *ends))

    def _compare_stored(self, x: int, y: int) -> None:
        a, b = self._a, self._b
        found = self._nodes.differences(x, y) + self._wiring(x, y, {})
        for port, (before, after) in enumerate(zip(a.nodes[x].outputs, b.nodes[y].outputs, strict=False)):
            if b.across:
                if (
                    None not in (sizes := (element_count(before.type), element_count(after.type)))
                    and sizes[0] != sizes[1]
                ):
                    found += type_differences("", before.type, after.type, True)
            elif types := type_differences("", before.type, after.type, True):
                previews = preview(before), preview(after)
                is_resized = None not in previews and types[0].aspect == "shape" and _is_setting(b, y)
                found += [Difference("value", "value", *previews)] if is_resized else types
            elif self._structure_only and not _is_setting(b, y):
                continue
            elif (outcome := self._values.compare(Place(x, port), Place(y, port))).differs:
                difference = Difference("value", "value", preview(before), preview(after))
                if _is_setting(b, y):
                    found.append(difference)
                else:
                    self.values.append(Change("values", x, y, [difference], largest=outcome.largest))
        if found and _is_part(b, y) and is_feedable(a.nodes[x]) == is_feedable(b.nodes[y]):
            self._of_weights[y] = found
        elif found:
            self._causes[y] = self._blamed[y] = self.changed[y] = Change("changed", x, y, found)
            self._altered.add(y)

    def _compare(self, x: int, y: int) -> None:
        b, causes = self._b, self._causes
        followed: dict[Change, list[Difference]] = {}
        own = self._nodes.differences(x, y) + self._wiring(x, y, followed)
        if self._of_weights:
            own += [
                Difference(each.aspect, f"{slot_name(b, y, slot)} {each.what}", each.before, each.after)
                for slot, source, _ in b.reads[y]
                if source in self._of_weights and self._read_before(x, source)
                for each in self._of_weights[source]
            ]
        if not (b.across or b.nodes[y].inputs or self._structure_only):
            own += self._held_values(x, y)
        if y in self._moved:
            own.append(self._moved[y])
        sources = [source for _, source, _ in b.reads[y] if source in causes]
        near = next(iter(followed), None) or next((causes[s] for s in sources if s in self._altered), None)
        cause = near or (causes[sources[0]] if sources else None)
        results = self._results(x, y, symbols=bool(own or near) or b.nodes[y].kind == "input")
        if results and (blamed := self._blamed_before(y)) and self._only_passes_on(x, y, own, followed):
            if own:
                self.changed[y] = Change("changed", x, y, own)
            followed.setdefault(cause := blamed, []).extend(results)
        elif own or (results and cause is None):
            cause = self.changed[y] = Change("changed", x, y, own + results)
        elif results and cause:
            followed.setdefault(cause, []).extend(results)
        for change, differences in followed.items():
            change.consequences.append(Change("changed", x, y, differences))
        if cause:
            causes[y] = cause
        if results and cause:
            self._altered.add(y)
            self._blamed[y] = cause

    def _held_values(self, x: int, y: int) -> list[Difference]:
        """Of a source that is neither a weight nor a constant, and yet stands for stored data."""
        pairs = enumerate(zip(self._a.nodes[x].outputs, self._b.nodes[y].outputs, strict=False))
        return [
            Difference("value", "value", preview(before), preview(after))
            for port, (before, after) in pairs
            if before.data and after.data and self._values.compare(Place(x, port), Place(y, port)).differs
        ]

    def _blamed_before(self, y: int) -> Change | None:
        return next(
            (self._blamed[source] for _, source, _ in self._b.reads[y] if source in self._blamed), None
        )

    def _only_passes_on(self, x: int, y: int, own: list[Difference], neighbours: Iterable[Change]) -> bool:
        """Whether no edit at a node, or just before it, can explain why its results differ."""
        is_harmless = not own or (_keeps_type(self._a, x) and _keeps_type(self._b, y))
        return (
            is_harmless
            and all(each.aspect != "wiring" for each in own)
            and self._harmless.issuperset(neighbours)
        )

    def _read_before(self, x: int, source: int) -> bool:
        was = self._matching.in_a[source]
        return any(other == was for _, other, _ in self._a.reads[x])

    def _wiring(self, x: int, y: int, followed: dict[Change, list[Difference]]) -> list[Difference]:
        """What follows from an added or removed neighbour goes into `followed`."""
        a, b, matching = self._a, self._b, self._matching
        if matching.in_terms_of_b(a.reads[x]) == b.reads[y]:
            return []
        # Where an operand is put in or taken out, the others only move along.
        kept_a = [(matching.in_b[s], port) for _, s, port in a.reads[x] if s not in self.removed]
        kept_b = [(s, port) for _, s, port in b.reads[y] if s not in self.added]
        neighbours = [self.added[s] for _, s, _ in b.reads[y] if s in self.added]
        neighbours += [self.removed[s] for _, s, _ in a.reads[x] if s in self.removed]
        neighbours = [each for each in neighbours if not self._is_constant(each)]
        shifted_by = neighbours[0] if neighbours and kept_a == kept_b else None

        own = []
        for what, p, q in self._differing_reads(x, y):
            new, old = self.added.get(q[1]) if q else None, self.removed.get(p[1]) if p else None
            cause = next((c for c in (new, old) if c and not self._is_constant(c)), new or old or shifted_by)
            difference = Difference("wiring", what, _source_text(a, p), _source_text(b, q))
            if cause:
                followed.setdefault(cause, []).append(difference)
            elif not (p and q and self._are_equal_settings(p[1], q[1])):
                own.append(difference)
        return own

    def _are_equal_settings(self, x: int, y: int) -> bool:
        """Optimizers merge equal constants, which changes nothing for their readers."""
        a, b = self._a, self._b
        if not (a.stored[x] and b.stored[y] and _is_setting(b, y)):
            return False
        p, q = a.nodes[x], b.nodes[y]
        if any(node.unshown or is_feedable(node) for node in (p, q)):
            return False
        if p.outputs[0].type != q.outputs[0].type or a.settings(x) != b.settings(y):
            return False
        outcome = self._values.outcome(Place(x), Place(y))
        return p.outputs[0].data is not None and not (outcome.differs or outcome.unread)

    def _is_constant(self, change: Change) -> bool:
        return self._b.stored[change.b] if change.b is not None else self._a.stored[change.a or 0]

    def _differing_reads(self, x: int, y: int) -> list[tuple[str, Edge | None, Edge | None]]:
        a, b = self._a, self._b
        before = list(zip(self._matching.in_terms_of_b(a.reads[x]), a.reads[x], strict=True))
        same = {edge for edge, _ in before}.intersection(b.reads[y])
        if b.across:  # each format has its own order of operands, and its own way to share weights
            both = {edge[1] for edge, _ in before} & {edge[1] for edge in b.reads[y]}
            stored = {e[0] for e in a.reads[x] if a.stored[e[1]]} & {
                e[0] for e in b.reads[y] if b.stored[e[1]]
            }
            either = [*(edge for edge, _ in before), *b.reads[y]]
            same.update(edge for edge in either if edge[1] in both or edge[0] in stored)
        slots: dict[int, tuple[list[Edge], list[Edge]]] = {}
        for side, edges in enumerate((before, [(edge, edge) for edge in b.reads[y]])):
            for translated, edge in edges:
                if translated not in same:
                    slots.setdefault(edge[0], ([], []))[side].append(edge)
        return [
            (slot_name(b, y, slot) if slot >= 0 else "control input" if slot == CONTROL else "call", p, q)
            for slot, (lost, gained) in slots.items()
            for p, q in zip_longest(lost, gained)
        ]

    def _results(self, x: int, y: int, symbols: bool) -> list[Difference]:
        if self._b.across:
            return []
        p, q = self._a.nodes[x], self._b.nodes[y]
        if q.kind == "input" and q.graph == self._b.model.main:
            return signature_differences(p.outputs[0].type, q.outputs[0].type)
        before, after = (p.inputs, q.inputs) if q.kind == "output" else (p.outputs, q.outputs)
        found = []
        if len(before) != len(after):
            found.append(Difference("wiring", "outputs", str(len(before)), str(len(after))))
        for port, (old, new) in enumerate(zip(before, after, strict=False)):
            if old and new and (was := self._a.shapes.of(old).type) != (now := self._b.shapes.of(new).type):
                what = "" if q.kind != "op" else f"output {port} " if len(after) > 1 else "output "
                found += type_differences(what, was, now, symbols)
        return found

    def _moved_ends(self) -> dict[int, Difference]:
        """Callers pass inputs and take outputs by position, so their order matters."""
        a, b = self._a, self._b
        ends: dict[tuple[int, str], list[tuple[int, int]]] = {}
        for x, y in self._matching.pairs():
            if b.nodes[y].kind in ("input", "output") and not b.across:
                ends.setdefault((b.nodes[y].graph, b.nodes[y].kind), []).append((x, y))
        return {
            y: Difference("wiring", "position", str(a.nodes[x].ordinal), str(b.nodes[y].ordinal))
            for pairs in ends.values()
            for (x, y), (in_place, _) in zip(pairs, sorted(pairs), strict=True)
            if x != in_place
        }


def _unmatched(side: Side, partners: list[int]) -> list[int]:
    found = [index for index, partner in enumerate(partners) if partner == NONE and not _is_part(side, index)]
    return sorted(found, key=side.rank.__getitem__) if found else found


def _harmless(side: Side, changes: dict[int, Change]) -> set[Change]:
    """Of added or removed nodes in data order, those that leave a tensor's dtype and shape as they were."""
    found: set[Change] = set()
    for index, change in changes.items():
        before = (changes[s] for _, s, _ in side.reads[index] if s in changes and not side.stored[s])
        if found.issuperset(before) and _keeps_type(side, index):
            found.add(change)
    return found


def _keeps_type(side: Side, index: int) -> bool:
    node = side.nodes[index]
    operands = [
        each for each in node.inputs if each and (each.producer < 0 or not side.stored[each.producer])
    ]
    if not operands or not node.outputs:
        return False
    return side.shapes.of(operands[0]).type == side.shapes.of(node.outputs[0]).type


def _is_part(side: Side, index: int) -> bool:
    return side.nodes[index].kind == "weight" and bool(side.readers[index])


def _is_setting(side: Side, index: int) -> bool:
    """Whether a constant says what to compute, as a shape or a scalar factor does, and is not learned."""
    type = side.nodes[index].outputs[0].type
    for slot, reader, _ in side.readers[index]:
        meaning = side.format.meaning(side.nodes[reader])
        if meaning.category == "quantization" or (
            meaning.category in _LEARNED and slot in meaning.weight_slots
        ):
            return False
    return type.dtype in _INDEX_DTYPES or (type.shape == () and type.dtype not in ("int8", "uint8"))


def _source_text(side: Side, edge: Edge | None) -> str | None:
    if edge is None:
        return None
    slot, source, port = edge
    outputs = side.nodes[source].outputs
    if side.stored[source] and outputs:
        return f"{label(side, source)} ({preview(outputs[0]) or type_text(outputs[0].type)})"
    return f"{label(side, source)}:{port}" if slot >= 0 and len(outputs) > 1 else label(side, source)
