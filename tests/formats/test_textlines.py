"""The quick reading of text protos agrees with protobuf's own parser, or leaves the text to it."""

from google.protobuf import text_format
from hypothesis import given, settings
from hypothesis import strategies as st

from opscope.parsing import textlines
from opscope.parsing.schemas import message_class
from tests.support.uploads import chain

MODEL = message_class("opscope.formats.onnx", "opscope.onnx.Model")
ATTRIBUTE = message_class("opscope.formats.onnx", "opscope.onnx.Attribute")
NAMES = ["name", "f", "i", "s", "floats", "ints", "type", "t", "dims", "double_data", "data_type", "other"]
VALUES = [
    '"a"',
    '"é"',
    '"\\n\\377"',
    '"a" "b"',
    '"é\\x4"',
    "7",
    "007",
    "-1",
    "9" * 12,
    "0.1",
    "-0.0",
    "1.5e60",
    "inf",
    "INT",
]
FIELD = st.builds("{}: {}".format, st.sampled_from(NAMES), st.sampled_from([*VALUES, "[1, 2]", "7 # why"]))
ODD = st.sampled_from(["", "# {", "}", "t", "{", '"more"', "t { dims: 2 }", "t <", ">", "},", "name:", "i {"])
LINES = st.recursive(
    st.lists(FIELD | ODD, max_size=2),
    lambda inner: st.builds(
        lambda name, body, after: [name, *body, "}", *after],
        st.sampled_from(["t {", "t: {", "tensors {", "other {"]),
        inner,
        inner,
    ),
    max_leaves=3,
)


def slowly(schema, lines):
    return text_format.MergeLines(lines, schema(), allow_unknown_field=True)


def test_what_programs_write_is_read_quickly():
    lines = text_format.MessageToString(chain(5)).split("\n")
    assert textlines.parse(MODEL, lines) == slowly(MODEL, lines)


@settings(max_examples=400)
@given(LINES)
def test_both_parsers_agree(lines):
    if (quick := textlines.parse(ATTRIBUTE, lines)) is not None:
        assert quick == slowly(ATTRIBUTE, lines)
