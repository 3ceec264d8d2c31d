"""Tells Core ML's files and packages from all others. Any file may be asked about, so this imports little."""

import json
import os
from collections.abc import Collection
from itertools import islice
from pathlib import Path

from opscope.formats.record import FolderModel
from opscope.ir import model_files
from opscope.parsing import partial, wire
from opscope.parsing.source import Source

MANIFEST = "Manifest.json"
_LONGEST_MANIFEST = 2**20
_UPDATABLE = 10
_KINDS = range(200, 4000)  # the fields that hold a model, with room for new ones
_FEATURE_TYPES = range(1, 9)


def is_model(source: Source) -> bool:
    """It has no signature: a version and a description are followed by a field with a high number."""
    data = source.data
    if data[:1] != b"\x08" or data[2:3] != b"\x12":
        return False
    found = [field for field in islice(wire.fields(data, 2), 3) if field.number != _UPDATABLE]
    if len(found) > 1:
        return found[1].number in _KINDS and found[1].kind == wire.BYTES
    return bool(found) and _starts_with_feature(data, found[0])  # it is cut short


def _starts_with_feature(data: wire.Data, description: wire.Field) -> bool:
    for feature in wire.inside(data, description, 1, among=1):
        parts = list(islice(wire.fields(data, feature.start, feature.end), 4))
        if [part.number for part in parts] in ([1, 3], [1, 2, 3]):
            first = next(wire.fields(data, parts[-1].start, parts[-1].end), None)
            return bool(first and first.kind == wire.BYTES and first.number in _FEATURE_TYPES)
    return False


def model_above(weights: Path) -> Path | None:
    if weights.name != "weight.bin" or model_files.beside(weights, "model.mlmodel"):
        return None
    folder = Path(os.path.abspath(weights)).parent  # noqa: PTH100 keeps links
    model = model_files.beside(folder, "model.mlmodel")
    return model if folder.name == "weights" and model_files.beside(weights, weights.name) else None


def package(folder: Path, names: Collection[str]) -> FolderModel | None:
    if MANIFEST not in names or not model_files.is_file_in(folder / MANIFEST, folder):
        return None
    try:
        with partial.open_file(folder / MANIFEST) as file:
            manifest = json.loads(file.read(_LONGEST_MANIFEST))
        root = "Data/" + manifest["itemInfoEntries"][manifest["rootModelIdentifier"]]["path"]
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        return None  # the model inside is still found by its content
    if model_files.is_written_outside(root) or not model_files.is_file_in(folder / root, folder):
        return None
    return FolderModel(root, (MANIFEST, "Data"), True)
