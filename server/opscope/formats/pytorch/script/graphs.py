"""The steps that the results depend on, as graphs. Checks, messages and the like fall away here."""

from collections import Counter
from collections.abc import Iterable

from opscope.formats.pytorch.modules import relative_name
from opscope.formats.pytorch.script.values import Block, Scope, Step, Unsupported, Wire
from opscope.ir import UNKNOWN, Call, Node, TensorType, Value
from opscope.operators.aten.meanings import meaning
from opscope.operators.aten.names import plain_name
from opscope.parsing.assembly import Assembly

Path = tuple[str, ...]

_LIST = TensorType(container="sequence<?>")
_CARRIED = 2  # a loop's operands and its body's inputs before those that it carries
_KEEP_DTYPE = ("add", "sub", "mul", "prim::If")
_CONVERTS = ("to", "to_copy", "type_as")
_LAYERS = ("convolution", "linear", "recurrent", "normalization")


def needed(results: Iterable[Wire]) -> set[Wire | Step]:
    found: set[Wire | Step] = set()
    waiting: list[Wire | None] = list(results)
    while waiting:
        if (wire := waiting.pop()) is None or wire in found:
            continue
        if wire.lost:
            raise Unsupported(f"it uses {wire.lost}")
        found.add(wire)
        if (step := wire.step) is None:
            continue
        is_loop = step.op == "prim::Loop" and bool(step.blocks)
        if step not in found:
            found.add(step)
            waiting += [*step.inputs[:_CARRIED], step.blocks[0].results[0]] if is_loop else step.inputs
        if not is_loop:
            waiting += [block.results[wire.port] for block in step.blocks]
        elif (port := wire.port) >= 0:
            [body] = step.blocks
            waiting += step.inputs[_CARRIED + port], body.parameters[_CARRIED + port]
            waiting += body.results[1 + port], step.outputs[port]
    return found


def input_dtypes(live: set[Wire | Step], steps: Iterable[Step]) -> dict[Wire, str]:
    """A layer takes data of its weights' dtype, and a table takes indices."""
    found: dict[Wire, str] = {}
    for step in filter(live.__contains__, steps):
        found |= input_dtypes(live, (inner for block in step.blocks for inner in block.steps))
        category = meaning(step.op).category
        dtypes = [wire.known.dtype for wire in step.inputs[1:] if wire and not wire.step]
        dtype = next((each for each in dtypes if "float" in (each or "")), None)
        if category == "embedding" or step.op == "aten::quantize_per_tensor":
            data, dtype = (
                (step.inputs[1:2], "int64") if category == "embedding" else (step.inputs[:1], "float32")
            )
        else:
            data = step.inputs[:1] if category in _LAYERS and step.op.startswith("aten::") else []
        while dtype and data and (wire := data[0]) and wire not in found:
            found[wire] = dtype
            maker = wire.step
            name = plain_name(maker.op) if maker else ""
            is_kept = name in _KEEP_DTYPE or (meaning(name).category == "layout" and name not in _CONVERTS)
            if not (maker and is_kept):
                break
            data = [maker.blocks[0].results[wire.port]] if maker.blocks else maker.inputs[:1]
    return found


class Graphs:
    def __init__(self, assembly: Assembly, live: set[Wire | Step], values: dict[Wire, Value]) -> None:
        """`values` has the inputs and the weights, and gains the rest."""
        self._assembly = assembly
        self._model = assembly.model
        self._live = live
        self._values = values
        self._used = Counter(value.name for value in values.values())
        self._calls = Counter[tuple[int, Path]]()

    def add(self, graph: int, block: Block, outer: Scope | None = None, depth: int = 0) -> None:
        self._assembly.check_nesting(depth)
        steps = [step for step in block.steps if step in self._live]
        self._assembly.expect_operators(len(steps))
        paths: dict[Scope | None, Path] = {outer: (), None: ()}
        for step in steps:
            node = Node("op", self._unique(step.op), step.op, attributes=step.attributes)
            node.path = self._path(graph, step.scope, paths)
            kept = [wire for wire in step.outputs if wire in self._live or not step.blocks]
            operands = step.inputs
            if step.blocks and step.op == "prim::Loop":
                operands = [*operands[:_CARRIED], *(operands[_CARRIED + wire.port] for wire in kept)]
            node.inputs = [self._values[wire] if wire else None for wire in operands]
            names = [f"{node.name}:{at}" if at else node.name for at in range(len(kept))]
            node.outputs = list(map(self._value, kept, names))
            node.calls = tuple(self._call(step, node, at, kept, depth + 1) for at in range(len(step.blocks)))
            self._model.add(graph, node)

    def add_result(self, graph: int, name: str, wire: Wire) -> None:
        self._model.add(graph, Node("output", name, inputs=[self._values[wire]]))

    def _call(self, step: Step, node: Node, number: int, kept: list[Wire], depth: int) -> Call:
        block, is_loop = step.blocks[number], step.op == "prim::Loop"
        role = "body" if is_loop else ("then_branch", "else_branch")[number]
        graph = self._model.add_graph(f"{node.name}.{role}")
        if is_loop:
            carried = [block.parameters[_CARRIED + wire.port] for wire in kept]
            names = ["round", "goes_on", *(f"carried_{at}" for at in range(len(kept)))]
            for wire, name in zip([*block.parameters[:_CARRIED], *carried], names, strict=True):
                self._model.add(
                    graph, Node("input", name, outputs=[self._value(wire, f"{node.name}.{name}")])
                )
        self.add(graph, block, step.scope, depth)
        if is_loop:
            self.add_result(graph, "goes_on", block.results[0])
        for wire, value in zip(kept, node.outputs, strict=True):
            self.add_result(graph, value.name, block.results[wire.port + is_loop])
        return Call(role, graph, 0 if is_loop else None, int(is_loop))

    def _value(self, wire: Wire, name: str) -> Value:
        is_list = wire.kind == "tensors" and not wire.may_be_none and not (wire.step and wire.step.blocks)
        self._values[wire] = Value(name, _LIST if is_list else UNKNOWN)
        return self._values[wire]

    def _unique(self, op: str) -> str:
        stem = op.rpartition("::")[2].strip("_")
        self._used[stem] += 1
        return f"{stem}_{self._used[stem] - 1}" if self._used[stem] > 1 else stem

    def _path(self, graph: int, scope: Scope | None, paths: dict[Scope | None, Path]) -> Path:
        """Each call of a module is a scope of its own, as in an exported program: `relu`, `relu@1`."""
        if scope and scope not in paths:
            outer = self._path(graph, scope.parent, paths)
            name = relative_name(scope.name, scope.parent.name if scope.parent else "")
            earlier = self._calls[graph, (*outer, name)]
            self._calls[graph, (*outer, name)] += 1
            paths[scope] = path = (*outer, f"{name}@{earlier}" if earlier else name)
            self._assembly.check_nesting(len(path))
            self._model.scope_types[path] = scope.kind
        return paths[scope]
