import shutil
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.access.provider import running_provider
from tests.browser import samples
from tests.browser.people import PREFIX, prefixed_team, sign_in_as
from tests.browser.viewer import Viewer
from tests.support.server import client_of, running_server

PATIENCE_MS = 30_000
expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="package")
def browser():
    with sync_playwright() as playwright:
        # Without one on PATH, Playwright takes the Chromium that it has installed.
        path = shutil.which("chromium") or shutil.which("chromium-browser")
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    with running_server(tmp_path_factory.mktemp("data")) as url:
        yield url


@pytest.fixture(scope="package")
def upload(server):
    """Stores bytes once, and gives the viewer's URL."""
    known = {}

    def store(name, data):
        if (name, data) not in known:
            with client_of(server) as client:
                answer = client.post("/api/v1/models", files={"file": (name, data)})
            assert answer.status_code == 201, answer.text
            known[name, data] = f"{server}/models/{answer.json()['id']}"
        return known[name, data]

    return store


@pytest.fixture
def new_page(browser):
    """Makes pages that fail the test if they throw, break the content policy or leave loopback."""
    contexts, faults = [], []

    def watch_request(request):
        if not request.url.startswith(("http://127.0.0.1:", "blob:", "data:", "file:")):
            faults.append(f"request to {request.url}")

    def watch_console(message):
        if "Content Security Policy" in message.text:
            faults.append(message.text)

    def make(**options):
        usual = {"viewport": {"width": 1280, "height": 720}, "reduced_motion": "reduce", "locale": "en-US"}
        contexts.append(browser.new_context(**usual | options))
        page = contexts[-1].new_page()
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("request", watch_request)
        page.on("console", watch_console)
        return page

    yield make
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def page(new_page):
    return new_page()


@pytest.fixture
def view(new_page, upload):
    """Opens a sample, by default the encoder, in a new page."""

    def open_viewer(sample=samples.encoder, query="", **options):
        url = upload(f"{sample.__name__}.onnx", sample().SerializeToString())
        return Viewer(new_page(**options)).open(f"{url}?{query}" if query else url)

    return open_viewer


@pytest.fixture(scope="package")
def provider():
    with running_provider() as running:
        yield running


@pytest.fixture(scope="package")
def team(tmp_path_factory, provider):
    with prefixed_team(tmp_path_factory.mktemp("team"), provider) as running:
        yield running


@pytest.fixture
def page_of(new_page):
    """Makes the page of a client's account, or a stranger's. It fails the test if it leaves the prefix."""
    urls = []

    def make(client=None, **options):
        page = new_page(**options)
        page.on("request", lambda request: urls.append(urlsplit(request.url)))
        return sign_in_as(page, client) if client else page

    yield make
    assert [url for url in urls if url.scheme == "http" and not url.path.startswith(f"{PREFIX}/")] == []
