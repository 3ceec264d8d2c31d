"""Reads a GraphDef, MetaGraphDef or SavedModel, binary or text."""

import re

from opscope.formats.tensorflow import schema
from opscope.formats.tensorflow.models import build
from opscope.formats.tensorflow.recognition import binary_form, text_form
from opscope.ir import Model
from opscope.parsing import textproto
from opscope.parsing.source import Source

_TYPE_NAMES = re.compile(r"DT_\w++")
_STRINGS_AND_TYPE_NAMES = re.compile(r""""(?:[^"\\\n]++|\\.)*+"?|'(?:[^'\\\n]++|\\.)*+'?|#.*|\b(DT_\w++)""")
_UNREAD_FIELDS = """version min_consumer bad_consumers version_number experimental_debug_info
    original_node_names original_func_names experimental_type experimental_full_type type_id args gradient
    function_name gradient_func registered_gradients registered_op_type resource_arg_unique_id
    control_output summary description is_commutative is_aggregate is_stateful allows_uninitialized_input
    is_distributed_communication is_ref default_value has_minimum minimum allowed_values deprecation
    explanation variant_val type_name metadata tensors resource_handle_val container hash_code maybe_type_name
    dtypes_and_shapes debug_info files traces frames_by_id traces_by_id name_to_trace_id file_line_cols
    frame_id file_index line col code"""


def read_binary(source: Source) -> Model:
    form = binary_form(source.data) or "GraphDef"
    return build(schema.parse_binary(form, source), form, source)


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
    form = text_form(text) or "GraphDef"
    message = schema.message(form)
    known = set(message.DESCRIPTOR.file.enum_types_by_name["DataType"].values_by_name)
    proto = textproto.parse(
        message, _with_known_types(text, known), f"TensorFlow {form}", source, "tensor_content"
    )
    model = build(schema.meta_graphs(form, proto), form, source)
    if form == "GraphDef":  # people write these by hand; the other forms hold much that is not read
        model.findings += textproto.unknown_fields(message, text, _UNREAD_FIELDS)
    return model
