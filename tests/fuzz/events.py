"""Event records, and the TensorFlow graphs inside them."""

from opscope.formats.tensorflow import events
from opscope.parsing.source import Source
from tests.formats.tensorflow.samples import FROZEN, SERVED, binary
from tests.support.protobuf import event_file, nested, record


def seeds():
    graph = binary(FROZEN)
    trace = nested(nested(graph, 8, 8, 4, 2) + nested(b"graph_run_metadata", 9, 1, 1), 5, 1)
    logged = [nested(graph, 4), nested(binary(SERVED, "MetaGraphDef"), 9), trace]
    return [*logged, event_file(*logged)]


def run(data):
    # A fuzzer cannot guess a checksum, so its bytes are also tried as the payload of a sound record.
    source = Source("events", data)
    events.read(source if events.is_event_file(source) else Source("events", record(data)))
