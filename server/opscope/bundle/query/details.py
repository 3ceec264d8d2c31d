"""A node, scope or tensor in the side panel."""

import re

import numpy as np

from opscope.bundle.errors import UnknownId
from opscope.bundle.page_types import Details, Link, NoiseName, Operand, Tensor, TensorDetails
from opscope.bundle.query.boxes import CONTROL_PORT, box, link, operand_in, stored_node, tensor_in
from opscope.bundle.query.hiding import SWITCHES
from opscope.bundle.query.places import ancestors_of, id_of, locate, root_of
from opscope.bundle.query.varieties import variety_view
from opscope.bundle.query.visible import Visible
from opscope.bundle.storage.arrays import Ints
from opscope.bundle.storage.columns import OP
from opscope.bundle.storage.edges import IMPLICIT
from opscope.bundle.storage.frames import Frame, Place
from opscope.ir import Node

# frontend/src/source/sheet.ts lists operands likewise.
_MAX_OPERANDS = 200  # on each side
_MAX_ENDS = 50
_MAX_CONSUMERS = 1000
_KEY = re.compile(rf"(.+):(?:([0-9]{{1,9}})|in([0-9]{{1,9}})|{re.escape(CONTROL_PORT)})(?: added| removed)?")
_SWITCH_OF_NOISE = {noise.value: name for name, noise in SWITCHES.items()}

_Port = tuple[str, int, list[int]]  # slot, tensor, and the nodes at its other end


def details(visible: Visible, place: Place) -> Details:
    drawn = _drawn_as(visible, place)
    ancestors = ancestors_of(visible, drawn)
    switches = (
        _hidden_by(visible, each) for each in (drawn, *ancestors) if each == drawn or not each.is_scope
    )
    found: Details = {
        "box": box(visible, place),
        "ancestors": [link(visible, ancestor) for ancestor in ancestors],
        "drawn_as": id_of(visible, drawn),
        "hidden_by": next(filter(None, switches), None),
        "path": [],
        "attributes": [],
        "metadata": [],
        "inputs": [],
        "outputs": [],
        "op_counts": [],
        "calls": [],
    }
    (_describe_scope if place.is_scope else _describe_node)(visible, place, found)
    if place.is_scope and (variety := variety_view(visible, place)):
        found["variety"] = variety
    if visible.analysed:
        found["findings"] = visible.analysed.findings(place)
    if visible.compared:
        found["differences"] = visible.compared.differences(place)
        visible.compared.name_lost_edges(place, found)
    return found


def tensor_details(visible: Visible, key: str) -> TensorDetails:
    tables = visible.tables
    if (match := _KEY.fullmatch(key)) and not (place := locate(visible, match[1])).is_scope:
        frame, _, index = place
        node = tables.node(index)
        if match[3]:
            slot = int(match[3])
            if slot < len(node.inputs) and (value := node.inputs[slot]) and value.producer < 0:
                tensor = operand_in(visible, frame, index, slot, value)
                return {"tensor": tensor, "producer": None, "consumers": [link(visible, place)]}
        elif (port := int(match[2] or -1)) < len(node.outputs):
            number = tables.tensor(index, port)
            readers = list(dict.fromkeys(tables.readers[number]))
            found: TensorDetails = {
                "tensor": tensor_in(visible, frame, number),
                "producer": link(visible, place),
                "consumers": _links(visible, frame, readers[:_MAX_CONSUMERS]),
            }
            if len(readers) > _MAX_CONSUMERS:
                found["more_consumers"] = len(readers) - _MAX_CONSUMERS
            return found
    raise UnknownId(f"The model has no tensor with the key {key!r}.")


def node_near(visible: Visible, node: int, frame: Frame | None = None) -> Place:
    """A node of any graph, in `frame`, around it, or else at the first call of its graph."""
    return Place(visible.frames.first_site(visible.tables.columns.graph.item(node), frame), False, node)


def metadata_of(node: Node) -> list[tuple[str, str]]:
    return ([("domain", node.domain)] if node.domain else []) + list((node.metadata or {}).items())


def _drawn_as(visible: Visible, place: Place) -> Place:
    tables = visible.tables
    frame, is_scope, number = place
    if is_scope:
        is_only_call = (
            place == root_of(visible, frame) and frame.outer and len(tables.node(frame.caller).calls) == 1
        )
        return Place(frame.outer, False, frame.caller) if is_only_call and frame.outer else place
    if not tables.folded[number]:
        return place
    holders = tables.rows.target[tables.rows.source == tables.row_of[number]]
    if not len(holders):
        return place
    first = np.lexsort((visible.position[holders], ~visible.shown[holders]))[0]
    return node_near(visible, holders.item(first), frame)


def _hidden_by(visible: Visible, place: Place) -> NoiseName | None:
    """The switch that hides a node, or most of a scope that has no box left."""
    tables = visible.tables
    nodes = (
        visible.tree.node[slice(*visible.span(place.number))] if place.is_scope else np.array([place.number])
    )
    if visible.shown[nodes].any():
        return None
    noise = tables.columns.noise[nodes[~tables.folded[nodes]]]
    return _SWITCH_OF_NOISE.get(int(np.bincount(noise, minlength=1).argmax()))


def _links(visible: Visible, frame: Frame, nodes: list[int]) -> list[Link]:
    return [link(visible, node_near(visible, node, frame)) for node in nodes]


def _operand(visible: Visible, frame: Frame, slot: str, tensor: Tensor, ends: list[int]) -> Operand:
    ends = list(dict.fromkeys(ends))
    operand: Operand = {"slot": slot, "tensor": tensor, "ends": _links(visible, frame, ends[:_MAX_ENDS])}
    if len(ends) > _MAX_ENDS:
        operand["more_ends"] = len(ends) - _MAX_ENDS
    if tensor["key"].endswith(CONTROL_PORT):
        operand["control"] = True
    return operand


def _extend(
    visible: Visible, frame: Frame, found: Details, inputs: list[_Port], outputs: list[_Port]
) -> None:
    for operands, ports in ((found["inputs"], inputs), (found["outputs"], outputs)):
        room = max(_MAX_OPERANDS - len(operands), 0)
        for slot, tensor, ends in ports[:room]:
            operands.append(_operand(visible, frame, slot, tensor_in(visible, frame, tensor), ends))
        if len(ports) > room:
            found["more_operands"] = found.get("more_operands", 0) + len(ports) - room


def _describe_node(visible: Visible, place: Place, found: Details) -> None:
    frame, _, index = place
    tables = visible.tables
    node, slots = tables.node(index), tables.meaning(index).slots
    found["path"] = list(node.path)
    found["attributes"] = list(node.attributes.items())
    found["metadata"] = metadata_of(node)
    found["calls"] = [
        link(visible, root_of(visible, inner)) for inner in visible.frames.called_by(frame, index)
    ]

    given = [(slot, value) for slot, value in enumerate(node.inputs) if value is not None]
    for slot, value in given[:_MAX_OPERANDS]:
        tensor = operand_in(visible, frame, index, slot, value)
        ends = [value.producer] if value.producer >= 0 else []
        operand = _operand(visible, frame, slots[slot] if slot < len(slots) else str(slot), tensor, ends)
        if stored := stored_node(tables, value):
            operand["stored"] = stored
        found["inputs"].append(operand)
    if len(given) > _MAX_OPERANDS:
        found["more_operands"] = len(given) - _MAX_OPERANDS

    edges = tables.edges
    inputs: list[_Port] = [
        ("captured" if slot == IMPLICIT else "", edges.tensor.item(edge), [edges.source.item(edge)])
        for edge in tables.edges_into[index]
        if (slot := edges.slot.item(edge)) >= len(node.inputs)
    ]
    outputs: list[_Port] = []
    for port in (*range(len(node.outputs)), -1):
        number = tables.tensor(index, port)
        if (readers := tables.readers[number]) or (port >= 0 and node.outputs[port].name):
            outputs.append((str(port) if port >= 0 else "", number, readers))
    wiring = visible.wiring(frame)
    inputs += _ports(
        visible, [edge for edge, inner in wiring.entering if inner == index], visible.edges.source
    )
    outputs += _ports(
        visible, [edge for edge, inner in wiring.leaving if inner == index], visible.edges.target
    )
    _extend(visible, frame, found, inputs, outputs)
    if found["outputs"] and node.outputs and stored_node(tables, node.outputs[0]) == tables.id(index):
        found["outputs"][0]["stored"] = tables.id(index)


def _ports(visible: Visible, edges: list[int], far_end: Ints) -> list[_Port]:
    ends: dict[int, list[int]] = {}
    for label, node in zip(visible.edges.label[edges].tolist(), far_end[edges].tolist(), strict=True):
        ends.setdefault(label, []).append(node)
    return [("", label, nodes) for label, nodes in ends.items()]


def _describe_scope(visible: Visible, place: Place, found: Details) -> None:
    frame, _, scope = place
    tables, tree, edges = visible.tables, visible.tree, visible.edges
    columns = tables.columns
    start, end = visible.span(scope)
    nodes = tree.node[start:end]
    counts = np.bincount(columns.op[nodes[columns.kind[nodes] == OP]])
    frequent = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    found["op_counts"] = [(columns.ops[op], counts.item(op)) for op in frequent.tolist()]
    found["path"] = [
        tree.names[outer] for outer in tree.ancestry(scope)[1:] if tree.origins[outer] == "declared"
    ]

    def crossing(rows: Ints, far_at: Ints) -> list[int]:
        outside: list[int] = rows[(far_at[rows] < start) | (far_at[rows] >= end)].tolist()
        return outside

    inputs = _ports(visible, crossing(visible.into.between(start, end), visible.source_at), edges.source)
    outputs = _ports(visible, crossing(visible.out_of.between(start, end), visible.target_at), edges.target)
    if place == root_of(visible, frame):
        for node in tables.of_kind(frame.graph, "input").tolist():
            inputs.append(("", tables.tensor(node, 0), [node]))
        for node in tables.of_kind(frame.graph, "output").tolist():
            outputs += [("", tables.edges.tensor.item(edge), [node]) for edge in tables.edges_into[node]]
    if frame.outer and frame.reenters:  # it has no boxes of its own, so link to the call that has them
        frame = frame.outer.holding(frame.graph)
    _extend(visible, frame, found, inputs, outputs)
