"""A layer's configuration, as attributes and as the numbers that shapes are worked out from."""

from typing import Any

from opscope.ir import Json
from opscope.parsing import values

Config = dict[str, Any]


def attributes(config: Config) -> dict[str, Json]:
    """Without what is unset, and without names, which would make equal layers differ."""
    found: dict[str, Json] = values.plain(simplified(config))
    return found


def simplified(config: Config) -> Config:
    return {key: _value(item) for key, item in config.items() if item is not None and key != "name"}


def _value(item: Any) -> Any:
    match item:
        case {"class_name": "__lambda__"}:
            return "a Python lambda"
        case {"class_name": "__tuple__" | "__numpy__" | "__tensor__", "config": {"value": inner}}:
            return _value(inner)
        case {"class_name": "__tuple__", "items": inner} | {"class_name": "__tuple__", "config": inner}:
            return _value(inner)
        case {"class_name": "__slice__", "config": dict(bounds)} | (
            {"start": _, "stop": _, "step": _} as bounds
        ):
            parts = (bounds.get(key) for key in ("start", "stop", "step"))
            return ":".join("" if part is None else str(part) for part in parts).removesuffix(":")
        case {"class_name": "__ellipsis__"}:
            return "..."
        case {"class_name": str(kind), "config": {"name": str(policy)}} if kind.endswith("Policy"):
            return policy
        case {"class_name": "function", "config": str(name)}:
            return name
        case {"class_name": str(kind), "config": dict(config)}:
            settings = simplified(config)
            return {"class_name": kind, **settings} if settings else kind
        case dict():
            return {key: _value(inner) for key, inner in item.items()}
        case list():
            return [_value(inner) for inner in item]
    return item


def channel_axis(config: Config) -> int:
    return 1 if config.get("data_format") == "channels_first" else -1


def as_list(item: Any) -> list[Any]:
    return list(item) if isinstance(item, list | tuple) else [item]


def whole(size: Any) -> int:
    """Raises TypeError for a size that is not known, before `size * 4` can repeat a string."""
    if type(size) is not int:
        raise TypeError("not a size")
    return size
