import csv
from pathlib import Path

import pytest

from opscope.ir import Limits
from tests.formats.graph_checks import codes, feeders, of_kind, only, outline, read, refusal
from tests.formats.table_samples import HEADER, ROWS, TABLE, markdown, sheet
from tests.support.mutation import assert_survives_mutation

TYPED_HEADER = ",".join(HEADER) + "\n"


def table(*rows):
    return markdown([HEADER, *(row.split("|") for row in rows)])


def test_rows_become_inputs_weights_operators_and_outputs(tmp_path):
    model = read(tmp_path, markdown())
    assert model.format == "table" and not model.findings
    assert [(node.kind, node.name) for node in model.nodes if node.kind != "op"] == [
        ("weight", "w"),
        ("input", "data"),
        ("output", "s"),
    ]
    conv = only(model, "Conv")
    assert (conv.path, feeders(model, conv), conv.outputs[0].type.shape) == (
        ("stem",),
        ["data", "w"],
        (1, 4, 6, 6),
    )
    assert feeders(model, only(model, "ElementWise")) == ["stem/conv", "stem/激活"]


SAME_TABLE = {
    "csv": sheet(),
    "semicolons": sheet(delimiter=";"),
    "tabs": sheet(delimiter="\t"),
    "all quoted": sheet(quoting=csv.QUOTE_ALL),
    "typed without quotes": "\n".join(map(",".join, TABLE)),
    "typed with spaces": "\n".join(map(", ".join, TABLE)),
    "byte-order mark": sheet().encode("utf-8-sig"),
    "unicode text": sheet(delimiter="\t").encode("utf-16"),
    "old mac": sheet(lineterminator="\r"),
    "separator hint": "sep=;\r\n" + sheet(delimiter=";"),
    "title and blank rows": sheet(
        [["Layers of net", *[""] * 5], [""] * 6, *TABLE[:3], [], [""] * 6, *TABLE[3:]]
    ),
    "title with one quote": 'Layers, "draft\n' + sheet(),
    "total": sheet([*TABLE, ["Total", "", "", "", "", "5"]]),
    "margins": sheet([["", *row, "", ""] for row in TABLE]),
    "columns reversed": sheet([row[::-1] for row in TABLE]),
    "titles as words": sheet(
        [["Layer name", "layer_type", "Input Name", "output names", "InputShapes", "Output-Shape"], *ROWS]
    ),
    "type as words": sheet().replace("ConstantInput", "constant input"),
    "dashes for nothing": sheet([[cell or "-" for cell in row] for row in TABLE]),
    "comment with commas": sheet(TABLE[:3]) + '# from here, a, b, c, d, e, "f\n' + sheet(TABLE[3:]),
    "full-width typing": markdown()
    .translate(str.maketrans(";,[]8", "；，［］８"))
    .replace("Relu", "Ｒｅｌｕ"),
    "header repeated": sheet([*TABLE[:3], HEADER, *TABLE[3:]]),
    "no header": "".join(f"|{'|'.join(row)}|\n" for row in ROWS),
    "csv without header": sheet(ROWS),
    "no outer bars": "\n".join(map(" | ".join, TABLE)),
    "markup": markdown([[f"**{title}**" for title in HEADER], *([f"`{row[0]}`", *row[1:]] for row in ROWS)]),
    "fenced": f"# My net\n\n```\n{markdown()}```\nThanks\n",
    "another table below": markdown() + "\n## Results\n\n" + markdown([list("abcdef"), list("123456")]),
}


@pytest.mark.parametrize("form", SAME_TABLE)
def test_every_way_of_saving_gives_the_same_graph(tmp_path, form):
    model = read(tmp_path, SAME_TABLE[form])
    assert outline(model) == outline(read(tmp_path, markdown()))
    assert set(codes(model)) <= {"pasted-text"}


def test_the_example_in_the_docs(tmp_path):
    page = (Path(__file__).parents[2] / "docs/reference/formats/tables.md").read_text(encoding="utf-8")
    model = read(tmp_path, page.split("```")[1])
    assert [node.kind for node in model.nodes] == ["input", "weight", "op", "op", "output"]


def test_lines_that_are_set_aside_are_named(tmp_path):
    (finding,) = read(tmp_path, "My net\n" + sheet() + "# checked\n").findings
    assert "lines 1, 8" in finding.message


@pytest.mark.parametrize(
    ("cell", "shape"),
    [
        ("[[1,3],[5]]", (1, 3)),
        ("[[]]", ()),
        ("[[-1, null, None, ?]]", (None,) * 4),
        ("[[batch, 3]]", ("batch", 3)),
        ("[['N', 3]]", ("N", 3)),
        ("[1, 3]", (1, 3)),
        ("(None, 3)", (None, 3)),
        ("[(64,), (2,)]", (64,)),
        ("[1,3];[5]", (1, 3)),
        ("1x3x224", (1, 3, 224)),
        ("? × 3; 64", (None, 3)),
        ("[[1000000,1000000]]", (10**6, 10**6)),
        ("[]", None),
        ("", None),
    ],
)
def test_shapes_as_written_and_as_typed(tmp_path, cell, shape):
    assert read(tmp_path, table(f"a|Relu|x|y||{cell}")).nodes[0].outputs[0].type.shape == shape


def test_layers_and_tensors_have_separate_names(tmp_path):
    model = read(tmp_path, table("b|Conv|x|a||", "relu|Relu|a|b||", "last|Tanh|b|c||"))
    assert feeders(model, only(model, "Tanh")) == ["relu"]


def test_a_row_repeated_for_its_second_output_counts_once(tmp_path):
    row = "drop|Dropout|x|y;mask|[[2]]|[[2]]"
    model = read(tmp_path, table("x|ConstantInput|||[[2]]|[[2]]", row, row))
    assert [(v.name, v.type.shape) for v in only(model, "Dropout").outputs] == [("y", (2,)), ("mask", None)]
    assert [node.name for node in of_kind(model, "output")] == ["y"]


def test_the_shape_of_a_reshape_target_is_its_value(tmp_path):
    model = read(
        tmp_path, table("x|ConstantInput||||[[2,3]]", "to|ConstantInput||||[[0,-1]]", "r|Reshape|x;to|y||")
    )
    target = only(model, "Reshape").inputs[1]
    assert (target.type.shape, target.data.preview) == ((2,), "[0, -1]")


def test_the_input_is_found_behind_arithmetic(tmp_path):
    rows = [
        f"{name}|ConstantInput||||[{shape}]" for name, shape in [("m", [3]), ("x", [8, 3]), ("w", [9, 9])]
    ]
    model = read(tmp_path, table(*rows, "s|ElementWise|m;x|d||", "c|Conv|d;w|y||"))
    assert [node.name for node in of_kind(model, "input")] == ["x"]


def test_a_constant_row_may_name_its_tensor(tmp_path):
    model = read(tmp_path, table("image|ConstantInput||x||[[2]]", "a|Relu|x|y||"))
    assert feeders(model, only(model, "Relu")) == ["image"]


def test_in_place_layers_and_rows_out_of_order_connect(tmp_path):
    model = read(
        tmp_path, table("first|Neg|late|t||", "b|Relu|t|t||", "c|Tanh|t|u||", "late|ConstantInput||||")
    )
    assert [feeders(model, node) for node in of_kind(model, "op")] == [["late"], ["first"], ["b"]]


def test_accents_match_however_they_are_stored(tmp_path):
    model = read(tmp_path, table("entre\u0301e|ConstantInput||||", "a|Relu|entr\xe9e|y||"))
    assert feeders(model, only(model, "Relu")) == ["entr\xe9e"]


def test_further_columns_are_shown_with_their_layer(tmp_path):
    model = read(tmp_path, sheet([[*HEADER[:4], "Note"], ["a", "Relu", "x", "y", "two\nlines"]]))
    assert model.nodes[0].metadata == {"Note": "two\nlines"}


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        (sheet([row[1:] for row in TABLE]), 1, "no column LAYERNAME"),
        (sheet([[*row, row[0]] for row in TABLE]), 1, "LAYERNAME twice"),
        (TYPED_HEADER, 1, "a header and no rows"),
        (TYPED_HEADER + "a,Relu,x\n", 2, "3 filled cells"),
        (TYPED_HEADER + "a,Relu,x,y,,wide\n", 2, '"wide" is not a list of shapes'),
        (TYPED_HEADER + "a,Relu,x,y,,[[1.5]]\n", 2, "not a list of shapes"),
        (TYPED_HEADER + "a,Relu,x,y,,64\n", 2, "not a list of shapes"),
        (TYPED_HEADER + f"a,Relu,x,y,,[[{2**60}]]\n", 2, "too large"),
        (";".join(HEADER[:4]) + "\na;Add;x;w;y\n", 2, "quotation marks around a list of names"),
        (";".join(HEADER) + "\na;Add;x;w;y;[[1]];[[1]]\n", 2, "quotation marks around a list of names"),
        (",".join(HEADER[:4]) + "\na,Add,x,w,y\n", 2, "separate names with semicolons"),
        (",".join(HEADER[:4]) + '\na,Relu,x,"y\nb,Relu,y,z\n', 2, "never closed"),
        (sheet() + sheet([row[::-1] for row in TABLE]), 7, "other columns"),
        (markdown([HEADER[:4], ["a|b", "Relu", "x", "y"]]), 3, "write a | inside a cell"),
        (markdown() + "| cut | Rel", 8, "2 filled cells"),
    ],
)
def test_a_faulty_table_is_refused_with_its_line(tmp_path, text, line, cause):
    error = refusal(tmp_path, text)
    assert error.line == line and cause in error.cause


def test_only_layers_count_against_the_operator_limit(tmp_path):
    assert len(of_kind(read(tmp_path, markdown(), limits=Limits(max_operators=3)), "op")) == 3
    assert "max_operators" in refusal(tmp_path, markdown(), limits=Limits(max_operators=2)).cause


@pytest.mark.parametrize("text", [markdown(), sheet(), sheet(delimiter=";")], ids=["md", "csv", "semicolons"])
def test_damaged_tables_give_a_model_or_a_message(tmp_path, text):
    assert_survives_mutation(text.encode(), "table.txt", tmp_path, rounds=100)
