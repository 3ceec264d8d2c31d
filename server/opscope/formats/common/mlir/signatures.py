"""Names a function's inputs and outputs, from the attributes in which frameworks keep their own names."""

import re

from opscope.ir import Json, Model, Node

_NAMING = re.compile(r"jax\.(?:arg|result)_info|\w+\.(?:name|identifier)|tf_saved_model\.index_path")
_KEY = re.compile(r"\[(?:'([^'\]]*+)'|(\d++))\]")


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


def _apply(node: Node, attributes: dict[str, Json]) -> None:
    for key, value in attributes.items():
        if not _NAMING.fullmatch(key):
            node.attributes[key] = value
        elif value:
            node.name = ".".join(map(str, value)) if isinstance(value, list) else str(value)
