"""Two people at one library, double clicks, lost connections, and what the page then says."""

import pytest
from playwright.sync_api import expect

from tests.access.team import ok
from tests.browser import samples
from tests.browser.held import Held
from tests.browser.people import button, expect_listed, fill, new_project, pick, store, submit
from tests.browser.test_recovering import DROP
from tests.browser.viewer import Viewer, stop_time

MODELS = "/api/v1/models"


@pytest.fixture
def project(team):
    return new_project(team.root)


@pytest.fixture
def library(team, page_of, project):
    def open_it(query="", client=None, **options):
        page = page_of(client or team.root, **options)
        page.goto(f"{team.url}/models?project={project}&{query}")
        return page

    return open_it


def trashed(team, project, *names):
    models = [store(team.root, name, project=project) for name in names]
    for model in models:
        ok(team.root.delete(f"{MODELS}/{model}"), 204)
    return models


def listed(team, project, field):
    return [item[field] for item in ok(team.root.get(MODELS, params={"project": project}))["items"]]


def double_click(page, target, answer):
    """The second click comes once the server has answered the first, and the page has had time to draw."""
    target.click(trial=True)
    stop_time(page)
    box = target.bounding_box()
    middle = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    with page.expect_response(answer):
        page.mouse.click(*middle)
    page.wait_for_timeout(300)
    page.clock.run_for(250)
    page.mouse.click(*middle)
    page.clock.resume()


def test_a_stale_row_does_not_destroy_a_restored_model(team, project, library):
    (model,) = trashed(team, project, "net.onnx")
    page = library("trash=1")
    button(page, "Delete net.onnx for good").click()
    ok(team.root.post(f"{MODELS}/{model}/restore"))
    submit(page, "Delete for good")
    expect(page.get_by_role("alert")).to_contain_text("has been restored")
    expect_listed(page)
    assert listed(team, project, "id") == [model]


def test_an_edit_keeps_a_colleagues_tags_and_shows_their_description(team, project, library):
    model = store(team.root, project=project, tag="base")
    page = library()
    pick(page, "Actions for net.onnx", "Edit")
    ok(team.root.patch(f"{MODELS}/{model}", json={"tags": ["base", "approved"], "description": "Theirs"}))
    fill(page.get_by_role("dialog"), {"Tags": "base, int8", "Description": "Mine"})
    button(page, "Save").click()
    expect(page.get_by_role("alert")).to_contain_text("Theirs")
    assert listed(team, project, "description") == ["Theirs"]
    submit(page, "Save")
    assert listed(team, project, "tags") == [["approved", "base", "int8"]]
    assert listed(team, project, "description") == ["Mine"]


def test_a_model_is_renamed_trashed_and_restored_whole(team, project, library):
    models = [store(team.root, name, project=project) for name in ("taken", *["net.onnx"] * 3)]
    page = library()
    pick(page, "Actions for net.onnx v3", "Edit")
    submit(page, "Save", {"Name": "renamed"})
    expect_listed(page, "renamed", "taken")
    pick(page, "Actions for renamed v3", "Move to the trash")
    button(page, "Trash 1").click()
    button(page, "Restore renamed (3 versions)").click()
    expect_listed(page)
    assert listed(team, project, "version") == [3, 2, 1, 1]
    page.go_back()
    pick(page, "Actions for renamed v3", "Edit")
    fill(page, {"Name": "taken"})
    button(page, "Save").click()
    page.get_by_label("Merge").check()
    submit(page, "Save")
    assert (listed(team, project, "id"), listed(team, project, "version")) == (models[::-1], [4, 3, 2, 1])


def test_a_model_chosen_before_the_projects_arrive_goes_into_the_open_one(team, project, page_of):
    page = page_of(team.root)
    held = Held(page, "**/api/v1/projects*")
    page.goto(f"{team.url}/models?project={project}")
    file = {"name": "early.onnx", "mimeType": "", "buffer": samples.encoder().SerializeToString()}
    held.wait()
    page.locator("input[type=file]").first.set_input_files(file)
    held.release()
    Viewer(page).drawn()
    assert listed(team, project, "name") == ["early.onnx"]


def test_a_model_dropped_on_a_graph_at_once_goes_beside_that(team, project, page_of):
    shown, page = store(team.root, project=project), page_of(team.root)
    Held(page, f"**/api/v1/models/{shown}")
    Viewer(page).open(f"{team.url}/models/{shown}")
    page.evaluate(DROP, ["early.onnx", list(samples.encoder(3).SerializeToString())])
    with page.expect_navigation():
        button(page, "Open").click()
    assert listed(team, project, "name") == ["early.onnx", "net.onnx"]


def test_a_slow_save_leaves_the_next_dialog_open(team, project, library):
    for name in ("one", "two"):
        store(team.root, name, project=project)
    page = library()
    held = Held(page, "**/api/v1/models/*", "PATCH")
    pick(page, "Actions for one", "Edit")
    fill(page, {"Name": "saved"})
    button(page, "Save").click()
    button(page, "Cancel").click()
    pick(page, "Actions for two", "Edit")
    fill(page, {"Description": "typed"})
    held.release()
    expect_listed(page, "two", "saved")
    page.wait_for_timeout(200)  # in which it would close
    expect(page.get_by_label("Description")).to_have_value("typed")


def test_a_name_typed_while_a_member_is_added_is_kept(team, library):
    first, page = team.person(), library()
    button(page, "Members").click()
    held = Held(page, "**/members*", "PUT")
    fill(page, {"User name": first.name})
    page.keyboard.press("Enter")
    fill(page, {"User name": "second"})
    held.release()
    expect(page.get_by_role("dialog").get_by_role("listitem").filter(has_text=first.name)).to_be_visible()
    expect(page.locator("dialog form")).to_have_attribute("aria-busy", "false")
    expect(page.get_by_label("User name")).to_have_value("second")


def test_a_double_click_restores_one_model(team, project, library):
    trashed(team, project, "one", "two", "three")
    page = library("trash=1")
    double_click(page, button(page, "Restore three"), "**/api/page/tags*")
    expect_listed(page, "two", "one")
    assert listed(team, project, "name") == ["three"]


def test_members_are_not_demoted_by_adding_nor_removed_by_a_second_click(team, project, library):
    first, second = sorted(team.person(project, "editor").name for _ in range(2))
    page = library()
    button(page, "Members").click()
    fill(page, {"User name": first})
    button(page, "Add").click()
    expect(page.get_by_role("alert")).to_contain_text("already a member, as editor")
    expect(page.get_by_label(f"Role of {first}")).to_have_value("editor")
    double_click(page, button(page, f"Remove {first}"), "**/members")
    expect(page.get_by_label(f"Role of {first}")).to_have_count(0)
    members = ok(team.root.get(f"/api/page/projects/{project}/members"))
    assert [member["name"] for member in members] == [second, "root"]


def test_pasted_texts_are_separate_models(team, project, library):
    for op in ("Relu", "Tanh"):
        page = library()
        button(page, "Paste text").click()
        page.get_by_role("dialog").get_by_role("textbox").fill(f'node {{ name: "a" op: "{op}" }}')
        button(page, "Open").click()
        Viewer(page).drawn()
    assert listed(team, project, "name") == ["Pasted text (2)", "Pasted text"]


def test_a_comment_whose_answer_was_lost_is_stored_once(team, project, page_of):
    model, page = store(team.root, project=project), page_of(team.root)

    def lose_the_answer(route):
        if route.request.method != "POST":
            return route.continue_()
        route.fetch()
        return route.abort()

    page.route("**/comments?*", lose_the_answer)
    viewer = Viewer(page).open(f"{team.url}/models/{model}?select=/head/Softmax")
    viewer.press("k")
    page.get_by_label("Write a comment").fill("Once")
    button(page, "Comment").click()
    expect(page.get_by_role("alert")).to_contain_text("try again")
    page.unroute("**/comments?*")
    page.reload()
    button(page, "Comment").click()
    expect(page.get_by_label("Write a comment")).to_have_value("")
    assert len(ok(team.root.get(f"/api/page/models/{model}/comments"))) == 1


def test_a_failure_shows_where_the_page_is_scrolled_to(team, project, library):
    for number in range(15):
        store(team.root, f"net{number}", project=project)
    page = library()
    page.route(f"**{MODELS}/*", lambda route: route.abort())
    pick(page, "Actions for net0", "Move to the trash")
    assert page.evaluate("scrollY") > 300
    expect(page.get_by_role("alert")).to_be_in_viewport(ratio=1)


def test_a_link_to_a_trashed_model_offers_an_editor_to_restore_it(team, project, page_of, library):
    (model,) = trashed(team, project, "net.onnx")
    person = team.person(project, "viewer")
    expect(library(client=person).get_by_text("Viewers cannot upload")).to_be_visible()
    page = page_of(person)
    page.goto(f"{team.url}/models/{model}")
    expect(page.get_by_role("alert")).to_contain_text("An editor of its project can restore it")
    expect(button(page, "Restore")).to_have_count(0)
    team.give(person, project, "editor")
    page.reload()
    button(page, "Restore").click()
    Viewer(page).drawn()


def test_refusals_examples_and_the_missing_page_are_in_chinese(team, library):
    page = library(locale="zh-CN")
    expect(page.locator(".examples")).to_contain_text("残差卷积网络")
    button(page, "成员").click()
    fill(page, {"用户名": "nobody"})
    button(page, "添加").click()
    expect(page.get_by_role("alert")).to_contain_text("没有名为 nobody 的账户")
    page.goto(f"{team.url}/models/none")
    expect(page.get_by_role("heading")).to_have_text("未找到页面")
    expect(page.get_by_role("alert")).to_contain_text("没有这个模型")
