"""Writes ANF graphs and MindIR by field number, so that a mistake in our schemas would show."""

import struct

from opscope.parsing.event_records import masked_checksum
from opscope.parsing.wire import encode_varint


def message(*fields):
    """From pairs of a field number and a value. A list repeats the field, and None leaves it out."""
    encoded = bytearray()
    for number, content in zip(fields[::2], fields[1::2], strict=True):
        for item in content if isinstance(content, list) else [] if content is None else [content]:
            if isinstance(item, int):
                encoded += encode_varint(number << 3) + encode_varint(item % 2**64)
            elif isinstance(item, float):
                encoded += encode_varint(number << 3 | 5) + struct.pack("<f", item)
            else:
                raw = item.encode() if isinstance(item, str) else item
                encoded += encode_varint(number << 3 | 2) + encode_varint(len(raw)) + raw
    return bytes(encoded)


def anf_type(*dims, dtype=11):
    return message(1, 14, 2, message(1, dtype, 2, message(1, [message(1, size) for size in dims])))


def anf_node(name, op, inputs=(), scope="Default", type=None, controls=(), **attributes):
    edges = [message(1, source) for source in inputs] + [message(1, source, 2, 1) for source in controls]
    named = [message(1, key, 2, value) for key, value in attributes.items()]
    return message(1, edges, 2, name, 3, op, 4, scope, 5, named, 6, type)


def anf_graph(nodes, parameters=None, outputs=(), constants=None):
    listed = [message(1, name, 2, type) for name, type in (parameters or {}).items()]
    results = [message(1, name) for name in outputs]
    named = [message(1, key, 2, value) for key, value in (constants or {}).items()]
    return message(1, nodes, 2, "net", 3, listed, 4, results, 5, named)


def summary(*events):
    framed = b""
    for event in (message(3, "MindSpore.Event:1"), *events):
        length = struct.pack("<Q", len(event))
        framed += b"".join(part + struct.pack("<I", masked_checksum(part)) for part in (length, event))
    return framed


def tensor(*dims, dtype=1, name=None, data=None, more=()):
    return message(1, list(dims), 2, dtype, 7, name, 9, data, *more)


def result(*dims, dtype=1):
    return message(1, "shape", 12, tensor(*dims, dtype=dtype), 16, 19)


def node(output, op, inputs=(), attributes=(), domain=None):
    return message(1, list(inputs), 2, output, 3, output, 4, op, 5, list(attributes), 7, domain)


def constant(name, *fields):
    return node(name, "Constant", attributes=[message(1, "value", *fields)])


def graph(name, nodes, inputs=(), outputs=(), parameters=()):
    arguments = [message(1, argument, 2, tensor(-1, 4)) for argument in inputs]
    return message(1, nodes, 2, name, 3, list(parameters), 5, arguments, 6, [message(1, o) for o in outputs])


def mindir(main, functions=(), primitives=(), little_endian=True):
    return message(
        1,
        "1.1",
        2,
        "MindSpore",
        5,
        "2.10.0",
        7,
        main,
        8,
        list(functions),
        10,
        little_endian,
        12,
        list(primitives),
    )


WEIGHT = bytes(range(256)) * 4
CONVOLUTION = mindir(
    graph(
        "net",
        [
            constant("u", 16, 23),
            node(
                "net:CNode_1:1",
                "REF::Load:2",
                ["net:conv.weight", "u"],
                [result(8, 8, 2, 2)],
                "Default/Load-op0",
            ),
            node(
                "net:y:3",
                "REF::Conv2D:4",
                ["net:x", "net:CNode_1:1"],
                [result(-1, 8)],
                "Default/conv-Conv2d/Conv2D-op0",
            ),
        ],
        ["net:x"],
        ["net:y:3"],
        [tensor(8, 8, 2, 2, name="net:conv.weight", data=WEIGHT, more=(13, "conv.weight"))],
    ),
    primitives=[
        message(1, "Load:2", 2, "Load"),
        message(
            1,
            "Conv2D:4",
            2,
            "Conv2D",
            3,
            [message(1, "pad_mode", 3, 2, 16, 7), message(1, "group", 3, 1, 16, 7)],
        ),
    ],
)
LOOP = mindir(
    graph(
        "net",
        [constant("one", 3, 1, 16, 7), node("net:y:1", "REF::↵test", ["net:x"])],
        ["net:x"],
        ["net:y:1"],
    ),
    [
        graph(
            "↵test",
            [
                node("t:1", "Less", ["t:x", "one"]),
                node("t:2", "Partial", ["↻body", "t:x"]),
                node("t:3", "Partial", ["↓after", "t:x"]),
                node("t:4", "Switch", ["t:1", "t:2", "t:3"], domain="Default/cell-Loop/Switch-op0"),
                node("t:5", "REF::t:4", domain="1"),
            ],
            ["t:x"],
            ["t:5"],
        ),
        graph(
            "↻body",
            [node("b:1", "Add", ["b:x", "one"]), node("b:2", "REF::↵test", ["b:1"])],
            ["b:x"],
            ["b:2"],
        ),
        graph("↓after", [node("a:1", "Tanh", ["a:x"])], ["a:x"], ["a:1"]),
    ],
)
