"""A request that fails, or a file in the wrong place, leaves a way on."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser import samples
from tests.browser.viewer import Viewer

DROP = """([name, bytes]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
  dispatchEvent(new DragEvent("drop", { dataTransfer }));
}"""


@pytest.fixture
def failing_once(page, upload):
    def open_viewer(pattern, query=""):
        page.route(re.compile(pattern), lambda route: route.abort(), times=1)
        page.goto(upload("encoder.onnx", samples.encoder().SerializeToString()) + query)
        return Viewer(page)

    return open_viewer


@pytest.mark.parametrize("pattern", [r"/overview\?hide=$", r"/analysis", r"/overview\?analysed", r"/details"])
def test_retry_goes_on_to_the_view_that_was_asked_for(failing_once, pattern):
    viewer = failing_once(pattern, "?hide=&select=/head/Softmax")
    viewer.page.get_by_role("button", name="Retry").click()
    expect(viewer.page.locator("body")).to_have_attribute("data-analysis", "done")
    expect(viewer.name).to_have_text("/head/Softmax")
    expect(viewer.page.locator(".messages > *")).to_have_count(0)


def test_the_graph_does_not_wait_for_the_panel_and_says_if_that_is_lost(page, upload):
    page.route("**/later-parts-*.js", lambda route: route.abort())
    page.goto(upload("encoder.onnx", samples.encoder().SerializeToString()))
    expect(page.get_by_role("alert")).to_contain_text("Part of this page could not be loaded")
    expect(page.locator("body")).to_have_attribute("data-state", "ready")
    page.keyboard.press("/")
    expect(page.get_by_role("searchbox")).to_be_focused()


def test_opening_costs_asks_for_a_failed_analysis_again(failing_once):
    viewer = failing_once("/analysis").drawn()
    viewer.press("a")
    expect(viewer.page.locator("body")).to_have_attribute("data-analysis", "done")


@pytest.mark.parametrize(("choice", "address"), [("Open", r"/models/\w+$"), ("Compare", r"/compare/")])
def test_a_dropped_model_can_be_opened_or_compared(view, choice, address):
    page = view().page
    page.evaluate(DROP, [f"dropped{choice}.onnx", list(samples.encoder(layers=3).SerializeToString())])
    with page.expect_navigation(url=re.compile(address)):
        page.get_by_role("dialog").get_by_role("button", name=choice).click()
    expect(page.locator(".model-name")).to_contain_text(f"dropped{choice}")


def test_a_file_that_is_refused_as_data_is_offered_as_a_model(view):
    page = view().page
    page.evaluate(DROP, ["model.txt", list(str(samples.misshapen()).encode())])
    page.get_by_role("button", name="Open it as a model instead").click()
    page.get_by_role("dialog").get_by_role("button", name="Open").click()
    expect(page.locator(".model-name")).to_contain_text("model")
