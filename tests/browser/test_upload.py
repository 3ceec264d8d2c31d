"""A large model's graph is drawn while its weights are still being sent."""

import pytest
from playwright.sync_api import expect

from tests.browser.held import Held
from tests.browser.people import PREFIX
from tests.support.resumable import layers
from tests.support.server import client_of

PARTS = "**/api/v1/uploads/*"


@pytest.fixture
def file(tmp_path, request):
    path = tmp_path / f"{request.node.name[5:30]}.onnx"
    path.write_bytes(layers(nan=True).SerializeToString())
    return path


def choose(page, url, file):
    page.goto(f"{url}/models")
    page.locator("input[type=file]").set_input_files(file)
    expect(page.locator("body")).to_have_attribute("data-state", "ready")


def original(server, page):
    with client_of(server) as client:
        return client.get(f"/api/v1/models/{page.url.partition('?')[0].rpartition('/')[2]}/file")


def test_the_graph_is_drawn_and_analysed_and_then_the_weights_arrive(page, server, file):
    held = Held(page, PARTS)
    choose(page, server, file)
    body = page.locator("body")
    expect(body).to_have_attribute("data-analysis", "done")
    expect(page.locator(".bar")).to_contain_text("Not stored yet")
    expect(page.locator(".arrival")).to_contain_text("Sending the weights")
    assert original(server, page).status_code == 409
    page.once("dialog", lambda dialog: dialog.dismiss())
    with page.expect_event("dialog") as asked:
        page.locator(".brand").click(no_wait_after=True)
    assert asked.value.type == "beforeunload"

    held.drop()
    expect(body).to_have_attribute("data-weights", "stored")
    expect(body).to_have_attribute("data-scan", "done")
    expect(page.locator(".bar")).not_to_contain_text("Not stored yet")
    expect(page.locator(".bar")).to_contain_text("1")  # the NaN
    assert original(server, page).content == file.read_bytes()
    page.go_back()
    expect(page.locator(".drop-zone")).to_be_visible()
    page.go_forward()
    expect(body).to_have_attribute("data-state", "ready")


@pytest.mark.parametrize("where", ["viewer", "start page"])
def test_after_a_reload_it_goes_on_with_the_same_file(page, server, file, tmp_path, where):
    page.route(PARTS, lambda route: route.abort())
    page.on("dialog", lambda dialog: dialog.accept())
    choose(page, server, file)
    expect(page.locator(".arrival")).to_contain_text("The connection is lost")
    address = page.url
    page.reload()
    page.unroute(PARTS)
    if where == "viewer":
        (other := tmp_path / "other.onnx").write_bytes(file.read_bytes()[:-1])
        for chosen in (other, file):
            with page.expect_file_chooser() as chooser:
                page.get_by_role("button", name="Choose the file to go on").click()
            chooser.value.set_files(chosen)
            if chosen == other:
                expect(page.get_by_role("alert")).to_contain_text("not the files that were being sent")
    else:
        page.goto(f"{server}/models")
        expect(page.locator("tr", has_text=file.name).first).to_contain_text("Not stored yet")
        choose(page, server, file)
    expect(page.locator("body")).to_have_attribute("data-weights", "stored")
    assert (page.url, original(server, page).content) == (address, file.read_bytes())


def test_a_file_that_changes_on_the_way_is_not_stored(page, server, file):
    page.route(PARTS, lambda route: route.abort())
    choose(page, server, file)
    file.write_bytes(layers(5).SerializeToString())
    expect(page.get_by_role("alert")).to_contain_text("has changed or moved")
    assert original(server, page).status_code == 409


def test_the_weights_can_stay_on_a_teams_machine(page_of, team, file):
    page, sent = page_of(team.person()), []
    page.on("requestfinished", lambda request: request.method != "GET" and sent.append(request))
    page.goto(f"{team.url}/models")
    page.get_by_label("Store the graph without its weights").check()
    choose(page, team.url, file)
    expect(page.locator(".bar")).to_contain_text("Graph only")
    expect(page.get_by_role("link", name="Original")).to_have_count(0)
    (text := file.with_suffix(".json")).write_text("{}")  # a model, for all that the page knows
    drop(page, text)
    expect(page.get_by_role("dialog")).to_contain_text("Use it as data")
    assert {request.url.partition(PREFIX)[2] for request in sent if "/v1/" in request.url} == {
        "/api/v1/outlines"
    }
    page.goto(f"{team.url}/models")
    expect(page.locator("tr", has_text=file.name)).to_contain_text("Graph only")
    page.get_by_label("Store the graph without its weights").uncheck()
    choose(page, team.url, file)
    expect(page.locator("body")).to_have_attribute("data-weights", "stored")


def drop(page, file):
    """By way of an input, which gives a file on the disk as a real drop does."""
    chooser = page.evaluate_handle("Object.assign(document.createElement('input'), {type: 'file'})")
    chooser.as_element().set_input_files(file)
    chooser.evaluate("""({ files }) => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(files[0]);
        dispatchEvent(new DragEvent("drop", { dataTransfer, cancelable: true }));
    }""")


def test_a_model_dropped_on_a_graph_is_drawn_first_in_a_new_tab(page, server, file):
    page.goto(f"{server}/models")
    drop(page, file)
    expect(page.locator("body")).to_have_attribute("data-weights", "stored")
    held, address = Held(page, PARTS, other_tabs=True), page.url
    drop(page, file)
    with page.expect_popup() as opened:
        page.get_by_role("button", name="Open in a new tab").click()
    tab = opened.value
    expect(tab.locator("body")).to_have_attribute("data-state", "ready")
    expect(tab.locator(".arrival")).to_contain_text("Sending the weights")
    assert page.url == address != tab.url
    page.goto("about:blank")  # the files outlive the page that they were dropped on
    held.drop()
    expect(tab.locator("body")).to_have_attribute("data-weights", "stored")
    assert original(server, tab).content == file.read_bytes()


LOSE_ANSWERS = """{
    const send = fetch;
    let count = 0;
    fetch = async (url, init) => {
        const answer = await send(url, init);
        if (String(url).endsWith("/outlines") && [0, 2].includes(count++)) throw new TypeError("lost");
        return answer;
    };
}"""


@pytest.mark.parametrize("weights", ["stored", "withheld"])
def test_an_outline_whose_answers_are_lost_is_sent_again_and_makes_one_model(page, server, tmp_path, weights):
    (file := tmp_path / f"lost-{weights}.onnx").write_bytes(layers().SerializeToString())
    page.add_init_script(LOSE_ANSWERS)
    page.goto(f"{server}/models")
    page.get_by_label("Store the graph without its weights").set_checked(weights == "withheld")
    choose(page, server, file)
    expect(page.locator("body")).to_have_attribute("data-weights", weights)
    with client_of(server) as client:
        assert client.get("/api/v1/models", params={"q": file.name, "arriving": True}).json()["total"] == 1


def test_the_choice_to_keep_the_weights_is_the_same_in_every_tab(page, server):
    other = page.context.new_page()
    for tab in (page, other):
        tab.goto(f"{server}/models")
    here, there = (tab.get_by_label("Store the graph without its weights") for tab in (page, other))
    expect(here).not_to_be_checked()
    there.check()
    expect(here).to_be_checked()
    there.uncheck()
    expect(here).not_to_be_checked()
