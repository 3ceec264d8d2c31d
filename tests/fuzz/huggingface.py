"""The header of a safetensors file, and the graph that is derived from a configuration."""

import json

from opscope.checkpoints.families import FAMILIES
from opscope.formats.huggingface import reader
from opscope.ir import Limits
from opscope.parsing.source import Source
from tests.formats import huggingface_samples as samples

LIMITS = Limits(max_operators=3000)


def seeds():
    configs = [{"model_type": name, **family.defaults} for name, family in FAMILIES.items()]
    configs += [
        samples.LLAMA | {"quantization_config": {"quant_method": name, "bits": 4}} for name in ("gptq", "fp8")
    ]
    packed = samples.gptq("a", *samples.quantized(8, 16, 8))
    return [samples.safetensors(packed), *(json.dumps(config).encode() for config in configs)]


def run(data):
    read = reader.read_json if data[:1] == b"{" else reader.read_weights
    read(Source("model", data, limits=LIMITS))
