"""Describes the data of constants and of globals."""

import re
import struct
from contextlib import suppress

from msgspec.structs import replace

from opscope.formats.common.mlir import literals
from opscope.formats.common.mlir.document import Document, Elements, Traits, Type
from opscope.ir import Node, Value, Weight
from opscope.parsing import stored, values
from opscope.parsing.source import Source

_ELEMENTWISE = re.compile(
    r"\.(?:add|sub|subtract|mul|multiply|div|divide|pow|power|maximum|minimum|select|clamp)f?$"
)
_UNSET = Weight("empty", purpose="fixed", stored_bytes=0)


def describe(holder: Traits, type: Type, document: Document, source: Source) -> Weight:
    """`holder` is the constant itself, or the global that it loads."""
    elements = holder.value
    if elements is None:
        return _UNSET if holder.name.endswith(("empty", "init_tensor")) else _setting(holder, type)
    if elements.type.tensor.dtype is None or type.more:
        elements = replace(elements, type=type)
    name = resource_name(elements)
    if name in document.resources:
        start, end = document.resources[name]
        elements = replace(elements, encoding="hex", start=start, end=end)
    tensor = elements.type.tensor
    weight = Weight()
    if values.worth_decoding(tensor):
        weight = values.weight(tensor, literals.few(elements))
    if weight.preview is None and (value := literals.repeated(elements)) is not None:
        weight = replace(weight, preview=f"all {str(value).lower() if isinstance(value, bool) else value}")
    return stored.recorded(replace(weight, storage=name or None), source, elements)


def mark_fills(nodes: list[Node], splats: set[Value]) -> None:
    """One value in the shape of the data that it is applied to, as in `max(x, 0)`, is no weight."""
    for node in nodes if splats else ():
        if node.outputs and not splats.isdisjoint(node.inputs) and _ELEMENTWISE.search(node.op):
            for value in node.inputs:
                if (
                    value
                    and value.data
                    and value in splats
                    and value.type.shape == node.outputs[0].type.shape
                ):
                    value.data = replace(value.data, purpose="fixed")


def resource_name(elements: Elements | None) -> str:
    name = str(elements.written).strip('" ') if elements and elements.encoding == "resource" else ""
    return "" if "elided" in name else name


def _setting(holder: Traits, type: Type) -> Weight:
    """A constant that is a plain attribute, as in `arith.constant 1 : i32`."""
    if "global" in holder.name:
        return Weight()
    value = holder.attributes.get("value", holder.name.rpartition(".")[2] if not holder.attributes else None)
    if isinstance(value, int | float) and type.tensor.shape == ():
        with suppress(OverflowError, struct.error):
            return values.weight(type.tensor, [value])
    return Weight(None if value is None else str(value)[:80])
