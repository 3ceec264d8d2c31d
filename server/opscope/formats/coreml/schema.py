"""The messages of coreml.proto."""

from typing import Any

from google.protobuf.unknown_fields import UnknownFieldSet

from opscope.parsing.schemas import message_class

WEIGHT_FIELDS = {1: "floatValue", 2: "float16Value", 30: "rawValue", 31: "int8RawValue"}


def message(name: str) -> Any:
    return message_class("opscope.formats.coreml", f"opscope.coreml.{name}")


def undeclared(proto: Any) -> list[tuple[int, Any]]:
    """The numbers and contents of the fields that are newer than our schema."""
    unknown: Any = UnknownFieldSet(proto)
    return [(field.field_number, field.data) for field in unknown] if len(unknown) else []
