"""Models for the bundle's tests: written out, or drawn at random."""

from contextlib import ExitStack, closing

from opscope import bundle, structure
from opscope.ir import UNKNOWN, Call, Model, Node, TensorType, Value, Weight

HOSTILE_NAMES = [
    *("", "same", "same", "__proto__", "constructor", "a\0b", "two\nlines", "100%", "a_b", "a\\b"),
    *("'; DROP TABLE parts; --", "<img src=x>", "o1", "g0", "s1.o0", "卷积/层", "Straße", "😀", "(a+)+$"),
]


class Opener(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder = folder
        self.count = 0

    def __call__(self, model, built=None):
        self.count += 1
        path = self.folder / f"{self.count}.bundle"
        bundle.write(model, built or structure.build(model), path)
        return self.enter_context(closing(bundle.Bundle(path)))


class Sketch:
    """A model in which each node has one output, of its own name. `a/b/c` lies in the scope `a/b`."""

    def __init__(self, format="onnx"):
        self.model = Model(format)
        self.values = {}
        self.graph("main")

    def graph(self, name):
        self.current = self.model.add_graph(name)

    def add(self, kind, name, op="", inputs="", dtype=None, shape=None, **fields):
        value = Value(name, TensorType(dtype, shape), Weight() if kind == "weight" else None)
        operands = [self.values.get(each) or Value(each) for each in inputs.split()]
        outputs = [] if kind == "output" else [value]
        node = Node(kind, name, op, operands, outputs, path=tuple(name.split("/")[:-1]), **fields)
        self.values[name] = value
        return self.model.add(self.current, node)

    def input(self, name, **fields):
        return self.add("input", name, **fields)

    def weight(self, name, *shape):
        return self.add("weight", name, dtype="float32", shape=shape)

    def op(self, name, op, inputs="", **fields):
        return self.add("op", name, op, inputs, **fields)

    def output(self, name, source):
        return self.add("output", name, inputs=source)


def random_model(random):
    """Scopes, cycles, control edges, weights, branches that capture, and functions that may recurse."""
    model = Model("onnx")
    graphs = [model.add_graph(random.choice(HOSTILE_NAMES)) for _ in range(random.randint(1, 5))]
    outer = {graph: random.randrange(graph) for graph in graphs[1:] if random.random() < 0.5}
    functions = [graph for graph in graphs[1:] if graph not in outer]
    in_reach = {}
    for graph in graphs:
        own = _fill(random, model, graph, in_reach.get(outer.get(graph), []))
        in_reach[graph] = own + in_reach.get(outer.get(graph), [])
    for graph in graphs:
        callers = [node for node in model.nodes if node.graph == graph and node.op == "If"]
        for called in [inner for inner in outer if outer[inner] == graph] + functions * 2:
            if called in outer or random.random() < 0.4:
                random.choice(callers).calls += (Call("body", called),)
    return model


def _fill(random, model, graph, captured):
    def tensor():
        shape = tuple(random.choices([1, 3, "batch", None], k=random.randint(0, 3)))
        type = random.choice([UNKNOWN, TensorType(random.choice(["float32", "int64"]), shape)])
        return Value(random.choice(HOSTILE_NAMES), type)

    def add(kind, op="", inputs=(), outputs=1, path=()):
        name = random.choice(HOSTILE_NAMES)
        node = Node(kind, name, op, list(inputs), [tensor() for _ in range(outputs)], path=path)
        values.extend(node.outputs)
        return model.add(graph, node)

    def operand():
        return random.choice(random.choice([values[-3:], values[-3:], values, captured or values]))

    values, operators = [], []
    for kind in ["input"] * random.randint(1, 2) + ["weight"] * random.randint(0, 2):
        add(kind)
    types = ["Relu", "Add", "Conv", "Split", "Identity", "Identity", "Shape", "If"]
    scopes = random.sample(HOSTILE_NAMES, 3)
    for op in ["If", *random.choices(types, k=random.randint(0, 25))]:
        inputs = [operand() for _ in range(2 if op in ("Add", "Conv", "If") else 1)]
        if op == "Conv":
            inputs.append(random.choice([None, Value("dangling")]))
        path = tuple(random.choices(scopes, k=random.randint(0, 3)))
        operators.append(add("op", op, inputs, 2 if op in ("Split", "If") else 1, path))
    for index in operators:
        node = model.nodes[index]
        if node.op == "Add" and random.random() < 0.2:
            node.inputs[1] = random.choice(values)  # perhaps its own output, or a later one
        if node.op != "Identity" and random.random() < 0.1:
            node.controls = (random.choice(operators),)
    for _ in range(random.randint(1, 2)):
        add("output", inputs=[operand()], outputs=0)
    return values
