"""A TensorFlow 1 graph, as a text proto: a GRU cell stepped by a while loop."""

Shape = tuple[int, ...]
BATCH, FEATURES, UNITS, CLASSES = 32, 40, 128, 10
STATE = (BATCH, UNITS)
SEQUENCE = (-1, BATCH, FEATURES)
FLOAT, INT = "type: DT_FLOAT", "type: DT_INT32"


def _dims(shape: Shape) -> str:
    return " ".join(f"dim {{ size: {size} }}" for size in shape)


class Sketch:
    def __init__(self) -> None:
        self.lines: list[str] = []

    def op(self, name: str, kind: str, inputs: list[str], *shapes: Shape, **attributes: str) -> str:
        if shapes:
            listed = " ".join(f"shape {{ {_dims(shape)} }}" for shape in shapes)
            attributes["_output_shapes"] = f"list {{ {listed} }}"
        self.lines += ["node {", f'  name: "{name}"', f'  op: "{kind}"']
        self.lines += [f'  input: "{source}"' for source in inputs]
        self.lines += [f'  attr {{ key: "{key}" value {{ {value} }} }}' for key, value in attributes.items()]
        self.lines.append("}")
        return name

    def floats(self, name: str, kind: str, inputs: list[str], *shapes: Shape, **attributes: str) -> str:
        return self.op(name, kind, inputs, *shapes, T=FLOAT, **attributes)

    def constant(self, name: str, value: float, shape: Shape = (), after: str = "") -> str:
        dtype, field = ("DT_INT32", "int_val") if isinstance(value, int) else ("DT_FLOAT", "float_val")
        tensor = f"tensor {{ dtype: {dtype} tensor_shape {{ {_dims(shape)} }} {field}: {value} }}"
        controls = [f"^{after}"] if after else []
        return self.op(name, "Const", controls, shape, dtype=f"type: {dtype}", value=tensor)

    def dense(self, scope: str, x: str, rows: int, columns: int, activation: str, after: str = "") -> str:
        shape = (BATCH, columns)
        kernel = self.constant(f"{scope}/kernel", 0.01, (rows, columns), after)
        bias = self.constant(f"{scope}/bias", 0.0, (columns,), after)
        x = self.floats(f"{scope}/MatMul", "MatMul", [x, kernel], shape)
        x = self.floats(f"{scope}/BiasAdd", "BiasAdd", [x, bias], shape)
        return self.floats(f"{scope}/{activation}", activation, [x], shape)


def _cell(s: Sketch, x: str, state: str, pivot: str) -> str:
    scope, joined = "rnn/gru_cell", FEATURES + UNITS
    axis = s.constant(f"{scope}/axis", 1, after=pivot)

    def dense_on_both(name: str, memory: str, columns: int, activation: str) -> str:
        both = s.floats(f"{scope}/{name}/concat", "ConcatV2", [x, memory, axis], (BATCH, joined), N="i: 2")
        return s.dense(f"{scope}/{name}", both, joined, columns, activation, pivot)

    gates = dense_on_both("gates", state, 2 * UNITS, "Sigmoid")
    split = s.floats(f"{scope}/split", "Split", [axis, gates], STATE, STATE, num_split="i: 2")
    reset = s.floats(f"{scope}/reset", "Mul", [split, state], STATE)
    candidate = dense_on_both("candidate", reset, UNITS, "Tanh")
    change = s.floats(f"{scope}/change", "Sub", [candidate, state], STATE)
    update = s.floats(f"{scope}/update", "Mul", [f"{split}:1", change], STATE)
    return s.floats(f"{scope}/new_state", "AddV2", [state, update], STATE)


def graph() -> bytes:
    s = Sketch()
    frames = s.op("frames", "Placeholder", [], SEQUENCE, dtype=FLOAT, shape=f"shape {{ {_dims(SEQUENCE)} }}")
    length = s.op("length", "Placeholder", [], (), dtype=INT, shape="shape { }")
    positive = s.op("check/Greater", "Greater", [length, s.constant("check/zero", 0)], (), T=INT)
    check = s.op("check/Assert", "Assert", [positive, length], T=f"list {{ {INT} }}")

    def enter(name: str, value: str, shape: Shape, dtype: str, fixed: str = "true") -> str:
        return s.op(name, "Enter", [value], shape, T=dtype, frame_name='s: "rnn"', is_constant=f"b: {fixed}")

    def carry(scope: str, first: str, shape: Shape, dtype: str) -> str:
        entered = enter(f"{scope}/Enter", first, shape, dtype, fixed="false")
        merged = s.op(f"{scope}/Merge", "Merge", [entered, f"{scope}/Next"], shape, (), T=dtype, N="i: 2")
        switch = s.op(f"{scope}/Switch", "Switch", [merged, "rnn/LoopCond"], shape, shape, T=dtype)
        return s.op(f"{scope}/Identity", "Identity", [f"{switch}:1"], shape, T=dtype)

    step = carry("rnn/step", s.constant("rnn/step/first", 0, after=check), (), INT)
    state = carry("rnn/state", s.constant("rnn/state/first", 0.0, STATE), STATE, FLOAT)
    more = s.op("rnn/Less", "Less", ["rnn/step/Merge", enter("rnn/length", length, (), INT)], (), T=INT)
    s.op("rnn/LoopCond", "LoopCond", [more], ())
    operands = [
        enter("rnn/frames", frames, SEQUENCE, FLOAT),
        step,
        s.constant("rnn/time_axis", 0, after=step),
    ]
    frame = s.op("rnn/frame", "GatherV2", operands, (BATCH, FEATURES), Tparams=FLOAT, Tindices=INT, Taxis=INT)
    s.floats("rnn/state/Next", "NextIteration", [_cell(s, frame, state, step)], STATE)
    following = s.op("rnn/step/add", "AddV2", [step, s.constant("rnn/step/one", 1, after=step)], (), T=INT)
    s.op("rnn/step/Next", "NextIteration", [following], (), T=INT)
    last = s.floats("rnn/state/Exit", "Exit", ["rnn/state/Switch"], STATE)
    s.dense("classifier", last, UNITS, CLASSES, "Softmax")
    return "\n".join([*s.lines, "versions { producer: 1286 }", ""]).encode()
