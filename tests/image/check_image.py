"""Builds the real Dockerfile and uses the image. `make test-image` runs this; `make test` does not."""

import json
import os
import re
import socket
import subprocess
import time
from contextlib import suppress

import httpx
import pytest

from tests.image.engines import ROOT, Buildah, Docker
from tests.support.server import wait_until

MODEL = (ROOT / "static/examples/transformer.onnx").read_bytes()
EXAMPLES = "/opt/opscope/lib/python*/site-packages/opscope/static/examples"
ADMINISTRATOR = {"name": "ada", "password": "a long enough password"}


@pytest.fixture
def engine(tmp_path):
    engine = Docker() if os.environ.get("ENGINE") == "docker" else Buildah(tmp_path)
    try:
        engine.build()
        yield engine
    finally:
        engine.close()


def start(engine):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    engine.start(port)
    client = httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=60, trust_env=False)
    client.headers["X-Requested-With"] = "opscope"
    for _ in range(240):
        with suppress(httpx.TransportError):
            client.get("/healthz").raise_for_status()
            return client
        time.sleep(0.25)
    pytest.fail(f"the server did not start: {engine.log()}")


@pytest.mark.timeout(3600)
def test_a_plain_run_is_a_team_server_whose_data_outlives_its_container(engine):
    client = start(engine)
    assert engine.execute("id", "-u") != "0"
    assert engine.execute("sh", "-c", "command -v node npm || echo none") == "none"
    assert "/data" in engine.config["Volumes"]
    _, *health_check = engine.config["Healthcheck"]["Test"]
    engine.execute(*health_check)
    with pytest.raises(subprocess.CalledProcessError):
        engine.execute("sh", "-c", "touch /opt/opscope/written")
    engine.execute("python", "-c", "import boto3, psycopg")
    assert "SIL OPEN FONT LICENSE" in client.get("/static/build/licenses.txt").text

    assert client.get("/api/v1/models").status_code == 401
    key = wait_until(lambda: re.search(r"http://127\.0\.0\.1:\d+/setup#(\S+)", engine.log()))[1]
    assert 'data-page="setup"' in client.get("/setup").text
    client.post("/api/page/setup", json=ADMINISTRATOR | {"token": key}).raise_for_status()
    script = re.search(r'<script[^>]* src="([^"]+)"', client.get("/").text)[1]
    assert "javascript" in client.get(script).raise_for_status().headers["content-type"]
    upload = client.post("/api/v1/models", files={"file": ("transformer.onnx", MODEL)})
    model = upload.raise_for_status().json()["id"]
    token = engine.execute("opscope", "token", "create", "ada")
    assert httpx.get(
        client.base_url.join("/metrics"), headers={"Authorization": f"Bearer {token}"}, trust_env=False
    ).is_success
    engine.execute("sh", "-c", f"opscope export {EXAMPLES}/transformer.onnx --to png -o /tmp/figure.png")
    engine.execute("sh", "-c", "opscope backup - | opscope restore - --data-dir /tmp/restored")
    assert engine.execute("sh", "-c", "cat /tmp/restored/originals/* | wc -c") == str(len(MODEL))
    assert client.get("/readyz").status_code == 200
    records = [json.loads(line) for line in engine.log().splitlines() if line.startswith("{")]
    assert ("/api/v1/models", 201, "ada") in {
        (r.get("route"), r.get("status"), r.get("account")) for r in records
    }
    assert engine.stop() == 0

    client = start(engine)
    assert "/setup#" not in engine.log()
    assert client.get("/api/v1/models").status_code == 401
    client.post("/api/page/session", json=ADMINISTRATOR).raise_for_status()
    assert [item["id"] for item in client.get("/api/v1/models").json()["items"]] == [model]
    assert client.get(f"/api/v1/models/{model}/file").content == MODEL
    assert client.get(f"/api/v1/models/{model}/graph").json()["format"] == "onnx"
    assert engine.stop() == 0
