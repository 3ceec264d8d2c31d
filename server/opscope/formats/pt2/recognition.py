"""Tells exported programs from all other files. Any file may be asked about, so this imports little."""

import re

from opscope.parsing import jsontext, zipped
from opscope.parsing.source import Source

OLD_PROGRAM = "serialized_exported_program.json"  # the layout before the archive had folders
_MARK = re.compile(rf"(?:[^/]+/)?archive_format|{re.escape(OLD_PROGRAM)}")
_FIRST_MEMBER = re.compile(rf"{_MARK.pattern}|[^/]+/data/(?:weights|constants|aotinductor)/.+")


def is_archive(source: Source) -> bool:
    if (names := zipped.member_names(source)) is None:
        return any(map(_FIRST_MEMBER.fullmatch, zipped.first_names(source)))
    return any(map(_MARK.fullmatch, names))


def is_json(source: Source) -> bool:
    return jsontext.is_object_with(source.text or "", "graph_module")
