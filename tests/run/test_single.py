import zipfile

import ml_dtypes
import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import numpy_helper

from opscope import ReadError
from opscope.pipeline.runs import local
from opscope.pipeline.runs.messages import Inputs, Run
from opscope.running import stepping
from opscope.running.subject import Subject
from tests.run import nets, planting


def ran(path, *files, **asked):
    inputs = Inputs([local.input_file(file) for file in files], **asked)
    return planting.perform(Run(planting.file(path), inputs), path.parent)


def tensors(document):
    return {each["name"]: each for operator in document["operators"] for each in operator["tensors"] if each}


def test_every_tensor_has_the_figures_of_the_runtimes_own_values(encoder, tmp_path, monkeypatch):
    monkeypatch.setattr(stepping, "PIECE_BYTES", 2**13)
    feeds = {"ids": np.arange(12).reshape(2, 6), "mask": np.array([[1] * 6, [1, 1, 1, 0, 0, 0]])}
    np.savez(tmp_path / "x.npz", **feeds)
    document = ran(encoder, tmp_path / "x.npz")
    model = onnx.load(encoder)
    names = [node.output[0] for node in model.graph.node]
    model.graph.ClearField("output")
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    truths = onnxruntime.InferenceSession(model.SerializeToString()).run(names, feeds)
    for name, truth in zip(names, truths, strict=True):
        found = tensors(document)[name]
        assert found["shape"] == list(truth.shape)
        expected = [truth.min(), truth.max(), truth.mean(dtype=float)]
        assert [found["minimum"], found["maximum"], found["mean"]] == pytest.approx(expected, 1e-4, 1e-5)
        assert (found["zeros"], found["over_float16"]) == ((truth == 0).sum(), (abs(truth) > 65519).sum())
        assert sum(found["histogram"]) == truth.size
    assert document["dims"] == {"batch": 2, "seq": 6}
    assert all(operator["seconds"] is not None for operator in document["operators"])


def test_made_inputs_make_sense_and_say_so(encoder):
    document = ran(encoder, dims={"seq": 400})
    ids, mask = document["inputs"]
    assert (ids["source"], ids["shape"], ids["minimum"], ids["maximum"]) == ("seed", [1, 400], 0, 49)
    assert (mask["minimum"], mask["maximum"], mask["made"]) == (1, 1, "ones")
    assert document["guessed_dims"] == ["batch"]
    assert ran(encoder, seed=1)["outputs"] != ran(encoder)["outputs"] == ran(encoder)["outputs"]


def test_inputs_come_in_every_form(tmp_path):
    model = nets.write(tmp_path / "m.onnx", "g (float[n] x) => (float[n] y) { y = Neg(x) }")
    values = np.array([1.0, 2, 3])
    np.save(tmp_path / "any.npy", values)
    np.savez_compressed(tmp_path / "unnamed.npz", values.astype(">f4"))
    (folder := tmp_path / "case" / "test_data_set_0").mkdir(parents=True)
    for name, array in (("input_0.pb", values), ("output_0.pb", -values)):
        (folder / name).write_bytes(numpy_helper.from_array(array.astype(np.float32)).SerializeToString())
    with zipfile.ZipFile(tmp_path / "case.zip", "w") as archive:
        archive.write(folder / "input_0.pb", "test_data_set_0/input_0.pb")
    for given in ("any.npy", "unnamed.npz", "case", "case.zip", folder, folder / "input_0.pb"):
        document = ran(model, tmp_path / given)
        assert (document["inputs"][0]["source"], document["outputs"][0]["mean"]) == ("given", -2)


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"idz": [[1]]}, 'no input "idz"; its inputs are "ids", "mask"'),
        ({"ids": [1]}, r"has the shape \[batch, seq\]"),
        ({"ids": [[1.5]]}, "cannot hold the float64 values"),
        ({"ids": np.array([[{}]], object)}, "never unpickled"),
    ],
)
def test_inputs_that_do_not_fit_are_explained(encoder, tmp_path, arrays, cause):
    np.savez(tmp_path / "x.npz", **arrays)
    with pytest.raises(ReadError, match=cause):
        ran(encoder, tmp_path / "x.npz")


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("a = Relu(x)  b = Neg(a)  c = Sqrt(b)  y = Add(c, x)", ("Sqrt", "operator")),
        ("a = Add(x, masked)  y = Softmax(a)", None),
        ("m = Log(some)  a = Add(x, m)  y = Softmax(a)", None),
        ("m = Log(some)  a = Add(x, m)  s = Softmax(a)  y = Div(x, s)", ("Div", "operator")),
        ("m = Log(some)  e = Exp(large)  a = Add(e, m)  y = Softmax(a)", ("Exp", "operator")),
        ("m = Log(some)  y = Mul(m, some)", ("Log", "operator")),
        ("a = Add(x, hidden)  y = Softmax(a)", ("Softmax", "mask")),
        ("e = Exp(large)  y = Div(x, e)", ("Exp", "operator")),
        ("a = Relu(x)  b = Mul(a, broken)  y = Tanh(b)", ("Mul", "weight")),
    ],
)
def test_the_first_non_finite_value_is_no_mask(tmp_path, body, expected):
    weights = {"masked": [0, 0, 0, -np.inf], "hidden": [-np.inf] * 4, "some": [1.0, 1, 1, 0]}
    weights |= {"large": [200.0] * 4, "broken": [1, np.nan, 1, 1]}
    text = f"g (float[4, 4] x) => (float[] y) {{ {body} }}"
    first = ran(nets.write(tmp_path / "m.onnx", text, **weights))["first_non_finite"]
    assert (first and (first["op"], first["cause"])) == expected


@pytest.mark.parametrize(
    ("operator", "words"),
    [("vendor.Magic(a)", "not a registered function/op"), ("Gather(a, far)", "out of data bounds")],
)
def test_a_refusal_points_at_its_operator(tmp_path, operator, words):
    text = f"g (float[4] x) => (float[] y) {{ a = Relu(x)  b = {operator}  y = Neg(b) }}"
    document = ran(nets.write(tmp_path / "m.onnx", text, far=np.array([9])))
    assert document["refused"]["id"] == "o1"
    assert words in document["refused"]["message"]
    assert list(tensors(document)) == ["a"]


def test_a_refusal_of_the_whole_file_blames_no_operator(tmp_path):
    model = onnx.load(nets.write(tmp_path / "m.onnx", "g (float[4] x) => (float[4] y) { y = Relu(x) }"))
    model.ir_version = 99
    onnx.save(model, tmp_path / "m.onnx")
    refused = ran(tmp_path / "m.onnx")["refused"]
    assert refused["id"] is None
    assert "IR version" in refused["message"]


def test_branches_functions_sequences_and_narrow_types_cross_between_pieces(tmp_path, monkeypatch):
    monkeypatch.setattr(stepping, "PIECE_BYTES", 1)
    text = """g (float[4] x, bool flag) => (float[4] y) {
        a = Cast<to=16>(threes)  b = Cast<to=1>(a)  s = SequenceConstruct(b, x)  c = SequenceAt(s, zero)
        d = If(flag) <then_branch = t () => (float[4] p) { p = Identity(x) },
                      else_branch = e () => (float[4] q) { q = Mul(c, threes) }>
        y = local.twice(d) }
        <domain: "local", opset_import: ["" : 21]> twice (u) => (v) { v = Add(u, u) }"""
    document = ran(nets.write(tmp_path / "m.onnx", text, threes=[3.0] * 4, zero=np.array(0)))
    found = tensors(document)
    assert (found["a"]["dtype"], found["s"]["dtype"], found["y"]["mean"]) == ("bfloat16", "sequence", 18)
    assert document["operators"][-1]["seconds"] is not None


def test_results_are_dropped_once_read_whatever_the_order_of_the_file(tmp_path, monkeypatch):
    monkeypatch.setattr(stepping, "PIECE_BYTES", 4 * 4096)
    wide = " ".join(f"a{n} = Sin(x)" for n in range(40))
    narrow = " ".join(f"b{n} = ReduceSum(a{n})" for n in range(40))
    ends = ", ".join(f"b{n}" for n in range(40))
    text = f"g (float[1024] x) => (float[1] y) {{ {wide} {narrow} y = Sum({ends}) }}"
    held, run = [], Subject.run

    def watched(self, nodes, known, timed=False):
        held.append(sum(array.nbytes for array in known.values()))
        return run(self, nodes, known, timed)

    monkeypatch.setattr(Subject, "run", watched)
    assert len(ran(nets.write(tmp_path / "m.onnx", text))["operators"]) == 81
    assert max(held) < 3 * 4096


def test_weights_outside_the_models_folder_are_never_read(tmp_path):
    (folder := tmp_path / "model").mkdir()
    path = nets.encoder(folder / "m.onnx", save_as_external_data=True, location="weights")
    assert ran(path)["refused"] is None
    (folder / "weights").rename(tmp_path / "weights")
    (folder / "weights").symlink_to(tmp_path / "weights")
    with pytest.raises(ReadError, match="not with the model"):
        ran(path)


@pytest.mark.parametrize(
    ("rest", "expected"),
    [
        ("k = Max(l, c)  y = Add(x, k)", None),
        ("k = Max(l, c)  r = Sqrt(x)  y = Add(r, k)", "Sqrt"),
        ("y = Add(x, l)", "Log"),
    ],
)
def test_a_fixed_negative_infinity_that_is_discarded_hides_no_fault(tmp_path, rest, expected):
    start = "s = Shape(x)  d = Sub(s, s)  c = Cast<to=1>(d)  l = Log(c)"
    path = nets.write(tmp_path / "m.onnx", f"g (float[64] x) => (float[64] y) {{ {start} {rest} }}")
    assert (ran(path)["first_non_finite"] or {}).get("op") == expected


def test_bfloat16_that_numpy_saved_is_not_read_as_float16(tmp_path):
    np.save(tmp_path / "x.npy", np.ones(4, ml_dtypes.bfloat16))
    text = "g ({}[4] x) => (float[4] y) {{ y = Cast<to=1>(x) }}"
    right, wrong = (nets.write(tmp_path / f"{t}.onnx", text.format(t)) for t in ("bfloat16", "float16"))
    assert ran(right, tmp_path / "x.npy")["outputs"][0]["mean"] == 1
    with pytest.raises(ReadError, match="does not name"):
        ran(wrong, tmp_path / "x.npy")


def test_a_producers_name_does_not_make_it_another_format(tmp_path):
    model = onnx.load(
        path := nets.write(tmp_path / "m.onnx", "g (float[4] x) => (float[4] y) { y = Neg(x) }")
    )
    model.producer_name = "ORTModule"
    onnx.save(model, path)
    assert ran(path)["refused"] is None


@pytest.mark.parametrize("covered", ['"past + sequence"', "total_sequence"])
@pytest.mark.parametrize("past", [0, 7])
def test_a_given_mask_settles_the_length_of_the_cache(tmp_path, covered, past):
    inputs = f"float[1, sequence] x, float[1, past] cache, float[1, {covered}] mask"
    text = f"g ({inputs}) => (float[1, ?] y) {{ all = Concat<axis=1>(cache, x)  y = Mul(all, mask) }}"
    np.savez(tmp_path / "given.npz", x=np.ones((1, 3)), mask=np.ones((1, past + 3)))
    document = ran(nets.write(tmp_path / "net.onnx", text), tmp_path / "given.npz")
    assert (document["refused"], document["dims"]["past"]) == (None, past)


@pytest.mark.parametrize(("last", "is_noted"), [("Div(a, x)", True), ("Min(a, x)", False)])
def test_an_overflow_that_only_the_whole_run_hides_is_explained(tmp_path, last, is_noted):
    text = f"g (float16[4] x) => (float16[4] y) {{ a = Mul(x, x)  y = {last} }}"
    np.save(tmp_path / "x.npy", np.full(4, 300, np.float16))
    document = ran(nets.write(tmp_path / "net.onnx", text), tmp_path / "x.npy")
    is_hidden = not document["outputs"][0]["infinities"]  # not on a processor that computes in float16
    assert document["first_non_finite"]["op"] == "Mul"
    assert bool(document["notes"]) == (is_noted and is_hidden)
