import csv
import io
import json
import re
import shutil

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from onnx import helper

import opscope
from opscope.static_folder import STATIC
from tests.export.exporting import HOSTILE, blocks, branches, chain, export, saved, tensor, wiring

FORMATS = pytest.mark.parametrize("to", ["md", "csv"])
AWKWARD = [
    *"|\\;,\"'`*_[]()<>&#=+-@/ \t\n\r\0",
    "&#59;",
    "e\u0301",
    "；",
    "卷",
    "a",
    "LAYERNAME",
    "Total",
    "---",
]


def table_of(path, to, folder, **options):
    (table := folder / f"table.{to}").write_bytes(export(path, to, **options))
    return table


def rows(content, **dialect):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig")), **dialect))


def oddly_wired():
    """An omitted operand, an operand that nothing makes, and operators with one name or none."""
    nodes = [
        helper.make_node("Clip", ["x", "", "nowhere"], ["a"], name="same"),
        helper.make_node("Split", ["a"], ["b", "c"], name="same"),
        helper.make_node("Add", ["c", "b"], ["y"]),
    ]
    return helper.make_model(helper.make_graph(nodes, "net", [tensor("x")], [tensor("y"), tensor("x")]))


@FORMATS
@pytest.mark.parametrize("make", [blocks, branches, oddly_wired, lambda: chain(HOSTILE)])
def test_a_table_opens_as_the_same_graph(tmp_path, make, to):
    path = saved(make(), tmp_path)
    assert wiring(table_of(path, to, tmp_path)) == wiring(path)


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow])
@given(
    st.lists(st.lists(st.sampled_from(AWKWARD), min_size=1, max_size=4).map("".join), min_size=1, max_size=5)
)
def test_any_names_come_back(tmp_path, names):
    path = saved(chain(names), tmp_path)
    for to in ("md", "csv"):
        assert wiring(table_of(path, to, tmp_path)) == wiring(path)


def test_every_corpus_model_opens_again_from_markdown(corpus, tmp_path):
    for line in (corpus / "manifest.jsonl").read_text().splitlines():
        path = corpus / json.loads(line)["path"]
        assert wiring(table_of(path, "md", tmp_path)) == wiring(path), path


@pytest.mark.parametrize("name", ["transformer.onnx", "rnn-loop.pbtxt", "u-net.md"])
def test_operators_keep_their_meaning_whatever_the_format(tmp_path, name):
    path = STATIC / "examples" / name
    before, after = (
        opscope.load(each).summary()["totals"] for each in (path, table_of(path, "md", tmp_path))
    )
    assert before["params"] > 0
    assert (after["ops"], after["params"]) == (before["ops"], before["params"])


@FORMATS
def test_exporting_an_exported_table_changes_nothing(net, tmp_path, to):
    first = shutil.copy(table_of(net, to, tmp_path), tmp_path / "first")
    assert export(first, to) == first.read_bytes()


@FORMATS
def test_titles_and_kinds_may_change_their_case(tmp_path, to):
    path = saved(branches(), tmp_path)
    table = table_of(path, to, tmp_path)
    header, _, body = table.read_text().partition("\n")
    table.write_text(header.lower() + "\n" + re.sub(r"\bop\b", "Op", body))
    assert wiring(table) == wiring(path)


@pytest.mark.parametrize("label", ["Total", "Sum", ""])
def test_sums_that_a_spreadsheet_user_adds_are_no_layer(net, tmp_path, label):
    table = table_of(net, "csv", tmp_path)
    sums = {"LAYERNAME": label, "PARAMS": '"1,024"', "MACS": "4.6E+09"}
    titles = table.read_text().partition("\n")[0].split(",")
    with table.open("a") as file:
        file.write(",".join(sums.get(title, "") for title in titles) + "\n")
    assert wiring(table) == wiring(net)


def test_a_row_has_shapes_and_costs(net):
    row = next(row for row in rows(export(net, "csv", dims={"batch": 2})) if row["LAYERTYPE"] == "MatMul")
    assert {title: cell for title, cell in row.items() if cell} == {
        "LAYERNAME": "/encoder/layer.0/dense/MatMul",
        "LAYERTYPE": "MatMul",
        "INPUTNAMES": "x;encoder/layer.0.weight",
        "OUTPUTNAMES": "/encoder/layer.0/dense/MatMul",
        "INPUTSHAPES": "[[2,4],[4,4]]",
        "OUTPUTSHAPES": "[[2,4]]",
        "OUTPUTDTYPES": "float32",
        "PARAMS": "16",
        "MACS": "32",
        "NODEKIND": "op",
    }


def test_the_table_of_a_scope_is_a_whole_graph(net, tmp_path):
    table = table_of(net, "csv", tmp_path, scope="layer.1")
    kinds = [row["NODEKIND"] for row in rows(table.read_bytes())]
    assert sorted(kinds) == ["input", *["op"] * 4, "output", "weight"]
    assert opscope.load(table).to_dict()["findings"] == []


@pytest.mark.parametrize("separator", [",", ";"])
def test_no_cell_is_a_formula(tmp_path, separator):
    names = [*HOSTILE, "=1+1", "\t=1", "\r@SUM(A1)", "a;=1", "＝1", "-1+2"]
    content = export(saved(chain(names, op="=EVIL()"), tmp_path), "csv").decode("utf-8-sig")
    cells = [cell for row in csv.reader(io.StringIO(content), delimiter=separator) for cell in row]
    assert any("EVIL" in cell for cell in cells)
    assert [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@＝"))] == []


def test_excel_is_told_of_utf_8_only_where_it_matters(net, tmp_path):
    assert export(net, "csv").startswith(b"LAYERNAME")
    assert export(saved(chain(["卷积"]), tmp_path, "zh.onnx"), "csv").startswith(b"\xef\xbb\xbfLAYERNAME")


def test_markdown_holds_no_markup(tmp_path):
    names = [*HOSTILE, "![i](u)", "https://a.example", "www.a.example", "~~a~~", "$a$", "__a__"]
    content = export(saved(chain(names), tmp_path), "md").decode().replace('[["batch",4]]', "")
    unescaped = re.sub(r"\\.|&#\d+;", "\ufffd", content)
    assert re.findall(r"[<>`*\[\]~$&]|://|www\.|__", unescaped) == []
    assert len({line.count("|") for line in unescaped.splitlines()}) == 1


@pytest.mark.parametrize(
    ("before", "after", "cause"),
    [
        ("| op |", "| layer |", 'NODEKIND is "layer", and must be one of'),
        ("|  | x |", "| y | x |", "a row of the kind input has one name in OUTPUTNAMES"),
        ('[["else', '[[3,"else', "CALLEDGRAPHS is not a list of calls"),
    ],
)
def test_a_bad_edit_is_refused_with_its_line(tmp_path, before, after, cause):
    table = table_of(saved(branches(), tmp_path), "md", tmp_path)
    content = table.read_text()
    table.write_text(content.replace(before, after, 1))
    with pytest.raises(opscope.ReadError, match=re.escape(cause)) as refusal:
        opscope.load(table)
    assert refusal.value.line == content[: content.index(before)].count("\n") + 1
