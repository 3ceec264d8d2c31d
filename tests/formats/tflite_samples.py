"""Small TFLite files. A table is written as {slot: value}, with the slots of TFLite's schema."""

import struct
from typing import NamedTuple

import flatbuffers
import numpy as np
from flatbuffers import flexbuffers

ADD, CONV_2D, RELU, CUSTOM, IF, WHILE, COMPOSITE = 0, 3, 19, 32, 118, 119, 206
FLOAT32, INT32, INT8 = 0, 2, 9


class Scalar(NamedTuple):
    """A field that is not an int32."""

    kind: str
    value: float


def _write(builder, value):
    if isinstance(value, str):
        return builder.CreateString(value)
    if isinstance(value, bytes | bytearray):
        return builder.CreateByteVector(bytes(value))
    if isinstance(value, np.ndarray):
        return builder.CreateNumpyVector(value)
    if isinstance(value, list):
        offsets = [_write(builder, item) for item in value]
        builder.StartVector(4, len(offsets), 4)
        for offset in reversed(offsets):
            builder.PrependUOffsetTRelative(offset)
        return builder.EndVector()
    fields = {slot: Scalar("Int32", item) if isinstance(item, int) else item for slot, item in value.items()}
    fields = {
        slot: item if isinstance(item, Scalar) else Scalar("UOffsetTRelative", _write(builder, item))
        for slot, item in fields.items()
    }
    builder.StartObject(16)
    for slot, (kind, item) in fields.items():
        getattr(builder, f"Prepend{kind}Slot")(slot, item, 0)
    return builder.EndObject()


def byte(value):
    return Scalar("Uint8", value)


def ints(*numbers):
    return np.array(numbers, np.int32)


def tensor(name, *shape, type=FLOAT32, buffer=0, more=()):
    return {0: ints(*shape), 1: byte(type), 2: buffer, 3: name, **dict(more)}


def quantized(scales, zero_points, axis=0):
    return {4: {2: np.array(scales, np.float32), 3: np.array(zero_points, np.int64), 6: axis}}


def operator(code, inputs, outputs, options=None, more=()):
    chosen = {3: byte(options[0]), 4: options[1]} if options else {}
    return {0: code, 1: ints(*inputs), 2: ints(*outputs), **chosen, **dict(more)}


def subgraph(tensors, inputs, outputs, operators, name=""):
    return {0: tensors, 1: ints(*inputs), 2: ints(*outputs), 3: operators, 4: name}


def code(number, custom=""):
    return {0: byte(min(number, 127)), 1: custom, 3: number}


def model(codes, subgraphs, buffers=(), more=()):
    builder = flatbuffers.Builder()
    root = {0: 3, 1: codes, 2: subgraphs, 4: [{}, *buffers], **dict(more)}
    builder.Finish(_write(builder, root), b"TFL3")
    return bytes(builder.Output())


def single(op_code, options=None, more=()):
    tensors = [tensor("x", 2), tensor("y", 2)]
    return model([op_code], [subgraph(tensors, [0], [1], [operator(0, [0], [1], options, more)])])


KERNEL = bytes(range(54))


def convolution():
    tensors = [
        tensor("serving:0", 1, 8, 8, 3, type=INT8, more={7: ints(-1, 8, 8, 3)} | quantized([0.5], [3])),
        tensor("net/conv/kernel", 2, 3, 3, 3, type=INT8, buffer=1, more=quantized([0.1, 0.25], [0, 0])),
        tensor("net/act/Relu6;net/conv/Conv2D", 1, 3, 3, 2, type=INT8),
        tensor("offsets", 2, type=INT8, buffer=2, more=quantized([1 / 256], [-128])),
        tensor("Call:0", 1, 3, 3, 2, type=INT8),
    ]
    operators = [
        operator(0, [0, 1, -1], [2], (1, {0: byte(1), 1: 2, 2: 2, 3: byte(3)})),
        operator(1, [2, 3], [4]),
    ]
    buffers = [{0: KERNEL}, {0: struct.pack("2b", -128, 0)}, {0: b"1.5.0\0\0\0"}]
    signature = {0: [{0: "image", 1: 0}], 1: [{0: "scores", 1: 4}], 2: "classify"}
    more = {6: [{0: "min_runtime_version", 1: 3}], 7: [signature]}
    return model([code(CONV_2D), code(ADD)], [subgraph(tensors, [0], [4], operators)], buffers, more)


def control_flow():
    options = flexbuffers.Dumps({"epsilon": 0.5, "axes": [1, 2], "mode": "fast"})
    operators = [
        operator(0, [0, 1], [2], (92, {0: 1, 1: 2})),
        operator(1, [2], [3], (93, {0: 1, 1: 2})),
        operator(2, [3], [4], more={11: byte(21), 12: {0: "odml.norm", 1: 2, 2: options}}),
        operator(3, [4], [5], more={5: options}),
    ]
    main = subgraph([tensor(name, 2) for name in "cxabde"], [0, 1], [5], operators)
    inner = [subgraph([tensor("i"), tensor("o")], [0], [1], [operator(4, [0], [1])], name) for name in "pq"]
    return model([code(IF), code(WHILE), code(COMPOSITE), code(CUSTOM, "Mine"), code(RELU)], [main, *inner])
