"""Types, attributes and scopes, all of which the XML writes as text."""

import re
import struct
from functools import lru_cache

from opscope.ir import Dim, Json
from opscope.parsing import values

NF4 = "float4_nf4"

_LONGEST = 1000  # characters of a name in which scopes are looked for
_FLOATS = {f"{prefix}{bits}": f"float{bits}" for prefix in ("f", "fp") for bits in (16, 32, 64)}
_DTYPES = {
    **_FLOATS,
    **{f"i{bits}": f"int{bits}" for bits in (4, 8, 16, 32, 64)},
    **{f"u{bits}": f"uint{bits}" for bits in (1, 2, 3, 4, 6, 8, 16, 32, 64)},
    "bf16": "bfloat16",
    "bin": "uint1",
    "bool": "bool",
    "boolean": "bool",
    "f4e2m1": "float4_e2m1fn",
    "f8e4m3": "float8_e4m3fn",
    "f8e5m2": "float8_e5m2",
    "f8e8m0": "float8_e8m0fnu",
    "nf4": NF4,
    "string": "string",
}
_INTEGER = re.compile(r"-?(?:0|[1-9][0-9]{0,19})")
_FLOAT = re.compile(r"-?(?:[0-9]{1,40}\.[0-9]{0,60}|[0-9]{1,40}(?=e))(?:e[-+]?[0-9]{1,3})?")
# These are lists even when they have one entry, or none.
_LISTED = re.compile(r"strides|dilations|pads_(begin|end)|kernel|output_padding|\w+_mask")
# What converters append to the name of the operator that a layer was made from.
_SUFFIX = re.compile(r"(?:/(?:WithoutBiases|fq_\w+|sink_port_\d+|Fused_\w+))+$")


def dtype(text: str | None) -> str | None:
    return _DTYPES.get(text.lower()) if text else None


def number(text: str | None) -> int | None:
    """A size, an offset or an id."""
    text = (text or "").strip()
    return int(text) if text.isdecimal() and len(text) < 19 else None


@lru_cache(maxsize=1024)
def shape(text: str) -> tuple[Dim, ...] | None:
    """`?`, `-1` and a range such as `1..8` are open sizes, and `...` is an open rank."""
    text = text.strip("[] ")
    return None if text == "..." else tuple(map(number, text.split(","))) if text else ()


def attribute(name: str, text: str) -> Json:
    items = [_scalar(item.strip()) for item in text.split(",")] if text.strip() else []
    if any(isinstance(item, str) for item in items):
        return values.text(text)
    if len(items) > 1 or _LISTED.fullmatch(name):
        return values.items(items, values.plain)
    return values.plain(items[0]) if items else ""


def _scalar(text: str) -> bool | int | float | str:
    if _INTEGER.fullmatch(text):
        return int(text)
    if not _FLOAT.fullmatch(text):
        return {"true": True, "false": False}.get(text.lower(), text)
    wide = float(text)
    is_float32 = abs(wide) < 3e38 and struct.unpack("f", struct.pack("f", wide))[0] == wide
    return values.float32(wide) if is_float32 else wide


def scope(name: str) -> str:
    """The part of a layer's name that says where it lies."""
    if name.startswith("__module."):
        return name.partition("/")[0]
    if name.startswith("self."):  # a step in decoding a parameter, such as `self.fc.weight/scale`
        return "__module." + name.partition("/")[0].removeprefix("self.").rpartition(".")[0]
    if "::" in name:  # a PyTorch operator, and the layers that it became
        return name.partition("::")[0].rpartition("/")[0]
    return _SUFFIX.sub("", name[:_LONGEST].partition(";")[0]).rpartition("/")[0]


def path(scope: str) -> tuple[str, ...]:
    """PyTorch's modules are joined with dots, and a numbered one keeps its container's name: `layers.0`."""
    if not scope.startswith("__module."):
        return tuple(filter(None, scope.split("/")))
    found: list[str] = []
    for atom in filter(None, scope[:_LONGEST].removeprefix("__module.").split(".")):
        found.append(f"{found[-1]}.{atom}" if found and atom.isdecimal() else atom)
    return tuple(found)
