"""Looks at built trees, using only the model and the result, and asserts what holds for all of them."""

from collections import Counter, defaultdict
from graphlib import CycleError, TopologicalSorter

from opscope.structure import Noise, Scope


def scopes(root, origin=None):
    """The scopes below a root, outer ones first."""
    found = [root]
    for scope in found:
        found += [child for child in scope.children if isinstance(child, Scope)]
    return [scope for scope in found[1:] if origin in (None, scope.origin)]


def nodes_in(item):
    if isinstance(item, int):
        return [item]
    return [child for scope in (item, *scopes(item)) for child in scope.children if isinstance(child, int)]


def operators(model, structure, item):
    """How often each operator type is drawn inside."""
    return Counter(model.nodes[index].op for index in nodes_in(item) if not structure.folded[index])


def boxes(structure, scope):
    return [child for child in scope.children if isinstance(child, Scope) or not structure.folded[child]]


def visible(structure, scope):
    """The boxes that the default switches leave."""
    kept = (Noise.NONE, Noise.QUANTIZE)
    return [
        box
        for box in boxes(structure, scope)
        if any(structure.noise[index] in kept and not structure.folded[index] for index in nodes_in(box))
    ]


def sources_of(model, structure):
    found = defaultdict(set)
    for index, node in enumerate(model.nodes):
        for source in (*node.controls, *(value.producer for value in node.inputs if value)):
            if source >= 0 and not structure.folded[source] and not structure.folded[index]:
                found[index].add(source)
    return found


def is_acyclic(sources):
    try:
        TopologicalSorter(sources).prepare()
    except CycleError:
        return False
    return True


def edges_in(scope, sources):
    """For each child's position, the positions of the other children that it reads."""
    owner = {index: at for at, child in enumerate(scope.children) for index in nodes_in(child)}
    edges = defaultdict(set)
    for index, at in owner.items():
        edges[at] |= {owner[source] for source in sources.get(index, ()) if source in owner} - {at}
    return edges


def variants_of(stack):
    """The positions of the members of each variant."""
    variants = stack.variety.variants if stack.variety else []
    found = [variant.members for variant in variants] or [list(range(len(stack.children)))]
    assert sorted(at for members in found for at in members) == list(range(len(stack.children)))
    return found


def _layers(model, structure, member):
    """The operators with weights of their own."""
    nodes = [model.nodes[index] for index in nodes_in(member) if not structure.noise[index]]
    stored = (node for node in nodes if any(value and value.data for value in node.inputs))
    return Counter(node.op for node in stored if node.op.startswith(("Conv", "MatMul", "Gemm")))


def assert_sound(model, structure):
    sources = sources_of(model, structure)
    for graph, full, declared in zip(model.graphs, structure.full, structure.declared, strict=True):
        assert sorted(nodes_in(full)) == sorted(nodes_in(declared)) == sorted(graph.nodes)
        assert len(boxes(structure, full)) <= 60
        for scope in scopes(full):
            assert scope.name or scope.origin == "declared"
            assert boxes(structure, scope)
            if scope.origin == "repeat":
                assert len(scope.children) > 1
                assert all(isinstance(member, Scope) for member in scope.children)
                for variant in variants_of(scope):
                    first, *others = (_layers(model, structure, scope.children[at]) for at in variant)
                    assert all(layers == first for layers in others)
            else:
                assert len(boxes(structure, scope)) <= 100
        for scope in (full, *scopes(full)):
            if is_acyclic({index: sources.get(index, ()) for index in nodes_in(scope)}):
                assert is_acyclic(edges_in(scope, sources)), f"a cycle in {scope.name}"


def titles(structure, scope):
    """What the visible scopes directly inside are called, with the size of each stack."""
    return [
        f"{box.name} ×{len(box.children)}" if box.origin == "repeat" else box.name
        for box in visible(structure, scope)
        if isinstance(box, Scope)
    ]


def named(root, name):
    (found,) = [scope for scope in scopes(root) if scope.name == name]
    return found


def recovered(structure, old_index=None):
    """The drawn nodes of each recovered block and repeat that no band holds."""
    found = set()
    pending = [structure.full[0]]
    for scope in pending:
        for child in scope.children:
            if isinstance(child, Scope) and child.origin != "group":
                drawn = [index for index in nodes_in(child) if not structure.folded[index]]
                found.add((child.origin, frozenset(old_index[at] if old_index else at for at in drawn)))
                pending.append(child)
    return found
