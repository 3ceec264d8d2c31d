"""Nodes, types and values as short text."""

import msgspec

from opscope.analysis.diff.side import Side
from opscope.ir import Dim, Json, TensorType, node_id


def noun(side: Side, index: int) -> str:
    node = side.nodes[index]
    return node.op or node.kind


def label(side: Side, index: int) -> str:
    node = side.nodes[index]
    return node.name or f"{noun(side, index)} {node_id(node)}"


def slot_name(side: Side, index: int, slot: int) -> str:
    slots = side.format.meaning(side.nodes[index]).slots
    return f"input {slots[slot] if slot < len(slots) and slots.count(slots[slot]) == 1 else slot}"


def shape_text(shape: tuple[Dim, ...] | None) -> str:
    if shape is None:
        return "?"
    return "×".join("?" if size is None else str(size) for size in shape) or "scalar"


def type_text(type: TensorType) -> str:
    return type.container or f"{type.dtype or '?'} {shape_text(type.shape)}"


def attribute_text(side: Side, index: int, key: str) -> str | None:
    node = side.nodes[index]
    if key not in node.attributes:
        return None
    value = node.attributes[key]
    return side.format.operators(node.domain).attribute_text(key, value) or _value_text(value)


def _value_text(value: Json) -> str:
    return (
        value
        if isinstance(value, str)
        else msgspec.json.format(msgspec.json.encode(value), indent=0).decode()
    )


def shortened(text: str, most: int = 60) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"
