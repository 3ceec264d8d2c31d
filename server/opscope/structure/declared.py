"""The file's own scopes."""

from opscope.ir import Graph, Model
from opscope.structure.tree import Scope


def declared_tree(model: Model, graph: Graph) -> Scope:
    root = Scope(graph.name)
    scopes: dict[tuple[str, ...], Scope] = {(): root}
    nodes = model.nodes
    for index in graph.nodes:
        path = nodes[index].path
        scope = scopes.get(path)
        if scope is None:
            known = len(path) - 1
            while path[:known] not in scopes:
                known -= 1
            scope = scopes[path[:known]]
            for depth in range(known, len(path)):
                prefix = path[: depth + 1]
                child = scopes[prefix] = Scope(path[depth], detail=model.scope_types.get(prefix, ""))
                scope.children.append(child)
                scope = child
        scope.children.append(index)
    return root
