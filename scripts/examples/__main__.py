"""Write the start page's example models: python -m scripts.examples [FOLDER]."""

import json
import sys
from collections.abc import Callable
from pathlib import Path

from scripts.examples import onnx_models, rnn_loop, unet_table

EXAMPLES: list[tuple[str, str, str, str, Callable[[], bytes]]] = [
    (
        "transformer.onnx",
        "Transformer",
        "ONNX",
        "Six encoder layers fold into one stack, with symbolic shapes on every edge.",
        onnx_models.transformer,
    ),
    (
        "residual-cnn.onnx",
        "Residual CNN",
        "ONNX",
        "The file names no scopes. Its 16 residual blocks are recovered from the wiring.",
        onnx_models.residual_cnn,
    ),
    (
        "rnn-loop.pbtxt",
        "Recurrent loop",
        "TensorFlow",
        "A GRU cell inside a while loop, with back edges and control edges.",
        rnn_loop.graph,
    ),
    (
        "u-net.md",
        "U-Net",
        "Layer table",
        "A plain Markdown table becomes an encoder and a decoder with skip connections.",
        unet_table.table,
    ),
]


def write(folder: Path) -> None:
    index = []
    for file, title, format_name, description, make in EXAMPLES:
        (folder / file).write_bytes(make())
        index.append({"file": file, "title": title, "format": format_name, "description": description})
    (folder / "index.json").write_bytes(json.dumps(index, indent=2).encode() + b"\n")


if __name__ == "__main__":
    write(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parents[2] / "static" / "examples")
