"""The weights that an .h5 file lists, and the layers that they belong to."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from opscope.formats.keras.layer_weights import Shape
from opscope.formats.keras.layers import Layer
from opscope.ir import ReadError, TensorType, Weight
from opscope.parsing.assembly import quoted

if TYPE_CHECKING:  # with it comes h5py
    from opscope.formats.keras.hdf5 import Contents

Expected = list[tuple[str, Shape | None] | None]  # by slot; None is one that the layer lacks

TOP_LEVEL = "top_level_model_weights"
_MOST_PARTS = 32  # of a name, among which a layer's is looked for
_MOST_SKIPPED = 16


class Saved(NamedTuple):
    name: str  # as Keras lists it, such as `encoder/dense/kernel`
    type: TensorType
    weight: Weight


def by_group(contents: "Contents") -> dict[str, list[Saved]]:
    """The file has a group for each layer of the outermost model."""
    top = "model_weights" if "model_weights" in contents.groups else ""
    found: dict[str, list[Saved]] = {}
    for layer in dict.fromkeys([*contents.groups[top].get("layer_names", ()), TOP_LEVEL]):
        group, found[layer] = _joined(top, layer), []
        for name in contents.groups.get(group, {}).get("weight_names", ()):
            if (dataset := contents.datasets.get(_joined(group, name))) is None:
                raise ReadError(f"it lists the weight {quoted(name)}, but does not hold it")
            found[layer].append(Saved(re.sub(r":\d+$", "", name), dataset.type, dataset.weight))
    return found


def _joined(group: str, name: str) -> str:
    return "/".join(filter(None, f"{group}/{name}".split("/")))


class SavedWeights:
    def __init__(self, root: Layer, groups: dict[str, list[Saved]]) -> None:
        self._own: dict[Layer, list[Saved]] = defaultdict(list)
        self._unclaimed = dict(groups)  # by group
        for layer in root.layers:
            listed = self._unclaimed.pop(layer.name, [])
            if layer.record.is_model:
                self._unclaimed[layer.name] = self._share_out(layer, listed)
            else:
                self._own[layer] = listed

    def _share_out(self, model: Layer, listed: list[Saved]) -> list[Saved]:
        """A nested model lists its layers' weights together. Each name has its layer's whole name in it."""
        leaves = defaultdict(list)
        for leaf in _leaves(model):
            leaves[leaf.name].append(leaf)
        left = []
        for saved in listed:
            parts = saved.name.split("/")[-_MOST_PARTS:-1]
            spans = ((first, end) for first in range(len(parts)) for end in range(len(parts), first, -1))
            names = ("/".join(parts[first:end]) for first, end in spans)
            if name := next(filter(leaves.__contains__, names), None):
                self._own[max(leaves[name], key=lambda leaf: len({*_outer_names(leaf)} & {*parts}))].append(
                    saved
                )
            else:
                left.append(saved)
        return left

    def in_slots(self, layer: Layer, expected: Expected) -> tuple[list[Saved | None], list[Saved]]:
        """Those that the configuration expects, in their slots and under its names, and any others."""
        own = self._own.pop(layer, [])
        # A layer that was renamed has weights with its old name, in their order.
        pool = own or self._unclaimed.get([layer.name, *_outer_names(layer)][-1], [])
        slots: list[Saved | None] = []
        for wanted in expected:
            fitting = (
                at for at, each in enumerate(pool[:_MOST_SKIPPED]) if wanted and _fits(each, wanted[1])
            )
            at = next(fitting, None)
            slots.append(pool.pop(at)._replace(name=wanted[0]) if wanted and at is not None else None)
        return slots, [each._replace(name=each.name.rpartition(f"{layer.name}/")[2]) for each in own]

    def unclaimed(self) -> Iterator[Saved]:
        return (saved for listed in self._unclaimed.values() for saved in listed)


def _fits(saved: Saved, shape: Shape | None) -> bool:
    own = saved.type.shape or ()
    if shape is None:
        return True
    return len(own) == len(shape) and all(
        a == b or not isinstance(b, int) for a, b in zip(own, shape, strict=True)
    )


def _leaves(model: Layer) -> Iterator[Layer]:
    for layer in model.layers:
        yield from _leaves(layer) if layer.record.is_model else [layer]


def _outer_names(layer: Layer) -> Iterator[str]:
    """Of the nested models around it, from the inside out."""
    outer = layer.parent
    while outer and outer.parent:
        yield outer.name
        outer = outer.parent
