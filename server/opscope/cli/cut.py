"""`opscope export --to` a model's own format."""

import shutil
import sys
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click

from opscope.cli.analysed import Named, original_of
from opscope.cli.terminal import printable
from opscope.export.request import ExportError, Selection

between_option = click.option(
    "--between", nargs=2, metavar="FROM TO", help="Only the paths from one node to another, by name or id."
)


def selection(scope: str | None, between: tuple[str, str] | None) -> Selection:
    if scope is not None and between:
        raise click.UsageError("give either --scope or --between")
    return Selection(scope, between or None)


def export(
    path: Named,
    to: str,
    part: Selection,
    dims: Mapping[str, int],
    output: Path | None,
    flags: Mapping[str, Any],
) -> None:
    if not output and sys.stdout.isatty():
        raise click.UsageError("a terminal cannot show a model; name a file with -o")
    original = original_of(path, flags)

    from opscope.export import cut
    from opscope.loading.opened import open_original
    from opscope.running import sizes

    try:
        with open_original(original) as opened, TemporaryDirectory(prefix="opscope-") as work:
            if dims and (mistake := sizes.mistake([opened.model], dims)):
                raise ExportError(mistake)
            written = cut.write(opened, part, dims, output or Path(work, "model"), to)
            if len(written) > 1 and not output:
                raise ExportError("its weights need a file of their own; name the model's with -o")
            if not output:
                with written[0].open("rb") as file:
                    shutil.copyfileobj(file, sys.stdout.buffer)
                sys.stdout.buffer.flush()
    except ExportError as error:
        raise click.ClickException(printable(f"{path}: {error}")) from error
    except BrokenPipeError:
        raise  # click ends quietly
    except OSError as error:
        place = output or "standard output"
        raise click.ClickException(f"{place}: cannot be written: {error.strerror}") from error
    for beside in written[1:]:
        click.echo(printable(f"opscope: its weights are in {beside}; keep the two together"), err=True)
