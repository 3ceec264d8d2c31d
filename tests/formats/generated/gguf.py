from tests.formats import gguf_samples
from tests.formats.nets import VALUES, WIDTH


def _contents(net):
    """The format holds no graph, so each operator is a tensor and a word of the vocabulary."""
    keys = {"general.architecture": "net", "tokenizer.ggml.tokens": [op.name for op in net.ops]}
    return keys, {f"{op.name}.{op.output}": ("float32", (WIDTH,), VALUES) for op in net.ops}


FORMS = {
    "GGUF": lambda net: gguf_samples.gguf(*_contents(net)),
    "GGUF, split": lambda net: gguf_samples.split(*_contents(net), 2),
}
