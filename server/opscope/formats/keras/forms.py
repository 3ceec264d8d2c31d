"""Finds the configuration in a .keras file, or in a JSON file of its own."""

from typing import Any

import msgspec

from opscope.formats.keras import graph, layers
from opscope.formats.keras.recognition import CONFIG, METADATA
from opscope.formats.keras.saved import Saved, SavedWeights
from opscope.ir import Model, ReadError
from opscope.parsing import jsontext, values, zipped
from opscope.parsing.assembly import Assembly, quoted
from opscope.parsing.source import Source

_LABELS = {"keras_version": "Keras version", "date_saved": "Saved"}


def read_archive(source: Source) -> Model:
    members = zipped.Members(source, ".keras")
    model = _read(source, members.json(CONFIG))
    if METADATA in members.names and isinstance(metadata := members.json(METADATA), dict):
        model.metadata |= {
            _LABELS[key]: values.text(str(metadata[key])) for key in _LABELS if key in metadata
        }
    return model


def read_json(source: Source) -> Model:
    return _read(source, jsontext.parse(source.text or "", "Keras configuration"))


def _read(source: Source, document: Any) -> Model:
    if (model := read_with_weights(source, document, None)) is None:
        raise ReadError(
            f"the Keras model {quoted(str(document['class_name']))} is a subclass, whose graph is Python "
            "code and is not in the file; give the model itself to opscope.show, or export it to ONNX"
        )
    return model


def read_with_weights(source: Source, document: Any, groups: dict[str, list[Saved]] | None) -> Model | None:
    """None for a subclass. Without `groups`, the weights are those that the configuration implies."""
    assembly = Assembly("keras", source)
    try:
        record = msgspec.convert(document, layers.Record)
        if not record.is_model:
            return None
        root = layers.parse(record, assembly)
    except msgspec.ValidationError as error:
        raise ReadError(f"the Keras configuration is damaged: {error}") from None
    graph.build(root, assembly, SavedWeights(root, groups) if groups and any(groups.values()) else None)
    assembly.model.metadata["Model class"] = values.text(record.class_name)
    return assembly.finish()
