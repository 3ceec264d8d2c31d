"""From TOSA's blocks to graphs."""

import re
from dataclasses import dataclass, field

from opscope.formats.tosa import attributes
from opscope.formats.tosa.document import Block, Document, Operator, Region, Tensor
from opscope.formats.tosa.schema import DTYPES, Era
from opscope.ir import UNKNOWN, Call, Model, Node, ReadError, TensorType, Value, Weight
from opscope.parsing import paths, stored, unshown
from opscope.parsing.assembly import Assembly, quoted

# For each attribute that names a graph: the first operand that it receives, and the first result it gives.
_CALLS = {
    f"{role}_{suffix}": ends
    for role, ends in {"then": (1, 0), "else": (1, 0), "cond": (0, None), "body": (0, 0)}.items()
    for suffix in ("branch", "graph")
}
# In an MLIR location, a string before `:line` is a file and any other is a name.
_LOCATION_STRING = re.compile(r'"((?:[^"\\]|\\.)*+)"(:\d)?')


@dataclass(eq=False)
class _Scope:
    """One block, and the tensors that are visible in it."""

    block: Block
    region: int
    graph: int
    tensors: dict[str, Tensor]
    defined: dict[str, Value] = field(default_factory=dict)
    operators: list[int] = field(default_factory=list)
    caller: "_Scope | None" = None


def build(assembly: Assembly, document: Document, era: Era) -> Model:
    model = assembly.model
    version = document.version
    if version.major >= 0:
        draft = " draft" if version.draft else ""
        model.metadata["TOSA version"] = f"{version.major}.{version.minor}.{version.patch}{draft}"
    _Builder(assembly, document.regions, era).build()
    return assembly.finish()


def _tensors(block: Block) -> dict[str, Tensor]:
    shapes = [Tensor(shape.name, [shape.rank], "SHAPE", shape.data) for shape in block.shapes]
    return {tensor.name: tensor for tensor in shapes + block.tensors}


def _type(tensor: Tensor) -> TensorType:
    shape = tuple(size if 0 <= size < 2**53 else None for size in tensor.shape)
    return TensorType(DTYPES.get(str(tensor.type)), None if tensor.is_unranked else shape)


def _layer_name(location: str) -> str:
    if not location.startswith("loc("):
        return "" if location.startswith(("{", "/")) else location
    return next((match[1] for match in _LOCATION_STRING.finditer(location[:4096]) if not match[2]), "")


class _Builder:
    def __init__(self, assembly: Assembly, regions: list[Region], era: Era) -> None:
        self._assembly = assembly
        self._model = assembly.model
        self._era = era
        self._variables: dict[str, Value] = {}
        self._scopes: list[_Scope] = []
        # A branch is a block of the caller's region in 0.80, and a region in 1.x.
        self._blocks: dict[tuple[int, str], _Scope] = {}
        self._regions: dict[str, _Scope] = {}
        for number, region in enumerate(regions):
            for block in region.blocks:
                name = region.name if region.name and len(region.blocks) == 1 else block.name
                scope = _Scope(block, number, self._model.add_graph(name), _tensors(block))
                self._scopes.append(scope)
                self._blocks.setdefault((number, block.name), scope)
                self._regions.setdefault(region.name, scope)

    def build(self) -> None:
        if not self._scopes:
            raise ReadError("the TOSA file holds no graph")
        named_main = self._regions.get("main", self._scopes[0])
        main = self._blocks.get((named_main.region, "main"), named_main)
        self._model.main = main.graph
        for scope in self._scopes:
            self._add_nodes(scope)
        for scope in [main, *(scope for scope in self._scopes if scope is not main)]:
            self._connect(scope)

    def _value(self, scope: _Scope, name: str, constant: bool = False) -> Value:
        tensor = scope.tensors.get(name)
        if tensor is None:
            return Value(name, UNKNOWN, Weight() if constant else None)
        type = _type(tensor)
        if not constant:
            return Value(name, type)
        if tensor.size:
            return Value(
                name, type, stored.weight_at(type, self._assembly.source.data, tensor.offset, tensor.size)
            )
        raw = attributes.as_bytes(tensor.data) if len(tensor.data) <= stored.MAX_SMALL_BYTES else None
        weight = Weight(None if raw is None else stored.preview(type, raw))
        return Value(name, type, stored.recorded(weight, self._assembly.source, tensor.data))

    def _add_nodes(self, scope: _Scope) -> None:
        for name in scope.block.inputs:
            scope.defined[name] = value = self._value(scope, name)
            self._model.add(scope.graph, Node("input", name, outputs=[value]))
        for operator in scope.block.operators:
            scope.operators.append(self._add_operator(scope, operator))
            for value in self._model.nodes[-1].outputs:
                # So a variable that is read and then written gives a back edge: the next run's state.
                scope.defined.setdefault(value.name, value)

    def _add_operator(self, scope: _Scope, operator: Operator) -> int:
        op = operator.op if isinstance(operator.op, str) else f"OP_{operator.op}" if operator.op else ""
        outputs = [self._value(scope, name, op in ("CONST", "CONST_SHAPE")) for name in operator.outputs]
        location = operator.location.text if operator.location else ""
        dtype = outputs[0].type.dtype if outputs else None
        node = Node(
            "op",
            outputs[0].name if outputs else "",
            op,
            outputs=outputs,
            attributes=attributes.decode(op, operator.attribute or {}, self._era, dtype),
            path=paths.around(self._assembly, _layer_name(location)),
            metadata=None if location in ("", "loc(unknown)") else {"Location": location},
        )
        if any(name in scope.tensors and scope.tensors[name].has_more for name in operator.outputs):
            unshown.undecoded(node, "newer fields")
        index = self._model.add(scope.graph, node)
        if not op:
            self._assembly.report_untyped(index)
        if operator.attribute is None:
            self._assembly.report("unreadable-attribute", "warning", "Its attributes are damaged.", index)
        node.calls = tuple(self._calls(scope, node, index))
        return index

    def _calls(self, scope: _Scope, node: Node, index: int) -> list[Call]:
        calls = []
        for role, name in node.attributes.items():
            if role not in _CALLS or not isinstance(name, str):
                continue
            sibling = self._blocks.get((scope.region, name))
            target = (sibling if sibling is not scope else None) or self._regions.get(name)
            if target is None:
                message = f"The file has no block or region called {quoted(name)}."
                self._assembly.report("missing-function", "error", message, index)
            else:
                target.caller = target.caller or scope
                calls.append(Call(role, target.graph, *_CALLS[role]))
        return calls

    def _connect(self, scope: _Scope) -> None:
        for index, operator in zip(scope.operators, scope.block.operators, strict=True):
            node = self._model.nodes[index]
            node.inputs = [self._find(scope, name, index) for name in operator.inputs]
            # From here on, a name that is written again means the new value.
            scope.defined.update((value.name, value) for value in node.outputs)
        for name in scope.block.outputs:
            node = Node("output", name)
            node.inputs = [self._find(scope, name, self._model.add(scope.graph, node))]

    def _find(self, scope: _Scope, name: str, reader: int) -> Value:
        outer: _Scope | None = scope
        for _ in range(self._assembly.source.limits.max_nesting + 1):
            if outer is None:
                break
            if name in outer.defined:
                return outer.defined[name]
            outer = outer.caller
        tensor = scope.tensors.get(name)
        if tensor is None or not (tensor.variable or tensor.data or tensor.size):
            self._assembly.report_dangling(name, reader)
            return self._value(scope, name)
        # Every block declares a variable again, and all mean the same one.
        known = self._variables if tensor.variable else scope.defined
        if name not in known:
            known[name] = self._value(scope, name, constant=True)
            self._model.add(scope.graph, Node("weight", name, outputs=[known[name]]))
        return known[name]
