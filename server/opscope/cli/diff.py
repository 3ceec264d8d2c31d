"""`opscope diff`."""

from typing import Any

import click

from opscope.cli import terminal
from opscope.cli.analysed import MODEL, Named, dim_option, json_option
from opscope.cli.options import settings_from, with_flags
from opscope.ir import ReadError, input_shapes
from opscope.ir.collector import collector_off
from opscope.pipeline.comparing import compare
from opscope.pipeline.load import load_original
from opscope.pipeline.locating import locate
from opscope.settings import ReadSettings

_STATUSES = {"same": 0, "different": 1, "unknown": 3}


@with_flags(ReadSettings)
@click.command()
@click.argument("a", type=MODEL)
@click.argument("b", type=MODEL)
@json_option
@click.option("--markdown", is_flag=True, help="Write Markdown, for a pull request.")
@click.option("--structure-only", is_flag=True, help="Leave out names and the values of learned weights.")
@dim_option
def diff(
    a: Named,
    b: Named,
    as_json: bool,
    markdown: bool,
    structure_only: bool,
    dims: dict[str, int],
    **flags: Any,
) -> int:
    """List what changed from model A to model B.

    The exit status is 0 if they are the same, 1 if they differ, and 3 if not all could be compared.
    """
    if as_json and markdown:
        raise click.UsageError("give either --json or --markdown")
    limits = settings_from(ReadSettings, flags).limits

    from opscope import analysis
    from opscope.bundle.documents import diff_json
    from opscope.cli import diff_text

    try:
        # Two versions of a model often have the same file name, so messages give the whole path.
        models = [load_original(locate(path, limits, str(path)), dims) for path in (a, b)]
        symbols = (
            {name for model in models for name in analysis.symbols(model._model, dims)} if dims else set()
        )
        if unknown := [name for name in input_shapes.split(dims)[0] if name not in symbols]:
            raise click.UsageError(terminal.printable(f"--dim {unknown[0]}: neither {a} nor {b} has it"))
        first, second = (analysis.Given(model._model, dims) for model in models)
        if neither := [name for name in first.strangers if name in second.strangers]:
            raise click.UsageError(
                terminal.printable(f"--input-shape: neither {a} nor {b} has the input {neither[0]!r}")
            )
        for path, given in ((a, first), (b, second)):
            if given.findings:
                raise click.UsageError(
                    terminal.printable(f"{path}: --input-shape: {given.findings[0].message}")
                )
        with collector_off():
            document = diff_json.document(compare(models[0], models[1], structure_only))
    except (ReadError, click.ClickException):
        raise
    except Exception as error:  # a traceback's exit status would read as "they differ"
        raise click.ClickException(terminal.printable(f"{a} and {b}: comparing failed: {error!r}")) from error
    if as_json:
        terminal.write_json(document)
    else:
        terminal.write_lines((diff_text.markdown if markdown else diff_text.text)((str(a), str(b)), document))
    return _STATUSES[document["verdict"]]
