"""Decodes the JSON that flatc and TOSA's serializer write. Its enums are names, in every version."""

import msgspec

from opscope.formats.tosa import graph
from opscope.formats.tosa.document import Document, Region
from opscope.formats.tosa.schema import Era
from opscope.ir import Model, ReadError
from opscope.parsing import jsontext
from opscope.parsing.assembly import Assembly
from opscope.parsing.source import Source


def read(source: Source) -> Model:
    try:
        document = msgspec.convert(jsontext.parse(source.text or "", "TOSA JSON"), Document, strict=False)
    except msgspec.ValidationError as error:
        raise ReadError(f"the TOSA JSON does not follow the schema: {error}") from None
    era: Era = "1.x" if document.version.major >= 1 else "0.80" if document.regions else "0.50"
    document.regions = document.regions or [Region("", document.blocks)]
    assembly = Assembly("tosa", source)
    blocks = [block for region in document.regions for block in region.blocks]
    assembly.expect_operators(sum(len(block.operators) for block in blocks))
    for block in blocks:
        for tensor in block.tensors:
            tensor.offset = tensor.size = 0  # they would point into the binary file that this came from
    return graph.build(assembly, document, era)
