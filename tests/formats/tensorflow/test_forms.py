import shutil

import pytest

import opscope
from opscope import loading
from tests.formats.tensorflow.samples import FROZEN, TEXTS, binary, meta_graph, op
from tests.support.mutation import assert_survives_mutation
from tests.support.protobuf import nested
from tests.support.reading import AS_SAVED, codes, document, names, node, read, refusal, saved


@pytest.mark.parametrize("form", TEXTS)
def test_text_gives_the_same_graph_as_binary(tmp_path, form):
    data = binary(TEXTS[form], form)
    assert read(tmp_path, data).metadata["Saved as"] == form
    assert document(tmp_path, TEXTS[form]) == document(tmp_path, data)
    assert document(tmp_path, data)["findings"] == []


@pytest.mark.parametrize("change", AS_SAVED)
@pytest.mark.parametrize("form", TEXTS)
def test_text_as_really_saved_gives_the_same_graph(tmp_path, form, change):
    changed = document(tmp_path, AS_SAVED[change](TEXTS[form]))
    assert changed["graphs"] == document(tmp_path, TEXTS[form])["graphs"]
    assert {finding["code"] for finding in changed["findings"]} <= {"pasted-text"}


def test_corpus_twins_agree(corpus):
    twins = [corpus / "tensorflow" / f"tf2_while_cond.{suffix}" for suffix in ("pb", "pbtxt")]
    assert opscope.load(twins[0]).to_dict() == opscope.load(twins[1]).to_dict()


@pytest.mark.parametrize("name", ["saved_model.pb", "saved_model.pbtxt"])
def test_a_saved_model_opens_as_a_folder_or_a_zip(tmp_path, name):
    folder = tmp_path / "export" / "1"
    (folder / "variables").mkdir(parents=True)
    text = TEXTS["SavedModel"]
    saved(folder, text if name.endswith("txt") else binary(text, "SavedModel"), name)
    archive = shutil.make_archive(tmp_path / "packed", "zip", folder.parent)
    assert opscope.load(folder).to_dict() == opscope.load(archive).to_dict() == document(tmp_path, text)


@pytest.mark.parametrize("device", ["/device:GPU:0", "CPU", "GPU:0", "cpu"])
def test_a_node_with_a_device_is_not_taken_for_onnx(tmp_path, device):
    result = read(tmp_path, binary(f'node {{ name: "a" op: "NoOp" device: "{device}" }}'))
    assert (result.format, node(result, "a").metadata) == ("tensorflow", {"Device": device})


def test_a_tag_in_capitals_is_not_taken_for_onnx(tmp_path):
    assert read(tmp_path, binary(meta_graph(FROZEN, tag="Serve"), "MetaGraphDef")).format == "tensorflow"


def test_fields_that_are_not_read_are_passed_over(tmp_path):
    meta = binary(meta_graph(FROZEN), "MetaGraphDef") + nested(b"collection", 4, 1)
    text = meta_graph(FROZEN) + 'collection_def { key: "c" value { bytes_list { value: "\\377" } } }'
    assert document(tmp_path, meta) == document(tmp_path, text)


def test_reference_and_newer_types_in_text(tmp_path):
    text = op("a", "Identity", T="type: DT_FLOAT_REF") + op("x DT_NEW y", "Identity", T="type: DT_NEW")
    result = read(tmp_path, text)
    assert names(result, "op") == ["a", "x DT_NEW y"]
    assert [item.outputs[0].type.dtype for item in result.nodes] == ["float32", None]


def test_a_misspelt_field_is_a_finding(tmp_path):
    assert codes(read(tmp_path, 'node { name: "a" op: "Relu" inputs: "x" }')) == ["unknown-field"]


def test_a_syntax_error_names_its_line(tmp_path):
    assert refusal(tmp_path, 'node {\n  name: "a"\n  op: Relu\n}\n').line == 3


@pytest.mark.parametrize("form", TEXTS)
def test_half_a_file_is_called_truncated(tmp_path, form):
    for whole in (TEXTS[form], binary(TEXTS[form], form)):
        assert "truncated" in refusal(tmp_path, whole[: len(whole) // 2]).cause


def test_limits_are_named(tmp_path):
    assert "max_operators" in refusal(tmp_path, FROZEN, max_operators=6).cause
    assert "max_nesting" in refusal(tmp_path, op("a/" * 66 + "n", "NoOp")).cause


@pytest.mark.parametrize("name", ["keras3_savedmodel", "serving_half_plus_two_tf2"])
def test_real_saved_models_open_on_their_network(corpus, name):
    result = loading.read(corpus / "tensorflow" / name)
    main = {result.nodes[index].op for index in result.graphs[result.main].nodes}
    assert "ReadVariableOp" in main and "StatefulPartitionedCall" not in main


@pytest.mark.filterwarnings("ignore:invalid .*escape:DeprecationWarning")
@pytest.mark.parametrize("form", TEXTS)
def test_damage_never_crashes(tmp_path, form):
    assert_survives_mutation(binary(TEXTS[form], form), "model.pb", tmp_path, rounds=250)
    assert_survives_mutation(TEXTS[form].encode(), "model.pbtxt", tmp_path, rounds=100)
