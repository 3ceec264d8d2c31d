"""Writes any model as a layer table: a row for each node, which `exact` reads back."""

import csv
import io
import json
import re
from collections.abc import Iterable

from opscope.formats.record import Excerpt
from opscope.formats.table import exact
from opscope.formats.table.escapes import encode, encode_list, for_markdown, for_spreadsheet
from opscope.formats.table.rows import COLUMNS, KIND
from opscope.ir import UNKNOWN, Model, Node, TensorType, Value
from opscope.ir.numbers import exact_shape

Row = dict[str, str]  # encoded cells by title

_COSTS = ("PARAMS", "MACS")
_ALWAYS = (*COLUMNS, KIND)
_ORDER = (*COLUMNS, exact.DTYPES, *_COSTS, *exact.OWN_COLUMNS)
_JSON_COLUMNS = {"INPUTSHAPES", "OUTPUTSHAPES", exact.CALLS}
_JSON_STRING = re.compile(r'(?<=[\[,]")[^"]*')
# The types that the tables of dlperf give to what is not an operator.
_TYPES = {"input": "ConstantInput", "weight": "ConstantInput", "output": "Output"}


def as_csv(excerpt: Excerpt) -> bytes:
    rows = _rows(excerpt)
    titles = _titles(rows)
    text = io.StringIO()
    lines = [titles, *([row.get(title, "") for title in titles] for row in rows)]
    csv.writer(text, lineterminator="\n").writerows(map(for_spreadsheet, line) for line in lines)
    # Excel takes a file for UTF-8 only if it has the mark, which some other programs trip over.
    return text.getvalue().encode("ascii" if text.getvalue().isascii() else "utf-8-sig")


def as_markdown(excerpt: Excerpt) -> bytes:
    def cell(row: Row, title: str) -> str:
        if title in _JSON_COLUMNS:
            return _JSON_STRING.sub(lambda string: for_markdown(string[0]), row.get(title, ""))
        return for_markdown(row.get(title, ""))

    rows = _rows(excerpt)
    titles = _titles(rows)
    lines = [map(for_markdown, titles), ["---"] * len(titles)]
    lines += [[cell(row, title) for title in titles] for row in rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines).encode()


def _titles(rows: list[Row]) -> list[str]:
    filled = dict.fromkeys(title for row in rows for title, cell in row.items() if cell)
    return list(dict.fromkeys([*(title for title in _ORDER if title in _ALWAYS or title in filled), *filled]))


def _rows(excerpt: Excerpt) -> list[Row]:
    writer = _Writer(excerpt)
    return [writer.row(node) | writer.notes(index, node) for index, node in excerpt.nodes]


class _Names:
    """Hands out names that nothing else has."""

    def __init__(self, taken: Iterable[str]) -> None:
        self._taken = set(taken)
        self._last: dict[str, int] = {}

    def like(self, name: str) -> str:
        while True:
            self._last[name] = self._last.get(name, 1) + 1
            if (new := f"{name}#{self._last[name]}") not in self._taken:
                return new


def _renamed_tensors(nodes: list[Node]) -> dict[Value, str]:
    """A table connects by name, so a tensor gets a new one if its own would lead to another or to none."""
    wiring = [
        exact.Wiring(
            node.graph,
            [value.name if value else "" for value in node.inputs],
            [value.name for value in node.outputs],
            [call.graph for call in node.calls],
        )
        for node in nodes
    ]
    names = _Names(name for row in wiring for name in (*row.inputs, *row.outputs))
    renamed: dict[Value, str] = {}
    for node, sources in zip(nodes, exact.sources(wiring), strict=True):
        for value, source in zip(node.inputs, sources, strict=True):
            if value and value not in renamed:
                is_dangling = value.producer < 0 and value.name
                if (source and nodes[source[0]].outputs[source[1]]) is not (None if is_dangling else value):
                    renamed[value] = names.like(value.name)
    return renamed


def _graph_names(model: Model, order: Iterable[int]) -> dict[int, str]:
    names = _Names(graph.name for graph in model.graphs)
    given: dict[str, int] = {}
    for index in order:
        name = model.graphs[index].name
        given[names.like(name) if name in given or not name else name] = index
    return {index: name for name, index in given.items()}


def _json(value: object) -> str:
    # With no quotation mark inside a string, `_JSON_STRING` finds each one's end.
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return encode(re.sub(r"\\.", lambda pair: r"\u0022" if pair[0] == '\\"' else pair[0], text))


def _shapes(types: list[TensorType]) -> str:
    is_known = any(type.shape is not None for type in types)
    return _json([exact_shape(type.shape) for type in types]) if is_known else ""


def _scope(node: Node) -> str:
    """Empty if the name says it."""
    named = node.name.partition(";")[0].split("/")[:-1] if node.kind == "op" else []
    if node.path == tuple(filter(None, named)):
        return ""
    return "/".join(encode(name).replace("/", "&#47;") for name in node.path) or exact.NO_SCOPE


class _Writer:
    def __init__(self, excerpt: Excerpt) -> None:
        self._model = model = excerpt.model
        self._excerpt = excerpt
        nodes = [node for _, node in excerpt.nodes]
        self._listed = set(nodes)
        self._renamed = _renamed_tensors(nodes)
        self._graphs = _graph_names(model, excerpt.graphs)
        self._further = {title for node in nodes for title in exact.further_cells(model, node)}

    def row(self, node: Node) -> Row:
        types = [self._type(value) for value in node.outputs]
        data = node.outputs[0].data if node.outputs else None
        calls = [(c.role, self._graphs[c.graph], c.first_operand, c.first_result) for c in node.calls]
        earlier = [self._model.nodes[index] for index in node.controls]
        has_dtypes = any(type.dtype for type in types)
        return {
            "LAYERNAME": encode(node.name),
            "LAYERTYPE": encode(_TYPES.get(node.kind, node.op)),
            "INPUTNAMES": encode_list(map(self._name, node.inputs)),
            "OUTPUTNAMES": encode_list(map(self._name, node.outputs)),
            "INPUTSHAPES": _shapes([self._type(value) for value in node.inputs]),
            "OUTPUTSHAPES": _shapes(types),
            KIND: node.kind,
            exact.DTYPES: encode_list(type.dtype or "" for type in types) if has_dtypes else "",
            exact.SCOPE: _scope(node),
            exact.VALUE: encode(data.preview or "") if data else "",
            exact.CONTROLS: encode_list(other.name for other in earlier if other in self._listed),
            exact.GRAPH: encode(self._graphs[node.graph]) if len(self._graphs) > 1 else "",
            exact.CALLS: _json(calls) if calls else "",
        }

    def notes(self, index: int | None, node: Node) -> Row:
        """The columns that are shown when the table is opened, and not interpreted."""
        notes = {
            f"{title}_" if title.upper() in exact.OWN_COLUMNS else title: cell
            for title, cell in exact.further_cells(self._model, node).items()
        }
        if index is not None:
            counted = zip(_COSTS, self._excerpt.counts(index), strict=True)
            notes |= {title: cell for title, cell in counted if cell and title not in self._further}
        return {encode(title): encode(cell) for title, cell in notes.items()}

    def _name(self, value: Value | None) -> str:
        return self._renamed.get(value, value.name) if value else ""

    def _type(self, value: Value | None) -> TensorType:
        return self._excerpt.type_of(value) if value else UNKNOWN
