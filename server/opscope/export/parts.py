"""Finds the part of a model that a user names."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from opscope.bundle.documents.graph_json import first_node, main_first
from opscope.bundle.ids import scope_id
from opscope.export.request import ExportError
from opscope.ir import Model, node_id
from opscope.parsing.assembly import quoted
from opscope.structure.tree import Scope

_MAX_LISTED = 8


class NoSuchScope(ExportError):
    pass


class Part(NamedTuple):
    """A scope, or a whole graph."""

    id: str
    scope: Scope
    graph: int

    def nodes(self) -> list[int]:
        """In the order of the file."""
        found = []
        todo = [self.scope]
        for scope in todo:
            for child in scope.children:
                if isinstance(child, int):
                    found.append(child)
                else:
                    todo.append(child)
        return sorted(found)


class _Named(NamedTuple):
    part: Part
    path: tuple[str, ...]  # every name on the way to it
    declared: tuple[str, ...]  # without recovered blocks, repeats and groups around it
    own: int  # how many of the names are its own: a chain of lone scopes is one scope


def whole_graph(model: Model, roots: Sequence[Scope], graph: int) -> Part:
    return Part(model.graphs[graph].id, roots[graph], graph)


def find(model: Model, roots: Sequence[Scope], wanted: str | None) -> Part:
    """By id, by whole path, or by the end of a path that only one scope has."""
    if wanted is None:
        return whole_graph(model, roots, model.main)
    scopes = list(_walk(model, roots))
    own_id = wanted.rpartition("/")[2]  # inside a call, an id begins with the caller's
    steps = _steps(wanted)
    for matches in (
        lambda each: each.part.id == own_id,
        lambda each: steps in _paths(each),
        lambda each: any(path[-len(steps) :] == steps for path in _paths(each)),
    ):
        found = [each for each in scopes if matches(each)]
        # A repeat or a recovered block can be named after a scope that it holds.
        found = [each for each in found if each.part.scope.origin == "declared"] or found
        if len(found) == 1:
            return found[0].part._replace(id=wanted) if found[0].part.id == own_id else found[0].part
        if found:
            raise ExportError(f"several scopes are called {quoted(wanted)}; choose from {_listed(found)}")
    for node in model.nodes:
        if node.calls and node_id(node) == own_id:
            return whole_graph(model, roots, node.calls[0].graph)._replace(id=wanted)
    outermost = [each for each in scopes if each.path and len(each.path) == each.own]
    others = f"the outermost are {_listed(outermost)}" if outermost else "the model has none"
    raise NoSuchScope(f"there is no scope {quoted(wanted)}; {others}")


def _steps(name: str) -> tuple[str, ...]:
    return tuple(filter(None, name.split("/")))


def _paths(named: _Named) -> list[tuple[str, ...]]:
    return [path[: len(path) - cut] for path in (named.path, named.declared) for cut in range(named.own)]


def _walk(model: Model, roots: Sequence[Scope]) -> Iterator[_Named]:
    for graph in main_first(model.main, len(model.graphs)):
        name = () if graph == model.main else _steps(model.graphs[graph].name)
        yield _Named(whole_graph(model, roots, graph), name, name, len(name))
        todo = [(roots[graph], 1, name, name)]
        for outer, depth, path, declared in todo:
            for scope in outer.children:
                if not isinstance(scope, int):
                    own = _steps(scope.name)
                    first = model.nodes[first_node(scope)]
                    id = scope_id(depth, node_id(first))
                    yield _Named(Part(id, scope, graph), path + own, declared + own, len(own))
                    # A repeat that is all of a declared scope has taken its name: encoder/layer.0–5.
                    taken = tuple(step for step in own[:-1] if step in first.path)
                    kept = {"declared": own, "repeat": taken}.get(scope.origin, ())
                    todo.append((scope, depth + 1, path + own, declared + kept))


def _listed(scopes: list[_Named]) -> str:
    names = [f"{quoted('/'.join(each.declared))} ({each.part.id})" for each in scopes[:_MAX_LISTED]]
    return ", ".join(names) + (", …" if len(scopes) > _MAX_LISTED else "")
