"""An operator's attributes, alike whether or not the writer left out defaults."""

from typing import Any

from opscope.formats.tosa.schema import ATTRIBUTES, Era
from opscope.ir import Json, TensorType
from opscope.parsing import stored, values

_DEFAULTS = {"i": 0, "f": 0.0, "?": False}
_FLOAT_BYTES = ("min_fp", "max_fp", "pad_const_fp")
_ELEMENT_BYTES = ("min_val", "max_val", "pad_const")  # of the operator's own element type


def decode(op: str, written: dict[str, Any], era: Era, dtype: str | None) -> dict[str, Json]:
    fields = {field.name: field for field in ATTRIBUTES[era].get(op, ())}
    # A key that the table lacks shows another revision of it, whose defaults are not ours.
    known = written.keys() <= fields.keys()
    attributes = {}
    for name in fields if known else written:
        field = fields.get(name)
        value = written.get(name, _DEFAULTS.get(field.kind) if field else None)
        is_unset = value in (None, "UNKNOWN", "", [], b"") or (field and field.late and not value)
        if not is_unset and not (field and len(field.kind) > 1 and value == 0):
            attributes[name] = _value(name, value, dtype)
    return attributes


def as_bytes(content: Any) -> bytes | None:
    try:
        return bytes(content) if isinstance(content, list | bytes) else None
    except (TypeError, ValueError):
        return None


def _value(name: str, value: Any, dtype: str | None) -> Json:
    if name in (*_FLOAT_BYTES, *_ELEMENT_BYTES) and (raw := as_bytes(value)):
        scalar = TensorType("float32" if name in _FLOAT_BYTES else dtype, ())
        decoded = stored.elements(scalar, raw)
        return decoded[0] if decoded else values.plain(list(raw))
    if name == "implementation_attrs" and (raw := as_bytes(value)):
        return values.text(raw)
    return values.float32(value) if name in _FLOAT_BYTES and _is_float32(value) else values.plain(value)


def _is_float32(value: Any) -> bool:
    return isinstance(value, float) and abs(value) < 2.0**128 - 2.0**103
