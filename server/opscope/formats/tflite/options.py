"""An operator's options as attributes."""

from opscope.formats.tflite import flexible, schema
from opscope.ir import Json, Node
from opscope.parsing import flat_tables, unshown, values

_TAG, _OPTIONS, _CUSTOM = 3, 4, 5
_LARGE_OFFSET, _LARGE_SIZE, _TAG_2, _OPTIONS_2 = range(9, 13)
# Their default of 0 reads as float32, but means that the type is not stated.
_OPTIONAL_TYPES = ("quantized_bias_type", "in_data_type", "out_data_type")
_FLEXIBLE = ("composite_attributes", "custom_attributes", "quant_spec")


def add_builtin(node: Node, operator: flat_tables.Table) -> None:
    for tag, slot in ((_TAG, _OPTIONS), (_TAG_2, _OPTIONS_2)):
        if not (table := operator.table(slot)):
            continue
        fields = schema.option_fields(operator.number(tag, "B"), tag == _TAG_2)
        for field in fields:
            is_optional = len(field.kind) > 1 or field.name in _OPTIONAL_TYPES
            if table.has(field.slot) or not is_optional:
                node.attributes[field.name] = shown = _value(table, field)
                if field.name in _FLEXIBLE and values.is_abridged(shown):
                    unshown.span(node, field.name, *table.span(field.slot))
        if table.has_more_than(fields[-1].slot + 1 if fields else 0):
            unshown.undecoded(node, "newer options")


def add_custom(node: Node, operator: flat_tables.Table) -> None:
    offset = operator.number(_LARGE_OFFSET, "Q")
    start, length = (offset, operator.number(_LARGE_SIZE, "Q")) if offset > 1 else operator.span(_CUSTOM)
    if length:
        operator.buffer.check(start, length)
        node.attributes = _custom(operator, node.op, start, length)
        for name, shown in node.attributes.items():
            if values.is_abridged(shown):
                unshown.span(node, name, start, length)


def _custom(operator: flat_tables.Table, op: str, start: int, length: int) -> dict[str, Json]:
    if (
        op.startswith("Flex")
        and (found := flexible.node_attributes(operator.buffer, start, length)) is not None
    ):
        return found
    decoded = flexible.decode(operator.buffer, start, length)
    return decoded if isinstance(decoded, dict) else {"custom_options": decoded}


def _value(table: flat_tables.Table, field: schema.Field) -> Json:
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
