"""Parses the XML, and reads what it says of itself."""

import re
from collections.abc import Iterator
from xml.etree import ElementTree
from xml.etree.ElementTree import Element
from xml.parsers import expat

from opscope.ir import ReadError
from opscope.parsing import values
from opscope.parsing.limits import enforce
from opscope.parsing.source import Source

_DECLARATION = re.compile(r"\s*+<\?xml[^>]*+>")
_LAYER = re.compile(r"<layer\s")
_CUT_SHORT = {
    expat.errors.codes[cause]
    for cause in (expat.errors.XML_ERROR_NO_ELEMENTS, expat.errors.XML_ERROR_UNCLOSED_TOKEN)
}
_PATH = re.compile(r"[/\\]")  # converters record their command lines, with their user's folders
_MOST_NOTES = 100
_DEEPEST_NOTE = 4


def parse(source: Source) -> Element:
    text = source.text or ""
    if (
        at := text.find("<!DOCTYPE")
    ) >= 0:  # only there can entities be defined, which may expand without end
        raise ReadError("an OpenVINO model has no DOCTYPE; remove it", text.count("\n", 0, at) + 1)
    if text.count("<layer") > source.limits.max_operators:
        enforce(source.limits, "max_operators", sum(1 for _ in _LAYER.finditer(text)))
    if declaration := _DECLARATION.match(text):  # the text is decoded already, and may follow blank lines
        text = "\n" * declaration[0].count("\n") + text[declaration.end() :]
    try:
        return ElementTree.fromstring(text)
    except ElementTree.ParseError as error:
        is_cut = error.code in _CUT_SHORT
        cause = "ends before its elements close, so it may be cut short"
        cause = cause if is_cut else f"cannot be parsed: {expat.ErrorString(error.code)}"
        raise ReadError(f"the OpenVINO XML {cause}", error.position[0]) from None


def children(parent: Element, section: str) -> list[Element]:
    found = parent.find(section)
    return [] if found is None else found[:]


def metadata(net: Element) -> dict[str, str]:
    notes = dict(note for name in ("meta_data", "rt_info") for note in _notes(children(net, name), ()))
    notes.pop("OpenVINO Runtime", None)  # which `Runtime_version` repeats
    runtime, converter = notes.pop("Runtime_version", ""), notes.pop("MO_version", "")
    producer = f"Model Optimizer {converter}" if converter else runtime and f"OpenVINO {runtime}"
    known = {"Producer": producer, "IR version": net.get("version", ""), "Name": net.get("name", "")}
    free = [(label, text) for label, text in notes.items() if label not in known and not _PATH.search(text)]
    listed = [*known.items(), *free[:_MOST_NOTES]]
    return {values.text(label): values.text(text) for label, text in listed if text not in ("", "None", "{}")}


def _notes(entries: list[Element], path: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    for entry in entries:
        own = (*path, entry.get("name", entry.tag))
        if "value" in entry.attrib:
            yield ".".join(own), entry.attrib["value"]
        elif len(own) < _DEEPEST_NOTE and entry.tag != "cli_parameters":
            yield from _notes(entry[:], own)
