"""Checkpoints in the forms of the Hugging Face libraries."""

import json
import struct

import ml_dtypes
import numpy as np

_NAMES = {
    "float32": "F32",
    "float16": "F16",
    "bfloat16": "BF16",
    "int64": "I64",
    "int32": "I32",
    "uint8": "U8",
    "float8_e4m3fn": "F8_E4M3",
}
FP8 = ml_dtypes.float8_e4m3fn
LLAMA = {
    "model_type": "llama",
    "architectures": ["LlamaForCausalLM"],
    "vocab_size": 40,
    "hidden_size": 16,
    "intermediate_size": 24,
    "num_hidden_layers": 3,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
}
LLAMA_PARAMS = 2 * 40 * 16 + 16 + 3 * (2 * 16 * 16 + 2 * 8 * 16 + 3 * 24 * 16 + 2 * 16)


def header(listed):
    text = json.dumps(listed).encode()
    return struct.pack("<Q", len(text)) + text


def safetensors(tensors, edit=lambda listed: None):
    listed, end = {}, 0
    for name, array in tensors.items():
        span = [end, end := end + array.nbytes]
        listed[name] = {"dtype": _NAMES[array.dtype.name], "shape": list(array.shape), "data_offsets": span}
    edit(listed)
    return header(listed) + b"".join(array.tobytes() for array in tensors.values())


def folder(config, tensors=None, shards=1):
    """As a mapping by name, for `nets.save`."""
    files = {"config.json": json.dumps(config)}
    if tensors is None or shards == 1:
        return files | ({} if tensors is None else {"model.safetensors": safetensors(tensors)})
    homes = {
        name: f"model-{at % shards + 1:05}-of-{shards:05}.safetensors" for at, name in enumerate(tensors)
    }
    for home in dict.fromkeys(homes.values()):
        files[home] = safetensors({name: array for name, array in tensors.items() if homes[name] == home})
    return files | {
        "model.safetensors.index.json": json.dumps({"metadata": {"total_size": 1}, "weight_map": homes})
    }


def llama_shapes(config=LLAMA):
    width, hidden, words = config["hidden_size"], config["intermediate_size"], config["vocab_size"]
    narrow = width // config["num_attention_heads"] * config["num_key_value_heads"]
    layer = {
        "input_layernorm": (width,),
        "self_attn.q_proj": (width, width),
        "self_attn.k_proj": (narrow, width),
        "self_attn.v_proj": (narrow, width),
        "self_attn.o_proj": (width, width),
        "post_attention_layernorm": (width,),
        "mlp.gate_proj": (hidden, width),
        "mlp.up_proj": (hidden, width),
        "mlp.down_proj": (width, hidden),
    }
    layers = {
        f"model.layers.{at}.{own}": shape
        for at in range(config["num_hidden_layers"])
        for own, shape in layer.items()
    }
    shapes = {
        "model.embed_tokens": (words, width),
        **layers,
        "model.norm": (width,),
        "lm_head": (words, width),
    }
    return {f"{name}.weight": shape for name, shape in shapes.items()}


def filled(shapes, seed=0, dtype=np.float16):
    random = np.random.default_rng(seed)
    return {name: random.normal(size=shape).astype(dtype) for name, shape in shapes.items()}


def quantized(out, into, group, bits=4, seed=0):
    """Codes as inputs by outputs, with the scales and zero points of each group of inputs."""
    random = np.random.default_rng(seed)
    scales = random.uniform(0.5, 2, (into // group, out)).astype(np.float16)
    return random.integers(0, 2**bits, (into, out)), scales, random.integers(1, 2**bits, scales.shape)


def _words(codes, bits, order):
    """Along the last axis."""
    grouped = codes.reshape(len(codes), -1, 32 // bits)
    return (
        sum(grouped[..., at] << (bits * place) for place, at in enumerate(order))
        .astype(np.uint32)
        .view(np.int32)
    )


def gptq(module, codes, scales, zeros, bits=4, groups=None):
    order = range(32 // bits)
    groups = np.arange(len(codes)) // (len(codes) // len(scales)) if groups is None else groups
    return {
        f"{module}.qweight": _words(codes.T, bits, order).T,
        f"{module}.qzeros": _words(zeros - 1, bits, order),
        f"{module}.scales": scales,
        f"{module}.g_idx": groups.astype(np.int32),
    }


def awq(module, codes, scales, zeros):
    order = (0, 2, 4, 6, 1, 3, 5, 7)
    return {
        f"{module}.qweight": _words(codes, 4, order),
        f"{module}.qzeros": _words(zeros, 4, order),
        f"{module}.scales": scales,
    }
