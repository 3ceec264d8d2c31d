"""Setting up, signing in, and the settings page."""

import re

from playwright.sync_api import expect

from tests.access.team import PASSWORD, ok, setup_link, sign_in
from tests.browser import samples
from tests.browser.people import (
    button,
    expect_listed,
    fill,
    new_project,
    pick,
    prefixed_server,
    store,
    submit,
)
from tests.browser.viewer import Viewer, serious_faults


def enter(page, name, password=PASSWORD):
    fill(page, {"User name": name, "Password": password})
    page.keyboard.press("Enter")


def test_from_the_first_sign_in_to_a_colleague_opening_a_commented_node(page_of, tmp_path):
    with prefixed_server(tmp_path) as server:
        admin, link = page_of(), setup_link(server)
        admin.goto(link)
        fill(admin, {"User name": "founder", "Password": PASSWORD, "Repeat the password": "another one"})
        assert serious_faults(admin) == []
        button(admin, "Create the administrator").click()
        expect(admin.get_by_role("alert")).to_have_text("The two passwords differ.")
        fill(admin, {"Repeat the password": PASSWORD})
        button(admin, "Create the administrator").click()

        expect(admin.get_by_text("No models yet. Drop one above.", exact=True)).to_be_visible()

        pick(admin, "founder", "Settings")
        admin.get_by_role("link", name="Users").click()
        button(admin, "Add a user").click()
        submit(admin, "Add", {"User name": "colleague", "Password": PASSWORD})
        admin.get_by_role("main").get_by_role("link", name="All models").click()
        button(admin, "New project").click()
        submit(admin, "Create", {"Name": "Speech"})
        button(admin, "Members").click()
        fill(admin, {"User name": "colleague"})
        admin.get_by_label("Role", exact=True).select_option("Editor")
        button(admin, "Add").click()
        expect(admin.get_by_label("Role of colleague")).to_have_value("editor")
        admin.keyboard.press("Escape")

        expect(admin.get_by_text("It goes into the project “Speech”.")).to_be_visible()
        file = {"name": "net.onnx", "mimeType": "", "buffer": samples.encoder().SerializeToString()}
        admin.set_input_files("input[type=file]", file)
        author = Viewer(admin).drawn()
        author.choose("Softmax")
        admin.keyboard.press("k")
        expect(admin.get_by_label("Write a comment")).to_be_focused()
        admin.keyboard.type("Is axis 1 right here?")
        admin.keyboard.press("Control+Enter")
        expect(button(admin, "1 comment")).to_be_visible()

        other = page_of()
        other.goto(admin.url)
        enter(other, "colleague", "not the password")
        expect(other.get_by_role("alert")).to_have_text("The user name or the password is wrong.")
        enter(other, "colleague")
        colleague = Viewer(other).drawn()
        expect(colleague.name).to_have_text("/head/Softmax")
        expect(colleague.details.locator(".comment")).to_contain_text(
            re.compile("founder.*Is axis 1 right here")
        )

        other.get_by_label("Write a comment").fill("Yes: the classes are on it.")
        button(other, "Comment").click()
        expect(button(other, "2 comments")).to_be_visible()
        admin.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
        expect(author.details).to_contain_text("Yes: the classes are on it.")

        pick(other, "More", "Sign out")
        expect(other.get_by_role("heading", name="Sign in to Opscope")).to_be_visible()
        other.goto(link)
        expect(other.get_by_role("heading", name="This server is already set up.")).to_be_visible()


def test_single_sign_on_leads_back_to_the_page_that_was_wanted(team, provider, page_of):
    page = page_of()
    page.goto(f"{team.url}/settings")
    link = page.get_by_role("link", name="Sign in with single sign-on").evaluate("(link) => link.href")
    # The provider's own form is left out, so that the browser shows only our pages.
    at_provider = page.request.get(link, max_redirects=0).headers["location"]
    page.goto(provider.approve(at_provider, "subject", email="member@example.org", email_verified=True))
    expect(button(page, "member@example.org")).to_be_visible()
    expect(page.get_by_text("your provider keeps your password")).to_be_visible()


def test_a_token_is_shown_once_and_works_until_it_is_revoked(team, page_of):
    page = page_of(team.person())
    page.goto(f"{team.url}/settings#tokens")
    fill(page, {"What it is for": "CI"})
    button(page, "Create a token").click()
    script = team.script(page.get_by_label("The new token").input_value())
    ok(script.get("/api/v1/models"))
    page.reload()
    button(page, "Revoke CI").click()
    expect(page.get_by_label("The new token")).to_have_count(0)
    submit(page, "Revoke")
    ok(script.get("/api/v1/models"), 401)


def test_changing_the_password_needs_the_current_one(team, page_of):
    person = team.person()
    page = page_of(person)
    page.goto(f"{team.url}/settings")
    expect(page.get_by_role("navigation").get_by_role("link")).to_have_text(
        ["Password", "API tokens", "Project members"]
    )
    new = "a longer secret phrase"
    fill(page, {"Current password": "a wrong guess", "New password": new, "Repeat the password": new})
    button(page, "Change the password").click()
    expect(page.get_by_role("alert")).to_contain_text("The current password is wrong")
    fill(page, {"Current password": PASSWORD})
    button(page, "Change the password").click()
    expect(page.get_by_role("status")).to_have_text("The password is changed.")
    ok(sign_in(team.browser(), person.name, new))


def test_a_disabled_user_is_led_to_sign_in(team, page_of):
    person = team.person()
    theirs, admin = page_of(person), page_of(team.root)
    theirs.goto(f"{team.url}/models")
    search = theirs.get_by_role("searchbox")
    search.wait_for()
    admin.goto(f"{team.url}/settings#users")
    pick(admin, f"Actions for {person.name}", "Disable")
    submit(admin, "Disable")
    expect(admin.get_by_role("listitem").filter(has_text="Disabled")).to_contain_text(person.name)
    search.fill("anything")
    expect(theirs.get_by_role("heading", name="Sign in to Opscope")).to_be_visible()
    enter(theirs, person.name)
    expect(theirs.get_by_role("alert")).to_contain_text("disabled. Ask an administrator")


def test_a_viewer_is_offered_no_change_and_can_leave(team, page_of):
    project = new_project(team.root)
    store(team.root, project=project)
    page = page_of(team.person(project))
    page.goto(f"{team.url}/models?project={project}")
    expect_listed(page, "net.onnx")
    expect(page.get_by_text("It goes into your own project.")).to_be_visible()
    button(page, "Actions for net.onnx").click()
    expect(page.get_by_role("menuitem")).to_have_count(1)
    button(page, "Members").click()
    button(page, "Leave the project").click()
    expect(page.get_by_role("combobox")).to_have_count(0)

    def answer_last(route):
        page.wait_for_timeout(500)
        route.continue_()

    page.route("**/projects", answer_last, times=1)
    submit(page, "Leave the project")
    expect(page.get_by_text("No models yet.")).to_be_visible()
    expect(page.get_by_role("alert")).to_have_count(0)


def test_a_link_whose_author_has_left_says_so_to_its_holder_and_to_the_project(team, page_of):
    project = new_project(team.root)
    model, author = store(team.root, project=project), team.person(project, "editor")
    holder = page_of(team.holder(model, by=author))
    team.give(author, project, "viewer")
    holder.goto(f"{team.url}/models/{model}")
    expect(holder.get_by_text("Your share link has expired or was revoked.")).to_be_visible()
    admin = page_of(team.root)
    Viewer(admin).open(f"{team.url}/models/{model}")
    button(admin, "Share").click()
    expect(admin.get_by_role("dialog").get_by_role("listitem")).to_contain_text("Suspended")
