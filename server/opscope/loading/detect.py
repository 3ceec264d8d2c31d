"""Finds the reader for a file, by its content."""

from collections.abc import Iterator
from dataclasses import replace
from importlib import import_module
from typing import NamedTuple

from opscope.formats import pasted
from opscope.formats import plugins
from opscope.ir import ReadError
from opscope.loading import refusals
from opscope.parsing import text
from opscope.parsing.source import Reader
from opscope.parsing.source import Source

HEAD_BYTES = 8192

# Formats with a signature come first, since nearly any protobuf parses as any other. MindIR and
# TensorFlow both parse as ONNX, whose library is also the slowest to import. Any text may look like a table.
_FAMILIES = ("tflite", "tosa", "pt2", "keras", "mindir", "mindspore", "tensorflow", "onnx", "table")


class Match(NamedTuple):
    reader: Reader
    source: Source  # with its text, if it has any
    set_aside: list[str]


def detect(source: Source) -> Match | None:
    """The first reader that recognises `source`. Raises ReadError for what is known not to be a model."""
    head = source.data[:HEAD_BYTES]
    cause = refusals.not_a_model(head)
    if text.is_text(head) and not cause:
        source = replace(source, text=text.decode(source.data, source.limits))
    for reader in plugins.installed():
        if reader.recognises(source):
            return Match(reader, source, [])
    if cause:
        raise ReadError(cause)
    set_aside: list[str] = []
    if source.text is not None:
        cleaned, set_aside = pasted.clean(source.text)
        source = replace(source, text=cleaned)
    for reader in _built_in():
        if reader.text == (source.text is not None) and reader.recognises(source):
            return Match(reader, source, set_aside)
    return None


def preload() -> None:
    """Import every reader now, so that a worker's first model does not wait for them."""
    list(_built_in())
    plugins.installed()


def _built_in() -> Iterator[Reader]:
    for family in _FAMILIES:
        yield from import_module(f"opscope.readers.{family}").READERS
