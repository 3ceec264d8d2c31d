"""Memory in the side panel, and that figures belong to the sizes beside them."""

from playwright.sync_api import expect

from tests.analysis import nets
from tests.browser.test_export import offline  # noqa: F401  (a fixture)
from tests.browser.viewer import serious_faults
from tests.export.exporting import export

LAPTOP = {"viewport": {"width": 1280, "height": 720}}


def widening():
    return nets.parsed("""net (float[n,8] x, float[8,256] w) => (y) { y = local.Block (x, w) }
        def Block (a, k) => (b) { [wide] h = MatMul (a, k) [act] r = Relu (h) b = ReduceSum (r) }""")


def positioned():
    """Takes at most 40 tokens."""
    return nets.parsed("""net (float[seq,8] x, float[40,8] w) => (y) <int64[1] zero = {0}> {
        n = Shape <end = 1> (x) p = Slice (w, zero, n) y = Add (x, p) }""")


def many_ends():
    inputs = ", ".join(f"float[2] in{at}" for at in range(60))
    body = " ".join(f"out{at} = Relu (in{at})" for at in range(60))
    return nets.parsed(f"net ({inputs}) => ({', '.join(f'out{at}' for at in range(60))}) {{ {body} }}")


def flat():
    return nets.parsed(
        f"net (float[2] t0) => (t250) {{ {' '.join(f't{n + 1} = Relu (t{n})' for n in range(250))} }}"
    )


def test_memory_needs_sizes_and_then_leads_to_its_peak(view):
    viewer = view(widening, **LAPTOP)
    memory, field = (
        viewer.details.get_by_role("region", name="Memory"),
        viewer.details.get_by_label("n", exact=True),
    )
    expect(memory).to_contain_text("Give the symbols sizes")
    expect(field).to_be_in_viewport(ratio=1)
    field.fill("4")
    field.press("Enter")
    expect(memory.get_by_role("heading")).to_have_text("Memory16 KiB")
    expect(memory.locator("figcaption")).to_contain_text("Peak 8 KiB at")
    memory.get_by_text("Largest tensors").click()
    expect(memory.get_by_role("listitem").first).to_contain_text("float32 4×256")
    assert serious_faults(viewer.page) == []
    memory.locator("figcaption").get_by_role("button").click()
    expect(viewer.name).to_have_text("act")


def test_a_focused_field_follows_the_history(view):
    viewer = view(widening, query="dim=n=1")
    field = viewer.details.get_by_label("n", exact=True)
    field.fill("8")
    field.press("Enter")
    expect(viewer.details).to_contain_text("16,384")
    viewer.page.go_back()
    expect(viewer.details).to_contain_text("2,048")
    expect(field).to_have_value("1")


def test_usual_sizes_are_ones_that_the_model_takes(view):
    viewer = view(positioned)
    viewer.details.get_by_role("button", name="Try usual sizes").click()
    expect(viewer.details.get_by_label("seq", exact=True)).to_have_value("32")


def test_an_exported_page_shows_its_sizes_and_cannot_change_them(offline, tmp_path):  # noqa: F811
    viewer = offline(export(nets.saved(widening(), tmp_path), "html", dims={"n": 4}))
    field = viewer.details.get_by_label("n", exact=True)
    expect(field).to_have_value("4")
    expect(field).not_to_be_editable()
    viewer.details.locator("figcaption").get_by_role("button").click()
    expect(viewer.name).to_have_text("act")


def test_grouped_inputs_and_outputs_are_listed(view):
    viewer = view(many_ends)
    for last in ("in49", "out49"):
        expect(viewer.details.get_by_role("button", name=last)).to_have_count(1)
    expect(viewer.details.get_by_text("10 more")).to_have_count(2)


def test_the_table_offers_the_rest_of_a_long_scope(view):
    viewer = view(flat, query="tree=declared")
    viewer.page.get_by_title("Costs", exact=True).click()
    drawer = viewer.page.get_by_role("complementary", name="Costs")
    drawer.get_by_role("button", name="Show 100 of 150 more").click()
    drawer.get_by_role("button", name="Show 50 more").click()
    expect(drawer.locator("tbody th .link")).to_have_count(250)


def shapeless():
    return nets.parsed("net (float[] x, float[8,256] w) => (y) { y = MatMul (x, w) }")


def test_an_input_without_a_shape_is_given_one_and_the_link_keeps_it(view):
    viewer = view(shapeless, **LAPTOP)
    field = viewer.details.get_by_label("Shape of the input x")
    field.fill("4x8")
    field.press("Enter")
    expect(viewer.details.get_by_role("region", name="Memory")).to_contain_text("4.13 KiB")
    viewer.page.wait_for_url("**shape=x=4,8*")
    viewer.page.reload()
    expect(field).to_have_value("4, 8")
