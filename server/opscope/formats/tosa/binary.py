"""Decodes TOSA's FlatBuffers form, in either numbering."""

from typing import Any

from opscope.formats.tosa import graph, schema
from opscope.formats.tosa.document import Block, Document, Location, Operator, Region, Shape, Tensor, Version
from opscope.formats.tosa.schema import Era, Field
from opscope.ir import Model, ReadError
from opscope.parsing.assembly import Assembly
from opscope.parsing.flat_tables import Buffer, Table
from opscope.parsing.source import Source

_LAST_OLD_TAG = 25
_OLD_CONSTANTS = (schema.OLD_OPS.index("CONST"), schema.OLD_OPS.index("CONST_SHAPE"))
_NEW_CONSTANT = schema.NEW_OPS.index("CONST")


def read(source: Source) -> Model:
    assembly = Assembly("tosa", source)
    root = Buffer(source.data, "TOSA file").root()
    version = Version()
    if stated := root.table(0):
        major, minor, patch = (stated.number(slot, "i", -1) for slot in range(3))
        version = Version(major, minor, patch, stated.number(3, "?", True))
    children = list(root.tables(1))
    # Up to 0.50 these are blocks, which have more fields than a region's two.
    has_regions = version.major >= 0 or not any(child.has(2) for child in children)
    regions = (
        [(child.string(0), list(child.tables(1))) for child in children] if has_regions else [("", children)]
    )
    blocks = [block for _, region in regions for block in region]
    assembly.expect_operators(sum(block.count(1) for block in blocks))
    era: Era = "0.80" if has_regions else "0.50"
    if version.major >= 1:
        era = _era_of_version_one(assembly, version, blocks)
    decoded = [Region(name, [_block(block, era) for block in region]) for name, region in regions]
    return graph.build(assembly, Document(version, decoded), era)


def _era_of_version_one(assembly: Assembly, version: Version, blocks: list[Table]) -> Era:
    """Files of both numberings say 1.0.0 draft. In the new one, attribute tags equal operator numbers."""
    if (version.major, version.minor, version.patch) != (1, 0, 0):
        return "1.x"
    for block in blocks:
        for operator in block.tables(1):
            op, tag = operator.number(0, "I"), operator.number(1, "B")
            if tag:
                return "1.x" if tag == op or tag > _LAST_OLD_TAG else "candidate"
            if not operator.count(3) and op in (*_OLD_CONSTANTS, _NEW_CONSTANT):
                return "1.x" if op == _NEW_CONSTANT else "candidate"
    if version.draft and any(block.count(1) for block in blocks):
        message = (
            "Drafts of TOSA 1.0 numbered operators and types in two ways, and nothing in this file says "
            "which it uses. The final numbering is assumed."
        )
        assembly.report("uncertain-numbering", "warning", message)
    return "1.x"


def _block(block: Table, era: Era) -> Block:
    return Block(
        block.string(0),
        [_operator(operator, era) for operator in block.tables(1)],
        [_tensor(tensor, era) for tensor in block.tables(2)],
        block.strings(3),
        block.strings(4),
        [Shape(shape.string(0), shape.number(1, "I"), list(shape.bytes(2))) for shape in block.tables(5)],
    )


def _types(era: Era) -> dict[int, str]:
    return schema.NEW_TYPES if era == "1.x" else schema.OLD_TYPES


def _tensor(tensor: Table, era: Era) -> Tensor:
    offset, size = tensor.span(3)
    if not size and tensor.number(7, "Q") > 1:  # stored after the flatbuffer
        offset, size = tensor.number(7, "Q"), tensor.number(8, "Q")
        tensor.buffer.check(offset, size)
    number = tensor.number(2, "I")
    return Tensor(
        tensor.string(0),
        tensor.numbers(1, "i"),
        _types(era).get(number, number),
        variable=tensor.number(4, "?", False),
        is_unranked=tensor.number(5, "?", False),
        offset=offset,
        size=size,
        has_more=tensor.has_more_than(9),
    )


def _operator(operator: Table, era: Era) -> Operator:
    names = schema.NEW_OPS if era == "1.x" else schema.OLD_OPS
    number = operator.number(0, "I")
    op = names[number] if 0 < number < len(names) else number
    inputs = operator.strings(3)
    if op == "MATMUL_T_BLOCK_SCALED" and not inputs:
        op = "CONST_SHAPE"  # its number in the drafts that had YIELD
    # Late candidates already pass a convolution's zero points as operands.
    tables = schema.NEW_ATTRIBUTES if "CONV" in str(op) and len(inputs) > 3 else schema.ATTRIBUTES[era]
    attributes: dict[str, Any] | None = {}
    try:
        if table := operator.table(2):
            fields = enumerate(tables.get(str(op), ()))
            attributes = {
                field.name: _field(table, slot, field, era) for slot, field in fields if table.has(slot)
            }
    except ReadError:
        attributes = None
    location = operator.table(5) if era == "1.x" else None
    return Operator(
        op, attributes, inputs, operator.strings(4), Location(location.string(0)) if location else None
    )


def _field(table: Table, slot: int, field: Field, era: Era) -> Any:
    kind = field.kind
    if kind == "text":
        return table.string(slot)
    if kind == "bytes":
        return table.bytes(slot)
    if kind.startswith("["):
        return table.numbers(slot, kind[1])
    if len(kind) == 1:
        return table.number(slot, kind)
    number = table.number(slot, "I")
    return (_types(era) if kind == "type" else schema.ENUMS[kind]).get(number, number)
