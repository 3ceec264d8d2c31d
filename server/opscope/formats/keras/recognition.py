"""Tells Keras's files from all other files. Any file may be asked about, so this imports little."""

import re

from opscope.formats.common.tfjs import recognition as tfjs
from opscope.parsing import jsontext, zipped
from opscope.parsing.source import Source

CONFIG, METADATA = "config.json", "metadata.json"
_WEIGHTS = {"model.weights.h5", "model.weights.npz"}
_HEAD_CHARACTERS = 2**16
_LAYER_LIST = re.compile(r'"layers"\s*:\s*\[\s*\{|"config"\s*:\s*\[\s*\{\s*"(class_name|config)"')


def is_archive(source: Source) -> bool:
    if (names := zipped.member_names(source)) is None:
        return zipped.first_names(source) == [METADATA, CONFIG]
    return CONFIG in names and not _WEIGHTS.isdisjoint(names)


def is_json(source: Source) -> bool:
    text = source.text or ""
    has_layers = jsontext.is_object_with(text, "class_name") and _LAYER_LIST.search(text, 0, _HEAD_CHARACTERS)
    return bool(has_layers) and not tfjs.is_model(source)


def is_hdf5(source: Source) -> bool:
    return source.data[:8] == b"\x89HDF\r\n\x1a\n"
