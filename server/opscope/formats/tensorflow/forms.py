"""Recognises and reads a GraphDef, MetaGraphDef or SavedModel, binary or text."""

import re

from opscope.formats.onnx.forms import is_bare_graph
from opscope.formats.tensorflow import schema
from opscope.formats.tensorflow.models import build
from opscope.formats.tensorflow.schema import Form
from opscope.ir import Model
from opscope.parsing import textproto, wire
from opscope.parsing.source import Source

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
_TYPE_NAMES = re.compile(r"DT_\w++")
_STRINGS_AND_TYPE_NAMES = re.compile(r""""(?:[^"\\\n]++|\\.)*+"?|'(?:[^'\\\n]++|\\.)*+'?|#.*|\b(DT_\w++)""")
_UNREAD_FIELDS = """version min_consumer bad_consumers version_number experimental_debug_info
    original_node_names original_func_names experimental_type experimental_full_type type_id args gradient
    function_name gradient_func registered_gradients registered_op_type resource_arg_unique_id control_ret
    control_output summary description is_commutative is_aggregate is_stateful allows_uninitialized_input
    is_distributed_communication is_ref default_value has_minimum minimum allowed_values deprecation
    explanation variant_val type_name metadata tensors resource_handle_val container hash_code maybe_type_name
    dtypes_and_shapes debug_info files traces frames_by_id traces_by_id name_to_trace_id file_line_cols
    frame_id file_index line col code"""


def _names(data: wire.Data, parent: wire.Field, *numbers: int) -> bool:
    """Whether these field numbers, one inside the other, lead to the name of an operator."""
    found = wire.inside(data, parent, *numbers, among=_FIELDS_SEEN)
    return any(_NAME.fullmatch(data[field.start : min(field.end, field.start + 256)]) for field in found)


def _is_meta_graph(data: wire.Data, field: wire.Field) -> bool:
    # Its operator list and its graph come in any order, and a truncated file may hold only one.
    return _names(data, field, 1, 2, 1, 1) or _names(data, field, 2, 1, 2)


def _binary_form(data: wire.Data) -> Form | None:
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
    # Only a library, or only nodes that have no operator type.
    return "GraphDef" if _names(data, whole, 2, 1, 3, 2) or _names(data, whole, 1, 1) else None


def is_binary(source: Source) -> bool:
    return _binary_form(source.data) is not None


def read_binary(source: Source) -> Model:
    form = _binary_form(source.data) or "GraphDef"
    return build(schema.parse_binary(form, source), form, source)


def _text_form(text: str) -> Form | None:
    names = textproto.opening_fields(text)
    # The nodes of ONNX and MindSpore have an op_type.
    return _FIRST_FIELDS.get(names[0]) if names and "op_type" not in names else None


def is_text(source: Source) -> bool:
    return _text_form(source.text or "") is not None


def _with_known_types(text: str, known: set[str]) -> str:
    """A reference as the type it refers to, and a type newer than ours as unknown."""

    def replace(match: re.Match[str]) -> str:
        if not match[1]:
            return match[0]
        name = match[1].removesuffix("_REF")
        return name if name in known else "DT_INVALID"

    return text if known.issuperset(_TYPE_NAMES.findall(text)) else _STRINGS_AND_TYPE_NAMES.sub(replace, text)


def read_text(source: Source) -> Model:
    text = source.text or ""
    form = _text_form(text) or "GraphDef"
    message = schema.message(form)
    known = set(message.DESCRIPTOR.file.enum_types_by_name["DataType"].values_by_name)
    proto = textproto.parse(
        message, _with_known_types(text, known), f"TensorFlow {form}", source, "tensor_content"
    )
    model = build(schema.meta_graphs(form, proto), form, source)
    if form == "GraphDef":  # people write these by hand; the other forms hold much that is not read
        model.findings += textproto.unknown_fields(message, text, _UNREAD_FIELDS)
    return model
