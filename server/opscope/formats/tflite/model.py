"""A TFLite file's top level: operator codes, buffers, signatures and metadata."""

from opscope.formats.tflite import schema
from opscope.formats.tflite.subgraphs import Code, Signature, Subgraph
from opscope.formats.tflite.tensors import Storage
from opscope.ir import Model, ReadError
from opscope.parsing import flat_tables, values
from opscope.parsing.assembly import Assembly
from opscope.parsing.source import Source

_VERSION, _CODES, _SUBGRAPHS, _DESCRIPTION, _BUFFERS, _, _METADATA, _SIGNATURES = range(8)
_OPERATORS, _NAME = 3, 4  # of a subgraph


def read(source: Source) -> Model:
    root = flat_tables.Buffer(source.data, "TFLite file").root()
    assembly = Assembly("tflite", source)
    tables = list(root.tables(_SUBGRAPHS))
    if not tables:
        raise ReadError("the TFLite file holds no graph")
    assembly.expect_operators(sum(table.count(_OPERATORS) for table in tables))
    storage = Storage(root.buffer, root.tables(_BUFFERS))
    codes = [_code(table) for table in root.tables(_CODES)]
    signatures = _signatures(root)
    for index, table in enumerate(tables):
        keys = ", ".join(signature.key for signature in signatures.get(index, ()))
        assembly.model.add_graph(keys or table.string(_NAME) or (f"subgraph {index}" if index else "main"))
    for index, table in enumerate(tables):
        Subgraph(assembly, index, table, storage).read(codes, signatures.get(index, []))
        source.progress((index + 1) / len(tables))
    assembly.model.metadata = _metadata(root, storage, signatures)
    return assembly.finish()


def _code(table: flat_tables.Table) -> Code:
    # Old files fill only the one-byte field, and new ones set it to 127 for codes that do not fit.
    number = max(table.number(0, "b"), table.number(3, "i"))
    version = table.number(2, "i", 1)
    if not 0 <= number < len(schema.OPERATORS):
        return Code(f"BUILTIN_{number}", version, known=False)
    if schema.OPERATORS[number] == "CUSTOM":
        return Code(table.string(1) or "CUSTOM", version, custom=True)
    return Code(schema.OPERATORS[number], version)


def _signatures(root: flat_tables.Table) -> dict[int, list[Signature]]:
    """By the subgraph that they run."""
    found: dict[int, list[Signature]] = {}
    for table in root.tables(_SIGNATURES):
        inputs, outputs = ({e.number(1, "I"): e.string(0) for e in table.tables(slot)} for slot in (0, 1))
        found.setdefault(table.number(4, "I"), []).append(Signature(table.string(2), inputs, outputs))
    return found


def _metadata(
    root: flat_tables.Table, storage: Storage, signatures: dict[int, list[Signature]]
) -> dict[str, str]:
    found = {
        "Schema version": str(root.number(_VERSION, "I")),
        "Description": root.string(_DESCRIPTION),
        "Signatures": ", ".join(signature.key for group in signatures.values() for signature in group),
    }
    for entry in root.tables(_METADATA):
        start, length = storage.span(entry.number(1, "I"))
        head = root.buffer.data[start : start + min(length, values.MAX_CHARACTERS)]
        shown = head.rstrip(b"\0").decode("latin-1")  # a version string is padded with zeros
        is_text = length == len(head) and shown.isascii() and shown.isprintable()
        found.setdefault(entry.string(0), shown if is_text else f"{length:,} bytes")
    return {label: values.text(text) for label, text in found.items() if text}
