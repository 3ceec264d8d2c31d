import numpy as np

from tests.formats import huggingface_samples as samples
from tests.formats.nets import WIDTH


def _tensors(net):
    """The format holds no graph, so each operator is a tensor."""
    return {f"{op.name}.{op.output}": np.zeros(WIDTH, np.float32) for op in net.ops}


def _layers(net):
    return samples.LLAMA | {"num_hidden_layers": 1 + len(net.ops) // 10}


FORMS = {
    "safetensors": lambda net: samples.safetensors(_tensors(net)),
    "Hugging Face configuration": lambda net: samples.folder(_layers(net))["config.json"],
    "Hugging Face folder, sharded": lambda net: samples.folder(
        _layers(net), samples.filled(samples.llama_shapes(_layers(net))), shards=2
    ),
}
