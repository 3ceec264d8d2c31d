"""Regular expressions for modules that every start imports, and that few files need."""

import re
from typing import cast


class _Deferred:
    def __init__(self, expression: str, flags: int) -> None:
        self._given = expression, flags

    def __getattr__(self, name: str) -> object:
        found = self.__dict__[name] = getattr(re.compile(*self._given), name)
        return found


def deferred(expression: str, flags: int = 0) -> re.Pattern[str]:
    """As `re.compile`, which is called at the first use."""
    return cast("re.Pattern[str]", _Deferred(expression, flags))
