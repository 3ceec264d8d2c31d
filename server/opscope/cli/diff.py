"""`opscope diff`."""

from contextlib import nullcontext
from typing import TYPE_CHECKING, Any

import click

from opscope.cli import run, terminal
from opscope.cli.analysed import MODEL, Named, dim_option, json_option
from opscope.cli.options import settings_from, with_flags
from opscope.ir import ReadError, input_shapes
from opscope.ir.collector import collector_off
from opscope.ir.original import Original
from opscope.pipeline.comparing import compare
from opscope.pipeline.load import load_original
from opscope.pipeline.locating import locate
from opscope.pipeline.runs.messages import ATOL, RTOL
from opscope.settings import RunSettings

if TYPE_CHECKING:
    from opscope.bundle.documents.diff_schema import DiffDocument

_STATUSES = {"same": 0, "different": 1, "unknown": 3}
_TOLERANCE = click.FloatRange(0, 1e30)


@with_flags(RunSettings)
@click.command()
@click.argument("a", type=MODEL)
@click.argument("b", type=MODEL)
@json_option
@click.option("--markdown", is_flag=True, help="Write Markdown, for a pull request.")
@click.option("--structure-only", is_flag=True, help="Leave out names and the values of learned weights.")
@dim_option
@click.option(
    "--run", "runs", is_flag=True, help="Also run both, and find the operators that change the outputs."
)
@run.inputs_option
@run.seed_option
@click.option(
    "--rtol",
    type=_TOLERANCE,
    metavar="N",
    help=f"An output agrees up to this relative error. [default: {RTOL:g}]",
)
@click.option(
    "--atol",
    type=_TOLERANCE,
    metavar="N",
    help=f"It also agrees if no element is off by more. [default: {ATOL:g}]",
)
def diff(
    a: Named,
    b: Named,
    as_json: bool,
    markdown: bool,
    structure_only: bool,
    dims: dict[str, int],
    runs: bool,
    inputs: tuple[str, ...],
    seed: int | None,
    rtol: float | None,
    atol: float | None,
    **flags: Any,
) -> int:
    """List what changed from model A to model B.

    The exit status is 0 if they are the same, 1 if they differ, and 3 if not all could be compared.
    With --run, that is said of their outputs alone.
    """
    if as_json and markdown:
        raise click.UsageError("give either --json or --markdown")
    for flag, value in {"--inputs": inputs or None, "--seed": seed, "--rtol": rtol, "--atol": atol}.items():
        if value is not None and not runs:
            raise click.UsageError(f"{flag} needs --run")
        if value != value:
            raise click.UsageError(f"{flag} must be a number")
    settings = settings_from(RunSettings, flags)
    # Two versions of a model often have the same file name, so messages give the whole path.
    originals = [locate(path, settings.limits, str(path)) for path in (a, b)]
    tolerances = RTOL if rtol is None else rtol, ATOL if atol is None else atol
    asked = run.asked(inputs, dims, seed)
    # The models run in their own process, while this one compares their files.
    with run.comparing(originals, asked, *tolerances, settings) if runs else nullcontext() as finish:
        document = _structural(originals, dims, structure_only)
        numbers = finish and finish()

    from opscope.cli import diff_text, run_text

    if as_json:
        terminal.write_json({**document, "run": numbers} if numbers else document)
    else:
        lines = list((diff_text.markdown if markdown else diff_text.text)((str(a), str(b)), document))
        if numbers:
            told = [terminal.printable(line) for line in run_text.of_diff(numbers)]
            lines += diff_text._block("text", told) if markdown else ["", *told]
        terminal.write_lines(lines)
    return _STATUSES[(numbers or document)["verdict"]]


def _structural(originals: list[Original], dims: dict[str, int], structure_only: bool) -> "DiffDocument":
    from opscope import analysis
    from opscope.bundle.documents import diff_json

    a, b = (original.name for original in originals)
    try:
        models = [load_original(original, dims) for original in originals]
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
            return diff_json.document(compare(models[0], models[1], structure_only))
    except (ReadError, click.ClickException):
        raise
    except Exception as error:  # a traceback's exit status would read as "they differ"
        raise click.ClickException(terminal.printable(f"{a} and {b}: comparing failed: {error!r}")) from error
