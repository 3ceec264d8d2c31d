import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from opscope.formats.common.pasted import clean
from opscope.ir import ReadError
from opscope.loading import read
from tests.formats.pasted_samples import COPIES, FOOTER, SAMPLES, TITLE, numbered

TABLES = ("markdown", "csv", "tsv-with-index")
BRACKETED = [name for name in SAMPLES if name not in TABLES]


@pytest.fixture
def read_text(tmp_path):
    def read_text(text, encoding="utf-8"):
        (tmp_path / "pasted").write_bytes(text.encode(encoding))
        return read(tmp_path / "pasted")

    return read_text


def picture(model):
    return model.format, [
        (
            node.kind,
            node.name,
            node.op,
            [value.producer for value in node.inputs],
            [v.type for v in node.outputs],
        )
        for node in model.nodes
    ]


def notes(model):
    return [finding for finding in model.findings if finding.code == "pasted-text"]


@pytest.mark.parametrize("sample", SAMPLES)
def test_a_clean_text_is_passed_on_as_it_is(sample, read_text):
    assert clean(SAMPLES[sample]).text is SAMPLES[sample]
    assert sum(node.kind == "op" for node in read_text(SAMPLES[sample]).nodes) == 2


@pytest.mark.parametrize("sample", SAMPLES)
@pytest.mark.parametrize("copy", COPIES)
def test_a_copy_gives_the_same_graph_and_one_note(sample, copy, read_text):
    text = COPIES[copy](SAMPLES[sample])
    if sample == "csv":  # the next test has the footer with its comma
        text = text.replace(FOOTER, FOOTER.replace(",", ""))
    model = read_text(text)
    assert picture(model) == picture(read_text(SAMPLES[sample]))
    assert [note.severity for note in notes(model)] == ["info"]


def test_below_a_csv_table_a_footer_with_a_comma_cannot_be_told_from_a_cut_row(read_text):
    with pytest.raises(ReadError, match="line 6: this row has 2 filled cells"):
        read_text(SAMPLES["csv"] + FOOTER)


@pytest.mark.parametrize("sample", SAMPLES)
@pytest.mark.parametrize(("encoding", "end"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-8", "\r")])
def test_encodings_and_line_ends_change_nothing(sample, encoding, end, read_text):
    model = read_text(SAMPLES[sample].replace("\n", end), encoding)
    assert picture(model) == picture(read_text(SAMPLES[sample]))
    assert not notes(model)


def test_a_legacy_encoding_is_named_with_its_line(read_text):
    with pytest.raises(ReadError, match="line 6: the text is not UTF-8"):
        read_text(SAMPLES["onnx-proto"], "cp1251")


def test_the_note_says_what_was_set_aside(read_text):
    model = read_text("graph.pbtxt\n" + COPIES["no-break spaces"](SAMPLES["tensorflow"]) + "Help\nTerms")
    assert notes(model)[0].message == (
        "Set aside as page text: line numbers; 1 line above the model (“graph.pbtxt”); "
        "2 lines below the model (from “Help”); no-break spaces."
    )


def test_quoted_names_of_a_clean_model_keep_every_character(read_text):
    name = "a\xa0b\u200b “c” ``` // # 1"
    model = read_text("My\xa0model\n" + SAMPLES["tensorflow"].replace('"y"', f'"{name}"'))
    assert model.nodes[1].name == name


@pytest.mark.parametrize(
    "text",
    [
        '{"values": [\n1.5,\n2.5,\n3.5\n]}',
        "LAYERNAME,LAYERTYPE\n1a,Conv\n2a,Relu\n3a,Conv\n",
        "0.conv,Conv,x,y,[[1]],[[1]]\n1.bn,Norm,y,z,[[1]],[[1]]\n2.act,Relu,z,w,[[1]],[[1]]\n",
    ],
)
def test_counting_in_the_model_itself_is_no_gutter(text):
    assert clean(text) == (text, [])


def test_typographic_quotation_marks_are_straightened(read_text):
    model = read_text(re.sub('"(.*?)"', r"“\1”", SAMPLES["tensorflow"]))
    assert picture(model) == picture(read_text(SAMPLES["tensorflow"]))


@pytest.mark.parametrize("copy", COPIES)
def test_errors_give_the_line_of_the_text_as_pasted(copy, read_text):
    text = COPIES[copy](SAMPLES["tensorflow"].replace('"Relu"', "= Relu"))
    with pytest.raises(ReadError) as refusal:
        read_text(text)
    assert "Relu" in text.split("\n")[refusal.value.line - 1]


@pytest.mark.parametrize("sample", BRACKETED)
@pytest.mark.parametrize("footer", ["", FOOTER])
def test_text_cut_inside_a_bracket_is_never_a_shorter_model(sample, footer, read_text):
    text = SAMPLES[sample]
    for cut in range(len(text)):
        if text.count("{", 0, cut) > text.count("}", 0, cut):
            with pytest.raises(ReadError):
                read_text(TITLE + text[:cut] + footer)


@pytest.mark.parametrize("rest", ["no", "node", "node {", 'node {\n  name: "z', "node { name: "])
def test_text_cut_in_its_last_node_is_an_error_with_its_line(rest, read_text):
    with pytest.raises(ReadError) as refusal:
        read_text(SAMPLES["tensorflow"] + rest)
    assert refusal.value.line == 11 + rest.count("\n")


def test_text_without_its_start_is_an_error(read_text):
    with pytest.raises(ReadError, match=r"line 3: .* the start of the model is missing"):
        read_text(SAMPLES["tensorflow"].removeprefix("node {\n"))


@pytest.mark.parametrize("form", ["{} {}\n", "{}\n{}\n"])
def test_a_jump_in_line_numbers_is_an_error(form, read_text):
    text = numbered(form)(SAMPLES["tensorflow"]) + numbered(form, first=60)(SAMPLES["tensorflow"])
    with pytest.raises(ReadError, match="jump from 10 to 60"):
        read_text(text)


def test_the_last_row_of_a_table_is_not_a_footer(read_text):
    for sample in TABLES:
        with pytest.raises(ReadError):
            read_text(SAMPLES[sample][:-22])


PIECES = ["\n", " ", "\xa0", "{", "}", '"', "1", "2", "3", "node", "```", "|", "[[", "#", ":", "<", "é"]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join))
def test_no_line_ever_moves(text):
    try:
        lines = clean(text).text.split("\n")
    except ReadError as error:
        assert 1 <= error.line <= text.count("\n") + 1
        return
    originals = [*text.replace("\xa0", " ").split("\n"), ""]
    assert all(originals[index].endswith(line.replace("\xa0", " ")) for index, line in enumerate(lines))


@pytest.mark.parametrize("sample", SAMPLES)
@pytest.mark.parametrize("coloured", [r"\w+", r".+"], ids=["words", "lines"])
def test_a_terminals_colours_are_set_aside(sample, coloured, read_text):
    model = read_text(re.sub(coloured, "\x1b[1;38;5;208m\x1b[K\\g<0>\x1b(B\x1b[m", SAMPLES[sample]))
    assert picture(model) == picture(read_text(SAMPLES[sample]))
    assert "colour codes" in notes(model)[0].message


def test_blank_lines_alone_are_refused(read_text):
    """There are so many that a search in quadratic time would never end."""
    with pytest.raises(ReadError):
        read_text("\n" * 1_000_000)
