"""Reads an MLIR file into a model."""

from opscope.formats.common.mlir import bytecode, text
from opscope.formats.common.mlir.document import Document
from opscope.formats.common.mlir.graphs import Builder
from opscope.formats.mlir import arguments, sizes
from opscope.ir import Model, ReadError
from opscope.parsing import values
from opscope.parsing.assembly import Assembly
from opscope.parsing.source import Source


def read_text(source: Source) -> Model:
    assembly = Assembly("mlir", source)
    return _build(assembly, text.parse(source.text or "", assembly))


def read_bytecode(source: Source) -> Model:
    assembly = Assembly("mlir", source)
    return _build(assembly, bytecode.parse(source.data[:], assembly))


def _build(assembly: Assembly, document: Document) -> Model:
    model, builder = assembly.model, Builder(assembly, document)
    if (main := builder.build()) is None:
        raise ReadError("the MLIR file holds no function and no operation")
    model.main = main
    model.graphs[main].is_function = False
    if name := builder.symbols.attributes.get("sym_name"):
        model.metadata["Module"] = values.text(str(name))
    if document.producer:
        model.metadata["Producer"] = values.text(document.producer)
    model.metadata["Dialects"] = values.text(", ".join(sorted({node.domain for node in model.nodes} - {""})))
    if count := len(builder.elided):
        message = f"The file leaves out the values of {count:,} constant{'s' * (count != 1)}."
        assembly.report("elided-constants", "info", message, builder.elided[0])
    sizes.name(model)
    arguments.find_weights(assembly)
    return assembly.finish()
