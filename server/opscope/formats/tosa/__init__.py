"""TOSA, as FlatBuffers and as flatc's JSON."""

from opscope.readers.source import Reader
from opscope.readers.tosa import binary, text

READERS = (
    Reader("TOSA", binary.recognises, binary.read),
    Reader("TOSA JSON", text.recognises, text.read, text=True),
)
