"""Details, search and tracing."""

from playwright.sync_api import expect

from tests.browser import samples
from tests.browser.viewer import centre, stop_time


def test_a_click_shows_attributes_and_operands_that_link_to_the_other_end(view):
    viewer = view(query="select=/layers.1/mlp/LeakyRelu")
    pointer = centre(viewer.selected)
    viewer.press("Escape")
    expect(viewer.details).to_contain_text("loom")
    viewer.click(*pointer)
    expect(viewer.title).to_have_text("LeakyRelu")
    for fact in ("alpha", "0.25", "float32 batch×8"):
        expect(viewer.details).to_contain_text(fact)
    viewer.details.get_by_role("button", name="Add").click()
    expect(viewer.name).to_have_text("/layers.1/Add")


def test_a_click_on_an_edge_shows_its_producer_and_all_consumers(view):
    viewer = view(query="select=/stem/Tanh")
    box = viewer.selected
    viewer.click(centre(box)[0], box["y"] + box["height"] + 5)
    expect(viewer.title).to_have_text("/stem/Tanh:out")
    links = viewer.details.get_by_role("button")
    expect(links).to_have_text(["Tanh /stem/Tanh", "MatMul /layers.0/mlp/MatMul", "Add /layers.0/Add"])


def test_operator_documentation(view):
    viewer = view(query="select=/head/Softmax")
    viewer.details.get_by_text("Documentation").click()
    expect(viewer.details).to_contain_text("normalized exponential")
    expect(viewer.details.get_by_text("normalized exponential")).to_be_in_viewport()


def test_search_by_name_filter_and_pattern(view):
    viewer = view()
    for text, hits in {
        "leaky": 4,
        "op:MatMul": 6,
        "op:MatMul scope:head": 1,
        "attr:alpha=0.25": 4,
        "MatMul > Softmax": 2,  # every node of the one match
    }.items():
        viewer.search("")
        expect(viewer.search(text)).to_have_count(hits)


def test_enter_goes_from_hit_to_hit_through_a_repeat(view):
    viewer = view(query="open=")
    viewer.press("/")
    viewer.page.keyboard.type("op:LeakyRelu")
    for layer in range(3):
        viewer.page.keyboard.press("Enter")
        expect(viewer.name).to_have_text(f"/layers.{layer}/mlp/LeakyRelu")


def test_a_search_typed_at_once_keeps_its_first_letters(view):
    page = view().page
    stop_time(page)
    page.keyboard.type("/op:")
    page.clock.run_for(50)
    page.keyboard.type("Add")
    expect(page.get_by_role("searchbox")).to_have_value("op:Add")


def test_a_regular_expression_and_a_broken_one(view):
    viewer = view()
    viewer.page.get_by_role("button", name="Regular expression").click()
    expect(viewer.search(r"layers\.[12]/Add$")).to_have_count(2)
    viewer.search("(unclosed")
    expect(viewer.page.locator(".summary.failed")).to_contain_text("expression")


def test_closed_scopes_count_their_hits(view):
    viewer = view(query="open=")
    viewer.choose("layers.0–3")
    box = viewer.selected
    corner = {"x": box["x"] + box["width"] - 4, "y": box["y"] - 9, "width": 10, "height": 3}
    assert viewer.ink(corner) < 60
    viewer.search("op:MatMul")
    expect(viewer.page.get_by_role("status")).to_have_text("6 hits")
    expect(viewer.page.locator(".cursor")).to_contain_text("4 hits")
    assert viewer.settle().ink(corner) > 150


def test_search_reaches_into_branches(view):
    viewer = view(samples.branching, "open=")
    viewer.search("op:Cos").click()
    expect(viewer.name).to_have_text("innerCos")


def test_a_trace_dims_the_rest(view):
    viewer = view(query="select=/gate/Sigmoid")
    viewer.press("0")
    aside = viewer.selected
    viewer.choose("Softmax")
    viewer.press("0", "u")
    expect(viewer.page.get_by_role("status")).to_contain_text("Upstream of /head/Softmax")
    expect(viewer.page.get_by_role("status")).to_contain_text("nodes")
    assert viewer.settle().ink(aside) < 100 < viewer.ink(viewer.selected)
    viewer.press("Escape")
    assert viewer.ink(aside) > 100


def test_downstream_and_between_from_the_context_menu(view):
    viewer = view(query="select=/gate/Neg")
    viewer.click(*centre(viewer.selected), button="right")
    viewer.page.get_by_role("menuitem", name="Trace downstream").click()
    expect(viewer.page.get_by_role("status")).to_contain_text("3 nodes")
    viewer.press("t")
    viewer.choose("Sigmoid")
    expect(viewer.page.get_by_role("status")).to_have_text("Paths between /gate/Neg · /gate/Sigmoid 2 nodes")


def test_names_from_a_model_stay_text(view):
    viewer = view(samples.hostile)
    expect(viewer.details).to_contain_text(samples.HOSTILE[0])
    for name in samples.HOSTILE:
        viewer.page.get_by_role("treeitem").filter(has_text="Custom").nth(samples.HOSTILE.index(name)).click()
        expect(viewer.name).to_have_text(name)
        expect(viewer.details.locator("dt", has_text=name)).to_be_visible()
    assert {element.tag.partition("}")[2] for element in viewer.figure().iter()} <= {
        "svg",
        "rect",
        "path",
        "text",
    }
    expect(viewer.page.locator("#app img[src=x], #app script")).to_have_count(0)
    assert viewer.page.evaluate("window.hacked") is None
