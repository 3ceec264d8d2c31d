"""People at a team server, each in a browser of their own."""

import contextlib
import itertools

from playwright.sync_api import expect

from tests.access.team import PASSWORD, Team, ok, setup_link
from tests.browser import samples
from tests.support.nginx import free_port
from tests.support.server import server_process

PREFIX = "/ml/graphs"
_numbers = itertools.count(1)


@contextlib.contextmanager
def prefixed_server(data_dir, provider=None):
    """A server with accounts, under a path prefix, that is not set up yet."""
    port = free_port()
    url = f"http://127.0.0.1:{port}{PREFIX}"
    options = ["--auth", "--workers", "1", "--port", port, "--public-url", url]
    with server_process(data_dir, *options, env=provider and provider.variables(url)) as server:
        server.url = url
        yield server


@contextlib.contextmanager
def prefixed_team(data_dir, provider):
    with prefixed_server(data_dir, provider) as server, contextlib.ExitStack() as stack:
        team = Team(server, data_dir, stack)
        setup = {"name": "root", "password": PASSWORD, "token": setup_link(server).partition("#")[2]}
        ok(team.root.post("/api/page/setup", json=setup), 201)
        yield team


def new_project(client):
    return ok(client.post("/api/v1/projects", json={"name": f"Project {next(_numbers)}"}), 201)["id"]


def store(client, name="net.onnx", model=None, **query):
    """Uploads a model, by default the encoder, and gives its id."""
    data = (model or samples.encoder()).SerializeToString()
    return ok(client.post("/api/v1/models", params=query, files={"file": (name, data)}), 201)["id"]


def node_id(client, model, name):
    return ok(client.get(f"/api/page/models/{model}/details", params={"name": name}))["box"]["id"]


def comment(client, model, name, text):
    body = {"box": node_id(client, model, name), "text": text}
    return ok(client.post(f"/api/page/models/{model}/comments", json=body), 201)


def sign_in_as(page, client):
    """Gives the page the session of an HTTP client."""
    cookies = client.cookies.jar
    page.context.add_cookies(
        [
            {"name": each.name, "value": each.value, "domain": "127.0.0.1", "path": each.path}
            for each in cookies
        ]
    )
    return page


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def pick(page, menu, item):
    button(page, menu).click()
    page.get_by_role("menuitem", name=item).click()


def fill(within, fields):
    for label, text in fields.items():
        within.get_by_label(label, exact=True).fill(text)


def submit(page, action, fields=None):
    """Fills in the open dialog's form, sends it, and waits for the dialog to close."""
    dialog = page.get_by_role("dialog").last
    handle = dialog.element_handle()
    fill(dialog, fields or {})
    button(dialog, action).click()
    handle.wait_for_element_state("hidden")


def expect_listed(page, *names):
    expect(page.locator(".models tbody .chip-row > :first-child")).to_have_text(names)
