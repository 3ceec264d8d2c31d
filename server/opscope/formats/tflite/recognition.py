"""Tells TFLite from all other files. Any file may be asked about, so this imports little."""

from opscope.parsing.source import Source


def is_binary(source: Source) -> bool:
    return source.data[4:8] == b"TFL3"
