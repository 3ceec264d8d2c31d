"""MLIR as text, and a small writer of StableHLO's portable bytecode."""

import struct
from collections import defaultdict

# Two layers whose weights are arguments, a function that is called twice, and a loop of three rounds.
NETWORK = """\
#loc1 = loc("params['up']")
module @jit_net attributes {mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<8xf32> loc("params['bias']"), \
%arg1: tensor<8x8xf32> loc("params['cell']"), %arg2: tensor<4x8xf32> loc(#loc1), \
%arg3: tensor<2x4xf32> loc("x")) -> (tensor<2xf32> {jax.result_info = "y"}) {
    %0 = stablehlo.dot_general %arg3, %arg2, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : \
(tensor<2x4xf32>, tensor<4x8xf32>) -> tensor<2x8xf32> loc(#loc3)
    %1 = stablehlo.broadcast_in_dim %arg0, dims = [1] : (tensor<8xf32>) -> tensor<2x8xf32> loc(#loc4)
    %2 = stablehlo.add %0, %1 : tensor<2x8xf32> loc(#loc4)
    %3 = call @relu(%2) : (tensor<2x8xf32>) -> tensor<2x8xf32> loc(#loc4)
    %c = stablehlo.constant dense<0> : tensor<i32>
    %4:3 = stablehlo.while(%iterArg = %arg1, %iterArg_0 = %c, %iterArg_1 = %3) : \
tensor<8x8xf32>, tensor<i32>, tensor<2x8xf32>
    cond {
      %c_2 = stablehlo.constant dense<3> : tensor<i32>
      %6 = stablehlo.compare LT, %iterArg_0, %c_2, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
      stablehlo.return %6 : tensor<i1>
    } do {
      %c_2 = stablehlo.constant dense<1> : tensor<i32>
      %6 = stablehlo.add %iterArg_0, %c_2 : tensor<i32>
      %7 = stablehlo.dot %iterArg_1, %iterArg : \
(tensor<2x8xf32>, tensor<8x8xf32>) -> tensor<2x8xf32> loc(#loc6)
      %8 = func.call @relu(%7) : (tensor<2x8xf32>) -> tensor<2x8xf32>
      stablehlo.return %iterArg, %6, %8 : tensor<8x8xf32>, tensor<i32>, tensor<2x8xf32>
    } loc(#loc5)
    %cst = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %5 = stablehlo.reduce(%4#2 init: %cst) applies stablehlo.maximum across dimensions = [1] : \
(tensor<2x8xf32>, tensor<f32>) -> tensor<2xf32>
    return %5 : tensor<2xf32>
  }
  func.func private @relu(%arg0: tensor<2x8xf32>) -> tensor<2x8xf32> {
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<2x8xf32>
    %0 = stablehlo.maximum %arg0, %cst : tensor<2x8xf32>
    return %0 : tensor<2x8xf32>
  }
}
#loc2 = loc("net.py":12:4 to :20)
#loc3 = loc("jit(net)/net/up/ab,bc->ac/dot_general"(#loc2))
#loc4 = loc(fused["Add:", "jit(net)/net/up/add"])
#loc5 = loc("jit(net)/net/rounds/while"(#loc2))
#loc6 = loc("jit(net)/net/rounds/while/body/cell/dot"(#loc2))
"""

# Dialects whose syntax is not known.
OTHERS = """\
#map = affine_map<(d0, d1) -> (d0, d1)>
!weights = tensor<2x2x!quant.uniform<i8:f32:0, {0.5:1,0.25}>>
module {
  ml_program.global private @table(dense_resource<blob> : tensor<3xf32>) : tensor<3xf32>
  func.func @forward(%x: tensor<?x2xf32>, %n: index) -> tensor<?x2xf32> {
    %zero = arith.constant 0.0 : f32
    %w = "tfl.pseudo_qconst"() {value = dense<[[3, 5], [4, -8]]> : tensor<2x2xi8>} : () -> !weights
    %t = ml_program.global_load_const @table : tensor<3xf32>
    %y = "acme.layer"(%x, %w, %t) {rate = 2.5e-01 : f32, fused} : (tensor<?x2xf32>, !weights, tensor<3xf32>)
        -> tensor<?x2xf32>
    %r = linalg.generic {indexing_maps = [#map, #map]}
        ins(%y : tensor<?x2xf32>) outs(%x : tensor<?x2xf32>) {
    ^bb0(%in: f32, %out: f32):
      %0 = arith.cmpf ugt, %in, %zero : f32
      %1 = arith.select %0, %in, %zero : f32
      linalg.yield %1 : f32
    } -> tensor<?x2xf32>
    %s = scf.for %i = %n to %n step %n iter_args(%sum = %r) -> (tensor<?x2xf32>) {
      %0 = arith.addf %sum, %y : tensor<?x2xf32>
      scf.yield %0 : tensor<?x2xf32>
    }
    return %s : tensor<?x2xf32>
  }
}
{-#
  dialect_resources: { builtin: { blob: "0x040000000000803F000000400000C0BF" } }
#-}
"""


def function(body, arguments="", name="main"):
    return f"func.func @{name}({arguments}) {{\n{body}\n}}\n"


class _Lines:
    """Writes StableHLO as JAX prints it. A value is its name and its shape."""

    def __init__(self):
        self.lines, self.arguments, self.locations, self.scope = [], [], {}, ""

    def argument(self, name, *shape):
        self.arguments.append(f'%arg{len(self.arguments)}: {tensor(shape)} loc("{name}")')
        return f"%arg{len(self.arguments) - 1}", shape

    def weight(self, name, *shape):
        return self.argument(f"params['{self.scope}']['{name}']", *shape)

    def add(self, written, operands, shape):
        name = f"%{len(self.lines)}"
        types = f"({', '.join(tensor(each) for _, each in operands)}) -> " if operands else ""
        location = self.locations.setdefault(f"{self.scope}/{written.split()[0]}", len(self.locations))
        text = written.format(*(each for each, _ in operands))
        self.lines.append(f"    {name} = {text} : {types}{tensor(shape)} loc(#loc{location})")
        return name, shape

    def constant(self, value):
        return self.add(f"stablehlo.constant dense<{value:e}>", [], ())

    def each(self, op, x, y=None, axes=()):
        """A second operand of another shape is broadcast first, its axes becoming `axes`."""
        y = self.constant(y) if isinstance(y, float) else y
        if y and y[1] != x[1]:
            y = self.add(f"stablehlo.broadcast_in_dim {{}}, dims = {list(axes)}", [y], x[1])
        return self.add(f"stablehlo.{op} {{}}" + ", {}" * bool(y), [x, y] if y else [x], x[1])

    def sum(self, x):
        written = (
            f"stablehlo.reduce({{}} init: {{}}) applies stablehlo.add across dimensions = [{len(x[1]) - 1}]"
        )
        return self.add(written, [x, self.constant(0)], x[1][:-1])

    def dot(self, x, y, summed, shape, batch=""):
        batch = batch and f"batching_dims = {batch}, "
        return self.add(
            f"stablehlo.dot_general {{}}, {{}}, {batch}contracting_dims = {summed}", [x, y], shape
        )

    def norm(self, x):
        mean, second = (
            self.each("divide", self.sum(each), 32.0) for each in (x, self.each("multiply", x, x))
        )
        variance = self.each("subtract", second, self.each("multiply", mean, mean))
        factor = self.each("rsqrt", self.each("add", variance, 1e-6))
        scaled = self.each("multiply", self.each("subtract", x, mean, (0, 1)), factor, (0, 1))
        return self.each("multiply", scaled, self.weight("scale", 32), (2,))


def tensor(shape):
    return f"tensor<{''.join(f'{size}x' for size in shape)}f32>"


def transformer(layers):
    """About 45 operators for each layer, whose weights are arguments."""
    code, stream, wide = _Lines(), (1, 16, 32), (1, 16, 64)
    x = code.argument("x", *stream)
    for layer in range(layers):
        code.scope = f"layer_{layer}/attention"
        y = code.norm(x)
        q, k, v = (code.dot(y, code.weight(name, 32, 4, 8), "[2] x [0]", (1, 16, 4, 8)) for name in "qkv")
        scores = code.dot(q, k, "[3] x [3]", (1, 4, 16, 16), "[0, 2] x [0, 2]")
        scores = code.each("exponential", code.each("multiply", scores, 0.35))
        scores = code.each("divide", scores, code.sum(scores), (0, 1, 2))
        y = code.dot(scores, v, "[3] x [1]", (1, 4, 16, 8), "[0, 1] x [0, 2]")
        y = code.add("stablehlo.transpose {}, dims = [0, 2, 1, 3]", [y], (1, 16, 4, 8))
        x = code.each("add", x, code.dot(y, code.weight("o", 4, 8, 32), "[2, 3] x [0, 1]", stream))
        code.scope = f"layer_{layer}/mlp"
        y = code.add("call @relu({})", [code.dot(x, code.weight("up", 32, 64), "[2] x [0]", wide)], wide)
        x = code.each("add", x, code.dot(y, code.weight("down", 64, 32), "[2] x [0]", stream))
    type = tensor(wide)
    relu = f"""  func.func private @relu(%arg0: {type}) -> {type} {{
    %cst = stablehlo.constant dense<0.000000e+00> : {type}
    %0 = stablehlo.maximum %arg0, %cst : {type}
    return %0 : {type}
  }}"""
    head = f"module @jit_net {{\n  func.func public @main({', '.join(code.arguments)}) -> {tensor(stream)} {{"
    locations = (f'#loc{at} = loc("jit(net)/{name}")' for name, at in code.locations.items())
    return "\n".join(
        [head, *code.lines, f"    return {x[0]} : {tensor(stream)}", "  }", relu, "}", *locations, ""]
    )


def number(value):
    more = next(more for more in range(8) if value < 128 << 7 * more)
    return ((value << 1 | 1) << more).to_bytes(more + 1, "little")


def listed(items):
    items = list(items)
    return number(len(items)) + b"".join(items)


def section(kind, content):
    return bytes([kind]) + number(len(content)) + content


class Bytecode:
    """Version 6. Each method gives the bytes that refer to what it adds."""

    def __init__(self):
        self._tables = defaultdict(dict)

    def _index(self, table, entry):
        return self._tables[table].setdefault(entry, len(self._tables[table]))

    def _attribute(self, code, content, dialect=1):
        return number(self._index("attributes", (dialect, number(code) + content)))

    def _type(self, shape, code=4):
        element = number(self._index("types", (1, number(code))))
        return self._index("types", (1, number(20) + listed(number(2 * size) for size in shape) + element))

    def string(self, text):
        return self._attribute(14, number(self._index("strings", text)))

    def floats(self, shape, values):
        raw = struct.pack(f"<{len(values)}f", *values)
        return self._attribute(15, number(self._type(shape)) + number(len(raw)) + raw)

    def integers(self, values):
        raw = struct.pack(f"<{len(values)}q", *values)
        return self._attribute(15, number(self._type([len(values)], 14)) + number(len(raw)) + raw)

    def nothing(self):
        return self._attribute(1, listed([]))

    def operation(self, name, operands=(), shape=None, properties=(), location="", region=None):
        """Values are numbered within a function: first its arguments, and then each result."""
        named = self._attribute(2, number(self._index("strings", location)), 0)
        place = self._attribute(14, named + self._attribute(15, b"", 0), 0)
        parts = {
            0x40: properties and number(self._index("properties", b"".join(properties))),
            0x02: shape is not None and listed([number(self._type(shape))]),
            0x04: operands and listed(map(number, operands)),
            0x10: region and number(3) + section(4, region),
        }
        has = bytes([sum(bit for bit, part in parts.items() if part)])
        return number(self._index("names", name)) + has + place + b"".join(filter(None, parts.values()))

    def function(self, name, shapes, operations):
        arguments = listed(number(2 * self._type(shape)) for shape in shapes) + b"\0"
        block = number(2 * len(operations) + 1) + arguments + b"".join(operations)
        region = number(1) + number(len(shapes) + len(operations)) + block
        properties = [
            self.nothing(),
            self.nothing(),
            self.nothing(),
            self.string(name),
            self.string("public"),
        ]
        return self.operation("func_v1", properties=properties, region=region)

    def file(self, functions):
        tables = self._tables
        dialects = listed(number(2 * self._index("strings", name)) for name in ("builtin", "vhlo"))
        names = listed(number(2 * self._index("strings", name) + 1) for name in tables["names"])
        entries = [*tables["attributes"], *tables["types"]]
        sizes = (number(dialect) + listed([number(2 * len(content) + 1)]) for dialect, content in entries)
        strings = [text.encode() + b"\0" for text in tables["strings"]]
        sections = {
            0: listed(number(len(text)) for text in reversed(strings)) + b"".join(strings),
            1: dialects + number(len(tables["names"])) + number(1) + names,
            2: b"".join(content for _, content in entries),
            3: number(len(tables["attributes"])) + number(len(tables["types"])) + b"".join(sizes),
            8: listed(number(len(content)) + content for content in tables["properties"]),
            4: number(2 * len(functions)) + b"".join(functions),
        }
        return (
            b"ML\xefR"
            + number(6)
            + b"StableHLO_v1.0.0\0"
            + b"".join(section(*each) for each in sections.items())
        )


def dense_layer():
    """`x[2, 3] @ w[3, 4] + [1, 2, 3, 4]`, where `w` and `x` are arguments."""
    code = Bytecode()
    dimensions = [
        code.integers([]),
        code.integers([1]),
        code.nothing(),
        code.integers([]),
        code.integers([0]),
    ]
    operations = [
        code.operation("dot_general_v1", [1, 0], [2, 4], dimensions, "jit(f)/dense/dot_general"),
        code.operation("constant_v1", [], [4], [code.floats([4], [1, 2, 3, 4])]),
        code.operation("broadcast_in_dim_v1", [3], [2, 4], [code.integers([1])]),
        code.operation("add_v1", [2, 4], [2, 4], location="jit(f)/dense/add"),
        code.operation("return_v1", [5]),
    ]
    return code.file([code.function("main", [[3, 4], [2, 3]], operations)])
