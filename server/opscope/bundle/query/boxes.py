"""Nodes, scopes and tensors as the page shows them."""

import re

from opscope.bundle.page_types import Box, BoxKind, Link, Row, Tensor
from opscope.bundle.query.places import id_of
from opscope.bundle.query.visible import Visible
from opscope.bundle.storage.frames import Frame, Place
from opscope.bundle.storage.tables import Tables
from opscope.bundle.storage.trees import CATEGORIES
from opscope.ir import Node, TensorType, Value
from opscope.ir.numbers import exact_shape
from opscope.operators import Category, Meaning
from opscope.structure import wording

CONTROL_PORT = "^"
_MAX_ROWS = 6
# A block that is spelled out has the colour of the operator that it stands for.
_BLOCK_CATEGORIES: dict[str, Category] = {
    "attention": "attention",
    "norm": "normalization",
    "activation": "activation",
}
_MAX_HOPS = 8
_MAX_SLOT_LENGTH = 16
# Exporters write int64's limits, or nearly those, for "to the end".
_ENDLESS = re.compile(r"(?<![^\[ ])(-?)922337203\d{10}(?![^\],])")
_NAME_PARTS = re.compile(r"[/.:]+")


def _describe(key: str, value: Value, type: TensorType, inferred: bool) -> Tensor:
    tensor: Tensor = {"key": key, "name": value.name, "dtype": type.dtype, "shape": exact_shape(type.shape)}
    if inferred:
        tensor["inferred"] = True
    if type.container:
        tensor["container"] = type.container
    if value.data and value.data.preview is not None:
        tensor["preview"] = value.data.preview
    return tensor


def tensor_in(visible: Visible, frame: Frame, tensor: int) -> Tensor:
    """A tensor as `frame` sees it. A captured one has the key that it has outside."""
    tables = visible.tables
    node, port = tables.producer.item(tensor), tables.port.item(tensor)
    frame, value = frame.holding(tables.columns.graph.item(node)), tables.value(tensor)
    known = visible.analysed.overlay.type(frame, tensor) if visible.analysed else (value.type, value.inferred)
    return _describe(f"{frame.prefix}{tables.id(node)}:{port if port >= 0 else CONTROL_PORT}", value, *known)


def operand_in(visible: Visible, frame: Frame, node: int, slot: int, value: Value) -> Tensor:
    """A tensor that nothing produces is named by its reader."""
    tables = visible.tables
    if value.producer >= 0:
        return tensor_in(visible, frame, tables.tensor(value.producer, value.port))
    return _describe(f"{frame.prefix}{tables.id(node)}:in{slot}", value, value.type, value.inferred)


def link(visible: Visible, place: Place) -> Link:
    id = id_of(visible, place)
    if place.is_scope:
        return {"id": id, "kind": "scope", "name": _scope_name(visible, place)}
    node = visible.tables.node(place.number)
    found: Link = {"id": id, "kind": _kind(node, visible.tables.meaning(place.number)), "name": node.name}
    if node.kind == "op":
        _add_type(found, visible.tables, node)
    return found


def box(visible: Visible, place: Place) -> Box:
    found = _scope_box(visible, place) if place.is_scope else _node_box(visible, place)
    if visible.analysed:
        visible.analysed.add_to(found, place)
    if visible.compared:
        visible.compared.add_to(found, place)
    return found


def stored_node(tables: Tables, value: Value) -> str | None:
    """The id of the node whose stored values a tensor is or copies, unless a preview shows them all."""
    original = _copies(tables, value)[-1]
    if original.producer < 0:
        return None
    outputs = tables.node(original.producer).outputs
    if len(outputs) != 1 or outputs[0].data is None:
        return None
    is_shown = original.data is not None and original.data.preview is not None  # not so once dequantized
    return None if is_shown else tables.id(original.producer)


def _kind(node: Node, meaning: Meaning) -> BoxKind:
    return "input" if node.kind == "op" and meaning.role == "input" else node.kind


def _scope_name(visible: Visible, place: Place) -> str:
    if visible.tree.depth.item(place.number):
        return visible.tree.names[place.number]
    frame = place.frame
    return frame.call.role if frame.call else visible.tables.header.graphs[frame.graph][1]


def _scope_box(visible: Visible, place: Place) -> Box:
    frame, _, scope = place
    tree = visible.tree
    start, end = visible.span(scope)
    is_call = frame.call is not None and not tree.depth.item(scope)
    found: Box = {
        "id": id_of(visible, place),
        "kind": "scope",
        "name": _scope_name(visible, place),
        "openable": not (is_call and frame.reenters),
        "origin": tree.origins[scope],
        "ops": visible.ops_before.item(end) - visible.ops_before.item(start),
        "params": int(tree.params[scope]),
    }
    if unknown := tree.unknown_weights.item(scope):
        found["unknown_weights"] = unknown
    detail = visible.tables.header.graphs[frame.graph][1] if is_call else tree.details[scope]
    if detail and detail != found["name"]:
        found["detail"] = detail
    if scope in tree.blocks:
        found["block"], found["facts"] = tree.blocks[scope]
        if figures := wording.figures(*tree.blocks[scope]):
            found["figures"] = ", ".join(figures)
    if (category := tree.category.item(scope)) >= 0:
        found["category"] = CATEGORIES[category]
    if block_category := _BLOCK_CATEGORIES.get(found.get("block", "")):
        found["category"] = block_category
    if hidden := visible.hidden_before.item(end) - visible.hidden_before.item(start):
        found["hidden"] = hidden
    if tree.origins[scope] == "repeat":
        found["members"] = len(visible.subscopes[scope])
        found["parallel"] = bool(tree.parallel.item(scope))
    if (variety := tree.varieties.get(scope)) and variety.variants:
        members = [tree.variants[member] for member in visible.subscopes[scope]]
        found["pattern"] = {"labels": [each.label for each in variety.variants], "members": members}
    if (number := tree.variants.get(scope)) is not None:
        found["variant"] = number, tree.varieties[tree.parent.item(scope)].variants[number].label
    return found


def _node_box(visible: Visible, place: Place) -> Box:
    frame, _, index = place
    tables = visible.tables
    node, meaning = tables.node(index), tables.meaning(index)
    found: Box = {
        "id": id_of(visible, place),
        "kind": _kind(node, meaning),
        "name": node.name,
        "openable": False,
    }
    if node.kind == "op":
        _add_type(found, visible.tables, node)
        found["category"] = meaning.category
    if (detail := dissolved_scope(visible, index, node)) is not None:
        found["detail"] = detail
    if node.kind == "output":
        if node.inputs and node.inputs[0] is not None:
            found["tensor"] = operand_in(visible, frame, index, 0, node.inputs[0])
    elif node.outputs and (found["kind"] != "op" or meaning.role == "constant"):
        found["tensor"] = tensor_in(visible, frame, tables.tensor(index, 0))
    if node.calls and (graphs := visible.frames.reachable((call.graph for call in node.calls), frame)):
        found["openable"] = True
        found["ops"] = int(visible.graph_ops[graphs].sum())
    add_rows(found, visible, frame, index)
    return found


def add_rows(found: Box, visible: Visible, frame: Frame, index: int) -> None:
    if rows := _rows(visible, frame, visible.tables.node(index), visible.tables.meaning(index)):
        found["rows"] = rows[:_MAX_ROWS]
        if len(rows) > _MAX_ROWS:
            found["more_rows"] = len(rows) - _MAX_ROWS


def dissolved_scope(visible: Visible, index: int, node: Node) -> str | None:
    """An operator's innermost declared scope, if no title around it has that name."""
    if node.kind != "op" or not node.path:
        return None
    tree, name = visible.tree, node.path[-1]
    scope = visible.owner(index)
    while scope >= 0:
        if f"/{name}/" in f"/{tree.names[scope]}/":
            return None
        scope = tree.parent.item(scope)
    return name


def _rows(visible: Visible, frame: Frame, node: Node, meaning: Meaning) -> list[Row]:
    tables = visible.tables
    weights: list[Row] = []
    others: list[Row] = []
    for slot, value in enumerate(node.inputs):
        if value is None or value.producer < 0 or not tables.folded[value.producer]:
            continue
        holder = frame.holding(tables.columns.graph.item(value.producer))
        shape, preview = None, None
        copies = _copies(tables, value)
        for copy in reversed(copies):
            shape = shape if copy.type.shape is None else copy.type.shape
            preview = copy.data.preview if copy.data else preview
        if shape is None and copies[-1].producer >= 0:
            shape = _filled_shape(tables, copies[-1])
        if shape is None and visible.analysed:
            shape = visible.analysed.overlay.type(holder, tables.tensor(value.producer, value.port))[0].shape
        row: Row = {
            "id": holder.prefix + tables.id(value.producer),
            "slot": meaning.slots[slot] if slot < len(meaning.slots) else _name_end(copies[-1].name, slot),
            "shape": exact_shape(shape),
        }
        if preview is not None:
            row["preview"] = _ENDLESS.sub(lambda end: "−∞" if end[1] else "∞", preview)
        is_weight = shape != () and (slot in meaning.weight_slots or preview is None)
        (weights if is_weight else others).append(row)
    return weights + others


def _filled_shape(tables: Tables, value: Value) -> tuple[int, ...] | None:
    """Of a tensor that an operator fills to a constant shape, as ConstantOfShape does."""
    meaning, operands = tables.meaning(value.producer), tables.node(value.producer).inputs
    fills = meaning.carries_constant and meaning.slots[:1] == ("shape",)
    sizes = operands[0].data.values if fills and operands and operands[0] and operands[0].data else None
    if sizes is None or not all(isinstance(size, int) and size >= 0 for size in sizes):
        return None
    return tuple(map(int, sizes))


def _copies(tables: Tables, value: Value) -> list[Value]:
    """A constant, then what it is a plain copy of, as far as that may tell more about it."""
    copies = [value]
    while len(copies) < _MAX_HOPS and value.data is None and value.producer >= 0:
        meaning = tables.meaning(value.producer)
        if not meaning.carries_constant or not (meaning.role == "plumbing" or meaning.requantizes):
            break
        maker = tables.node(value.producer)
        original = maker.inputs[0] if maker.inputs and len(maker.outputs) == 1 else None
        if original is None or original.type.container:
            break
        # Quantizing keeps the shape but not the numbers.
        value = (
            Value(original.name, original.type, None, original.producer) if meaning.requantizes else original
        )
        copies.append(value)
    return copies


def _name_end(name: str, slot: int) -> str:
    words = [part for part in _NAME_PARTS.split(name) if part and not part.isdigit()]
    return words[-1][-_MAX_SLOT_LENGTH:] if words else str(slot)


def _add_type(found: Link | Box, tables: Tables, node: Node) -> None:
    found["op"] = node.op
    if (short := tables.format.operators(node.domain).short_name(node.op)) != node.op:
        found["short_op"] = short
