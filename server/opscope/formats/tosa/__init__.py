"""TOSA, as FlatBuffers and as flatc's JSON."""

from opscope.formats.tosa import binary, text
from opscope.parsing.source import Reader

READERS = (
    Reader("TOSA", binary.recognises, binary.read),
    Reader("TOSA JSON", text.recognises, text.read, text=True),
)
