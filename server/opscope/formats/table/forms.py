"""Layer tables: one row per layer, as Markdown, CSV or TSV."""

from opscope.formats.table import exact, graph, rows
from opscope.ir import Model
from opscope.parsing.assembly import Assembly
from opscope.parsing.source import Reader, Source


def _read(source: Source) -> Model:
    assembly = Assembly("table", source)
    records = rows.records(assembly, source.text or "")
    if rows.is_exported(source.text or ""):
        exact.build(assembly, records)
    else:
        graph.build(assembly, rows.distinct(assembly, records))
    return assembly.finish()


READERS = (Reader("layer table", lambda source: rows.is_table(source.text or ""), _read, text=True),)
