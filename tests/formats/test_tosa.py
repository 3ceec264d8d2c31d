import re

import pytest

from opscope import loading
from opscope.ir import Call, Limits, TensorType, Weight
from tests.formats import tosa_samples as samples
from tests.formats.graph_checks import codes, feeders, of_kind, only, outline, read, refusal
from tests.formats.tosa_samples import (
    FP32,
    WEIGHT,
    WINDOW,
    Enum,
    binary,
    block,
    document,
    operator,
    tensor,
    text,
)
from tests.support.mutation import assert_survives_mutation

NETWORKS = [samples.new_network, samples.old_network, samples.old_branches, samples.new_loop]
FINAL, DRAFT = (1, 0, 0, False), (1, 0, 0, True)


def alone(op, *tensors, version=FINAL):
    return document(version, main=[block("main", [op], tensors)])


def test_version_one(tmp_path):
    content = binary(samples.new_network())
    model = read(tmp_path, content)
    conv = only(model, "CONV2D")
    assert (model.format, model.metadata["TOSA version"], model.findings) == ("tosa", "1.0.0", [])
    assert conv.attributes == {**WINDOW, "local_bound": False, "acc_type": "FP32"}
    assert conv.path == ("net", "stem") and feeders(model, conv) == ["x", "w"]
    assert [value.type.shape for value in conv.inputs + conv.outputs] == [(None, 8, 8, 4), (8, 2, 2, 4), None]
    assert conv.inputs[1].data == Weight(None, content.index(WEIGHT), len(WEIGHT))
    assert only(model, "CLAMP").attributes == {"min_val": 0.1, "max_val": 6.0, "nan_mode": "IGNORE"}
    assert only(model, "RESHAPE").inputs[1].data.preview == "[-1, 128]"


@pytest.mark.parametrize("version", [(), (0, 80, 0, False), DRAFT], ids=["0.60", "0.80", "early draft"])
def test_the_old_numbering(tmp_path, version):
    model = read(tmp_path, binary(samples.old_network(version)))
    pool = only(model, "MAX_POOL2D")
    assert (pool.attributes["kernel"], pool.attributes["stride"]) == ([3, 3], [2, 2])
    assert pool.outputs[0].type.dtype == "float32"
    assert only(model, "REDUCE_ANY").attributes == {"axis": 0}


@pytest.mark.parametrize("form", [binary, text])
@pytest.mark.parametrize("version", [DRAFT, (1, 1, 0, True), (2026, 5, 0, False)])
def test_later_drafts_and_serializer_releases_are_read_as_version_one(tmp_path, form, version):
    model = read(tmp_path, form(samples.new_network(version)))
    assert outline(model) == outline(read(tmp_path, binary(samples.new_network()))) and not model.findings


def test_a_draft_that_does_not_show_its_numbering_says_so(tmp_path):
    model = read(tmp_path, binary(alone(operator(Enum("", 14), [], ["y"]), version=DRAFT)))
    assert codes(model) == ["uncertain-numbering"]


@pytest.mark.parametrize("form", [binary, text])
def test_files_from_before_regions(tmp_path, form):
    clamp = operator(Enum("CLAMP", 10), ["x"], ["y"], 10, min_int=0, max_int=6, min_fp=0.1, max_fp=6.0)
    tensors = [tensor(name, [2], Enum("FLOAT", 8)) for name in "xy"]
    found = only(
        read(tmp_path, form({"version": {}, "blocks": [block("main", [clamp], tensors, ["x"])]})), "CLAMP"
    )
    assert found.attributes == {"min_int": 0, "max_int": 6, "min_fp": 0.1, "max_fp": 6.0}
    assert found.outputs[0].type == TensorType("float32", (2,))


def as_flatc_writes(strict):
    return re.sub(r'"(\w+)":', r"\1:", strict)


@pytest.mark.parametrize("network", NETWORKS)
def test_twins_give_the_same_graph(tmp_path, network):
    strict = text(network())
    expected = outline(read(tmp_path, binary(network())))
    for twin in (
        strict,
        as_flatc_writes(strict),
        f"// net\n{strict}".replace("\n", "\r\n").encode("utf-8-sig"),
    ):
        assert outline(read(tmp_path, twin)) == expected


def test_the_twins_of_the_corpus_give_the_same_graph(corpus):
    twins = [path for path in (corpus / "tosa").glob("*.tosa") if path.with_suffix(".json").exists()]
    assert twins
    for path in twins:
        assert outline(loading.read(path)) == outline(loading.read(path.with_suffix(".json"))), path.name


def test_branches_are_blocks_with_names_of_their_own_that_can_read_outer_tensors(tmp_path):
    model = read(tmp_path, binary(samples.old_branches()))
    assert only(model, "COND_IF").calls == (Call("then_branch", 1, 1), Call("else_branch", 2, 1))
    assert [model.nodes[value.producer].graph for value in only(model, "ADD").inputs] == [1, 0]


def test_loop_bodies_are_regions_that_share_variables(tmp_path):
    model = read(tmp_path, binary(samples.new_loop()))
    assert model.graphs[model.main].name == "main" and not model.findings
    assert only(model, "WHILE_LOOP").calls == (Call("cond_graph", 0, 0, None), Call("body_graph", 1))
    (state,) = of_kind(model, "weight")
    assert only(model, "ADD").inputs[1] is only(model, "GREATER").inputs[1] is state.outputs[0]


def test_data_stored_after_the_flatbuffer(tmp_path):
    place = {"variable_name": None, "offset": samples.Long(1024), "size": samples.Long(len(WEIGHT))}
    start = binary(alone(operator(Enum("CONST", 67), [], ["w"], 67), tensor("w", [128], FP32) | place))
    content = start.ljust(1024, b"\0") + WEIGHT
    assert read(tmp_path, content).nodes[0].outputs[0].data == Weight(None, 1024, len(WEIGHT))
    assert "truncated" in refusal(tmp_path, content[:-1]).cause


def test_a_missing_branch_is_a_finding(tmp_path):
    model = read(tmp_path, binary(alone(operator(Enum("COND_IF", 70), [], ["y"], 70, then_graph="gone"))))
    assert codes(model) == ["missing-function"]


@pytest.mark.parametrize(
    ("location", "path"),
    [
        ("net/block/conv;net/other/relu", ("net", "block")),
        ('loc(fused["net/a/conv", "net/b/bias"])', ("net", "a")),
        ('loc("/home/me/net.py":3:4)', ()),
        ("loc(unknown)", ()),
        ('{"node": "a/b"}', ()),
    ],
)
def test_locations_give_scopes_only_when_they_name_a_layer(tmp_path, location, path):
    assert (
        read(tmp_path, binary(alone(operator(Enum("ABS", 32), [], ["y"], 32, location)))).nodes[0].path
        == path
    )


def test_newer_operators_and_types_and_huge_tensors_open(tmp_path):
    huge = tensor("y", [10**6, 10**6], Enum("", 99))
    (node,) = read(tmp_path, binary(alone(operator(Enum("", 200), [], ["y"], 200, a=1), huge))).nodes
    assert (node.op, node.outputs[0].type) == ("OP_200", TensorType(None, (10**6, 10**6)))


def test_json_keeps_unknown_attributes_and_bare_infinities(tmp_path):
    cast = operator(Enum("CAST", 65), [], ["y"], 65, input_unsigned=True, tags=["a", "b"], most=123)
    (node,) = read(tmp_path, text(alone(cast)).replace("123", "-inf")).nodes
    assert node.attributes == {"input_unsigned": True, "tags": ["a", "b"], "most": "-Infinity"}


def test_custom_operators(tmp_path):
    custom = operator(
        Enum("CUSTOM", 69), [], ["y"], 69, operator_name="f", domain_name="d", implementation_attrs=b"\xff\0"
    )
    attributes = read(tmp_path, binary(alone(custom))).nodes[0].attributes
    assert attributes["operator_name"] == "f" and attributes["implementation_attrs"].startswith("2 bytes")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (binary(samples.new_network())[:300], "truncated"),
        (binary(document(FINAL)), "holds no graph"),
        (text(samples.new_network())[:900], "truncated"),
        (
            text(alone(operator(Enum("ABS", 32), [], ["y"]), tensor("y", ["two"], FP32))),
            "tensors[0].shape[0]",
        ),
    ],
    ids=["cut binary", "empty", "cut json", "wrong type"],
)
def test_refusals_name_the_cause(tmp_path, content, cause):
    assert cause in refusal(tmp_path, content).cause


@pytest.mark.parametrize("form", [binary, text])
def test_branches_count_against_the_operator_limit(tmp_path, form):
    content = form(samples.old_branches())
    assert "max_operators" in refusal(tmp_path, content, limits=Limits(max_operators=2)).cause


@pytest.mark.parametrize("network", NETWORKS)
def test_damaged_files_give_a_model_or_a_message(tmp_path, network):
    assert_survives_mutation(binary(network()), "net.tosa", tmp_path, rounds=80)
    assert_survives_mutation(as_flatc_writes(text(network())).encode(), "net.json", tmp_path, rounds=40)
