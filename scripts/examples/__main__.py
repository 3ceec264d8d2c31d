"""Write the example models, and the start page's list of them: python -m scripts.examples [FOLDER]."""

import json
import sys
from collections.abc import Callable
from pathlib import Path

from scripts.examples import language_model, onnx_models, rnn_loop, unet_table

# A server opens each as `example-NAME`, and comments hang on that, so a released file stays as it is.
FILES: dict[str, Callable[[], bytes]] = {
    "llm.onnx": language_model.float32,
    "llm-float16.onnx": language_model.float16,
    "llm-int8.onnx": language_model.int8,
    "llm-8b.json": language_model.full_size,
    "u-net.onnx": onnx_models.u_net,
    "residual-cnn.onnx": onnx_models.residual_cnn,
    "transformer.onnx": onnx_models.transformer,
    "rnn-loop.pbtxt": rnn_loop.graph,
    "u-net.md": unet_table.table,
}
# With `before`, a card opens the comparison of that file with its own.
CARDS = [
    {
        "file": "llm.onnx",
        "title": "Language model",
        "format": "ONNX",
        "description": "A tiny Llama-style decoder with RoPE and a KV cache. Its weights are random.",
    },
    {
        "file": "llm-int8.onnx",
        "before": "llm.onnx",
        "title": "Before and after int8",
        "format": "Comparison",
        "description": "That model beside its quantized copy. One operator does most of the damage.",
    },
    {
        "file": "llm-8b.json",
        "title": "8 billion parameters",
        "format": "Hugging Face",
        "description": "A full-size language model from its configuration alone. Will it fit?",
    },
    {
        "file": "u-net.onnx",
        "title": "U-Net",
        "format": "ONNX",
        "description": "An encoder and a decoder with skip connections, drawn as a U. No weights.",
    },
    {
        "file": "residual-cnn.onnx",
        "title": "Residual CNN",
        "format": "ONNX",
        "description": "Its 16 residual blocks are recovered from the wiring alone. No weights.",
    },
    {
        "file": "rnn-loop.pbtxt",
        "title": "Recurrent loop",
        "format": "TensorFlow",
        "description": "A GRU cell in a while loop, with back edges and control edges. Untrained.",
    },
]


def write(folder: Path) -> None:
    for name, make in FILES.items():
        (folder / name).write_bytes(make())
    (folder / "index.json").write_bytes(json.dumps(CARDS, indent=2).encode() + b"\n")


if __name__ == "__main__":
    write(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parents[2] / "static" / "examples")
