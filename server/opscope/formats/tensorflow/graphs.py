"""Builds one graph: the top level of a GraphDef, or a function's body."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any

from msgspec.structs import replace

from opscope.formats.tensorflow import results, tensors
from opscope.ir import UNKNOWN, Call, Json, Node, TensorType, Value
from opscope.operators.tensorflow.meanings import MEANINGS
from opscope.operators.tensorflow.results import Result
from opscope.parsing import stored, unshown, values
from opscope.parsing.assembly import Assembly, quoted

# `node:1`, or inside a function `node:output_name:1`.
_REFERENCE = re.compile(r"([^:]*)(?::([A-Za-z_]\w*))?(?::([0-9]{1,9}))?")

# Call.first_operand and Call.first_result, by the operator without its "Stateless" and by attribute.
_CONNECTIONS: dict[tuple[str, str], tuple[int | None, int | None]] = {
    ("PartitionedCall", "f"): (0, 0),
    ("StatefulPartitionedCall", "f"): (0, 0),
    ("TPUPartitionedCall", "f"): (0, 0),
    ("BatchFunction", "f"): (0, 0),
    ("RemoteCall", "f"): (1, 0),
    ("If", "then_branch"): (1, 0),
    ("If", "else_branch"): (1, 0),
    ("Case", "branches"): (1, 0),
    ("While", "cond"): (0, None),
    ("While", "body"): (0, 0),
}


@dataclass
class Library:
    """What the graphs of one MetaGraphDef share."""

    assembly: Assembly
    version: int
    functions: dict[str, int]  # their graphs
    results: dict[str, tuple[Result, ...]]
    # A few bytes can declare any number of outputs, so those come out of an allowance.
    spare_outputs: int
    paths: dict[str, tuple[str, ...]] = field(default_factory=dict)
    modules: list[tuple[int, bytes]] = field(default_factory=list)  # of StableHLO, each with its caller
    shown: dict[bytes, Json] = field(default_factory=dict)  # attribute values, by their encoding

    def path(self, name: str) -> tuple[str, ...]:
        prefix = name.rstrip("/").rpartition("/")[0]
        if prefix not in self.paths:
            self.paths[prefix] = tuple(filter(None, prefix.split("/")))
            self.assembly.check_nesting(len(self.paths[prefix]))
        return self.paths[prefix]


class GraphBuilder:
    def __init__(self, library: Library, graph: int) -> None:
        self.library = library
        self.assembly = library.assembly
        self.model = library.assembly.model
        self.graph = graph
        self._by_name: dict[str, int] = {}
        self._first_ports: dict[int, dict[str, int]] = {}  # of each named output
        self._read_ports: dict[int, dict[tuple[str, int], int]] = {}
        self._several_named: set[int] = set()
        self._held: dict[Value, TensorType] = {}  # by the handle of a variable
        self._unclaimed: dict[TensorType, list[Value]] | None = None

    def add_argument(self, name: str, node: Node, held: TensorType | None) -> None:
        self._by_name.setdefault(name, self.model.add(self.graph, node))
        if held:
            self._held[node.outputs[0]] = held

    def node_named(self, reference: str) -> Node | None:
        index = self._by_name.get(reference.partition(":")[0])
        return None if index is None else self.model.nodes[index]

    def variable_type(self, name: str) -> TensorType | None:
        """What the variable of this name holds."""
        outputs = self.model.nodes[self._by_name[name]].outputs if name in self._by_name else []
        return self._held.get(outputs[0]) if outputs else None

    def captured(self, name: str | None, held: TensorType | None) -> Value | None:
        """The variable or constant of this name. With no signature to name it, any variable of its type."""
        if name is not None:
            node = self.node_named(name)
            return node.outputs[0] if node and node.outputs else None
        if self._unclaimed is None:
            self._unclaimed = {}
            for handle, type in self._held.items():
                self._unclaimed.setdefault(type, []).append(handle)
        alike = self._unclaimed.get(held or UNKNOWN)
        return alike.pop() if alike else None

    def add_output(self, name: str, reference: str) -> None:
        node = Node("output", name)
        node.inputs.append(self._operand(reference, self.model.add(self.graph, node)))

    def add_operators(self, protos: Any) -> None:
        self.assembly.expect_operators(len(protos))
        # A node may come before its producers.
        for index, references in [(self._add_operator(proto), proto.input[:]) for proto in protos]:
            self._connect(index, references)

    def _add_operator(self, proto: Any) -> int:
        name, op = proto.name, proto.op
        attributes = {entry.key: entry.value for entry in proto.attr[:]}
        node = Node("op", name, op, path=self.library.path(name))
        index = len(self.model.nodes)
        self._add_outputs(node, index, attributes)
        self.model.add(self.graph, node)
        if self._by_name.setdefault(name, index) != index and name:
            self.assembly.report(
                "duplicate-name", "error", f"An earlier node is also called {quoted(name)}.", index
            )
        if not op:
            self.assembly.report_untyped(index)
        # A function that is named after a built-in operator means that operator in its own body.
        callee = self.library.functions.get(op)
        if callee is not None and not (callee == self.graph and op in MEANINGS):
            node.calls = (Call("function", callee),)
        elif op.startswith("__inference_"):
            self.assembly.report_missing_function(op, index)
        elif op.startswith("InitializeTableFromTextFile"):
            unshown.undecoded(node, "table")
        elif op == "XlaCallModule" and "module" in attributes:
            self.library.modules.append((index, attributes["module"].s))
        attributes.pop("_output_shapes", None)
        self._add_attributes(node, index, attributes, {"Device": proto.device} if proto.device else {})
        return index

    def _add_outputs(self, node: Node, index: int, attributes: results.Attributes) -> None:
        library = self.library
        known = library.results.get(node.op)
        groups = None if known is None else results.groups(known, attributes, library.spare_outputs)
        dtypes: list[str | None] = [None] if groups is None else []
        if groups:
            self._first_ports[index] = ports = {}
            for name, group in groups:
                ports[name] = len(dtypes)
                dtypes += group
            library.spare_outputs -= len(dtypes) - 1
        node.outputs = [
            Value(f"{node.name}:{port}", TensorType(dtype, shape))
            for port, (dtype, shape) in enumerate(zip_longest(dtypes, results.listed_shapes(attributes)))
        ]
        type, data = results.source_result(node.op, attributes, library.version)
        # Several meta graphs, and the function that is shown as the network, repeat what the top level holds.
        if data and (data.purpose or library.functions) and not self.model.graphs[self.graph].is_function:
            data = replace(data, storage=node.name or None)
        if data and self.assembly.source.for_values and "value" in attributes:
            data = stored.recorded(data, self.assembly.source, attributes["value"].tensor)
        if node.outputs and (type is not UNKNOWN or data):
            first = node.outputs[0]
            first.data = data
            if data or first.type.shape is None:
                shape = first.type.shape if type.shape is None else type.shape
                first.type = TensorType(type.dtype or first.type.dtype, shape, type.container)
            if node.op == "VarHandleOp":
                self._held[first] = results.held_type(attributes)

    def _add_attributes(
        self, node: Node, index: int, attributes: results.Attributes, notes: dict[str, str]
    ) -> None:
        """Internal attributes and the generated names of functions say nothing of what a node computes."""
        cache = self.library.shown
        for name in sorted(attributes):  # a map's order differs from one save to the next
            proto = attributes[name]
            encoded = proto.SerializeToString()
            if (shown := cache.get(encoded)) is None:
                shown = cache[encoded] = tensors.attribute_value(proto)
            if proto.HasField("func"):
                called = {name: proto.func}
            elif isinstance(shown, list) and proto.list.func:
                called = {f"{name}[{at}]": function for at, function in enumerate(proto.list.func)}
            else:
                called = {}
            if called or name.startswith("_"):
                notes[name] = values.text(
                    ", ".join(map(str, shown)) if isinstance(shown, list) else str(shown)
                )
            else:
                node.attributes[name] = shown
            if called and not name.startswith("_"):
                self._add_calls(node, index, name, called)
        node.metadata = notes or None

    def _add_calls(self, node: Node, index: int, attribute: str, called: dict[str, Any]) -> None:
        connections = _CONNECTIONS.get(
            (node.op.lstrip("_").removeprefix("Stateless"), attribute), (None, None)
        )
        calls = []
        for role, reference in called.items():
            function = reference.name
            node.attributes |= _given_to(reference, role)
            if (graph := self.library.functions.get(function)) is not None:
                calls.append(Call("function" if role == "f" else role, graph, *connections))
                continue
            unshown.setting(node, role, function)  # with no body, only the name says what it does
            if function and function not in MEANINGS:
                self.assembly.report_missing_function(function, index)
        node.calls += tuple(calls)

    def _connect(self, index: int, references: list[str]) -> None:
        node = self.model.nodes[index]
        controls: dict[int, None] = {}
        for reference in references:
            if not reference.startswith("^"):
                # PyTorch leaves out the modules that its parameters are attributes of.
                if node.op != "prim::GetAttr" or reference in self._by_name:
                    node.inputs.append(self._operand(reference, index) if reference else None)
            elif (before := self._by_name.get(reference[1:])) is not None:
                controls[before] = None
            else:
                self.assembly.report_dangling(reference, index)
        node.controls = tuple(controls)
        if (
            node.op == "ReadVariableOp"
            and node.inputs
            and node.outputs
            and node.outputs[0].type.shape is None
        ):
            node.outputs[0].type = self._held.get(node.inputs[0] or node.outputs[0], node.outputs[0].type)

    def _operand(self, reference: str, consumer: int) -> Value:
        producer, port = self._by_name.get(reference), 0
        if producer is None and (parts := _REFERENCE.fullmatch(reference)):
            producer = self._by_name.get(parts[1])
            port = int(parts[3] or 0)
            if producer is not None and parts[2]:
                port = self._named_port(producer, parts[2], port)
        if producer is not None:
            node = self.model.nodes[producer]
            # An operator that we do not know has as many outputs as are read.
            missing = range(len(node.outputs), port + 1)
            if missing and node.kind == "op" and len(missing) <= self.library.spare_outputs:
                self.library.spare_outputs -= len(missing)
                if node.op in self.library.results:
                    message = f"{quoted(reference)} is not an output that {node.op} has."
                    self.assembly.report("missing-output", "warning", message, consumer)
                node.outputs += [Value(f"{node.name}:{at}", producer=producer, port=at) for at in missing]
            if port < len(node.outputs):
                return node.outputs[port]
        self.assembly.report_dangling(reference, consumer)
        return Value(reference)

    def _named_port(self, producer: int, output: str, item: int) -> int:
        node = self.model.nodes[producer]
        if node.op in self.library.results:
            return self._first_ports.get(producer, {}).get(output, 0) + item
        # The outputs of an operator that we do not know are numbered as they are first read.
        ports = self._read_ports.setdefault(producer, {})
        if (output, item) not in ports:
            first_read = next(iter(ports), (output, 0))[0]
            is_one_list = output == first_read and producer not in self._several_named
            if not is_one_list:
                self._several_named.add(producer)
            ports[output, item] = item if is_one_list else len(node.outputs)
        return ports[output, item]


def _given_to(function: Any, role: str) -> Iterator[tuple[str, Json]]:
    """The attributes that a reference gives its function, named as in `f.alpha`."""
    for entry in sorted(function.attr, key=lambda entry: entry.key):
        if not entry.key.startswith("_"):
            name = f"{role}.{entry.key}"
            yield name, tensors.attribute_value(entry.value)
            for at, inner in enumerate([entry.value.func, *entry.value.list.func]):
                yield from _given_to(inner, f"{name}[{at - 1}]" if at else name)
