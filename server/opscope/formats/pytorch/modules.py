"""Arranges a saved module's weights by its tree. A module without children is a layer, with its settings."""

from collections import defaultdict

from opscope.checkpoints.names import scopes_of
from opscope.formats.pytorch import objects
from opscope.formats.pytorch.listing import Listing
from opscope.ir import Model, Node
from opscope.operators.aten.modules import DOMAIN
from opscope.parsing import values
from opscope.parsing.pickles import Made

_NOT_SETTINGS = ("training", "original_name")


def relative_name(module: str, parent: str) -> str:
    """A numbered child keeps its container's name, `layer1.0`, since `0` alone says nothing."""
    own = module.removeprefix(f"{parent}.")
    is_numbered = own != module and own.partition(".")[0].isdigit()
    return f"{parent.rpartition('.')[2]}.{own}" if is_numbered else own


def arrange(model: Model, listing: Listing) -> None:
    """The model's nodes are the listing's tensors, in order."""
    weights: dict[Made | None, list[Node]] = defaultdict(list)
    for found, node in zip(listing.tensors, model.nodes, strict=True):
        weights[found.owner].append(node)
    paths: dict[str, tuple[str, ...]] = {}
    parents = {module.name.rpartition(".")[0] for module in listing.modules if module.name}
    for module in listing.modules:  # each before those inside it
        name, kind, own = module.name, objects.class_of(module.record), weights[module.record]
        parent = name.rpartition(".")[0]
        path = (*paths[parent], relative_name(name, parent)) if name and parent in paths else scopes_of(name)
        paths[name] = path
        if name:
            model.scope_types[path] = kind
        else:
            model.metadata["Model class"] = kind
        for node in own:
            node.path = path
        if name not in parents:
            settings = objects.settings(objects.fields(module.record))
            attributes = {key: values.plain(value) for key, value in settings if key not in _NOT_SETTINGS}
            inputs = [node.outputs[0] for node in own]
            model.add(0, Node("op", name or kind, kind, [*inputs], [], attributes, path, domain=DOMAIN))
