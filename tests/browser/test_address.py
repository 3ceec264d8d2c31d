"""The address bar holds the view."""

from playwright.sync_api import expect

from tests.browser import samples


def test_reload_restores_scopes_selection_and_switches(view):
    viewer = view(query="open=&select=/layers.2/mlp/LeakyRelu")
    viewer.switch("Hide plumbing")
    viewer.press("v", "u")
    viewer.search("Softmax")
    before = viewer.texts()
    viewer.page.reload()
    assert viewer.drawn().texts() == before
    expect(viewer.name).to_have_text("/layers.2/mlp/LeakyRelu")
    expect(viewer.page.get_by_role("searchbox")).to_have_value("Softmax")
    expect(viewer.page.get_by_text("Upstream of")).to_be_visible()
    assert (viewer.address["hide"], viewer.address["dir"]) == ("plumbing", "right")


def test_back_and_forward(view):
    viewer = view(query="open=")
    closed = viewer.boxes
    viewer.press("e")
    opened = viewer.boxes
    assert opened > closed
    viewer.page.go_back()
    assert viewer.settle().boxes == closed
    viewer.page.go_forward()
    assert viewer.settle().boxes == opened


def test_the_link_stays_short_with_everything_open(view):
    viewer = view(samples.deep_encoder)
    viewer.press("Shift+R")
    assert len(viewer.page.url.partition("?")[2]) < 30


def test_a_node_id_is_revealed(view):
    expect(view(query="node=o7").name).to_have_text("/layers.1/mlp/LeakyRelu")


def test_a_link_to_something_missing_still_opens_the_model(view):
    for query in ("node=o999", "select=nowhere", "focus=s9.o999"):
        viewer = view(query=query)
        expect(viewer.page.get_by_role("alert")).to_contain_text(query.partition("=")[2])
        assert viewer.boxes > 3


def test_a_mangled_link_opens_the_model(view):
    assert view(query="open=,,%00,*&at=x:y,:&unroll=__proto__&hide=junk&trace=sideways&dir=up").boxes > 3
