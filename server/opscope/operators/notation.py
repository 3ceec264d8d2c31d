"""A short way to write down what many operators mean."""

import re
from typing import Any

from msgspec.structs import replace

from opscope.operators.meaning import Category, Meaning
from opscope.operators.operations import Operation

# An unmarked operand's name says what it is for.
_SETTING = re.compile(
    r"""indices|ids|segments|positions|groups|batches|offsets|lengths?|total|labels|condition|if|branch|trips
    |past\w*|cache|state|[hc]0?|cos|sin|table|window|min|max|like|after|ratio|training|shift|grid|regions""",
    re.VERBOSE,
)
_MASKS = ("mask", "attn_bias")
_SCALE = re.compile(r"(\w+_)?(scales\d?|zeros?\d?|zp|absmax)|(\w+_)scale")


class Meanings(dict[str, Meaning]):
    def define(self, category: Category, ops: str, slots: str = "", **traits: Any) -> None:
        """Give one meaning to each of `ops`. In `slots`, `W*` is a weight and `axes#` a shape."""
        marked = slots.split()
        meaning = Meaning(
            category,
            slots=tuple(slot.rstrip("*#") for slot in marked),
            weight_slots=frozenset(index for index, slot in enumerate(marked) if slot.endswith("*")),
            shape_slots=frozenset(index for index, slot in enumerate(marked) if slot.endswith("#")),
            setting_slots=frozenset(index for index, slot in enumerate(marked) if _SETTING.fullmatch(slot)),
            mask_slots=frozenset(index for index, slot in enumerate(marked) if slot in _MASKS),
            scale_slots=tuple(
                (index, 0 if category == "quantization" else _described(marked, index))
                for index, slot in enumerate(marked)
                if _SCALE.fullmatch(slot) or (index and category == "quantization")
            ),
            **traits,
        )
        for op in ops.split():
            if self.setdefault(op, meaning) is not meaning:
                raise ValueError(f"{op} is defined twice")

    def perform(self, operations: dict[Operation, str]) -> None:
        """Say which of the operators that were defined do each elementary operation."""
        for operation, ops in operations.items():
            self.update({op: replace(self[op], operation=operation) for op in ops.split()})


def _described(marked: list[str], scale: int) -> int:
    """`w_scale` is that of the operand `W` and `y_scale` the result's. Any other is the last weight's."""
    names = [slot.rstrip("*").lower() for slot in marked]
    prefix, _, last = names[scale].rpartition("_")
    for name in (prefix, "w" + last.lstrip("abcdefghijklmnopqrstuvwxyz")):  # `zeros2` is that of `W2`
        if name in names and (name == prefix or name != "w"):
            return names.index(name)
    weights = [index for index in range(scale) if marked[index].endswith("*")]
    return weights[-1] if weights and prefix not in ("x", "y") else -1
