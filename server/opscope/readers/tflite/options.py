"""An operator's options as attributes."""

from opscope.ir import Json
from opscope.readers import flat, values
from opscope.readers.tflite import flexible, schema

_TAG, _OPTIONS, _CUSTOM = 3, 4, 5
_LARGE_OFFSET, _LARGE_SIZE, _TAG_2, _OPTIONS_2 = range(9, 13)
# Their default of 0 reads as float32, but means that the type is not stated.
_OPTIONAL_TYPES = ("quantized_bias_type", "in_data_type", "out_data_type")
_FLEXIBLE = ("composite_attributes", "custom_attributes", "quant_spec")


def builtin(operator: flat.Table) -> dict[str, Json]:
    found = {}
    for tag, slot in ((_TAG, _OPTIONS), (_TAG_2, _OPTIONS_2)):
        fields = schema.option_fields(operator.number(tag, "B"), tag == _TAG_2)
        if fields and (table := operator.table(slot)):
            for field in fields:
                is_optional = len(field.kind) > 1 or field.name in _OPTIONAL_TYPES
                if table.has(field.slot) or not is_optional:
                    found[field.name] = _value(table, field)
    return found


def custom(operator: flat.Table, op: str) -> dict[str, Json]:
    offset = operator.number(_LARGE_OFFSET, "Q")
    start, length = (offset, operator.number(_LARGE_SIZE, "Q")) if offset > 1 else operator.span(_CUSTOM)
    if not length:
        return {}
    operator.buffer.check(start, length)
    if (
        op.startswith("Flex")
        and (found := flexible.node_attributes(operator.buffer, start, length)) is not None
    ):
        return found
    decoded = flexible.decode(operator.buffer, start, length)
    return decoded if isinstance(decoded, dict) else {"custom_options": decoded}


def _value(table: flat.Table, field: schema.Field) -> Json:
    if field.name in _FLEXIBLE:
        return flexible.decode(table.buffer, *table.span(field.slot))
    if field.kind == "text":
        return values.text(table.string(field.slot))
    code = field.kind.strip("[]")

    def convert(number: int) -> Json:
        if code == "?":
            return bool(number)
        if code == "f":
            return values.float32(float(number))
        return field.enum[number] if 0 <= number < len(field.enum) else values.integer(number)

    if code != field.kind:
        return values.items(table.numbers(field.slot, code), convert)
    return convert(table.number(field.slot, code, field.default))
