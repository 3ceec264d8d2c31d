"""Which tensors of the first model a tensor of the second may be, going by the structural diff.

Structure only proposes. After a fusion, an operator that kept its type may give what a later one gave before.
"""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from typing import NamedTuple

import numpy as np

from opscope.analysis.diff.counterparts import counterparts
from opscope.analysis.diff.matching import match
from opscope.analysis.diff.originals import Reopened
from opscope.analysis.diff.pairs import NONE, Matching
from opscope.analysis.diff.side import Labels, Side
from opscope.analysis.diff.values import Values
from opscope.analysis.shapes import Shapes
from opscope.ir import Value
from opscope.ir.original import Original
from opscope.running import statistics
from opscope.running.statistics import Array
from opscope.running.subject import Subject

Candidates = dict[Value, list[Value]]  # the likeliest first

_FOLDED = frozenset({"normalization", "activation"})


class Coding(NamedTuple):
    """How a quantized result stands for real numbers."""

    scale: float
    zero: int

    def decode(self, array: Array) -> Array:
        return np.asarray((array.astype(np.float32) - self.zero) * np.float32(self.scale))

    def encode(self, array: Array, like: Array) -> Array:
        limits = np.iinfo(like.dtype)
        whole = np.rint(array.astype(np.float32) / np.float32(self.scale)) + self.zero
        return np.asarray(np.clip(whole, limits.min, limits.max)).astype(like.dtype)


def matched(subjects: Sequence[Subject], shapes: Sequence[Shapes], originals: Sequence[Original]) -> Matching:
    labels: Labels = {}
    across = subjects[0].model.format != subjects[1].model.format
    a, b = (Side(subject.model, each, labels, across) for subject, each in zip(subjects, shapes, strict=True))
    with ExitStack() as files:
        values = Values(
            *(Reopened(side.model, each, files) for side, each in zip((a, b), originals, strict=True))
        )
        return match(a, b, lambda: values.alike(a, b), [])


def ends(in_a: Sequence[Value], in_b: Sequence[Value]) -> dict[Value, Value]:
    """Inputs or outputs, from the second model's to the first's: by name, and the rest in order."""
    named = {value.name: value for value in in_a}
    pairs = {value: named[value.name] for value in in_b if value.name in named}
    left = [value for value in in_a if value not in pairs.values()]
    right = [value for value in in_b if value not in pairs]
    return pairs | (dict(zip(right, left, strict=True)) if len(left) == len(right) else {})


def candidates(a: Subject, b: Subject, matching: Matching, outputs: dict[Value, Value]) -> Candidates:
    """The result of the operator's partner, and what the partners of its readers read in its place."""
    found: Candidates = {}
    nodes_a, nodes_b = a.model.nodes, b.model.nodes
    computed_a, computed_b = set(a.operators), set(b.operators)

    def propose(pairs: Iterable[tuple[Value | None, Value | None]], even_static: bool = False) -> None:
        for x, y in pairs:
            if x and y and x.name and y.name and x.producer in computed_a and y.producer in computed_b:
                is_static = a.wiring.static[x.producer] or b.wiring.static[y.producer]
                if (even_static or not is_static) and x not in found.setdefault(y, []):
                    found[y].append(x)

    partners = [(x, y) for y in b.operators if (x := matching.in_a[y]) != NONE]
    for x, y in partners:
        propose(zip(nodes_a[x].outputs, nodes_b[y].outputs, strict=False), even_static=True)
    for x, y in partners:
        if nodes_a[x].op == nodes_b[y].op:
            propose(zip(nodes_a[x].inputs, nodes_b[y].inputs, strict=False))
    removed = [x for x in matching.a.order if matching.in_b[x] == NONE]
    added = [y for y in matching.b.order if matching.in_a[y] == NONE]
    for y, x in counterparts(matching.a, matching.b, removed, added).items():
        propose(zip(nodes_a[x].outputs[:1], nodes_b[y].outputs, strict=False))
        partners.append((x, y))
    for x, y in partners:  # an operator may have taken in those that followed it
        while len(results := a.wiring.results(x)) == 1 and len(readers := a.wiring.readers[results[0]]) == 1:
            if matching.in_b[x := readers[0]] != NONE or a.wiring.meanings[x].category not in _FOLDED:
                break
            propose(zip(nodes_a[x].outputs[:1], nodes_b[y].outputs, strict=False))
    found |= {y: [x] for y, x in outputs.items() if x.producer in computed_a and y.producer in computed_b}
    return found


def coding_of(subject: Subject, value: Value) -> Coding | None:
    """For the result of an operator that takes that result's scale and zero point."""
    node, meaning = subject.model.nodes[value.producer], subject.wiring.meanings[value.producer]
    operands = [node.inputs[slot] for slot, of in meaning.scale_slots if of == -1 and slot < len(node.inputs)]
    numbers = [each.data.values for each in operands if each and each.data and each.data.values]
    if (
        not numbers
        or len(numbers) < sum(map(bool, operands))
        or max(map(len, numbers)) > 1
        or not numbers[0][0]
    ):
        return None
    return Coding(numbers[0][0], int(numbers[1][0]) if len(numbers) > 1 else 0)


def is_same_kind(x: Array, y: Array) -> bool:
    kinds = [
        (statistics.is_floating(each), statistics.is_numeric(each), each.dtype.kind == "b") for each in (x, y)
    ]
    return kinds[0] == kinds[1]
