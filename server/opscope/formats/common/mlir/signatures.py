"""Names a function's inputs and outputs, from the attributes in which frameworks keep their own names."""

import json
import re

from opscope.ir import Json, Model, Node
from opscope.parsing import unshown

_NAMING = re.compile(r"jax\.(?:arg|result)_info|\w+\.(?:name|identifier)|tf_saved_model\.index_path")
_KEY = re.compile(r"\[(?:'([^'\]]*+)'|(\d++))\]")
# The graph itself shows these, or they are notes that decide no result.
_NOT_SETTINGS = re.compile(
    r"sym_name|sym_visibility|function_type|(?:arg|res)_attrs|tf\.entry_function|tfl\.(?:description|metadata)"
)


def describe(model: Model, graph: int, attributes: dict[str, Json]) -> None:
    entry = attributes.get("tf.entry_function")
    nodes = [model.nodes[index] for index in model.graphs[graph].nodes]
    for kind, key in (("input", "arg_attrs"), ("output", "res_attrs")):
        ports = [node for node in nodes if node.kind == kind]
        names = str(entry.get(f"{kind}s", "")).split(",") if isinstance(entry, dict) else []
        for node, name in zip(ports, names, strict=True) if len(names) == len(ports) else ():
            node.name = name or node.name
        listed = attributes.get(key)
        for node, own in zip(ports, listed if isinstance(listed, list) else (), strict=False):
            if own and isinstance(own, dict):
                _apply(node, own)
        for node in ports:
            if "[" in node.name:  # JAX writes `params['dense'][0]`
                node.name = _KEY.sub(lambda found: f".{found[1] or found[2] or ''}", node.name).lstrip(".")
            for value in node.outputs:
                value.name = node.name


def keep_rest(model: Model, graph: int, owner: str, attributes: dict[str, Json]) -> None:
    """A comparison sees only nodes, so a function's or module's attributes go with the first output."""
    nodes = [model.nodes[index] for index in model.graphs[graph].nodes]
    holder = next((node for node in nodes if node.kind == "output"), nodes[-1] if nodes else None)
    for key, value in attributes.items():
        if holder and not _NOT_SETTINGS.fullmatch(key):
            unshown.setting(holder, f"{owner} attribute {key}", json.dumps(value, sort_keys=True))


def _apply(node: Node, attributes: dict[str, Json]) -> None:
    for key, value in attributes.items():
        if not _NAMING.fullmatch(key):
            node.attributes[key] = value
        elif value:
            node.name = ".".join(map(str, value)) if isinstance(value, list) else str(value)
