"""Small ExecuTorch programs. A table is written as {slot: value}, with the slots of ExecuTorch's schemas."""

import struct

import flatbuffers
import numpy as np

from tests.formats.tflite_samples import Scalar, _write, byte, ints

FLOAT32 = 6
XNN_FLOAT32, XNN_INT8_BY_CHANNEL = 1, 6
XNN_FULLY_CONNECTED = 2


def finished(root, identifier):
    builder = flatbuffers.Builder()
    builder.Finish(_write(builder, root), identifier)
    return bytes(builder.Output())


def long(number):
    return Scalar("Uint64", number)


class Program:
    def __init__(self):
        self.values, self.operators, self.instructions, self.delegates = [], [], [], []
        self.buffers, self.programs = [{}], []

    def value(self, tag, table):
        self.values.append({0: byte(tag), 1: table})
        return len(self.values) - 1

    def tensor(self, *shape, at=None, more=()):
        planned = {} if at is None else {6: {0: 1, 1: at}}
        return self.value(5, {0: byte(FLOAT32), 2: ints(*shape), **planned, **dict(more)})

    def constant(self, array, order=None):
        laid = np.asarray(array, np.float32).transpose(order).tobytes()
        if {0: laid} not in self.buffers:
            self.buffers.append({0: laid})
        more = {5: self.buffers.index({0: laid})} | ({3: bytes(order)} if order else {})
        return self.tensor(*np.shape(array), more=more)

    def external(self, name, *shape):
        return self.tensor(*shape, more={9: {1: name, 2: byte(1)}})

    def integer(self, number):
        return self.value(2, {0: Scalar("Int64", number)})

    def false(self):
        return self.value(3, {})

    def instruction(self, tag, table):
        self.instructions.append({0: byte(tag), 1: table})

    def call(self, kernel, *arguments):
        operator = dict(enumerate(kernel.split(".")))
        if operator not in self.operators:
            self.operators.append(operator)
        self.instruction(1, {0: self.operators.index(operator), 1: ints(*arguments)})
        return arguments[-1]

    def kernel(self, name, *arguments, to):
        return self.call(f"aten::{name}.out", *arguments, to, to)

    def delegate(self, backend, program, *arguments):
        self.instruction(2, {0: len(self.delegates), 1: ints(*arguments)})
        self.delegates.append({0: backend, 1: {1: len(self.programs)}})
        self.programs.append({0: program})
        return arguments[-1]

    def move(self, source, target):
        self.instruction(3, {0: source, 1: target})

    def jump_unless(self, condition, destination):
        self.instruction(4, {0: condition, 1: destination})

    def bytes(self, inputs, outputs):
        plan = {0: "forward", 2: self.values, 3: ints(*inputs), 4: ints(*outputs)}
        plan |= {5: [{2: self.instructions}], 6: self.operators, 7: self.delegates}
        return finished({1: [plan], 2: self.buffers, 3: self.programs}, b"ET12")


def xnnpack_layer(weights, scales=None, tag=XNN_FULLY_CONNECTED):
    """A linear layer and a ReLU, on two rows."""
    outputs, inputs = weights.shape

    def plain(number, dtype, *shape, more):
        return {0: Scalar("Int16", dtype), 2: ints(*shape), 6: number, **more}

    values = [
        {0: byte(1), 1: plain(0, XNN_FLOAT32, 2, inputs, more={4: 0, 5: 1})},
        {0: byte(1), 1: plain(1, XNN_FLOAT32, outputs, inputs, more={3: 1})},
        {0: byte(1), 1: plain(2, XNN_FLOAT32, 2, outputs, more={4: 1, 5: 2})},
    ]
    if scales is not None:
        stored = plain(1, XNN_INT8_BY_CHANNEL, outputs, inputs, more={3: 1})
        values[1] = {0: byte(2), 1: {0: stored, 1: byte(1), 2: {0: np.array(scales, np.float32)}}}
    node = {0: byte(tag), 1: {0: 0, 1: 1, 2: -1, 3: 2}, 3: {1: Scalar("Float32", np.inf)}}
    graph = finished({1: [node], 2: values, 8: [{}, {1: long(weights.nbytes)}]}, b"XN01")
    header = struct.pack("<4x4sHIIIQ2x", b"XH00", 30, 32, len(graph), 32 + len(graph), weights.nbytes)
    return header + graph + weights.tobytes()


def delegated(program, backend="XnnpackBackend"):
    made = Program()
    x, hidden = made.tensor(2, 4, at=0), made.tensor(2, 3, at=64)
    made.delegate(backend, program, x, hidden)
    return made.bytes([x], [made.kernel("tanh", hidden, to=made.tensor(2, 3, at=0))])


def branching():
    made = Program()
    flag, x, y = made.tensor(at=0), made.tensor(2, 4, at=16), made.tensor(2, 4)
    made.jump_unless(flag, 4)
    made.move(made.kernel("mm", x, made.constant(np.eye(4)), to=made.tensor(2, 4, at=64)), y)
    made.jump_unless(made.false(), 6)
    made.move(made.kernel("mm", x, made.constant(np.ones((4, 4))), to=made.tensor(2, 4, at=64)), y)
    return made.bytes([flag, x], [y])


def mapping():
    made = Program()
    x, y, row = made.tensor(5, 2, 4, at=0), made.tensor(5, 2, 4, at=256), made.tensor(2, 4, at=512)
    size, count, done = made.integer(0), made.integer(0), made.false()
    made.call("aten::sym_size.int", x, made.integer(0), size)
    made.call("aten::select_copy.int_out", x, made.integer(0), count, row, row)
    product = made.kernel("mm", row, made.constant(np.eye(4)), to=made.tensor(2, 4, at=600))
    made.call("executorch_prim::et_copy_index.tensor", y, product, count)
    made.call("executorch_prim::add.Scalar", count, made.integer(1), count)
    made.call("executorch_prim::eq.Scalar", count, size, done)
    made.jump_unless(done, 1)
    return made.bytes([x], [y])


def data_file(key, array):
    index = finished({1: [{1: long(array.nbytes)}], 2: [{0: key}]}, b"FT01")
    root = struct.unpack_from("<I", index)[0] + 40
    header = struct.pack("<I4s4sIQQQQ", root, b"FT01", b"FH01", 40, 48, len(index) - 8, len(index) + 40, 0)
    return header + index[8:] + array.tobytes()
