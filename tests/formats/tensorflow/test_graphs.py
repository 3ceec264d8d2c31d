import pytest

from opscope.ir import TensorType
from tests.formats.tensorflow.samples import (
    FLOAT,
    FROZEN,
    NETWORK,
    SAVER,
    SERVED,
    call,
    const,
    func,
    function,
    inner,
    library,
    meta_graph,
    op,
    saved_model,
    shape,
    signature,
)
from tests.support.protobuf import nested
from tests.support.reading import codes, document, names, node, operators, read, sources, walk

X = op("x", "Placeholder", dtype=FLOAT)


def operands(tmp_path, text):
    found = operators(document(tmp_path, text))
    named = {item["id"]: item["name"] for item in found}
    return {
        item["name"]: [(named[edge["from"]], edge["port"], edge["control"]) for edge in item["inputs"]]
        for item in found
    }


def test_a_ring_keeps_its_back_edge(tmp_path):
    ring = op("merge", "Merge", "x next") + op("add", "Add", "merge x") + op("next", "NextIteration", "add")
    assert operands(tmp_path, X + ring) == {
        "x": [],
        "merge": [("x", 0, False), ("next", 0, False)],
        "add": [("merge", 0, False), ("x", 0, False)],
        "next": [("add", 0, False)],
    }


def test_a_port_and_a_control_edge_stay_distinct(tmp_path):
    text = X + op("s", "Switch", "x x") + op("t", "Identity", "s:1") + const("c", "DT_FLOAT", [], inputs="^s")
    found = operands(tmp_path, text)
    assert (found["t"], found["c"]) == ([("s", 1, False)], [("s", 0, True)])


def test_a_skip_edge_crosses_scopes(tmp_path):
    text = op("a/n", "Placeholder") + op("b/n", "Relu", "a/n") + op("c/add", "Add", "a/n b/n")
    assert operands(tmp_path, text)["c/add"] == [("a/n", 0, False), ("b/n", 0, False)]


def test_a_chain_of_20000_operators_opens(tmp_path):
    def relu(at):
        return nested(
            nested(b"n%d" % at, 1) + nested(b"Relu", 2) + nested(b"n%d" % (at - 1), 3) * (at > 0), 1
        )

    # Consumers come first, as they may.
    result = document(tmp_path, b"".join(map(relu, reversed(range(20_000)))))
    assert (len(operators(result)), result["findings"]) == (20_000, [])


def test_a_node_may_also_be_a_scope(tmp_path):
    result = read(tmp_path, op("a/b", "Placeholder") + op("a/b/c", "Relu", "a/b"))
    assert [item.path for item in result.nodes] == [("a",), ("a", "b")]


def test_faults_are_findings(tmp_path):
    text = X + X + op("untyped", "", "lost ^gone") + call("call", "absent", "x") + op("n", "Neg", "x:2")
    result = document(tmp_path, text)
    assert len({item["id"] for item in operators(result)}) == 5
    assert sorted((item["code"], item["node"]) for item in result["findings"]) == [
        ("dangling-input", "o2"),
        ("dangling-input", "o2"),
        ("duplicate-name", "o1"),
        ("missing-function", "o3"),
        ("missing-operator-type", "o2"),
        ("missing-output", "o4"),
    ]


def test_attributes(tmp_path):
    attributes = {
        "DstT": "type: DT_HALF",
        "extra": 'list { s: "a" s: "b" }',
        "alpha": "f: 0.1",
        "size": shape(-1, 0),
        "none": "list { }",
        "given": 'placeholder: "T"',
        "_class": 'list { s: "loc:@x" }',
    }
    cast = node(read(tmp_path, op("cast", "Cast", **attributes)), "cast")
    assert cast.attributes == {
        "DstT": "float16",
        "extra": ["a", "b"],
        "alpha": 0.1,
        "size": [None, 0],
        "none": [],
        "given": "$T",
    }
    assert cast.metadata == {"_class": "loc:@x"}


def test_outputs_get_their_number_and_types(tmp_path):
    result = read(tmp_path, FROZEN + op("m", "Merge", "x", T=FLOAT, _output_shapes=f"list {{ {shape(3)} }}"))
    assert node(result, "x").outputs[0].type == TensorType("float32", (None, 10))
    assert len(node(result, "split").outputs) == 2
    assert [value.type for value in node(result, "m").outputs] == [
        TensorType("float32", (3,)),
        TensorType("int32"),
    ]


@pytest.mark.parametrize(("version", "expected"), [(21, None), (22, ())])
def test_an_old_placeholders_empty_shape_is_unknown(tmp_path, version, expected):
    text = op("x", "Placeholder", dtype=FLOAT, shape=shape()) + f"versions {{ producer: {version} }}"
    assert node(read(tmp_path, text), "x").outputs[0].type.shape == expected


def test_nothing_is_allocated_from_a_declared_count(tmp_path):
    text = op("s", "Split", num_split=f"i: {10**12}") + op("n", "Neg", "s:999999999")
    result = read(tmp_path, text)
    assert (len(node(result, "s").outputs), codes(result)) == (1, ["dangling-input"])


def test_functions_name_their_outputs(tmp_path):
    result = read(tmp_path, library(NETWORK))
    assert sources(result, node(result, "cast")) == [("top", 1)]
    assert sources(result, node(result, "dense/MatMul")) == [("x", 0), ("dense/Read", 0)]


def test_outputs_of_an_unknown_operator_stay_distinct(tmp_path):
    body = inner("u", "Custom", "x") + inner("n", "AddN", "u:parts:1 u:size:0 u:parts:0 u:parts:2 u:size:0")
    result = read(tmp_path, library(function("f", "x", body, y="n:sum:0")))
    ports = [port for _, port in sources(result, node(result, "n"))]
    assert len(set(ports)) == 4 and ports[1] == ports[4]


def test_control_flow_and_calls_by_name(tmp_path):
    text = (
        X
        + op("if", "StatelessIf", "x x", then_branch=func("a"), else_branch=func("b"))
        + op("while", "While", "x", cond=func("a"), body=func("b"))
        + op("case", "Case", "x x", branches=f"list {{ {func('a')} {func('b')} }}")
        + op("named", "b", "x")
        + library(function("a", "x", "", y="x"), function("b", "x", "", y="x"))
    )
    found = {
        item.name: [(to.role, to.graph, to.first_operand, to.first_result) for to in item.calls]
        for item in read(tmp_path, text).nodes
        if item.calls
    }
    assert found == {
        "if": [("else_branch", 2, 1, 0), ("then_branch", 1, 1, 0)],
        "while": [("body", 2, 0, 0), ("cond", 1, 0, None)],
        "case": [("branches[0]", 1, 1, 0), ("branches[1]", 2, 1, 0)],
        "named": [("function", 2, 0, 0)],
    }


def test_a_function_named_after_an_operator_does_not_call_itself(tmp_path):
    add = function("Add", "x", inner("inside", "Add", "x x"), y="inside:z:0")
    result = read(tmp_path, X + op("outside", "Add", "x") + library(add))
    assert (len(node(result, "outside").calls), node(result, "inside").calls) == (1, ())


def test_a_saved_model_opens_on_its_network(tmp_path):
    result = read(tmp_path, saved_model(SERVED))
    assert result.graphs[result.main].name == "__inference_net_1"
    assert [names(result, kind) for kind in ("input", "weight", "output")] == [
        ["x"],
        ["dense/kernel"],
        ["scores"],
    ]
    assert result.metadata["Signature serving_default"] == "(x: float32[?]) → (scores: float32[?])"


def test_a_weight_takes_its_variables_shape(tmp_path):
    result = document(tmp_path, saved_model(SERVED))
    [kernel] = [item for item in walk(result["graphs"][0]["children"]) if item["kind"] == "weight"]
    assert (kernel["outputs"][0]["shape"], result["totals"]["params"]) == ([4, 3], 12)


def test_without_signatures_the_network_is_still_found(tmp_path):
    network = function("__inference_f_1", "x handle constant", inner("m", "Mul", "x constant"), y="m:z:0")
    graph = X + call("save", "__inference__traced_save_3", "x") + library(SAVER, network)
    result = read(tmp_path, saved_model(meta_graph(graph)))
    assert (names(result, "input"), names(result, "weight")) == (["x"], ["handle", "constant"])


def test_a_wrapper_that_calls_itself_opens(tmp_path):
    loop = function("f", "x", call("again", "f", "x", inner), y="again:output:0")
    meta = meta_graph(X + call("serve", "f", "x") + library(loop), signature("s", {}, {"y": "serve:0"}))
    assert document(tmp_path, meta)["graphs"][0]["name"] == "f"


def test_the_serving_graph_comes_first_and_signatures_mark_outputs(tmp_path):
    signatures = signature("b", {"x": "x:0"}, {"second": "split:1"}) + signature("a", {}, {"product": "y:0"})
    result = read(tmp_path, saved_model(meta_graph(X, tag="train"), meta_graph(FROZEN, signatures)))
    assert (result.graphs[result.main].name, names(result, "output")) == ("serve", ["product", "second"])
    assert sources(result, result.nodes[-1]) == [("split", 1)]
