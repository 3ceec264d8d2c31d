"""Layer tables."""

from opscope.formats.table.forms import READERS
from opscope.parsing.source import Source
from tests.formats.table_samples import markdown, sheet


def seeds():
    typed = sheet().replace("[[1,4,6,6]]", "(N, 4)").replace("[[1,3,8,8]]", "1x3x8x8")
    return [text.encode() for text in (markdown(), typed, *(sheet(delimiter=mark) for mark in ",;\t"))]


def run(data):
    source = Source("table", data, data.decode(errors="replace").replace("\r\n", "\n").replace("\r", "\n"))
    if READERS[0].recognises(source):
        READERS[0].read(source)
