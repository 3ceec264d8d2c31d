"""Exported files in a browser that has no network, and the viewer's Export menu."""

import csv
import io
import json
import struct
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect
from pypdf import PdfReader

from tests.browser import samples
from tests.browser.viewer import Viewer, serious_faults
from tests.export.exporting import HOSTILE, chain, export, saved, texts
from tests.export.kernel import outputs_of
from tests.support.server import environment

SPILLING_TEXTS = """() => {
  const boxes = [...document.querySelectorAll("rect")].map((rect) => rect.getBBox());
  const holds = (box, x, y) => box.x <= x && x <= box.x + box.width && box.y <= y && y <= box.y + box.height;
  return [...document.querySelectorAll("text")].filter((text) => {
    const { x, y, width, height } = text.getBBox();
    const middle = y + height / 2;
    return !width || boxes.some((box) => holds(box, x, middle) !== holds(box, x + width, middle));
  }).map((text) => text.textContent);
}"""


@pytest.fixture
def encoder(tmp_path):
    return saved(samples.encoder(), tmp_path, "encoder.onnx")


@pytest.fixture
def offline(new_page, tmp_path):
    """Opens a file's content from disk. Any request for another file fails the test."""
    requests = []

    def open_file(content, suffix="html"):
        (path := tmp_path / f"opened.{suffix}").write_bytes(content)
        page = new_page(offline=True)
        page.on("request", lambda request: requests.append(request.url))
        page.on("dialog", lambda dialog: requests.append(f"a dialog: {dialog.message}"))
        page.goto(path.as_uri())
        return Viewer(page).drawn() if suffix == "html" else page

    yield open_file
    assert [
        url for url in requests if not url.startswith(("blob:", "data:", f"{tmp_path.as_uri()}/opened."))
    ] == []


def download(viewer, label):
    viewer.page.get_by_title("Export", exact=True).click()
    with viewer.page.expect_download() as started:
        viewer.page.get_by_role("menuitem", name=label).click()
    assert started.value.suggested_filename.startswith("encoder.onnx.")
    return Path(started.value.path()).read_bytes()


@pytest.mark.parametrize("direction", ["down", "right"])
def test_in_an_svg_no_text_crosses_the_edge_of_a_box(offline, encoder, direction):
    page = offline(export(encoder, "svg", depth=9, direction=direction), "svg")
    expect(page.get_by_text("LeakyRelu", exact=True)).to_be_visible()
    assert page.evaluate(SPILLING_TEXTS) == []


def test_an_svg_of_odd_names_runs_nothing(offline, tmp_path):
    page = offline(export(saved(chain([*HOSTILE, "全连接层的输出"]), tmp_path), "svg", depth=9), "svg")
    expect(page.get_by_text("全连接层的输出").first).to_be_visible()
    assert page.locator("script, img, parsererror").count() == 0
    assert page.evaluate(SPILLING_TEXTS) == []


def test_the_command_draws_what_the_viewer_draws(view, encoder):
    assert download(view(), "SVG") == export(encoder, "svg")


def test_a_page_has_costs_but_takes_no_data(offline, encoder):
    viewer = offline(export(encoder, "html"))
    viewer.page.get_by_role("button", name="Costs").click()
    expect(viewer.page.get_by_text("By operator type")).to_be_visible()
    expect(viewer.page.get_by_text("Add your own data")).to_have_count(0)


def test_a_page_can_be_explored_and_searched(offline, encoder):
    viewer = offline(export(encoder, "html", depth=0))
    assert "Softmax" not in viewer.texts()
    viewer.press("E")
    assert "Softmax" in viewer.texts()
    hits = viewer.search("op:LeakyRelu")
    expect(hits).to_have_count(4)
    hits.nth(2).click()
    expect(viewer.name).to_have_text("/layers.2/mlp/LeakyRelu")
    expect(viewer.details).to_contain_text("0.25")
    viewer.details.get_by_role("button", name="Add").click()
    expect(viewer.name).to_have_text("/layers.2/Add")
    viewer.details.get_by_text("Documentation").click()
    expect(viewer.details).to_contain_text("binary addition")
    viewer.page.reload()
    expect(viewer.drawn().name).to_have_text("/layers.2/Add")
    assert serious_faults(viewer.page) == []
    viewer.search("MatMul > Softmax")
    expect(viewer.page.get_by_text("searches by name and op: only")).to_be_visible()


def test_a_page_opens_as_the_figure_with_the_same_options(offline, encoder):
    options = {"depth": 1, "unroll": True, "theme": "dark", "colour": "macs", "direction": "right"}
    options["dims"] = {"batch": 3}
    assert download(offline(export(encoder, "html", **options)), "SVG") == export(encoder, "svg", **options)


def test_a_page_opens_branches(offline, tmp_path):
    viewer = offline(export(saved(samples.branching(), tmp_path), "html", depth=0))
    viewer.search("op:Cos").click()
    expect(viewer.title).to_have_text("Cos")
    assert {"Relu", "Cos"} <= set(viewer.settle().texts())


def test_a_page_of_odd_names_runs_nothing(offline, tmp_path):
    viewer = offline(export(saved(chain(HOSTILE), tmp_path, '"><img src=x>.onnx'), "html"))
    expect(viewer.page).to_have_title('"><img src=x>.onnx · Opscope')
    viewer.search("onerror").first.click()
    expect(viewer.name).to_have_text(HOSTILE[1])
    assert viewer.page.locator("img").count() == 0


def test_the_menu_saves_the_view_as_it_stands(view, offline, encoder, tmp_path):
    viewer = view(
        query="select=/layers.2/mlp/LeakyRelu&color=macs&dim=batch=3&dir=right", color_scheme="dark"
    )
    svg = download(viewer, "SVG")
    assert {"3 / 4", "MACs", "3×8"} <= set(texts(svg))
    root = ElementTree.fromstring(svg)
    assert root[0].get("fill") == "#11151c"

    size = struct.unpack(">II", download(viewer, "PNG")[16:24])
    assert size == (2 * int(root.get("width")), 2 * int(root.get("height")))

    (slide,) = PdfReader(io.BytesIO(download(viewer, "slide"))).pages
    assert slide.mediabox.width / slide.mediabox.height == pytest.approx(16 / 9, abs=0.01)
    assert "3 / 4" in slide.extract_text()

    assert json.loads(download(viewer, "JSON")) == json.loads(export(encoder, "json", dims={"batch": 3}))
    assert download(viewer, "CSV") == export(encoder, "csv", dims={"batch": 3})
    assert download(viewer, "Markdown") == export(encoder, "md", dims={"batch": 3})

    viewer.page.locator(".graph").press("u")  # a trace, which needs the server
    page = offline(download(viewer.settle(), "HTML"))
    expect(page.name).to_have_text("/layers.2/mlp/LeakyRelu")
    assert page.texts() == texts(svg)
    expect(page.page.get_by_role("alert")).to_have_count(0)


def test_the_menu_keeps_the_switches_and_a_focused_scope(view, offline):
    viewer = view(query="hide=&tree=declared")
    viewer.choose("stem")
    viewer.press("f")
    drawn = viewer.texts()
    assert "Identity" in drawn
    rows = csv.DictReader(download(viewer, "CSV").decode().splitlines())
    assert [row["LAYERTYPE"] for row in rows if row["NODEKIND"] == "op"] == ["MatMul", "Identity", "Tanh"]
    page = offline(download(viewer, "HTML"))
    assert page.texts() == drawn
    page.page.locator(".graph").press("F")
    assert "head" in page.settle().texts()
    expect(page.page.get_by_role("alert")).to_have_count(0)


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in for a browser is `ln`")
def test_the_page_that_show_opens_outlives_the_process(offline, encoder, tmp_path):
    variables = environment(BROWSER=f"ln -s %s {tmp_path / 'asked'}", TMPDIR=str(tmp_path))
    subprocess.run(
        [sys.executable, "-c", f"import opscope; opscope.show({str(encoder)!r})"], env=variables, check=True
    )
    page = Path(str((tmp_path / "asked").readlink()).removeprefix("file:"))
    assert "×4" in offline(page.read_bytes()).texts()


def test_show_draws_inline_in_a_kernel(new_page, encoder, tmp_path):
    cell = """
import onnx, opscope
opscope.show("encoder.onnx", height=500)
opscope.show(open("encoder.onnx", "rb").read(), theme="dark")
opscope.show(onnx.load("encoder.onnx"), scope="head")
"""
    outputs = [output["text/html"] for output in outputs_of(cell, tmp_path)]
    assert len(outputs) == 3
    (notebook := tmp_path / "notebook.html").write_text(
        "<!doctype html><meta charset=utf-8>" + "".join(outputs)
    )
    page = new_page(offline=True)
    page.goto(notebook.as_uri())
    for number in range(3):
        page.locator("iframe").nth(number).scroll_into_view_if_needed()
        frame = page.frame_locator("iframe").nth(number)
        expect(frame.locator("body")).to_have_attribute("data-state", "ready")
        frame.get_by_role("searchbox").fill("op:Softmax")
        frame.get_by_role("listbox").get_by_role("option").click()
        expect(frame.locator(".page-head p")).to_have_text("/head/Softmax")
    assert page.url == notebook.as_uri()
