"""Attribute values, and the constant that a Constant operator's attribute holds."""

from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from opscope.formats.onnx import tensors
from opscope.formats.onnx.constants import Constants
from opscope.ir import Json, Node, TensorType, Weight
from opscope.parsing import unshown, values


def _tensor(tensor: Any) -> Json:
    type = tensors.tensor_type(tensor.data_type, tensor.dims[:])
    return values.tensor(type, tensors.elements(tensor, type))


def _sparse(sparse: Any) -> Json:
    return f"sparse<{values.type_text(tensors.sparse_type(sparse))}>"


# The field that holds each attribute type, in the order of the schema's enum.
_FIELD_NAMES = "f i s t g floats ints strings tensors graphs sparse_tensor sparse_tensors tp type_protos"
_FIELDS = dict(enumerate(_FIELD_NAMES.split(), start=1))
_SINGLE: dict[str, Callable[[Any], Json]] = {
    "f": values.float32,
    "i": values.integer,
    "s": values.text,
    "t": _tensor,
    "sparse_tensor": _sparse,
    "tp": tensors.type_text,
}
_LISTS = {
    "floats": _SINGLE["f"],
    "ints": _SINGLE["i"],
    "strings": _SINGLE["s"],
    "tensors": _tensor,
    "sparse_tensors": _sparse,
    "type_protos": tensors.type_text,
}
_CONSTANT_DTYPES = {
    "f": "float32",
    "floats": "float32",
    "i": "int64",
    "ints": "int64",
    "s": "string",
    "strings": "string",
}


def field_of(attribute: Any) -> str | None:
    """The field that holds the value. The first ONNX files do not say, so there it is the one set."""
    return _FIELDS.get(attribute.type) or next(
        (field.name for field, _ in attribute.ListFields() if field.name in _FIELDS.values()), None
    )


def value(attribute: Any, field: str | None) -> Json:
    if field in _SINGLE:
        return _SINGLE[field](getattr(attribute, field))
    if field in _LISTS:
        return values.items(getattr(attribute, field), _LISTS[field])
    return None


def note_tensors(node: Node, attribute: Any, field: str, constants: Constants) -> None:
    """An attribute shows at most a few elements of a tensor, and not their type."""
    if field in ("t", "tensors", "sparse_tensor", "sparse_tensors"):
        describe = constants.sparse if "sparse" in field else constants.value
        held, name = getattr(attribute, field), attribute.name
        named = {name: held} if field in _SINGLE else {f"{name}[{at}]": each for at, each in enumerate(held)}
        for key, tensor in named.items():
            unshown.tensor(node, key, describe(key, tensor))


def note_function(node: Node, function: Any, opsets: dict[str, int], constants: Constants) -> None:
    """What a call takes from its function and its attributes will not show. They are still only its own."""
    for default in function.attribute_proto:
        name, field = default.name, field_of(default) or ""
        is_passed_on = str(node.attributes.get(name)).startswith("@")  # and the outer call may leave it out
        if is_passed_on:
            unshown.setting(node, f"default of {name}", str(value(default, field)))
        if is_passed_on or name not in node.attributes:
            note_tensors(node, default, field, constants)
            if field in ("g", "graphs"):
                unshown.undecoded(node, f"default of {name}")
    own = {entry.domain: entry.version for entry in function.opset_import}
    if other := [
        f"{name} {own[name]}".strip() for name in sorted(own) if opsets.get(name, own[name]) != own[name]
    ]:
        unshown.setting(node, "operator sets of its function", ", ".join(other))


def plain_constant(attribute: Any, field: str) -> tuple[TensorType, Weight] | None:
    """The type and data of a constant that is given as numbers or strings."""
    if field not in _CONSTANT_DTYPES:
        return None
    shown = value(attribute, field)
    if field in _SINGLE:
        type, shown = TensorType(_CONSTANT_DTYPES[field], ()), [shown]
    else:
        type = TensorType(_CONSTANT_DTYPES[field], (len(getattr(attribute, field)),))
    weight = values.weight(type, shown)
    if type.dtype == "string":
        weight = replace(weight, stored_bytes=len(attribute.s) + sum(map(len, attribute.strings)))
    return type, weight
