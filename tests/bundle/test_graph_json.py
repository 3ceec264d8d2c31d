import json
import re
import sys
from pathlib import Path
from random import Random

import jsonschema
import onnx
import pytest

import opscope
from opscope import loading, structure
from opscope.bundle.documents import graph_json, graph_schema
from opscope.structure import Scope
from tests.bundle.invariants import check_every_question, walk
from tests.bundle.models import Sketch, random_model

DOCS = Path(__file__).parents[2] / "docs" / "reference" / "graph-json.md"
MODEL = """
<ir_version: 8, opset_import: ["": 17]>
tiny (float[batch, 2] x) => (float[batch, 3] y) <float[2, 3] w = {1, 2, 3, 4, 5, 6}> {
    ["/encoder/MatMul"] y = MatMul(x, w)
}
"""


@pytest.fixture
def path(tmp_path):
    onnx.save(onnx.parser.parse_model(MODEL), tmp_path / "tiny.onnx")
    return tmp_path / "tiny.onnx"


def document_of(model):
    return graph_json.to_dict(model, structure.build(model))


def nodes_of(document):
    return {item["id"]: item for graph in document["graphs"] for item in walk(graph["children"])}


def test_an_operator_is_written_with_the_promised_names(path):
    document = opscope.load(path).to_dict()
    assert (document["schema_version"], document["format"]) == (1, "onnx")
    assert document["totals"] == {
        "ops": 1,
        "params": 6,
        "weight_bytes": 24,
        "macs": None,
        "macs_formula": "6*batch",
        "activation_bytes": None,
        "activation_formula": "12*batch",
        "uncounted": 0,
        "unsized": 0,
        "unknown_weights": 0,
        "constant_bytes": 0,
    }
    assert nodes_of(document)["o0"] == {
        "kind": "op",
        "id": "o0",
        "name": "/encoder/MatMul",
        "op": "MatMul",
        "role": "compute",
        "path": ["encoder"],
        "attributes": {},
        "calls": [],
        "inputs": [
            {"tensor": "x", "from": "i0", "port": 0, "control": False},
            {"tensor": "w", "from": "w0", "port": 0, "control": False},
        ],
        "outputs": [{"tensor": "y", "dtype": "float32", "shape": ["batch", 3], "origin": "declared"}],
    }


def test_dims_give_sizes_to_symbols(path):
    assert nodes_of(opscope.load(path, {"batch": 8}).to_dict())["o0"]["outputs"][0]["shape"] == [8, 3]
    for size, error in ((-1, ValueError), ("8", TypeError), (1.5, TypeError), (True, TypeError)):
        with pytest.raises(error, match="'batch'"):
            opscope.load(path, {"batch": size})


def test_load_obeys_the_limits_in_the_environment(path, monkeypatch):
    monkeypatch.setenv("OPSCOPE_MAX_FILE_BYTES", "10")
    with pytest.raises(opscope.ReadError, match="tiny"):
        opscope.load(path)


def test_documents_match_the_published_schema_which_refuses_others():
    schema = graph_schema.json_schema()
    jsonschema.Draft202012Validator.check_schema(schema)
    validator = jsonschema.Draft202012Validator(schema)
    for seed in range(5):
        validator.validate(document := document_of(random_model(Random(seed))))
    del nodes_of(document)["o0"]["inputs"]
    assert not validator.is_valid(document)


def test_the_docs_name_every_field():
    schema = graph_schema.json_schema()
    fields = {name for each in (schema, *schema["$defs"].values()) for name in each["properties"]}
    assert fields <= set(re.findall(r"`(\w+)`", DOCS.read_text(encoding="utf-8")))


def test_integers_that_javascript_would_round_are_strings(opened):
    s = Sketch()
    s.input("x")
    s.weight("w", 2**70, 3)
    s.op("a/product", "MatMul", "x w")
    document = document_of(s.model)
    assert document["totals"]["params"] == str(3 * 2**70)
    assert nodes_of(document)["w0"]["outputs"][0]["shape"] == [str(2**70), 3]
    bundle = opened(s.model)
    assert graph_json.to_dict(*bundle.model_and_structure()) == document
    assert bundle.projection().details("g0")["box"]["params"] == 3 * 2**70


def test_changing_a_document_does_not_change_the_next():
    s = Sketch()
    s.op("turn", "Transpose", attributes={"perm": [1, 0]})
    nodes_of(document_of(s.model))["o0"]["attributes"]["perm"].clear()
    assert nodes_of(document_of(s.model))["o0"]["attributes"] == {"perm": [1, 0]}


def test_the_main_graph_comes_first_and_keeps_its_id():
    s = Sketch()
    s.graph("serving")
    s.model.main = 1
    assert [graph["id"] for graph in document_of(s.model)["graphs"]] == ["g1", "g0"]


def test_scopes_may_nest_deeper_than_python_recurses(opened):
    s = Sketch()
    s.op("deep", "Relu")
    built, depth = structure.build(s.model), sys.getrecursionlimit() + 100
    for _ in range(depth):
        built.declared = [Scope("level", children=[built.declared[0]])]
    bundle = opened(s.model, built)
    assert len(bundle.projection("declared").details("o0")["ancestors"]) == depth + 1
    model, stored = bundle.model_and_structure()
    stored.full = stored.declared
    assert len(nodes_of(graph_json.to_dict(model, stored))) == depth + 1


def test_real_models_are_strict_json_and_answer_every_question(corpus, opened):
    random = Random(0)
    paths = sorted((corpus / "pasted").iterdir()) + sorted((corpus / "onnx").glob("*cond*.onnx"))
    assert paths
    for path in paths:
        model = loading.read(path)
        document = document_of(model)
        assert json.loads(json.dumps(document, allow_nan=False)) == document
        check_every_question(opened(model).projection(), lambda all: random.sample(all, min(len(all), 5)))
