"""Finds the reader for a file, by its content."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from importlib import import_module
from importlib.metadata import entry_points
from importlib.util import find_spec
from typing import NamedTuple

from opscope.ir import Finding, ReadError
from opscope.readers import pasted, refusals, text
from opscope.readers.source import Reader, Source

HEAD_BYTES = 8192
ENTRY_POINT = "opscope.readers"

# Formats with a signature come first, since nearly any protobuf parses as any other. MindIR and
# TensorFlow both parse as ONNX, whose library is also the slowest to import. Any text may look like a table.
_FAMILIES = ("tflite", "tosa", "pt2", "keras", "mindir", "mindspore", "tensorflow", "onnx", "table")

_log = logging.getLogger(__name__)


class Match(NamedTuple):
    reader: Reader
    source: Source  # with its text, if it has any
    findings: list[Finding]


def detect(source: Source) -> Match | None:
    """The first reader that recognises `source`. Raises ReadError for what is known not to be a model."""
    head = source.data[:HEAD_BYTES]
    cause = refusals.not_a_model(head)
    if text.is_text(head) and not cause:
        source = replace(source, text=text.decode(source.data, source.limits))
    for reader in _plug_ins():
        if _plug_in_recognises(reader, source):
            return Match(reader, source, [])
    if cause:
        raise ReadError(cause)
    findings = []
    if source.text is not None:
        cleaned = pasted.clean(source.text)
        source, findings = replace(source, text=cleaned.text), cleaned.findings()
    for reader in _built_in():
        if reader.text == (source.text is not None) and reader.recognises(source):
            return Match(reader, source, findings)
    return None


def preload() -> None:
    """Import every reader now, so that a worker's first model does not wait for them."""
    list(_built_in())
    _plug_ins()


def _built_in() -> Iterator[Reader]:
    for family in _FAMILIES:
        if find_spec(f"opscope.readers.{family}"):
            yield from getattr(import_module(f"opscope.readers.{family}"), "READERS", ())


@cache
def _plug_ins() -> tuple[Reader, ...]:
    readers = []
    for entry in sorted(entry_points(group=ENTRY_POINT), key=lambda entry: entry.name):
        try:
            reader = entry.load()
            if not isinstance(reader, Reader):
                raise TypeError(f"{entry.value} is not an opscope.plugin.Reader")
        except Exception as error:
            _log.warning("The reader plug-in %r is left out: %r", entry.name, error)
        else:
            readers.append(reader)
    return tuple(readers)


def _plug_in_recognises(reader: Reader, source: Source) -> bool:
    """A faulty plug-in must not keep other formats from opening."""
    try:
        return (source.text is not None or not reader.text) and reader.recognises(source)
    except Exception as error:
        _log.warning("The reader plug-in %r failed to look at %r: %r", reader.name, source.name, error)
        return False
