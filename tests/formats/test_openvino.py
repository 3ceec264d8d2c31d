"""OpenVINO's XML and its weights."""

import numpy as np
import pytest

import opscope
from opscope import loading, structure
from opscope.formats.openvino import fields
from opscope.ir import ReadError
from opscope.loading.opened import open_model
from opscope.structure.tree import Noise
from tests.formats import openvino_samples as samples
from tests.formats.nets import save
from tests.formats.openvino_samples import Ir


def items(model):
    found = [child for graph in model.to_dict()["graphs"] for child in graph["children"]]
    for item in found:
        found += item.get("children", ())
    return found


def codes(model):
    return [finding["code"] for finding in model.to_dict()["findings"]]


@pytest.fixture
def folder(tmp_path):
    return save(samples.transformer(3).files(), tmp_path / "model")


@pytest.mark.parametrize("name", ["net.xml", "net.bin", ""])
def test_it_opens_from_either_file_and_from_their_folder(folder, name):
    model = opscope.load(folder / name, shapes={"x": (2, 5, 16)})
    totals = model.summary()["totals"]
    assert (totals["params"], totals["weight_bytes"]) == (3 * 2224, 6 * 2224)
    assert totals["macs"] == 3 * 10 * (8 * 16 * 16 + 2 * 5 * 16)
    assert model.summary()["outputs"][0]["shape"] == [2, 5, 16]
    assert codes(model) == []


def test_either_file_names_the_other_and_only_one_is_listed(folder):
    assert {*loading.read(folder / "net.bin").named_files} == {"net.xml", "net.bin"}
    assert list(loading.find_models(folder)) == [folder / "net.xml"]
    (folder / "net.xml").unlink()
    with pytest.raises(ReadError, match=r"open it together with net\.xml"):
        loading.read(folder / "net.bin")


def test_modules_stack_and_a_norm_takes_its_scale_and_shift(folder):
    found = items(opscope.load(folder))
    assert [len(item["children"]) for item in found if item.get("origin") == "repeat"] == [3]
    attention = [item["facts"] for item in found if item.get("block") == "attention"]
    assert [(facts["heads"], facts["causal"]) for facts in attention] == [(2, True)] * 3
    norms = [item for item in found if item.get("block") == "norm"]
    assert [norm["facts"]["kind"] for norm in norms] == ["layer"] * 6
    assert {"MVN", "Multiply", "Add"} <= {child.get("op") for child in norms[0]["children"]}


@pytest.mark.parametrize(
    ("change", "code"),
    [
        (lambda file: file.unlink(), "missing-external-data"),
        (lambda file: file.write_bytes(file.read_bytes()[:-1]), "external-data-out-of-range"),
    ],
)
def test_without_fitting_weights_it_is_counted_and_no_value_is_trusted(folder, change, code):
    change(folder / "net.bin")
    model = opscope.load(folder / "net.xml")
    assert (codes(model), model.summary()["totals"]["params"]) == ([code], 3 * 2224)
    stored = [value.data for node in loading.read(folder).nodes for value in node.outputs if value.data]
    assert {(data.offset, data.values) for data in stored} == {(None, None)}


def test_weights_in_a_wider_precision_are_noticed(folder):
    (folder / "net.bin").write_bytes(2 * (folder / "net.bin").read_bytes())
    assert codes(opscope.load(folder)) == ["weight-size"]


def test_grouped_four_bit_weights_have_their_true_count_and_values(tmp_path):
    ir = Ir()
    x = ir.parameter("x", (1, 4))
    packed = np.array([0x10, 0x32, 0x54, 0xF6], "uint8")
    stored = ir.widened(ir.constant(packed, "w", (2, 2, 2), "u4"))
    zero = ir.widened(ir.constant(np.array([0x11, 0x22], "uint8"), "zero", (2, 2, 1), "u4"))
    scale = ir.constant(np.array([1, 2, 3, 4], "float32").reshape(2, 2, 1))
    decoded = ir.op("Multiply", [ir.op("Subtract", [stored, zero]), scale])
    kernel = ir.op("Reshape", [decoded, ir.constant([2, 4])], (2, 4), special_zero="false")
    ir.result(ir.op("MatMul", [x, kernel], (1, 2), transpose_b="true"))
    path = save(ir.files(), tmp_path / "model")
    totals = opscope.load(path).summary()["totals"]
    assert (totals["params"], totals["weight_bytes"]) == (8, 4 + 2 + 16)
    with open_model(path / "net.bin") as opened:
        value = next(node.outputs[0] for node in opened.model.nodes if node.name == "w")
        tensor = opened.tensor(value)
        scaling = opened.scaling(value, tensor)
        real = (next(tensor.chunks()).reshape(2, 2, 2).astype(int) - scaling.zero_points) * scaling.scales
    assert real.ravel().tolist() == [-1, 0, 2, 4, 6, 9, 16, 52]


def test_a_codebook_counts_its_codes(tmp_path):
    ir = Ir()
    picks = ir.op("Convert", [ir.constant(np.arange(8, dtype="uint8"), "w", (4, 4), "u4")], type="u8")
    book = ir.constant(np.linspace(-1, 1, 16, dtype="float32"))
    kernel = ir.op("Gather", [book, picks, ir.constant(0)], (4, 4))
    ir.result(ir.op("MatMul", [ir.parameter("x", (1, 4)), kernel]))
    totals = opscope.load(save(ir.files(), tmp_path / "model")).summary()["totals"]
    assert (totals["params"], totals["weight_bytes"]) == (16, 8 + 64)


@pytest.mark.parametrize(
    ("type", "byte", "expected"), [("nf4", 0xF0, [-1, 1]), ("u1", 0x80, [1, 0]), ("i4", 0x1F, [-1, 1])]
)
def test_narrow_values_are_unpacked_in_order(tmp_path, type, byte, expected):
    ir = Ir()
    ir.result(ir.constant(np.array([byte], "uint8"), "w", (2,), type))
    with open_model(save(ir.files(), tmp_path / "model")) as opened:
        assert next(opened.tensor(opened.model.nodes[0].outputs[0]).chunks()).tolist() == expected


def test_equal_weights_at_one_offset_both_count(tmp_path):
    ir = Ir()
    x = ir.parameter("x", (1, 4))
    for _ in range(2):
        x = ir.op("MatMul", [x, ir.constant(np.eye(4, dtype="float32"))])
    ir.result(x)
    assert len(ir.weights) == 64
    assert opscope.load(save(ir.files(), tmp_path / "model")).summary()["totals"]["params"] == 32


def test_a_loop_costs_its_rounds_and_sizes_pass_through_bodies(tmp_path):
    model = opscope.load(save(samples.control_flow().files(), tmp_path / "model"), dims={"batch": 3})
    summary = model.summary()
    assert (summary["totals"]["params"], summary["totals"]["macs"]) == (16, 5 * 3 * 16)
    assert [output["shape"] for output in summary["outputs"]] == [[3, 1, 4], [3, 5, 4]]
    assert codes(model) == []


def test_the_cache_of_a_stateful_model_grows_with_the_past(tmp_path):
    ir, shape = Ir(), (1, 2, -1, 8)
    x = ir.parameter("x", (1, 2, 1, 8))
    past = ir.op("ReadValue", [ir.constant(np.zeros((1, 2, 0, 8), "float32"))], shape, variable_id="keys")
    keys = ir.op("Concat", [past, x], shape, axis=-2)
    ir.op("Assign", [keys], variable_id="keys")
    ir.result(ir.op("ScaledDotProductAttention", [x, keys, keys]))
    model = opscope.load(save(ir.files(), tmp_path / "model"), dims={"past_sequence_length": 9})
    summary = model.summary()
    assert (summary["totals"]["macs"], summary["memory"]["kv_cache_bytes"]) == (2 * 16 * 10, 4 * 16 * 10)
    assert codes(model) == []


def test_an_old_layer_holds_its_own_weights(tmp_path):
    model = opscope.load(save({"old.xml": samples.LEGACY, "old.bin": bytes(224)}, tmp_path / "model"))
    summary = model.summary()
    assert (summary["totals"]["params"], summary["totals"]["macs"]) == (56, 72 * 27)
    assert [output["shape"] for output in summary["outputs"]] == [[1, 2, 6, 6]]


@pytest.mark.parametrize(
    ("name", "path"),
    [
        ("__module.layer1.0.bn1/aten::batch_norm/Add", ("layer1", "layer1.0", "bn1")),
        ("aten::relu/Relu/fq_output_0", ()),
        ("/layer1/conv/Conv/WithoutBiases", ("layer1", "conv")),
        ("self.layers.3.q.weight/fq_weights_1", ("layers", "layers.3", "q")),
    ],
)
def test_scopes(name, path):
    assert fields.path(fields.scope(name)) == path


def test_a_layer_that_lost_its_name_lies_with_its_bias(tmp_path):
    ir = Ir()
    x = ir.op(
        "MatMul", [ir.parameter("x", (1, 4)), ir.constant(np.eye(4, dtype="float32"))], name="Multiply_7"
    )
    ir.result(ir.op("Add", [x, ir.constant(np.ones(4, "float32"))], name="__module.stem/aten::linear/Add"))
    assert loading.read(save(ir.xml(), tmp_path / "net.xml")).nodes[x.layer].path == ("stem",)


def test_an_exported_folder_opens_as_its_model_and_not_its_tokenizer(tmp_path):
    files = {f"openvino_{name}.xml": samples.LEGACY for name in ("model", "tokenizer", "detokenizer")}
    assert loading.read(save(files, tmp_path / "export")).metadata["File"] == "openvino_model.xml"
    (tmp_path / "export" / "openvino_model.xml").unlink()
    assert len(list(loading.find_models(tmp_path / "export"))) == 2


def test_a_fake_quantization_is_noise_and_its_limits_are_no_parameters(tmp_path):
    ir = Ir()
    limits = [ir.constant(np.full((1, 4), limit, "float32")) for limit in (-1, 1, -1, 1)]
    rounded = ir.op("FakeQuantize", [ir.parameter("x", (1, 4)), *limits], levels=256)
    ir.result(ir.op("MatMul", [rounded, ir.constant(np.eye(4, dtype="float32"))]))
    path = save(ir.files(), tmp_path / "model")
    assert opscope.load(path).summary()["totals"]["params"] == 16
    assert structure.build(loading.read(path)).noise[rounded.layer] == Noise.QUANTIZE


def test_pasted_text_is_the_same_model(tmp_path):
    xml = samples.control_flow().xml()
    pasted = loading.read(save(f"My model:\n```xml\n\n{xml}```\nThanks", tmp_path / "pasted"))
    assert [node.op for node in pasted.nodes] == [
        n.op for n in loading.read(save(xml, tmp_path / "net")).nodes
    ]


@pytest.mark.parametrize(
    ("old", "new", "cause", "line"),
    [
        ("</layers>", "</layer>", "mismatched tag", 8),
        ("</edges></net>\n", "", "cut short", 8),
        ("<net ", '<!DOCTYPE net [<!ENTITY a "b">]>\n<net ', "DOCTYPE", 1),
        ('<layer id="1"', '<layer id="0"', 'the id "0"', None),
    ],
)
def test_damage_is_named_with_its_place(tmp_path, old, new, cause, line):
    with pytest.raises(ReadError, match=cause) as raised:
        loading.read(save(samples.LEGACY.replace(old, new), tmp_path / "net.xml"))
    assert raised.value.line == line


@pytest.mark.parametrize(("keep", "top", "most"), [(7, 4, 7), (-1, 4, 12), (-1, -1, 30)])
def test_detections_have_room_for_the_whole_batch(keep, top, most, tmp_path):
    ir = Ir()
    given = [ir.parameter(*each) for each in (("boxes", (-1, 40)), ("x", (-1, 30)), ("priors", (1, 2, 40)))]
    settings = {"keep_top_k": keep, "top_k": top, "normalized": "true"}
    ir.result(ir.op("DetectionOutput", given, (1, 1, -1, 7), version="opset8", **settings))
    model = opscope.load(save(ir.files(), tmp_path), shapes={"boxes": (2, 40), "x": (2, 30)})
    assert model.summary()["outputs"][0]["shape"] == [1, 1, 2 * most, 7]
