"""Holds every finding to one rule: an error means that the model cannot run, or must give nonsense."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property

from msgspec.structs import replace

from opscope import formats
from opscope.ir import Finding, Model, Severity, Value

_OF_A_KIND_OF_OPERATOR = ("invalid-attribute", "unknown-operator")


def graded(model: Model, findings: Iterable[Finding]) -> Iterator[Finding]:
    """Each as grave as it is in this format, and in its place."""
    grader = _Grader(model)
    found = [replace(finding, severity=grader.severity(finding)) for finding in findings]
    return _once_for_each_kind(found)


def _once_for_each_kind(found: list[Finding]) -> Iterator[Finding]:
    """What is wrong with an operator's type or attributes is wrong wherever an exporter wrote it."""
    alike = Counter(replace(each, node=None) for each in found if each.code in _OF_A_KIND_OF_OPERATOR)
    for finding in found:
        if finding.code not in _OF_A_KIND_OF_OPERATOR:
            yield finding
        elif count := alike.pop(replace(finding, node=None), 0):
            yield replace(finding, message=finding.message + f" It is used {count:,} times." * (count > 1))


class _Grader:
    def __init__(self, model: Model) -> None:
        self._model = model
        self._conventions = formats.named(model.format).conventions

    def severity(self, finding: Finding) -> Severity:
        if finding.code in self._conventions.leftovers:
            return "info"
        if finding.severity == "error" and (
            finding.code in self._conventions.tolerated or self._is_never_loaded(finding)
        ):
            return "warning"
        return finding.severity

    def _is_never_loaded(self, finding: Finding) -> bool:
        if finding.node is None or finding.code == "recursive-function" or self._model.provenance == "names":
            return False
        node = self._model.nodes[finding.node]
        if finding.code == "weight-size" and node.outputs and node.outputs[0] not in self._read:
            return True
        return self._conventions.runs_only_what_main_calls and node.graph not in self._called

    @cached_property
    def _read(self) -> set[Value | None]:
        return {value for node in self._model.nodes for value in node.inputs}

    @cached_property
    def _called(self) -> set[int]:
        model = self._model
        graphs, called = [model.main], {model.main}
        for graph in graphs:
            inner = {call.graph for index in model.graphs[graph].nodes for call in model.nodes[index].calls}
            graphs += inner - called
            called |= inner
        return called
