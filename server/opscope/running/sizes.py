"""Sizes for the inputs' symbols: those that were asked for, those of given arrays, and else a guess."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from opscope import analysis
from opscope.analysis import Given
from opscope.analysis.shapes import Shapes, infer
from opscope.analysis.shapes.inputs import Inputs
from opscope.ir import Dim, Model, ReadError, Value, input_shapes
from opscope.operators.shapes import formulas
from opscope.operators.shapes.sizes import symbols_in
from opscope.parsing.assembly import quoted
from opscope.running import containers
from opscope.running.subject import Subject, Values

_LENGTHS = (16, 256, 4096, 4, 1)  # tried until the model's shapes work out
_PAST = 4  # tokens in a cache
_IMAGE_SIDE = 224


class Sizes(NamedTuple):
    dims: dict[str, int]
    guessed: list[str]
    shapes: Shapes  # with `dims` bound
    of_input: dict[Value, tuple[int, ...]]  # for those that were not given


def settle(subject: Subject, asked: Mapping[str, int], given: Values, usual: Mapping[str, int]) -> Sizes:
    """Raises ReadError."""
    tensors = {value: data for value, data in given.items() if not value.type.container}
    shapeless = {value.name: data.shape for value, data in tensors.items() if value.type.shape is None}
    shapes = input_shapes.as_dims(input_shapes.split(asked)[1] | shapeless)
    stated = Given(subject.model, input_shapes.split(asked)[0] | shapes)
    declared, asked = _declared(subject, stated), stated.dims
    bound = dict(asked)
    for value, shape in declared.items():
        for dim, size in zip(shape, tensors[value].shape, strict=False) if value in tensors else ():
            if isinstance(dim, str) and symbols_in(formulas.parse(dim, {})) == [dim]:
                if asked.get(dim, size) != size:
                    raise ReadError(
                        f"{dim} is set to {asked[dim]}, but is {size} in the given {quoted(value.name)}"
                    )
                bound.setdefault(dim, size)
    for value, shape in declared.items():
        for dim, size in zip(shape, tensors[value].shape, strict=False) if value in tensors else ():
            bound |= _solved(dim, size, bound)
    bound = {**usual, **bound}
    lacking = {value: declared.get(value) for value in subject.inputs if value not in given}
    if unknown := [value for value, shape in lacking.items() if shape is None]:
        raise ReadError(f"the input {quoted(unknown[0].name)} has no stated shape; give that, or its values")
    declared = {value: declared[value] for value in lacking}
    first = None
    tried: list[dict[str, int]] = []
    for length in _LENGTHS:
        if (dims := _guess(declared, bound, length)) in tried:
            continue
        tried.append(dims)
        of_input = {
            value: tuple(_size(value, dim, dims) for dim in shape) for value, shape in declared.items()
        }
        sizes = Sizes(
            dims, [name for name in dims if name not in bound], infer(subject.model, dims | shapes), of_input
        )
        if not any(finding.severity == "error" for finding in sizes.shapes.findings):
            return sizes
        first = first or sizes
    assert first
    return first


def mistake(models: list[Model], dims: Mapping[str, int]) -> str | None:
    """A misspelt name would silently do nothing."""
    if refusal := Given(models[0], dims).refusal():
        return f"--input-shape: {refusal}"
    symbols = sorted({name for model in models for name in analysis.symbols(model, dims)})
    if unknown := [name for name in input_shapes.split(dims)[0] if name not in symbols]:
        others = f"its symbols are {', '.join(symbols[:20])}" if symbols else "it has no symbolic dimensions"
        return f"--dim {unknown[0]}: no such dimension; {others}"
    return None


def _declared(subject: Subject, stated: Given) -> dict[Value, tuple[Dim, ...]]:
    """With the names that bind unnamed sizes. Of a container, the shape of what it holds."""
    unnamed = Inputs(stated).unnamed
    held = {
        value: tuple(f"size_{axis}" if dim == "?" else dim for axis, dim in enumerate(shape))
        for value in subject.inputs
        if (container := containers.of(value)) and (shape := container.element.shape) is not None
    }
    return held | {
        value: tuple(unnamed.get(value.producer, {}).get(axis, dim) for axis, dim in enumerate(shape))
        for value in subject.inputs
        if (shape := stated.type_of(value).shape) is not None
    }


def _solved(dim: Dim, size: int, bound: Mapping[str, int]) -> dict[str, int]:
    """The one symbol that a given size leaves open, as a mask's `past + sequence` does."""
    names = symbols_in(formulas.parse(dim, bound))
    if len(names) != 1:
        return {}

    def at(value: int) -> object:
        return formulas.parse(dim, {**bound, names[0]: value})

    start, following = at(0), at(1)
    if not isinstance(start, int) or not isinstance(following, int) or start == following:
        return {}
    value = (size - start) // (following - start)
    return {names[0]: value} if value >= 0 and at(value) == size else {}


def _size(value: Value, dim: Dim, dims: Mapping[str, int]) -> int:
    if not isinstance(size := formulas.parse(dim, dims), int):
        raise ReadError(
            f"the size {dim} of the input {quoted(value.name)} cannot be worked out; give its values"
        )
    return size


def _guess(declared: dict[Value, tuple[Dim, ...]], bound: Mapping[str, int], length: int) -> dict[str, int]:
    """By the symbol's name, and else by its place. A decoder's mask covers its past and its new tokens."""
    dims = dict(bound)
    places = [
        (name, value, axis, len(shape))
        for value, shape in declared.items()
        for axis, dim in enumerate(shape)
        for name in symbols_in(formulas.parse(dim, {}))
    ]
    past = next((name for name in [*bound, *(place[0] for place in places)] if is_past(name)), None)
    totals = []
    for name, value, axis, rank in places:
        is_image = rank == 4 and not _has(value.name, "past|cache|key|value|mask")
        if name in dims:
            continue
        if _has(name, "total"):
            totals.append(name)
        elif is_past(name):
            dims[name] = _PAST
        elif _has(name, "batch|^[nb]$") or (axis == 0 and rank > 1 and not _has(name, "seq|len|tok|time")):
            dims[name] = 1
        elif _has(name, "channel|^c$") or (
            is_image and axis == 1 and not _has(name, "height|^h$") and _is_free(declared[value][3])
        ):
            dims[name] = 3
        elif _has(name, "height|width|^[hw]$") or is_image:
            dims[name] = _IMAGE_SIDE if length == _LENGTHS[0] else min(length, 256)
        else:
            dims[name] = length
    fresh = next(
        (
            size
            for name, size in dims.items()
            if _has(name, "seq|len|tok") and not _has(name, "total|past|encoder")
        ),
        length,
    )
    total = next((size for name, size in bound.items() if _has(name, "total")), None)
    if past and past not in bound and total is not None and total >= fresh:
        dims[past] = total - fresh
    return dims | dict.fromkeys(totals, dims.get(past or "", 0) + fresh)


def _has(name: str, pattern: str) -> bool:
    return bool(re.search(pattern, name, re.IGNORECASE))


def is_past(name: str) -> bool:
    return _has(name, "past") and not _has(name, "encoder|total")


def _is_free(dim: Dim) -> bool:
    """Whether an image's last axis is not its channels."""
    return dim not in (1, 3, 4)
