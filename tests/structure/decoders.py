"""A small decoder as exporters write it, with a hook for changing one layer."""

import random

from opscope.ir import Weight
from tests.structure.nets import Net

WIDTH = 8


class Decoder(Net):
    """`change` names what is done otherwise in the layers `odd`."""

    def __init__(self, count=6, change="", odd=(), scoped=True, cached=False):
        super().__init__()
        self.scoped = scoped
        ids, self.padding = self.input("ids"), self.input("padding")
        pasts = [[self.input(f"in{n}{part}") for part in "kv"] if cached else None for n in range(count)]
        self.masks = {}
        self.presents = []
        x = self.op("Gather", self.weight(100, WIDTH), ids)
        for number, past in enumerate(pasts):
            self.at = f"layers.{number}" if scoped else ""
            self.change = change if number in odd else ""
            x = self.layer(x, past)
        self.end(self.dense(x, 100), *self.presents)

    def do(self, op, *inputs, **attributes):
        return self.op(op, *inputs, at=self.at, **attributes)

    def number(self, *values, dtype="float32"):
        shape = (len(values),) if dtype == "int64" else ()
        value = self.weight(*shape, dtype=dtype)
        value.data = Weight(str(list(values) if shape else values[0]), values=values)
        return value

    def sizes(self, *values):
        return self.number(*values, dtype="int64")

    def mask(self):
        """The first layer that needs a mask makes it for all."""
        window = 4 if self.change == "window" else None
        if window not in self.masks:
            queries, keys = (self.do("Unsqueeze", self.padding, self.sizes(axis)) for axis in (1, 2))
            seen = self.do("LessOrEqual", keys, queries)
            if window:
                seen = self.do(
                    "And", seen, self.do("Greater", keys, self.do("Sub", queries, self.sizes(window)))
                )
            self.masks[window] = self.do("Where", seen, self.number(0.0), self.number(-1e9))
        return self.masks[window]

    def norm(self, x, epsilon=1e-6):
        mean = self.do("ReduceMean", self.do("Pow", x, self.number(2.0)), axes=[-1])
        root = self.do("Sqrt", self.do("Add", mean, self.number(epsilon)))
        return self.do("Mul", self.weight(WIDTH), self.do("Div", x, root))

    def linear(self, x, may_change=False):
        change = self.change if may_change else ""
        if change == "packed":
            packed = self.weight(WIDTH, 1, 4, dtype="uint8")
            return self.do("MatMulNBits", x, packed, self.weight(WIDTH), K=WIDTH, N=WIDTH, bits=4)
        weight = self.weight(WIDTH, WIDTH, dtype="int8" if change == "quantized" else "float32")
        y = self.do(
            "MatMul",
            x,
            self.do("DequantizeLinear", weight, self.number(0.1)) if change == "quantized" else weight,
        )
        if change == "rounded":
            scale = self.number(len(self.model.nodes) / 1000)
            y = self.do("DequantizeLinear", self.do("QuantizeLinear", y, scale), scale)
        return self.do("Add", y, self.weight(WIDTH)) if change == "bias" else y

    def heads(self, x):
        batch = self.do("Gather", self.do("Shape", x), self.sizes(0))
        if self.change == "other shape arithmetic":
            batch = self.do(
                "Reshape", self.do("Slice", self.do("Shape", x), self.sizes(0), self.sizes(1)), self.sizes(-1)
            )
        split = self.sizes(-1, 4, 2) if self.change == "heads" else self.sizes(-1, 2, 4)
        return self.do("Reshape", self.linear(x), self.do("Concat", batch, split, axis=0))

    def layer(self, x, past):
        change = self.change
        normal = self.norm(x, 1e-5 if change == "epsilon" else 1e-6)
        if change == "shift":
            cut, start, end = self.sizes(3), self.sizes(0), self.sizes(99)
            normal = self.do(
                "Concat", self.do("Slice", normal, cut, end), self.do("Slice", normal, start, cut), axis=1
            )
        query, key, value = (self.heads(normal) for _ in range(3))
        if past:
            if change == "idle":
                past = [self.do("Concat", each, axis=1) for each in past]
            key, value = self.do("Concat", past[0], key, axis=1), self.do("Concat", past[1], value, axis=1)
            self.presents += [key, value]
        scores = self.do("MatMul", query, self.do("Transpose", key))
        scale = self.number(0.25 if change == "scale" else 0.5)
        scores = self.do("Mul", scores, scale)
        if change != "no mask":
            scores = self.do("Add", scores, self.mask())
        weights = self.do("Softmax", scores, axis=-2 if change == "axis" else -1)
        if change == "plumbing":
            weights = self.do("Identity", weights)
        middle = self.do("Add", x, self.linear(self.do("MatMul", weights, value)))
        if change == "clipped":
            middle = self.do("Clip", middle, self.number(-9.0), self.number(9.0))
        normal = self.norm(middle)
        gate = self.do("Tanh" if change == "activation" else "Sigmoid", self.linear(normal))
        hidden = self.linear(self.do("Mul", gate, self.linear(normal)), may_change=True)
        if change == "subtracted":
            return self.do("Sub", middle, hidden)
        return self.do("Add", normal if change == "residual" else middle, hidden)


def swapped(model, seed):
    """With the operands of some sums and products the other way round, in place."""
    rng = random.Random(seed)
    for node in model.nodes:
        if node.op in ("Add", "Mul", "And") and rng.random() < 0.5:
            node.inputs = node.inputs[::-1]
    return model
