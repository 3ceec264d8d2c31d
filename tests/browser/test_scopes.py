"""Opening, closing, stepping and focusing."""

import pytest
from playwright.sync_api import expect

from tests.browser import samples
from tests.browser.viewer import centre, holds, stop_time


def test_the_first_view_shows_the_parts_with_shapes_and_weights(view):
    texts = view().texts()
    assert {"tokens", "stem", "layers.0–3", "×4", "head", "gate", "batch×16", "16×8"} <= set(texts)


def test_a_double_click_opens_and_closes_a_scope_under_the_pointer(view):
    viewer = view(query="open=")
    viewer.choose("head")
    closed, pointer = viewer.boxes, centre(viewer.selected)
    viewer.click(*pointer, click_count=2)
    assert viewer.boxes == closed + 1
    assert holds(viewer.selected, *pointer)
    expect(viewer.row("Scope head")).to_have_attribute("aria-expanded", "true")

    frame = viewer.selected
    pointer = frame["x"] + frame["width"] - 8, frame["y"] + 8
    viewer.click(*pointer, click_count=2)
    assert viewer.boxes == closed
    assert holds(viewer.selected, *pointer)


def test_the_tree_opens_a_scope_on_the_canvas(view):
    viewer = view(query="open=")
    assert "Softmax" not in viewer.texts()
    viewer.row("Scope head").locator(".twist").click()
    assert "Softmax" in viewer.settle().texts()


def test_one_level_a_subtree_or_all(view):
    viewer = view(query="open=")
    closed = viewer.boxes
    viewer.press("e")
    assert "Softmax" in viewer.texts()
    assert "LeakyRelu" not in viewer.texts()
    viewer.press("Shift+E")
    assert viewer.texts().count("LeakyRelu") == 1
    viewer.press("c")
    assert "Softmax" not in viewer.texts()
    viewer.press("Shift+C")
    assert viewer.boxes == closed
    viewer.choose("layers.0–3")
    viewer.press("o")
    assert "LeakyRelu" in viewer.texts()
    assert "Softmax" not in viewer.texts()


def test_a_repeat_steps_and_unrolls(view):
    viewer = view(query="select=/layers.0/mlp/LeakyRelu")
    viewer.press("]", "]")
    expect(viewer.name).to_have_text("/layers.2/mlp/LeakyRelu")
    assert {"3 / 4", "2 before", "1 more"} <= set(viewer.texts())
    viewer.press("r")
    assert {f"layers.{layer}" for layer in range(4)} <= set(viewer.texts())


def test_a_focused_scope_stands_alone_with_breadcrumbs(view):
    viewer = view(query="select=/layers.1/mlp/MatMul")
    viewer.press("Backspace", "f")
    assert viewer.boxes == 2
    crumbs = viewer.page.get_by_role("navigation").get_by_role("button")
    expect(crumbs).to_have_text(["Model", "layers.0–3", "layers.1", "mlp"])
    crumbs.first.click()
    assert "tokens" in viewer.settle().texts()


def test_branches_open_in_place_or_alone(view):
    viewer = view(samples.branching, "open=&select=choice")
    assert "Sin" not in viewer.texts()
    viewer.press("o")
    assert {"Relu", "Sin", "Cos"} <= set(viewer.texts())
    viewer.press("f")
    expect(viewer.page.get_by_role("navigation")).to_contain_text("If")
    assert "x" not in viewer.texts()


def test_plumbing_hides_with_a_count_and_a_link_to_it_shows_it_again(view):
    viewer = view()
    assert "Identity" in viewer.texts()
    viewer.switch("Hide plumbing")
    assert "Identity" not in viewer.texts()
    expect(viewer.page.get_by_title("View", exact=True)).to_contain_text("1 hidden")
    viewer.search("op:Identity").click()
    assert "Identity" in viewer.settle().texts()


def test_the_files_own_scopes_have_no_repeat(view):
    viewer = view()
    viewer.switch("Only the file’s own scopes")
    assert "×4" not in viewer.texts()
    expect(viewer.row("Scope layers.3")).to_be_visible()


def test_a_busy_node_becomes_proxies_until_they_are_switched_off(view):
    viewer = view(samples.masked, "tree=declared&open=")
    with_proxies = viewer.texts()
    viewer.switch("Proxies for busy nodes")
    assert len(with_proxies) > len(viewer.texts()) + 20


def test_a_large_layout_runs_in_a_worker(view):
    viewer = view(samples.deep_encoder)
    with viewer.page.expect_worker():
        viewer.press("Shift+R")
    assert viewer.boxes > 1200


def test_a_large_layout_can_be_cancelled(view):
    viewer = view(samples.deep_encoder)
    before = viewer.boxes
    silent = {"body": "onmessage = () => {};", "content_type": "text/javascript"}
    viewer.page.context.route("**/layout-worker-*", lambda route: route.fulfill(**silent))
    with viewer.page.expect_worker() as worker:
        viewer.page.keyboard.press("Shift+R")
    with worker.value.expect_event("close"):
        viewer.page.get_by_role("button", name="Cancel").click()
    assert viewer.settle().boxes == before


@pytest.mark.parametrize(("motion", "animates"), [("no-preference", True), ("reduce", False)])
def test_changes_animate_unless_motion_is_reduced(view, motion, animates):
    viewer = view(query="open=", reduced_motion=motion)
    stop_time(viewer.page)
    viewer.page.keyboard.press("e")
    expect(viewer.row("Scope head")).to_have_attribute("aria-expanded", "true")
    pictures = set()
    for _ in range(4):
        viewer.page.clock.run_for(60)
        pictures.add(viewer.page.locator(".graph canvas").evaluate("(canvas) => canvas.toDataURL()"))
    assert (len(pictures) > 1) == animates


def test_a_group_of_inputs_has_no_count_of_operators_in_the_tree(view):
    expect(view(samples.many_inputs).row("inputs[12]").locator(".size")).to_have_text("")
