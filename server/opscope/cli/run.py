"""`opscope run`, and what `opscope diff --run` shares with it."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from opscope.cli import cut, terminal
from opscope.cli.analysed import MODEL, Named, dim_option, json_option
from opscope.cli.options import settings_from, with_flags
from opscope.pipeline.locating import locate
from opscope.pipeline.runs import local
from opscope.pipeline.runs.messages import Inputs, Run, RunDiff, RunError
from opscope.pipeline.runs.process import Process
from opscope.settings import RunSettings

if TYPE_CHECKING:
    from opscope.ir.original import Original
    from opscope.running.schema import RunDocument

_QUIET_SECONDS = 1  # a run that ends sooner shows no progress
_LOG_SECONDS = 10  # between lines, where they cannot be redrawn

inputs_option = click.option(
    "--inputs",
    multiple=True,
    metavar="[NAME=]FILE",
    help="A .npz or .npy file, or the model's test data. Repeat it for several. "
    "What is not given is made from the seed.",
)
seed_option = click.option(
    "--seed",
    type=click.IntRange(0, 2**63 - 1),
    metavar="N",
    help="For the inputs that are made. [default: 0]",
)


def asked(inputs: tuple[str, ...], dims: Mapping[str, int], seed: int | None) -> Inputs:
    files = []
    for text in inputs:
        name, mark, path = text.partition("=")
        is_named = mark and not os.path.exists(text)  # noqa: PTH110 never raises
        files.append(local.input_file(path, name) if is_named else local.input_file(text))
    return Inputs(files, dict(dims), seed or 0, is_strict=True)


@contextmanager
def running() -> Iterator[Callable[[float], None]]:
    """Gives what shows progress on standard error, and turns a failed run into the command's error."""
    redraws = sys.stderr.isatty()
    due = time.monotonic() + (_QUIET_SECONDS if redraws else _LOG_SECONDS)
    is_open = False

    def show(done: float) -> None:
        nonlocal due, is_open
        if time.monotonic() >= due:
            due, is_open = time.monotonic() + (0.1 if redraws else _LOG_SECONDS), redraws
            line = f"Running: {done:4.0%} (Ctrl-C stops it)"
            click.echo(f"\r{line}" if redraws else line, err=True, nl=not redraws)

    try:
        yield show
    except RunError as error:
        raise click.ClickException(terminal.printable(str(error))) from error
    finally:
        if is_open:
            click.echo("\r\x1b[K", err=True, nl=False)


@contextmanager
def comparing(
    originals: Sequence[Original], inputs: Inputs, rtol: float, atol: float, settings: RunSettings
) -> Iterator[Callable[[], Any]]:
    """Starts a numerical diff, and gives what waits for its document."""
    with local.folder() as work, running() as progress:
        job = RunDiff((local.model_file(originals[0]), local.model_file(originals[1])), inputs, rtol, atol)
        with Process(job, local.caps_of(settings), work) as process:

            def finish() -> Any:
                process.wait(progress)
                return local.document_in(work)

            yield finish


@with_flags(RunSettings)
@click.command()
@click.argument("path", type=MODEL)
@inputs_option
@dim_option
@seed_option
@json_option
@click.option("--tensors", is_flag=True, help="List every tensor. The JSON always does.")
@click.option(
    "--save-case",
    type=click.Path(path_type=Path, readable=False),
    metavar="ZIP",
    help="Save the model with its real inputs and outputs, for a bug report.",
)
@click.option("--scope", metavar="NAME", help="With --save-case, only this scope or operator.")
@cut.between_option
def run(
    path: Named,
    inputs: tuple[str, ...],
    dims: dict[str, int],
    seed: int | None,
    as_json: bool,
    tensors: bool,
    save_case: Path | None,
    scope: str | None,
    between: tuple[str, str] | None,
    **flags: Any,
) -> int:
    """Run the model at PATH once, and say where it goes wrong.

    The exit status is 1 if NaN or infinity arises, and 2 if the model cannot be run.
    """
    settings, part = settings_from(RunSettings, flags), cut.selection(scope, between)
    if not (part.is_whole or save_case):
        raise click.UsageError("--scope and --between choose what --save-case saves")
    if save_case and save_case.suffix.lower() != ".zip":  # so it is never the model or its weights
        raise click.UsageError("--save-case writes a zip file, so its name must end in .zip")
    original = locate(path, settings.limits, str(path))
    if save_case and save_case.exists() and original.path.exists() and save_case.samefile(original.path):
        raise click.UsageError(f"{save_case}: this is the model itself; choose another file to write")
    with local.folder() as work, running() as progress:
        job = Run(local.model_file(original), asked(inputs, dims, seed), part if save_case else None)
        document: RunDocument = local.perform(job, settings, work, progress)
        try:
            if save_case:
                local.save_case(work, save_case)
        except OSError as error:
            raise click.ClickException(
                f"{save_case}: cannot be written: {error.strerror or error}"
            ) from error

    from opscope.cli import run_text

    if as_json:
        terminal.write_json(document)
    else:
        terminal.write_lines(run_text.of_run(document, tensors))
    if document["refused"]:
        raise click.ClickException(
            terminal.printable(f"{path}: {run_text.refusal(document['runtime'], document['refused'])}")
        )
    return int(
        bool(document["first_non_finite"] or any(t["nans"] or t["infinities"] for t in document["outputs"]))
    )
