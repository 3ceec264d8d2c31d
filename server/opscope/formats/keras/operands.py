"""The shapes that layers are given, which decide those of their weights.

A file states a tensor's shape only where a layer reads it: in a Sequential only if that layer has weights,
and before Keras 2.13 nowhere.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import reduce
from typing import NamedTuple

from opscope.formats.keras.runs import Run
from opscope.ir import Dim, Node, TensorType, Value
from opscope.operators.keras.shapes import call_results
from opscope.operators.shapes import NOTHING, UNKNOWN, Op, Size, Tensor, formulas
from opscope.operators.shapes.sizes import is_known, written
from opscope.operators.shapes.tensors import MAX_RANK, either


class Step(NamedTuple):
    """One call of a layer."""

    node: Node
    runs: list[Run]
    results: list[Value]
    is_shared: bool


class Operands:
    def __init__(self, steps: Sequence[Step]) -> None:
        self._found: dict[Value, Tensor] = {}
        for step in _in_order(steps):
            made = [self._run(step, run) for run in step.runs]
            for value, choices in zip(step.results, zip(*made, strict=True), strict=True):
                self._found[value] = tensor = _completed(_stated(value), reduce(either, choices))
                # A shared layer may feed itself, so analysis, which takes its calls at once, needs a start.
                if step.is_shared and (type := TensorType(tensor.dtype, self.shape(value))) != value.type:
                    value.type, value.inferred = type, True

    def shape(self, value: Value) -> tuple[Dim, ...] | None:
        shape = self._tensor(value).shape
        return None if shape is None else tuple(map(written, shape))

    def _tensor(self, value: Value) -> Tensor:
        return self._found.get(value) or _stated(value)

    def _run(self, step: Step, run: Run) -> list[Tensor]:
        node, operands = step.node, [self._tensor(value) for value in run.operands + run.extras]
        op = Op(node.op, node.domain, 0, node.attributes, operands, list(map(_stated, step.results)))
        with suppress(Exception):  # analysis reports what is impossible, and the model must open
            return call_results(op)
        return [NOTHING] * len(step.results)


def _stated(value: Value) -> Tensor:
    shape = value.type.shape
    return Tensor(
        value.type.dtype, None if shape is None else tuple(formulas.parse(dim, {}) for dim in shape)
    )


def _completed(stated: Tensor, found: Tensor) -> Tensor:
    """What the file states stands."""
    if found.shape is None or len(found.shape) > MAX_RANK:
        return Tensor(found.dtype or stated.dtype, stated.shape)
    sizes = tuple(map(_possible, found.shape))
    if stated.shape is None or len(stated.shape) != len(sizes):
        return found.shaped(sizes if stated.shape is None else stated.shape)
    return found.shaped(a if is_known(a) else b for a, b in zip(stated.shape, sizes, strict=True))


def _possible(size: Size) -> Size:
    return size if not isinstance(size, int) or 0 <= size < 2**63 else UNKNOWN


def _in_order(steps: Sequence[Step]) -> Iterator[Step]:
    """Producers first. Those on or after a cycle come last, as they are listed."""
    makers = {value: at for at, step in enumerate(steps) for value in step.results}
    needs = [
        {makers[value] for run in step.runs for value in run.operands + run.extras if value in makers}
        for step in steps
    ]
    readers = defaultdict(list)
    for at, needed in enumerate(needs):
        for maker in needed:
            readers[maker].append(at)
    ready = [at for at, needed in enumerate(needs) if not needed]
    for done in ready:
        yield steps[done]
        for at in readers[done]:
            needs[at].remove(done)
            if not needs[at]:
                ready.append(at)
    yield from (step for step, needed in zip(steps, needs, strict=True) if needed)
