"""OpenVINO's XML."""

from opscope.formats.openvino import reader, recognition
from opscope.parsing.source import Source
from tests.formats import openvino_samples as samples


def seeds():
    return [text.encode() for text in (samples.control_flow().xml(), samples.LEGACY)]


def run(data):
    text = recognition.clean(data.decode(errors="replace").replace("\r", "\n")).text
    reader.read(Source("net.xml", data, text))
