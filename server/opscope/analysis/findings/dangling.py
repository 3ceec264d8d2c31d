"""Operands and outputs that nothing produces."""

from collections.abc import Iterator

from opscope.analysis.findings.wording import quoted
from opscope.ir import Finding, Model


def with_readers(model: Model) -> Iterator[Finding]:
    """The reader's findings, with each missing tensor once."""
    dangling = []
    for finding in model.findings:
        if finding.code != "dangling-input":
            yield finding
        elif finding.node is None or model.nodes[finding.node].kind != "output":
            dangling.append((finding.message, finding.node))
    is_reported = bool(dangling)  # a plug-in's reader need not look for them
    for index, node in enumerate(model.nodes):
        for value in node.inputs:
            if value is not None and value.producer < 0:
                if node.kind == "output":
                    message = f"Nothing produces the output {quoted(value.name)}."
                    yield Finding("dangling-output", "error", message, index)
                elif not is_reported:
                    dangling.append((f"Nothing produces {quoted(value.name)}.", index))
    seen = set()
    for message, reader in dangling:
        key = message, None if reader is None else model.nodes[reader].graph
        if key not in seen:
            seen.add(key)
            yield Finding("dangling-input", "error", message, reader)
