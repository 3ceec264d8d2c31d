"""A short way to write down what many operators mean."""

from typing import Any

from opscope.opsets.meaning import Category, Meaning


class Meanings(dict[str, Meaning]):
    def define(self, category: Category, ops: str, slots: str = "", **traits: Any) -> None:
        """Give one meaning to each of `ops`. In `slots`, `W*` is a weight and `axes#` a shape."""
        marked = slots.split()
        meaning = Meaning(
            category,
            slots=tuple(slot.rstrip("*#") for slot in marked),
            weight_slots=frozenset(index for index, slot in enumerate(marked) if slot.endswith("*")),
            shape_slots=frozenset(index for index, slot in enumerate(marked) if slot.endswith("#")),
            **traits,
        )
        for op in ops.split():
            if self.setdefault(op, meaning) is not meaning:
                raise ValueError(f"{op} is defined twice")
