"""Llama 3 70B as a configuration, and as 141 GB of shards whose weights are holes that take no disk."""

import json
import math
from collections.abc import Callable
from pathlib import Path

from tests.formats import huggingface_samples as samples

LLAMA3_70B = samples.LLAMA | {
    "vocab_size": 128256,
    "hidden_size": 8192,
    "intermediate_size": 28672,
    "num_hidden_layers": 80,
    "num_attention_heads": 64,
    "num_key_value_heads": 8,
    "max_position_embeddings": 8192,
    "rms_norm_eps": 1e-5,
    "rope_theta": 500000.0,
    "torch_dtype": "bfloat16",
}
SHARDS = 30


def configuration(folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    (folder / "config.json").write_text(json.dumps(LLAMA3_70B))


def sharded(folder: Path) -> None:
    configuration(folder)
    shapes, homes = list(samples.llama_shapes(LLAMA3_70B).items()), {}
    for shard in range(SHARDS):
        file, listed, end = f"model-{shard + 1:05}-of-{SHARDS:05}.safetensors", {}, 0
        for name, shape in shapes[shard * len(shapes) // SHARDS : (shard + 1) * len(shapes) // SHARDS]:
            span = [end, end := end + 2 * math.prod(shape)]
            listed[name], homes[name] = {"dtype": "BF16", "shape": shape, "data_offsets": span}, file
        with (folder / file).open("wb") as written:
            written.truncate(written.write(samples.header(listed)) + end)
    (folder / "model.safetensors.index.json").write_text(json.dumps({"weight_map": homes}))


MODELS: dict[str, Callable[[Path], None]] = {"config-llama3-70b": configuration, "sharded-140g": sharded}
