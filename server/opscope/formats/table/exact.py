"""Reads a table that Opscope exported. It states what other tables leave to be guessed."""

from collections.abc import Iterable, Sequence
from itertools import zip_longest
from typing import Annotated, NamedTuple, cast

import msgspec

from opscope.formats.table import escapes
from opscope.formats.table.rows import KIND, KINDS, Record
from opscope.formats.table.shapes import Shape, parse_shapes
from opscope.ir import Call, Model, Node, ReadError, TensorType, Value, Weight
from opscope.ir.model import Kind
from opscope.parsing import paths
from opscope.parsing.assembly import Assembly, quoted

DTYPES = "OUTPUTDTYPES"
SCOPE = "SCOPEPATH"
VALUE = "CONSTANTVALUE"
CONTROLS = "CONTROLINPUTS"
GRAPH = "GRAPHNAME"
CALLS = "CALLEDGRAPHS"
OWN_COLUMNS = (KIND, DTYPES, SCOPE, VALUE, CONTROLS, GRAPH, CALLS)
NO_SCOPE = "/"

_MAX_CAPTURE_DEPTH = 256
_Slot = Annotated[int, msgspec.Meta(ge=0, le=2**20)] | None
_CALLS = msgspec.json.Decoder(list[tuple[str, str, _Slot, _Slot]])


class Wiring(NamedTuple):
    """The names that connect one row to others."""

    graph: int
    inputs: Sequence[str]
    outputs: Sequence[str]
    called: Sequence[int]


def sources(rows: Sequence[Wiring]) -> list[list[tuple[int, int] | None]]:
    """The row and port that each operand names: the latest above, the first below, a caller's, or any."""
    defined: dict[tuple[int, str], tuple[int, int]] = {}
    anywhere: dict[str, tuple[int, int]] = {}  # MindIR's graphs share constants with their siblings
    outer: dict[int, int] = {}
    for number, row in enumerate(rows):
        for port, name in enumerate(row.outputs):
            defined.setdefault((row.graph, name), (number, port))
            anywhere.setdefault(name, (number, port))
        for graph in row.called:
            outer.setdefault(graph, row.graph)

    def source(number: int, name: str) -> tuple[int, int] | None:
        graph = rows[number].graph
        for _ in range(min(len(outer) + 1, _MAX_CAPTURE_DEPTH)):
            if (graph, name) in defined:
                break
            graph = outer.get(graph, -1)
        found = defined.get((graph, name)) or anywhere.get(name)
        return found if found and found[0] != number else None

    found = []
    for number, row in enumerate(rows):
        found.append([source(number, name) if name else None for name in row.inputs])
        defined.update(((row.graph, name), (number, port)) for port, name in enumerate(row.outputs))
    return found


def further_cells(model: Model, node: Node) -> dict[str, str]:
    """What a table's other columns said of a node. The notes of other formats are not columns."""
    return (node.metadata or {}) if model.format == "table" else {}


def build(assembly: Assembly, records: Iterable[Record]) -> None:
    model = assembly.model
    graphs: dict[str, int] = {}

    def graph_named(name: str) -> int:
        if name not in graphs:
            graphs[name] = model.add_graph(name or "main")
        return graphs[name]

    rows = []
    for record in records:  # first, so that graphs keep the order of their rows and not of their calls
        cells = _own_cells(record.others)
        graph_named(escapes.decode(cells.get(GRAPH, "")))
        if _kind(cells, record.line) == "op":
            assembly.expect_operators(1)
        rows.append(record)

    wiring, operand_shapes, controls = [], [], []
    for line, (name, type, inputs, outputs, input_shapes, output_shapes), others in rows:
        own = _own_cells(others)
        graph = graph_named(escapes.decode(own.get(GRAPH, "")))
        node = Node(_kind(own, line), escapes.decode(name))
        node.outputs = _results(outputs, _shapes(output_shapes, line), own)
        node.metadata = {
            escapes.decode(title): escapes.decode(cell) for title, cell in others if title.upper() not in own
        } or None
        node.path = _path(assembly, node, own.get(SCOPE))
        if node.kind == "op":
            node.op = escapes.decode(type)
            calls = _calls(own.get(CALLS), line)
            node.calls = tuple(Call(role, graph_named(called), *slots) for role, called, *slots in calls)
        operands = escapes.decode_list(inputs)
        _check_counts(node, operands, line)
        index = model.add(graph, node)
        if node.kind == "op" and not node.op:
            assembly.report_untyped(index)
        results = [value.name for value in node.outputs]
        wiring.append(Wiring(graph, operands, results, [call.graph for call in node.calls]))
        operand_shapes.append(_shapes(input_shapes, line))
        controls.append(escapes.decode_list(own.get(CONTROLS, "")))
    _connect(assembly, wiring, operand_shapes)
    _order(assembly, controls)


def _own_cells(cells: Iterable[tuple[str, str]]) -> dict[str, str]:
    own = {title.upper(): cell for title, cell in cells if title.upper() in OWN_COLUMNS}
    return own | {KIND: own.get(KIND, "op").lower()}


def _kind(own: dict[str, str], line: int) -> Kind:
    kind = own[KIND]
    if kind not in KINDS:
        raise ReadError(f"{KIND} is {quoted(kind)}, and must be one of {', '.join(KINDS)}", line)
    return cast("Kind", kind)


def _check_counts(node: Node, operands: list[str], line: int) -> None:
    wanted = (1, 0) if node.kind == "output" else (0, 1)
    if node.kind != "op" and (len(operands), len(node.outputs)) != wanted:
        one, none = ("INPUTNAMES", "OUTPUTNAMES") if wanted[0] else ("OUTPUTNAMES", "INPUTNAMES")
        raise ReadError(f"a row of the kind {node.kind} has one name in {one} and none in {none}", line)


def _shapes(cell: str, line: int) -> list[Shape]:
    return [
        shape and tuple(None if isinstance(size, int) and size < 0 else size for size in shape)
        for shape in parse_shapes(escapes.decode(cell), line)
    ]


def _results(cell: str, shapes: list[Shape], own: dict[str, str]) -> list[Value]:
    names = escapes.decode_list(cell)
    described = zip_longest(names, escapes.decode_list(own.get(DTYPES, "")), shapes)
    values = [Value(name, TensorType(dtype or None, shape)) for name, dtype, shape in described][: len(names)]
    if values and (VALUE in own or own.get(KIND) == "weight"):
        values[0].data = Weight(escapes.decode(own[VALUE]) if VALUE in own else None)
    return values


def _path(assembly: Assembly, node: Node, cell: str | None) -> tuple[str, ...]:
    if cell is not None:
        return tuple(map(escapes.decode, paths.split(assembly, cell)))
    return paths.around(assembly, node.name) if node.kind == "op" else ()


def _calls(cell: str | None, line: int) -> list[tuple[str, str, int | None, int | None]]:
    try:
        return _CALLS.decode(escapes.decode(cell)) if cell else []
    except msgspec.DecodeError:
        raise ReadError(f'{CALLS} is not a list of calls, such as [["body","loop",0,0]]', line) from None


def _connect(assembly: Assembly, wiring: list[Wiring], operand_shapes: list[list[Shape]]) -> None:
    nodes = assembly.model.nodes
    for index, (row, found, shapes) in enumerate(zip(wiring, sources(wiring), operand_shapes, strict=True)):
        for slot, (name, source) in enumerate(zip(row.inputs, found, strict=True)):
            value = nodes[source[0]].outputs[source[1]] if source else None
            if name and value is None:
                value = Value(name, TensorType(None, shapes[slot] if slot < len(shapes) else None))
                assembly.report_dangling(name, index)
            nodes[index].inputs.append(value)


def _order(assembly: Assembly, controls: list[list[str]]) -> None:
    nodes = assembly.model.nodes
    named: dict[tuple[int, str], int] = {}
    for index, node in sorted(enumerate(nodes), key=lambda pair: pair[1].kind != "op"):
        named.setdefault((node.graph, node.name), index)
    for index, (node, names) in enumerate(zip(nodes, controls, strict=True)):
        node.controls = tuple(named[node.graph, name] for name in names if (node.graph, name) in named)
        for name in names:
            if (node.graph, name) not in named:
                assembly.report_dangling(name, index)
