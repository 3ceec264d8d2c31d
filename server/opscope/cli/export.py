"""`opscope export`."""

import sys
import warnings
from functools import cached_property
from pathlib import Path
from typing import Any, get_args

import click

from opscope.cli import cut
from opscope.cli.analysed import MODEL, Named, dim_option, original_of, read
from opscope.cli.options import with_flags
from opscope.cli.terminal import printable
from opscope.export.request import (
    FIGURES,
    Colour,
    Direction,
    ExportError,
    ExportWarning,
    Format,
    Request,
    Theme,
    ratio,
)
from opscope.settings import ReadSettings

_VIEWS = (*FIGURES, "html")


def _depth(_context: click.Context, _option: click.Parameter, given: str | None) -> int | None:
    if given is None:
        return None
    if given.lower() == "all":
        return sys.maxsize
    if not (given.isascii() and given.isdigit() and len(given) < 19):
        raise click.BadParameter(f"{given!r} is neither a whole number nor 'all'")
    return int(given)


def _fit(_context: click.Context, _option: click.Parameter, given: str | None) -> float | None:
    try:
        return None if given is None else ratio(given)
    except ExportError as error:
        raise click.BadParameter(str(error)) from error


def _choice(names: object) -> click.Choice[str]:
    return click.Choice(get_args(names), case_sensitive=False)


class _Targets(click.Choice[str]):
    """Also the formats that can be cut, whose records are imported only when they are asked for."""

    def __init__(self) -> None:
        self.case_sensitive = False

    @cached_property
    def choices(self) -> tuple[str, ...]:  # type: ignore[override]
        from opscope import formats

        return (*get_args(Format), *(format.name for format in formats.built_in() if format.cutter))


@with_flags(ReadSettings)
@click.command()
@click.argument("path", type=MODEL)
@click.option("--to", required=True, type=_Targets(), help="What to write.")
@click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path, readable=False),
    help="Where to write it. [default: standard output]",
)
@click.option("--scope", metavar="NAME", help="Only this scope or graph, such as encoder/layer.0.")
@cut.between_option
@click.option(
    "--depth",
    metavar="N|all",
    callback=_depth,
    help="How many levels of scopes are open. [default: as the viewer first shows them]",
)
@click.option("--unroll", is_flag=True, help="Draw every member of an open repeat, not only the first.")
@click.option("--theme", type=_choice(Theme), help="[default: light; a page follows its reader's system]")
@click.option("--color-by", type=_choice(Colour), help="What the colours show. [default: op]")
@click.option("--direction", type=_choice(Direction), help="Which way the data flows. [default: down]")
@click.option("--fit", metavar="W:H", callback=_fit, help="Fold a figure to fill this shape, such as 16:9.")
@dim_option
def export(
    path: Named,
    to: Format,
    output: Path | None,
    scope: str | None,
    between: tuple[str, str] | None,
    depth: int | None,
    unroll: bool,
    theme: Theme | None,
    color_by: Colour | None,
    direction: Direction | None,
    fit: float | None,
    dims: dict[str, int],
    **flags: Any,
) -> None:
    """Write the model at PATH as a figure, a page, a layer table or JSON, or part of it as a model."""
    for_views: dict[str, object] = {
        "--depth": depth,
        "--unroll": unroll or None,
        "--theme": theme,
        "--color-by": color_by,
        "--direction": direction,
    }
    unfit = {} if to in _VIEWS else for_views | ({"--scope": scope} if to == "json" else {})
    is_cut = to not in get_args(Format)
    unfit |= {} if is_cut else {"--between": between}
    unfit |= {} if to in FIGURES else {"--fit": fit}
    if given := [flag for flag, value in unfit.items() if value is not None]:
        raise click.UsageError(f"{given[0]} does not apply to --to {to}")
    if str(output) == "-":
        output = None
    if output and output.exists() and isinstance(path, Path) and path.exists() and output.samefile(path):
        raise click.UsageError(f"{output}: this is the model itself; choose another file to write")
    if to in ("png", "pdf") and not output and sys.stdout.isatty():
        raise click.UsageError(f"a terminal cannot show a {to.upper()}; name a file with -o")
    if is_cut:
        cut.export(path, to, cut.selection(scope, between), dims, output, flags)
        return

    from opscope.export import files

    request = Request(
        to=to,
        dims=dims,
        scope=scope,
        depth=depth,
        unroll=unroll,
        theme=theme,
        colour=color_by or "op",
        direction=direction or "down",
        fit=fit,
    )
    original = original_of(path, flags)
    model, structure = read(path, original, dims)
    try:
        with warnings.catch_warnings(record=True, action="ignore") as flaws:
            warnings.simplefilter("always", ExportWarning)
            content = files.render(original.name, model, structure, request)
    except ExportError as error:
        raise click.ClickException(printable(f"{path}: {error}")) from error
    _write(content, output)
    for flaw in flaws:
        click.echo(printable(f"opscope: {path}: {flaw.message}"), err=True)


def _write(content: bytes, output: Path | None) -> None:
    try:
        if output:
            output.write_bytes(content)
        else:
            sys.stdout.buffer.write(content)
            sys.stdout.buffer.flush()
    except BrokenPipeError:
        raise  # the reader, such as `head`, has had enough; click ends quietly
    except OSError as error:
        place = output or "standard output"
        raise click.ClickException(f"{place}: cannot be written: {error.strerror}") from error
