"""Answers about a model: the type of every value, what each node costs, and what is wrong."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from opscope.analysis import findings
from opscope.analysis.bindable import bindable, declared_symbols
from opscope.analysis.costs import Cost, Costs
from opscope.analysis.findings import cycles, dangling, operators, unused, values
from opscope.analysis.findings.values import Scan
from opscope.analysis.memory import Memory, estimate
from opscope.analysis.shapes import Frame, Shapes, infer
from opscope.analysis.shapes.given import Given
from opscope.analysis.shapes.inputs import Inputs
from opscope.ir import Finding, Model
from opscope.ir.collector import collector_off
from opscope.structure import Structure
from opscope.structure.flow import Flow

__all__ = ["Analysis", "Cost", "Frame", "Given", "Scan", "run", "symbols", "with_values"]

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Analysis:
    """A `Frame` is one call of a graph; `shapes.main` is the outermost, and its `visits` lead on.

    | Of         | In all calls        | In one call             |
    | A value    | `shapes.of(value)`  | `frame.of(value)`       |
    | A node     | `costs.of(node)`    | `costs.of(node, frame)` |
    """

    shapes: Shapes
    costs: Costs
    findings: list[Finding]  # the reader's too, gravest first
    symbols: list[str]  # those that a user can bind, bound or not
    dims: Mapping[str, int]
    flow: Flow
    structure: Structure

    @cached_property
    def memory(self) -> Memory:
        """Worked out when it is first asked for, which a check or a comparison never does."""
        with collector_off():
            return estimate(self.flow, self.structure.stored, self.shapes, self.costs.totals, self.symbols)


def run(model: Model, structure: Structure, dims: Mapping[str, int] | None = None) -> Analysis:
    """`dims` has the sizes of symbols, and the shapes of `ir.input_shapes`. The model is not changed."""
    with collector_off():
        return _run(model, structure, dims)


def _run(model: Model, structure: Structure, dims: Mapping[str, int] | None) -> Analysis:
    flow = Flow(model, structure.columns)
    shapes = infer(model, dims)
    unknown = operators.unknown_operators(model)
    found = findings.merged(
        model,
        _guarded("dangling inputs and outputs", dangling.with_readers(model)),
        _guarded("cycles", cycles.find(flow)),
        shapes.given.findings,
        shapes.findings,
        _guarded("unknown operators", operators.find(model, unknown)),
        _guarded("repeated names", operators.repeated_names(model)),
        _guarded("calls", operators.overfull_calls(model)),
        _guarded("unused nodes", unused.find(flow, structure.stored.is_needed)),
    )
    costs = Costs(flow, structure, shapes, {index for nodes in unknown.values() for index in nodes})
    bound = shapes.given.dims
    return Analysis(shapes, costs, found, bindable(flow, shapes, costs, bound), bound, flow, structure)


def with_values(analysed: Analysis, scan: Scan) -> Analysis:
    """With the findings that only the stored values show."""
    flow = analysed.flow
    more = findings.merged(flow.model, _guarded("faulty values", values.find(flow, analysed.shapes, scan)))
    return replace(analysed, findings=findings.gravest_first(dict.fromkeys([*analysed.findings, *more])))


def _guarded(subject: str, found: Iterable[Finding]) -> Iterator[Finding]:
    """A check that fails says so, and leaves the other answers whole."""
    try:
        yield from found
    except Exception as error:
        _log.debug("the check for %s failed", subject, exc_info=True)
        yield Finding("analysis-failed", "warning", f"The check for {subject} failed: {error!r:.200}")


def symbols(model: Model, dims: Mapping[str, int] | None = None) -> list[str]:
    """The inputs' symbols, any that only other tensors declare, and the run-time sizes that `dims` binds."""
    given = Given(model, dims or {})
    found = dict.fromkeys([*Inputs(given).symbols, *declared_symbols(model)])
    if not given.dims.keys() <= found.keys():
        found |= dict.fromkeys(infer(model, dims).run_time_symbols(()))
    return list(found)
