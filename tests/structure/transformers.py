"""The parts of a transformer, spelled in each operator set."""

from opscope.ir import Weight
from tests.structure.nets import Net

WIDTH, HEADS, GROUPS, SIZE, HIDDEN = 16, 4, 2, 4, 24

_STEPS = "product add mul div sub neg root mean sigmoid softmax reshape transpose slice concat tile"
SPELLINGS = {
    format: dict(zip(_STEPS.split(), ops.split(), strict=True))
    for format, ops in {
        "onnx": """MatMul Add Mul Div Sub Neg Sqrt ReduceMean Sigmoid Softmax Reshape Transpose Slice Concat
            Tile""",
        "pt2": "matmul add mul div sub neg sqrt mean sigmoid softmax view permute slice cat expand",
        "tensorflow": """BatchMatMulV2 AddV2 Mul RealDiv Sub Neg Sqrt Mean Sigmoid Softmax Reshape Transpose
            StridedSlice ConcatV2 Tile""",
        "tflite": """BATCH_MATMUL ADD MUL DIV SUB NEG SQRT MEAN LOGISTIC SOFTMAX RESHAPE TRANSPOSE SLICE
            CONCATENATION TILE""",
        "mindir": """MatMul Add Mul RealDiv Sub Neg Sqrt ReduceMean Sigmoid Softmax Reshape Transpose
            StridedSlice Concat Tile""",
        # It has no softmax, mean or division.
        "tosa": "MATMUL ADD MUL - SUB NEGATE RSQRT REDUCE_SUM SIGMOID - RESHAPE TRANSPOSE SLICE CONCAT TILE",
    }.items()
}


class Transformer(Net):
    def __init__(self, format="onnx"):
        super().__init__(format)
        self.at = ""
        self.results = []

    def do(self, step, *inputs, **attributes):
        op = SPELLINGS[self.model.format].get(step, step)
        result = self.op(op, *inputs, at=self.at, **attributes)
        if self.model.format == "pt2":
            self.model.nodes[-1].op = f"torch.ops.aten.{op}.default"
        return result

    def number(self, *values):
        is_real = isinstance(values[0], float)
        value = self.weight(*() if is_real else (len(values),), dtype="float32" if is_real else "int64")
        value.data = Weight(str(list(values)), values=values)
        return value

    def reshape(self, x, *sizes):
        result = self.do("reshape", x, self.number(*sizes))
        if self.model.format == "pt2":  # it declares every shape
            result.type = type(result.type)("float32", tuple(size if size > 0 else "n" for size in sizes))
        return result

    def linear(self, x, inputs=WIDTH, outputs=WIDTH):
        return self.do("product", x, self.weight(inputs, outputs))

    def norm(self, x):
        is_tosa = self.model.format == "tosa"
        mean = self.do("mean", self.do("mul", x, x))
        mean = self.do("mul", mean, self.number(1 / WIDTH)) if is_tosa else mean
        root = self.do("root", self.do("add", mean, self.number(1e-6)))
        return self.do("mul", self.weight(WIDTH), self.do("mul" if is_tosa else "div", x, root))

    def softmax(self, x):
        if self.model.format != "tosa":
            return self.do("softmax", x)
        powers = self.do("EXP", self.do("sub", x, self.do("REDUCE_MAX", x)))
        return self.do("mul", powers, self.do("RECIPROCAL", self.do("REDUCE_SUM", powers)))

    def heads(self, x, count):
        return self.do("transpose", self.reshape(self.linear(x, WIDTH, count * SIZE), 1, -1, count, SIZE))

    def rope(self, x):
        first, second = (self.do("slice", x, self.number(start)) for start in (0, SIZE // 2))
        turned = self.do("concat", self.do("neg", second), first)
        return self.do("add", *(self.do("mul", each, self.weight(1, 1, 9, SIZE)) for each in (x, turned)))

    def attention(self, x, source=None, cached=False):
        query, key, value = self.heads(x, HEADS), *(self.heads(source or x, GROUPS) for _ in "kv")
        query, key = self.rope(query), self.rope(key)
        if cached:
            key, value = (self.do("concat", self.input("past"), each) for each in (key, value))
            self.results += [key, value]
        key, value = (self.do("tile", each, self.number(1, 2, 1, 1)) for each in (key, value))
        scores = self.do("mul", self.do("product", query, self.do("transpose", key)), self.number(0.5))
        weights = self.softmax(self.do("add", scores, self.weight(1, 1, 9, 9)))
        mixed = self.do("transpose", self.do("product", weights, value))
        return self.linear(self.reshape(mixed, 1, -1, WIDTH))

    def network(self, x):
        gate = self.linear(x, WIDTH, HIDDEN)
        gate = self.do("mul", gate, self.do("sigmoid", gate))
        return self.linear(self.do("mul", gate, self.linear(x, WIDTH, HIDDEN)), HIDDEN, WIDTH)

    def mixture(self, x, count=4, chosen=2):
        """Each expert runs on the tokens that the router gives it."""
        best = self.do("TopK", self.do("softmax", self.linear(x, WIDTH, count)), self.number(chosen))
        result = None
        for number in range(count):
            tokens = self.do("NonZero", self.do("Equal", best, self.number(number)))
            share = self.do(
                "mul", self.network(self.do("GatherND", x, tokens)), self.do("GatherND", best, tokens)
            )
            result = self.do("add", result, share) if result else share
        return result

    def decoder(self, count, scoped=False, network=None):
        x = self.input()
        for number in range(count):
            self.at = f"layers.{number}" if scoped else ""
            x = self.do("add", x, self.attention(self.norm(x), cached=True))
            x = self.do("add", x, (network or self.network)(self.norm(x)))
        return self.end(x, *self.results)
