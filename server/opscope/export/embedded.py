"""Every answer that an exported page can give. frontend/src/source/embedded.ts reads them."""

from contextlib import suppress
from typing import Any

import msgspec

from opscope.bundle import Bundle, Projection, UnknownId
from opscope.bundle.page_types import AnalysisView, OperatorDoc, ScopeView
from opscope.export.parts import Part
from opscope.export.request import ExportError
from opscope.ir import Model, node_id

MAX_NODES = 250_000


def check_size(nodes: int) -> None:
    if nodes > MAX_NODES:
        raise ExportError(f"a page holds at most {MAX_NODES:,} nodes, and this has more; choose a scope")


def collect(
    bundle: Bundle, projection: Projection, analysis: AnalysisView, model: Model, part: Part
) -> dict[str, Any]:
    """Of the whole model if `part` is its main graph, and otherwise of the part and the way to it."""
    overview = projection.overview()
    answers = _Answers(bundle, projection, model)
    if part.id == overview["graphs"][0]["id"]:
        for graph in overview["graphs"]:
            answers.add(graph["id"], answers.nodes_of(graph["id"]))
    else:
        around = [link["id"] for link in projection.details(part.id)["ancestors"]]
        calls = projection.details(part.id)["calls"]
        answers.add(part.id, [] if calls else answers.ids(part.id, part.nodes()))
        answers.add_way([overview["graphs"][0]["id"], *around])
        graphs = [graph for graph in overview["graphs"] if graph["id"] in answers.scopes]
        overview = {**overview, "graphs": graphs, "open": [], "scopes": [answers.scopes[graphs[0]["id"]]]}
    return {
        "overview": overview,
        "analysis": analysis,
        "scopes": list(answers.scopes.values()),
        "entries": list(answers.entries.values()),
        "documentation": answers.documentation,
    }


class _Answers:
    def __init__(self, bundle: Bundle, projection: Projection, model: Model) -> None:
        self._bundle = bundle
        self._projection = projection
        self._model = model
        self._graphs = {graph.id: graph for graph in model.graphs}
        self._documented: dict[tuple[str, str], int | None] = {}
        self._domains = {node_id(node): node.domain for node in model.nodes if node.domain}
        self._drawn: set[str] = set()
        self.scopes: dict[str, ScopeView] = {}
        self.entries: dict[str, msgspec.Raw] = {}  # encoded at once, which takes far less memory
        self.documentation: list[OperatorDoc] = []

    def ids(self, beside: str, nodes: list[int]) -> list[str]:
        """Of nodes in the same call as the box `beside`."""
        prefix = beside[: beside.rfind("/") + 1]
        return [prefix + node_id(self._model.nodes[node]) for node in nodes]

    def nodes_of(self, graph_id: str) -> list[str]:
        return self.ids(graph_id, self._graphs[graph_id.rpartition("/")[2]].nodes)

    def add(self, root: str, nodes: list[str]) -> None:
        """Every scope and call below `root`. `nodes` includes those that no box draws."""
        wanted = [root, *nodes]
        todo = [root]
        for id in todo:
            check_size(len(self.entries) + len(wanted))
            boxes = self._add_scope(id)["boxes"]
            todo += [box["id"] for box in boxes if box["openable"]]
            wanted += [box["id"] for box in boxes if box["kind"] == "scope"]
            if self._is_operator(id):
                for call in self._projection.details(id)["calls"]:
                    if self._projection.details(call["id"])["box"]["openable"]:
                        wanted += [call["id"], *self.nodes_of(call["id"])]
        self._add_entries(wanted)

    def add_way(self, ids: list[str]) -> None:
        """Scopes around what was added. Their other boxes cannot be opened."""
        views = [self._add_scope(id) for id in ids]
        for view in views:
            view["boxes"] = [{**box, "openable": box["id"] in self.scopes} for box in view["boxes"]]
        self._add_entries([*ids, *(box["id"] for view in views for box in view["boxes"])])

    def _is_operator(self, id: str) -> bool:
        own = id.rpartition("/")[2]
        return own not in self._graphs and not own.startswith("s")

    def _add_scope(self, id: str) -> ScopeView:
        view = self.scopes[id] = self._projection.scopes([id])[0]
        self._drawn.update(box["id"] for box in view["boxes"])
        return view

    def _add_entries(self, todo: list[str]) -> None:
        for id in todo:
            if id in self.entries:
                continue
            entry: dict[str, Any] = {**self._projection.details(id), "id": id}
            ancestors, box = entry.pop("ancestors"), entry.pop("box")
            del entry["hidden_by"]
            entry["parent"] = ancestors[-1]["id"] if ancestors else None
            if ancestors:
                todo.append(entry["parent"])
            if id not in self._drawn:
                entry["box"] = box
            if "op" in box and (number := self._document(id, box["op"])) is not None:
                entry["documentation"] = number
            self.entries[id] = msgspec.Raw(msgspec.json.encode(entry))

    def _document(self, id: str, op: str) -> int | None:
        key = (op, self._domains.get(id.rpartition("/")[2], ""))
        if key not in self._documented:
            self._documented[key] = None
            with suppress(UnknownId):
                self.documentation.append(self._bundle.documentation(id))
                self._documented[key] = len(self.documentation) - 1
        return self._documented[key]
