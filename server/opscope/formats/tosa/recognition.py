"""Tells TOSA from all other files. Any file may be asked about, so this imports little."""

from opscope.parsing import jsontext
from opscope.parsing.source import Source


def is_binary(source: Source) -> bool:
    return source.data[4:8] == b"TOSA"


def is_json(source: Source) -> bool:
    text = source.text or ""
    return jsontext.is_object_with(text, "_major|_minor") or (
        jsontext.is_object_with(text, "blocks") and jsontext.is_object_with(text, "operators")
    )
