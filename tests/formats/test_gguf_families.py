"""Each architecture as a Hugging Face folder, and as the GGUF file that llama.cpp's converter makes of it.

Names come from the `gguf` package's own table, and the reordering is done here with NumPy.
"""

import json
import re

import gguf
import numpy as np
import pytest

import opscope
from opscope import loading
from tests.formats import gguf_samples, huggingface_samples
from tests.formats.nets import save

DIMS = {"batch": 2, "sequence": 12, "source": 5}
HEADS, LAYERS = 4, 2
SIZES = {"vocab_size": 40, "hidden_size": 32, "intermediate_size": 48, "num_hidden_layers": LAYERS}
ENCODER = SIZES | {"num_attention_heads": HEADS, "max_position_embeddings": 64, "dtype": "float16"}
DECODER = ENCODER | {"num_key_value_heads": 2}
KEYS = {
    "block_count": LAYERS,
    "context_length": 64,
    "embedding_length": 32,
    "feed_forward_length": 48,
    "attention.head_count": HEADS,
}
PLAIN = KEYS | {"attention.layer_norm_epsilon": 1e-5}
GROUPED = KEYS | {"attention.head_count_kv": 2, "attention.layer_norm_rms_epsilon": 1e-6}
WIDE, WIDE_KEYS = DECODER | {"head_dim": 16}, GROUPED | {"attention.key_length": 16}
WINDOWED, WINDOWED_KEYS = WIDE | {"sliding_window": 4}, WIDE_KEYS | {"attention.sliding_window": 4}
EXPERT_KEYS = {"expert_count": 4, "expert_used_count": 2}
NARROW = {"num_experts": 4, "num_experts_per_tok": 2, "moe_intermediate_size": 8}
LOCAL = {"num_local_experts": 4, "num_experts_per_tok": 2}
T5 = {
    "vocab_size": 40,
    "d_model": 32,
    "d_ff": 48,
    "d_kv": 4,
    "num_heads": HEADS,
    "num_layers": LAYERS,
    "dtype": "float16",
}
T5_KEYS = KEYS | {
    "attention.key_length": 4,
    "attention.relative_buckets_count": 32,
    "attention.layer_norm_rms_epsilon": 1e-6,
}
LATENT = {
    "kv_lora_rank": 8,
    "q_lora_rank": 12,
    "qk_rope_head_dim": 4,
    "qk_nope_head_dim": 6,
    "v_head_dim": 10,
}
LATENT_KEYS = {
    "attention.kv_lora_rank": 8,
    "attention.q_lora_rank": 12,
    "attention.key_length_mla": 10,
    "attention.value_length_mla": 10,
    "rope.dimension_count": 4,
    "leading_dense_block_count": 1,
    "expert_feed_forward_length": 8,
    "expert_shared_count": 1,
    "expert_gating_func": 2,
}
ROUTED = {
    "n_routed_experts": 4,
    "num_experts_per_tok": 2,
    "moe_intermediate_size": 8,
    "n_group": 1,
    "topk_group": 1,
}
# The family, its configuration, the architecture and its keys.
CASES = [
    ("llama", DECODER | {"attention_bias": True}, "llama", GROUPED),
    ("mixtral", DECODER | LOCAL, "llama", GROUPED | EXPERT_KEYS),
    ("qwen2", DECODER | {"tie_word_embeddings": True}, "qwen2", GROUPED),
    (
        "qwen2_moe",
        DECODER | NARROW | {"shared_expert_intermediate_size": 16},
        "qwen2moe",
        GROUPED | EXPERT_KEYS,
    ),
    ("qwen3", WIDE, "qwen3", WIDE_KEYS),
    ("qwen3_moe", DECODER | NARROW, "qwen3moe", GROUPED | EXPERT_KEYS),
    ("gemma", WIDE, "gemma", WIDE_KEYS),
    ("gemma2", WINDOWED, "gemma2", WINDOWED_KEYS),
    ("gemma3_text", WINDOWED, "gemma3", WINDOWED_KEYS),
    ("phi3", DECODER | {"partial_rotary_factor": 0.75}, "phi3", GROUPED | {"rope.dimension_count": 6}),
    (
        "deepseek_v3",
        ENCODER | LATENT | ROUTED | {"first_k_dense_replace": 1},
        "deepseek2",
        GROUPED | EXPERT_KEYS | LATENT_KEYS,
    ),
    ("gpt_oss", WINDOWED | LOCAL, "gpt-oss", WINDOWED_KEYS | EXPERT_KEYS),
    (
        "gpt2",
        {
            "vocab_size": 40,
            "n_embd": 32,
            "n_inner": 48,
            "n_layer": LAYERS,
            "n_head": HEADS,
            "n_positions": 64,
            "dtype": "float16",
        },
        "gpt2",
        PLAIN,
    ),
    ("gpt_neox", ENCODER, "gptneox", PLAIN | {"rope.dimension_count": 2, "use_parallel_residual": True}),
    ("bert", ENCODER, "bert", PLAIN),
    ("t5", T5, "t5", T5_KEYS),
    (
        "t5",
        T5 | {"feed_forward_proj": "gated-gelu", "architectures": ["T5EncoderModel"]},
        "t5encoder",
        T5_KEYS,
    ),
]


def published(config, tmp_path):
    """Random tensors, under the names that the family's checkpoints have."""
    model = loading.read(save(json.dumps(config), tmp_path / "alone.json"))
    values = (node.outputs[0] for node in model.nodes if node.kind == "weight")
    shapes = {
        value.name: value.type.shape
        for value in values
        if not (value.data.is_implied or "pooler" in value.name)
    }
    tensors = {}
    for name, array in gguf_samples.random(shapes).items():
        name = name.replace("encoder.embed_tokens", "shared")
        if config["model_type"] == "mixtral":
            name = name.replace(".mlp.", ".block_sparse_moe.")
            name = name.replace("gate_proj", "w1").replace("down_proj", "w2").replace("up_proj", "w3")
        if ".experts." in name and name.endswith(".weight"):
            tensors |= {name.replace(".experts.", f".experts.{at}."): each for at, each in enumerate(array)}
        else:
            tensors[name] = array
    return tensors


def reordered(architecture, name, array):
    if architecture == "llama" and re.search("[qk]_proj", name):
        array = array.reshape(-1, 2, 4, *array.shape[1:]).swapaxes(1, 2).reshape(array.shape)
    if architecture.startswith("gemma") and name.endswith("norm.weight"):
        array = array + 1
    if architecture == "gpt2" and ".c_" in name:
        array = array.T
    if "query_key_value" in name:
        array = array.reshape(HEADS, 3, -1).swapaxes(0, 1).reshape(array.shape)
    if "kv_b_proj" in name:
        keys, values = np.split(array.reshape(HEADS, -1, 8), [6], axis=1)
        return {name.replace("kv_b", "k_b"): keys.swapaxes(1, 2), name.replace("kv_b", "v_b"): values}
    if found := re.fullmatch(r"(.*\.experts\.)(gate_up|down)_proj(_bias)?", name):
        array, role = (array, "bias") if found[3] else (array.swapaxes(1, 2), "weight")
        halves = {"gate": array[:, ::2], "up": array[:, 1::2]} if found[2] == "gate_up" else {"down": array}
        return {f"{found[1]}{half}_proj.{role}": part for half, part in halves.items()}
    return {name.replace("sinks", "sinks.weight").replace("correction_bias", "correction.bias"): array}


def converted(architecture, keys, tensors):
    kind = next(kind for kind, name in gguf.MODEL_ARCH_NAMES.items() if name == architecture)
    names, stacks = gguf.get_tensor_name_map(kind, LAYERS), {}
    for name, array in tensors.items():
        for part, values in reordered(architecture, name, array).items():
            general = re.sub(r"\.experts\.\d+", ".experts", part)
            if "block_sparse_moe.experts" in general:
                general = general.replace("block_sparse_moe", "feed_forward").removeprefix("model.")
            stacks.setdefault(names.get_name(general, try_suffixes=(".weight", ".bias")), []).append(values)
    stored = {name: np.stack(arrays) if arrays[1:] else arrays[0] for name, arrays in stacks.items()}
    prefixed = {f"{architecture}.{key}": value for key, value in keys.items()}
    return gguf_samples.gguf({"general.architecture": architecture} | prefixed, stored)


@pytest.mark.parametrize(("family", "config", "architecture", "keys"), CASES, ids=[case[0] for case in CASES])
def test_a_converted_model_has_the_costs_and_the_weights_of_its_source(
    family, config, architecture, keys, tmp_path
):
    config = config | {"model_type": family}
    tensors = published(config, tmp_path)
    source = opscope.load(save(huggingface_samples.folder(config, tensors), tmp_path / "source"), DIMS)
    scaled = {name: array * np.float32(1.25) for name, array in tensors.items()}
    model = opscope.load(save(converted(architecture, keys, scaled), tmp_path / "model.gguf"), DIMS)

    def figures(summary):
        totals = summary["totals"]
        return (
            totals["params"],
            totals["macs"],
            totals["uncounted"],
            summary["memory"]["kv_cache_bytes"],
            summary["outputs"],
        )

    assert model.summary()["provenance"] == "derived", model.summary()["provenance_reason"]
    assert figures(model.summary()) == figures(source.summary())
    assert model.check()["findings"] == []
    for pair, share in (((source, model), 0.25), ((model, source), 0.2)):
        weights = opscope.diff(*pair).to_dict()["drift"]["weights"]
        assert [each["relative"] for each in weights] == [pytest.approx(share, rel=1e-4)] * len(weights)


def test_packed_experts_are_compared_with_packed_ones(tmp_path):
    """gpt-oss is published in MXFP4, with its matrices turned. Square ones would pair wrongly unnoticed."""
    config = WINDOWED | LOCAL | {"model_type": "gpt_oss", "intermediate_size": 32}
    tensors, packed = published(config, tmp_path), {}
    levels = np.array([0, 0.5, 1, 1.5, 2, 3, 4, 6], np.float32)
    for name in [name for name in tensors if re.search(r"experts\.\w+_proj$", name)]:
        codes = np.random.default_rng(0).integers(8, size=tensors[name].swapaxes(1, 2).shape, dtype=np.uint8)
        tensors[name] = levels[codes].swapaxes(1, 2)
        packed[f"{name}_blocks"] = (codes[..., ::2] | codes[..., 1::2] << 4)[:, :, None]
        packed[f"{name}_scales"] = np.full((*codes.shape[:2], 1), 127, np.uint8)
    stored = {name: array for name, array in tensors.items() if f"{name}_blocks" not in packed} | packed
    source = save(
        huggingface_samples.folder(config | {"quantization_config": {"quant_method": "mxfp4"}}, stored),
        tmp_path / "source",
    )
    keys = WINDOWED_KEYS | EXPERT_KEYS | {"feed_forward_length": 32}
    model = save(converted("gpt-oss", keys, tensors), tmp_path / "model.gguf")
    for pair in ((source, model), (model, source)):
        drift = opscope.diff(*map(opscope.load, pair)).to_dict()["drift"]
        assert (drift["relative"], drift["unmeasured"]) == (0, 0)


@pytest.mark.parametrize(
    ("keys", "tensors", "reason"),
    [
        ({"general.architecture": "mamba"}, {}, 'the architecture "mamba" is not known'),
        ({"general.type": "adapter"}, {}, "only goes with a model"),
        ({"llama.logit_scale": 0.5}, {}, 'the key "llama.logit_scale" is not understood'),
        ({"llama.feed_forward_length": [64, 32]}, {}, "differs from layer to layer"),
        ({"llama.attention.head_count": "four"}, {}, "is not a whole number"),
        ({"llama.block_count": 3}, {}, "which is not stored"),
        ({}, {"blk.0.attn_gate.weight": np.ones(4, np.float32)}, "no place in the architecture"),
        ({}, {"output.weight": np.ones((5, 32), np.float32)}, '"output.weight" has the shape [5, 32]'),
    ],
)
def test_no_graph_is_invented(keys, tensors, reason, tmp_path):
    usual_keys, usual = gguf_samples.llama()
    summary = opscope.load(
        save(gguf_samples.gguf(usual_keys | keys, usual | tensors), tmp_path / "model.gguf")
    ).summary()
    assert summary["provenance"] == "names" and reason in summary["provenance_reason"]
    assert summary["totals"]["params"] == sum(array.size for array in (usual | tensors).values())
