"""Installs from the files that git would give, as `pip install git+…` does, and uses the result."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.server import COMMAND, client_of, environment, server_process
from tests.support.uploads import chain_bytes, stored

ROOT = Path(__file__).parents[2]


def copy_sources(target):
    command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(command, cwd=ROOT, text=True).split("\0"):
        if (ROOT / name).is_file():
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, target / name)


@pytest.mark.timeout(400)
@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="not a git checkout")
def test_an_installed_copy_serves_its_own_frontend_without_node(tmp_path):
    sources, site = tmp_path / "sources", tmp_path / "site"
    copy_sources(sources)
    options = ["--quiet", "--no-deps", "--no-build-isolation", "--target", site]
    subprocess.run([sys.executable, "-m", "pip", "install", *options, sources], check=True)
    shutil.rmtree(sources)

    variables = {"PYTHONPATH": str(site), "PATH": ""}
    where = [sys.executable, "-c", "from opscope.web.assets import STATIC; print(STATIC)"]
    static = subprocess.check_output(where, env=environment(**variables), cwd=tmp_path, text=True)
    assert Path(static.strip()) == site / "opscope" / "static"
    assert (site / "opscope" / "py.typed").is_file()
    notices = (site / "opscope" / "static" / "build" / "licenses.txt").read_text(encoding="utf-8")
    bundled = json.loads((ROOT / "frontend" / "package.json").read_text())["dependencies"]
    assert set(re.findall(r"^-+\n\n(\S+) \d", notices, re.MULTILINE)) > set(bundled)
    assert "SIL OPEN FONT LICENSE" in notices
    subprocess.run(
        [*COMMAND, "copy-examples", "copies"], env=environment(**variables), cwd=tmp_path, check=True
    )
    for to, start in (("png", b"\x89PNG"), ("html", b"<!doctype html>")):
        export = [*COMMAND, "export", "copies/u-net.md", "--to", to]
        assert subprocess.check_output(export, env=environment(**variables), cwd=tmp_path).startswith(start)
    with (
        server_process(tmp_path / "data", "--workers", "1", env=variables, cwd=tmp_path) as server,
        client_of(server.url) as client,
    ):
        address = stored(client, ("net.onnx", chain_bytes()))
        for page in ("/", address.removeprefix("/api/v1")):
            links = re.findall(r'(?:src|href)="([^"]+)"', client.get(page).raise_for_status().text)
            assert any(link.endswith(".js") for link in links)
            assert {client.get(link).status_code for link in links} == {200}
        for example in client.get("/api/page/start").json()["examples"]:
            assert client.get(f"/api/page/models/{example['id']}/overview").json()["ops"]
