import struct
import subprocess
import sys
from functools import partial
from xml.etree import ElementTree

import pytest
import resvg_py

from opscope.export import embedded, opening, page, raster
from opscope.export.figure import Figure
from opscope.export.request import ExportError
from tests.export.exporting import HOSTILE, blocks, branches, chain, export, saved, texts
from tests.support.server import COMMAND, environment


@pytest.fixture
def svg(run, net):
    def draw(*flags, path=net):
        status, output, errors = run("export", path, "--to", "svg", *flags)
        assert (status, errors) == (0, "")
        return output

    return draw


def size_of(svg):
    root = ElementTree.fromstring(svg)
    return int(root.get("width")), int(root.get("height"))


def png_of_line(text, attributes=""):
    svg = (
        '<svg xmlns="http://www.w3.org/2000/svg" width="90" height="24" font-family="Inter">'
        f'<text y="18"{attributes}>{text}</text></svg>'
    )
    return raster.png(Figure(svg, 90, 24, 1))


def test_depth_opens_one_level_at_a_time(svg):
    closed, one, everything = (set(texts(svg("--depth", depth))) for depth in ("0", "1", "all"))
    assert "×3" in closed
    assert not closed & {"layer.0", "Softmax"}
    assert {"layer.0", "dense", "Softmax", "2 more"} <= one
    assert "Neg" not in one
    assert {"Neg", "Abs"} <= everything


def test_a_repeat_shows_one_member_unless_it_is_unrolled(svg):
    assert texts(svg("--depth", "all")).count("Neg") == 1
    assert texts(svg("--depth", "all", "--unroll")).count("Neg") == 3


@pytest.mark.parametrize("name", ["encoder/layer.1/dense", "/encoder/layer.1/dense/", "layer.1/dense"])
def test_a_scope_is_found_by_the_end_of_its_path(svg, name):
    drawn = set(texts(svg("--scope", name)))
    assert {"MatMul", "Neg"} <= drawn
    assert not drawn & {"Abs", "Softmax"}


def test_a_scope_too_small_for_a_box_of_its_own_is_found(svg, tmp_path):
    path = saved(chain(["a/one", "lone/two", "c/three"]), tmp_path, "small.onnx")
    assert texts(svg("--scope", "lone", path=path)).count("Relu") == 1


def test_a_branch_is_a_scope_too(svg, tmp_path):
    drawn = texts(svg("--scope", "no", path=saved(branches(), tmp_path, "if.onnx")))
    assert "Cos" in drawn
    assert "Sin" not in drawn


def test_themes_change_the_colours_and_nothing_else(svg):
    light, dark = svg(), svg("--theme", "dark")
    backgrounds = [ElementTree.fromstring(each)[0].get("fill") for each in (light, dark)]
    assert backgrounds == ["#ffffff", "#11151c"]
    assert (texts(light), size_of(light)) == (texts(dark), size_of(dark))


def test_colours_come_with_a_key_and_with_numbers(svg):
    assert {"Parameters", "48", "16"} <= set(texts(svg("--color-by", "params", "--depth", "0")))
    by_macs = texts(svg("--color-by", "macs", "--dim", "batch=2", "--depth", "0"))
    assert {"MACs", "96", "32", "2×4"} <= set(by_macs)
    assert "Data type" in texts(svg("--color-by", "dtype"))


def test_a_figure_can_flow_to_the_right(svg):
    (width, height), (turned_width, turned_height) = size_of(svg()), size_of(svg("--direction", "right"))
    assert height > width
    assert turned_width > turned_height


def test_a_figure_has_no_buttons(svg):
    assert 'stroke-width="1.5"' not in svg("--depth", "1")


def test_names_stay_text(svg, tmp_path):
    names = [name.replace("/", "") for name in HOSTILE] + ["卷积层"]
    figure = svg("--depth", "all", "--unroll", path=saved(chain(names), tmp_path, "odd.onnx"))
    tags = {element.tag.rpartition("}")[2] for element in ElementTree.fromstring(figure).iter()}
    assert tags == {"svg", "rect", "path", "text"}
    assert {"卷积层", "+1;-2;@3", "]]><!-- &amp; &#59;"} <= set(texts(figure))


def test_a_png_is_the_svg_at_twice_the_size(net):
    png = export(net, "png")
    assert png.startswith(b"\x89PNG")
    assert struct.unpack(">II", png[16:24]) == tuple(2 * side for side in size_of(export(net, "svg")))


@pytest.mark.parametrize(
    ("attributes", "font"),
    [("", "400-normal"), (' font-weight="600"', "600-normal"), (' font-style="italic"', "400-italic")],
)
def test_a_png_is_set_in_our_own_font(monkeypatch, attributes, font):
    drawn = png_of_line("Conv 3×3", attributes)
    monkeypatch.setattr(raster.built, "fonts", lambda: [raster.built.FOLDER / f"inter-latin-{font}.ttf"])
    monkeypatch.setattr(resvg_py, "svg_to_bytes", partial(resvg_py.svg_to_bytes, skip_system_fonts=True))
    assert drawn == png_of_line("Conv 3×3", attributes) != png_of_line("")


def test_infinity_is_spelt_out_on_a_machine_without_fonts(monkeypatch):
    monkeypatch.setattr(resvg_py, "svg_to_bytes", partial(resvg_py.svg_to_bytes, skip_system_fonts=True))
    assert png_of_line("[−∞]") == png_of_line("[−inf]")


def test_a_png_says_when_the_machine_lacks_a_font(run, monkeypatch, tmp_path):
    monkeypatch.setattr(resvg_py, "svg_to_bytes", partial(resvg_py.svg_to_bytes, skip_system_fonts=True))
    for name, lacks in (("卷", True), ("слой", False)):
        path = saved(chain([name]), tmp_path)
        status, _, errors = run("export", path, "--to", "png", "-o", tmp_path / f"{name}.png")
        assert (status, (tmp_path / f"{name}.png").exists()) == (0, True)
        assert ("no font on this machine has 卷 (U+5377)" in errors) if lacks else errors == ""


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--to svg --scope decoder", 'there is no scope "decoder"; the outermost are'),
        ("--to svg --scope dense", 'several scopes are called "dense"; choose from "encoder/layer.0/dense"'),
        ("--to svg --depth -1", "neither a whole number nor 'all'"),
        ("--to svg --dim bach=1", "its symbols are batch"),
        ("--to png --color-by macs", "add --dim batch=N"),
        ("--to svg --color-by device", "names no devices"),
        ("--to csv --theme dark", "--theme does not apply to --to csv"),
        ("--to json --scope head", "--scope does not apply to --to json"),
        ("--to eps", "'eps' is not one of"),
    ],
)
def test_a_refusal_is_one_line_and_spares_the_output_file(run, net, tmp_path, flags, cause):
    (earlier := tmp_path / "figure").write_text("earlier")
    status, _, errors = run("export", net, *flags.split(), "-o", earlier)
    assert (status, errors.count("\n"), earlier.read_text()) == (2, 1, "earlier")
    assert cause in errors


def test_the_model_is_never_overwritten(run, net):
    assert run("export", net, "--to", "md", "-o", net)[0] == 2
    assert net.read_bytes() == blocks().SerializeToString()


def test_a_missing_folder_is_named(run, net, tmp_path):
    status, _, errors = run("export", net, "--to", "md", "-o", tmp_path / "absent" / "net.md")
    assert status == 2
    assert "net.md: cannot be written" in errors


def test_what_is_too_large_is_refused_with_a_way_out(net, monkeypatch):
    with pytest.raises(ExportError, match="too large for a legible PNG"):
        export(saved(blocks(200), net.parent, "deep.onnx"), "png", depth=9, unroll=True)
    monkeypatch.setattr(opening, "MAX_BOXES", 5)
    with pytest.raises(ExportError, match=r"more than 5 boxes.*smaller depth"):
        export(net, "svg", depth=9)
    monkeypatch.setattr(embedded, "MAX_NODES", 15)
    with pytest.raises(ExportError, match=r"at most 15 nodes.*choose a scope"):
        export(net, "html", depth=0)
    assert export(net, "html", depth=0, scope="head")
    monkeypatch.setattr(page, "MAX_BYTES", 100)
    with pytest.raises(ExportError, match=r"at most 100 bytes.*choose a scope"):
        export(net, "html", depth=0, scope="head")


@pytest.mark.parametrize("to", ["png", "html"])
def test_the_command_needs_no_other_program_and_always_writes_the_same(net, to):
    command = [*COMMAND, "export", net, "--to", to]
    assert subprocess.check_output(command, env=environment(PATH="")) == export(net, to)


def test_importing_the_package_loads_no_heavy_library():
    code = "import sys, opscope; opscope.show; print(*sys.modules)"
    imported = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "opscope.pipeline.show" in imported
    assert not imported & {"onnx", "fastapi", "numpy", "quickjs", "IPython"}


def test_counts_have_commas_as_on_screen(svg, tmp_path):
    path = saved(chain([*(f"long/n{number}" for number in range(1200)), "end/a", "end/b"]), tmp_path)
    assert any("1,200 ops" in text for text in texts(svg("--depth", "0", path=path)))
