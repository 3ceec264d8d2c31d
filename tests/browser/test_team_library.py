"""Projects, versions, search and the trash, on the start page."""

import re

import pytest
from playwright.sync_api import expect

from tests.access.team import ok
from tests.browser import samples
from tests.browser.people import button, expect_listed, fill, new_project, pick, store, submit
from tests.browser.viewer import Viewer


@pytest.fixture
def project(team):
    return new_project(team.root)


@pytest.fixture
def open_library(team, page_of, project):
    def open_it():
        page = page_of(team.root)
        page.goto(f"{team.url}/models?project={project}")
        return page

    return open_it


def test_a_new_version_is_compared_with_the_previous_in_one_click(team, project, open_library):
    first = store(team.root, project=project)
    page = open_library()
    with page.expect_file_chooser() as chooser:
        pick(page, "Actions for net.onnx", "Upload a new version")
    ok(team.root.patch(f"/api/v1/models/{first}", json={"name": "renamed meanwhile"}))
    chooser.value.set_files(
        {"name": "other.onnx", "mimeType": "", "buffer": samples.encoder(5).SerializeToString()}
    )
    second = Viewer(page).drawn().page.get_attribute("body", "data-model")
    step_back = page.get_by_role("link", name="Compare with previous")
    expect(step_back).to_have_attribute("href", re.compile(f"/compare/{first}/{second}$"))

    page.goto(f"{team.url}/models?project={project}")
    button(page, "v2").click()
    expect_listed(page, "renamed meanwhile", "Version 1")
    step_back.click()
    expect(page.get_by_role("complementary", name="Changes")).to_contain_text("3 added")


def test_any_two_models_are_compared_across_searches(team, project, open_library):
    one, other = (store(team.root, name, project=project) for name in ("one.onnx", "other.onnx"))
    page = open_library()
    page.get_by_label("Compare one.onnx").check()
    expect(button(page, "Compare")).to_be_disabled()
    page.get_by_role("searchbox").fill("OTHER")
    expect_listed(page, "other.onnx")
    page.get_by_label("Compare other.onnx").check()
    button(page, "Compare").click()
    page.wait_for_url(f"{team.url}/compare/{one}/{other}")

    Viewer(page).open(f"{team.url}/models/{other}")
    pick(page, "Compare", "Choose in the library")
    expect(page.get_by_role("status")).to_contain_text("other.onnx → tick another model")


def test_descriptions_and_tags_are_edited_found_and_stay_text(team, project, open_library):
    store(team.root, "plain.onnx", project=project)
    model = store(team.root, project=project)
    page = open_library()
    pick(page, "Actions for net.onnx", "Edit")
    submit(page, "Save", {"Description": samples.HOSTILE[0], "Tags": " int8, a&b，int8,"})
    assert ok(team.root.get(f"/api/v1/models/{model}"))["tags"] == ["a&b", "int8"]
    expect(page.get_by_role("table")).to_contain_text(samples.HOSTILE[0])
    button(page.get_by_role("table"), "a&b").click()
    page.reload()
    expect_listed(page, "net.onnx")
    page.go_back()
    expect_listed(page, "net.onnx", "plain.onnx")
    page.get_by_role("searchbox").fill("onerror")
    expect_listed(page, "net.onnx")
    assert page.evaluate("window.hacked") is None


def test_a_row_is_edited_by_keyboard_and_keeps_the_focus(team, project, open_library):
    store(team.root, project=project)
    page = open_library()
    page.get_by_role("link", name="net.onnx").focus()
    for key in ("Tab", "Enter", "ArrowDown", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_label("Name", exact=True)).to_be_focused()
    page.keyboard.press("Control+a")
    page.keyboard.type("renamed\n")
    expect(button(page, "Actions for renamed")).to_be_focused()


def test_an_edit_saved_at_once_leaves_the_model_in_its_project(team, project, open_library):
    model = store(team.root, project=project)
    page = open_library()
    # Saves in the very moment that the list of projects arrives, before the next frame.
    page.evaluate("""() => new MutationObserver((_, observer) => {
        const form = document.querySelector("dialog select")?.form;
        if (!form) return;
        observer.disconnect();
        form.elements.name.value = "renamed";
        form.requestSubmit();
    }).observe(document.body, { childList: true, subtree: true })""")
    with page.expect_response(lambda response: response.request.method == "PATCH"):
        pick(page, "Actions for net.onnx", "Edit")
    saved = ok(team.root.get(f"/api/v1/models/{model}"))
    assert (saved["name"], saved["project"]) == ("renamed", project)


def test_a_model_moves_to_another_project(team, project, open_library):
    model, elsewhere = store(team.root, project=project), new_project(team.root)
    page = open_library()
    pick(page, "Actions for net.onnx", "Edit")
    choice = page.get_by_label("Project", exact=True)
    expect(choice).to_have_value(project)
    choice.select_option(elsewhere)
    submit(page, "Save")
    expect(page.get_by_text("This project has no models yet.")).to_be_visible()
    assert ok(team.root.get(f"/api/v1/models/{model}"))["project"] == elsewhere


def test_sorting_and_paging_are_kept_in_the_address(team, project, open_library):
    names = [f"model-{number:02}.onnx" for number in range(26)]
    for name in names:
        store(team.root, name, project=project)
    page = open_library()
    expect_listed(page, *names[:0:-1])
    button(page, "Name").click()
    expect_listed(page, *names[:25])
    button(page, "Next").click()
    page.reload()
    expect_listed(page, names[25])
    expect(page.get_by_role("navigation", name="Pages")).to_contain_text(re.compile("26.26 of 26"))
    pick(page, f"Actions for {names[25]}", "Move to the trash")
    expect_listed(page, *names[:25])


def test_the_trash_gives_a_model_back_until_it_is_purged(team, project, open_library):
    model = store(team.root, project=project)
    page = open_library()
    pick(page, "Actions for net.onnx", "Move to the trash")
    expect(button(page, "Undo")).to_be_focused()
    expect_listed(page)
    page.keyboard.press("Enter")
    pick(page, "Actions for net.onnx", "Move to the trash")
    button(page, "Trash 1").click()
    button(page, "Restore net.onnx").click()
    expect(page.get_by_text("The trash is empty.")).to_be_visible()
    ok(team.root.delete(f"/api/v1/models/{model}"), 204)

    page.reload()
    button(page, "Delete net.onnx for good").click()
    button(page.get_by_role("dialog"), "Cancel").click()
    button(page, "Delete net.onnx for good").click()
    submit(page, "Delete for good")
    ok(team.root.post(f"/api/v1/models/{model}/restore"), 404)


def test_a_refused_project_name_is_kept_for_correcting(team, project, open_library):
    taken = ok(team.root.get(f"/api/v1/projects/{project}"))["name"]
    page = open_library()
    button(page, "New project").click()
    fill(page, {"Name": taken, "Description": "Worth keeping"})
    button(page, "Create").click()
    expect(page.get_by_role("alert")).to_contain_text(taken)
    submit(page, "Create", {"Name": "Short-lived"})
    expect(page.get_by_role("main")).to_contain_text("Worth keeping")
    pick(page, "Actions for Short-lived", "Delete the project")
    submit(page, "Delete the project")
    expect(page.get_by_role("link", name="Short-lived")).to_have_count(0)


def test_a_link_to_a_project_out_of_reach_says_so_and_offers_the_rest(team, page_of, project):
    person = team.person()
    store(person)
    page = page_of(person)
    page.goto(f"{team.url}/models?project={project}")
    expect(page.get_by_role("alert")).to_contain_text("no such project")
    page.get_by_role("navigation").get_by_role("link", name=person.name).click()
    expect_listed(page, "net.onnx")
