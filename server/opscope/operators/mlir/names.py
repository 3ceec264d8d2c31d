"""The names of constants and calls, in any dialect."""

import re
from functools import lru_cache

CALLS = ("func.call", "util.call")

_COPY_NUMBER = re.compile(r"_\d+$")
_CONSTANT = re.compile(
    r"""(?:.*\.)?(?:(?:pseudo_q?)?const(?:ant|_shape)?|literal|empty|init_tensor|no_?value
    |get_global|global[._]load(?:_const)?)|torch\.constant\.\w+""",
    re.IGNORECASE | re.VERBOSE,
)


@lru_cache(maxsize=4096)
def is_constant(op: str) -> bool:
    """Also what loads a global, and a tensor that is only made to be filled."""
    return bool(_CONSTANT.fullmatch(op))


def call_of(op: str, function: str) -> str:
    """A call's type, such as `func.call @relu`. JAX numbers its copies of a function for other shapes."""
    return f"{op} @{_COPY_NUMBER.sub('', function)}"


def callee(op: str) -> str:
    return op.partition(" @")[2]
