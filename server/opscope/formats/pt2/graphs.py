"""An exported program's graph, and those inside its control flow, as nodes."""

from collections import deque
from typing import NamedTuple

import msgspec

from opscope.formats.pt2 import arguments, schema, symbols, ties
from opscope.formats.pt2.scopes import Scopes
from opscope.ir import UNKNOWN, Call, Json, Node, TensorType, Value, Weight
from opscope.ir.tensors import Purpose
from opscope.operators.aten.buffers import buffer_purpose
from opscope.operators.aten.signatures import OPTIONAL_TENSORS
from opscope.parsing import unshown, values
from opscope.parsing.assembly import Assembly

_STORED = ("parameter", "buffer", "tensor_constant", "custom_obj")
_ROLES = {"cond": ("then_branch", "else_branch"), "while_loop": ("cond", "body")}


class _Waiting(NamedTuple):
    index_in_model: int
    graph: schema.Graph
    depth: int = 0
    caller_stack: str = ""


def add_program(
    assembly: Assembly, name: str, module: schema.GraphModule, payloads: dict[str, schema.Payload]
) -> None:
    waiting: deque[_Waiting] = deque()
    main = _Waiting(assembly.model.add_graph(name), module.graph)
    _Graph(assembly, main, waiting).read(module.signature, payloads)
    while waiting:
        _Graph(assembly, waiting.popleft(), waiting).read(schema.Signature(), {})


class _Graph:
    def __init__(self, assembly: Assembly, job: _Waiting, waiting: deque[_Waiting]) -> None:
        assembly.check_nesting(job.depth)
        assembly.expect_operators(len(job.graph.nodes))
        self._assembly = assembly
        self._job = job
        self._graph = job.graph
        self._waiting = waiting
        self._scopes = Scopes(assembly, job.caller_stack)
        self._values: dict[str, Value] = {}

    def read(self, signature: schema.Signature, payloads: dict[str, schema.Payload]) -> None:
        self._add_inputs(signature, payloads)
        for node in self._graph.nodes:
            self._add_operator(node)
        specs = signature.output_specs
        for position, argument in enumerate(self._graph.outputs):
            kind, spec = _only(specs[position] if position < len(specs) else {})
            for name in filter(None, arguments.names(argument)):
                metadata = {"kind": kind.replace("_", " ")} if kind not in ("", "user_output") else None
                self._add(
                    Node("output", spec.target or name, inputs=[self._operand(name)], metadata=metadata)
                )
        self._note_constants()

    def _note_constants(self) -> None:
        """Arguments and results that are plain numbers or text have no node, so the graph's last has them."""
        model = self._assembly.model
        for label, listed in (("arguments", self._graph.inputs), ("results", self._graph.outputs)):
            constants = {
                position: arguments.literal(argument, self._symbol)
                for position, argument in enumerate(listed)
                if not any(arguments.names(argument))
            }
            for last in model.graphs[self._job.index_in_model].nodes[-1:] if constants else ():
                unshown.setting(model.nodes[last], f"constant {label}", str(constants))

    def _add(self, node: Node) -> int:
        return self._assembly.model.add(self._job.index_in_model, node)

    def _add_inputs(self, signature: schema.Signature, payloads: dict[str, schema.Payload]) -> None:
        specs = signature.input_specs
        nodes: list[Node] = []
        weights: list[Node] = []
        for position, argument in enumerate(self._graph.inputs):
            kind, spec = _only(specs[position] if position < len(specs) else {})
            for value in self._results(argument):
                if kind not in _STORED:
                    nodes.append(Node("input", value.name, outputs=[value]))
                    continue
                node = Node("weight", spec.target or value.name, outputs=[value])
                node.metadata = {"kind": kind.replace("_", " ")}
                purpose: Purpose = "parameter" if kind == "parameter" else buffer_purpose(node.name)
                value.data = Weight(purpose=None if kind == "custom_obj" else purpose)
                weights.append(node)
                nodes.append(node)
        tied = ties.find(weights, payloads, self._graph)
        for node in nodes:
            [value] = node.outputs
            if first := tied.get(node):
                self._values[value.name] = first.outputs[0]
                first.attributes.setdefault("tied_to", []).append(node.name)
            else:
                self._add(node)
        for node in weights:
            node.outputs[0].name = node.name

    def _results(self, argument: schema.Union) -> list[Value]:
        scalar = arguments.scalar_type(argument)
        made = [Value(name, scalar or self._type(name)) for name in arguments.names(argument) if name]
        self._values.update((value.name, value) for value in made)
        return made

    def _type(self, name: str) -> TensorType:
        meta = self._graph.tensor_values.get(name)
        if meta is None:
            return UNKNOWN
        shape = None if meta.sizes is None else tuple(map(symbols.size, meta.sizes))
        return TensorType(schema.DTYPES.get(meta.dtype), shape)

    def _operand(self, name: str) -> Value:
        """The value, as an operand of the node that is added next."""
        if name not in self._values:
            self._assembly.report_dangling(name, len(self._assembly.model.nodes))
        return self._values.get(name) or Value(name, self._type(name))

    def _symbol(self, name: str) -> Json:
        known = symbols.size(self._graph.sym_int_values.get(name, {}))
        return name if known is None else known

    def _add_operator(self, stored: schema.Node) -> None:
        stack = stored.metadata.get("nn_module_stack", "")
        node = Node("op", "", stored.target, path=self._scopes.path(stack))
        called = self._take_arguments(stored, node)
        node.outputs = [value for output in stored.outputs for value in self._results(output)]
        node.name = stored.name or (node.outputs[0].name if node.outputs else "")
        if trace := stored.metadata.get("stack_trace"):
            node.metadata = {"source": values.text(trace.strip())}
        roles = _ROLES.get(stored.target.rpartition(".")[2], ())
        for position, (argument, first_operand) in enumerate(called):
            graph = self._assembly.model.add_graph(argument.name)
            self._waiting.append(_Waiting(graph, argument.graph, self._job.depth + 1, stack))
            role = roles[position] if position < len(roles) else "body" if len(called) == 1 else argument.name
            node.calls += (_call(node, role, graph, argument.graph, first_operand),)
        index = self._add(node)
        if not stored.target:
            self._assembly.report_untyped(index)

    def _take_arguments(self, stored: schema.Node, node: Node) -> list[tuple[schema.GraphArgument, int]]:
        """Fill in operands and attributes. Returns the graphs, each with the count of operands before it."""
        called = []
        sizes: list[Value | None] = []
        for position, given in enumerate(stored.inputs):
            if "as_graph" in given.arg:
                called.append(
                    (msgspec.convert(given.arg["as_graph"], schema.GraphArgument), len(node.inputs))
                )
                continue
            operands = [None if name is None else self._operand(name) for name in arguments.names(given.arg)]
            if arguments.is_tensor(given.arg) or (operands and ".higher_order." in stored.target):
                node.inputs += operands
            elif "as_none" in given.arg and given.name in OPTIONAL_TENSORS:
                node.inputs.append(None)
            else:
                sizes += operands
                node.attributes[given.name or f"arg{position}"] = arguments.literal(given.arg, self._symbol)
        node.inputs += sizes
        return called


def _call(node: Node, role: str, index: int, graph: schema.Graph, first_operand: int) -> Call:
    """Operands and results are joined only where their counts agree, which they do not for flex attention."""
    inputs, outputs = (
        sum(1 for argument in side for name in arguments.names(argument) if name)
        for side in (graph.inputs, graph.outputs)
    )
    takes_operands = inputs == len(node.inputs) - first_operand
    gives_results = takes_operands and outputs == len(node.outputs) and role != "cond"
    return Call(role, index, first_operand if takes_operands else None, 0 if gives_results else None)


def _only(union: dict[str, schema.Spec]) -> tuple[str, schema.Spec]:
    return next(iter(union.items()), ("", schema.Spec()))
