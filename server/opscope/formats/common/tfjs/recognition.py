"""Tells a TensorFlow.js `model.json` from other JSON. Any file may be asked about, so this imports little."""

import re

from opscope.parsing import jsontext
from opscope.parsing.source import Source

_KEYS = "modelTopology|weightsManifest|convertedBy"
_LAYERS = re.compile(r"""layers-model|["'\s{,](?:class_name|model_config|keras_version)["']?\s*:""")
_GRAPH = re.compile(r"""graph-model|["'\s{,]node["']?\s*:""")
_SHARD = re.compile(r"group\d+-shard\d+of\d+(?:\.bin)?|(?:(.+)\.)?weights\.bin")
_HEAD = 2**16


def is_model(source: Source) -> bool:
    return jsontext.is_object_with(source.text or "", _KEYS)


def is_layers_model(source: Source) -> bool:
    """Its manifest may come first, and be long."""
    if not is_model(source):
        return False
    text = source.text or ""
    start = max(text.find("modelTopology"), 0)
    layers, graph = (kind.search(text, start, start + _HEAD) for kind in (_LAYERS, _GRAPH))
    return bool(layers) and not (layers and graph and graph.start() < layers.start())


def is_graph_model(source: Source) -> bool:
    return is_model(source) and not is_layers_model(source)


def described_by(name: str) -> list[str]:
    shard = _SHARD.fullmatch(name)
    return [f"{shard[1] or 'model'}.json"] if shard else []
