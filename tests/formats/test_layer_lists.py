"""ncnn, Caffe and Darknet: descriptions whose weights follow from their layers."""

import struct

import numpy as np
import pytest

import opscope
from opscope import loading
from opscope.ir import ReadError
from tests.formats import layer_list_samples as samples
from tests.formats.generated.caffe import caffemodel
from tests.formats.nets import save


def floats(values, dtype="<f4"):
    return np.array(values, dtype).tobytes()


# Three float16 values are padded to eight bytes, and the bias has no tag.
KERNEL = struct.pack("<I", 0x01306B47) + floats([1, 2, 3, 0], "<f2") + floats([4, 5, 6])
NCNN_BIN = KERNEL + bytes(4) + floats(range(72))
DARKNET_WEIGHTS = struct.pack("<3iq", 0, 2, 5, 640) + floats(range(44))
PAIRS = {
    "ncnn": {"m.param": samples.NCNN, "m.bin": NCNN_BIN},
    "darknet": {"m.cfg": samples.DARKNET, "m.weights": DARKNET_WEIGHTS},
    "caffe": {"deploy.prototxt": samples.CAFFE, "iter_9.caffemodel": caffemodel(samples.CAFFE_TRAINED)},
}


def figures(model):
    summary = model.summary()
    return (
        summary["totals"]["params"],
        summary["totals"]["macs"],
        [each["shape"] for each in summary["outputs"]],
    )


def codes(model):
    return [finding["code"] for finding in model.to_dict()["findings"]]


@pytest.mark.parametrize(
    ("text", "dims", "expected"),
    [
        (samples.NCNN, None, (78, 105 + 72, [[2]])),
        (samples.DARKNET, {"batch": 1}, (44, 48 * 18 + 12 * 12, [[1, 6, 3, 4]])),
        (samples.CAFFE, None, (184, 2 * (50 + 180), [[2, 10]])),
    ],
    ids=list(PAIRS),
)
def test_a_description_alone_gives_shapes_and_costs_also_when_pasted(text, dims, expected, tmp_path):
    model = opscope.load(save(text, tmp_path / "clean"), dims=dims)
    assert (figures(model), codes(model)) == (expected, ["missing-external-data"])
    numbered = "".join(f"{at}  {line}\r\n" for at, line in enumerate(text.splitlines(), 1))
    for pasted in (f"Here it is:\n```\n{text}```\nThanks", numbered):
        assert figures(opscope.load(save(pasted, tmp_path / "pasted"), dims=dims)) == expected


@pytest.mark.parametrize(
    ("format", "firsts"),
    [
        ("ncnn", {"stem/conv.weight": [1, 2, 3], "stem/conv.bias": [4, 5, 6], "fc.weight": [0, 1, 2]}),
        ("darknet", {"convolutional_0.rolling_mean": [4, 5], "convolutional_4.weights": [32, 33]}),
        ("caffe", {"stem/conv.weight": [1, 2], "stem/conv.bias": [3, 4], "fc.weight": [0, 1, 2]}),
    ],
)
def test_a_pair_opens_from_either_file_and_from_its_folder(format, firsts, tmp_path):
    save(PAIRS[format], tmp_path)
    for path in (tmp_path, *tmp_path.iterdir()):
        model = opscope.load(path)
        assert codes(model) == []
        assert {name: model.weight(name)["first"][: len(first)] for name, first in firsts.items()} == firsts


@pytest.mark.parametrize(
    ("content", "code"),
    [(NCNN_BIN[:-4], "external-data-out-of-range"), (NCNN_BIN + bytes(4), "weight-size")],
)
def test_weights_of_the_wrong_size_are_a_finding(content, code, tmp_path):
    assert codes(opscope.load(save(PAIRS["ncnn"] | {"m.bin": content}, tmp_path))) == [code]


@pytest.mark.parametrize("own_bytes", [0, 8])
def test_values_after_a_custom_layer_are_read_only_if_it_provably_has_none(own_bytes, tmp_path):
    content = KERNEL + bytes(own_bytes) + NCNN_BIN[len(KERNEL) :]
    model = loading.read(
        save({"m.param": samples.NCNN.replace("BinaryOp", "Mine"), "m.bin": content}, tmp_path)
    )
    offsets = [node.outputs[0].data.offset for node in model.nodes if node.kind == "weight"]
    assert offsets == [4, 12, None if own_bytes else 28]
    assert ("unknown-weights" in {finding.code for finding in model.findings}) == bool(own_bytes)


def test_ncnn_weights_from_a_table(tmp_path):
    content = KERNEL + b"\1\0\0\0" + floats(range(0, 512, 2)) + bytes(range(3, 75))
    model = opscope.load(save(PAIRS["ncnn"] | {"m.bin": content}, tmp_path))
    assert model.weight("fc.weight")["first"][:2] == [6, 8]
    assert model.summary()["totals"]["weight_bytes"] == 6 + 12 + 1024 + 72


def test_caffe_follows_the_test_phase_and_shares_blobs_by_name(tmp_path):
    path = save(samples.CAFFE_PHASES, tmp_path / "net")
    model = loading.read(path)
    first, second = (node for node in model.nodes if node.op == "INNER_PRODUCT")
    assert first.inputs == second.inputs and first.inputs[0].type.shape[0] == 5
    assert figures(opscope.load(path, shapes={"data": [5, 1, 2, 2]}))[1:] == (2 * 5 * 4 * 3, [[]])


def test_a_blob_that_does_not_fit_its_layer_is_an_error(tmp_path):
    files = PAIRS["caffe"] | {"deploy.prototxt": samples.CAFFE.replace("num_output: 10", "num_output: 7")}
    assert "weight-shape" in codes(opscope.load(save(files, tmp_path)))


def test_filters_that_do_not_fit_a_yolo_layer_are_an_error(tmp_path):
    model = opscope.load(save(samples.DARKNET.replace("classes=1", "classes=80"), tmp_path / "m.cfg"))
    assert any("takes 85 channels" in finding["message"] for finding in model.to_dict()["findings"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (samples.NCNN.replace("1=2 2=2", "1=2 stride"), 'line 7: expected a numbered setting.*"stride"'),
        (samples.NCNN.rpartition("InnerProduct")[0], "line 7: it ends after 5 of its 6 layers"),
        (samples.DARKNET.replace("[maxpool]", "[maxpool"), "line 14: expected a section's name"),
        (
            samples.CAFFE.replace("num_output: 2", "num_output 2"),
            'line 5: expected : or { after "num_output"',
        ),
        (samples.CAFFE[:-2], "line 11: it ends where"),
        ('net: "a.prototxt"\nbase_lr: 0.01\nlr_policy: "inv"\n', "a Caffe solver"),
    ],
    ids=range(6),
)
def test_damage_is_named_with_its_line(text, message, tmp_path):
    with pytest.raises(ReadError, match=message):
        loading.read(save(text, tmp_path / "model"))


@pytest.mark.parametrize("files", PAIRS.values(), ids=list(PAIRS))
def test_a_comparison_sees_one_changed_value(files, tmp_path):
    name = list(files)[1]
    changed = files | {name: files[name].replace(floats([40]), floats([41]))}
    first, copy, other = (
        opscope.load(save(each, tmp_path / str(at))) for at, each in enumerate((files, files, changed))
    )
    assert [opscope.diff(first, each).verdict == "same" for each in (copy, other)] == [True, False]


def test_ncnn_attention_states_its_sizes_and_costs(tmp_path):
    text = "7767517\n2 2\nInput x 0 1 x 0=12 1=5\nMultiHeadAttention a 1 1 x y 0=8 1=2 2=96 3=12 4=12\n"
    model = opscope.load(save(text, tmp_path / "m.param"))
    assert figures(model) == (4 * 96 + 3 * 8 + 12, 5 * 4 * 96 + 2 * 5 * 5 * 8, [[5, 12]])
    [block] = (item for item in model.to_dict()["graphs"][0]["children"] if item.get("block"))
    assert block["facts"].items() >= {"heads": 2, "head_size": 4, "width": 12}.items()


@pytest.mark.parametrize("written", ['width="8"', "Width=8", "width="])
def test_a_size_that_darknet_would_misread_is_a_finding(written, tmp_path):
    model = loading.read(save(samples.DARKNET.replace("width=8", written), tmp_path / "m.cfg"))
    assert model.findings[0].message.startswith("Line 3: expected width= and a whole number")


def test_a_caffemodel_of_the_older_form_has_its_weights(tmp_path):
    model = opscope.load(save(caffemodel(samples.CAFFE_V1_TRAINED), tmp_path / "old.caffemodel"))
    assert (figures(model), codes(model)) == ((19, 8 + 6, [[1, 3]]), [])
    assert [model.weight(name)["first"] for name in ("conv.bias", "fc.bias")] == [[9, 10], [7, 8, 9]]


def int8_weights():
    """Each kernel is followed by the factors that made it, and by those of the layer's input and output."""
    tag = struct.pack("<I", 0x000D4B38)
    layers = [([2, 4, 4, 8], [2, 4, 1, 1]), ([10, 10, 0, 0], [10, 5, 1]), ([4, 8, 8, -8], [4, 8, 1])]
    return b"".join(tag + floats(kernel, "i1") + floats(factors) for kernel, factors in layers)


def test_int8_weights_of_ncnn_are_divided_by_their_factors(tmp_path):
    model = opscope.load(save({"m.param": samples.NCNN_INT8, "m.bin": int8_weights()}, tmp_path))
    assert (figures(model), codes(model)) == ((10, 10, [[2]]), [])
    real = [model.weight(f"{name}.weight")["quantization"]["real_first"] for name in ("conv", "each", "fc")]
    assert real == [[1, 2, 1, 2], [1, 2], [1, 2, 1, -1]]
