"""Elementary functions, which every operator set names in nearly the same way."""

import re
from functools import lru_cache
from typing import Literal

Function = Literal[
    "multiply", "divide", "add", "subtract", "negate", "sin", "cos", "select", "bitwise", "random", "loop"
]

_NAMES: dict[Function, str] = {
    "multiply": "mul|multiply",
    "divide": "div|divide|realdiv|truedivide",
    "add": "add|addv2|biasadd",
    "subtract": "sub|subtract",
    "negate": "neg|negate|negative",
    "sin": "sin|sine",
    "cos": "cos|cosine",
    "select": "where|select|selectv2|maskedfill",
    "bitwise": "bitshift|bitwise(and|rightshift)|(logical|arithmetic)?rightshift|rshift|and",
    "random": r"(stateless)?(rand|truncatednormal|standardnormal|bernoulli|multinomial|uniformreal)\w*",
    "loop": r"(stateless)?while(loop)?|loop",
}


@lru_cache(maxsize=4096)
def function(op: str) -> Function | None:
    """`multiply` for `Mul`, `STABLEHLO_MULTIPLY`, `aten::mul_` and `torch.ops.aten.mul.Tensor`."""
    parts = op.rpartition("::")[2].split(".")
    name = parts[3] if op.startswith("torch.ops.") and len(parts) > 3 else parts[-1]
    name = name.lower().replace("_", "").removeprefix("stablehlo")
    return next((found for found, pattern in _NAMES.items() if re.fullmatch(pattern, name)), None)
