"""What the commands that analyse a model share: `--dim` and `--input-shape`, and reading with them."""

from __future__ import annotations

import functools
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from opscope.cli.options import settings_from
from opscope.cli.terminal import printable
from opscope.hub import ids
from opscope.ir import input_shapes
from opscope.ir.original import Original
from opscope.pipeline.locating import locate
from opscope.settings import ReadSettings

if TYPE_CHECKING:
    from collections.abc import Callable, Mapping

    from opscope.analysis import Analysis
    from opscope.ir import Model
    from opscope.structure import Structure

_MAX_LISTED = 20

Named = Path | ids.ModelId


class _PathOrId(click.Path):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return ids.parse(value) if ids.is_id(str(value)) else super().convert(value, param, ctx)


MODEL = _PathOrId(path_type=Path, readable=False)


def _sizes(_context: click.Context, _option: click.Parameter, given: tuple[str, ...]) -> dict[str, int]:
    sizes: dict[str, int] = {}
    for text in given:
        name, _, size = (part.strip() for part in text.rpartition("="))
        if not name or not re.fullmatch("[0-9]{1,18}", size):
            raise click.BadParameter(f"{text!r} is not a name and a whole number, such as batch=8")
        if sizes.setdefault(name, int(size)) != int(size):
            raise click.BadParameter(f"{name!r} is given two sizes")
    return sizes


def _shapes(_context: click.Context, _option: click.Parameter, given: tuple[str, ...]) -> dict[str, int]:
    shapes: dict[str, input_shapes.Shape] = {}
    for text in given:
        try:
            name, shape = input_shapes.parse(text)
        except ValueError as error:
            raise click.BadParameter(str(error)) from None
        if shapes.setdefault(name, shape) != shape:
            raise click.BadParameter(f"{name!r} is given two shapes")
    return input_shapes.as_dims(shapes)


_dim = click.option(
    "--dim",
    "dims",
    multiple=True,
    metavar="NAME=N",
    callback=_sizes,
    help="Give a symbolic dimension a size. Repeat it for each.",
)
_input_shape = click.option(
    "--input-shape",
    "shapes",
    multiple=True,
    metavar="NAME=N,N,…",
    callback=_shapes,
    help="Give an input a shape, such as x=1,3,224,224. Repeat it for each.",
)


def dim_option(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds both options. The command gets their sizes together, as `dims`."""

    @functools.wraps(command)
    def with_sizes(*, dims: dict[str, int], shapes: dict[str, int], **others: Any) -> Any:
        return command(dims=dims | shapes, **others)

    return _dim(_input_shape(with_sizes))


json_option = click.option("--json", "as_json", is_flag=True, help="Write JSON.")


def original_of(path: Named, flags: Mapping[str, Any]) -> Original:
    return locate(path, settings_from(ReadSettings, flags).limits)


def read(path: Named, original: Original, dims: Mapping[str, int]) -> tuple[Model, Structure]:
    """Refuses a name in `dims` that the model lacks, since a misspelt one would silently do nothing."""
    from opscope import analysis, loading, structure

    model = loading.read(original.path, name=original.name, limits=original.limits)
    if dims and (refusal := analysis.Given(model, dims).refusal()):
        raise click.UsageError(printable(f"{path}: --input-shape: {refusal}"))
    symbols = analysis.symbols(model, dims) if dims else []
    if unknown := [name for name in input_shapes.split(dims)[0] if name not in symbols]:
        listed = ", ".join(symbols[:_MAX_LISTED]) + (", …" if len(symbols) > _MAX_LISTED else "")
        others = f"its symbols are {listed}" if symbols else "it has no symbolic dimensions"
        raise click.UsageError(printable(f"{path}: --dim {unknown[0]}: no such dimension; {others}"))
    return model, structure.build(model)


def analyse(path: Named, model: Model, structure: Structure, dims: Mapping[str, int]) -> Analysis:
    from opscope import analysis

    try:
        return analysis.run(model, structure, dims)
    except Exception as error:  # a traceback's exit status would read as "check found an error"
        raise click.ClickException(printable(f"{path}: analysis failed: {error!r}")) from error
