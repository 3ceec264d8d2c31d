import io
from xml.etree import ElementTree

import pytest
from pypdf import PdfReader

import opscope
from opscope.export.request import ExportError, ExportWarning, ratio
from tests.export.exporting import HOSTILE, blocks, chain, export, saved, texts


def page_of(pdf):
    (page,) = PdfReader(io.BytesIO(pdf), strict=True).pages
    return page


def squeezed(text):
    return "".join(text.split())


def test_a_pdf_has_the_text_and_the_size_of_the_svg_and_embeds_its_fonts(net):
    svg, page = export(net, "svg"), page_of(export(net, "pdf"))
    assert squeezed(page.extract_text()) == squeezed("".join(text or "" for text in texts(svg)))
    assert page.mediabox.width == 0.75 * int(ElementTree.fromstring(svg).get("width"))
    fonts = [font["/DescendantFonts"][0]["/FontDescriptor"] for font in page["/Resources"]["/Font"].values()]
    assert len(fonts) == 3
    assert all(font["/FontFile2"].get_data().startswith(b"\0\1\0\0") for font in fonts)


def test_names_stay_text_in_any_script(tmp_path):
    names = ["卷积层", "Łódź", "слой", "한글", ") Tj (endstream"]
    text = squeezed(page_of(export(saved(chain(names + HOSTILE), tmp_path), "pdf")).extract_text())
    assert [name for name in names if squeezed(name) not in text] == []


def test_a_letter_that_no_font_has_is_named(tmp_path):
    with pytest.warns(ExportWarning, match=r"U\+05D0"):
        export(saved(chain(["א"]), tmp_path), "pdf")


@pytest.mark.parametrize(("fit", "shape"), [("16:9", 16 / 9), ("1x1", 1), ("0.5", 0.5)])
def test_a_long_chain_is_folded_to_fill_a_slide(tmp_path, fit, shape):
    path = saved(blocks(8), tmp_path)
    root = ElementTree.fromstring(export(path, "svg", fit=ratio(fit), depth=9, unroll=True))
    width, height = int(root.get("width")), int(root.get("height"))
    assert width / height == pytest.approx(shape, abs=0.005)
    for axis, size in (("x", width), ("y", height)):
        places = [float(text.get(axis)) for text in root.findall(".//{*}text")]
        assert max(places) - min(places) > 0.55 * size


def test_the_command_writes_a_slide(run, net, tmp_path):
    assert run("export", net, "--to", "pdf", "--fit", " 4 : 3", "-o", tmp_path / "a.pdf") == (0, "", "")
    box = page_of((tmp_path / "a.pdf").read_bytes()).mediabox
    assert box.width / box.height == pytest.approx(4 / 3, abs=0.005)
    status, _, errors = run("export", net, "--to", "html", "--fit", "4:3")
    assert (status, "--fit does not apply" in errors) == (2, True)


@pytest.mark.parametrize("text", ["", "wide", "0:9", "16:0", "-1", "1:2:3", "nan", "1:100"])
def test_what_is_no_ratio_is_refused(text):
    with pytest.raises(ExportError):
        ratio(text)


def test_python_draws_what_the_command_does(net):
    assert opscope.load(net).figure("pdf", fit=2, theme="dark") == export(net, "pdf", fit=2.0, theme="dark")


@pytest.mark.parametrize("options", [{"to": "html"}, {"direction": "up"}, {"depth": -1}, {"scope": "absent"}])
def test_python_refuses_a_bad_option(net, options):
    with pytest.raises(ValueError, match=next(iter(options))):
        opscope.load(net).figure(**options)
