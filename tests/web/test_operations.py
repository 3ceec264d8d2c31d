"""A team's server as its operator sees it: through nginx under a prefix, in its log and in its metrics."""

import asyncio
import json
import re
import subprocess
import threading
from types import SimpleNamespace

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from opscope.web.routes.operations import Readiness
from tests.access.team import FROM_PAGE, PASSWORD
from tests.support.accounts import new_account
from tests.support.nginx import free_port, needs_nginx, running_nginx
from tests.support.server import COMMAND, client_of, environment, server_process, wait_until
from tests.support.uploads import chain_bytes, detail, multipart, stored, upload

PREFIX = "/tools/opscope"
PROXY, VISITOR = "127.0.0.2", "127.0.0.3"  # loopback addresses, so that the server can tell its peers apart


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    data_dir, port = tmp_path_factory.mktemp("data"), free_port()
    token = new_account(data_dir, "ada")
    url = f"http://127.0.0.1:{port}{PREFIX}"
    options = ["--auth", "--workers", "1", "--public-url", url, "--trusted-proxies", PROXY]
    with server_process(data_dir, *options) as server:
        yield SimpleNamespace(server=server, data_dir=data_dir, port=port, url=url, token=token)


@pytest.fixture
def direct(site):
    with client_of(site.server.url) as client:
        client.headers["Authorization"] = f"Bearer {site.token}"
        yield client


def through_nginx(site, *edits, upstreams=()):
    located = ("location / {", f"location {PREFIX} {{ proxy_bind {PROXY};")
    return running_nginx(site.port, [*upstreams, site.server.url], [located, *edits])


def client_at(address, url):
    return httpx.Client(base_url=url, transport=httpx.HTTPTransport(local_address=address), timeout=90)


def logged(site, response):
    """The record of a request, which is written just after its answer."""

    def find():
        records = map(json.loads, site.server.log().split("\n")[:-1])
        ours = (record for record in records if record.get("request") == response.headers["x-request-id"])
        return next((record for record in ours if record["message"] == "request"), None)

    return wait_until(find)


def metrics(client):
    families = text_string_to_metric_families(client.get("/metrics").raise_for_status().text)
    return {
        (sample.name, *sample.labels.values()): sample.value
        for family in families
        for sample in family.samples
    }


@needs_nginx
@pytest.mark.parametrize(
    "edits",
    [
        [],
        [(f"location {PREFIX} ", f"location {PREFIX}/ "), ("http://opscope;", "http://opscope/;")],
        [("proxy_set_header Host $http_host;", f"proxy_set_header Host {PROXY};")],
    ],
    ids=["as shipped", "stripping the prefix", "with another Host"],
)
def test_every_address_that_the_server_gives_out_has_the_prefix(site, edits):
    with through_nginx(site, *edits), client_of(site.url) as client:
        origin = site.url.removesuffix(PREFIX)
        client.headers.update(FROM_PAGE | {"Origin": origin})
        assert client.get("/models").headers["location"].startswith(f"{PREFIX}/sign-in?next=")
        signed_in = client.post("/api/page/session", json={"name": "ada", "password": PASSWORD})
        assert f"Path={PREFIX}" in signed_in.raise_for_status().headers["set-cookie"]
        address = stored(client, ("net.onnx", chain_bytes()))
        assert client.get(f"{origin}{address}/file").content == chain_bytes()
        for page in (origin + address.replace("/api/v1", ""), site.url, "/docs", "/models/absent"):
            links = re.findall(r'(?:src|href)="([^"]+)"', client.get(page, follow_redirects=True).text)
            assert links
            assert {client.get(origin + link).status_code for link in links} == {200}
        assert client.get("/openapi.json").json()["servers"] == [{"url": PREFIX}]
        assert client.get("/models/", follow_redirects=True).url == f"{site.url}/models"
        assert detail(client.get("/api/v1/absent"), 404)
        assert detail(client.get("/api/v1/models", headers={"Origin": "http://other.example"}), 403)


@needs_nginx
def test_push_passes_nginxs_usual_size_limit_and_a_replica_that_is_down(site, tmp_path):
    model = tmp_path / "net.onnx"
    model.write_bytes(chain_bytes(2, "x" * 2**21))
    command = [*COMMAND, "push", model, "--server", site.url]
    first_to_the_dead = ("hash $binary_remote_addr consistent;", "")
    with through_nginx(site, first_to_the_dead, upstreams=[f"http://127.0.0.1:{free_port()}"]):
        link = subprocess.check_output(command, env=environment(OPSCOPE_TOKEN=site.token), text=True)
        with client_of(site.url) as client:
            page = client.get(link.strip(), headers={"Authorization": f"Bearer {site.token}"})
    assert 'data-name="net.onnx"' in page.text


@needs_nginx
def test_forwarded_headers_count_only_from_a_trusted_proxy(site):
    claims = FROM_PAGE | {"X-Forwarded-For": "192.0.2.9", "X-Forwarded-Proto": "https"}

    def seen(address, url):
        with client_at(address, url) as client:
            answer = client.post(
                "/api/page/session", json={"name": "ada", "password": PASSWORD}, headers=claims
            )
        return logged(site, answer)["client"], "Secure" in answer.headers["set-cookie"]

    assert seen("127.0.0.1", site.server.url) == ("127.0.0.1", False)
    assert seen(PROXY, site.server.url) == ("192.0.2.9", True)
    with through_nginx(site):
        assert seen(VISITOR, site.url) == (VISITOR, False)


def test_by_default_no_proxy_is_trusted(tmp_path):
    with (
        server_process(tmp_path, "--workers", "1", "--no-auth", "--log-level", "info") as server,
        client_of(server.url) as client,
    ):
        client.get("/api/v1/models", headers={"X-Forwarded-For": "192.0.2.9"})
        assert re.search(
            r" info request method=GET route=/api/v1/models status=200 ms=\S+ client=127.0.0.1 ",
            wait_until(server.log),
        )


def test_one_person_on_loopback_sees_no_log(tmp_path):
    with server_process(tmp_path, "--workers", "1") as server, client_of(server.url) as client:
        client.get(stored(client, ("net.onnx", chain_bytes()))).raise_for_status()
        assert client.get("/absent").status_code == 404
        server.process.terminate()
        server.process.wait()
        assert server.log() == ""


def test_the_log_says_who_did_what_and_holds_no_secret(site, direct):
    uploaded = upload(direct, ("unreleased.onnx", chain_bytes()))
    model_id = uploaded.json()["id"]
    assert logged(site, uploaded)["model"] == model_id
    record = logged(site, direct.get(f"/api/v1/models/{model_id}/file"))
    expected = {"method": "GET", "route": "/api/v1/models/{model_id}/file", "status": 200, "account": "ada"}
    assert record.items() >= (expected | {"model": model_id, "level": "info"}).items()

    share = (
        direct.post(f"/api/page/models/{model_id}/shares", json={"days": 1}).json()["path"].replace("#", "/")
    )
    with client_of(site.server.url) as client:
        client.headers.update(FROM_PAGE)
        cookies = [client.get(share).headers["set-cookie"]]
        client.post("/api/page/session", json={"name": PASSWORD, "password": "ada"})  # in the wrong fields
        session = client.post("/api/page/session", json={"name": "ada", "password": PASSWORD})
        cookies.append(session.headers["set-cookie"])
        for path in (
            f"{share}/mistyped",
            f"/static/{site.token}",
            f"/models/{site.token}",
            f"/?t={site.token}",
        ):
            logged(site, client.get(path))
    secrets = [site.token, PASSWORD, share.rpartition("/")[2], *(re.search("=(.*?);", c)[1] for c in cookies)]
    for text in (site.server.log(), direct.get("/metrics").text):
        assert [secret for secret in [*secrets, "unreleased"] if secret in text] == []


def test_metrics_count_requests_by_route(site, direct):
    with client_of(site.server.url) as stranger:
        assert detail(stranger.get("/metrics"), 401)
    before = metrics(direct)
    address = stored(direct, ("net.onnx", chain_bytes()))
    direct.get(f"{address}/file")
    direct.get("/static/favicon.svg")
    direct.request("PURGE", "/absent")
    after = metrics(direct)
    grown = {key: value - before.get(key, 0) for key, value in after.items() if value != before.get(key, 0)}
    assert {key[1:] for key in grown if key[0] == "opscope_http_requests_total"} >= {
        ("POST", "/api/v1/models", "201"),
        ("GET", "/api/v1/models/{model_id}/file", "200"),
        ("GET", "/static", "200"),
        ("other", "other", "404"),
    }
    assert grown["opscope_http_request_duration_seconds_count", "POST", "/api/v1/models"] == 1
    assert grown["opscope_http_received_bytes_total",] == len(multipart(("net.onnx", chain_bytes())))
    assert after["opscope_worker_jobs", "waiting"] == 0
    assert after["opscope_http_requests_in_progress",] == 1


def test_probes_need_no_sign_in_and_readiness_follows_the_storage(site):
    with client_of(site.server.url) as client:
        client.headers["Host"] = "a-pods-name"
        for path in ("/healthz", "/readyz", f"{PREFIX}/readyz"):
            assert client.get(path).json() == {"status": "ok"}
        away = (site.data_dir / "originals").rename(site.data_dir / "away")
        try:
            assert detail(client.get("/readyz"), 503) == "The server cannot use its storage."
            assert client.get("/healthz").status_code == 200
        finally:
            away.rename(site.data_dir / "originals")
        assert client.get("/readyz").status_code == 200


def test_a_probe_that_hangs_fails_in_time_and_is_not_started_again(caplog):
    started, release = [], threading.Event()

    async def ask():
        readiness = Readiness({"database": lambda: started.append(1) or release.wait()}, seconds=0.1)
        assert await asyncio.gather(readiness.failing(), readiness.failing()) == [["database"]] * 2
        assert await readiness.failing() == ["database"]
        assert await asyncio.to_thread(wait_until, lambda: started) == [1]
        release.set()
        while await readiness.failing():
            pass

    asyncio.run(ask())
    assert (caplog.records[0].part, caplog.records[0].cause) == ("database", "no answer in 0.1 s")
