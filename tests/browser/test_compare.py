"""Two models in one graph."""

import onnx
import pytest
from playwright.sync_api import expect

from tests.browser.viewer import Viewer, serious_faults
from tests.diff import nets

# The light theme's green and orange for what flows into and out of a selection.
NEIGHBOUR_PIXELS = """() => {
  const canvas = document.querySelector(".graph canvas");
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  return new Uint32Array(data.buffer).filter((abgr) => [0xff60850b, 0xff0b53c9].includes(abgr)).length;
}"""


@pytest.fixture
def urls(upload):
    models = {"earlier.onnx": nets.convnet(), "later.onnx": nets.edited()}
    return [upload(name, model.SerializeToString()) for name, model in models.items()]


def comparison_url(*urls):
    return "{}/{}".format(urls[0].replace("/models/", "/compare/"), urls[1].rpartition("/")[2])


@pytest.fixture
def viewer(page, urls):
    viewer = Viewer(page).open(comparison_url(*urls))
    expect(drawer(page).get_by_role("status")).to_be_visible()
    return viewer


def drawer(page):
    return page.get_by_role("complementary", name="Changes")


def test_choosing_the_other_model_in_the_viewer(page, urls):
    Viewer(page).open(urls[0])
    page.get_by_title("Compare with another model").click()
    page.get_by_role("menu").get_by_text("later.onnx").click()
    page.wait_for_url(comparison_url(*urls))
    expect(drawer(page).get_by_role("status")).to_have_text("+ 1 added − 1 removed Δ 1 changed")


def test_closed_scopes_count_their_changes(viewer):
    assert viewer.texts().count("Δ 2") == 1  # on the stack's two members that are not shown
    expect(viewer.row("block.1")).to_contain_text("Δ 1")
    expect(viewer.page.locator('[role=treeitem][title="block.0"]')).not_to_contain_text("Δ")


def test_next_and_previous_change(viewer):
    seen, drawn = [], set()
    for key in "nnnnnN":
        viewer.press(key)
        drawn |= set(viewer.texts())
        seen.append(viewer.name.inner_text() or viewer.title.inner_text())
    places = ["/block.1/Tanh", "/block.2/Relu", "/head/Softmax", "stem.weight"]
    assert seen == [*places, places[0], places[-1]]
    expect(drawer(viewer.page)).to_contain_text("4 / 4")
    assert {"+", "−", "Δ"} <= drawn  # the marks that need no colour


def test_the_list_marks_the_change_that_is_shown(viewer):
    viewer.press("n", "n")
    expect(drawer(viewer.page).locator("[aria-current]")).to_have_text("− Relu removed")


def test_a_selection_colours_no_neighbour(viewer, urls):
    viewer.open(f"{viewer.page.url.partition('?')[0]}?select=/block.0/Relu")
    assert viewer.page.evaluate(NEIGHBOUR_PIXELS) == 0
    viewer.open(f"{urls[0]}?select=/block.0/Relu")
    assert viewer.page.evaluate(NEIGHBOUR_PIXELS) > 0


def test_the_size_of_the_merged_graph_is_not_shown(viewer):
    expect(viewer.details).to_contain_text("ONNX")
    expect(viewer.details).not_to_contain_text("Operators")


def test_a_link_restores_before_and_after(viewer, new_page):
    drawer(viewer.page).get_by_text("Softmax: axis 1 → -1").click()
    drawer(viewer.page).get_by_text("/head/Softmax").click()
    viewer.page.wait_for_url("**node=*")
    other = Viewer(new_page()).open(viewer.page.url)
    expect(other.details.get_by_role("row", name="attribute axis").get_by_role("cell")).to_have_text(
        ["1", "-1"]
    )
    expect(other.details.locator("mark")).to_have_text(["-"])
    assert serious_faults(other.page) == []


def test_swapping_turns_additions_into_removals(viewer):
    drawer(viewer.page).get_by_role("link", name="Swap before and after").click()
    expect(drawer(viewer.page)).to_contain_text("Tanh removed")


def test_equal_models_say_so(page, urls):
    Viewer(page).open(comparison_url(urls[0], urls[0]))
    expect(drawer(page)).to_contain_text("The two models are the same.")


def test_what_could_not_be_compared_is_not_called_the_same(page, upload, tmp_path):
    onnx.save(nets.convnet(), tmp_path / "m.onnx", save_as_external_data=True, location="weights.bin")
    url = upload("bare.onnx", (tmp_path / "m.onnx").read_bytes())
    Viewer(page).open(comparison_url(url, url))
    expect(drawer(page)).to_contain_text("Not compared: the values of 6 weights")
    expect(drawer(page)).not_to_contain_text("are the same")


def test_sizes_give_macs(page, upload):
    urls = [
        upload(f"n{blocks}.onnx", nets.convnet(blocks, batch="n").SerializeToString()) for blocks in (1, 2)
    ]
    Viewer(page).open(comparison_url(*urls))
    expect(drawer(page)).to_contain_text("needs the sizes")
    drawer(page).get_by_label("n", exact=True).fill("2")
    page.keyboard.press("Enter")
    expect(drawer(page)).to_contain_text("700,576 → 1,290,400")
    page.wait_for_url("**dim=n*")
    page.reload()
    expect(drawer(page)).to_contain_text("700,576 → 1,290,400")


def test_the_counts_the_list_and_the_steps_agree_and_reach_each_replacement(page, upload):
    urls = [upload(f"q{each}.onnx", nets.attention(each).SerializeToString()) for each in (False, True)]
    viewer = Viewer(page).open(comparison_url(*urls))
    expect(drawer(page).get_by_role("status")).to_have_text("+ 4 added − 0 removed → 5 replaced Δ 0 changed")
    replaced = []
    for step in range(9):
        viewer.press("n")
        expect(drawer(page)).to_contain_text(f"{step + 1} / 9")
        replaced += viewer.details.locator(".differences .removed button .muted").all_inner_texts()
    assert sorted(replaced) == ["bias", "k", "q", "scores", "softmax"]
