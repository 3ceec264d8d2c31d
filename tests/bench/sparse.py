"""Models of 10 GB with heavy-1g's graph. Their weights are holes in the file, so they take no disk."""

import math
import os
from collections.abc import Callable
from pathlib import Path

import onnx

from tests.bench.synthetic import transformer

WIDTH = 3232
_GRAPH, _INITIALIZER, _RAW_DATA = 7, 5, 9  # field numbers in onnx.proto


def inline(target: Path, width: int = WIDTH) -> None:
    """Written field by field, because protobuf refuses to write a message past 2 GB."""
    model = transformer(15, width=width, hollow=True)
    pieces = []  # bytes, and the length of the hole after them
    for tensor in model.graph.initializer:
        hole = _missing_bytes(tensor)
        start = tensor.SerializeToString() + (_header(_RAW_DATA, hole) if hole else b"")
        pieces.append((_header(_INITIALIZER, len(start) + hole) + start, hole))
    del model.graph.initializer[:]
    pieces.insert(0, (model.graph.SerializeToString(), 0))
    model.ClearField("graph")
    with target.open("wb") as file:
        file.write(model.SerializeToString())
        file.write(_header(_GRAPH, sum(len(start) + hole for start, hole in pieces)))
        for start, hole in pieces:
            file.write(start)
            file.seek(hole, os.SEEK_CUR)
        file.truncate()


def external(target: Path, width: int = WIDTH) -> None:
    model = transformer(15, width=width, hollow=True)
    data, offset = target.with_name("external-10g.data"), 0
    for tensor in model.graph.initializer:
        if length := _missing_bytes(tensor):
            tensor.data_location = onnx.TensorProto.EXTERNAL
            for key, value in {"location": data.name, "offset": offset, "length": length}.items():
                tensor.external_data.add(key=key, value=str(value))
            offset += length
    with data.open("wb") as file:
        file.truncate(offset)
    target.write_bytes(model.SerializeToString())


def _missing_bytes(tensor: onnx.TensorProto) -> int:
    return 0 if tensor.raw_data else 4 * math.prod(tensor.dims)


def _header(field: int, length: int) -> bytes:
    header = [field << 3 | 2]
    while length > 127:
        header.append(length & 127 | 128)
        length >>= 7
    return bytes([*header, length])


MODELS: dict[str, Callable[[Path], None]] = {"inline-10g": inline, "external-10g": external}
