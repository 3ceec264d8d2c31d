"""Tells TensorFlow's files from all other files. Any file may be asked about, so this imports little."""

import re
from pathlib import Path
from typing import Literal

from opscope.formats.mindspore import recognition as mindspore
from opscope.formats.onnx.recognition import is_bare_graph
from opscope.ir import Model, model_files
from opscope.parsing import event_records, textproto, wire
from opscope.parsing.source import Source

Form = Literal["GraphDef", "MetaGraphDef", "SavedModel"]


GRAPH_FILES = ("saved_model.pb", "saved_model.pbtxt")
_FOLDERS = ("variables", "assets")
_NAME = re.compile(rb"[A-Za-z_][\w.:>/ -]*")
_FIELDS_SEEN = 24  # of each message
_FIRST_FIELDS: dict[str, Form] = {
    "node": "GraphDef",
    "library": "GraphDef",
    "versions": "GraphDef",
    "meta_info_def": "MetaGraphDef",
    "graph_def": "MetaGraphDef",
    "saved_model_schema_version": "SavedModel",
    "meta_graphs": "SavedModel",
}


def _names(data: wire.Data, parent: wire.Field, *numbers: int) -> bool:
    """Whether these field numbers, one inside the other, lead to the name of an operator."""
    found = wire.inside(data, parent, *numbers, among=_FIELDS_SEEN)
    return any(_NAME.fullmatch(data[field.start : min(field.end, field.start + 256)]) for field in found)


def _is_meta_graph(data: wire.Data, field: wire.Field) -> bool:
    # Its operator list and its graph come in any order, and a truncated file may hold only one.
    return _names(data, field, 1, 2, 1, 1) or _names(data, field, 2, 1, 2)


def _has_untyped_nodes(data: wire.Data, whole: wire.Field) -> bool:
    """Other files list named things too, but have a message, such as a tensor, where a node has its type."""
    types = wire.inside(data, whole, 1, 2, among=_FIELDS_SEEN)
    starts = (data[field.start : min(field.end, field.start + 1)] for field in types)
    return _names(data, whole, 1, 1) and not any(b"" < start < b" " for start in starts)


def binary_form(data: wire.Data) -> Form | None:
    whole = wire.Field(0, wire.BYTES, 0, len(data))
    if is_bare_graph(data):
        return None
    if _names(data, whole, 1, 2):
        return "GraphDef"
    if _is_meta_graph(data, whole):
        return "MetaGraphDef"
    for item in wire.inside(data, whole, 2, among=_FIELDS_SEEN):
        # The tree of saved objects may come before both.
        if _is_meta_graph(data, item) or (data[:2] == b"\x08\x01" and _names(data, item, 7, 1, 1, 2)):
            return "SavedModel"
    return "GraphDef" if _names(data, whole, 2, 1, 3, 2) or _has_untyped_nodes(data, whole) else None


def is_binary(source: Source) -> bool:
    return binary_form(source.data) is not None and not mindspore.is_binary(source)


def text_form(text: str) -> Form | None:
    names = textproto.opening_fields(text)
    # The nodes of ONNX and MindSpore have an op_type.
    return _FIRST_FIELDS.get(names[0]) if names and "op_type" not in names else None


def is_text(source: Source) -> bool:
    return text_form(source.text or "") is not None


def is_event_file(source: Source) -> bool:
    head = source.data[:96]
    # An event starts with its time, which a record of training data does not.
    is_event = b"brain.Event:" in head or (head[12:13] == b"\x09" and b".Event:" not in head)
    return is_event and event_records.looks_like_records(head)


def companions(file: Path, model: Model) -> dict[str, int | None]:
    """As `Model.named_files`. A SavedModel does not name them: TensorFlow knows their places."""
    if file.name not in GRAPH_FILES:
        return {}
    folder = file.parent
    paths = (path for name in _FOLDERS for path in model_files.entries_under(folder / name))
    names = (path.relative_to(folder).as_posix() for path in paths)
    found = {name: model_files.beside(file, name) for name in names if name.isprintable()}
    sizes: dict[str, int | None] = {name: path.stat().st_size for name, path in found.items() if path}
    if any(node.op in ("VarHandleOp", "VariableV2") for node in model.nodes):
        sizes.setdefault("variables/variables.index", None)
    return sizes
