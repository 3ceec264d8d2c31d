"""One name for the many spellings of an operator."""

import re
from functools import lru_cache

# A quantized or prepacked layer has the operands and the sizes of the plain one.
_PACKED = re.compile(
    r"(?:quantized::|prepacked::|aten::quantized_)(?P<name>\w+?)(?:_scalar)?(?:_relu)?(?:_dynamic)?(?:_fp16)?"
    r"(?:_clamp_run)?"
)


@lru_cache(maxsize=4096)
def plain_name(op: str) -> str:
    """`convolution` for `torch.ops.aten.convolution.default` and for `aten::_convolution`."""
    if packed := _PACKED.fullmatch(op):
        return re.sub(r"(?<=batch_norm)\dd", "", packed["name"])
    parts = op.removeprefix("aten::").split(".")
    return (parts[3] if op.startswith("torch.ops.") and len(parts) > 3 else parts[-1]).strip("_")
