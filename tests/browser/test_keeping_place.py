"""The camera, the keys and the panel go on from where the user is."""

import pytest
from playwright.sync_api import expect

from tests.browser import samples
from tests.browser.viewer import centre, holds

DEEP_IN_CHAIN = "open=*&select=/step12/Elu"


def is_in_view(viewer):
    return holds(viewer.page.locator(".graph").bounding_box(), *centre(viewer.selected))


def test_back_and_a_link_lead_to_the_selected_edge(view):
    viewer = view(samples.long_chain, DEEP_IN_CHAIN)
    source = viewer.selected
    on_edge = centre(source)[0], source["y"] + source["height"] + 3
    viewer.click(*on_edge)
    expect(viewer.title).to_have_text("/step12/Elu:out")
    link = viewer.page.url
    viewer.details.get_by_role("button", name="Reshape").click()
    viewer.settle().press("Shift+ArrowDown", "Shift+ArrowDown")
    viewer.page.go_back()
    expect(viewer.title).to_have_text("/step12/Elu:out")
    viewer.settle().click(*centre(source))
    expect(viewer.name).to_have_text("/step12/Elu")
    assert viewer.selected == pytest.approx(source, abs=2)

    viewer.open(link).click(*centre(viewer.page.locator(".graph").bounding_box()))
    expect(viewer.name).to_have_text("/step12/Elu")


def test_a_switch_keeps_the_selection_and_the_zoom(view):
    viewer = view(samples.long_chain, DEEP_IN_CHAIN)
    before = viewer.selected
    for switch in ("Hide shape arithmetic", "Left to right", "own scopes", "Proxies"):
        viewer.switch(switch)
        assert centre(viewer.selected) == pytest.approx(centre(before), abs=1), switch
        assert viewer.selected["height"] == pytest.approx(before["height"]), switch


def test_a_switch_keeps_the_middle_when_nothing_is_selected(view):
    viewer = view(samples.long_chain, DEEP_IN_CHAIN)
    middle = centre(viewer.selected)
    viewer.press("Escape", "v")
    viewer.click(*middle)
    expect(viewer.name).to_have_text("/step12/Elu")


def test_left_to_right_starts_at_a_readable_size(view):
    viewer = view(samples.long_chain, "open=")
    viewer.press("v", "ArrowRight")
    assert is_in_view(viewer)
    assert viewer.selected["height"] >= 0.65 * 26  # of an input's pill


def test_a_stepper_stays_under_the_pointer(view):
    viewer = view(samples.masked_layers, "select=/layers.0/up")
    viewer.choose("layers.0–3")
    frame, canvas = viewer.selected, viewer.page.locator(".graph canvas")
    y = frame["y"] + 12
    for x in range(int(frame["x"]) + 90, int(frame["x"] + frame["width"]), 10):
        viewer.page.mouse.move(x, y)
        if canvas.get_attribute("title") == "Next member":
            break
    for member in (1, 2, 3):
        viewer.click(x, y)
        assert viewer.address["at"].endswith(f":{member}")
        viewer.page.mouse.move(x + 1, y)
        assert canvas.get_attribute("title") == "Next member"


def test_arrows_walk_on_after_a_link_a_button_and_a_switch(view):
    viewer = view(query="select=/layers.1/mlp/LeakyRelu")
    viewer.details.get_by_role("button", name="MatMul").click()
    expect(viewer.name).to_have_text("/layers.1/mlp/MatMul")
    expect(viewer.page.locator(".graph")).to_be_focused()
    viewer.page.get_by_role("button", name="Zoom in").click()
    viewer.press("ArrowDown")
    expect(viewer.name).to_have_text("/layers.1/mlp/LeakyRelu")
    viewer.switch("Minimap")
    viewer.press("ArrowDown")
    expect(viewer.name).to_have_text("/layers.1/Add")


def test_another_node_starts_at_its_heading(view):
    viewer = view(query="select=/layers.1/mlp/MatMul", viewport={"width": 1280, "height": 440})
    viewer.details.evaluate("(page) => page.scrollTo(0, page.scrollHeight)")
    expect(viewer.title).not_to_be_in_viewport()
    viewer.details.get_by_role("button", name="LeakyRelu").click()
    expect(viewer.title).to_have_text("LeakyRelu")
    expect(viewer.title).to_be_in_viewport(ratio=1)


def test_a_trace_goes_over_to_the_other_tree_or_says_that_it_cannot(view):
    viewer = view(query="select=/stem/Tanh")
    viewer.press("d", "s")
    expect(viewer.page.get_by_role("status")).to_contain_text("Downstream of /stem/Tanh")
    expect(viewer.row("Tanh").get_by_role("img", name="Marked")).to_be_visible()
    expect(viewer.row("Tanh")).not_to_contain_text("1")
    viewer.press("s")
    viewer.choose("layers.0–3")
    viewer.press("d", "s")
    expect(viewer.page.get_by_role("status")).to_contain_text("The trace was cleared")
    expect(viewer.page.get_by_role("alert")).to_have_count(0)
    assert "trace" not in viewer.address
    viewer.page.go_back()
    expect(viewer.page.get_by_text("Downstream of layers.0–3")).to_be_visible()
