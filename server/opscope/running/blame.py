"""From measured pairs of tensors to the operators that answer for them."""

from collections.abc import Collection, Mapping

from opscope.analysis.diff.pairs import NONE, Matching
from opscope.ir import Value, node_id
from opscope.running import distance, settling
from opscope.running.distance import Distance, Tolerance
from opscope.running.lockstep import Pass
from opscope.running.schema import RunCulprit, RunStep
from opscope.running.subject import Subject

_REACH_SHARE = 0.01  # of the tolerance, below which an error has died away
_HEAVY = frozenset({"convolution", "linear", "attention", "recurrent", "embedding", "normalization"})
_MOST_IDS = 200


class Blame:
    def __init__(self, a: Subject, b: Subject, matching: Matching, found: Pass) -> None:
        self._a, self._b, self._matching, self._found = a, b, matching, found
        self._twins = {measure.twin for measure in found.measures.values()}
        self._earlier = settling.earlier_pairs(b, found)
        self._depths: dict[int, int] = {}
        for index in found.order:
            sources = (at for at in b.wiring.sources(index) if not b.wiring.static[at])
            self._depths[index] = 1 + max((self._depths.get(at, 0) for at in sources), default=0)
        self._by_chance = self._after_chance()
        self._steps = {value: self._step(value) for value in found.measures}

    def steps(self) -> list[RunStep]:
        return sorted((step for step, _, _ in self._steps.values()), key=lambda step: step["depth"])

    def culprits(self, outputs: Mapping[Value, Distance], tolerance: Tolerance) -> list[RunCulprit]:
        """Steps that add a real error which does not die away before these outputs.

        If none does and the outputs differ even so, the optimised run has kept what died away in this one.
        """
        if self._found.refusal:
            return self._reaching(set(self._found.measures), tolerance)
        moved = {
            value
            for value, apart in outputs.items()
            if apart.error is None or tolerance.is_passed_by(apart, _REACH_SHARE)
        }
        found = self._reaching(moved, tolerance)
        if not found and any(map(tolerance.is_passed_by, outputs.values())):
            return self._reaching(set(self._found.measures), tolerance)
        return found

    def _reaching(self, reaching: set[Value], tolerance: Tolerance) -> list[RunCulprit]:
        measures = self._found.measures
        worst: dict[str, RunCulprit] = {}
        for value in reversed(measures):
            measure, (step, in_a, in_b) = measures[value], self._steps[value]
            is_told = step["accumulated_error"] is not None
            if value not in reaching or (
                is_told and not tolerance.is_passed_by(measure.accumulated, _REACH_SHARE)
            ):
                continue
            reaching |= self._earlier[value]
            error = step["added_error"]
            is_worst = error and error >= (worst.get(step["id_b"], step)["added_error"] or 0)
            if is_worst and tolerance.is_passed_by(measure.added, settling.STEP_SHARE):
                worst[step["id_b"]] = {**step, "ids_a": _ids(self._a, in_a), "ids_b": _ids(self._b, in_b)}
        return sorted(worst.values(), key=lambda each: (-(each["added_error"] or 0), each["depth"]))

    def depends_on_chance(self, value: Value) -> bool:
        """Whether a tensor of the second model, or its twin, follows from a draw that was not shared."""
        measure = self._found.measures.get(value)
        return value in self._by_chance or bool(measure and measure.twin in self._by_chance)

    def _after_chance(self) -> set[Value]:
        measures = self._found.measures
        shared = {y: each.twin for y, each in measures.items() if self._b.wiring.random[y.producer]}
        spared = {*shared, *shared.values()}
        found: set[Value] = set()
        for subject in (self._a, self._b):
            wiring = subject.wiring
            for index in wiring.ordered(subject.operators) if any(wiring.random) else ():
                if wiring.random[index] or not found.isdisjoint(wiring.reads[index]):
                    found |= set(wiring.results(index)) - spared
        return found

    def _step(self, value: Value) -> tuple[RunStep, list[int], list[int]]:
        a, b, measure = self._a, self._b, self._found.measures[value]
        in_b = _back_to(b, value, self._found.measures)
        is_inserted = any(self._found.measures[each].twin is measure.twin for each in self._earlier[value])
        in_a = [] if is_inserted else _back_to(a, measure.twin, self._twins)
        y = max(in_b, key=self._guilt)
        x = self._partner(y, value, in_a)
        node = b.model.nodes[y]
        added = distance.UNKNOWN if any(a.wiring.random[index] for index in in_a) else measure.added
        step: RunStep = {
            "id_a": node_id(a.model.nodes[x]),
            "id_b": node_id(node),
            "name": node.name,
            "op": node.op,
            "tensor_a": measure.twin.name,
            "tensor_b": value.name,
            "depth": self._depths[value.producer],
            "added_error": added.error,
            "accumulated_error": None if self.depends_on_chance(value) else measure.accumulated.error,
            "largest_difference": added.largest,
            "fault": added.fault,
        }
        return step, in_a, in_b

    def _is_edited(self, y: int) -> bool:
        x = self._matching.in_a[y]
        return x == NONE or self._matching.a.labels[x] != self._matching.b.labels[y]

    def _guilt(self, y: int) -> tuple[bool, ...]:
        """Among equals the first in the step, which `max` keeps."""
        wiring = self._b.wiring
        is_misshapen = y in self._found.misshapen and self._matching.in_a[y] != NONE
        category = wiring.meanings[y].category
        is_edited = self._is_edited(y)
        return (
            is_misshapen and is_edited,
            not wiring.static[y],
            category in _HEAVY,
            is_edited,
            category != "layout",
        )

    def _partner(self, y: int, value: Value, in_a: list[int]) -> int:
        """An operator that was left out, the partner, or else the one that did most of the step's work."""
        wiring, matching = self._a.wiring, self._matching
        removed = [x for x in in_a if matching.in_b[x] == NONE and not wiring.static[x]]
        if (self._is_edited(y) or not removed) and matching.in_a[y] in in_a:
            return matching.in_a[y]
        twin = self._found.measures[value].twin.producer
        heavy = [x for x in removed or in_a if wiring.meanings[x].category in _HEAVY]
        return (heavy or removed[-1:] or [twin])[0]


def _back_to(subject: Subject, value: Value, paired: Collection[Value]) -> list[int]:
    """The operators between a tensor and the pairs before it, in the file's order."""
    wiring, found, seen = subject.wiring, [value.producer], {value.producer}
    for index in found:
        for each in wiring.reads[index]:
            source = each.producer
            if source >= 0 and source not in seen and each not in paired:
                seen.add(source)
                if subject.model.nodes[source].kind == "op" and not wiring.stored[source]:
                    found.append(source)
    return sorted(found)


def _ids(subject: Subject, nodes: list[int]) -> list[str]:
    return [node_id(subject.model.nodes[index]) for index in nodes[-_MOST_IDS:]]
