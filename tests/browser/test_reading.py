"""What the viewer shows can be read in a small window, and in Chinese."""

from playwright.sync_api import expect

from tests.browser import samples

IS_CUT = "(all) => all.filter((each) => each.scrollWidth > each.clientWidth).map((each) => each.textContent)"


def test_hits_keep_the_part_of_their_path_that_differs(view):
    viewer = view(samples.deeply_nested)
    hits = viewer.search("op:Softmax")
    expect(hits).to_contain_text([f"/attention_{number}" for number in range(3)])
    assert hits.locator(".text").evaluate_all(IS_CUT) == []


def test_breadcrumbs_fold_their_middle_into_a_menu(view):
    viewer = view(samples.deeply_nested, f"select={samples.DEEP_PATH}/attention_1/Elu")
    viewer.press("Backspace", "f")
    crumbs = viewer.page.get_by_role("navigation", name="Where you are")
    expect(crumbs.get_by_role("button").last).to_have_text("attention_1")
    assert viewer.page.locator(".breadcrumbs span, .model-name").evaluate_all(IS_CUT) == []
    crumbs.get_by_title("Levels in between").click()
    crumbs.get_by_role("menuitem", name="language_model").click()
    expect(crumbs.get_by_role("button").last).to_have_text("language_model")


def test_the_colour_key_lies_beside_the_canvas(view):
    page = view(query="color=params").page
    canvas, key = (page.locator(part).bounding_box() for part in (".graph", ".colour-key"))
    assert key["y"] >= canvas["y"] + canvas["height"]
    expect(page.locator(".colour-key")).to_be_in_viewport(ratio=1)


def test_labels_are_drawn_and_found_in_chinese(view):
    viewer = view(samples.masked_layers, "open=", locale="zh-CN")
    expect(viewer.page.locator("dt", has_text="生成工具")).to_be_visible()
    expect(viewer.page.get_by_role("link", name="默认项目")).to_be_visible()
    assert any(text.startswith("残差块") for text in viewer.texts())
    expect(viewer.search("残差块").first).to_contain_text("layers.0")
