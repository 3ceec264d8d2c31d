"""All that an exported page answers from. frontend/src/source/embedded.ts reads it."""

from contextlib import suppress
from typing import Any, cast

import msgspec

from opscope.bundle import Bundle, Projection, UnknownId
from opscope.bundle.page_types import AnalysisView, Box, OperatorDoc, ScopeView
from opscope.bundle.query.sheets import WRITTEN_OUT
from opscope.export.parts import Part
from opscope.export.request import ExportError
from opscope.ir import Model, node_id

MAX_NODES = 250_000
_INSIGHTS = ("facts", "figures", "pattern", "variant", "resolution")  # into what a closed box holds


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
            answers.add(graph["id"])
    else:
        around = [link["id"] for link in projection.details(part.id)["ancestors"]]
        answers.add(part.id)
        answers.add_way([overview["graphs"][0]["id"], *around], part.id)
        graphs = [graph for graph in overview["graphs"] if graph["id"] in answers.scopes]
        overview = {**overview, "graphs": graphs, "open": [], "scopes": [answers.scopes[graphs[0]["id"]]]}
        # Whoever shares one scope has not chosen to describe the rest.
        overview["architecture"] = []
        analysis = {**analysis, "memory": {**analysis["memory"], "curve": [], "peak_tensors": []}}
    return {"overview": overview, "analysis": analysis, **answers.finish()}


class _Answers:
    """Sheets, and the answers that they leave to be written out."""

    def __init__(self, bundle: Bundle, projection: Projection, model: Model) -> None:
        self._bundle = bundle
        self._projection = projection
        self._sheets = projection.sheets()
        self._graphs = {graph.id for graph in model.graphs}
        self._documented: dict[tuple[str, str], int | None] = {}
        self._documentation: list[OperatorDoc] = []
        self._domains = {node_id(node): node.domain for node in model.nodes if node.domain}
        self._wanted: list[str] = []  # whose details are to be written out
        self._size = 0
        self._outside: set[str] = set()
        self.scopes: dict[str, ScopeView] = {}

    def add(self, root: str) -> None:
        """Every scope and call below `root`."""
        todo = [(root, root)]  # each with the box that shows what it holds
        for id, shown_by in todo:
            self._wanted.append(id)
            if id == shown_by:
                self._add_scope(id)
            if self._is_operator(id):
                calls = [call["id"] for call in self._projection.details(id)["calls"]]
                self._wanted += calls
                todo += [(call, id if len(calls) == 1 else call) for call in calls if self._opens(call)]
                continue
            left = self._sheets.add(id, shown_by)
            sheet = self._sheets.sheets[-1]
            self._size += len(sheet.nodes.id) + len(sheet.scopes.id)
            check_size(self._size)
            self._wanted += left.details
            for scope in left.views:
                self._add_scope(scope)
            todo += [(caller, caller) for caller in left.callers if self._opens(caller)]

    def add_way(self, ids: list[str], part: str) -> None:
        """Scopes around the part. Their other boxes cannot be opened."""
        views = [self._add_scope(id) for id in ids]
        around = [*ids, *(box["id"] for view in views for box in view["boxes"])]
        self._wanted += around
        self._outside = set(around) - {part}
        for view in views:
            view["boxes"] = [
                {**self._told(box), "openable": box["id"] in self.scopes} for box in view["boxes"]
            ]

    def _told(self, box: Box) -> Box:
        if box["id"] not in self._outside:
            return box
        return cast("Box", {name: value for name, value in box.items() if name not in _INSIGHTS})

    def finish(self) -> dict[str, Any]:
        for form in self._sheets.forms:
            form["details"] |= self._documentation_of(form.pop("example"), form["box"])
        return {
            **self._sheets.shared(),
            "sheets": self._sheets.sheets,
            "scopes": list(self.scopes.values()),
            "entries": self._entries(),
            "documentation": self._documentation,
        }

    def _is_operator(self, id: str) -> bool:
        own = id.rpartition("/")[2]
        return own not in self._graphs and not own.startswith("s")

    def _opens(self, id: str) -> bool:
        return self._projection.details(id)["box"]["openable"]

    def _add_scope(self, id: str) -> ScopeView:
        view = self.scopes[id] = self._projection.scopes([id])[0]
        return view

    def _entries(self) -> list[msgspec.Raw]:
        """Each is encoded at once, which takes far less memory."""
        tables = (table for sheet in self._sheets.sheets for table in (sheet.nodes, sheet.scopes))
        known = {id for t in tables for id, form in zip(t.id, t.form, strict=True) if form != WRITTEN_OUT}
        entries = []
        for id in self._wanted:
            if id in known:
                continue
            known.add(id)
            entry: dict[str, Any] = {**self._projection.details(id)}
            ancestors = entry.pop("ancestors")
            del entry["hidden_by"]
            if id in self._outside:
                entry["box"] = self._told(entry["box"])
                entry.pop("variety", None)
            entry["parent"] = ancestors[-1]["id"] if ancestors else None
            if ancestors:
                self._wanted.append(entry["parent"])
            entries.append(msgspec.Raw(msgspec.json.encode(entry | self._documentation_of(id, entry["box"]))))
        return entries

    def _documentation_of(self, id: str, box: Box) -> dict[str, int]:
        if "op" not in box:
            return {}
        key = (box["op"], self._domains.get(id.rpartition("/")[2], ""))
        if key not in self._documented:
            self._documented[key] = None
            with suppress(UnknownId):
                self._documentation.append(self._bundle.documentation(id))
                self._documented[key] = len(self._documentation) - 1
        number = self._documented[key]
        return {} if number is None else {"documentation": number}
