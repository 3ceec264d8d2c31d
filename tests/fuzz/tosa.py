"""TOSA's FlatBuffers form."""

from opscope.formats.tosa import binary
from opscope.parsing.source import Source
from tests.formats import tosa_samples as samples


def seeds():
    networks = [samples.new_network(), samples.old_network(), samples.old_branches(), samples.new_loop()]
    return [samples.binary(network) for network in [*networks, samples.old_network((1, 0, 0, True))]]


def run(data):
    binary.read(Source("net.tosa", data))
