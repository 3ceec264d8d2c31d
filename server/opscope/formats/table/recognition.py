"""Tells a layer table from all other text. It is asked last, and only finding a row settles it."""

from opscope.parsing.source import Source


def is_table(source: Source) -> bool:
    from opscope.formats.table import rows

    return rows.is_table(source.text or "")
