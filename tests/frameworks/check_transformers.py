"""Each family against transformers: the values that its graph computes, and its counts at full width."""

import json

import numpy as np
import pytest
import torch
import transformers
from safetensors.torch import save_file
from torch.utils.flop_counter import FlopCounterMode
from transformers.integrations.mxfp4 import convert_moe_packed_tensors

import opscope
from opscope.checkpoints.families import FAMILIES
from opscope.loading.opened import open_model
from opscope.pipeline import weights
from tests.frameworks.derived_runner import run

BATCH, SEQUENCE, SOURCE = 2, 11, 7
DIMS = {"batch": BATCH, "sequence": SEQUENCE, "source": SOURCE}
ENCODER = {"hidden_size": 32, "intermediate_size": 44, "num_hidden_layers": 2, "num_attention_heads": 4}
TEXT = ENCODER | {"vocab_size": 50, "pad_token_id": 1, "bos_token_id": 0, "eos_token_id": 49}
DECODER = TEXT | {"num_key_value_heads": 2}
IMAGES = ENCODER | {"image_size": 16, "patch_size": 4}
EXPERTS = {"num_experts": 6, "num_experts_per_tok": 3, "moe_intermediate_size": 12}
WINDOWS = {"use_sliding_window": True, "sliding_window": 5, "max_window_layers": 1}
GEMMA = DECODER | {"head_dim": 16, "sliding_window": 4, "query_pre_attn_scalar": 24}
T5 = {
    "vocab_size": 50,
    "d_model": 24,
    "d_kv": 8,
    "d_ff": 36,
    "num_layers": 2,
    "num_decoder_layers": 3,
    "num_heads": 2,
}
T5 |= {"relative_attention_num_buckets": 8, "relative_attention_max_distance": 9}
SIDES = {"vocab_size": 50, "d_model": 24, "encoder_layers": 2, "decoder_layers": 3, "pad_token_id": 1}
SIDES |= {
    "encoder_attention_heads": 2,
    "decoder_attention_heads": 3,
    "encoder_ffn_dim": 28,
    "decoder_ffn_dim": 36,
}
SIDES |= {"eos_token_id": 49}


def rope(kind, **settings):
    stretch = {"rope_type": kind, "rope_theta": 500.0, "factor": 4.0, "original_max_position_embeddings": 8}
    return {"rope_parameters": stretch | settings, "max_position_embeddings": 32}


TINY = {
    "llama": DECODER
    | {"attention_bias": True, "mlp_bias": True}
    | rope("llama3", low_freq_factor=1.0, high_freq_factor=4.0),
    "mistral": DECODER | {"sliding_window": 4, "head_dim": 12, "tie_word_embeddings": True},
    "mixtral": DECODER | {"num_local_experts": 5, "num_experts_per_tok": 3},
    "qwen2": DECODER | WINDOWS,
    "qwen2_moe": DECODER
    | EXPERTS
    | WINDOWS
    | {"shared_expert_intermediate_size": 20, "mlp_only_layers": [0]},
    "qwen3": DECODER | {"head_dim": 6} | rope("yarn"),
    "qwen3_moe": DECODER | EXPERTS | {"norm_topk_prob": True, "decoder_sparse_step": 2},
    "qwen3_next": DECODER
    | EXPERTS
    | {"head_dim": 16, "shared_expert_intermediate_size": 20, "full_attention_interval": 2}
    | {
        "linear_key_head_dim": 8,
        "linear_value_head_dim": 6,
        "linear_num_key_heads": 2,
        "linear_num_value_heads": 4,
    },
    "gemma": DECODER | {"head_dim": 16},
    "gemma2": GEMMA | {"attn_logit_softcapping": 0.5, "final_logit_softcapping": 2.0},
    "gemma3_text": GEMMA
    | {"sliding_window_pattern": 2, "rope_scaling": {"rope_type": "linear", "factor": 8.0}},
    "gemma3": {
        "text_config": GEMMA | {"sliding_window_pattern": 2},
        "vision_config": IMAGES | {"vision_use_head": False},
        "mm_tokens_per_image": 4,
        "image_token_index": 48,
    },
    "phi3": DECODER
    | {"sliding_window": 6, "original_max_position_embeddings": 8}
    | rope("longrope", partial_rotary_factor=0.5, short_factor=[1.0, 2.0], long_factor=[3.0, 5.0]),
    "deepseek_v3": TEXT
    | {"num_key_value_heads": 4, "q_lora_rank": 10, "kv_lora_rank": 14, "first_k_dense_replace": 1}
    | {"qk_rope_head_dim": 4, "qk_nope_head_dim": 6, "v_head_dim": 5, "moe_intermediate_size": 12}
    | {"n_routed_experts": 12, "n_group": 4, "topk_group": 2, "num_experts_per_tok": 3, "n_shared_experts": 2}
    | rope("yarn", mscale=1.0, mscale_all_dim=1.0),
    "gpt_oss": DECODER | {"head_dim": 16, "sliding_window": 4, "num_local_experts": 5, "swiglu_limit": 1.0},
    "gpt2": {
        "vocab_size": 50,
        "n_embd": 24,
        "n_layer": 2,
        "n_head": 3,
        "scale_attn_by_inverse_layer_idx": True,
    }
    | {"pad_token_id": 1},
    "gpt_neox": TEXT | {"rotary_pct": 0.5},
    **dict.fromkeys(("bert", "roberta", "xlm-roberta", "camembert", "mpnet"), TEXT),
    "electra": TEXT | {"embedding_size": 12},
    "distilbert": {"vocab_size": 50, "dim": 24, "n_layers": 2, "n_heads": 3, "hidden_dim": 36},
    "vit": IMAGES | {"qkv_bias": False},
    "clip": {"text_config": TEXT, "vision_config": IMAGES, "projection_dim": 10},
    "clip_text_model": TEXT,
    "clip_vision_model": IMAGES,
    "t5": T5,
    "mt5": T5,
    "bart": SIDES | {"scale_embedding": True},
    "mbart": SIDES,
    "whisper": SIDES
    | {"num_mel_bins": 5, "max_source_positions": 9, "bos_token_id": 0, "decoder_start_token_id": 0},
}
CLASSES = [
    (family, name) for family in FAMILIES for name in FAMILIES[family].classes if hasattr(transformers, name)
]


def configured(family, settings):
    config = transformers.AutoConfig.for_model(family, **json.loads(json.dumps(settings)))
    config._attn_implementation = "eager"
    return config


def loaded(path):
    symbols = opscope.load(path).summary()["symbols"]
    return opscope.load(path, {name: DIMS[name] for name in symbols})


def feeds_of(summary):
    random, feeds = np.random.default_rng(0), {}
    for given in summary["inputs"]:
        name, shape = given["tensor"], given["shape"]
        if name.endswith("input_ids"):
            feeds[name] = random.integers(2, 48, shape)
            feeds[name][:, -1] = 49
        else:
            feeds[name] = (
                np.zeros(shape, np.int64) if name.endswith("_ids") else random.normal(size=shape).astype("f")
            )
    return feeds


def counted(model, feeds, device="cpu"):
    given = {name: torch.tensor(array, device=device) for name, array in feeds.items()}
    with torch.no_grad(), FlopCounterMode(display=False) as counter:
        return model(**given), counter.get_total_flops() // 2


def cache_bytes(cache):
    if cache is None:
        return 0
    if hasattr(cache, "cross_attention_cache"):
        return cache_bytes(cache.self_attention_cache) + cache_bytes(cache.cross_attention_cache)
    held = (getattr(layer, part, None) for layer in cache.layers for part in ("keys", "values"))
    return sum(tensor.numel() * tensor.element_size() for tensor in held if tensor is not None)


@pytest.mark.parametrize(("family", "name"), CLASSES, ids=[name for _, name in CLASSES])
def test_the_graph_computes_what_transformers_does(family, name, tmp_path):
    torch.manual_seed(0)
    config = configured(family, TINY[family])
    config._experts_implementation = "eager"
    model = getattr(transformers, name)(config).eval().requires_grad_(False)
    with torch.no_grad():  # biases and norms start at values that would hide a mistake
        buffers = (tensor for key, tensor in model.named_buffers() if key.endswith("_bias"))
        for tensor in (*model.parameters(), *buffers):
            tensor.add_(0.2 * torch.randn_like(tensor))
    model.save_pretrained(tmp_path)
    opened = loaded(tmp_path)
    summary = opened.summary()
    assert summary["provenance"] == "derived", summary["provenance_reason"]
    assert [each for each in opened.to_dict()["findings"] if each["severity"] != "info"] == []

    feeds = feeds_of(summary)
    if family == "gemma3":
        feeds["input_ids"][:, 2:6] = 48
    expected, macs = counted(model, feeds)
    results = run(tmp_path, feeds)
    compared = [key for key in results if not key.startswith(("present", "recurrent"))]
    for key in compared:
        truth = expected["prediction_logits" if key == "logits" and name == "BertForPreTraining" else key]
        np.testing.assert_allclose(results[key], truth.numpy(), rtol=1e-3, atol=2e-4, err_msg=key)
    assert compared
    assert {each["tensor"]: each["shape"] for each in summary["outputs"]} == {
        key: list(array.shape) for key, array in results.items()
    }
    assert summary["totals"]["params"] == sum(tensor.numel() for tensor in model.parameters())
    if family != "qwen3_next":  # whose recurrence transformers works out in chunks, with other products
        assert summary["totals"]["macs"] == macs
    cache = expected.get("past_key_values", expected.get("cache"))
    keeps_none = "BartForSequence" in name  # it never generates
    assert summary["memory"]["kv_cache_bytes"] == (0 if keeps_none else cache_bytes(cache))


@pytest.mark.parametrize("family", FAMILIES)
def test_a_configuration_that_states_nothing_has_the_counts_of_the_defaults(family, tmp_path):
    name = next(iter(FAMILIES[family].classes))
    stated = (
        {"vision_config": {"vision_use_head": False}, "mm_tokens_per_image": 49} if family == "gemma3" else {}
    )
    (tmp_path / "config.json").write_text(
        json.dumps({"model_type": family, "architectures": [name], **stated})
    )
    summary = loaded(tmp_path).summary()
    config = configured(family, stated)
    config._experts_implementation = "batched_mm"
    with torch.device("meta"):
        model = getattr(transformers, name)(config).eval().requires_grad_(False)
    assert summary["totals"]["params"] == sum(tensor.numel() for tensor in model.parameters())
    if family not in ("qwen3_next", "gemma3"):  # the latter counts its image tokens, which needs values
        assert summary["totals"]["macs"] == counted(model, feeds_of(summary), "meta")[1]


@pytest.mark.parametrize("shards", [1, 3])
def test_pickled_weights_give_the_same_graph_and_count_a_tied_matrix_once(shards, tmp_path):
    model = (
        transformers.MistralForCausalLM(configured("mistral", TINY["mistral"])).eval().requires_grad_(False)
    )
    model.config.save_pretrained(tmp_path)
    state = model.state_dict()
    state["model.layers.0.mlp.up_proj.weight"] = state["model.layers.0.mlp.up_proj.weight"].T.contiguous().T
    files = (
        [f"pytorch_model-0000{at + 1}-of-00003.bin" for at in range(shards)]
        if shards > 1
        else ["pytorch_model.bin"]
    )
    homes = {name: files[at % shards] for at, name in enumerate(state)}
    for file in files:
        torch.save({name: state[name] for name in state if homes[name] == file}, tmp_path / file)
    if shards > 1:
        (tmp_path / "pytorch_model.bin.index.json").write_text(json.dumps({"weight_map": homes}))
    summary = loaded(tmp_path).summary()
    assert summary["totals"]["params"] == sum(tensor.numel() for tensor in model.parameters())
    feeds = feeds_of(summary)
    np.testing.assert_allclose(run(tmp_path, feeds)["logits"], counted(model, feeds)[0].logits, atol=1e-5)


def test_mxfp4_values_are_those_that_transformers_decodes(tmp_path):
    blocks = torch.randint(0, 256, (3, 5, 2, 16), dtype=torch.uint8)
    scales = torch.randint(120, 134, (3, 5, 2), dtype=torch.uint8)
    save_file({"a_blocks": blocks, "a_scales": scales}, tmp_path / "packed")
    with open_model(tmp_path / "packed") as opened:
        values = weights.array(opened.tensor(opened.model.nodes[0].outputs[0]))
    assert np.array_equal(values, convert_moe_packed_tensors(blocks, scales).float().transpose(1, 2))
