"""The pages through a real nginx, which passes on nothing but the prefix."""

from pathlib import Path

from playwright.sync_api import expect

from tests.access.team import PASSWORD, setup_link
from tests.browser import samples
from tests.browser.people import button, fill, pick
from tests.browser.viewer import Viewer
from tests.support.nginx import free_port, needs_nginx, running_nginx
from tests.support.server import server_process

PREFIX = "/tools/opscope"


@needs_nginx
def test_nothing_that_a_page_asks_for_leaves_the_prefix(page, tmp_path):
    port, answers = free_port(), []
    url = f"http://127.0.0.1:{port}{PREFIX}"
    page.context.on("response", answers.append)
    model = samples.encoder().SerializeToString()
    with (
        server_process(tmp_path, "--auth", "--workers", "1", "--public-url", url) as server,
        running_nginx(port, [server.url], [("location / {", f"location {PREFIX} {{")]),
    ):
        page.goto(setup_link(server))
        fill(page, {"User name": "ada", "Password": PASSWORD, "Repeat the password": PASSWORD})
        button(page, "Create the administrator").click()
        expect(page.get_by_role("heading", name="Examples")).to_be_visible()
        page.set_input_files("input[type=file]", {"name": "net.onnx", "mimeType": "", "buffer": model})
        viewer = Viewer(page).drawn()
        viewer.choose("Softmax")
        assert "Softmax" in viewer.texts()
        page.wait_for_url(lambda link: "node=" in link)
        link = page.url

        page.goto(url)
        pick(page, "ada", "Sign out")
        page.wait_for_url(f"{url}/sign-in*")
        page.goto(link)
        fill(page, {"User name": "ada", "Password": PASSWORD})
        page.keyboard.press("Enter")
        expect(viewer.drawn().name).to_have_text("/head/Softmax")
    asked = [(answer.url, answer.status) for answer in answers if answer.url.startswith("http")]
    assert [address for address, _ in asked if not address.startswith(url)] == []
    assert [each for each in asked if each[1] >= 400 and "/progress/" not in each[0]] == []
    assert {".js", ".css"} <= {Path(address).suffix for address, _ in asked}
