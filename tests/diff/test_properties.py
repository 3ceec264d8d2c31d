"""Random graphs with known edits, renames and reorderings: the diff reports those edits, and nothing else."""

import copy
from collections import Counter
from dataclasses import dataclass, field
from random import Random

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from onnx import helper

from tests.diff.nets import diff_of, model_of, saved

WIDTH = 4
PLAIN, WITH_ALPHA, BINARY = ["Relu", "Tanh", "Neg"], ["LeakyRelu", "Elu"], ["Add", "Mul"]
NAMINGS = ["kept", "some", "fresh", "none", "numbered"]


@dataclass
class Op:
    kind: str
    reads: list  # keys of operators, or "x"
    attributes: dict = field(default_factory=dict)
    weight: np.ndarray | None = None


def random_graph(random):
    """A random block, repeated, so that many operators look the same."""
    block = []
    for position in range(random.randint(4, 14)):
        kind = random.choice([*PLAIN, *WITH_ALPHA, *BINARY, *BINARY, "MatMul", "MatMul"])
        steps = [random.choice([1, 1, 1, 2]), random.randint(3, 6)][: 1 + (kind in BINARY)]
        block.append((kind, [position - step for step in steps]))
    ops = {}
    for _ in range(random.randint(1, 6)):
        start = len(ops)
        for kind, offsets in block:
            op = ops[len(ops)] = Op(kind, [start + at if start + at >= 0 else "x" for at in offsets])
            if kind in WITH_ALPHA:
                op.attributes["alpha"] = 0.5
            if kind == "MatMul":
                op.weight = np.full((WIDTH, WIDTH), len(ops), np.float32)
    return ops


def readers(ops, key):
    return [other for other, op in ops.items() if key in op.reads]


def edit(ops, random, count):
    """Makes edits that do not touch each other, since those that do can be told in several ways."""
    original, made, near = copy.deepcopy(ops), [], set()
    for key in random.sample(sorted(ops), min(count, len(ops))):
        op = original[key]
        neighbours = {key, *op.reads, *readers(original, key)}
        if neighbours & near:
            continue
        earlier = [
            other
            for other in range(key)
            if other not in near | neighbours and len(readers(original, op.reads[-1])) > 1
        ]
        choices = ["insert", "type"]
        choices += ["attribute"] * 2 * bool(op.attributes) + ["values"] * 2 * (op.weight is not None)
        choices += ["remove"] * 2 * (op.kind not in BINARY and bool(readers(ops, key)))
        choices += ["wiring"] * 2 * (op.kind in BINARY and bool(earlier))
        match how := random.choice(choices):
            case "insert":
                new = f"new{key}"
                ops[new] = Op(random.choice(["Erf", "Sin"]), [ops[key].reads[0]])
                ops[key].reads[0] = new
                made.append(("added", new, ops[new].kind))
            case "remove":
                for reader in readers(ops, key):
                    ops[reader].reads = [op.reads[0] if each == key else each for each in ops[reader].reads]
                del ops[key]
                made.append(("removed", key, op.kind))
            case "type":
                ops[key].kind = "Sub" if len(op.reads) > 1 or op.weight is not None else "Selu"
                if op.weight is not None:
                    ops[key].kind = "Gemm"
            case "attribute":
                ops[key].attributes["alpha"] = 0.25
            case "values":
                ops[key].weight[0, 0] += 1
                made.append(("values", key, None))
            case "wiring":
                ops[key].reads[-1] = random.choice(earlier)
                neighbours.add(ops[key].reads[-1])
        if how in ("type", "attribute", "wiring"):
            made.append((how, key, ops[key].kind))
        near |= neighbours
    return made


def shuffled(ops, random):
    """Any order in which each operator follows what it reads."""
    order, waiting = {"x": None}, list(ops)
    while waiting:
        key = random.choice([key for key in waiting if all(each in order for each in ops[key].reads)])
        order[key] = waiting.remove(key)
    return list(order)[1:]


def as_onnx(ops, order, results, name_of):
    def tensor(key):
        return (
            "x" if key == "x" else f"result{results.index(key)}" if key in results else f"t{order.index(key)}"
        )

    nodes, weights = [], {}
    for key in order:
        op = ops[key]
        inputs = list(map(tensor, op.reads))
        if op.weight is not None:
            inputs.append(f"{name_of(key) or f'unnamed{len(order)}.{order.index(key)}'}.weight")
            weights[inputs[-1]] = op.weight
        nodes.append(helper.make_node(op.kind, inputs, [tensor(key)], name_of(key), **op.attributes))
    return model_of(nodes, weights, {"x": [WIDTH, WIDTH]}, list(map(tensor, results)))


def names(naming, ops, order, random, side):
    """The first model keeps its names, unless both are numbered by position, as exporters do."""
    if naming == "numbered":
        return {key: f"{ops[key].kind}_{position}" for position, key in enumerate(order)}
    found = {key: f"op.{key}" for key in order}
    for key in order if side == "b" else ():
        if naming == "fresh" or (naming == "some" and random.random() < 0.5):
            found[key] = f"n{random.getrandbits(60)}"
        elif naming == "none":
            found[key] = ""
    return found


def trial(folder, seed, naming, edits):
    """The edits that were made and those reported, as (what, key, type), and the document."""
    random = Random(seed)
    before = random_graph(random)
    after = copy.deepcopy(before)
    made = edit(after, random, edits)
    results = [key for key in before if not readers(before, key)]
    orders = list(before), shuffled(after, random)
    models = [
        as_onnx(ops, order, results, names(naming, ops, order, random, side).get)
        for ops, order, side in zip((before, after), orders, "ab", strict=True)
    ]
    document = diff_of(*saved(folder, *models))

    def key(side, id):
        return orders[side][int(id[1:])] if id.startswith("o") else id

    weighted = [each for each in orders[0] if before[each].weight is not None]
    reported = [
        *(("added", key(1, each["id_b"]), each["op"]) for each in document["added"]),
        *(("removed", key(0, each["id_a"]), each["op"]) for each in document["removed"]),
        *(("values", weighted[int(each["id_a"][1:])], None) for each in document["values"]),
        *(
            (difference["aspect"], key(0, each["id_a"]), each["op"])
            for each in document["changed"]
            for difference in each["differences"]
        ),
    ]
    return made, reported, document


seeds = st.integers(0, 2**32)


@settings(max_examples=100)
@given(seed=seeds, naming=st.sampled_from(NAMINGS))
def test_renaming_and_reordering_change_no_structure(tmp_path_factory, seed, naming):
    _, reported, document = trial(tmp_path_factory.getbasetemp(), seed, naming, 0)
    assert reported == []
    if naming == "kept":
        assert {each["kind"] for each in document["renamed"]} == set()


@settings(max_examples=150)
@given(seed=seeds, edits=st.integers(1, 8))
def test_with_names_exactly_the_edited_operators_are_reported(tmp_path_factory, seed, edits):
    made, reported, _ = trial(tmp_path_factory.getbasetemp(), seed, "kept", edits)
    assert Counter(reported) == Counter(made)


@settings(max_examples=250)
@given(seed=seeds, naming=st.sampled_from(NAMINGS[1:]))
def test_without_names_an_edit_is_reported_as_itself(tmp_path_factory, seed, naming):
    made, reported, _ = trial(tmp_path_factory.getbasetemp(), seed, naming, 1)
    assert told(reported) == told(made)


def test_without_names_several_edits_nearly_always_are(tmp_path):
    """Matching is a heuristic: edits that crowd a small graph are now and then told at greater length."""
    trials = [trial(tmp_path, seed, NAMINGS[1 + seed % 4], 4) for seed in range(200)]
    assert sum(told(reported) == told(made) for made, reported, _ in trials) >= 196


def told(edits):
    """Of two equal operators in a row, nothing says which was removed, so only its type counts."""
    return Counter((what, None if what == "removed" else key, kind) for what, key, kind in edits)
