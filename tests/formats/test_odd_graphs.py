"""Graphs that broke other viewers, as ANF, MindIR, TOSA and layer tables."""

import pytest

import opscope
from tests.formats import mindspore_samples as ms
from tests.formats import table_samples, tosa_samples
from tests.formats.graph_checks import items, saved

# Each writer takes the names of the inputs, and operators as (scope, type, operands, result).


def anf(inputs, operators):
    nodes = [ms.anf_node(name, op, operands, scope) for scope, op, operands, name in operators]
    return ms.anf_graph(nodes, dict.fromkeys(inputs, ms.anf_type(2)), [operators[-1][3]])


def mindir(inputs, operators):
    nodes = [
        ms.node(name, op, operands, domain=scope and f"{scope}/n") for scope, op, operands, name in operators
    ]
    return ms.mindir(ms.graph("net", nodes, inputs, [operators[-1][3]]))


def tosa(inputs, operators):
    numbers = {"": 0, "Tanh": 14, "Add": 15, "Mul": 28}
    listed = [
        tosa_samples.operator(
            tosa_samples.Enum(op, numbers[op]), operands, [name], location=(scope and f"{scope}/n") or None
        )
        for scope, op, operands, name in operators
    ]
    main = tosa_samples.block("main", listed, [], inputs, [operators[-1][3]])
    return tosa_samples.binary(tosa_samples.document((1, 1, 0, False), main=[main]))


def table(inputs, operators):
    rows = [[name, "ConstantInput", "", "", "", "[[2]]"] for name in inputs]
    rows += [
        [scope and f"{scope}/n", op, ";".join(operands), name, "", ""]
        for scope, op, operands, name in operators
    ]
    return table_samples.sheet([table_samples.HEADER, *rows])


@pytest.fixture(params=[anf, mindir, tosa, table])
def load(request, tmp_path):
    return lambda *graph: opscope.load(saved(tmp_path, request.param(*graph))).to_dict()


def operators_of(document):
    return [item for item in items(document) if item["kind"] == "op"]


def edges(document):
    made = {op["id"]: op["outputs"][0]["tensor"] for op in operators_of(document)}
    return {
        (made[edge["from"]], made[op["id"]])
        for op in operators_of(document)
        for edge in op["inputs"]
        if edge["from"] in made
    }


def test_a_chain_of_twenty_thousand(load):
    document = load(["0"], [("", "Tanh", [str(n)], str(n + 1)) for n in range(20_000)])
    assert len(edges(document)) == 19_999


def test_residual_blocks_that_share_a_mask_are_one_repeat(load):
    operators = []
    for n in range(80):
        operators += [
            ("", "Tanh", [f"x{n}"], f"t{n}"),
            ("", "Mul", [f"t{n}", "mask"], f"m{n}"),
            ("", "Add", [f"x{n}", f"m{n}"], f"x{n + 1}"),
        ]
    found = items(load(["x0", "mask"], operators))
    assert [len(item["children"]) for item in found if item.get("origin") == "repeat"] == [80]


def test_empty_and_repeated_names_get_ids_of_their_own(load):
    document = load(["x", "y"], [("", "Tanh", [source], name) for name in ("", "same") for source in "xy"])
    assert len({op["id"] for op in operators_of(document)}) == 4


def test_an_edge_that_skips_a_scope(load):
    document = load(
        ["x"], [("a", "Tanh", ["x"], "1"), ("b", "Tanh", ["1"], "2"), ("c", "Add", ["1", "2"], "3")]
    )
    assert edges(document) == {("1", "2"), ("1", "3"), ("2", "3")}
    assert sorted(op["path"] for op in operators_of(document)) == [["a"], ["b"], ["c"]]


def test_a_ring_keeps_its_back_edge(load):
    document = load(["x"], [("", "Add", ["x", "3"], "1"), ("", "Tanh", ["1"], "2"), ("", "Tanh", ["2"], "3")])
    assert edges(document) == {("1", "2"), ("2", "3"), ("3", "1")}


def test_a_missing_type_and_a_missing_operand_are_findings(load):
    document = load(["x"], [("", "", ["x"], "1"), ("", "Add", ["1", "gone"], "2")])
    found = {(finding["code"], finding["node"]) for finding in document["findings"]}
    assert found >= {("missing-operator-type", "o0"), ("dangling-input", "o1")}
