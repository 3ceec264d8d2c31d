"""When a graph is derived, and what it counts. tests/frameworks has the comparison with transformers."""

import json

import numpy as np
import pytest

import opscope
from opscope import loading, structure
from opscope.checkpoints.families import FAMILIES
from opscope.ir import ReadError
from tests.formats.huggingface_samples import LLAMA, LLAMA_PARAMS, filled, folder, llama_shapes
from tests.structure.trees import scopes

TENSORS = filled(llama_shapes())
TABLE, HEAD = "model.embed_tokens.weight", "lm_head.weight"
DIMS = {"batch": 2, "sequence": 5}
MIXTRAL = LLAMA | {"model_type": "mixtral", "architectures": ["MixtralForCausalLM"], "num_local_experts": 5}


def without(name):
    return {other: array for other, array in TENSORS.items() if other != name}


def test_a_checkpoint_has_the_costs_of_its_graph(saved):
    summary = opscope.load(saved(folder(LLAMA, TENSORS)), DIMS).summary()
    matrices = LLAMA_PARAMS - 40 * 16 - 7 * 16
    assert (summary["provenance"], summary["totals"]["params"]) == ("derived", LLAMA_PARAMS)
    assert summary["totals"]["macs"] == 2 * 5 * (matrices + 3 * 2 * 5 * 16)
    assert summary["memory"]["kv_cache_bytes"] == 3 * 2 * (2 * 5 * 8) * 2
    assert (summary["totals"]["weight_bytes"], summary["totals"]["constant_bytes"]) == (2 * LLAMA_PARAMS, 0)
    assert "active_params" not in summary["totals"]


def test_windowed_layers_are_called_so_and_trim_their_cache_inside_attention(saved):
    kinds = ["sliding_attention", "full_attention", "sliding_attention"]
    gemma = {"model_type": "gemma2", "architectures": ["Gemma2ForCausalLM"], "head_dim": 4}
    sizes = {key: value for key, value in LLAMA.items() if type(value) is int}
    model = loading.read(saved(json.dumps(sizes | gemma | {"sliding_window": 4, "layer_types": kinds})))
    (stack,) = scopes(structure.build(model).full[0], "repeat")
    assert [(each.label, each.members) for each in stack.variety.variants] == [
        ("sliding window 4", [0, 2]),
        ("global", [1]),
    ]
    loose = {model.nodes[child].op for child in stack.children[0].children if isinstance(child, int)}
    assert loose == {"Add"}


def hybrid(saved, layers):
    settings = {"model_type": "qwen3_next", "num_hidden_layers": layers, "num_experts": 16}
    return structure.build(loading.read(saved(folder(settings))))


def test_the_periods_of_a_hybrid_model_are_named_after_their_layers(saved):
    stack = max(scopes(hybrid(saved, 48).full[0], "repeat"), key=lambda stack: len(stack.children))
    assert (stack.name, stack.children[1].name) == ("layers.0–3 … layers.44–47", "layers.4–7")


def test_a_few_states_beside_a_cache_are_one_box(saved):
    groups = {scope.name for scope in scopes(hybrid(saved, 8).full[0], "group")}
    assert groups >= {"outputs[6]", "key-value cache out[4]"}


@pytest.mark.parametrize(
    ("settings", "tensors", "reason"),
    [
        ({"model_type": "novel"}, TENSORS, 'architecture "novel"'),
        ({"architectures": ["LlamaForRanking"]}, TENSORS, 'class "LlamaForRanking"'),
        ({"residual_multiplier": 0.2}, TENSORS, '"residual_multiplier" is 0.2'),
        ({"sliding_window": 4}, TENSORS, '"sliding_window" is 4'),
        ({"output_multiplier": 0.5}, TENSORS, '"output_multiplier" is 0.5'),
        ({"num_memory_tokens": 8}, TENSORS, '"num_memory_tokens" is 8'),
        ({"use_rope": False}, TENSORS, '"use_rope" is false'),
        ({"use_qk_norm": True}, TENSORS, '"use_qk_norm" is true'),
        ({"rope_scaling": {"type": "linear"}}, TENSORS, '"rope_scaling.factor" is null'),
        ({"rope_scaling": {"type": "yarn", "factor": "x"}}, TENSORS, '"rope_scaling.factor" is "x"'),
        ({"rope_scaling": {"type": "longrope", "long_factor": [1]}}, TENSORS, "1 numbers for 2 pairs"),
        ({"is_causal": False}, TENSORS, '"is_causal" is false'),
        ({"hidden_act": "xielu"}, TENSORS, '"hidden_act" is "xielu"'),
        ({"rope_scaling": {"type": "spiral"}}, TENSORS, '"rope_scaling.type" is "spiral"'),
        ({"rope_parameters": {"mrope_section": [1, 1]}}, TENSORS, '"rope_parameters.mrope_section"'),
        ({"partial_rotary_factor": 0.5}, TENSORS, '"partial_rotary_factor" is 0.5'),
        ({"auto_map": {"AutoModel": "own.Model"}}, TENSORS, '"auto_map"'),
        ({"hidden_size": "16"}, TENSORS, '"hidden_size" is "16"'),
        (
            {"num_key_value_heads": 4},
            TENSORS,
            "has the shape [8, 16], where the configuration gives [16, 16]",
        ),
        ({"num_hidden_layers": 2}, TENSORS, "and 8 more have no place"),
        ({"num_hidden_layers": 4}, TENSORS, 'needs a tensor "model.layers.3.input_layernorm.weight"'),
        ({"quantization_config": {"quant_method": "new"}}, TENSORS, 'quantization "new"'),
        ({}, without(HEAD), f'needs a tensor "{HEAD}"'),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_what_is_not_understood_gives_the_names_and_the_reason(settings, tensors, reason, saved):
    model = opscope.load(saved(folder(LLAMA | settings, tensors)))
    document, memory = model.to_dict(), model.summary()["memory"]
    assert (document["provenance"], document["findings"]) == ("names", [])
    assert reason in document["provenance_reason"]
    assert (document["totals"]["ops"], document["totals"]["params"]) == (
        0,
        sum(a.size for a in tensors.values()),
    )
    assert document["totals"]["macs"] is memory["kv_cache_bytes"] is memory["peak_activation_bytes"] is None


def test_notes_and_settings_that_are_off_do_not_keep_a_graph_from_being_derived(saved):
    notes = {"_name_or_path": "a", "unsloth_version": "1", "eos_token_id": [1, 2], "use_alibi": False}
    assert loading.read(saved(folder(LLAMA | notes, TENSORS))).provenance == "derived"


@pytest.mark.parametrize(
    "settings",
    [
        {"model_type": "llama", "use_flash_attn": True, "is_decoder": True, "model_max_length": 9},
        {"model_type": "llama", "auto_map": {"AutoTokenizer": ["own.Tokenizer", None]}},
        {"model_type": "qwen3_moe", "use_qk_norm": True, "shared_expert_intermediate_size": 0},
        {"model_type": "phi3", "auto_map": {"AutoModelForCausalLM": "a/b--modeling_phi3.Phi3ForCausalLM"}},
        {"model_type": "deepseek_v3", "auto_map": {"AutoConfig": "configuration_deepseek.DeepseekV3Config"}},
    ],
    ids=lambda settings: settings["model_type"],
)
def test_what_repositories_add_without_effect_is_passed_over(settings, saved):
    assert loading.read(saved(folder(settings | {"num_hidden_layers": 1}))).provenance == "derived"


def test_only_the_code_that_transformers_took_in_is_trusted(saved):
    with pytest.raises(ReadError, match="auto_map"):
        loading.read(saved(folder({"model_type": "phi3", "auto_map": {"AutoModel": "modeling_own.Phi"}})))


def test_a_mistral_may_slide_in_only_some_layers(saved):
    layers = {"sliding_window": 8, "layer_types": ["full_attention", *["sliding_attention"] * 2]}
    path = saved(folder(LLAMA | layers | {"model_type": "mistral", "architectures": []}))
    memory = opscope.load(path, {"batch": 1, "sequence": 99}).summary()["memory"]
    assert memory["kv_cache_bytes"] == 2 * 8 * 4 * (99 + 7 + 7)


def test_layers_of_linear_attention_are_in_the_architecture(saved):
    model = opscope.load(
        saved(folder({"model_type": "qwen3_next", "num_hidden_layers": 4, "num_experts": 16}))
    )
    first, second, *_ = model.summary()["architecture"]
    assert first.startswith("Decoder, 1 attention layer,") and second == "3 linear-attention layers"


def test_an_unknown_architecture_without_weights_is_refused(saved):
    with pytest.raises(ReadError, match=r'config\.json: there are no weights to list.* "novel"'):
        loading.read(saved(folder({"model_type": "novel"})))


@pytest.mark.parametrize("family", ["llama", "gemma3_text"])
def test_a_vast_number_of_layers_is_refused_before_they_are_built(family, saved):
    with pytest.raises(ReadError, match="max_operators"):
        loading.read(saved(folder({"model_type": family, "num_hidden_layers": 10**9})))


@pytest.mark.parametrize(
    ("tensors", "matrices", "constant_bytes"),
    [
        (without(HEAD), 1, 0),
        (without(TABLE), 1, 0),
        (TENSORS | {HEAD: TENSORS[TABLE]}, 1, 1280),
        (TENSORS, 2, 0),
    ],
    ids=["head omitted", "table omitted", "stored twice", "different values"],
)
def test_a_tied_matrix_counts_once(tensors, matrices, constant_bytes, saved):
    totals = opscope.load(saved(folder(LLAMA | {"tie_word_embeddings": True}, tensors))).summary()["totals"]
    assert (totals["params"], totals["constant_bytes"]) == (
        LLAMA_PARAMS - (2 - matrices) * 640,
        constant_bytes,
    )


def test_a_saved_table_is_a_constant_and_weights_of_another_dtype_are_cast(saved):
    extra = {"model.layers.0.self_attn.rotary_emb.inv_freq": np.ones(2, np.float32)}
    document = opscope.load(saved(folder(LLAMA | {"torch_dtype": "float32"}, TENSORS | extra))).to_dict()
    totals = document["totals"]
    assert (totals["params"], totals["weight_bytes"], totals["constant_bytes"]) == (
        LLAMA_PARAMS,
        2 * LLAMA_PARAMS,
        8,
    )
    assert [(each["code"], each["severity"]) for each in document["findings"]] == [("unused-weight", "info")]


def test_experts_that_a_token_does_not_visit_are_not_active(saved):
    expert = 3 * 24 * 16
    model = opscope.load(saved(folder(MIXTRAL)))
    for totals in (model.summary()["totals"], model.to_dict()["totals"]):
        assert totals["params"] == LLAMA_PARAMS + 3 * (4 * expert + 5 * 16)
        assert totals["active_params"] == totals["params"] - 3 * 3 * expert


def test_a_window_bounds_the_cache(saved):
    path = saved(folder(MIXTRAL | {"sliding_window": 8}))
    sizes = [
        opscope.load(path, {"batch": 1, "sequence": n}).summary()["memory"]["kv_cache_bytes"] for n in (3, 99)
    ]
    assert sizes == [3 * 2 * 8 * 4 * kept for kept in (3, 7)]


@pytest.mark.parametrize("name", FAMILIES)
def test_every_class_gives_a_graph_with_no_dead_operator_and_the_first_is_counted_in_full(name, saved):
    family = FAMILIES[name]
    few = {key: 4 for key in family.defaults if key.endswith(("_layers", "n_layer"))} | {
        "first_k_dense_replace": 0
    }
    few = {key: size for key, size in few.items() if key in family.defaults}
    if name == "gemma3":
        few = {"vision_config": {"vision_use_head": False}, "mm_tokens_per_image": 49}
    for architecture in reversed(family.classes):
        path = saved(folder({"model_type": name, "architectures": [architecture], **few}))
        assert all(structure.build(loading.read(path)).stored.is_needed), architecture
    document = opscope.load(path).to_dict()
    assert (document["findings"], document["totals"]["uncounted"], document["totals"]["unsized"]) == (
        [],
        0,
        0,
    )
