"""The keys of one architecture, with a note of which have been understood."""

from collections.abc import Mapping

from opscope.checkpoints import NotDerivable
from opscope.formats.gguf.header import Listing, Setting
from opscope.formats.gguf.metadata import shortest
from opscope.ir import Dim
from opscope.parsing.assembly import quoted


class Keys:
    """Asked without the architecture's prefix. Raises NotDerivable for a key that is absent or odd."""

    def __init__(
        self, architecture: str, settings: Mapping[str, Setting], shapes: Mapping[str, tuple[Dim, ...]]
    ) -> None:
        self._prefix = prefix = f"{architecture}."
        self._given = {key.removeprefix(prefix): settings[key] for key in settings if key.startswith(prefix)}
        self._asked: set[str] = set()
        self._shapes = shapes

    def __contains__(self, key: str) -> bool:
        return key in self._given

    def whole(self, key: str, default: int | None = None) -> int:
        value = self._one(key, default)
        if not isinstance(value, int) or value < 0:
            raise self._odd(key, "is not a whole number")
        return int(value)

    def real(self, key: str, default: float | None = None) -> float:
        value = self._one(key, default)
        if isinstance(value, str) or not abs(value) < float("inf"):
            raise self._odd(key, "is not a finite number")
        return shortest(float(value))

    def text(self, key: str, default: str) -> str:
        return str(self._one(key, default))

    def each_layer(self, key: str) -> tuple[Setting, ...] | None:
        """None unless it is a list."""
        self._asked.add(key)
        value = self._given.get(key)
        return value.first if isinstance(value, Listing) else None

    def only(self, key: str, *allowed: float) -> None:
        """It may be absent, or state what the family does anyway."""
        if key in self and self.real(key) not in allowed:
            raise self._odd(key, f"is {self.real(key):g}, which is not understood")

    def pass_over(self, *keys: str) -> None:
        self._asked.update(keys)

    def check_all_asked(self) -> None:
        for key in self._given:
            if key not in self._asked:
                raise self._odd(key, "is not understood")

    def has_tensor(self, name: str) -> bool:
        return name in self._shapes

    def size(self, tensor: str, axis: int) -> int:
        """For what no key states."""
        shape = self._shapes.get(tensor, ())
        if not -len(shape) <= axis < len(shape) or not isinstance(size := shape[axis], int):
            raise NotDerivable(f"the tensor {quoted(tensor)} is absent, or has too few axes")
        return size

    def _one(self, key: str, default: float | str | None) -> float | str:
        self._asked.add(key)
        value = self._given.get(key, default)
        if isinstance(value, Listing):
            if value.length != len(value.first) or len(set(value.first)) != 1:
                raise self._odd(key, "differs from layer to layer")
            value = value.first[0]
        if value is None or isinstance(value, Listing):
            raise self._odd(key, "is absent")
        return value

    def _odd(self, key: str, fault: str) -> NotDerivable:
        return NotDerivable(f"the key {quoted(self._prefix + key)} {fault}")
