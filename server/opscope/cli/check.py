"""`opscope check`."""

from collections import Counter
from typing import Any

import click

from opscope.cli import terminal
from opscope.cli.analysed import MODEL, Named, analyse, dim_option, json_option, original_of, read
from opscope.cli.options import with_flags
from opscope.ir import Finding, Model, node_id
from opscope.settings import ReadSettings

_FOUND = 1
_MAX_NAME = 100
_NOUNS = {"error": "error", "warning": "warning", "info": "note"}


@with_flags(ReadSettings)
@click.command()
@click.argument("path", type=MODEL)
@json_option
@dim_option
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
def check(path: Named, as_json: bool, dims: dict[str, int], strict: bool, **flags: Any) -> int:
    """List what is wrong with the model at PATH. The exit status is 1 if there is an error."""
    from opscope import analysis
    from opscope.pipeline import scan

    original = original_of(path, flags)
    model, structure = read(path, original, dims)
    analysed = analyse(path, model, structure, dims)
    analysed = analysis.with_values(analysed, scan.of_loaded(model, original))
    counts = Counter[str](finding.severity for finding in analysed.findings)
    if as_json:
        from opscope.bundle.documents import reports

        terminal.write_json(reports.check(model, analysed))
    else:
        lines = [_line(model, finding) for finding in analysed.findings]
        tally = ", ".join(
            f"{counts[severity]:,} {noun}{'s' * (counts[severity] != 1)}" for severity, noun in _NOUNS.items()
        )
        terminal.write_lines([*lines, f"{path}: {tally if lines else 'no findings'}"])
    return _FOUND if counts["error"] or (strict and counts["warning"]) else 0


def _line(model: Model, finding: Finding) -> str:
    place = ""
    if finding.node is not None:
        node = model.nodes[finding.node]
        words = node_id(node), node.op or node.kind, node.name
        place = " at " + " ".join(terminal.shortened(word, _MAX_NAME) for word in words if word)
    return f"{finding.severity} [{finding.code}]{place}: {finding.message}"
