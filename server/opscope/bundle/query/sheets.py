"""A scope and all below it as columns, from which an exported page works out its answers.

Writing every answer out takes minutes for a large model. So boxes that differ only in their names and
wiring share a form, made from the real answer for one of them, and frontend/src/source/sheet.ts adds
the rest. The few places that need more than that are left to be written out.
"""

from typing import Any, NamedTuple, cast

import msgspec
import numpy as np
from msgspec import Struct

from opscope.bundle.ids import scope_id
from opscope.bundle.page_types import Box, Link, Tensor
from opscope.bundle.query.boxes import (
    CONTROL_PORT,
    add_rows,
    dissolved_scope,
    link,
    stored_node,
    tensor_in,
)
from opscope.bundle.query.details import details, metadata_of, node_near
from opscope.bundle.query.places import id_of, locate
from opscope.bundle.query.visible import Visible
from opscope.bundle.query.with_analysis import Analysed
from opscope.bundle.storage.arrays import Distinct, Grouped, Ints, Mask, ints, running_total
from opscope.bundle.storage.frames import Frame, Place
from opscope.ir import Node, node_id

WRITTEN_OUT = -1  # in place of a form


class Nodes(Struct):
    """By position. A later position is that of a link in `Sheet.beyond`."""

    id: list[str]
    name: list[str]
    form: list[int]
    own: list[Box | None]  # what its box has beyond the form
    owner: list[int]  # the innermost scope
    drawn: list[bool]
    drawn_as: list[int]
    path: list[int]
    attributes: list[int]
    metadata: list[int]
    listed: list[int]  # the positions in the order of the file


class Scopes(Struct):
    """Parents first. The first id is that of the box which shows the sheet, and may be a caller's."""

    id: list[str]
    name: list[str]
    form: list[int]
    parent: list[int]
    start: list[int]
    end: list[int]
    drawn: list[bool]
    path: list[int]


class Tensors(Struct):
    key: list[str]
    name: list[str]
    form: list[int]
    producer: list[int]
    port: list[int]
    stored: list[str | None]


class Sheet(Struct):
    nodes: Nodes
    scopes: Scopes
    tensors: Tensors
    reads: dict[str, list[int]]  # as the file states them
    edges: dict[str, list[int]]  # as they are drawn
    beyond: list[Link]


class Leftovers(NamedTuple):
    """The ids that a sheet cannot answer for."""

    details: list[str]
    views: list[str]
    callers: list[str]  # those that are drawn; what they call is not in the sheet


class Sheets:
    """Of an analysed view. All of them number their forms, paths and attributes in the same lists."""

    def __init__(self, visible: Visible, analysed: Analysed) -> None:
        self._visible = visible
        self._analysed = analysed
        self._tables = tables = visible.tables
        self.sheets: list[Sheet] = []
        self.forms: list[dict[str, Any]] = []
        self._form_numbers: dict[object, int] = {}
        self._tensor_forms: list[Tensor] = []
        self._tensor_numbers: dict[object, int] = {}
        self._paths = Distinct[tuple[str, ...]](())
        self._attributes = Distinct(b"[]")
        self._metadata = Distinct[tuple[tuple[str, str], ...]](())
        self._contents = Distinct[object](None)
        self._reads_by_end = [
            Grouped(visible.position[ends], tables.size)
            for ends in (tables.reads.source, tables.reads.target)
        ]
        self._is_drawn_caller = visible.shown & np.isin(np.arange(tables.size), tables.columns.caller)
        self._holders = _holders(visible)
        self._has_findings = analysed.with_findings()

    def shared(self) -> dict[str, Any]:
        return {
            "forms": self.forms,
            "tensor_forms": self._tensor_forms,
            "paths": self._paths.listed,
            "attributes": list(map(msgspec.Raw, self._attributes.listed)),
            "metadata": self._metadata.listed,
        }

    def add(self, id: str, shown_by: str) -> Leftovers:
        """The sheet of the scope `id`, whose children appear in the open box `shown_by`."""
        visible = self._visible
        top = locate(visible, id)
        start, end = visible.span(top.number)
        members = visible.tree.node[start:end]
        wiring = visible.wiring(top.frame)
        is_wired = np.isin(members, [node for pairs in wiring for _, node in pairs])
        nodes, contents = self._nodes(top, members, is_wired)
        scopes, views = self._scopes(top, nodes.id, contents, is_wired)
        left = Leftovers(
            [id for each in (scopes, nodes) for id, form in zip(each.id, each.form, strict=True) if form < 0],
            views,
            [nodes.id[at] for at in np.flatnonzero(self._is_drawn_caller[members]).tolist()],
        )
        scopes.id[0] = shown_by
        self.sheets.append(self._wired(top, nodes, scopes))
        return left

    def _form(self, key: object, place: Place) -> int:
        """Called for the first place with this key."""
        found = details(self._visible, place)
        own = ("id", "name", "tensor", "rows", "more_rows", *(() if place.is_scope else ("detail",)))
        form: dict[str, Any] = {
            "example": found["box"]["id"],
            "box": {name: value for name, value in found["box"].items() if name not in own},
            "details": {
                name: found.get(name) for name in ("op_counts", "findings", "variety") if name in found
            },
            "has_tensor": "tensor" in found["box"],
            "slots": () if place.is_scope else self._tables.meaning(place.number).slots,
        }
        self.forms.append(form)
        return self._form_numbers.setdefault(key, len(self.forms) - 1)

    def _nodes(self, top: Place, members: Ints, is_wired: Mask) -> tuple[Nodes, Ints]:
        """With a number for each that is equal only where they add the same to a scope's box."""
        visible, tables, frame = self._visible, self._tables, top.frame
        columns, start = tables.columns, visible.span(top.number)[0]
        indices: list[int] = members.tolist()
        nodes = list(map(tables.node, indices))
        drawn_as = visible.position[self._holders[members]] - start
        is_unusual = is_wired | (drawn_as < 0) | (drawn_as >= len(members))
        alike = zip(
            *(
                column[members].tolist()
                for column in (columns.op, columns.kind, columns.folded, columns.noise)
            ),
            visible.shown[members].tolist(),
            *self._analysed.overlay.node_codes(frame, members),
            strict=True,
        )
        forms, contents = [], []
        flags = zip(is_unusual.tolist(), self._has_findings[members].tolist(), strict=True)
        for index, node, key, (unusual, has_findings) in zip(indices, nodes, alike, flags, strict=True):
            is_written_out = unusual or _needs_more(node)
            content: object = (frame.prefix, index) if is_written_out or has_findings else key
            form = WRITTEN_OUT if is_written_out else self._form_numbers.get(content)
            forms.append(self._form(content, Place(frame, False, index)) if form is None else form)
            if tables.meanings[key[0]].category == "convolution":
                content = content, self._analysed.resolutions.of_result(frame, index)
            contents.append(self._contents[content])
        encode, attributes, metadata = msgspec.json.Encoder().encode, self._attributes, self._metadata
        return Nodes(
            id=[frame.prefix + node_id(node) for node in nodes],
            name=[node.name for node in nodes],
            form=forms,
            own=[self._own(frame, index, node) for index, node in zip(indices, nodes, strict=True)],
            owner=(visible.tree.owner[start : start + len(nodes)] - top.number).tolist(),
            drawn=visible.shown[members].tolist(),
            drawn_as=drawn_as.tolist(),
            path=[self._paths[node.path] for node in nodes],
            attributes=[attributes[encode([*n.attributes.items()])] if n.attributes else 0 for n in nodes],
            metadata=[metadata[tuple(metadata_of(n))] if n.domain or n.metadata else 0 for n in nodes],
            listed=np.argsort(members).tolist(),
        ), ints(contents)

    def _own(self, frame: Frame, index: int, node: Node) -> Box | None:
        own = cast("Box", {})
        if node.path and (detail := dissolved_scope(self._visible, index, node)) is not None:
            own["detail"] = detail
        if node.inputs:
            add_rows(own, self._visible, frame, index)
        return own or None

    def _scopes(self, top: Place, ids: list[str], contents: Ints, is_wired: Mask) -> tuple[Scopes, list[str]]:
        """With the ids of those whose views hold the wiring of a call."""
        visible, tree, (frame, _, first) = self._visible, self._visible.tree, top
        span = slice(first, tree.after.item(first))
        start, end = (column[span] - tree.start.item(first) for column in (tree.start, tree.end))
        wired_before = running_total(is_wired)
        has_wired = (wired_before[end] > wired_before[start]).tolist()
        drawn = visible.boxes_before[tree.end[span]] > visible.boxes_before[tree.start[span]]
        parents = tree.parent[span] - first
        members = np.bincount(parents[1:][drawn[1:]], minlength=len(drawn)).tolist()
        costs = self._analysed.scope_codes(frame, np.arange(span.start, span.stop))
        outer = [tree.names[at] for at in tree.ancestry(first)[1:] if tree.origins[at] == "declared"]
        scopes = Scopes(
            id=[id_of(visible, top)],
            name=tree.names[span],
            form=[WRITTEN_OUT],
            parent=parents.tolist(),
            start=start.tolist(),
            end=end.tolist(),
            drawn=drawn.tolist(),
            path=[self._paths[tuple(outer)]],
        )
        for at, scope in enumerate(range(first + 1, span.stop), 1):
            name, origin, detail = tree.names[scope], tree.origins[scope], tree.details[scope]
            own_id = ids[scopes.start[at]][len(frame.prefix) :]
            scopes.id.append(frame.prefix + scope_id(tree.depth.item(scope), own_id))
            path = scopes.path[scopes.parent[at]]
            scopes.path.append(self._paths[*self._paths.listed[path], name] if origin == "declared" else path)
            key = (
                contents[scopes.start[at] : scopes.end[at]].tobytes(),
                (origin, detail != name and detail, members[at], tree.parallel.item(scope)),
                (tree.params[scope], tree.unknown_weights.item(scope), costs[at]),
                repr(tree.blocks.get(scope)),
                (scope in tree.varieties or scope in tree.variants) and scopes.id[at],
            )
            form = WRITTEN_OUT if has_wired[at] else self._form_numbers.get(key)
            scopes.form.append(self._form(key, Place(frame, True, scope)) if form is None else form)
        views = [scopes.id[at] for at in range(1, len(drawn)) if has_wired[at] and drawn[at]]
        return scopes, views

    def _wired(self, top: Place, nodes: Nodes, scopes: Scopes) -> Sheet:
        """Adds the edges that have an end in the scope, with their tensors and their other ends."""
        visible, tables = self._visible, self._tables
        start, end = visible.span(top.number)
        reads = tables.reads.pick(_united(*(by_end.between(start, end) for by_end in self._reads_by_end)))
        edges = visible.edges.pick(
            _united(visible.into.between(start, end), visible.out_of.between(start, end))
        )
        members, first_tensor = visible.tree.node[start:end], tables.columns.first_tensor
        counts = first_tensor[members + 1] - first_tensor[members] - 1
        firsts = first_tensor[members] + 1 - running_total(counts)[:-1]
        tensors = _united(np.repeat(firsts, counts) + np.arange(counts.sum()), reads.tensor, edges.label)
        producers = tables.producer[tensors]
        ends = _united(producers, reads.target, edges.source, edges.target)
        beyond = ends[(visible.position[ends] < start) | (visible.position[ends] >= end)]

        def positions(of: Ints) -> list[int]:
            at = visible.position[of] - start
            is_inside = (at >= 0) & (at < len(members))
            found: list[int] = np.where(is_inside, at, len(members) + beyond.searchsorted(of)).tolist()
            return found

        return Sheet(
            nodes,
            scopes,
            self._tensors(top.frame, tensors, positions(producers), nodes.id),
            reads={
                "tensor": tensors.searchsorted(reads.tensor).tolist(),
                "reader": positions(reads.target),
                "slot": reads.slot.tolist(),
            },
            edges={
                "tensor": tensors.searchsorted(edges.label).tolist(),
                "source": positions(edges.source),
                "target": positions(edges.target),
                "joined": edges.joined.tolist(),
            },
            beyond=[link(visible, node_near(visible, node, top.frame)) for node in beyond.tolist()],
        )

    def _tensors(self, frame: Frame, numbers: Ints, producers: list[int], ids: list[str]) -> Tensors:
        visible, tables = self._visible, self._tables
        found = Tensors([], [], [], producers, tables.port[numbers].tolist(), [])
        types = self._analysed.overlay.type_codes(frame, numbers)
        for number, at, port, type in zip(numbers.tolist(), producers, found.port, types, strict=True):
            value = tables.value(number)
            is_inside = at < len(ids)
            key = (type, value.data and value.data.preview) if is_inside else (frame.prefix, number, None)
            if (form := self._tensor_numbers.get(key)) is None:
                form = self._tensor_numbers[key] = len(self._tensor_forms)
                self._tensor_forms.append({**tensor_in(visible, frame, number), "key": "", "name": ""})
            found.key.append(
                f"{ids[at]}:{port if port >= 0 else CONTROL_PORT}"
                if is_inside
                else tensor_in(visible, frame, number)["key"]
            )
            found.name.append(value.name)
            found.form.append(form)
            found.stored.append(stored_node(tables, value))
        return found


def _needs_more(node: Node) -> bool:
    """Whether its details hold what is not in the reads of a sheet."""
    for value in node.inputs:
        if value and value.producer < 0:
            return True
    return bool(node.calls) or node.kind == "output"


def _holders(visible: Visible) -> Ints:
    """For a folded node, the first box that has it as a row. Any other stands for itself."""
    tables = visible.tables
    rows = tables.rows
    order = np.lexsort((visible.position[rows.target], ~visible.shown[rows.target]))
    sources, first = np.unique(rows.source[order], return_index=True)
    of_row = np.full(tables.size, -1)
    of_row[sources] = rows.target[order[first]]
    holders = of_row[tables.row_of]
    return np.where(tables.folded & (holders >= 0), holders, np.arange(tables.size))


def _united(*numbers: Ints) -> Ints:
    """Each once, in order."""
    every = np.sort(np.concatenate(numbers))
    return every[np.diff(every, prepend=-1) > 0]
