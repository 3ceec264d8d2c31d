"""Which learned weight of one model is which of the other, where that is certain."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from opscope.analysis.diff.pairs import Matching, Pairs
from opscope.analysis.diff.side import Side, element_count
from opscope.ir import Dim, Value, dtypes
from opscope.ir.tensors import Published, View

_OLD_NAMES = {"gamma": "weight", "beta": "bias"}  # of norms
_EXPERT = re.compile(r"(?<=\.experts\.)\d+(?=\.)")


class WeightPair(NamedTuple):
    """A side has several nodes only where the other holds them stacked in one."""

    a: tuple[int, ...]
    b: tuple[int, ...]
    # If one side was converted from the other's form: how, and whether that side is `b`.
    conversion: Published | None = None
    is_b_converted: bool = False


def learned(side: Side) -> list[int]:
    """Not settings, buffers or the scales of other weights."""
    return [index for index, is_stored in enumerate(side.stored) if is_stored and _is_learned(side, index)]


def by_matching(matching: Matching, weights: list[int]) -> list[WeightPair]:
    a, b = matching.a, matching.b
    partners = ((x, y) for y in weights if (x := matching.in_a[y]) >= 0 and a.nodes[x].outputs)
    return [WeightPair((x,), (y,)) for x, y in partners if _shape(a, x) == _shape(b, y)]


def by_name(a: Side, b: Side) -> tuple[list[WeightPair], Pairs]:
    """Also gives the nodes that are each other's counterparts, whatever their shapes."""
    left, right = _without_prefix(_named(a), _named(b))
    pairs: list[WeightPair] = []
    nodes: Pairs = []
    for name, ys in right.items():
        xs = left.get(name, [])
        pairs += _alike(a, xs, b, ys)
        nodes += [(xs[0], ys[0])] if len(xs) == len(ys) == 1 else []
    alike = {(pair.a, pair.b) for pair in pairs}
    converted = [WeightPair(xs, (y,), how, True) for y, xs, how in _converted(b, right, a, left)]
    converted += (WeightPair((x,), ys, how) for x, ys, how in _converted(a, left, b, right))
    pairs += (pair for pair in converted if (pair.a, pair.b) not in alike)
    alone = ((pair.a[0], pair.b[0]) for pair in pairs if not pair.conversion)
    return pairs, list(dict.fromkeys([*nodes, *alone]))


def _is_learned(side: Side, index: int) -> bool:
    outputs = side.nodes[index].outputs
    if not outputs or not (data := outputs[0].data) or data.purpose in ("fixed", "scale"):
        return False
    if data.purpose == "parameter":
        return True
    dtype, readers = outputs[0].type.dtype or "", side.readers[index]
    is_numbers = "float" in dtype or (dtypes.is_quantized(dtype) and (dtypes.bits(dtype) or 0) <= 8)
    is_scale = any(
        slot and side.format.meaning(side.nodes[reader]).category == "quantization"
        for slot, reader, _ in readers
    )
    return is_numbers and bool(outputs[0].type.shape) and not is_scale


def _value(side: Side, index: int) -> Value:
    return side.nodes[index].outputs[0]


def _shape(side: Side, index: int) -> tuple[Dim, ...] | None:
    return _value(side, index).type.shape


def _conversion(side: Side, index: int) -> Published | None:
    """None if the tensor is laid out as it was published."""
    data = _value(side, index).data
    source = data.published if data else None
    return source if source and (source.view or source.shift or "*" in source.name) else None


def _named(side: Side) -> dict[str, list[int]]:
    found = defaultdict(list)
    for index in learned(side):
        value = _value(side, index)
        name = value.data.published.name if value.data and value.data.published else value.name
        stem, dot, last = name.rpartition(".")
        found[stem + dot + _OLD_NAMES.get(last, last)].append(index)
    return found


def _without_prefix(*sides: dict[str, list[int]]) -> list[dict[str, list[int]]]:
    """A model with a head, or one saved in training, has one more name in front: `model.`, `module.`."""
    found = list(sides)
    for number in (0, 1, 0, 1):
        own, other = found[number], {_EXPERT.sub("*", name) for name in found[1 - number]}
        shorter = defaultdict(list)
        for name in own:
            rest = name.partition(".")[2]
            if _EXPERT.sub("*", name) not in other and _EXPERT.sub("*", rest) in other and rest not in own:
                shorter[rest].append(name)
        renamed = {names[0]: rest for rest, names in shorter.items() if len(names) == 1}
        found[number] = {renamed.get(name, name): nodes for name, nodes in own.items()}
    return found


def _alike(a: Side, xs: list[int], b: Side, ys: list[int]) -> Iterator[WeightPair]:
    """Several have one name if they were cut from one tensor."""

    def by_form(side: Side, nodes: list[int]) -> dict[object, int]:
        forms = defaultdict(list)
        for index in nodes:
            how = _conversion(side, index)
            forms[_shape(side, index), how and (how.view, how.shift)].append(index)
        return {form: nodes[0] for form, nodes in forms.items() if len(nodes) == 1}

    left = by_form(a, xs)
    return (WeightPair((left[form],), (y,)) for form, y in by_form(b, ys).items() if form in left)


def _converted(
    side: Side, named: dict[str, list[int]], other: Side, sources: dict[str, list[int]]
) -> Iterator[tuple[int, tuple[int, ...], Published]]:
    """Each converted tensor of `side`, with the tensors of `other` that it was made from."""
    for name, nodes in named.items():
        for index in nodes:
            if (how := _conversion(side, index)) is None:
                continue
            if how.view and math.prod(how.view.sizes) != element_count(_value(side, index).type):
                continue  # its file's settings do not fit it
            count, shape = (how.shape[0], how.shape[1:]) if "*" in name and how.shape else (1, how.shape)
            if not 0 < count <= len(sources) or 0 in how.shape:
                continue
            parts = [sources.get(name.replace("*", str(number)), []) for number in range(count)]
            if all(
                len(p) == 1 and _shape(other, p[0]) == shape and not _conversion(other, p[0]) for p in parts
            ):
                yield index, tuple(part[0] for part in parts), how
            elif len(parts) == len(parts[0]) == 1 and (
                view := _rebased(how, _conversion(other, parts[0][0]))
            ):
                yield index, (parts[0][0],), replace(how, view=view)


def _rebased(own: Published, other: Published | None) -> View | None:
    """The view of `own` into `other`, if that is the same source with its axes in another order."""
    if not (own.view and other and other.view) or other.shift or own.shape != other.shape:
        return None
    if len(other.view.sizes) != len(own.shape) or math.prod(other.view.sizes) != math.prod(own.shape):
        return None
    sizes = other.view.sizes
    steps = sorted(
        (stride, math.prod(sizes[at + 1 :])) for at, stride in enumerate(other.view.strides) if sizes[at] > 1
    )

    def moved(distance: int) -> int:
        found = 0
        for before, after in reversed(steps):
            found, distance = found + distance // before * after, distance % before
        return found

    return View(moved(own.view.offset), own.view.sizes, tuple(map(moved, own.view.strides)))
