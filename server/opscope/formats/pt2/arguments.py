"""What an argument of an exported node refers to, and what it says."""

from collections.abc import Callable
from typing import Any

from opscope.formats.pt2.schema import ENUMS, Union
from opscope.ir import Json, TensorType
from opscope.parsing import values

_SCALARS = {
    "as_sym_int": TensorType("int64", ()),
    "as_sym_float": TensorType("float64", ()),
    "as_sym_bool": TensorType("bool", ()),
}
_OBJECTS = ("as_custom_obj", "as_token")


def is_tensor(argument: Union) -> bool:
    return any("tensor" in kind or kind in _OBJECTS for kind in argument)


def scalar_type(argument: Union) -> TensorType | None:
    return next((_SCALARS.get(kind.removesuffix("s")) for kind in argument), None)


def names(argument: Union) -> list[str | None]:
    """The values that it refers to, in order. None is a gap in a list of optional tensors."""
    if not (is_tensor(argument) or scalar_type(argument) or "as_string_to_argument" in argument):
        return []
    found: list[str | None] = []
    waiting: list[Any] = list(argument.values())
    while waiting:
        match waiting.pop():
            case {"name": str(name)} | {"as_name": str(name)} | {"as_tensor": str(name)}:
                found.append(name)
            case {"as_none": _}:
                found.append(None)
            case dict(inner):
                waiting += reversed(inner.values())
            case list(items):
                waiting += reversed(items)
    return found


def literal(argument: Union, symbol: Callable[[str], Json]) -> Json:
    """The argument as an attribute. `symbol` gives what a named size is written as."""

    def unwrapped(item: Any) -> Any:
        match item:
            case {"as_name": str(name)}:
                return symbol(name)
            case {"as_none": _}:
                return None
            case {"as_device": {"type": device, **rest}}:
                return device if rest.get("index") is None else f"{device}:{rest['index']}"
            case dict() if len(item) == 1 and (kind := next(iter(item))).startswith("as_"):
                inner = item[kind]
                return ENUMS.get(kind, {}).get(inner, inner) if isinstance(inner, int) else unwrapped(inner)
            case dict():
                return {key: unwrapped(inner) for key, inner in item.items()}
            case list():
                return [unwrapped(inner) for inner in item]
        return item

    return values.plain(unwrapped(argument))
