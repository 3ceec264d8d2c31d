"""The formats that Opscope reads. Each is a folder here, whose `FORMAT` says everything about it."""

from collections.abc import Iterator
from functools import lru_cache
from importlib import import_module
from pathlib import Path

from opscope.formats import plugins
from opscope.formats.record import Format

__all__ = ["BUILT_IN", "COMMONEST", "Format", "best_known_first", "built_in", "meant_by", "named", "plugins"]

# In the order that they are asked. Those with a signature come first, since their answer is the surest.
BUILT_IN = (
    "gguf",
    "huggingface",
    "tflite",
    "ort",
    "executorch",
    "mlir",
    "openvino",
    "ncnn",
    "darknet",
    "caffe",
    "tosa",
    "pt2",
    "pytorch",
    "keras",
    "coreml",
    "mindir",
    "mindspore",
    "tensorflow",
    "onnx",
    "table",
)
COMMONEST = ("onnx", "huggingface", "gguf")
_WELL_KNOWN = (*COMMONEST, "pt2", "tensorflow", "keras", "tflite", "coreml", "openvino", "executorch", "mlir")


def built_in() -> Iterator[Format]:
    return map(named, BUILT_IN)


def best_known_first() -> list[Format]:
    return list(map(named, dict.fromkeys((*_WELL_KNOWN, *sorted(BUILT_IN)))))


def meant_by(path: Path) -> Path:
    """What to open for a path that a person names, since a reader never looks above its file."""
    asked = (format.described_above(path) for format in built_in() if format.described_above)
    return next(filter(None, asked), path)


@lru_cache(maxsize=256)
def named(name: str) -> Format:
    """That of a plug-in that has been removed knows nothing."""
    if name in BUILT_IN:
        found: Format = import_module(f"{__name__}.{name}").FORMAT
        return found
    return next((format for format in plugins.installed() if format.name == name), Format(name, name))
