"""`opscope export`."""

import sys
from pathlib import Path
from typing import Any

import click
import msgspec

from opscope.cli.analysed import dim_option, read
from opscope.cli.options import with_flags
from opscope.settings import ReadSettings


@with_flags(ReadSettings)
@click.command()
@click.argument("path", type=click.Path(path_type=Path, readable=False))
@click.option(
    "--to",
    required=True,
    type=click.Choice(["json"], case_sensitive=False),
    expose_value=False,
    help="What to write.",
)
@click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path, readable=False),
    help="Where to write it. [default: standard output]",
)
@dim_option
def export(path: Path, output: Path | None, dims: dict[str, int], **flags: Any) -> None:
    """Write the graph of the model at PATH."""
    if output and output.exists() and path.exists() and output.samefile(path):
        raise click.UsageError(f"{output}: this is the model itself; choose another file to write")

    from opscope.bundle import graph_json

    model, structure = read(path, dims, flags)
    text = msgspec.json.encode(graph_json.to_dict(model, structure, dims)) + b"\n"
    to_file = output and str(output) != "-"
    try:
        if output and to_file:
            output.write_bytes(text)
        else:
            sys.stdout.buffer.write(text)
            sys.stdout.buffer.flush()
    except BrokenPipeError:
        raise  # the reader, such as `head`, has had enough; click ends quietly
    except OSError as error:
        place = output if to_file else "standard output"
        raise click.ClickException(f"{place}: cannot be written: {error.strerror}") from error
