"""Reads a table that Opscope exported, or any other."""

from opscope.formats.table import exact, graph, rows
from opscope.ir import Model
from opscope.parsing.assembly import Assembly
from opscope.parsing.source import Source


def read(source: Source) -> Model:
    assembly = Assembly("table", source)
    records = rows.records(assembly, source.text or "")
    if rows.is_exported(source.text or ""):
        exact.build(assembly, records)
    else:
        graph.build(assembly, rows.distinct(assembly, records))
    return assembly.finish()
