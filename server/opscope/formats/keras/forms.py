"""Finds the configuration in a .keras file, or in a JSON file of its own."""

import re
from typing import Any

import msgspec

from opscope.formats.keras import graph, layers
from opscope.ir import Model, ReadError
from opscope.parsing import jsontext, values, zipped
from opscope.parsing.assembly import Assembly, quoted
from opscope.parsing.source import Source

_CONFIG, _METADATA = "config.json", "metadata.json"
_WEIGHTS = {"model.weights.h5", "model.weights.npz"}
_LABELS = {"keras_version": "Keras version", "date_saved": "Saved"}
_HEAD_CHARACTERS = 2**16
_LAYER_LIST = re.compile(r'"layers"\s*:\s*\[\s*\{|"config"\s*:\s*\[\s*\{\s*"(class_name|config)"')


def is_archive(source: Source) -> bool:
    if (names := zipped.member_names(source)) is None:
        return zipped.first_names(source) == [_METADATA, _CONFIG]
    return _CONFIG in names and not _WEIGHTS.isdisjoint(names)


def is_json(source: Source) -> bool:
    text = source.text or ""
    return jsontext.is_object_with(text, "class_name") and bool(_LAYER_LIST.search(text, 0, _HEAD_CHARACTERS))


def read_archive(source: Source) -> Model:
    members = zipped.Members(source, ".keras")
    model = _read(source, members.json(_CONFIG))
    if _METADATA in members.names and isinstance(metadata := members.json(_METADATA), dict):
        model.metadata |= {
            _LABELS[key]: values.text(str(metadata[key])) for key in _LABELS if key in metadata
        }
    return model


def read_json(source: Source) -> Model:
    return _read(source, jsontext.parse(source.text or "", "Keras configuration"))


def _read(source: Source, document: Any) -> Model:
    assembly = Assembly("keras", source)
    try:
        record = msgspec.convert(document, layers.Record)
        if not record.is_model:
            raise ReadError(
                f"the Keras model {quoted(record.class_name)} is a subclass, whose graph is Python code "
                "and is not in the file; rebuild it as keras.Model(inputs, outputs), or export it to ONNX"
            )
        root = layers.parse(record, assembly)
    except msgspec.ValidationError as error:
        raise ReadError(f"the Keras configuration is damaged: {error}") from None
    graph.build(root, assembly)
    assembly.model.metadata["Model class"] = values.text(record.class_name)
    return assembly.finish()
