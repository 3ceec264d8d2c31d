import gzip
import re

import onnx
import pytest

import opscope
from tests.formats.onnx.samples import TEXT_FORMS, info, model, op, rich
from tests.support.mutation import assert_survives_mutation
from tests.support.reading import AS_SAVED, codes, document, names, node, read, refusal, saved


@pytest.mark.parametrize("form", TEXT_FORMS)
def test_text_gives_the_same_graph_as_binary(tmp_path, form):
    assert document(tmp_path, TEXT_FORMS[form](rich())) == document(tmp_path, rich())


@pytest.mark.parametrize("change", AS_SAVED)
@pytest.mark.parametrize("form", TEXT_FORMS)
def test_text_as_really_saved_gives_the_same_graph(tmp_path, form, change):
    changed = document(tmp_path, AS_SAVED[change](TEXT_FORMS[form](rich())))
    clean = document(tmp_path, rich())
    assert changed["graphs"] == clean["graphs"]
    assert [each for each in changed["findings"] if each["code"] != "pasted-text"] == clean["findings"]


def test_corpus_twins_agree(corpus):
    twins = [corpus / "onnx" / f"torchscript_bilstm.{suffix}" for suffix in ("onnx", "json", "onnxtxt")]
    binary, *texts = [opscope.load(path).to_dict() for path in twins]
    assert texts == [binary, binary]


def test_gzip_and_a_wrong_extension_change_nothing(tmp_path):
    path = saved(tmp_path, gzip.compress(rich().SerializeToString()), "model.csv")
    assert opscope.load(path).to_dict() == document(tmp_path, rich())


def test_the_spellings_of_2018_are_read(tmp_path):
    result = read(
        tmp_path,
        """ir_version: 3
        graph {
          node { input: "0" input: "1" output: "2" op_type: "Gather" attribute { name: "axis" i: 0 } }
          initializer { dims: 1 data_type: INT64 name: "1" int64_data: 7 }
          input { name: "0" type { tensor_type { elem_type: FLOAT shape { dim { dim_value: 9 } } } } }
          input { name: "1" }
        }""",
    )
    assert (names(result, "input"), names(result, "weight")) == (["0"], ["1"])
    assert node(result, "0").outputs[0].type.dtype == "float32"
    assert node(result, "1").outputs[0].data.preview == "[7]"
    assert node(result, "").attributes == {"axis": 0}


@pytest.mark.parametrize("form", [str, TEXT_FORMS["JSON"], onnx.printer.to_text, lambda graph: graph])
def test_a_graph_without_its_model_is_read(tmp_path, form):
    graph = model([op("Relu", "x", "y", "relu")], outputs=["y"]).graph
    result = read(tmp_path, form(graph))
    assert (result.format, names(result, "op"), names(result, "input")) == ("onnx", ["relu"], ["x"])


def test_a_model_without_nodes_is_read(tmp_path):
    result = read(tmp_path, model(outputs=["x"]))
    assert [item.kind for item in result.nodes] == ["input", "output"]
    assert result.nodes[1].inputs == result.nodes[0].outputs


def test_a_misspelt_field_is_reported_with_its_line(tmp_path):
    result = read(tmp_path, 'ir_version: 8\ngraph {\n  node { op_type: "Relu" inptu: "x" output: "y" }\n}')
    assert codes(result) == ["unknown-field"]
    assert result.findings[0].message.startswith('Line 3: the unknown field "inptu"')


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("ir_version: 8\ngraph {\n  node { op_type: Relu }\n}", 3),
        ('{\n"irVersion": "8",\n"graph": {"initializer": [,]}\n}', 3),
        ("<ir_version: 8>\nnet (float x) => (float y) {\n  y = Relu(x]\n}", 3),
    ],
)
def test_a_syntax_error_names_its_line(tmp_path, text, line):
    error = refusal(tmp_path, text)
    assert error.line == line
    assert "ONNX" in error.cause and "truncated" not in error.cause


def test_json_may_have_trailing_commas_and_comments(tmp_path):
    text = TEXT_FORMS["JSON"](rich()).replace('"irVersion": "10",', '"irVersion": "10", // the newest')
    assert document(tmp_path, text.removesuffix("\n}") + ",\n}") == document(tmp_path, rich())


@pytest.mark.parametrize("form", [*TEXT_FORMS.values(), onnx.ModelProto.SerializeToString])
def test_half_a_file_is_called_truncated(tmp_path, form):
    content = form(rich())
    assert "truncated" in refusal(tmp_path, content[: len(content) // 2]).cause


def test_a_name_that_is_not_utf8_is_escaped(tmp_path):
    data = model([op("Relu", "x", "y", "caf?")]).SerializeToString().replace(b"caf?", b"caf\xe9")
    assert names(read(tmp_path, data), "op") == ["caf\\xe9"]


@pytest.mark.parametrize(
    "text",
    [
        "ir_version: 8\ngraph {" + "node { attribute { g {" * 2000 + "}}}" * 2000 + "}",
        '{"opsetImport": [], "graph": {' + '"node": [{"attribute": [{"g": {' * 2000 + "}}]}]" * 2000 + "}}",
        "<ir_version: 8>\nnet (" + "seq(" * 50_000 + "float" + ")" * 50_000 + " x) => (float y) {\n}",
    ],
    ids=["text proto", "JSON", "text syntax"],
)
def test_deep_nesting_is_refused(tmp_path, text):
    assert re.search("nested|deep", refusal(tmp_path, text).cause)


def test_limits_are_named(tmp_path):
    assert "max_operators" in refusal(tmp_path, rich(), max_operators=10).cause
    deep = model([op("Relu", "x", "y", "/a" * 6)], [info("x")])
    assert "max_nesting" in refusal(tmp_path, deep, max_nesting=4).cause


def test_damaged_binary_never_crashes(tmp_path):
    assert_survives_mutation(rich().SerializeToString(), "model.onnx", tmp_path, rounds=600)


@pytest.mark.parametrize("form", ["text proto", "JSON", "text syntax"])
@pytest.mark.filterwarnings("ignore:invalid .*escape:DeprecationWarning")
def test_damaged_text_never_crashes(tmp_path, form):
    assert_survives_mutation(TEXT_FORMS[form](rich()).encode(), "model.txt", tmp_path, rounds=150)
