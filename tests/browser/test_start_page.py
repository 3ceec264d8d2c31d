import re

import pytest
from playwright.sync_api import expect

from tests.browser import samples
from tests.browser.people import button, expect_listed
from tests.browser.viewer import Viewer
from tests.support.server import client_of, running_server

DISPATCH = """([kind, name, content]) => {
  const data = new DataTransfer();
  if (name) data.items.add(new File([new Uint8Array(content)], name));
  else data.setData("text/plain", content);
  const event = kind === "drop"
    ? new DragEvent(kind, { dataTransfer: data, bubbles: true, cancelable: true })
    : new ClipboardEvent(kind, { clipboardData: data, bubbles: true });
  document.body.dispatchEvent(event);
}"""
MORE_ITEMS = ["Copy a link", "Keys and help", "Dark theme", "中文"]
GRAPH_DEF = (
    'node {\n name: "x"\n op: "Placeholder"\n}\nnode {\n name: "squash"\n op: "Tanh"\n input: "x"\n}\n'
)


@pytest.fixture
def start(page, server):
    page.goto(f"{server}/models")
    expect(page.get_by_role("heading", name="Examples")).to_be_visible()
    return page


def choose(page, name, data):
    page.set_input_files("input[type=file]", {"name": name, "mimeType": "", "buffer": data})


def stored(server):
    with client_of(server) as client:
        return [item["name"] for item in client.get("/api/v1/models").json()["items"]]


def test_a_chosen_file_is_drawn(start):
    choose(start, "chosen.bin", samples.encoder().SerializeToString())
    assert {"tokens", "Softmax"} <= set(Viewer(start).drawn().texts())
    expect(start).to_have_title(re.compile("chosen.bin"))


def test_a_dropped_file_is_drawn(start):
    start.evaluate(DISPATCH, ["drop", "dropped.onnx", list(samples.branching().SerializeToString())])
    assert "If" in Viewer(start).drawn().texts()


def test_pasted_text_is_drawn_and_what_was_set_aside_is_told(start):
    start.evaluate(DISPATCH, ["paste", None, f"My first graph\n\n{GRAPH_DEF}"])
    viewer = Viewer(start).drawn()
    assert "squash" in viewer.texts()
    expect(viewer.details).to_contain_text("My first graph")


def test_a_chosen_folder_is_one_model(start, tmp_path):
    (tmp_path / "export" / "variables").mkdir(parents=True)
    (tmp_path / "export" / "graph.pbtxt").write_text(GRAPH_DEF)
    (tmp_path / "export" / "variables" / "notes.txt").write_text("not a model")
    with start.expect_file_chooser() as chooser:
        start.get_by_role("button", name="Choose a folder").click()
    chooser.value.set_files(tmp_path / "export")
    assert "squash" in Viewer(start).drawn().texts()


def test_text_that_fails_is_kept_for_correcting(start):
    broken = GRAPH_DEF.replace('op: "Tanh"', 'op: "Tanh')
    start.get_by_role("button", name="Paste text").click()
    start.get_by_role("textbox", name="The model as text").fill(broken)
    start.get_by_role("button", name="Open").click()
    expect(start.get_by_role("alert")).to_contain_text("line 7")
    start.get_by_role("button", name="Paste text").click()
    expect(start.get_by_role("textbox", name="The model as text")).to_have_value(broken)


def test_a_bad_file_gets_one_message_and_is_not_stored(start, server):
    name = "<b>holiday.png"
    choose(start, name, b"\x89PNG\r\n\x1a\n" + bytes(64))
    expect(start.get_by_role("alert")).to_contain_text(name)
    expect(start.locator("body")).to_have_attribute("data-state", "error")
    assert name not in stored(server)


def test_an_upload_shows_progress_and_can_be_cancelled(start, server):
    network = start.context.new_cdp_session(start)
    network.send("Network.enable")
    slow = {"offline": False, "latency": 0, "downloadThroughput": -1, "uploadThroughput": 2000}
    network.send("Network.emulateNetworkConditions", slow)
    with start.expect_request(lambda request: request.method == "POST"):
        choose(start, "slow.onnx", samples.deep_encoder().SerializeToString())
    expect(start.get_by_role("progressbar", name="Sending slow.onnx")).to_be_visible()
    with start.expect_event("requestfailed"):
        start.get_by_role("button", name="Cancel").click()
    expect(start.get_by_role("heading", name="Drop a model here")).to_be_visible()
    assert "slow.onnx" not in stored(server)


def test_text_pasted_into_the_search_is_no_model(page, server, upload):
    upload("searched.pbtxt", GRAPH_DEF.encode())
    page.goto(f"{server}/models")
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.evaluate("navigator.clipboard.writeText('searched')")
    methods = []
    page.on("request", lambda request: methods.append(request.method))
    page.get_by_role("searchbox").press("Control+v")
    expect_listed(page, "searched.pbtxt")
    page.wait_for_url(re.compile("q=searched"))
    assert set(methods) == {"GET"}


def test_one_person_sees_nothing_of_accounts(view, server):
    viewer = view()
    page = viewer.page
    expect(button(page, "Saved views")).to_be_visible()
    expect(button(page, "Share")).to_have_count(0)
    button(page, "More").click()
    expect(page.get_by_role("menuitem")).to_have_text([re.compile(word) for word in MORE_ITEMS])
    page.goto(f"{server}/models")
    expect(page.get_by_role("table")).to_be_visible()
    expect(page.get_by_role("navigation", name="Projects and tags")).to_have_count(0)
    expect(page.locator("body")).not_to_contain_text(re.compile("Sign|Member|Admin|project", re.I))


def test_every_example_opens_in_one_click(start):
    examples = start.locator(".examples a")
    assert examples.count() >= 3
    for at in range(examples.count()):
        examples.nth(at).click()
        assert 3 < Viewer(start).drawn().boxes <= 60
        start.go_back()
    expect(start.get_by_role("link", name="Before and after int8")).to_have_attribute(
        "href", "/compare/example-llm.onnx/example-llm-int8.onnx"
    )


def test_ones_own_models_come_before_the_examples(page, tmp_path):
    paths = [tmp_path / name for name in ("a.onnx", "b.onnx")]
    for path in paths:
        path.write_bytes(samples.encoder().SerializeToString())
    with running_server(tmp_path / "data", "--workers", "1", *paths) as url:
        page.goto(url)
        expect(page.get_by_role("heading", name="Examples")).to_be_attached()
        expect(page.get_by_role("link", name="b.onnx", exact=True)).to_be_in_viewport()


def test_a_named_file_opens_at_once_and_a_stopped_server_is_reported(page, tmp_path):
    (tmp_path / "net.onnx").write_bytes(samples.encoder().SerializeToString())
    with running_server(tmp_path / "data", tmp_path / "net.onnx") as url:
        viewer = Viewer(page).open(url)
    boxes = viewer.boxes
    viewer.press("s")
    expect(page.get_by_role("alert")).to_contain_text("The server does not answer")
    assert viewer.boxes == boxes


def test_a_named_file_that_cannot_be_read_says_why(page, tmp_path):
    (tmp_path / "cut.onnx").write_bytes(samples.encoder().SerializeToString()[:300])
    with running_server(tmp_path / "data", tmp_path / "cut.onnx") as url:
        page.goto(url)
        expect(page.get_by_role("alert")).to_contain_text("cut.onnx")
        expect(page.locator("body")).to_have_attribute("data-state", "error")


@pytest.mark.parametrize("name", ["onnx", "tensorflow", "mindspore", "tosa", "table"])
def test_the_founding_examples_open_as_they_are(start, corpus, name):
    start.set_input_files("input[type=file]", corpus / "pasted" / f"{name}.txt")
    assert 3 <= Viewer(start).drawn().boxes <= 60
