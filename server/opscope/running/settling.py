"""Tells a pair that disagrees because of a fault from one that never was the same tensor.

A true pair can be replaced: the steps that read it then agree. A false one, such as a tensor that an
optimiser keeps transposed, spoils those steps, and they agree only if it is left alone.
"""

from collections import defaultdict
from collections.abc import Callable, Collection

import numpy as np

from opscope.ir import Value
from opscope.ir.topology import connected_components, reverse
from opscope.running import distance
from opscope.running.distance import Distance, Tolerance
from opscope.running.lockstep import Pass, Sketch
from opscope.running.pairing import Candidates
from opscope.running.subject import Subject

STEP_SHARE = 0.1  # of the tolerance, which a step may add before it is suspected

_GROSS = 0.1  # more than quantization gives
_SAME_SKETCH = 1e-5
_IMPROVED = 0.5

Measuring = Callable[[Candidates], Pass]


def settle(
    a: Subject,
    b: Subject,
    candidates: Candidates,
    outputs: Collection[Value],
    tolerance: Tolerance,
    measure: Measuring,
) -> Pass:
    """Measures once, and again for each kind of doubt that the numbers raise."""
    found = measure(candidates)
    if found.refusal and found.refusal[0] == "a":
        return found

    def is_suspect(apart: Distance) -> bool:
        return tolerance.is_passed_by(apart, STEP_SHARE)

    if better := _better_twins(a, b, found, outputs, is_suspect):
        found = measure(candidates := candidates | better)
    tried: list[set[Value]] = []
    for least in (_GROSS, 0.0):
        regions = _doubtful_regions(b, found, outputs, is_suspect, least)
        doubted = {value for inner, _ in regions for value in inner}
        if not doubted or doubted in tried:
            continue
        tried.append(doubted)
        trial = measure(_without(candidates, doubted))
        false = {
            value
            for inner, exits in regions
            if _total(trial, exits) < _total(found, exits) * _IMPROVED
            for value in inner
        }
        if false:
            candidates = _without(candidates, false)
            found = trial if false == doubted else measure(candidates)
    return found


def earlier_pairs(b: Subject, found: Pass) -> dict[Value, set[Value]]:
    """For each result, the paired tensors from which it is computed with no other pair in between."""
    earlier: dict[Value, set[Value]] = {}
    for index in found.order:
        sources: set[Value] = set()
        for value in b.wiring.reads[index]:
            sources |= {value} if value in found.measures else earlier.get(value, set())
        earlier |= dict.fromkeys(b.wiring.results(index), sources)
    return earlier


def _without(candidates: Candidates, values: set[Value]) -> Candidates:
    return {value: twins for value, twins in candidates.items() if value not in values}


def _total(found: Pass, values: list[Value]) -> float:
    errors = (
        distance.WORST
        if value in found.broken or value not in found.measures
        else found.measures[value].added.error
        for value in values
    )
    return sum(error or 0 for error in errors)


def _better_twins(
    a: Subject, b: Subject, found: Pass, outputs: Collection[Value], is_suspect: Callable[[Distance], bool]
) -> Candidates:
    """For what is unpaired or suspect: a tensor of the first model with the same values, wherever it is."""
    measures = found.measures
    taken = {each.twin for each in measures.values() if not is_suspect(each.accumulated)}
    free: dict[tuple[int, ...], list[Value]] = defaultdict(list)
    for value, (shape, _) in found.sketches_a.items():
        if value not in taken and not a.wiring.static[value.producer]:
            free[shape].append(value)
    tables = {shape: np.stack([found.sketches_a[x][1] for x in values]) for shape, values in free.items()}

    def alike(sketch: Sketch) -> list[Value]:
        shape, few = sketch
        if shape not in tables:
            return []
        apart = np.linalg.norm(tables[shape] - few, axis=1)
        return [free[shape][at] for at in np.flatnonzero(apart <= _SAME_SKETCH * np.linalg.norm(few))]

    better: Candidates = {}
    for value, sketches in found.sketches_b.items():
        measure = measures.get(value)
        if value in outputs or b.wiring.static[value.producer]:
            continue
        if measure and not (is_suspect(measure.added) or is_suspect(measure.accumulated)):
            continue
        op = b.model.nodes[value.producer].op
        twins = next(filter(None, map(alike, sketches)), [])  # as it is by itself, or else when replaced
        same_type = [x for x in twins if a.model.nodes[x.producer].op == op]
        twins = same_type if measure else same_type or twins
        if twins and not (measure and measure.twin in twins):
            # A fault can give what a later operator gave. Only a twin from another branch is a mix-up.
            if not (measure and _is_in_line(a, measure.twin, twins[-1])):
                better[value] = twins[-1:]
        elif measure and measure.closer and is_suspect(measure.added):
            better[value] = [measure.closer]
    return better


def _is_in_line(subject: Subject, x: Value, y: Value) -> bool:
    """Whether one is computed from the other."""
    before = subject.wiring.ordered
    return x.producer in before([y.producer]) or y.producer in before([x.producer])


def _doubtful_regions(
    b: Subject, found: Pass, outputs: Collection[Value], is_suspect: Callable[[Distance], bool], least: float
) -> list[tuple[list[Value], list[Value]]]:
    """Suspects that another suspect follows, in groups with the pairs at which their effect is judged."""
    measures, earlier = found.measures, earlier_pairs(b, found)
    values = list(measures)
    number = {value: at for at, value in enumerate(values)}

    def disagrees(value: Value) -> bool:
        added = measures[value].added
        return value in found.broken or (is_suspect(added) and (added.error or 0) > least)

    suspects = set(filter(disagrees, values))
    doubted = {each for value in suspects for each in earlier[value] & suspects if each not in outputs}
    before = [[number[each] for each in earlier[value] & doubted] for value in values]
    after = reverse(before)
    involved = [at for at in range(len(values)) if before[at] or after[at]]
    regions = [[values[at] for at in group] for group in connected_components(involved, before, after)]
    return [
        ([v for v in region if v in doubted], [v for v in region if v not in doubted]) for region in regions
    ]
