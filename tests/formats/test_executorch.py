import numpy as np
import pytest

import opscope
from opscope import ReadError
from opscope.structure import Scope
from tests.formats import executorch_samples as samples
from tests.formats.nets import save

WEIGHTS = np.arange(12, dtype=np.float32).reshape(3, 4)


@pytest.fixture
def load(tmp_path):
    return lambda content, name="net.pte": opscope.load(save(content, tmp_path / name))


def totals(model):
    found = model.to_dict()["totals"]
    return found["params"], found["macs"], found["uncounted"], found["unknown_weights"]


def operators(model):
    return [node for node in model._model.nodes if node.kind == "op"]


def test_a_kernel_has_its_operands_settings_and_results_apart(load):
    made = samples.Program()
    x, results = made.tensor(2, 4), [made.tensor(2, 4), made.tensor(2, 1), made.tensor(2, 1)]
    sizes, nothing = made.value(7, {0: np.array([made.integer(4)], np.int64)}), made.value(1, {})
    arguments = x, sizes, nothing, made.constant([1, 2, 3, 4]), made.integer(0)
    made.call(
        "aten::native_layer_norm.out", *arguments, *results, made.value(10, {0: samples.ints(*results)})
    )
    [norm] = operators(load(made.bytes([x], results[:1])))
    assert [value and value.type.shape for value in norm.inputs] == [(2, 4), None, (4,)]
    assert [value.type.shape for value in norm.outputs] == [(2, 4), (2, 1), (2, 1)]
    assert norm.attributes == {"normalized_shape": [4], "eps": 0}


def test_a_reshape_without_an_instruction_reads_the_latest_tensor_in_its_memory(load):
    made = samples.Program()
    x = made.tensor(2, 4, at=0)
    first = made.kernel("relu", x, to=made.tensor(2, 4, at=32))
    made.kernel("tanh", first, to=made.tensor(2, 4, at=0))
    _, tanh, view = operators(load(made.bytes([x], [made.tensor(8, at=0)])))
    assert (view.inputs, view.outputs[0].type.shape) == (tanh.outputs, (8,))


def test_equal_constants_are_not_tied_and_keep_their_axes(load):
    made = samples.Program()
    x = y = made.tensor(3, 4)
    for _ in range(2):
        y = made.kernel("mul", y, made.constant(WEIGHTS, order=(1, 0)), to=made.tensor(3, 4))
    model = load(made.bytes([x], [y]))
    assert totals(model)[0] == 24
    assert model.weight("%1")["first"][:4] == [0, 1, 2, 3]


def test_xnnpack_is_counted_in_place_and_is_a_declared_scope(load):
    model = load(samples.delegated(samples.xnnpack_layer(WEIGHTS)))
    layer, tanh = operators(model)
    assert (layer.op, layer.attributes, layer.outputs) == (
        "XNNFullyConnected",
        {"activation": "relu"},
        tanh.inputs,
    )
    assert totals(model) == (12, 24, 0, 0)
    declared = [each.name for each in model._structure.declared[0].children if isinstance(each, Scope)]
    assert declared == ["XnnpackBackend 0"]


def test_scales_are_applied_and_compared(load):
    def quantized(name, *scales):
        return load(samples.delegated(samples.xnnpack_layer(WEIGHTS.astype(np.int8), scales)), name)

    model = quantized("a", 1, 1, 0.5)
    assert model.to_dict()["totals"]["weight_bytes"] == 12 + 3 * 4
    assert model.weight("%0.1")["quantization"]["real_maximum"] == 7
    assert opscope.diff(model, quantized("b", 1, 1, 0.5)).verdict == "same"
    assert opscope.diff(model, quantized("c", 1, 1, 2)).verdict == "different"


@pytest.mark.parametrize(
    ("backend", "program"),
    [("CoreMLBackend", b"abc"), ("XnnpackBackend", samples.xnnpack_layer(WEIGHTS, tag=200))],
)
def test_a_delegate_that_is_not_read_leaves_the_totals_incomplete(load, backend, program):
    model = load(samples.delegated(program, backend))
    call, tanh = operators(model)
    assert (call.op, len(call.inputs), call.outputs) == (f"delegate::{backend}", 1, tanh.inputs)
    assert totals(model)[2:] == (1, 1)
    assert opscope.diff(model, load(samples.delegated(program + b"!", backend), "b")).verdict == "different"


def test_one_branch_counts_and_every_round_of_a_map(load):
    assert totals(load(samples.branching())) == (32, 32, 0, 0)
    assert totals(load(samples.mapping())) == (16, 5 * 32, 0, 0)


def test_a_jump_of_no_known_form_leaves_the_totals_incomplete(load):
    made = samples.Program()
    x = made.tensor(2, 4)
    made.jump_unless(x, 2)
    y = made.kernel("mm", x, made.constant(np.eye(4)), to=made.tensor(2, 4))
    assert totals(load(made.bytes([x], [y])))[2] == 1


def test_weights_in_a_data_file(load, tmp_path):
    made = samples.Program()
    x = made.tensor(2, 3)
    program = made.bytes([x], [made.kernel("mm", x, made.external("fc.weight", 3, 4), to=made.tensor(2, 4))])
    alone = load(program)
    assert [each.code for each in alone._model.findings] == ["missing-external-data"]
    assert totals(alone)[0] == 12
    data = save(samples.data_file("fc.weight", WEIGHTS), tmp_path / "other.ptd")
    assert load(program).weight("fc.weight")["maximum"] == 11
    for path in (data.rename(tmp_path / "net.ptd"), tmp_path):
        model = opscope.load(path)
        assert (model._model.findings, model.weight("fc.weight")["maximum"]) == ([], 11)


def test_a_slot_that_does_not_exist_is_named(load):
    made = samples.Program()
    x = made.tensor(2)
    with pytest.raises(ReadError, match="names value 7 of 2"):
        load(made.bytes([x], [made.kernel("relu", 7, to=made.tensor(2))]))


@pytest.mark.parametrize("kernel", ["aten::copy_", "llama::update_cache.out"])
def test_what_is_written_to_a_cache_is_not_dead(load, kernel):
    made = samples.Program()
    x, cache, nothing = made.tensor(2, 4, at=0), made.tensor(2, 4, at=64), made.tensor(1, at=128)
    keys = made.kernel("mm", x, made.constant(np.eye(4)), to=made.tensor(2, 4, at=32))
    if kernel == "aten::copy_":
        made.call(kernel, cache, keys, made.false(), cache)
    else:
        made.call(kernel, keys, cache, made.integer(0), nothing, nothing)
    model = load(made.bytes([x], [x]))
    assert (totals(model), model.check()["findings"]) == ((16, 32, 0, 0), [])
