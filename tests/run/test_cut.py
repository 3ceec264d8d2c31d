import numpy as np
import onnx
import onnxruntime
import pytest

import opscope
from opscope.formats.onnx import cutter
from tests.run import cutting, nets

FEEDS = {"ids": np.arange(12).reshape(2, 6), "mask": np.array([[1] * 6, [1, 1, 1, 0, 0, 0]])}


def names(listed):
    return [each.name for each in listed]


def test_a_layer_gives_the_whole_models_values_with_only_its_weights(encoder, tmp_path, run):
    assert run("export", encoder, "--to", "onnx", "--scope", "layer.1", "-o", tmp_path / "part")[0] == 0
    graph = onnx.load(tmp_path / "part", "protobuf").graph
    assert (names(graph.input), names(graph.output)) == (["bias", "h1"], ["h2"])
    assert not {"table", "wq0"} & {*names(graph.initializer)}
    assert cutting.gives_the_same(tmp_path / "part", cutting.every_tensor(encoder, FEEDS))


def test_a_path_has_every_way_from_one_node_to_the_other(encoder, tmp_path):
    [part] = opscope.load(encoder).cut(tmp_path / "part.onnx", between=("z0", "n0"))
    graph = onnx.load(part).graph
    assert [node.op_type for node in graph.node] == ["Sub", "Pow", "ReduceMean", "Add", "Sqrt", "Div"]
    assert cutting.gives_the_same(part, cutting.every_tensor(encoder, FEEDS))
    with pytest.raises(ValueError, match="no path leads"):
        opscope.load(encoder).cut(part, between=("q0", "k0"))


def test_large_weights_go_beside_it_and_never_over_the_originals(tmp_path, monkeypatch):
    monkeypatch.setattr(cutter, "MOST_INLINE_BYTES", 1000)
    path = nets.encoder(tmp_path / "m.onnx", save_as_external_data=True, location="old.onnx.data")
    model, whole = opscope.load(path), cutting.every_tensor(path, FEEDS)
    written = model.cut(tmp_path / "part.onnx", scope="layer.0")
    assert names(written) == ["part.onnx", "part.onnx.data"]
    assert cutting.gives_the_same(written[0], whole)
    before = (tmp_path / "old.onnx.data").read_bytes()
    for name in ("m.onnx", "old.onnx.data", "old.onnx"):
        with pytest.raises((ValueError, opscope.ReadError), match="choose another"):
            model.cut(tmp_path / name, scope="layer.0")
    assert (tmp_path / "old.onnx.data").read_bytes() == before


@pytest.mark.parametrize("suffix", ["onnx", "textproto", "json"])
def test_functions_come_along_and_their_insides_get_the_calls_attributes(tmp_path, suffix):
    text = """g (float[4] x) => (float[4] y) { a = local.leak<slope=0.5>(x)  y = local.other(a) }
        <domain: "local", opset_import: ["" : 21]>
        leak <slope> (u) => (v) { t = Neg(u)  v = LeakyRelu<alpha: float = @slope>(t) }
        <domain: "local", opset_import: ["" : 21]> other (u) => (v) { v = Abs(u) }"""
    model = opscope.load(nets.write(tmp_path / f"m.{suffix}", text))
    for scope, functions in (("o0", ["leak"]), ("leak", [])):
        [part] = model.cut(tmp_path / "part.onnx", scope=scope)
        session = onnxruntime.InferenceSession(part)
        assert session.run(None, {session.get_inputs()[0].name: np.ones(4, np.float32)})[0][0] == -0.5
        assert names(onnx.load(part).functions) == functions


def test_listed_numbers_are_kept(tmp_path):
    path = nets.write(tmp_path / "m.onnx", "g (int64[900] x) => (int64[900] y) { a = Add(x, w)  y = Neg(a) }")
    model = onnx.load(path)
    model.graph.initializer.append(onnx.helper.make_tensor("w", onnx.TensorProto.INT64, [900], range(900)))
    onnx.save(model, path)
    [part] = opscope.load(path).cut(tmp_path / "part.onnx", scope="a")
    assert cutting.gives_the_same(part, cutting.every_tensor(path, {"x": np.arange(900)}))


def test_another_format_is_not_converted(tmp_path, encoder, run):
    run("export", encoder, "--to", "csv", "-o", tmp_path / "table.csv")
    status, _, errors = run("export", tmp_path / "table.csv", "--to", "onnx", "-o", tmp_path / "part.onnx")
    assert (status, "only ONNX models can be cut" in errors) == (2, True)
