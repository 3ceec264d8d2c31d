"""The message of a layer, or of a model that is one step, as attributes."""

from typing import Any

from google.protobuf.descriptor import FieldDescriptor

from opscope.formats.coreml import schema
from opscope.ir import Json
from opscope.parsing import values

_ELSEWHERE = frozenset({"Weights", "Gates", "Doubles", "Network"})  # they are operands and graphs


def of(proto: Any) -> dict[str, Json]:
    """A choice among messages is an attribute, such as `padding: same`, beside the chosen one's own."""
    stated = dict(proto.ListFields())
    found: dict[str, Json] = {}
    for field in proto.DESCRIPTOR.fields:
        # A file leaves out zeros, which for these are a choice like any other.
        if field not in stated and (field.is_repeated or not (field.enum_type or field.name == "axis")):
            continue
        given, inner = getattr(proto, field.name), field.message_type
        if inner and inner.name in _ELSEWHERE:
            continue
        if field.containing_oneof and inner:
            found[field.containing_oneof.name] = field.name
            found |= of(given)
        elif field.is_repeated:
            listed = [_value(field, item) for item in given]
            found[field.name] = values.items(
                sorted(listed, key=str) if inner and inner.name == "Entry" else listed, _same
            )
        else:
            found[field.name] = _value(field, given)
    for number, content in schema.undeclared(proto):
        shown = values.checksum(content) if isinstance(content, bytes) else values.plain(content)
        found.setdefault(f"field {number}", []).append(shown)
    return found


def _same(item: Json) -> Json:
    return item


def _value(field: Any, given: Any) -> Json:
    if field.enum_type:
        known = field.enum_type.values_by_number.get(given)
        return known.name if known else given
    if field.type == FieldDescriptor.TYPE_FLOAT:
        return values.float32(given)
    if not field.message_type:
        return values.plain(given)
    if field.message_type.name == "Border":  # top, bottom, left and right
        ends = [size for each in given.borderAmounts for size in (each.startEdgeSize, each.endEdgeSize)]
        return values.plain(ends)
    inner = of(given)
    is_wrapper = len(field.message_type.fields) == 1 or field.message_type.oneofs
    return next(iter(inner.values())) if is_wrapper and len(inner) == 1 else inner
