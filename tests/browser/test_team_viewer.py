"""Comments, saved views and share links in the viewer."""

import itertools
import re

import pytest
from playwright.sync_api import expect

from tests.access.team import ok
from tests.browser import samples
from tests.browser.held import Held
from tests.browser.people import button, comment, fill, new_project, store, submit
from tests.browser.viewer import Viewer, serious_faults, stop_time


@pytest.fixture
def project(team):
    return new_project(team.root)


@pytest.fixture
def model(team, project):
    return store(team.root, project=project)


@pytest.fixture
def open_model(team, page_of, model):
    def open_it(query="", client=None, **options):
        return Viewer(page_of(client or team.root, **options)).open(f"{team.url}/models/{model}?{query}")

    return open_it


def badge_of(box):
    """A patch of the badge that lies outside its box."""
    return {"x": box["x"] + box["width"] + 3, "y": box["y"] - 6, "width": 2, "height": 2}


def test_a_closed_scope_shows_the_badge_and_a_click_leads_to_the_node(team, model, open_model):
    comment(team.root, model, "/layers.2/mlp/LeakyRelu", samples.HOSTILE[0])
    viewer = open_model("open=")
    expect(button(viewer.page, "1 comment")).to_be_visible()
    viewer.choose("stem")
    plain = viewer.ink(badge_of(viewer.selected))
    viewer.choose("layers")
    expect(viewer.page.locator(".cursor")).to_contain_text("1 comment")
    badge = badge_of(viewer.selected)
    assert viewer.ink(badge) > plain + 100
    viewer.click(badge["x"], badge["y"])
    expect(viewer.name).to_have_text("/layers.2/mlp/LeakyRelu")
    expect(viewer.details).to_contain_text(samples.HOSTILE[0])
    assert viewer.page.evaluate("window.hacked") is None


def test_a_scope_takes_a_comment_and_the_drawer_leads_to_it(team, open_model):
    viewer = open_model("open=")
    page = viewer.page
    viewer.choose("stem")
    button(page, "Comment on this").click()
    page.get_by_label("Write a comment").fill("Too narrow")
    button(page, "Comment").click()
    viewer.choose("layers")
    viewer.press("s", "K")
    drawer = page.get_by_role("complementary", name="Comments")
    button(drawer, "stem").click()
    expect(viewer.title).to_have_text("stem")
    expect(viewer.details).to_contain_text("Too narrow")
    button(drawer, "Delete the comment").click()
    submit(page, "Delete")
    expect(drawer).to_contain_text("No comments yet")
    viewer.press("a")
    expect(drawer).to_have_count(0)


@pytest.mark.parametrize(("key", "label"), [("k", "Write a comment"), ("b", "Save this view as")])
def test_what_is_typed_before_the_next_frame_is_no_command(team, model, open_model, key, label):
    comment(team.root, model, "/stem/Tanh", "Its count shows that the team's scripts have arrived")
    page = open_model("select=/head/Softmax").page
    expect(button(page, "1 comment")).to_be_visible()
    stop_time(page)
    page.keyboard.type(f"{key}check")
    expect(page.get_by_label(label)).to_have_value("check")


def test_a_comment_begun_before_its_node_has_loaded_moves_nothing_and_is_in_view(team, model, open_model):
    for number in range(6):
        comment(team.root, model, "/stem/Identity", f"Remark {number}")
    viewer = open_model("select=/stem/MatMul")
    page, field = viewer.page, viewer.page.get_by_label("Write a comment")
    expect(button(page, "6 comments")).to_be_visible()
    held = Held(page, "**/details*")
    page.keyboard.press("ArrowDown")
    held.wait()
    page.keyboard.type("kv")
    held.release()
    expect(field).to_be_focused()
    expect(field).to_be_in_viewport()
    assert "dir" not in viewer.settle().address


def test_an_unsent_comment_is_not_lost(open_model):
    viewer = open_model("select=/head/Softmax")
    page, field = viewer.page, viewer.page.get_by_label("Write a comment")
    viewer.press("k")
    field.fill("Half a thought")
    page.route(
        "**/comments?*", lambda route: route.abort() if route.request.method == "POST" else route.continue_()
    )
    button(page, "Comment").click()
    expect(page.get_by_role("alert")).to_contain_text("The server does not answer")
    page.reload()
    expect(field).to_have_value("Half a thought")


def test_the_first_view_does_not_wait_for_comments(team, page_of, model):
    page = page_of(team.root)
    comment(team.root, model, "/head/Softmax", "Late")
    held = Held(page, "**/comments?*")
    assert Viewer(page).open(f"{team.url}/models/{model}").boxes > 3
    expect(button(page, "Comments")).to_be_visible()
    held.release()
    expect(button(page, "1 comment")).to_be_visible()


def test_comments_that_fail_to_load_are_not_taken_for_none(team, page_of, model):
    page = page_of(team.root)
    page.route("**/comments?*", lambda route: route.abort())
    Viewer(page).open(f"{team.url}/models/{model}")
    expect(page.get_by_role("alert")).to_contain_text("could not be loaded")


def test_a_viewer_reads_comments_and_opens_saved_views_but_adds_none(team, project, model, open_model):
    comment(team.root, model, "/head/Softmax", "Look here")
    author = open_model("select=/head/Softmax&dir=right&color=params")
    author.press("b")
    fill(author.page, {"Save this view as": "The head"})
    author.page.keyboard.press("Enter")
    expect(author.page.get_by_role("link", name="The head")).to_be_visible()

    reader = open_model(client=team.person(project))
    page = reader.page
    button(page, "Saved views").click()
    link = page.get_by_role("link", name="The head")
    link.wait_for()
    expect(page.get_by_role("dialog").get_by_role("button")).to_have_count(1)
    link.click()
    expect(reader.details).to_contain_text("Look here")
    assert reader.settle().address == author.address
    for absent in ("Share", "Comment on this", "Delete the comment"):
        expect(button(page, absent)).to_have_count(0)
    expect(page.get_by_label("Write a comment")).to_have_count(0)

    button(author.page, "Delete The head").click()
    expect(author.page.get_by_text("No saved views yet.")).to_be_visible()


def test_a_share_link_shows_the_view_read_only_until_it_is_revoked(team, page_of, model, open_model):
    comment(team.root, model, "/head/Softmax", "Not for outsiders")
    page = open_model("select=/head/Softmax").page
    button(page, "Share").click()
    expect(page.get_by_label("Expires after")).to_have_value("7")
    button(page, "Create a link").click()
    link = page.get_by_label("The new link").input_value()

    guest, refused = page_of(), []
    guest.on("response", lambda response: response.status >= 400 and refused.append(response.url))
    holder = Viewer(guest).open(link)
    expect(holder.name).to_have_text("/head/Softmax")
    expect(guest.get_by_role("banner")).to_contain_text("read-only")
    holder.press("k", "K", "b", "Escape")
    expect(holder.details).to_contain_text("loom")
    expect(guest.locator("body")).not_to_contain_text(re.compile("Not for outsiders|Comment|Compare|Project"))
    expect(guest.locator("a[href$='/file'], a[href$='/models'], dialog")).to_have_count(0)
    assert refused == []

    button(page, "Revoke").click()
    expect(page.get_by_text("No link is in force.")).to_be_visible()
    guest.goto(link)
    expect(guest.get_by_role("alert")).to_contain_text("expired or was revoked")


def test_the_description_is_edited_in_the_viewer(team, model, open_model):
    viewer = open_model()
    button(viewer.details, "Edit…").click()
    submit(viewer.page, "Save", {"Description": "Distilled", "Tags": "small"})
    expect(viewer.details).to_contain_text("Distilled")
    assert ok(team.root.get(f"/api/v1/models/{model}"))["tags"] == ["small"]


@pytest.mark.parametrize("width", [1280, 800, 390])
def test_the_header_fits_with_a_long_name_and_a_focus(team, page_of, project, width):
    name = "a-model-with-a-name-that-goes-on-and-on-" * 3
    *_, model = (store(team.root, name, samples.encoder(layers), project=project) for layers in (3, 4))
    page = page_of(team.root, viewport={"width": width, "height": 720})
    viewer = Viewer(page).open(f"{team.url}/models/{model}?select=/layers.1/mlp/MatMul")
    viewer.press("Backspace", "f")
    expect(page.get_by_role("link", name="Compare with previous")).to_be_visible()
    controls = page.locator("header :is(a, button, nav):not(nav *):visible")
    # All at one moment, since a control that arrives late moves the others.
    boxes = controls.evaluate_all("(all) => all.map((each) => each.getBoundingClientRect().toJSON())")
    assert len(boxes) > 5
    assert all(0 <= box["x"] <= width - box["width"] for box in boxes)
    for left, right in itertools.pairwise(boxes):
        assert left["x"] + left["width"] <= right["x"] + 1 or left["y"] + left["height"] <= right["y"] + 1


@pytest.mark.parametrize(("theme", "locale"), [("light", "en-US"), ("dark", "zh-CN")])
def test_axe_finds_nothing_serious_in_the_team_pages(team, page_of, project, model, theme, locale):
    newest = store(team.root, model=samples.encoder(5), project=project, tag="int8", description="Deeper")
    comment(team.root, newest, "/head/Softmax", "A remark")
    page = page_of(team.root, color_scheme=theme, locale=locale)

    def check(ready):
        page.locator(ready).first.wait_for()
        assert serious_faults(page) == []

    page.goto(f"{team.url}/models?project={project}&tag=int8&compare={model}")
    page.locator(".chip.version").click()
    check(".older")
    page.locator(".library-head > button").click()
    check("dialog .rows li")
    for section in ("password", "tokens", "projects", "users", "sso"):
        page.goto(f"{team.url}/settings#{section}")
        check(f"[aria-current=true][href='#{section}']")
    viewer = Viewer(page).open(f"{team.url}/models/{newest}?select=/head/Softmax")
    viewer.press("K")
    check(".drawer .comment")
    viewer.press("b")
    check("dialog .form")
    page.context.clear_cookies()
    page.goto(f"{team.url}/sign-in")
    check(".entrance form")
