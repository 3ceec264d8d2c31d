"""The values in shards. A quantized weight gives the numbers that the model computes with."""

from collections.abc import Iterator

import numpy as np

from opscope.formats.common.tfjs.shards import Entry, Sharded, strings
from opscope.ir import TensorType
from opscope.ir.stored import Array, NoValues
from opscope.parsing.weights import elements
from opscope.parsing.weights.files import Files
from opscope.parsing.weights.reader import Reading


def find(files: Files, record: Sharded) -> tuple[TensorType, Reading]:
    entry, pieces = record
    if pieces is None:
        raise NoValues("a shard of its group is absent or cut short")

    def blocks() -> Iterator[bytes]:
        for path, offset, length in pieces:
            yield from files.blocks(offset, length, path)

    def read() -> elements.Arrays:
        if entry.dtype == "string":
            return elements.from_list(strings(b"".join(blocks())), object)
        dtype = entry.quantization.dtype if entry.quantization else entry.dtype
        return (_real(entry, chunk) for chunk in elements.from_bytes(blocks(), dtype))

    return TensorType(entry.dtype, entry.shape), read


def _real(entry: Entry, codes: Array) -> Array:
    quantization = entry.quantization
    if quantization is None or quantization.dtype == "float16":
        return codes
    with np.errstate(all="ignore"):
        real = codes.astype(np.float64) * quantization.scale + quantization.min
        return (np.floor(real + 0.5) if entry.dtype == "int32" else real).astype(entry.dtype)
