"""`opscope weights`."""

from __future__ import annotations

import os
import secrets
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from opscope.cli import terminal, weights_table
from opscope.cli.analysed import MODEL, Named, json_option, original_of
from opscope.cli.options import with_flags
from opscope.settings import ReadSettings

if TYPE_CHECKING:
    from collections.abc import Sequence

    from opscope.bundle.page_types import WeightSummary
    from opscope.ir.stored import StoredTensor


@with_flags(ReadSettings)
@click.command()
@click.argument("path", type=MODEL)
@click.argument("name", required=False)
@json_option
@click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path, readable=False),
    help="Write the values to this .npy file.",
)
@click.option(
    "--sort",
    type=click.Choice(weights_table.ORDERS),
    help="Order the list by this, the most extreme first. The default is the file's order.",
)
@click.option("--no-values", is_flag=True, help="List only names and types, which reads no values.")
def weights(
    path: Named,
    name: str | None,
    as_json: bool,
    output: Path | None,
    sort: str | None,
    no_values: bool,
    **flags: Any,
) -> None:
    """List the weights of the model at PATH with their statistics, or show the one with this NAME or id."""
    if name is not None and (sort or no_values):
        raise click.UsageError("--sort and --no-values are for the list, and do not go with a NAME")
    if no_values and sort not in (None, "name", "count"):
        raise click.UsageError(f"--sort {sort} needs the values, and does not go with --no-values")
    if output and (name is None or as_json):
        raise click.UsageError("--output needs a weight's NAME, and does not go with --json")
    if output and output.suffix.lower() != ".npy":  # which also keeps the model's own files safe
        raise click.UsageError(f"{output}: the name of the file to write must end in .npy")
    original = original_of(path, flags)

    from opscope.loading.opened import open_original
    from opscope.pipeline import weights as stored

    with open_original(original) as opened:
        if name is None:
            rows = weights_table.ordered(stored.listed(opened, with_values=not no_values), sort)
            if as_json:
                terminal.write_json({"weights": rows})
            else:
                terminal.write_lines(weights_table.lines(rows))
            return
        value = stored.named(opened.model, name, original.name)
        if output:
            _save(opened.tensor(value), output, original.limits.max_inflated_bytes)
        elif as_json:
            terminal.write_json(stored.summary(opened, value))
        else:
            terminal.write_lines(_lines(stored.summary(opened, value)))


def _save(tensor: StoredTensor, output: Path, most_bytes: int) -> None:
    """A file that is there already stays until the new one is whole."""
    from opscope.pipeline.weights import write_npy

    target = Path(os.path.realpath(output))
    unfinished = target.with_name(f".opscope-{secrets.token_hex(8)}")
    try:
        file = unfinished.open("xb")
        try:
            with file:
                write_npy(tensor, file, most_bytes)
            unfinished.replace(target)
        finally:
            unfinished.unlink(missing_ok=True)
    except OSError as error:
        raise click.ClickException(f"{output}: cannot be written: {error.strerror}") from error


def _lines(summary: WeightSummary) -> list[str]:
    count = summary["count"]
    rows = [
        ("Name", summary["name"]),
        ("Type", f"{summary['dtype']}[{','.join(map(str, summary['shape']))}]"),
        ("First values", _some(summary["first"], count)),
        ("Minimum", _number(summary["minimum"])),
        ("Maximum", _number(summary["maximum"])),
        ("Mean", _number(summary["mean"])),
        ("Deviation", _number(summary["deviation"])),
        ("Zeros", f"{summary['zeros']:,} of {count:,} ({summary['zeros'] / (count or 1):.2%})"),
        ("NaN", f"{summary['nans']:,}"),
        ("Infinities", f"{summary['infinities']:,}"),
    ]
    if scaled := summary["quantization"]:
        rows += [
            ("Scale", _some(scaled["scales"], scaled["channels"])),
            ("Zero point", _some(scaled["zero_points"], scaled["channels"])),
            ("Axis", _number(scaled["axis"])),
            ("Real values", _some(scaled["real_first"], count)),
            ("Real minimum", _number(scaled["real_minimum"])),
            ("Real maximum", _number(scaled["real_maximum"])),
        ]
    if reason := summary["unscaled"]:
        rows.append(("Real values", f"not known: {reason}"))
    return terminal.table([row for row in rows if row[1]], "<<")


def _number(value: float | str | None) -> str:
    return "" if value is None else f"{value:.6g}" if isinstance(value, float) else str(value)


def _some(values: Sequence[float | str], total: int, most: int = 8) -> str:
    return ", ".join(map(_number, values[:most])) + (", ..." if total > most else "")
