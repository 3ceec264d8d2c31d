"""The variables in a .keras file's HDF5 member, which Keras files by class and position, not by name."""

import re
from collections import Counter
from contextlib import suppress
from functools import cached_property
from typing import Any

from opscope.formats.common.tfjs import reading as shards
from opscope.formats.common.tfjs.shards import Sharded
from opscope.formats.keras.layers import Layer
from opscope.ir import ReadError, TensorType, Value, Weight
from opscope.ir.stored import NoValues
from opscope.parsing import values
from opscope.parsing.weights import elements
from opscope.parsing.weights.files import digest_of
from opscope.parsing.weights.reader import Reading, WeightReader

_MEMBER = "model.weights.h5"
# By the first word of a weight's name: the attribute, past or present, that holds the layer which owns it.
_OWNERS = {
    **{word: (f"{word}_layer",) for word in ("forward", "backward")},
    **{word: (f"{word}_dense", f"_{word}_dense") for word in ("query", "key", "value", "output", "gate")},
}
_WRAPPERS = ("layer", "cell")
TRAINING = ("optimizer/", "metrics/", "_compile_", "_loss_tracker/")


class Keras(WeightReader):
    absent = f"{_MEMBER} does not hold it where Keras 3 saves it"
    has_rest = True

    def find(self, value: Value, weight: Weight) -> tuple[TensorType, Reading]:
        if isinstance(weight.record, Sharded):
            return shards.find(self.files, weight.record)
        if weight.offset is not None:
            return super().find(value, weight)
        if isinstance(weight.record, str):  # a dataset of an .h5 file
            return value.type, lambda: self._repacked(weight.record)
        if not self.files.member_names():
            raise NoValues("a Keras configuration holds no values; open the .keras file")
        import h5py

        from opscope.formats.keras import hdf5

        with self.files.member(_MEMBER) as file, h5py.File(file, "r") as root:
            dataset = self._dataset(root, *weight.record)
            type, offset = hdf5.type_of(dataset), hdf5.plain_offset(dataset)
        shape, expected = elements.shape_of(type), value.type.shape or ()
        if len(shape) != len(expected) or any(
            a not in (None, b) for a, b in zip(expected, shape, strict=True)
        ):
            raise ReadError(f"the file holds {values.type_text(type)} for it, which does not fit its layer")
        size = elements.size_of(type)
        if offset is None and size:
            raise ReadError(f"{_MEMBER} stores it in a way that Keras does not, and that is not read")

        def reading() -> elements.Arrays:
            with self.files.member(_MEMBER) as file:
                yield from elements.from_bytes(self.files.span(file, offset or 0, size), type.dtype)

        return type, reading

    def _repacked(self, path: str) -> elements.Arrays:
        from opscope.formats.keras import hdf5

        with self.files.open() as file:
            yield from hdf5.read(file, path)

    def home(self, value: Value) -> bytes | None:
        return self._whole

    @cached_property
    def _whole(self) -> bytes | None:
        return self.files.member_digests(re.escape(_MEMBER)).get(_MEMBER)

    def rest(self) -> dict[str, bytes | None]:
        """Vocabularies, and the variables that the configuration does not tell, as of a custom layer."""
        found: dict[str, bytes | None] = {**self.files.member_digests(r"assets/.*[^/]")}
        if _MEMBER not in self.files.member_names():
            is_needed = any(finding.code == "unknown-weights" for finding in self.model.findings)
            return found | {_MEMBER: None} if is_needed else found
        import h5py

        from opscope.formats.keras import hdf5

        with self.files.member(_MEMBER) as file, h5py.File(file, "r") as root:
            described = set()
            for node in self.model.nodes:
                if node.kind == "weight" and (weight := node.outputs[0].data):
                    with suppress(NoValues):
                        described.add(self._dataset(root, *weight.record).name.lstrip("/"))
            names: list[str] = []
            root.visit(names.append)  # which follows no link
            others = [name for name in names if name not in described and not name.startswith(TRAINING)]
            spans = {
                name: (hdf5.plain_offset(item), item.nbytes)
                for name in others
                if isinstance(item := root[name], h5py.Dataset)
            }
            for name, (offset, size) in spans.items():
                is_plain = offset is not None or not size
                found[name] = digest_of(self.files.span(file, offset or 0, size)) if is_plain else self._whole
        return found

    def _dataset(self, group: Any, layer: Layer, name: str, names: list[str]) -> Any:
        for step in _path(layer):
            group = self._child(group, step)
        if self._child(group, "vars").attrs.get("name", layer.name) != layer.name:
            raise NoValues(self.absent)
        word = name.partition("_")[0]
        if word in _OWNERS:
            group = self._child(group, *_OWNERS[word])
            names = [other for other in names if other.startswith(f"{word}_")]
        for wrapper in _WRAPPERS:
            if not len(self._child(group, "vars")) and _holds(group, wrapper):
                group = group[wrapper]
        return self._child(self._child(group, "vars"), str(names.index(name)))

    def _child(self, group: Any, *names: str) -> Any:
        for name in names:
            if _holds(group, name):
                return group[name]
        raise NoValues(self.absent)


def _holds(group: Any, name: str) -> bool:
    """A link, which could lead to another file, is not followed."""
    import h5py

    return bool(name) and isinstance(group.get(name, getlink=True), h5py.HardLink)


def _path(wanted: Layer) -> list[str]:
    """A layer that two models share is saved with the first."""
    root = wanted
    while root.parent:
        root = root.parent
    shared = wanted.record.shared_object_id
    waiting: list[tuple[Layer, list[str]]] = [(root, [])]
    while True:
        layer, path = waiting.pop()
        if layer is wanted or (shared is not None and layer.record.shared_object_id == shared):
            return path
        used = Counter[str]()
        inner = []
        for child in layer.layers:
            name = _snake_case(child.record.class_name)
            inner.append((child, [*path, "layers", f"{name}_{used[name]}" if used[name] else name]))
            used[name] += 1
        waiting += reversed(inner)


def _snake_case(name: str) -> str:
    """As Keras spells it: `Conv2DTranspose` is `conv2d_transpose`, and `PReLU` is `p_re_lu`."""
    return re.sub(r"(?<=.)(?=[A-Z][a-z])|(?<=[a-z])(?=[A-Z])", "_", re.sub(r"\W", "", name)).lower()
