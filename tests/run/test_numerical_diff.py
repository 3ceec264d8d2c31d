import numpy as np
import onnx
import pytest
from onnxruntime import quantization

from opscope.running import stepping
from tests.run import nets, planting


def diff(tmp_path, a, b, outputs="float[] y", **options):
    weights = {"w": np.linspace(1, 2, 16), "v": np.linspace(1, 2.2, 16), "ratio": 0.5, "on": np.array(True)}
    paths = [
        nets.write(tmp_path / f"{side}.onnx", f"g (float[16, 16] x) => ({outputs}) {{ {body} }}", **weights)
        for side, body in (("a", a), ("b", b))
    ]
    return planting.compare(*paths, tmp_path, **options)


def blamed(run):
    return [each["op"] for each in run["culprits"]]


def test_a_planted_fault_ranks_first(encoder, tmp_path, monkeypatch):
    monkeypatch.setattr(stepping, "PIECE_BYTES", 2**15)
    outcomes = [each for each in planting.trials(encoder, tmp_path, 4) if each.moves_output]
    assert {each.kind for each in outcomes} == {"weight", "axis", "epsilon", "operands"}
    assert [each for each in outcomes if not (each.ranks_first and each.culprits == 1)] == []


@pytest.mark.parametrize("net", [nets.encoder, nets.convolutions])
def test_an_optimised_copy_has_no_culprit_but_a_fault_in_it_is_found(net, tmp_path):
    path = net(tmp_path / "a.onnx")
    for other in (path, planting.optimised(path, tmp_path / "b.onnx")):
        run = planting.compare(path, other, tmp_path)
        assert (run["verdict"], run["culprits"]) == ("same", [])
        assert max(step["added_error"] for step in run["steps"]) < 1e-5
    faulty = onnx.load(path)
    at, slot = [place for place in planting.places(faulty, "weight") if place[1] == 1][-2]
    planting.plant(faulty, "weight", at, slot)
    onnx.save(planting.strip(faulty), tmp_path / "c.onnx")
    run = planting.compare(path, planting.optimised(tmp_path / "c.onnx", tmp_path / "d.onnx"), tmp_path)
    [culprit] = run["culprits"]
    assert f"o{at}" in culprit["ids_a"]


@pytest.mark.parametrize("form", ["QDQ", "QOperator"])
def test_a_bad_scale_stands_out_among_the_errors_of_quantization(form, tmp_path):
    class Samples(quantization.CalibrationDataReader):
        left = iter(np.random.default_rng(0).normal(size=(8, 1, 16, 8, 8)).astype(np.float32))

        def get_next(self):
            return next(({"x": x} for x in self.left), None)

    path, good = nets.convolutions(tmp_path / "a.onnx"), tmp_path / "b.onnx"
    quantization.quantize_static(path, good, Samples(), quantization.QuantFormat[form])
    run = planting.compare(path, good, tmp_path, rtol=0.2)
    assert run["verdict"] == "same"
    assert run["a"]["paired"] >= 5
    model = onnx.load(good)
    scale = next(each for each in model.graph.initializer if each.name == "w1_scale")
    scale.CopyFrom(
        onnx.numpy_helper.from_array(np.asarray(onnx.numpy_helper.to_array(scale) / 2), scale.name)
    )
    onnx.save(planting.strip(model), good)
    assert planting.compare(path, good, tmp_path)["culprits"][0]["id_a"] == "o3"


def test_each_of_two_faults_is_named_and_nothing_after_them(tmp_path):
    run = diff(
        tmp_path,
        "a = Mul(x, w)  b = Tanh(a)  c = Softmax<axis=1>(b)  y = Neg(c)",
        "a = Mul(x, v)  b = Tanh(a)  c = Softmax<axis=0>(b)  y = Neg(c)",
    )
    assert blamed(run) == ["Softmax", "Mul"]
    assert [step["added_error"] > 0 for step in run["steps"]] == [True, False, True, False]
    assert all(step["accumulated_error"] > 0 for step in run["steps"])


def test_an_operator_that_was_left_out_is_named_in_the_first_model(tmp_path):
    run = diff(tmp_path, "a = Neg(x)  b = Relu(a)  y = Mul(b, w)", "a = Neg(x)  y = Mul(a, w)")
    assert [each["id_a"] for each in run["culprits"]] == ["o1"]


def test_a_tensor_that_is_only_held_otherwise_is_no_fault(tmp_path):
    a = "a = Mul(x, w)  b = Tanh(a)  c = Sin(b)  y = Mul(c, w)"
    b = "a = Mul(x, w)  t = Transpose(a)  b = Tanh(t)  c = Sin(b)  u = Transpose(c)  y = Mul(u, v)"
    assert [each["id_b"] for each in diff(tmp_path, a, b)["culprits"]] == ["o5"]


def test_a_fault_that_gives_a_later_operators_values_stays_where_it_is(tmp_path):
    rest = "p, q = Split<num_outputs=2>(c)  d = Concat<axis=0>(q, p)  y = Mul(d, w)"
    a, b = (f"s = Sin(x)  k = Cos(x)  c = Concat<axis=0>({order})  {rest}" for order in ("s, k", "k, s"))
    assert [each["id_b"] for each in diff(tmp_path, a, b)["culprits"]] == ["o2"]


def test_what_shows_nothing_is_never_the_same(tmp_path):
    lost = "a = Sqrt(x)  y = Neg(a)"
    assert diff(tmp_path, lost, lost)["verdict"] == "unknown"
    a = nets.write(
        tmp_path / "c.onnx", "g (float[4] x) => (float[4] p, float[4] q) { p = Neg(x) q = Neg(x) }"
    )
    b = nets.write(tmp_path / "d.onnx", "g (float[4] x) => (float[4] r) { r = Neg(x) }")
    assert planting.compare(a, b, tmp_path)["verdict"] == "unknown"


@pytest.mark.parametrize("chance", ["r = RandomNormalLike(x)", "r = Dropout(x, ratio, on)"])
def test_a_random_operator_is_not_blamed_and_hides_no_fault(tmp_path, chance):
    a, b = (f"{chance}  s = Add(r, x)  y = Mul(s, {weight})" for weight in "wv")
    itself, edited = diff(tmp_path, a, a), diff(tmp_path, a, b)
    assert (itself["verdict"], blamed(itself)) == ("unknown", [])
    assert (edited["verdict"], blamed(edited)) == ("different", ["Mul"])


def test_tolerances_decide_the_verdict(tmp_path):
    a, b = "y = Mul(x, w)", "y = Mul(x, v)"
    verdicts = [diff(tmp_path, a, b, **each)["verdict"] for each in ({}, {"rtol": 0.2}, {"atol": 5.0})]
    assert verdicts == ["different", "same", "same"]


def test_a_second_model_that_is_refused_differs(tmp_path):
    run = diff(tmp_path, "a = Neg(x)  y = Relu(a)", "a = Neg(x)  y = vendor.Magic(a)")
    assert (run["verdict"], run["refused"]["model"], run["refused"]["id"]) == ("different", "b", "o1")


def test_an_overflow_of_float16_is_blamed_where_it_happens(tmp_path):
    wide = "a = Mul(x, w)  b = Exp(a)  c = Exp(b)  y = Log(c)"
    narrow = "a = Mul(x, w)  b = Exp(a)  h = Cast<to=10>(b)  c = Exp(h)  d = Log(c)  y = Cast<to=1>(d)"
    np.save(tmp_path / "x.npy", np.full((16, 16), 1.5))
    inputs = planting.messages.Inputs([planting.messages.InputFile("x.npy", bytes(tmp_path / "x.npy"))])
    first, *others = diff(tmp_path, wide, narrow, inputs=inputs)["culprits"]
    assert (first["id_b"], first["fault"]) == ("o3", "non-finite")
    assert not any(each["fault"] for each in others)


def test_outputs_of_nothing_but_negative_infinity_show_nothing(tmp_path):
    lost = "a = Sub(x, x)  y = Log(a)"
    assert diff(tmp_path, lost, lost)["verdict"] == "unknown"
    masked = "a = Relu(x)  y = Log(a)"
    assert diff(tmp_path, masked, masked)["verdict"] == "same"


def test_models_that_were_fed_other_values_are_not_said_to_differ(tmp_path):
    a = nets.write(tmp_path / "a.onnx", "g (float[4] x, float[4] spare) => (float[4] y) { y = Neg(x) }")
    b = nets.write(tmp_path / "b.onnx", "g (float[4] data) => (float[4] y) { y = Neg(data) }")
    run = planting.compare(a, b, tmp_path)
    assert (run["verdict"], run["culprits"]) == ("unknown", [])


def test_another_dtype_and_inputs_paired_by_order_are_noted(tmp_path):
    a = nets.write(tmp_path / "a.onnx", "g (float[4] x) => (float[4] y) { y = Sign(x) }")
    b = nets.write(tmp_path / "b.onnx", "g (float[4] z) => (int64[4] y) { s = Sign(z)  y = Cast<to=7>(s) }")
    by_order, dtype = planting.compare(a, b, tmp_path)["notes"]
    assert "by their order" in by_order
    assert "from float32 to int64" in dtype
