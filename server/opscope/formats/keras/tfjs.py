"""TensorFlow.js's layers models: a Keras configuration, whose weights lie in shards."""

from collections import defaultdict
from typing import Any

from opscope.formats.common.tfjs import shards
from opscope.formats.keras import forms
from opscope.formats.keras.saved import TOP_LEVEL, Saved
from opscope.ir import Model, ReadError
from opscope.parsing.source import Source

# Of weights that may have one shape, in Keras's order. A manifest may list them in any.
_ORDER = {name: at for at, name in enumerate(("kernel", "recurrent_kernel", "gamma", "beta", "moving_mean"))}
_MOST_PARTS = 32


def read(source: Source) -> Model:
    document = shards.parse(source)
    config = document.model_topology.get("model_config", document.model_topology)
    _state_dtypes(config)
    found = shards.Shards(document, source)
    outermost = {
        name: own for layer in _layers(config) for own in _names(layer)[:1] for name in _names(layer)
    }
    holders: dict[str, int] = {}
    for name in found.weights:
        holders.setdefault(name.rpartition("/")[0], len(holders))

    def order(name: str) -> tuple[int, int]:
        holder, _, own = name.rpartition("/")
        return holders[holder], _ORDER.get(own, len(_ORDER))

    groups: dict[str, list[Saved]] = defaultdict(list)
    for name in sorted(found.weights, key=order):
        type, weight, _ = found.weights[name]
        groups[_owner(name, outermost)].append(Saved(name, type, weight))
    if (model := forms.read_with_weights(source, config, groups)) is None:
        raise ReadError(
            "the layers model lists no layers, as when it is a subclass; convert it to a graph model"
        )
    found.describe(model, "layers")
    return model


def _layers(record: Any) -> list[Any]:
    config = record.get("config") if isinstance(record, dict) else None
    listed = config.get("layers") if isinstance(config, dict) else config
    return listed if isinstance(listed, list) else []


def _state_dtypes(model: Any) -> None:
    """TensorFlow.js leaves out that of a layer which computes in float32, as all of its own do."""
    for layer in _layers(model):
        if _layers(layer):
            _state_dtypes(layer)
        elif isinstance(layer, dict) and isinstance(config := layer.get("config"), dict):
            config["dtype"] = config.get("dtype") or "float32"


def _names(layer: Any) -> list[str]:
    """Its own, and those of the layers in it."""
    if not isinstance(layer, dict):
        return []
    config = layer.get("config")
    own = layer.get("name") or (config.get("name") if isinstance(config, dict) else "")
    return [str(own), *(name for inner in _layers(layer) for name in _names(inner))]


def _owner(weight: str, outermost: dict[str, str]) -> str:
    """A weight's name has its layer's in it, which may itself have slashes."""
    parts = weight.split("/")[-_MOST_PARTS:-1]
    spans = (
        "/".join(parts[first:end]) for first in range(len(parts)) for end in range(len(parts), first, -1)
    )
    return next((outermost[name] for name in spans if name in outermost), TOP_LEVEL)
