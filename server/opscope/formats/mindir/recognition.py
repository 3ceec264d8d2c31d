"""Tells MindIR from all other files. Any file may be asked about, so this imports little."""

import re

from opscope.parsing.source import Source

# A version as text, then the producer. ONNX has a number there, even when MindSpore wrote it.
_START = re.compile(rb"\n[\x01-\x10][0-9][0-9.]*\x12|\n\0\x12\tMindSpore")
ENCRYPTED = re.compile(rb"[\xd8-\xda]\x5e\x3a\x7f")  # one for each cipher


def is_binary(source: Source) -> bool:
    head = source.data[:32]
    return bool(_START.match(head) or ENCRYPTED.match(head))
