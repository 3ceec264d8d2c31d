"""What an operator's name alone tells, so that it also holds of one that no set describes."""

import re
from functools import lru_cache
from typing import Literal

Hint = Literal["bitwise", "random", "loop"]

_NAMES: dict[Hint, str] = {
    "bitwise": "bitshift|bitwise(and|rightshift)|(logical|arithmetic)?rightshift|rshift|and",
    "random": r"(stateless)?(rand|truncatednormal|standardnormal|bernoulli|multinomial|uniformreal)\w*",
    "loop": r"(stateless)?while(loop)?|loop",
}


@lru_cache(maxsize=4096)
def hint(op: str) -> Hint | None:
    """`loop` for `While`, `STABLEHLO_WHILE`, `prim::Loop` and `torch.ops.higher_order.while_loop`."""
    parts = op.rpartition("::")[2].split(".")
    name = parts[3] if op.startswith("torch.ops.") and len(parts) > 3 else parts[-1]
    name = name.lower().replace("_", "").removeprefix("stablehlo")
    return next((found for found, pattern in _NAMES.items() if re.fullmatch(pattern, name)), None)
