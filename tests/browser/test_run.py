"""Running a model, and two against each other."""

import onnx
from playwright.sync_api import expect

from tests.browser import samples
from tests.browser.viewer import Viewer, serious_faults


def with_logarithm():
    """The logarithm of negative numbers."""
    model = samples.encoder()
    model.ir_version = 10
    node = next(node for node in model.graph.node if node.name == "/gate/Sigmoid")
    node.op_type = "Log"
    return model


def start(page, name):
    page.locator("header").get_by_role("button", name=name, exact=True).click()
    page.get_by_role("complementary", name="Run").get_by_role("button", name=name, exact=True).click()


def test_a_run_leads_to_the_first_nan_and_puts_real_shapes_on_edges(view):
    viewer = view(with_logarithm)
    page = viewer.page
    start(page, "Run")
    expect(page.locator(".run-verdict")).to_contain_text("First NaN or infinity", timeout=60_000)
    expect(page.locator(".page h2")).to_have_text("Log")
    expect(page.locator(".page .measured").last).to_contain_text("NaN")
    assert any(text.startswith("1×8 · ") for text in viewer.texts())
    assert serious_faults(page) == []
    page.get_by_role("button", name="Export").click()
    with page.expect_download() as saved:
        page.get_by_role("menuitem", name="Selection as ONNX").click()
    assert [node.op_type for node in onnx.load(saved.value.path(), "protobuf").graph.node] == ["Log"]


def test_a_comparison_steps_through_its_culprits(page, upload):
    before, after = samples.encoder(), samples.encoder()
    before.ir_version = after.ir_version = 10
    next(node for node in after.graph.node if node.name == "/gate/Neg").op_type = "Abs"
    next(node for node in after.graph.node if node.name == "/stem/Tanh").op_type = "Sin"
    first, second = (
        upload(f"{at}.onnx", each.SerializeToString()) for at, each in enumerate((before, after))
    )
    viewer = Viewer(page).open(f"{first.replace('/models/', '/compare/')}/{second.rpartition('/')[2]}")
    start(page, "Run both")
    expect(page.locator(".run-verdict")).to_contain_text("The outputs differ", timeout=60_000)
    listed = page.get_by_role("region", name="Culprits").get_by_role("listitem")
    expect(listed).to_have_count(2)
    expect(listed.first).to_have_attribute("aria-current", "true")
    viewer.press("n")
    expect(listed.last).to_have_attribute("aria-current", "true")
    expect(page.locator(".colour-key")).to_contain_text("Added error")
