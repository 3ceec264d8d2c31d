import re
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from opscope.bundle import BadQuery, UnknownId
from opscope.bundle.storage import texts
from opscope.bundle.storage.texts import Deadline, Expression, Texts
from opscope.ir import Call
from tests.bundle.models import HOSTILE_NAMES, Sketch
from tests.structure.nets import Net
from tests.structure.transformers import Transformer


@pytest.fixture
def net(opened):
    s = Sketch()
    s.input("x", dtype="uint8", shape=("batch", 3, 8, 8))
    s.weight("layer.1/w", 4, 3, 3, 3)
    attributes = {"strides": [2, 2], "auto_pad": "SAME_UPPER"}
    s.op("layer.1/c", "Conv", "x layer.1/w", dtype="float16", shape=("batch", 4, 4, 4), attributes=attributes)
    s.op("layer.1/copy", "Identity", "layer.1/c")
    s.op("layer.1/r", "Relu", "layer.1/copy")
    s.op("layer.1/p", "MaxPool", "layer.1/r", dtype="float32", shape=(None, 4))
    s.op("layer.10/t", "ConvTranspose", "layer.1/p", attributes={"strides": [1, 1], "alpha": 1e-05})
    s.op("layer.10/r", "Relu", "layer.10/t", dtype="int8", shape=())
    s.op("choose", "If", "layer.10/r", calls=(Call("then_branch", 1, None),))
    s.output("y", "choose")
    s.graph("branch")
    s.op("inner", "Tanh", "layer.1/p")
    s.output("z", "inner")
    return opened(s.model).projection("declared", ["plumbing"])


def names(projection, query, regex=False):
    return [hit["link"]["name"] for hit in projection.search(query, regex)["hits"]]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("MAXPOOL", "layer.1/p"),
        ("\u00a0relu  layer.10\t", "layer.10/r"),
        ("“layer.1/p”", "layer.1/p"),
        ("op:conv", "layer.1/c"),
        ("OP: Conv*", "layer.1/c layer.10/t"),
        ("op:pool|tanh", "layer.1/p inner"),
        ("dtype:int8", "layer.10/r"),
        ("dtype:float op:*", "layer.1/c layer.1/p"),
        ("shape:batchx3x8x8", "x"),
        ("shape:[batch, 3, 8, 8]", "x"),
        ("shape:?×4", "layer.1/p"),
        ("shape:*x4", "layer.1/p"),
        ("shape:...x4", "layer.1/c layer.1/p"),
        ("shape:scalar", "layer.10/r"),
        ("shape:[]", "layer.10/r"),
        ("attr:strides", "layer.1/c layer.10/t"),
        ("attr:strides=[2, 2]", "layer.1/c"),
        ("attr:auto_pad=same_upper", "layer.1/c"),
        ("attr:alpha=0.00001", "layer.10/t"),
        ("scope:layer.1 op:Relu", "layer.1/r"),
        ("scope:layer op:Relu", "layer.1/r layer.10/r"),
        ("scope:branch", "inner z"),
        ("Conv > Relu > MaxPool", "layer.1/c layer.1/r layer.1/p"),
        ("Conv->Identity→Relu", "layer.1/c layer.1/copy layer.1/r"),
        ("MaxPool > Tanh", "layer.1/p inner"),
        ("MaxPool > * > Relu", "layer.1/p layer.10/t layer.10/r"),
        ("Relu > Conv", ""),
        ("Tanh >", "inner"),
        *(
            (query, "")
            for query in ("", "op:", ">", "%", "l_yer", "\0", "\ud800", "op:\ud800*", "' OR 1=1 --")
        ),
    ],
)
def test_query(net, query, expected):
    assert sorted(names(net, query)) == sorted(expected.split())


def test_a_whole_name_comes_first_then_a_whole_type_and_hidden_nodes_last(net):
    assert names(net, "x")[0] == "x"
    assert names(net, "conv") == ["layer.1/c", "layer.10/t"]
    assert names(net, "layer.1/")[:3] == ["layer.1/c", "layer.1/r", "layer.1/p"]


def test_a_hit_in_a_branch_is_named_as_opened_in_place(net):
    link = {"id": "o6/g1.o0", "kind": "op", "name": "inner", "op": "Tanh"}
    assert net.search("tanh") == {"total": 1, "hits": [{"link": link, "scope": "branch"}]}


def test_closed_boxes_count_the_hits_they_hold(net):
    marks = net.mark_search("op:Relu|MaxPool|Tanh", False, ["g0"])
    assert marks["total"] == 4
    assert {net.details(id)["box"]["name"]: count for id, count in marks["counts"]} == {
        "layer.1": 2,
        "layer.10": 1,
        "choose": 1,
    }


def test_a_weight_is_marked_on_the_box_that_has_it_as_a_row(net):
    scope = net.details("o0")["ancestors"][-1]["id"]
    assert net.mark_search("layer.1/w", False, [scope])["counts"] == [("o0", 1)]


def test_expressions_combine_with_filters_and_patterns(net):
    assert names(net, r"^layer\.\d{2}/ op:Relu", regex=True) == ["layer.10/r"]
    assert names(net, "^Conv. > Re?lu", regex=True) == ["layer.10/t", "layer.10/r"]


@pytest.mark.parametrize(
    "source", [".", "^$", "a*", "^a", "b$", r"\Aa", r"b\z", r"a\sb", "[^a]", r"\bb", "a|^b$", "(?s)a.b", "é$"]
)
def test_an_expression_sees_each_text_by_itself(source):
    samples = ["", "a", "b", "ab", "ba", "a b", "", "", "AB", "bé", "aa", "c"] * 400 + [""]
    expected = [bool(re.search(source.replace(r"\z", r"\Z"), text, re.IGNORECASE)) for text in samples]
    assert Texts.of(samples).matching(Expression(source, Deadline())).tolist() == expected


def test_an_open_quotation_in_an_expression_runs_to_its_end():
    assert Texts.of(["a.(", "ab("]).matching(Expression(r"\Qa.(", Deadline())).tolist() == [True, False]


def test_an_expression_that_backtracking_engines_never_finish_is_answered(opened):
    s = Sketch()
    s.op("a" * 1500 + "!", "Relu")
    s.op("a" * 5000, "Relu")
    assert names(opened(s.model).projection(), "^(a+)+$", regex=True) == ["a" * 5000]


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("(a", "Not a regular expression: missing"),
        (r"(a)\1", "Not a regular expression"),
        ("a)|(b", "Not a regular expression"),
        (".{1000}.{1000}", "too large"),
        ("a" * 1001, "at most 1,000 characters"),
        ("a " * 25, "at most 24 words"),
    ],
    ids=range(6),
)
def test_a_refused_query_is_told_why(net, query, cause):
    with pytest.raises(BadQuery, match=cause):
        net.search(query, regex=True)


def test_a_search_stops_when_its_time_is_up(net, monkeypatch):
    monkeypatch.setattr(texts, "MAX_SECONDS", -1)
    with pytest.raises(BadQuery, match="Make it simpler"):
        net.search("a.*b", regex=True)


def test_only_the_best_hits_are_listed_but_all_are_counted(opened):
    s = Sketch()
    for number in range(250):
        s.op(f"n{number}", "Relu")
    result = opened(s.model).projection("declared").search("relu")
    assert (result["total"], len(result["hits"])) == (250, 200)


def test_the_first_operator_of_a_name_is_found_by_its_exact_spelling(opened):
    s = Sketch()
    s.input("same")
    all_names = ["SAME", "two lines", *HOSTILE_NAMES]
    for name in all_names:
        s.op(name, "Relu")
    projection = opened(s.model).projection()
    assert [projection.first_named(name) for name in all_names] == [
        f"o{all_names.index(n)}" for n in all_names
    ]
    for name in ("Same", "sam", "\ud800"):
        with pytest.raises(UnknownId):
            projection.first_named(name)


LETTERS = st.text("abAß/İ\n", max_size=30) | st.text("ab", min_size=12, max_size=30)


@given(st.lists(LETTERS, max_size=8), LETTERS, st.integers(1, 40))
def test_words_are_found_as_python_finds_them(names, word, stride):
    def folded(text):
        return text.casefold().replace("\n", " ")

    names += [f"a{word}", word.upper(), word[:1] + "/" + word[2:]]
    with patch.object(texts, "_STRIDE", stride):
        index = Texts.of(names)
        assert index.containing(word).tolist() == [folded(word) in folded(name) for name in names]
        assert index.equal_to(word).tolist() == [folded(word) == folded(name) for name in names]


def test_a_scope_is_found_by_its_label_unless_that_only_repeats_a_hit_inside(opened):
    net = Net()
    x = net.input()
    for number in range(2):
        x = net.residual(x, at=f"block.{number}")
    x = net.op("Tanh", net.conv(x, at="tail"), at="tail")
    projection = opened(net.end(x)).projection()
    assert names(projection, "Residual block") == ["block.0–1", "block.0", "block.1"]
    assert names(projection, "Conv·Tanh") == ["tail"]
    assert [hit["link"]["kind"] for hit in projection.search("tanh")["hits"]] == ["op"]


def test_an_operator_is_found_by_the_name_of_its_dissolved_scope(opened):
    net = Net()
    model = net.end(net.op("Relu", net.conv(net.input(), at="q_proj")))
    for number, node in enumerate(model.nodes):
        node.name = f"node_{number}"
        for value in node.outputs:
            value.name = f"value_{number}"
    projection = opened(model).projection()
    (hit,) = projection.search("q_proj")["hits"]
    assert projection.details(hit["link"]["id"])["box"]["detail"] == "q_proj"


def test_blocks_are_found_by_their_kind(opened):
    projection = opened(Transformer().decoder(2)).projection("full", [])
    assert names(projection, "block:attention") == ["attention"] * 2
    assert projection.search("block:rope|kv-cache", False)["total"] == 8
    assert projection.search("block:feed-forward op:MatMul", False)["total"] == 6
    assert projection.search("block:experts", False)["total"] == 0
