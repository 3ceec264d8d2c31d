"""Shapes, costs, findings, weights and one's own data, in the page."""

import numpy as np
from playwright.sync_api import expect

from tests.analysis import nets
from tests.browser import samples
from tests.browser.held import Held
from tests.browser.viewer import Viewer, serious_faults
from tests.weights.test_scan import with_nan


def costs(viewer):
    viewer.page.get_by_title("Costs", exact=True).click()
    return viewer.page.get_by_role("complementary", name="Costs")


def colour_by(viewer, label):
    viewer.page.get_by_title("Colour by").click()
    viewer.page.get_by_role("menuitemcheckbox", name=label).click()
    viewer.press("Escape")
    return viewer.page.get_by_role("region", name="Key to the colours")


def test_inferred_shapes_fill_the_picture_without_moving_it(page, upload):
    url = upload("bare.onnx", samples.bare_encoder().SerializeToString())
    held = Held(page, "**/analysis*")
    page.goto(f"{url}?select=/layers.1/mlp/LeakyRelu")
    page.wait_for_selector("body[data-state=ready][data-analysis=pending]")
    viewer = Viewer(page).settle()
    expect(viewer.details).to_contain_text("type unknown")
    place, outlines = viewer.selected, [rect.attrib for rect in viewer.figure().findall(".//{*}rect")]

    held.release()
    viewer.drawn()
    expect(viewer.details.get_by_title("Inferred, not declared").first).to_have_text("float32 batch×8")
    figure = viewer.figure()
    assert viewer.selected == place
    assert [rect.attrib for rect in figure.findall(".//{*}rect")] == outlines
    slants = {(text.text, text.get("font-style")) for text in figure.findall(".//{*}text")}
    assert {("batch×16", None), ("batch×8", "italic")} <= slants


def test_the_graph_stays_usable_when_analysis_fails(page, upload):
    page.route("**/analysis*", lambda route: route.fulfill(status=422, json={"detail": "it took too long"}))
    viewer = Viewer(page).open(upload("encoder.onnx", samples.encoder().SerializeToString()))
    expect(page.get_by_role("status")).to_have_text("Shapes and costs are not available: it took too long")
    before = viewer.boxes
    viewer.press("Shift+R")
    assert viewer.boxes > before


def test_binding_a_symbol_gives_shapes_and_costs_and_is_in_the_link(view):
    viewer = view()
    expect(viewer.details).to_contain_text("448·batch")
    expect(viewer.details).not_to_contain_text("Largest tensors")
    viewer.details.get_by_label("batch", exact=True).fill("3")
    viewer.page.keyboard.press("Enter")
    expect(viewer.details).to_contain_text("1,344")
    expect(viewer.details).to_contain_text("Largest tensors")
    assert "3×16" in viewer.drawn().texts()
    viewer.page.reload()
    expect(viewer.drawn().details).to_contain_text("1,344")


def test_a_size_counts_once_typing_pauses_and_can_be_typed_on(view):
    viewer = view()
    field = viewer.details.get_by_label("batch", exact=True)
    field.press("3")
    expect(viewer.details).to_contain_text("1,344")
    viewer.page.keyboard.press("0")
    expect(viewer.details).to_contain_text("13,440")
    field.fill("")
    expect(viewer.details).to_contain_text("448·batch")


def test_the_table_sorts_opens_and_leads_to_the_graph(view):
    viewer = view(query="dim=batch=1")
    drawer = costs(viewer)
    names = drawer.locator("tbody th .link")
    expect(names.first).to_have_text("layers.0–3 ×4")
    expect(drawer.get_by_role("row", name="stem").first.get_by_title("128 · 28.6%")).to_have_count(2)
    drawer.get_by_role("button", name="Name").click()
    expect(names.first).to_have_text("gate")
    rows = names.count()
    drawer.get_by_role("button", name="Inside gate").click()
    expect(names).to_have_count(rows - 2)
    drawer.get_by_role("button", name="head", exact=True).click()
    expect(viewer.title).to_have_text("head")
    assert serious_faults(viewer.page) == []

    drawer.get_by_role("button", name="By operator type").click()
    drawer.get_by_role("button", name="MatMul ×6").click()
    expect(viewer.page.get_by_role("listbox").get_by_role("option")).to_have_count(6)


def test_a_partial_sum_is_marked_until_the_size_that_the_data_decides_is_bound(page, upload):
    net = nets.parsed("""net (float[6, 4] x, bool[6] keep, float[4, 4] w) => (y) {
        ["first"] h = MatMul (x, w)
        ["pick"] kept = Compress <axis = 0> (h, keep)
        ["second"] y = MatMul (kept, w)
    }""")
    drawer = costs(Viewer(page).open(upload("masked.onnx", net.SerializeToString())))
    whole, second = (drawer.get_by_role("row", name=name).get_by_role("cell") for name in ("Model", "second"))
    expect(whole).to_have_text(["16", "64 B", "96+", "96 B+"])
    expect(second).to_have_text(["–", "–", "?", "?"])
    drawer.get_by_label("kept_0").fill("2")
    page.keyboard.press("Enter")
    expect(whole).to_have_text(["16", "64 B", "128", "160 B"])


def test_colouring_by_a_cost_asks_for_sizes_and_then_labels_each_box(view):
    viewer = view(query="open=")
    key = colour_by(viewer, "MACs")
    expect(key).to_contain_text("Give the symbols sizes")
    viewer.page.get_by_role("button", name="Try usual sizes").first.click()
    expect(key.get_by_role("listitem").first).to_have_text("> 102")
    assert {"128", "256", "64"} <= set(viewer.drawn().texts())
    expect(colour_by(viewer, "Data type").get_by_role("listitem")).to_have_text(["float32"])


def test_a_finding_marks_its_closed_scope_and_leads_to_its_node(view):
    viewer = view(samples.misshapen, "open=")
    assert viewer.texts().count("× 1") == 1
    expect(viewer.row("Scope squeeze")).to_contain_text("1 error")
    viewer.choose("Scope squeeze")
    viewer.page.get_by_role("banner").get_by_role("button", name="1 error").click()
    viewer.details.get_by_role("button", name="/squeeze/Reshape").click()
    expect(viewer.name).to_have_text("/squeeze/Reshape")
    expect(viewer.details.locator(".findings .error")).to_have_count(1)


def test_nan_in_a_weight_is_found_after_shapes_and_costs(page, upload):
    held = Held(page, "**/scan")
    viewer = Viewer(page).open(upload("nan.onnx", with_nan().SerializeToString()))
    expect(viewer.details).to_contain_text("MACs")
    button = page.get_by_role("banner").get_by_role("button", name="1 error")
    expect(button).to_have_count(0)
    held.release()
    page.wait_for_selector("body[data-scan=done]")
    button.click()
    expect(viewer.details).to_contain_text('"w" has NaN in 1 of 400 values, first at [3, 7].')
    assert "× 1" in viewer.settle().texts()


def test_a_weight_is_read_only_on_request(view):
    viewer = view(query="select=/head/MatMul")
    fetched = (
        "performance.getEntriesByType('resource').filter(({ name }) => name.includes('/weights/')).length"
    )
    assert viewer.page.evaluate(fetched) == 0
    viewer.details.get_by_text("Values", exact=True).click()
    expect(viewer.details.get_by_role("img", name="Histogram")).to_be_visible()
    expect(viewer.details).to_contain_text("Maximum63Mean31.5")
    with viewer.page.expect_download() as download:
        viewer.details.get_by_role("link", name="Download as .npy").click()
    assert np.array_equal(np.load(download.value.path()), np.arange(64).reshape(8, 8))


def test_own_data_colours_the_graph_and_is_summed_by_scope(view, tmp_path):
    table = "Run 7\n\nnode;time\n/head/MatMul;1,5\n/head/Softmax;0,25\n/stem/Tanh;4\n<b>gone;9\n"
    (tmp_path / "times.csv").write_text(table)
    viewer = view(query="open=")
    with viewer.page.expect_file_chooser() as chooser:
        costs(viewer).get_by_role("button", name="Add your own data").click()
    chooser.value.set_files(tmp_path / "times.csv")
    expect(viewer.page.get_by_role("status")).to_have_text("times.csv 3 of 4 rows matched")
    viewer.page.get_by_text("1 row matches no node").click()
    expect(viewer.page.get_by_text("<b>gone")).to_be_visible()
    assert {"1.75", "4"} <= set(viewer.texts())
    viewer.page.get_by_role("button", name="Remove this data").click()
    assert "1.75" not in viewer.settle().texts()


def test_many_columns_of_data_scroll_and_leave_names_readable(view, tmp_path):
    (tmp_path / "wide.csv").write_text("node,a,b,c,d,e,f\n/head/MatMul,1,2,3,4,5,6\n")
    viewer = view(query="open=")
    drawer = costs(viewer)
    with viewer.page.expect_file_chooser() as chooser:
        drawer.get_by_role("button", name="Add your own data").click()
    chooser.value.set_files(tmp_path / "wide.csv")
    headings = drawer.get_by_role("columnheader")
    expect(headings.nth(1)).to_have_text("a")
    assert headings.first.bounding_box()["width"] >= 120
