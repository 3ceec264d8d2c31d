"""Finds the format of a file, by its content."""

from collections.abc import Callable
from dataclasses import replace
from importlib import resources
from itertools import chain
from typing import NamedTuple

from opscope import formats
from opscope.formats.record import Form, Format, ReadHeader
from opscope.ir import ReadError
from opscope.loading import refusals
from opscope.parsing import partial, text
from opscope.parsing.cleaned import Cleaned
from opscope.parsing.source import Source

HEAD_BYTES = 8192


class Match(NamedTuple):
    format: Format
    form: Form
    source: Source  # with its text, if it has any
    set_aside: list[str]


def detect(source: Source) -> Match | None:
    """The first form that recognises `source`. If none does, raises ReadError where the cause is known."""
    head = source.data[:HEAD_BYTES]
    faults: list[ReadError] = []
    is_text = text.is_text(head)
    if is_text:
        try:
            source = replace(source, text=text.decode(source.data, source.limits))
        except ReadError as error:
            faults.append(error)
    cleanings: dict[Callable[[str], Cleaned], Cleaned | None] = {}
    for format in chain(formats.plugins.installed(), formats.built_in()):
        for form in format.forms:
            if form.text != is_text or (is_text and source.text is None):
                continue
            seen, set_aside = source, list[str]()
            if form.clean:
                if form.clean not in cleanings:
                    cleanings[form.clean] = _cleaned(form.clean, source.text or "", faults)
                if (cleaned := cleanings[form.clean]) is None:
                    continue
                seen, set_aside = replace(source, text=cleaned.text), cleaned.set_aside
            with partial.dispensable():  # a newer format may look where an older outline has a gap
                if form.recognises(seen):
                    return Match(format, form, seen, set_aside)
    if cause := refusals.not_a_model(head):
        raise ReadError(cause)
    if faults:
        raise faults[0]
    return None


def header_of(name: str, head: bytes) -> ReadHeader | None:
    """As `Form.header`, for the file that starts so."""
    source = Source(name, head)
    forms = (form for format in formats.built_in() for form in format.forms)
    return next((form.header() for form in forms if form.header and form.recognises(source)), None)


def _cleaned(clean: Callable[[str], Cleaned], given: str, faults: list[ReadError]) -> Cleaned | None:
    """Text that one cleaner refuses may still be another format's."""
    try:
        return clean(given)
    except ReadError as error:
        faults.append(error)
        return None


def preload() -> None:
    """Import every reader now, so that no model waits for its own."""
    for format in prepare():
        format.preload()


def prepare() -> list[Format]:
    """Import the plug-ins and what most models need. Returns the formats whose readers are still to come."""
    resources.files(formats)  # its first call imports what finds the readers' schemas
    for format in chain(formats.plugins.installed(), map(formats.named, formats.COMMONEST)):
        format.preload()
    return [format for format in formats.built_in() if format.name not in formats.COMMONEST]
