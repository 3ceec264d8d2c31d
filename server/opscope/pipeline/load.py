"""`opscope.load`. The stages are imported on first use, so that `import opscope` stays cheap."""

from __future__ import annotations

import operator
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any, SupportsIndex, cast, get_args

from opscope.ir import input_shapes
from opscope.ir.original import Original
from opscope.pipeline.locating import locate

if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from pathlib import Path

    from opscope.analysis import Analysis, Scan
    from opscope.export.request import Colour, Direction, FigureFormat, Theme
    from opscope.ir import Model
    from opscope.pipeline.runs.local import Given as Inputs
    from opscope.structure.tree import Structure

    Shapes = Mapping[str, Sequence[int | None]]


class LoadedModel:
    """A model's graphs and scopes, without its weights. `opscope.load` makes one."""

    def __init__(
        self, model: Model, structure: Structure, dims: Mapping[str, int], original: Original | None = None
    ) -> None:
        self._model = model
        self._structure = structure
        self._dims = dims
        self._original = original

    def to_dict(self) -> dict[str, Any]:
        """The graph JSON, with inferred shapes, costs and findings, as a new dictionary of plain values."""
        from opscope.bundle.documents import graph_json

        return cast("dict[str, Any]", graph_json.to_dict(self._model, self._structure, self._dims))

    def summary(self) -> dict[str, Any]:
        """Inputs, outputs, and costs by scope and operator type, as `opscope summary --json` writes them."""
        from opscope.bundle.documents import reports

        return cast("dict[str, Any]", reports.summary(self._model, self._structure, self._analysis))

    def check(self) -> dict[str, Any]:
        """The findings, as `opscope check --json` writes them. The weights' values are read for it, once."""
        from opscope import analysis
        from opscope.bundle.documents import reports

        analysed = analysis.with_values(self._analysis, self._scan)
        return cast("dict[str, Any]", reports.check(self._model, analysed))

    def weight(self, name: str) -> dict[str, Any]:
        """One weight's statistics, by its name or id, as `opscope weights --json` writes them.

        Its values are read from the file now. Raises `ReadError` if there are none.
        """
        from opscope.ir.stored import NoValues
        from opscope.loading.opened import open_original
        from opscope.pipeline import weights

        if (file := self._original) is None:
            raise NoValues("this model has no file to read weights from")
        with open_original(file) as opened:
            return dict(weights.summary(opened, weights.named(opened.model, name, file.name)))

    def run(
        self,
        inputs: Inputs = None,
        *,
        seed: int = 0,
        save_case: str | PathLike[str] | None = None,
        scope: str | None = None,
        between: tuple[str, str] | None = None,
    ) -> dict[str, Any]:
        """Run it once in a process of its own, and return what `opscope run --json` writes.

        `inputs` is a file, several, or arrays by name; the rest are made from `seed`. `save_case` names a zip
        for the model, or a part of it, with its real inputs and outputs. Raises `RunError` or `ReadError`.
        """
        from opscope.pipeline.runs import python

        part = python.selection(scope, between)
        return cast("dict[str, Any]", python.run(self._original, self._dims, inputs, seed, save_case, part))

    def cut(
        self, path: str | PathLike[str], *, scope: str | None = None, between: tuple[str, str] | None = None
    ) -> list[Path]:
        """Write a scope, or every path between two nodes, as a model that runs. Returns the files written.

        Raises `ValueError` for a part that does not exist, and for a format that cannot be cut.
        """
        from opscope.pipeline.runs import python

        return python.cut(self._original, self._dims, python.selection(scope, between), path)

    def figure(
        self,
        to: FigureFormat = "svg",
        *,
        fit: str | float | None = None,
        scope: str | None = None,
        depth: int | None = None,
        direction: Direction = "down",
        theme: Theme = "light",
        color_by: Colour = "op",
    ) -> bytes:
        """A figure's file, as `opscope export` draws it. `fit` is a shape to fill, such as `"16:9"`.

        Raises `ValueError` for an option or a scope that does not exist, and for a view that is too large.
        """
        from opscope.export import files, request

        for name, given, allowed in (
            ("to", to, request.FIGURES),
            ("direction", direction, get_args(request.Direction)),
            ("theme", theme, get_args(request.Theme)),
            ("color_by", color_by, get_args(request.Colour)),
        ):
            if given not in allowed:
                raise ValueError(f"{name} must be one of {', '.join(allowed)}, not {given!r}")
        if depth is not None and operator.index(depth) < 0:
            raise ValueError(f"depth must not be negative, but is {depth}")
        wanted = request.Request(
            to=to,
            dims=dict(self._dims),
            scope=scope,
            depth=depth,
            theme=theme,
            colour=color_by,
            direction=direction,
            fit=None if fit is None else request.ratio(str(fit)),
        )
        return files.render("model", self._model, self._structure, wanted)

    @cached_property
    def _analysis(self) -> Analysis:
        from opscope import analysis

        return analysis.run(self._model, self._structure, self._dims)

    @cached_property
    def _scan(self) -> Scan:
        from opscope.analysis import Scan
        from opscope.pipeline import scan

        return scan.of_loaded(self._model, self._original) if self._original else Scan()

    def __repr__(self) -> str:
        ops = sum(node.kind == "op" for node in self._model.nodes)
        return f"<opscope.LoadedModel format={self._model.format!r} ops={ops}>"


def load(
    path: object,
    dims: Mapping[str, int] | None = None,
    *,
    shapes: Shapes | None = None,
    example: object = None,
) -> LoadedModel:
    """Read the model in a file or folder, with an `hf://` id or in memory, or raise `ReadError`.

    `dims` gives sizes to symbolic dimensions, such as `{"batch": 8}`; names that the model lacks are
    ignored. `shapes` gives inputs their shapes, such as `{"x": [1, 3, 224, 224]}`, and raises `ValueError` if
    one does not fit. `example` is what to call a model in memory with: a tuple of arguments, or a dictionary
    of them by name. Limits such as `OPSCOPE_MAX_OPERATORS` come from the environment.
    """
    loaded = load_any(path, sizes_of(dims, shapes), example)
    check_shapes(loaded._model, loaded._dims)
    return loaded


def load_any(
    model: object, sizes: Mapping[str, int], example: object, needs_values: bool = True
) -> LoadedModel:
    from opscope.settings import ReadSettings

    limits = ReadSettings().limits
    if isinstance(model, str | PathLike):
        if example is not None:
            raise TypeError(
                "example is for a model in memory; give the inputs of a file their sizes with shapes"
            )
        return load_original(locate(model, limits), sizes)

    from opscope.pipeline import live

    original, made = live.written(model, example, limits, needs_values)
    loaded = load_original(original, sizes)
    loaded._model.provenance_reason = made.reason or loaded._model.provenance_reason
    if made.shapes:
        from opscope.analysis import Given

        # What the caller states outranks the example.
        with_example = input_shapes.merged(input_shapes.as_dims(made.shapes), sizes)
        loaded._dims = sizes if Given(loaded._model, with_example).refusal() else with_example
    return loaded


def load_original(original: Original, dims: Mapping[str, int]) -> LoadedModel:
    from opscope import loading, structure

    model = loading.read(original.path, name=original.name, alone=original.alone, limits=original.limits)
    original.watch(model.named_files)
    return LoadedModel(model, structure.build(model), dims, original)


def sizes_of(dims: Mapping[str, int] | None, shapes: Shapes | None) -> dict[str, int]:
    listed = {
        name: tuple(
            None if size is None else _size(f"{name}[{axis}]", size) for axis, size in enumerate(shape)
        )
        for name, shape in (shapes or {}).items()
    }
    if any(len(shape) > input_shapes.MAX_RANK for shape in listed.values()):
        raise ValueError(f"a shape has at most {input_shapes.MAX_RANK} sizes")
    return {symbol: _size(symbol, size) for symbol, size in (dims or {}).items()} | input_shapes.as_dims(
        listed
    )


def check_shapes(model: Model, sizes: Mapping[str, int]) -> None:
    if input_shapes.split(sizes)[1]:
        from opscope.analysis import Given

        if refusal := Given(model, sizes).refusal():
            raise ValueError(f"shapes: {refusal}")


def _size(symbol: str, size: int) -> int:
    if isinstance(size, bool) or not isinstance(size, SupportsIndex):
        raise TypeError(f"dimension {symbol!r} must be an integer, not {size!r}")
    number = operator.index(size)
    if number < 0:
        raise ValueError(f"dimension {symbol!r} must not be negative, but is {number}")
    return number
