"""Packed matrices count the values that they hold, and give them back."""

import numpy as np
import pytest

import opscope
from opscope.analysis import weight_statistics
from opscope.formats.huggingface import weights
from opscope.loading.opened import open_model
from opscope.pipeline.weights import array, named
from tests.formats import huggingface_samples as samples
from tests.formats.huggingface_samples import (
    FP8,
    LLAMA,
    LLAMA_PARAMS,
    filled,
    folder,
    llama_shapes,
    safetensors,
)


def fp8(module, out, into):
    scales = np.ones((-(-out // 8), -(-into // 8)), np.float32)
    return {f"{module}.weight": np.ones((out, into), FP8), f"{module}.weight_scale_inv": scales}


METHODS = {
    "gptq": lambda module, *shape: samples.gptq(module, *samples.quantized(*shape, 8)),
    "awq": lambda module, *shape: samples.awq(module, *samples.quantized(*shape, 8)),
    "fp8": fp8,
}


def real(path, name):
    with open_model(path) as opened:
        value = named(opened.model, name, "")
        tensor = opened.tensor(value)
        scaling = opened.scaling(value, tensor)
        if scaling is None:
            return array(tensor)
        return np.concatenate(list(weight_statistics.dequantized(tensor, scaling))).reshape(tensor.shape)


@pytest.mark.parametrize("method", METHODS)
def test_it_has_the_parameters_of_its_base_and_its_own_bytes(method, saved):
    tensors = {}
    for name, plain in filled(llama_shapes()).items():
        tensors |= (
            METHODS[method](name.removesuffix(".weight"), *plain.shape) if "proj" in name else {name: plain}
        )
    stated = {"quant_method": method, "bits": 4, "group_size": 8, "weight_block_size": [8, 8]}
    config = LLAMA | {"quantization_config": stated, "dtype": "float16"}
    forms = [
        ("derived", folder(config, tensors)),
        ("derived", folder(config)),
        ("names", safetensors(tensors)),
    ]
    for provenance, content in forms:
        document = opscope.load(saved(content)).to_dict()
        totals = document["totals"]
        assert (document["provenance"], document["findings"]) == (provenance, [])
        assert (totals["params"], totals["unknown_weights"]) == (LLAMA_PARAMS, 0)
        assert (totals["weight_bytes"], totals["constant_bytes"]) == (
            sum(a.nbytes for a in tensors.values()),
            0,
        )


@pytest.mark.parametrize(
    ("kind", "bits"), [("gptq", 2), ("gptq", 4), ("gptq", 8), ("reordered", 4), ("awq", 4)]
)
def test_integer_codes_give_the_matrix_that_was_packed(kind, bits, saved, monkeypatch):
    monkeypatch.setattr(weights, "_SLAB", 20)  # so that it takes several passes
    codes, scales, zeros = samples.quantized(48, 32, 8, bits)
    groups = np.random.default_rng(1).permutation(32) // 8 if kind == "reordered" else np.arange(32) // 8
    packed = (
        samples.awq("a", codes, scales, zeros)
        if kind == "awq"
        else samples.gptq("a", codes, scales, zeros, bits, groups)
    )
    expected = (codes - zeros[groups]) * scales[groups].astype(np.float32)
    assert np.array_equal(real(saved(safetensors(packed)), "a.qweight"), expected.T)


def test_float8_is_scaled_by_blocks_of_which_the_last_may_be_short(saved):
    scales = np.array([[1, 2], [3, 4]], np.float32)
    path = saved(safetensors({"a.weight": np.full((130, 192), 0.5, FP8), "a.weight_scale_inv": scales}))
    assert np.array_equal(real(path, "a.weight"), np.kron(scales, np.full((128, 128), 0.5))[:130, :192])


def test_mxfp4_experts_are_counted_and_decoded(saved):
    config = {
        "model_type": "gpt_oss",
        "vocab_size": 8,
        "hidden_size": 32,
        "intermediate_size": 64,
        "dtype": "float16",
    }
    config |= {
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
        "num_key_value_heads": 1,
        "num_local_experts": 4,
    }
    with open_model(saved(folder(config))) as plain:
        stored = (node.outputs[0] for node in plain.model.nodes if node.kind == "weight")
        tensors = filled({value.name: value.type.shape for value in stored if not value.data.is_implied})
    params = sum(each.size for each in tensors.values())
    for name in [name for name in tensors if name.endswith("_proj")]:
        count, into, out = tensors.pop(name).shape
        tensors[f"{name}_blocks"] = np.full((count, out, into // 32, 16), 0xF3, np.uint8)  # 1.5, then -6
        tensors[f"{name}_scales"] = np.tile(np.arange(126, 126 + into // 32, dtype=np.uint8), (count, out, 1))
    config |= {"quantization_config": {"quant_method": "mxfp4"}}
    for content in (folder(config), folder(config, tensors)):
        document = opscope.load(path := saved(content)).to_dict()
        assert (document["provenance"], document["findings"], document["totals"]["params"]) == (
            "derived",
            [],
            params,
        )
        assert document["totals"]["weight_bytes"] == sum(each.nbytes for each in tensors.values())
    row = real(path, "model.layers.0.mlp.experts.down_proj_blocks")[3, 7]
    assert row.tolist() == [0.75, -3] * 16 + [1.5, -6] * 16


def test_a_packing_that_is_not_read_marks_the_totals(saved):
    tensors = {"a.weight": np.zeros((32, 1), np.uint8), "a.weight.absmax": np.ones(1, np.float32)}
    config = LLAMA | {"quantization_config": {"quant_method": "bitsandbytes"}}
    totals = opscope.load(saved(folder(config, tensors))).summary()["totals"]
    assert (totals["params"], totals["weight_bytes"], totals["unknown_weights"]) == (32, 36, 1)
