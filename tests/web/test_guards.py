import pytest
from starlette.responses import PlainTextResponse
from starlette.testclient import TestClient

from opscope.web.middleware.guards import Compression
from tests.support.uploads import chain_bytes, detail, stored, upload


@pytest.mark.parametrize(
    "host", ["localhost:9999", "127.0.0.1", "[::1]:80", "LOCALHOST.", "app.localhost", "Models.Example:443"]
)
def test_own_names_are_answered_on_any_port(client, host):
    assert client.get("/healthz", headers={"Host": host}).json() == {"status": "ok"}


@pytest.mark.parametrize(
    "host", ["other.example", "localhost.other.example", "127.0.0.1.example", "x@localhost", "[", ""]
)
def test_other_names_are_refused(client, host):
    for path in ("/", "/api/v1/models", "/static/plain.css"):
        assert "--allowed-hosts" in detail(client.get(path, headers={"Host": host}), 403)


@pytest.mark.parametrize("origin", ["https://other.example", "null", "http://127.0.0.1:1", ""])
def test_another_origin_can_neither_upload_nor_delete(client, origin):
    address, headers = stored(client, ("net.onnx", chain_bytes())), {"Origin": origin}
    before = client.get("/api/v1/models").json()
    assert "origin" in detail(upload(client, ("net.onnx", chain_bytes()), headers=headers), 403)
    assert "origin" in detail(client.delete(address, headers=headers), 403)
    assert client.get("/api/v1/models").json() == before


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "localhost:9000", "Origin": "http://localhost:9000"},
        {"Host": "models.example", "Origin": "https://models.example"},
        {"Origin": "https://models.example"},
    ],
    ids=["published-port", "proxy-keeps-host", "proxy-changes-host"],
)
def test_the_servers_own_pages_can_upload(client, headers):
    assert upload(client, ("net.onnx", chain_bytes()), headers=headers).status_code == 201


@pytest.mark.parametrize("path", ["/", "/docs", "/models/none", "/api/v1/none", "/static/favicon.svg"])
def test_every_answer_carries_the_policy(client, path):
    headers = client.get(path).headers
    assert "default-src 'none'; script-src 'self';" in headers["content-security-policy"]
    assert "unsafe" not in headers["content-security-policy"]
    assert headers["x-content-type-options"] == "nosniff"


@pytest.mark.parametrize(
    ("peer", "path", "encoding"),
    [("192.0.2.1", "/graph", "gzip"), ("192.0.2.1", "/file", None), ("127.0.0.1", "/graph", None)],
)
def test_only_text_that_crosses_a_network_is_compressed(peer, path, encoding):
    in_process = TestClient(Compression(PlainTextResponse("x" * 5000)), client=(peer, 1))
    assert in_process.get(path).headers.get("content-encoding") == encoding
