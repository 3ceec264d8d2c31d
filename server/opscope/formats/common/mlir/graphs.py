"""From a document's functions and regions to graphs."""

import re
from typing import NamedTuple

from msgspec.structs import replace

from opscope.formats.common.mlir import bodies, constants, literals, locations, signatures, wrappers
from opscope.formats.common.mlir.document import UNTYPED, Argument, Block, Document, Operation, Traits, Type
from opscope.formats.common.mlir.symbols import Function, Symbols, Table
from opscope.ir import Call, Json, Node, Value, Weight
from opscope.operators.mlir.names import CALLS, call_of, is_constant
from opscope.parsing import values
from opscope.parsing.assembly import Assembly, quoted

# By operator, each region's role with `Call.first_operand` and `Call.first_result`.
_LOOP = (("cond", 0, None), ("body", 0, 0))
_REGIONS: dict[str, tuple[tuple[str, int | None, int | None], ...]] = {
    "stablehlo.while": _LOOP,
    "mhlo.while": _LOOP,
    "tosa.while_loop": _LOOP,
    **dict.fromkeys(("stablehlo.if", "mhlo.if", "tosa.cond_if", "scf.if"), (("then", 1, 0), ("else", 1, 0))),
}
_NUMBERED = re.compile(r"^%(?:arg|iterArg_?)?\d*$")  # each form numbers arguments in its own way
_CALLEES = ("", "callee", "f", "decomposition")


class _Shared(NamedTuple):
    """What the operations with the same traits have in common."""

    op: str
    domain: str
    attributes: dict[str, Json]
    calls: tuple[Call, ...]
    missing: list[tuple[str, bool]]  # functions without a body, and whether each is at least declared
    data: Weight | None
    name: str


class _Spot(NamedTuple):
    name: str
    path: tuple[str, ...]
    metadata: dict[str, str] | None


class Builder:
    """Adds a document's graphs to a model, which may be another format's."""

    def __init__(self, assembly: Assembly, document: Document) -> None:
        self._assembly = assembly
        self._model = assembly.model
        self._document = document
        self.symbols = Symbols()
        self.symbols.collect(document.operations, self.symbols.anywhere.new_child(), {})
        wrappers.unwrap(self.symbols)
        self._splats: set[Value] = set()  # the constants that repeat one value
        self._stored_by_name: list[Node] = []  # the constants that are a global or a resource
        self.elided: list[int] = []  # the constants whose values are left out
        self._visible: Table = self.symbols.anywhere
        self._shared: dict[Traits, _Shared] = {}
        self._spots: dict[str, _Spot] = {}
        self._scope: dict[str, Value] = {}
        self._waiting: list[tuple[int, int]] = []  # nodes and slots of operands that are not yet defined

    def build(self) -> int | None:
        """Gives the main graph."""
        symbols, model = self.symbols, self._model
        defined = [function for function in symbols.functions if function.operation.regions]
        for function in defined:
            function.graph = model.add_graph(values.text(function.name), is_function=True)
        for function in defined:
            self._function(function)
        main = symbols.main()
        graph = main.graph if main else None
        # Each module's go with one function, and that does not depend on the functions' order.
        by_name = sorted(defined, key=lambda function: (function is main, function.name))
        for function in {id(function.around): function for function in by_name}.values():
            signatures.keep_rest(model, function.graph or 0, "module", function.around)
        if symbols.loose:
            loose = model.add_graph("module")
            graph = loose if graph is None else graph
            self._visible = symbols.anywhere
            self._region(loose, [Block("", [], symbols.loose)], ())
            self._report_waiting()
        for node in self._stored_by_name:
            node.outputs[0].name = node.name
        constants.mark_fills(model.nodes, self._splats)
        return graph

    def _function(self, function: Function) -> None:
        assert function.graph is not None
        if function.visible is not self._visible:
            self._visible, self._shared = function.visible, {}
        self._region(function.graph, function.operation.regions[0], ())
        self._report_waiting()
        signatures.describe(self._model, function.graph, function.operation.traits.attributes)
        signatures.keep_rest(self._model, function.graph, "function", function.operation.traits.attributes)

    def _report_waiting(self) -> None:
        for index, slot in self._waiting:
            if value := self._model.nodes[index].inputs[slot]:
                self._assembly.report_dangling(value.name, index)
        self._waiting = []

    def _region(self, graph: int, blocks: list[Block], around: tuple[str, ...]) -> None:
        """`around` are the scopes of the operation that holds it, which its own operations repeat."""
        model, scope, outer_waiting = self._model, self._scope, self._waiting
        self._waiting = []
        hidden: dict[str, Value | None] = {}  # what each name that is defined here meant outside
        ends = [block.operations[-1] for block in blocks if block.operations]
        end = next(filter(bodies.is_terminator, reversed(ends)), None)
        for block in blocks:
            for index in self._arguments(graph, block, block is blocks[0]):
                self._define(index, hidden)
            for operation in block.operations:
                if operation is not end:
                    self._define(self._operator(graph, operation, around), hidden)
        for position, name in enumerate(end.operands if end else ()):
            node = Node("output", f"result{position or ''}")
            node.inputs = self._operands([name], model.add(graph, node))
        for index, slot in self._waiting:
            inputs = model.nodes[index].inputs
            if (operand := inputs[slot]) and (found := self._find(operand.name)):
                inputs[slot] = found
            else:
                outer_waiting.append((index, slot))
        self._waiting = outer_waiting
        for name, outer in hidden.items():
            if outer is None:
                del scope[name]
            else:
                scope[name] = outer

    def _arguments(self, graph: int, block: Block, is_entry: bool) -> list[int]:
        made = [Value(argument.name, argument.type.tensor) for argument in block.arguments]
        if not is_entry:
            return [self._model.add(graph, Node("op", block.label, "cf.block", outputs=made, domain="cf"))]
        nodes = [
            Node(
                "input",
                self._document.place(argument.location).name or _NUMBERED.sub(f"%arg{position}", value.name),
                outputs=[value],
                attributes=_more_of((argument.type,)),
            )
            for position, (argument, value) in enumerate(zip(block.arguments, made, strict=True))
        ]
        return [self._model.add(graph, node) for node in nodes]

    def _define(self, index: int, hidden: dict[str, Value | None]) -> None:
        for value in self._model.nodes[index].outputs:
            if (name := value.name) in hidden:
                self._assembly.report("duplicate-output", "error", f"{quoted(name)} is defined twice.", index)
            else:
                hidden[name] = self._scope.get(name)
            self._scope[name] = value

    def _find(self, name: str) -> Value | None:
        """`%0` and `%0#0` are the same."""
        return self._scope.get(name) or self._scope.get(name[:-2] if name.endswith("#0") else f"{name}#0")

    def _operands(self, names: list[str], reader: int) -> list[Value | None]:
        found = list(map(self._scope.get, names))
        for slot in range(len(names)) if None in found else ():
            found[slot] = self._find(names[slot])
            if found[slot] is None:
                found[slot] = Value(names[slot])
                self._waiting.append((reader, slot))
        return found

    def _operator(self, graph: int, operation: Operation, around: tuple[str, ...]) -> int:
        traits, model, index = operation.traits, self._model, len(self._model.nodes)
        op, domain, attributes, calls, missing, data, own_name = self._shared.get(traits) or self._share(
            traits
        )
        name, path, metadata = self._spots.get(operation.location) or self._spot(operation.location)
        operands, regions = operation.operands, operation.regions
        if regions:
            if operation.may_bind:
                operands = self._bind(operation)
            if folded := bodies.fold(operation):
                attributes, operands, regions = attributes | folded.attributes, operands + folded.captured, ()
        types = traits.types or (UNTYPED,) * len(operation.results)
        outputs = [
            Value(result, type.tensor, data) for result, type in zip(operation.results, types, strict=False)
        ]
        inner = path[len(around) :] if around and path[: len(around)] == around else path
        inputs = self._operands(operands, index)
        node = Node(
            "op",
            own_name or name,
            op,
            inputs,
            outputs,
            attributes,
            inner,
            (),
            calls,
            domain,
            metadata,
        )
        model.add(graph, node)
        if own_name and outputs:
            self._stored_by_name.append(node)
        if data and (elements := traits.value):
            if elements.encoding == "resource" and data.storage not in self._document.resources:
                self.elided.append(index)
            elif elements.type.tensor.shape and literals.is_splat(elements):
                self._splats.update(outputs)
        for function, is_declared in missing:
            if is_declared:
                message = f"The function {quoted(function)} is declared, and its body is elsewhere."
                self._assembly.report("unknown-weights", "info", message, index)
            else:
                self._assembly.report_missing_function(function, index)
        if regions:
            node.calls += self._regions(node, regions, path or around)
        return index

    def _bind(self, operation: Operation) -> list[str]:
        """Its true operands. The names that mean nothing yet are its first region's arguments."""
        entry = operation.regions[0][0]
        if entry.label:
            return operation.operands
        entry.arguments = [
            Argument(name) for name in operation.operands if not self._find(name)
        ] + entry.arguments
        return [name for name in operation.operands if self._find(name)]

    def _regions(
        self, node: Node, regions: tuple[list[Block], ...], around: tuple[str, ...]
    ) -> tuple[Call, ...]:
        calls = []
        listed = _REGIONS.get(node.op, ())
        for number, blocks in enumerate(regions):
            if node.op.endswith(".case"):
                listed_as: tuple[str, int | None, int | None] = f"branch{number}", None, 0
            else:
                listed_as = listed[number] if number < len(listed) else (f"body{number or ''}", None, None)
            role, first_operand, first_result = listed_as
            graph = self._model.add_graph(role)
            if first_operand is not None:  # the short form of a loop gives its arguments no types
                for argument, value in zip(blocks[0].arguments, node.inputs[first_operand:], strict=False):
                    if argument.type is UNTYPED and value:
                        argument.type = Type(value.type)
            self._region(graph, blocks, around)
            calls.append(Call(role, graph, first_operand, first_result))
        return tuple(calls)

    def _share(self, traits: Traits) -> _Shared:
        attributes = traits.attributes | _more_of(traits.types)
        calls, missing, holder, name = [], [], traits, constants.resource_name(traits.value)
        for key, symbol in traits.symbols:
            target = self._visible.get(symbol)
            is_call = key in _CALLEES and (bool(key) or traits.name.endswith("call"))
            if isinstance(target, Function) and target.graph is not None:
                ends = (0, 0) if is_call else (None, None)
                calls.append(Call("function" if is_call else key or "body", target.graph, *ends))
                continue
            if isinstance(target, Traits) and is_constant(traits.name):
                holder, name = target, symbol
                continue
            if isinstance(target, Function) or (is_call and target is None):
                missing.append((symbol, target is not None))
            label = key or "symbol"
            attributes[label] = values.text(
                f"{attributes[label]}, {symbol}" if label in attributes else symbol
            )
        op, data = traits.name, None
        if op in CALLS and traits.symbols:
            op = call_of(op, values.text(traits.symbols[0][1]))
        if is_constant(traits.name):
            type = traits.types[0] if traits.types else UNTYPED
            data = constants.describe(holder, type, self._document, self._assembly.source)
            data = replace(data, storage=f"@{name}") if holder is not traits else data
        elif traits.value:
            attributes["value"] = literals.as_attribute(traits.value)
        shared = _Shared(
            op, traits.name.partition(".")[0], attributes, tuple(calls), missing, data, values.text(name)
        )
        self._shared[traits] = shared
        return shared

    def _spot(self, location: str) -> _Spot:
        name, source = self._document.place(location)
        path = locations.scopes(name)
        self._assembly.check_nesting(len(path))
        spot = self._spots[location] = _Spot(name, path, {"Location": source} if source else None)
        return spot


def _more_of(types: tuple[Type, ...]) -> dict[str, Json]:
    """What a tensor's type cannot hold is shown, and compared, as an attribute."""
    return {f"type{at or ''}": values.text(type.more) for at, type in enumerate(types) if type.more}
