"""What the commands that analyse a model share: `--dim`, and reading with it."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

import click

from opscope.cli.options import settings_from
from opscope.cli.terminal import printable
from opscope.settings import ReadSettings

if TYPE_CHECKING:
    from collections.abc import Mapping
    from pathlib import Path

    from opscope.analysis import Analysis
    from opscope.ir import Model
    from opscope.structure import Structure

_MAX_LISTED = 20


def _sizes(_context: click.Context, _option: click.Parameter, given: tuple[str, ...]) -> dict[str, int]:
    sizes: dict[str, int] = {}
    for text in given:
        name, _, size = (part.strip() for part in text.rpartition("="))
        if not name or not re.fullmatch("[0-9]{1,18}", size):
            raise click.BadParameter(f"{text!r} is not a name and a whole number, such as batch=8")
        if sizes.setdefault(name, int(size)) != int(size):
            raise click.BadParameter(f"{name!r} is given two sizes")
    return sizes


dim_option = click.option(
    "--dim",
    "dims",
    multiple=True,
    metavar="NAME=N",
    callback=_sizes,
    help="Give a symbolic dimension a size. Repeat it for each.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Write JSON.")


def read(path: Path, dims: Mapping[str, int], flags: Mapping[str, Any]) -> tuple[Model, Structure]:
    """Refuses a name in `dims` that the model lacks, since a misspelt one would silently do nothing."""
    limits = settings_from(ReadSettings, flags).limits

    from opscope import analysis, loading, structure

    model = loading.read(path, limits=limits)
    symbols = analysis.symbols(model, dims) if dims else []
    if unknown := [name for name in dims if name not in symbols]:
        listed = ", ".join(symbols[:_MAX_LISTED]) + (", …" if len(symbols) > _MAX_LISTED else "")
        others = f"its symbols are {listed}" if symbols else "it has no symbolic dimensions"
        raise click.UsageError(printable(f"{path}: --dim {unknown[0]}: no such dimension; {others}"))
    return model, structure.build(model)


def analyse(path: Path, model: Model, structure: Structure, dims: Mapping[str, int]) -> Analysis:
    from opscope import analysis

    try:
        return analysis.run(model, structure, dims)
    except Exception as error:  # a traceback's exit status would read as "check found an error"
        raise click.ClickException(printable(f"{path}: analysis failed: {error!r}")) from error
