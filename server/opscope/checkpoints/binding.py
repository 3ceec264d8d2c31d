"""Binds the tensors that a graph asks for to those that are stored."""

import re
from collections.abc import Sequence

from opscope.checkpoints.description import Description, NotDerivable
from opscope.checkpoints.entries import Entry
from opscope.ir import TensorType, Weight, dtypes
from opscope.parsing.assembly import quoted

Renames = Sequence[
    tuple[str, str]
]  # expressions for other names of a family's tensors, and their replacements

_OLD_NORMS: Renames = ((r"LayerNorm\.gamma$", "LayerNorm.weight"), (r"LayerNorm\.beta$", "LayerNorm.bias"))
_UNDESCRIBED = Weight()


class Binding:
    """Names are whole. With a configuration alone, every tensor is as the graph asks for it."""

    def __init__(self, description: Description, dtype: str, base: str, renames: Renames) -> None:
        self.has_tensors = description.tensors is not None
        self._description = description
        self._dtype = dtype
        self._base = f"{base}."  # files have it or lack it, whichever class saved them
        self._aliases: dict[str, str] = {}
        self._taken: set[str] = set()
        self._spare: list[str] = []
        self._stored: dict[str, Entry] = {}
        patterns = [(re.compile(old), new) for old, new in (*_OLD_NORMS, *renames)]
        for entry in description.tensors or ():
            name = entry.known_as or entry.name
            for pattern, new in patterns:
                name = pattern.sub(new, name)
            if (other := self._stored.setdefault(self._key(name), entry)) is not entry:
                raise NotDerivable(
                    f"the tensors {quoted(other.name)} and {quoted(entry.name)} stand for the same one"
                )

    def find(self, name: str) -> Entry | None:
        key = self._key(name)
        return self._stored.get(self._aliases.get(key, key))

    def is_packed(self, name: str, shape: tuple[int, ...]) -> bool:
        pack = self._description.packed
        entry = self.find(name) if self.has_tensors else pack and pack(name, shape)
        return bool(entry and entry.scales)

    def take(self, name: str, shape: tuple[int, ...], is_matrix: bool = False) -> Entry:
        key = self._key(name)
        key = self._aliases.get(key, key)
        self._taken.add(key)
        entry = self._stored.get(key)
        if entry is None:
            if self.has_tensors:
                raise NotDerivable(f"the configuration needs a tensor {quoted(name)}, which is not stored")
            pack = self._description.packed if is_matrix else None
            entry = (pack and pack(name, shape)) or Entry(name, TensorType(self._dtype, shape), _UNDESCRIBED)
            self._stored[key] = entry
        if entry.is_uncounted or (dtypes.is_integer(entry.type.dtype) and not entry.scales):
            raise NotDerivable(f"the tensor {quoted(entry.name)} is quantized in a way that is not read")
        if entry.type.shape != shape:
            raise NotDerivable(
                f"the tensor {quoted(entry.name)} has the shape {list(entry.type.shape or ())}, "
                f"where the configuration gives {list(shape)}"
            )
        return entry

    def tie(self, *names: str) -> None:
        """One tensor serves them all, unless the file holds different values under these names."""
        keys = [self._key(name) for name in names]
        first = next((key for key in keys if key in self._stored), keys[0])
        for key in keys:
            if key != first and (key not in self._stored or self._is_copy(key, first)):
                self._aliases[key] = first

    def spare(self, pattern: str) -> None:
        """Names, without the base, that published files hold and this class does not load."""
        self._spare.append(pattern)

    def leftovers(self) -> list[Entry]:
        """Raises NotDerivable for a tensor that is neither bound nor known to be of no use."""
        spare = re.compile("|".join(self._spare) or "(?!)")
        left = {key: entry for key, entry in self._stored.items() if key not in self._taken}
        strange = [
            entry.name
            for key, entry in left.items()
            if not (
                key in self._aliases or spare.match(key) or entry.is_named_buffer() or self._is_filler(key)
            )
        ]
        if strange:
            others = f" and {len(strange) - 1:,} more have" if strange[1:] else " has"
            raise NotDerivable(f"the tensor {quoted(strange[0])}{others} no place in the architecture")
        return list(left.values())

    def _is_filler(self, key: str) -> bool:
        """GPTQ's packers write a bias of zeros for a layer that has none."""
        matrix = self._stored.get(f"{key.removesuffix('bias')}weight") if key.endswith(".bias") else None
        return bool(matrix and matrix.name.endswith(".qweight"))

    def _is_copy(self, key: str, first: str) -> bool:
        one, other, are_equal = self._stored[first], self._stored[key], self._description.are_equal
        return one.type == other.type and (are_equal is None or are_equal(one, other))

    def _key(self, name: str) -> str:
        return name.removeprefix(self._base)
