"""Sequences, maps and optional values, as inputs and as outputs."""

import zipfile

import numpy as np
import onnx
import pytest

from opscope import ReadError
from opscope.export.request import Selection
from opscope.pipeline.runs import messages
from opscope.running import distance
from tests.run import nets, planting
from tests.run.test_single import ran

JOINED = "g (seq(float[n, 3]) s) => (float[m, 3] y) { y = ConcatFromSequence<axis=0>(s) }"
OPENED = "g (optional(float[2, 3]) s) => (float[m, 3] y) { y = OptionalGetElement(s) }"


@pytest.mark.parametrize("text", [JOINED, OPENED])
def test_a_container_is_made_saved_and_read_again(tmp_path, text):
    path = nets.write(tmp_path / "m.onnx", text)
    made = planting.perform(messages.Run(planting.file(path), messages.Inputs(seed=5), Selection()), tmp_path)
    assert made["outputs"][0]["shape"] == [2, 3]
    with zipfile.ZipFile(tmp_path / messages.ZIP) as case:
        case.extractall(tmp_path / "saved")
    again = ran(tmp_path / "saved/model.onnx", tmp_path / "saved/test_data_set_0")
    assert (again["inputs"][0]["source"], again["outputs"]) == ("given", made["outputs"])
    assert planting.compare(path, path, tmp_path)["verdict"] == "same"


def test_an_array_is_taken_apart_for_a_sequence(tmp_path):
    np.save(tmp_path / "s.npy", np.ones((4, 5, 3)))
    assert ran(nets.write(tmp_path / "m.onnx", JOINED), tmp_path / "s.npy")["outputs"][0]["shape"] == [20, 3]


def test_a_tensor_in_a_sequence_names_no_other_file(tmp_path):
    held = onnx.numpy_helper.from_list([np.ones((1, 3), np.float32)], "s")
    held.tensor_values[0].data_location = onnx.TensorProto.EXTERNAL
    held.tensor_values[0].external_data.add(key="location", value="m.onnx")
    (tmp_path / "input_0.pb").write_bytes(held.SerializeToString())
    with pytest.raises(ReadError, match="another file"):
        ran(nets.write(tmp_path / "m.onnx", JOINED), tmp_path / "input_0.pb")


def test_sequences_that_are_divided_otherwise_differ(tmp_path):
    text = "g (float[6] x) => (seq(float[n]) y) { y = SplitToSequence(x, size) }"
    a, b = (nets.write(tmp_path / f"{size}.onnx", text, size=np.array(size)) for size in (2, 3))
    run = planting.compare(a, b, tmp_path)
    assert (run["verdict"], [each["op"] for each in run["culprits"]]) == ("different", ["SplitToSequence"])


def test_maps_need_the_same_keys():
    scores = [{"cat": 0.25, "dog": 0.75}]
    assert distance.between_outputs(scores, [{"dog": 0.75, "cat": 0.25}]).error == 0
    assert distance.between_outputs(scores, [{"ant": 0.25, "bee": 0.75}]).fault == "shape"
