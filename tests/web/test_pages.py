import json
import os
import re
from html.parser import HTMLParser

import onnx
import pytest

from opscope.web.assets import STATIC, NotBuilt, entry_files
from tests.support.server import client_of, running_server
from tests.support.uploads import chain_bytes, detail, stored

needs_frontend = pytest.mark.skipif(not (STATIC / "build").exists(), reason="the frontend is not built")


class Page(HTMLParser):
    def __init__(self, response):
        super().__init__()
        self.elements, self.text = [], ""
        self.feed(response.text)

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data

    def all(self, tag):
        return [attributes for found, attributes in self.elements if found == tag]

    def links(self):
        return [value for _, found in self.elements for key, value in found.items() if key in ("src", "href")]


def sent_overview(response):
    found = re.search(r'<script type="application/json" id="overview">(.*?)</script>', response.text)
    return found and json.loads(found[1])


@needs_frontend
def test_a_hostile_name_stays_text(client):
    name = "\"'><img src=x onerror=alert(1)></title><script>{{ 7*7 }}</script>.onnx"
    model_id = stored(client, (name, chain_bytes())).rpartition("/")[2]
    page = Page(client.get(f"/models/{model_id}"))
    body = {"data-state": "loading", "data-root": "", "data-model": model_id, "data-name": name}
    (found,) = page.all("body")
    assert next(iter(json.loads(found.pop("data-formats")).items())) == ("onnx", "ONNX")
    assert json.loads(found.pop("data-running"))["barred"] is None
    assert found == body | {"data-role": "admin", "data-project": "default", "data-weights": "stored"}
    assert name in page.text
    assert not page.all("img")
    assert [script["type"] for script in page.all("script")] == ["module", "application/json"]


@needs_frontend
@pytest.mark.parametrize(
    "path", ["/", "/models", "/models/example-transformer.onnx", "/models/none", "/docs"]
)
def test_all_that_a_page_links_to_is_on_this_server(client, path):
    links = Page(client.get(path)).links()
    assert links
    for link in links:
        assert link.startswith("/")
        assert not link.startswith("//")
        response = client.get(link)
        assert response.status_code == 200
        assert ("immutable" in response.headers.get("cache-control", "")) == ("/build/" in link)


@needs_frontend
@pytest.mark.parametrize(("query", "sent"), [("node=o1", True), ("hide=", False), ("tree=declared", False)])
def test_only_the_default_overview_comes_with_the_page(client, query, sent):
    overview = client.get("/api/page/models/example-transformer.onnx/overview").json()
    response = client.get(f"/models/example-transformer.onnx?{query}")
    assert sent_overview(response) == (overview if sent else None)
    assert response.headers["cache-control"] == "no-store"
    assert not [link for link in Page(response).links() if "/overview" in link]


@needs_frontend
def test_a_name_in_the_graph_cannot_end_its_script(client):
    name = "</script><!--<img src=x>"
    model = onnx.load_from_string(chain_bytes())
    model.graph.name = name
    response = client.get(stored(client, ("net.onnx", model.SerializeToString())).removeprefix("/api/v1"))
    assert sent_overview(response)["graphs"][0]["name"] == name
    assert not Page(response).all("img")


@needs_frontend
def test_a_page_without_its_overview_is_whole_and_asks_for_it(tmp_path):
    (tmp_path / "broken.onnx").write_bytes(b"\xff" * 64)
    with running_server(tmp_path / "data", tmp_path / "broken.onnx") as url, client_of(url) as client:
        response = client.get("/", follow_redirects=True)
        assert (sent_overview(response), response.text.endswith("</html>")) == (None, True)
        (link,) = (link for link in Page(response).links() if link.endswith("/overview"))
        assert detail(client.get(link), 422).startswith("broken.onnx")


def test_an_unknown_model_gets_an_error_page(client):
    response = client.get("/models/none")
    page = Page(response)
    assert response.status_code == 404
    assert page.all("body")[0]["data-state"] == "error"
    assert {"role": "alert"} in page.all("p")
    assert "no such model" in page.text


def test_unknown_addresses_and_methods_get_problems(client):
    detail(client.get("/api/v1/none"), 404)
    detail(client.get("/static/%2e%2e/pyproject.toml"), 404)
    detail(client.put("/api/v1/models"), 405)
    assert "limit" in detail(client.get("/api/v1/models?limit=0"), 422)
    detail(client.get(f"/api/v1/models?offset={10**30}"), 422)


def test_the_manifest_is_followed_and_read_again_when_it_changes(tmp_path):
    with pytest.raises(NotBuilt):
        entry_files("main", tmp_path)
    manifest = tmp_path / ".vite" / "manifest.json"
    manifest.parent.mkdir()
    for build in (1, 2):
        chunks = {
            "main": {
                "file": f"main{build}.js",
                "imports": ["a"],
                "css": ["main.css"],
                "dynamicImports": ["c"],
            },
            "a": {"file": "a.js", "imports": ["b", "main"]},
            "b": {"file": "b.js", "css": ["base.css"]},
            "c": {"file": "c.js"},
        }
        manifest.write_text(json.dumps(chunks))
        os.utime(manifest, (build, build))
        files = entry_files("main", tmp_path)
        assert (files.script, files.imports) == (f"main{build}.js", ["a.js", "b.js"])
        assert files.styles == ["base.css", "main.css"]
