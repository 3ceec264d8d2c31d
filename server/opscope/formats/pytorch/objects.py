"""The parts of pickled dictionaries, lists and modules."""

import re
from collections.abc import Iterator
from typing import Any

from opscope.parsing.pickles import Made, Name

_MAX_KEY_CHARACTERS = 300
_MAX_SHOWN_ITEMS = 40
_SECRET = re.compile(r"(hub|auth|access|hf)_token|secret|password|api_?key", re.IGNORECASE)
_TYPED = ("restore_type_tag", "build_intlist", "build_doublelist", "build_boollist", "build_tensorlist")


def untagged(item: Any) -> Any:
    """TorchScript wraps lists and dictionaries in a call that states their type."""
    is_tagged = isinstance(item, Made) and item.maker and item.maker.name in _TYPED and item.arguments
    return item.arguments[0] if is_tagged else item


def key_text(key: Any) -> str:
    return str(key)[:_MAX_KEY_CHARACTERS] if isinstance(key, str | int | float) else "?"


def fields(item: Any) -> dict[str, Any]:
    """A dictionary's entries, or an object's attributes."""
    if not isinstance(item, Made):
        return {}
    state = item.state[0] if isinstance(item.state, tuple) and len(item.state) == 2 else item.state
    pairs = item.pairs or (state.pairs if isinstance(state, Made) else [])
    if not pairs and item.maker and item.maker.name == "OrderedDict":  # as Python 2 wrote it
        listed = item.arguments[0] if item.arguments and isinstance(item.arguments[0], list) else []
        pairs = [(pair[0], pair[1]) for pair in listed if isinstance(pair, list | tuple) and len(pair) == 2]
    return {key_text(key): untagged(value) for key, value in pairs}


def class_of(item: Made) -> str:
    if isinstance(name := fields(item).get("original_name"), str):  # of a module that stands in for another
        return name[:_MAX_KEY_CHARACTERS]
    maker = item.maker
    if maker and maker.name == "_reconstructor" and item.arguments and isinstance(item.arguments[0], Name):
        maker = item.arguments[0]
    return maker.name.rpartition(".")[2] if maker else ""


def is_plain(item: Any) -> bool:
    if type(item) in (tuple, list):
        return len(item) <= _MAX_SHOWN_ITEMS and all(type(each) in (int, float, bool) for each in item)
    return type(item) in (str, int, float, bool)


def settings(found: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """The first numbers and texts, less what sounds like a credential, since a link shows them to others."""
    left = _MAX_SHOWN_ITEMS
    for key, value in found.items():
        if is_plain(value) and not key.startswith("_") and not _SECRET.search(key):
            yield key, value
            if not (left := left - 1):
                return
