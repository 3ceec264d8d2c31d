"""TensorFlow.js's graph models: a GraphDef as JSON, whose constants lie in shards."""

import base64
from functools import cache
from typing import Any

from google.protobuf.descriptor import FieldDescriptor
from msgspec.structs import replace

from opscope.formats.common.tfjs import shards
from opscope.formats.tensorflow import schema
from opscope.formats.tensorflow.models import build
from opscope.ir import Finding, Model, Node, ReadError, TensorType, Value, Weight
from opscope.parsing import values
from opscope.parsing.assembly import quoted
from opscope.parsing.limits import enforce
from opscope.parsing.source import Source

_FLOATS = (FieldDescriptor.TYPE_FLOAT, FieldDescriptor.TYPE_DOUBLE)
_WRONG = (TypeError, ValueError, AttributeError, OverflowError)


def read(source: Source) -> Model:
    document = shards.parse(source)
    if isinstance(nodes := document.model_topology.get("node"), list):
        enforce(source.limits, "max_operators", len(nodes))
    notes = document.user_defined_metadata
    signature = document.signature or (notes.get("signature") if isinstance(notes, dict) else None)
    given = {
        "graphDef": document.model_topology,
        "signatureDef": signature and {"serving_default": signature},
    }
    message = schema.message("MetaGraphDef")
    try:
        meta = message(**_fields(message.DESCRIPTOR, given))
    except _WRONG as error:
        raise ReadError(f"the TensorFlow.js model is damaged: {error!s:.200}") from None
    bare = _take_bare_values(meta.graph_def)
    model = build([meta], "GraphDef", source)
    found = shards.Shards(document, source)
    _add_weights(model, found.weights, bare)
    found.describe(model, "graph")
    if document.model_initializer:
        message = "The graph that fills the model's tables when it is loaded (modelInitializer) is not read."
        model.findings.append(Finding("unknown-field", "info", message))
    return model


def _take_bare_values(graph: Any) -> set[str]:
    """The constants that state only a type, which in a GraphDef would mean zeros."""
    bare = set()
    for nodes in (graph.node, *(function.node_def for function in graph.library.function)):
        for node in nodes:
            tensors = (each.value.tensor for each in node.attr if each.key == "value")
            if node.op == "Const" and all(
                field.name in ("dtype", "tensor_shape") for each in tensors for field, _ in each.ListFields()
            ):
                bare.add(node.name)
    return bare


def _add_weights(model: Model, weights: dict[str, shards.Found], bare: set[str]) -> None:
    unclaimed = dict(weights)
    for node in model.nodes:
        if node.op != "Const" or not node.outputs:
            continue
        value = node.outputs[0]
        name = next(
            filter(weights.__contains__, (f"{model.graphs[node.graph].name}/{node.name}", node.name)), None
        )
        if name is not None:
            unclaimed.pop(name, None)
            type, value.data, elements = weights[name]
            # The graph may ask for a type that shards lack, such as int64.
            value.type = TensorType(value.type.dtype or type.dtype, type.shape)
            if value.type != type:
                size = value.data.stored_bytes or values.stored_bytes(type)
                value.data = replace(value.data, offset=None, length=None, stored_bytes=size)
            node.attributes["value"] = values.tensor(value.type, elements)
        elif node.name in bare:
            value.data, node.attributes["value"] = Weight(), values.type_text(value.type)
    for name, (type, weight, _) in unclaimed.items():
        model.add(0, Node("weight", name, outputs=[Value(name, type, weight)]))


@cache
def _by_name(descriptor: Any) -> dict[str, Any]:
    return {name: field for field in descriptor.fields for name in (field.name, field.json_name)}


def _fields(descriptor: Any, given: Any) -> dict[str, Any]:
    """Our schema declares maps as lists, so protobuf's own reader of JSON does not fit it."""
    if not isinstance(given, dict):
        raise ValueError(f"{given!r:.40} stands where an object belongs")
    known, found = _by_name(descriptor), {}
    for key, item in given.items():
        if item is None or (field := known.get(key)) is None:
            continue
        try:
            if field.is_repeated and isinstance(item, dict):
                item = [{"key": name, "value": inner} for name, inner in item.items()]
            if field.is_repeated and not isinstance(item, list):
                raise ValueError(f"{key} is not a list")
            found[field.name] = (
                [_value(field, each) for each in item] if field.is_repeated else _value(field, item)
            )
        except _WRONG as error:
            if descriptor.name != "Node":
                raise
            place = f"at the node {quoted(str(given.get('name')))}"
            raise ReadError(f"the TensorFlow.js model is damaged {place}: {error!s:.200}") from None
    return found


def _value(field: Any, item: Any) -> Any:
    if field.message_type:
        return _fields(field.message_type, item)
    if field.enum_type and isinstance(item, str):
        named = field.enum_type.values_by_name.get(item.removesuffix("_REF"))
        return named.number if named else 0
    if field.type == FieldDescriptor.TYPE_BYTES:  # old converters wrote a list of numbers
        return bytes(item) if isinstance(item, list) else base64.b64decode(item + "==")
    if field.type in (FieldDescriptor.TYPE_STRING, FieldDescriptor.TYPE_BOOL):
        return item
    return float(item) if field.type in _FLOATS else int(item)
