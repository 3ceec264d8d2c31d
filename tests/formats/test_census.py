"""Too many operators are refused before anything is parsed."""

import io
import zipfile
from collections.abc import Sized

import pytest
from google.protobuf import text_format

from opscope.ir import Limits
from opscope.parsing import census, jsontext, text_census, textproto, wire
from opscope.parsing.schemas import message_class
from opscope.parsing.source import Source
from tests.support.protobuf import nested
from tests.support.reading import refusal
from tests.support.uploads import chain

MOST = 70_000
EMPTY = b"\n\0"
ONNX = b"\x08\x08"
BRANCH = nested(EMPTY * 200, 1, 5, 6)  # an operator that is small, though its subgraph is not empty
TF_NODE = nested(nested(b"a", 1) + nested(b"NoOp", 2), 1)
MORE = MOST + 1


def small_only(parse):
    def guarded(*arguments, **options):
        if any(isinstance(given, Sized) and len(given) > MOST for given in arguments):
            pytest.fail("it was parsed")
        return parse(*arguments, **options)

    return guarded


@pytest.fixture
def no_parser(monkeypatch):
    import onnx.parser

    for module, name in (
        (wire, "parse"),
        (textproto, "parse"),
        (jsontext, "parse"),
        (onnx.parser, "parse_model"),
    ):
        monkeypatch.setattr(module, name, small_only(getattr(module, name)))


def keras_archive(configuration):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("metadata.json", '{"keras_version": "3.0.0"}')
        archive.writestr("config.json", configuration)
    return packed.getvalue()


CROWDS = {
    "keras": keras_archive('{"class_name": "Sequential", "config": {"layers": [' + "{}," * MOST + "{}]}}"),
    "onnx": ONNX + nested(EMPTY * MORE, 7),
    "onnx padded tags": ONNX + nested(EMPTY * 5000 + b"\x8a\0\0" * MORE, 7),
    "onnx behind a weight": ONNX + nested(EMPTY * 5000 + nested(bytes(2**20), 5, 9) + EMPTY * 2 * MORE, 7),
    "onnx subgraphs": ONNX + nested(BRANCH * 400, 7),
    "onnx functions": ONNX + nested(b"", 7) + nested(b"\x3a\0" * 1000, 25) * 130,
    "tensorflow": TF_NODE + EMPTY * MORE,
    "mindir": b"\n\x011\x12\x01m" + nested(EMPTY * MORE, 7),
    "text proto": "ir_version: 8\ngraph {\n" + "node {}\n" * MORE + "}",
    "text proto list": 'node { name: "a" op: "b" }\nnode: [' + "{}," * MOST + "<>]",
    "json": '{"opsetImport": [], "graph": {"node": [' + "{}," * MOST + "{}]}}",
    "syntax": "<ir_version: 8>\ng (float x) => (float y) {\n" + "y = A(x)\n" * (MORE + 2) + "}",
}


@pytest.mark.parametrize("form", CROWDS)
def test_a_crowd_is_refused_unparsed(tmp_path, no_parser, form):
    assert "more than 70,000 operators" in refusal(tmp_path, CROWDS[form], max_operators=MOST).cause


def test_an_endless_list_of_anything_else_is_refused_too(tmp_path, no_parser, monkeypatch):
    monkeypatch.setattr(census, "_ENTRIES_PER_OPERATOR", 0.04)
    content = ONNX + nested(b"\x2a\0" * 80_001, 7)
    assert "a list in the model has more than 80,000" in refusal(tmp_path, content, max_operators=MOST).cause


def test_a_misleading_sample_refuses_nothing():
    graph = (nested(b"\x1a\x01a", 1) * (census._SAMPLED - 1) + BRANCH) * 268  # 69,948 operators
    source = Source("model", ONNX + nested(graph, 7), limits=Limits(max_operators=69_948))
    schema = message_class("opscope.formats.onnx", "opscope.onnx.Model")
    census.check(schema, source)
    source.limits = Limits(max_operators=69_947)
    with pytest.raises(census.PastLimit):
        census.check(schema, source)


def test_text_in_strings_and_comments_is_not_counted():
    node = chain().graph.node[0]
    node.doc_string = 'node { " node {'
    text = f"node {{ # node {{\n{text_format.MessageToString(node)} subnode {{}} }}\n"
    text_census.check(text * MOST, Limits(max_operators=MOST))
    with pytest.raises(census.PastLimit):
        text_census.check(text * MORE, Limits(max_operators=MOST))


def test_a_model_far_below_the_limit_is_not_walked_to_its_end(monkeypatch):
    counted, walk = [], census._Walk.__init__

    def noting(self, *arguments):
        counted.append(self)
        walk(self, *arguments)

    monkeypatch.setattr(census._Walk, "__init__", noting)
    node = nested(nested(b"x" * 100, 3), 1)
    source = Source("model", ONNX + nested(node * 20_000, 7), limits=Limits(max_operators=MOST))
    census.check(message_class("opscope.formats.onnx", "opscope.onnx.Model"), source)
    assert 0 < sum(each._counted for each in counted) < 5000
