"""Knows the constants of any dialect by their names."""

import re
from functools import lru_cache

_CONSTANT = re.compile(
    r"""(?:.*\.)?(?:(?:pseudo_q?)?const(?:ant|_shape)?|literal|empty|init_tensor|no_?value
    |get_global|global[._]load(?:_const)?)|torch\.constant\.\w+""",
    re.IGNORECASE | re.VERBOSE,
)


@lru_cache(maxsize=4096)
def is_constant(op: str) -> bool:
    """Also what loads a global, and a tensor that is only made to be filled."""
    return bool(_CONSTANT.fullmatch(op))
