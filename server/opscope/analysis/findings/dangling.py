"""Operands and outputs that nothing produces."""

from collections.abc import Iterator

from opscope.analysis.findings.wording import quoted
from opscope.ir import Finding, Model, Severity
from opscope.opsets import validity


def with_readers(model: Model) -> Iterator[Finding]:
    """The reader's findings, where a dangling input that is a graph's output becomes a dangling output."""
    is_reported = False
    for finding in model.findings:
        is_dangling = finding.code == "dangling-input"
        is_reported |= is_dangling
        if not (is_dangling and finding.node is not None and model.nodes[finding.node].kind == "output"):
            yield finding
    severity: Severity = "warning" if validity.may_be_excerpt(model.format) else "error"
    for index, node in enumerate(model.nodes):
        if node.kind == "output" or not is_reported:  # a plug-in's reader need not look for them
            for value in node.inputs:
                if value and value.producer < 0 and node.kind == "output":
                    message = f"Nothing produces the output {quoted(value.name)}."
                    yield Finding("dangling-output", severity, message, index)
                elif value and value.producer < 0:
                    message = f"Nothing produces {quoted(value.name)}."
                    yield Finding("dangling-input", "warning", message, index)
