"""Types, from their text."""

import re
from collections.abc import Mapping

from opscope.formats.common.mlir.document import Type
from opscope.ir import TensorType
from opscope.parsing import values

_SHAPED = re.compile(r"(?:tensor|memref|vector)<\s*(\*x|(?:(?:\d{1,18}|\?)\s*x\s*)*+)(.*)>", re.S)
_TORCH = re.compile(r"!torch\.v?tensor<(?:\*|\[([\d?, ]*)\]), *(.*)>")
_SIZES = re.compile(r"!tosa\.shape<(\d{1,9})>")
_SIZE = re.compile(r"\d{1,18}|\?")
_ELEMENT = re.compile(r"([^<,]*+(?:<.*?>(?=\s*(?:,|$)))?)\s*,?\s*(.*)", re.S)
_QUANTIZED = re.compile(r"!quant\.\w+<\s*(\w+)")
_INTEGER = re.compile(r"(?:s?i|(u)i?)(\d{1,3})")
_SMALL_FLOAT = re.compile(r"f([468])(E\dM\d\w*)")
_DTYPES = {
    "i1": "bool",
    "index": "int64",
    "f16": "float16",
    "bf16": "bfloat16",
    "tf32": "tf32",
    "f32": "float32",
    "f64": "float64",
    "complex<f32>": "complex64",
    "complex<f64>": "complex128",
    "!tf_type.string": "string",
    "!onnx.String": "string",
    "!torch.int": "int64",
    "!torch.float": "float64",
    "!torch.bool": "bool",
}
_MAX_RANK = 64


def dtype(text: str) -> str | None:
    if text in _DTYPES:
        return _DTYPES[text]
    if found := _INTEGER.fullmatch(text):
        return f"{found[1] or ''}int{found[2]}"
    if found := _SMALL_FLOAT.fullmatch(text):
        return f"float{found[1]}_{found[2].lower()}"
    return None


def parse(text: str, aliases: Mapping[str, str]) -> Type:
    text = aliases.get(text, text)
    if found := dtype(text):
        return Type(TensorType(found, ()))
    if sizes := _SIZES.fullmatch(text):
        return Type(TensorType("shape", (int(sizes[1]),)))
    if shaped := _SHAPED.fullmatch(text) or _TORCH.fullmatch(text):
        listed = None if shaped[1] in (None, "*x") else _SIZE.findall(shaped[1])
        parts = _ELEMENT.fullmatch(shaped[2])
        if parts and len(listed or ()) <= _MAX_RANK:
            shape = None if listed is None else tuple(None if size == "?" else int(size) for size in listed)
            element, layout = (aliases.get(part.strip(), part.strip()) for part in parts.groups())
            if found := dtype(element):
                return Type(TensorType(found, shape), layout)
            stored = _QUANTIZED.match(element)
            return Type(TensorType(stored and dtype(stored[1]), shape), f"{element} {layout}".strip())
    return Type(TensorType(container=values.text(text)))
