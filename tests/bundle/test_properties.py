"""The bundle's answers on random nested models, against what plain loops over the model give."""

import tempfile
from contextlib import contextmanager
from pathlib import Path
from random import Random

from hypothesis import given, settings
from hypothesis import strategies as st

from opscope import structure
from opscope.bundle.documents import graph_json
from opscope.bundle.query.hiding import SWITCHES
from opscope.ir import node_id
from opscope.structure import Noise
from tests.bundle.invariants import check_every_question, walk
from tests.bundle.models import HOSTILE_NAMES, Opener, random_model

randoms = st.integers(0, 2**32).map(Random)
trees = st.sampled_from(["full", "declared"])
examples = settings(max_examples=40)


@contextmanager
def drawn(random):
    model = random_model(random)
    built = structure.build(model)
    with tempfile.TemporaryDirectory() as folder, Opener(Path(folder)) as opened:
        yield model, built, opened(model, built)


def true_edges(model, built, hide):
    """The source, target and port of each edge between boxes, with -1 as the port of a control edge."""
    nodes = model.nodes
    hidden = {i for i in range(len(nodes)) if hide and built.noise[i] == Noise.PLUMBING}
    edges = set()
    for target, node in enumerate(nodes):
        reads = [(value.producer, value.port) for value in node.inputs if value]
        for source, port in reads + [(before, -1) for before in node.controls]:
            while source in hidden and not built.folded[source]:
                copied = nodes[source].inputs[0]
                source, port = copied.producer, -1 if port < 0 else copied.port
            if source >= 0 and not (built.folded[source] or built.folded[target] or target in hidden):
                edges.add((source, target, port))
    while True:  # what a graph captures, its callers read
        implied = {
            (source, caller, port)
            for source, target, port in edges
            for caller, node in enumerate(nodes)
            for call in node.calls
            if nodes[source].graph != nodes[target].graph == call.graph
        }
        if implied <= edges:
            return edges
        edges |= implied


def leaves_below(scope):
    return [scope] if isinstance(scope, int) else [n for child in scope.children for n in leaves_below(child)]


def reached(start, pairs):
    found = {start}
    while fresh := {target for source, target in pairs if source in found} - found:
        found |= fresh
    return found


@examples
@given(randoms, trees, st.sets(st.sampled_from(list(SWITCHES))))
def test_every_question_has_a_consistent_answer(random, tree, hide):
    with drawn(random) as (_, _, bundle):
        check_every_question(
            bundle.projection(tree, hide), lambda items: random.sample(items, min(len(items), 4)), limit=40
        )


@examples
@given(randoms, trees, st.sampled_from([(), ("plumbing",)]))
def test_each_scope_shows_exactly_its_children_and_the_edges_at_their_borders(random, tree, hide):
    with drawn(random) as (model, built, bundle):
        projection, edges = bundle.projection(tree, hide), true_edges(model, built, hide)
        unfolded = {index for index, folded in enumerate(built.folded) if not folded}
        hidden = {index for index in unfolded if hide and built.noise[index] == Noise.PLUMBING}
        todo = [(graph.id, root) for graph, root in zip(model.graphs, getattr(built, tree), strict=True)]
        for id, scope in todo:
            (view,) = projection.scopes([id])
            children = [child for child in scope.children if set(leaves_below(child)) & (unfolded - hidden)]
            for child, box in zip(children, view["boxes"], strict=True):
                if isinstance(child, int):
                    assert box["id"] == node_id(model.nodes[child])
                    continue
                inside = leaves_below(child)
                assert box["name"] == child.name
                assert box["ops"] == sum(model.nodes[node].kind == "op" for node in inside)
                assert box.get("hidden", 0) == len(hidden.intersection(inside))
                todo.append((box["id"], child))

            at = {node: number for number, child in enumerate(children) for node in leaves_below(child)}
            expected = {
                (at.get(source), at.get(target), port < 0)
                for source, target, port in edges
                if at.get(source) != at.get(target) or (source == target and source in children)
                if target in at or model.nodes[source].graph == model.nodes[target].graph
            }
            assert expected == {
                (edge["source"], target, edge.get("control", False))
                for edge in view["edges"]
                for target in edge["targets"] + [None] * edge["leaves"]
            }


@examples
@given(randoms, trees, st.sampled_from([(), ("plumbing",)]))
def test_a_trace_marks_what_a_plain_walk_reaches(random, tree, hide):
    with drawn(random) as (model, built, bundle):
        projection = bundle.projection(tree, hide)
        index = {node_id(node): number for number, node in enumerate(model.nodes)}
        opened = projection.scopes(["g0"], deep=True)
        boxes = [box["id"] for view in opened for box in view["boxes"] if box["kind"] != "scope"]
        down = [(s, t) for s, t, _ in true_edges(model, built, hide) if model.nodes[t].graph == 0]
        up = [(target, source) for source, target in down]
        first, second = random.choices(boxes, k=2)
        a, b = index[first], index[second]
        between = reached(a, down) & reached(b, up) | reached(b, down) & reached(a, up)
        for direction, expected in (("down", reached(a, down)), ("up", reached(a, up)), ("between", between)):
            marks = projection.mark_trace(first, direction, second, [view["id"] for view in opened])
            counts = dict(marks["counts"])
            assert {index[id] for id in counts if id in index} == expected
            for view in opened:
                held = sum(counts.get(box["id"], 0) for box in view["boxes"])
                assert held == (marks["total"] if view["id"] == "g0" else counts.get(view["id"], 0))


@examples
@given(randoms, trees)
def test_search_finds_what_a_plain_scan_finds(random, tree):
    with drawn(random) as (model, built, bundle):
        projection, nodes = bundle.projection(tree, ()), model.nodes

        def check(query, expected, regex=False, labelled=()):
            links = [hit["link"] for hit in projection.search(query, regex)["hits"]]
            found = [link["id"].rpartition("/")[2] for link in links if link["kind"] != "scope"]
            ids = [node_id(node) for node in expected]
            by_label = {node_id(node) for node in labelled} - set(ids)
            assert sorted(id for id in found if id not in by_label) == sorted(ids), query

        def texts(node):
            return [node.name, node.op, *(value.name for value in node.outputs)]

        for word in filter(None, random.sample(HOSTILE_NAMES, 5)):
            # An operator whose scope is dissolved shows that scope's name as its label.
            labelled = [n for n in nodes if n.path and word.casefold() in n.path[-1].casefold()]
            named = [n for n in nodes if any(word.casefold() in t.casefold() for t in texts(n))]
            check(f'"{word}"', named, labelled=labelled)
        labelled = [node for node in nodes if node.path[-1:] == ("same",)]
        check("^s.me$", [node for node in nodes if "same" in texts(node)], True, labelled)
        check("op:relu|add", [node for node in nodes if node.op in ("Relu", "Add")])
        check("dtype:int64", [n for n in nodes if any(v.type.dtype == "int64" for v in n.outputs)])
        shapes = {node: [value.type.shape or () for value in node.outputs] for node in nodes}
        check("shape:*x3", [node for node in nodes if any(shape[1:] == (3,) for shape in shapes[node])])
        if {"Add", "Relu"} <= {node.op for node in nodes}:
            pairs = [
                (nodes[source], nodes[target])
                for source, target, port in true_edges(model, built, ())
                if port >= 0
            ]
            chains = [
                (a, b, c) for a, b in pairs for also_b, c in pairs if b is also_b and a.op + c.op == "AddRelu"
            ]
            check("Add > * > Relu", {node for chain in chains for node in chain})


@examples
@given(randoms)
def test_the_graph_json_has_each_node_once_and_survives_the_bundle(random):
    with drawn(random) as (model, built, bundle):
        document = graph_json.to_dict(model, built)
        assert graph_json.to_dict(*bundle.model_and_structure()) == document
        items = [item for graph in document["graphs"] for item in walk(graph["children"])]
        ids = [item["id"] for item in items + document["graphs"]]
        assert len(set(ids)) == len(ids)
        assert {
            item["id"]: (item["kind"], item["name"], [each["from"] for each in item["inputs"]])
            for item in items
            if item["kind"] != "scope"
        } == {
            node_id(node): (
                node.kind,
                node.name,
                [node_id(model.nodes[v.producer]) if v and v.producer >= 0 else None for v in node.inputs]
                + [node_id(model.nodes[before]) for before in node.controls],
            )
            for node in model.nodes
        }
        for scope in (item for item in items if item["kind"] == "scope"):
            box = bundle.projection().details(scope["id"])["box"]
            assert (box["name"], box["ops"]) == (scope["name"], scope["totals"]["ops"])
            assert box["ops"] == sum(item["kind"] == "op" for item in walk(scope["children"]))
