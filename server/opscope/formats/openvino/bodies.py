"""Joins a loop or a branch to its bodies. The file does that by layer ids, and a `Call` by position.

A body reads what does not change straight from the graph around it, so that is no operand of the layer.
"""

from typing import NamedTuple
from xml.etree.ElementTree import Element

from opscope.formats.openvino import fields
from opscope.formats.openvino.document import children
from opscope.ir import Json, Node, Value

# Each body's element, with that of its map of ports.
SECTIONS = {"body": "port_map", "then_body": "then_port_map", "else_body": "else_port_map"}
_CUT = {"axis": 0, "start": 0, "end": -1, "stride": 1, "part_size": 1}
_OWN_OPERANDS = {"If": 1, "Loop": 2}  # the condition, and the number of rounds before it


class Border(NamedTuple):
    """Of one body. Layers go by their ids."""

    inputs: list[str]  # the parameters that are the graph's inputs, in order
    outputs: list[str]  # the results that are its first outputs
    captured: dict[str, Value]  # the parameters that stand for an outer tensor
    first_operand: int | None = None


def connect(node: Node, layer: Element, section: str, operands: list[Value | None]) -> Border:
    """Rewrites the node's operands, and states the map among its attributes."""
    entries = children(layer, SECTIONS[section])
    own = _OWN_OPERANDS.get(node.op, 0)
    back_edges = {
        edge.get("to-layer", ""): edge.get("from-layer", "") for edge in children(layer, "back_edges")
    }
    given = {
        _layer(entry): entry for entry in entries if entry.tag == "input" and "purpose" not in entry.attrib
    }
    slots = {port.get("id"): slot for slot, port in enumerate(children(layer, "input"))}
    outer = {
        id: operands[slot] if (slot := slots.get(entry.get("external_port_id"))) is not None else None
        for id, entry in given.items()
    }
    carried = [id for id in given if id in back_edges and "axis" not in given[id].attrib]
    sliced = [id for id in given if "axis" in given[id].attrib]
    passed = dict.fromkeys([*carried, *sliced])
    captured = {id: value for id, value in outer.items() if value and id not in passed}
    node.inputs = [*operands[:own], *(outer[id] for id in passed)]

    # A loop's results go by their ports' ids, and a branch's by position. Both ascend.
    results = [entry for entry in entries if entry.tag == "output" and "purpose" not in entry.attrib]
    results.sort(key=lambda entry: fields.number(entry.get("external_port_id")) or 0)
    outputs = [_layer(entry) for entry in results]
    if section != "body":
        return Border([], outputs, captured)

    special = {entry.get("purpose"): _layer(entry) for entry in entries if "purpose" in entry.attrib}
    places = {id: place for place, id in enumerate(outputs)}
    for id in [*(back_edges[id] for id in carried), special.get("execution_condition")]:
        if id is not None and id not in places:
            places[id] = len(outputs)
            outputs.append(id)
    inputs = list(passed)
    counter = special.get("current_iteration")
    if counter is not None and counter not in passed:
        inputs.append(counter)
        captured.pop(counter, None)
    stated: dict[str, Json] = {
        "carried_from": [places[back_edges[id]] for id in carried],
        "sliced": [_cut(given[id]) for id in sliced],
        "joined": [_cut(entry) if "axis" in entry.attrib else None for entry in results],
        "condition": places.get(special.get("execution_condition", "")),
        "counter": None if counter is None else inputs.index(counter),
        "num_scan_inputs": len(sliced) if sliced and counter is None else None,
    }
    node.attributes |= {name: value for name, value in stated.items() if value not in (None, [])}
    return Border(inputs, outputs, captured, own)


def _layer(entry: Element) -> str:
    return entry.get("internal_layer_id", "")


def _cut(entry: Element) -> dict[str, Json]:
    return {name: fields.attribute(name, entry.get(name, str(usual))) for name, usual in _CUT.items()}
