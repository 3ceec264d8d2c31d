"""`opscope summary`."""

from typing import Any

import click

from opscope.cli import terminal
from opscope.cli.analysed import MODEL, Named, analyse, dim_option, json_option, original_of, read
from opscope.cli.options import with_flags
from opscope.settings import ReadSettings


@with_flags(ReadSettings)
@click.command()
@click.argument("path", type=MODEL)
@json_option
@dim_option
def summary(path: Named, as_json: bool, dims: dict[str, int], **flags: Any) -> None:
    """Show the inputs, outputs, memory and costs of the model at PATH."""
    model, structure = read(path, original_of(path, flags), dims)
    analysed = analyse(path, model, structure, dims)

    from opscope.bundle.documents import reports
    from opscope.cli import summary_text

    document = reports.summary(model, structure, analysed)
    if as_json:
        terminal.write_json(document)
    else:
        terminal.write_lines(summary_text.lines(str(path), document, analysed.dims))
