"""Writes one TOSA graph both as FlatBuffers and as JSON. Each enum is given as a name and a number."""

import json
import struct
from typing import NamedTuple

import flatbuffers


class Enum(NamedTuple):
    name: str
    number: int


class Byte(int):
    """A union's tag."""


class Long(int):
    """An offset or size in the file."""


def _write(builder, value):
    """The offset of a string, vector or table. A table is a dict in slot order, with None for a gap."""
    if isinstance(value, str):
        return builder.CreateString(value)
    if isinstance(value, bytes):
        return builder.CreateByteVector(value)
    if isinstance(value, list):
        entries = [item if isinstance(item, int) else _write(builder, item) for item in value]
        builder.StartVector(4, len(value), 4)
        for item, entry in zip(value[::-1], entries[::-1], strict=True):
            (builder.PrependInt32 if isinstance(item, int) else builder.PrependUOffsetTRelative)(entry)
        return builder.EndVector()
    fields = [field.number if isinstance(field, Enum) else field for field in value.values()]
    offsets = [_write(builder, f) if isinstance(f, str | bytes | list | dict) else None for f in fields]
    builder.StartObject(len(fields))
    for slot, (field, offset) in enumerate(zip(fields, offsets, strict=True)):
        if offset is not None:
            builder.PrependUOffsetTRelativeSlot(slot, offset, 0)
        elif isinstance(field, bool | Byte):
            builder.PrependUint8Slot(slot, field, None)
        elif isinstance(field, Long):
            builder.PrependUint64Slot(slot, field, None)
        elif isinstance(field, float):
            builder.PrependFloat32Slot(slot, field, None)
        elif field is not None:
            builder.PrependInt32Slot(slot, field, None)
    return builder.EndObject()


def binary(document):
    builder = flatbuffers.Builder()
    builder.Finish(_write(builder, document), b"TOSA")
    return bytes(builder.Output())


def _plain(value):
    if isinstance(value, dict):
        return {key: _plain(field) for key, field in value.items() if field is not None}
    if isinstance(value, Enum):
        return value.name
    return [_plain(item) for item in value] if isinstance(value, list | bytes) else value


def text(document):
    return json.dumps(_plain(document), indent=2)


def operator(op, inputs, outputs, tag=0, location=None, **attribute):
    return {
        "op": op,
        "attribute_type": Byte(tag),
        "attribute": attribute if tag else None,
        "inputs": inputs,
        "outputs": outputs,
        "location": location and {"text": location},
    }


def tensor(name, shape, type, data=None, variable=None, is_unranked=None):
    return {
        "name": name,
        "shape": shape,
        "type": type,
        "data": data,
        "variable": variable,
        "is_unranked": is_unranked,
    }


def block(name, operators, tensors=(), inputs=(), outputs=(), shapes=None):
    listed = {"tensors": list(tensors), "inputs": list(inputs), "outputs": list(outputs), "shapes": shapes}
    return {"name": name, "operators": operators, **listed}


def document(version, **regions):
    stated = dict(zip(["_major", "_minor", "_patch", "_draft"], version, strict=False))
    return {
        "version": stated,
        "regions": [{"name": name, "blocks": blocks} for name, blocks in regions.items()],
    }


FP32, OLD_FP32 = Enum("FP32", 7), Enum("FP32", 8)
WEIGHT = bytes(range(256)) * 2
WINDOW = {"pad": [0, 1, 0, 1], "stride": [2, 2], "dilation": [1, 1]}
LIMITS = struct.pack("<f", 0.1), struct.pack("<f", 6)


def new_network(version=(1, 0, 0, False)):
    operators = [
        operator(Enum("CONST", 67), [], ["w"], 67),
        operator(
            Enum("CONV2D", 3),
            ["x", "w"],
            ["c"],
            3,
            'loc("net/stem/conv"("a.py":1:2))',
            **WINDOW,
            local_bound=None,
            acc_type=FP32,
        ),
        operator(
            Enum("CLAMP", 11),
            ["c"],
            ["r"],
            11,
            min_val=LIMITS[0],
            max_val=LIMITS[1],
            nan_mode=Enum("IGNORE", 2),
        ),
        operator(Enum("CONST_SHAPE", 75), [], ["s"], 75),
        operator(Enum("RESHAPE", 57), ["r", "s"], ["y"], 57),
    ]
    tensors = [
        tensor("x", [-1, 8, 8, 4], FP32),
        tensor("w", [8, 2, 2, 4], FP32, WEIGHT),
        tensor("c", [], FP32, is_unranked=True),
        tensor("r", [-1, 4, 4, 8], FP32),
        tensor("y", [-1, 128], FP32),
    ]
    shapes = [{"name": "s", "rank": 2, "data": struct.pack("<2q", -1, 128)}]
    return document(version, main=[block("main", operators, tensors, ["x"], ["y"], shapes)])


def old_network(version=(0, 80, 0, False)):
    operators = [
        operator(Enum("MAX_POOL2D", 8), ["x"], ["p"], 1, pad=[0] * 4, kernel=[3, 3], stride=[2, 2]),
        operator(Enum("REDUCE_ANY", 46), ["p"], ["y"], 5, axis=None),
    ]
    tensors = [tensor(name, [2], OLD_FP32) for name in "xpy"]
    return document(version, main=[block("main", operators, tensors, ["x"], ["y"])])


def old_branches():
    choice = operator(Enum("COND_IF", 67), ["c", "x"], ["y"], 14, then_branch="yes", else_branch="no")
    return document(
        (0, 80, 0, False),
        main=[
            block("main", [choice], [], ["c", "x", "outer"], ["y"]),
            block("yes", [operator(Enum("ADD", 14), ["x", "outer"], ["y"])], [], ["x"], ["y"]),
            block("no", [operator(Enum("ABS", 31), ["x"], ["y"])], [], ["x"], ["y"]),
        ],
    )


def new_loop():
    loop = operator(Enum("WHILE_LOOP", 71), ["x"], ["y"], 71, cond_graph="test", body_graph="step")
    state = [tensor("state", [2], FP32, bytes(8), variable=True)]
    return document(
        (1, 0, 0, False),
        test=[block("bb0", [operator(Enum("GREATER", 47), ["x", "state"], ["y"], 47)], state, ["x"], ["y"])],
        step=[block("bb0", [operator(Enum("ADD", 15), ["x", "state"], ["y"], 15)], state, ["x"], ["y"])],
        main=[block("main", [loop], [], ["x"], ["y"])],
    )
