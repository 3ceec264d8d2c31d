"""The real values of GGML's quantized blocks. The `gguf` package decodes all but a few types."""

from collections.abc import Callable
from functools import partial

import numpy as np

from opscope.ir import ReadError
from opscope.ir.stored import Array

Decoder = Callable[[Array], Array]  # from a row of bytes for each block, to a row of float32

# Where in a block its 16-bit scales lie. All else is integers, so finite scales give finite values.
_AT_START = "q1_0 q2_0 q4_0 q5_0 q8_0 q8_1 iq1_s iq2_xxs iq2_xs iq2_s iq3_xxs iq3_s iq4_nl iq4_xs"
SCALES = {
    **dict.fromkeys(_AT_START.split(), slice(0, 2)),
    **dict.fromkeys(("q4_1", "q5_1", "q4_k", "q5_k"), slice(0, 4)),
    **dict.fromkeys(("q3_k", "q6_k", "tq1_0", "tq2_0"), slice(-2, None)),
    "q2_k": slice(-4, None),
}


def decoder(dtype: str) -> Decoder:
    if dtype in _OWN:
        return _OWN[dtype]
    import gguf  # late, since only values need it

    if (type := gguf.GGMLQuantizationType.__members__.get(dtype.upper())) is None:
        raise ReadError(f"values of the type {dtype}, which was laid out for one processor, are not read")
    return partial(gguf.dequantize, qtype=type)


def _scale(blocks: Array, layout: str = "<f2") -> Array:
    return blocks[:, : np.dtype(layout).itemsize].copy().view(layout).astype(np.float32)


def _signed_bytes(blocks: Array, scale: str, start: int, count: int) -> Array:
    """What else these blocks hold is sums of the same numbers."""
    values: Array = _scale(blocks, scale) * blocks[:, start : start + count].view(np.int8)
    return values


def _coded(blocks: Array, levels: tuple[int, ...]) -> Array:
    """After the scale come codes of one or two bits, from each byte's lowest."""
    width = (len(levels) - 1).bit_length()
    codes = blocks[:, 2:, None] >> np.arange(0, 8, width, dtype=np.uint8) & len(levels) - 1
    values: Array = _scale(blocks) * np.array(levels, np.float32)[codes.reshape(len(blocks), -1)]
    return values


_OWN: dict[str, Decoder] = {
    "q1_0": partial(_coded, levels=(-1, 1)),
    "q2_0": partial(_coded, levels=(-1, 0, 1, 2)),
    "q8_1": partial(_signed_bytes, scale="<f2", start=4, count=32),
    "q8_k": partial(_signed_bytes, scale="<f4", start=4, count=256),
}
