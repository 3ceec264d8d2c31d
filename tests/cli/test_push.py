import contextlib
import gzip
import http.server
import io
import itertools
import os
import re
import sys
import threading
import zipfile
from pathlib import Path
from types import SimpleNamespace

import click
import httpx
import pytest

from opscope.cli import push_body, push_parts
from opscope.cli.progress import ByteBar
from tests.support.accounts import new_account
from tests.support.nginx import free_port
from tests.support.resumable import layers
from tests.support.server import client_of, server_process
from tests.support.uploads import chain_bytes, with_external_weights


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    data_dir = tmp_path_factory.mktemp("data")
    token = new_account(data_dir, "ci")
    with (
        server_process(data_dir, "--auth", "--workers", "1", "--max-file-bytes", "5MB") as server,
        client_of(server.url) as client,
    ):
        client.headers["Authorization"] = f"Bearer {token}"
        client.post("/api/v1/projects", json={"name": "Vision & speech"}).raise_for_status()
        yield SimpleNamespace(url=server.url, client=client, token=token, data_dir=data_dir)


@pytest.fixture(autouse=True)
def folder(team, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OPSCOPE_SERVER", team.url)
    monkeypatch.setenv("OPSCOPE_TOKEN", f"{team.token}\n")
    monkeypatch.delenv("OPSCOPE_PROJECT", raising=False)
    Path("net.onnx").write_bytes(chain_bytes())


@pytest.fixture
def push(run, team):
    """Gives the stored model, its original, and what was written to standard error."""

    def push(*arguments):
        status, output, errors = run("push", *arguments)
        assert status == 0, errors
        address = "/api/v1" + re.fullmatch(f"{team.url}(/models/\\w+)\n", output)[1]
        return team.client.get(address).json(), team.client.get(f"{address}/file").content, errors

    return push


def members(archive):
    with zipfile.ZipFile(io.BytesIO(archive)) as opened:
        return {name: opened.read(name) for name in opened.namelist()}


def test_a_model_arrives_with_its_labels_and_again_as_the_next_version(push):
    labels = [
        "--project",
        "Vision & speech",
        "--name",
        "nét #1",
        "--tag",
        "a+b",
        "--tag",
        "ci",
        "--description",
        "x\ny",
    ]
    first, original, errors = push("net.onnx", *labels)
    assert original == chain_bytes()
    assert (first["project_name"], first["name"], first["tags"], first["description"]) == (
        "Vision & speech", "nét #1", ["a+b", "ci"], "x\ny",
    )  # fmt: skip
    assert re.fullmatch(r"Sending net.onnx to \S+\n(\[.*\n)*\[#{24}\] 100% +4.2 KB of 4.2 KB\n", errors)
    assert push("net.onnx", *labels)[0]["previous"] == first["id"]


def test_a_name_cannot_break_out_of_its_header(push):
    name = 'a";\r\nX: é\\'
    Path("net.onnx").rename(name)
    assert push(name)[0]["name"] == 'a";%0D%0AX: é%5C'


def test_a_folder_goes_without_hidden_files_or_links_that_leave_it(push, monkeypatch):
    files = with_external_weights(Path("export"), "weights/all.bin")
    Path("export/.git").mkdir()
    for private in ("export/.git/config", "export/.env", "private.txt"):
        Path(private).write_text("private")
    Path("export/notes.txt").symlink_to("../private.txt")
    Path("export/up").symlink_to("..")
    monkeypatch.chdir("export")
    model, original, errors = push(".")
    assert model["name"] == "export"
    assert members(original) == {f"export/{name}": content for name, content in files.items()}
    assert re.findall(r"Left out.*/(.*)", errors) == ["up", "notes.txt"]


@pytest.mark.parametrize(("weights", "more"), [("net.onnx.data", []), ("w/all.bin", ["export/w"])])
def test_weights_beside_a_model_go_with_it(push, weights, more):
    files = with_external_weights(Path("export"), weights)
    model, original, _ = push("export/net.onnx", *more)
    assert (model["name"], members(original)) == ("net.onnx", files)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("absent.onnx", "absent.onnx: no such file"),
        ("empty", "empty: the folder holds no file"),
        ("pipe", "pipe: it is neither a file nor a folder"),
        ("empty.onnx", "empty.onnx: .*empty"),
        ("large.onnx", "larger than 5,000,000 bytes.*max_file_bytes"),
        ("net.onnx --project absent", "there is no project 'absent'"),
        (f"net.onnx --tag {'x' * 65}", "--tag: .* at most 64"),
        ("net.onnx --token wrong", "the token was refused"),
        ("net.onnx --token=", "put an API token in OPSCOPE_TOKEN"),
        ("net.onnx --token é", "no token has"),
        ("net.onnx --server models.example", "--server is not valid"),
        ("net.onnx --server {url}/wrong", "check the URL and its path prefix"),
        ("net.onnx --server http://127.0.0.1:{closed}", "cannot be reached: Connection refused"),
    ],
)
def test_a_failure_ends_in_one_line_and_stores_nothing(run, team, arguments, message):
    Path("empty").mkdir()
    os.mkfifo("pipe")
    Path("empty.onnx").touch()
    with Path("large.onnx").open("wb") as large:
        large.truncate(2**30)
    before = team.client.get("/api/v1/models").json()["total"]
    status, output, errors = run("push", *arguments.format(url=team.url, closed=free_port()).split())
    assert (status, output) == (2, "")
    assert re.fullmatch(f"(Sending .*\n(\\[.*\n)*)?opscope: .*{message}.*\n", errors)
    assert "GB of" not in errors  # a refusal ends the sending
    assert team.token not in errors
    assert team.client.get("/api/v1/models").json()["total"] == before


def test_a_viewer_is_refused_before_anything_is_sent(run, team):
    token = new_account(team.data_dir, "reader")
    project = team.client.post("/api/v1/projects", json={"name": "Read only"}).json()["id"]
    team.client.put(f"/api/page/projects/{project}/members", json={"name": "reader", "role": "viewer"})
    for given in (project, "read ONLY"):
        status, _, errors = run("push", "net.onnx", "--project", given, "--token", token)
        assert status == 2
        assert re.fullmatch("opscope: .*is a viewer of .*needs an editor\n", errors)


@contextlib.contextmanager
def answering_uploads_with(status):
    """A server that passes the first check. With no status, it hangs up."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.wfile.write(b'HTTP/1.0 200 OK\r\n\r\n{"items": []}')

        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            if status:
                self.wfile.write(
                    f"HTTP/1.0 {status}\r\nLocation: /moved/api/v1/models\r\n\r\n<html>".encode()
                )

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@pytest.mark.parametrize(
    ("status", "message"),
    [
        ("413 Too Large", "client_max_body_size"),
        ("504 Gateway Timeout", "504 Gateway Timeout. The model may have been stored"),
        ("307 Moved", "redirects to /moved;"),
        ("201 Created", "another server answered 201"),
        (None, "broke off.*may have been stored"),
    ],
)
def test_a_proxys_answer_is_explained(run, status, message):
    with answering_uploads_with(status) as url:
        ended, output, errors = run("push", "net.onnx", "--server", url)
    assert (ended, output) == (2, "")
    assert re.search(message, errors)


@pytest.mark.parametrize("length", [1, 9])
def test_a_file_that_changes_while_it_is_sent_is_never_completed(length):
    (part,) = push_body.parts_of([Path("net.onnx")])
    stream = push_body.Stream(part, lambda _: Path("net.onnx").write_bytes(chain_bytes(length)))
    assert len(stream.read(part.size)) == part.size
    with pytest.raises(click.ClickException, match="changed while it was being sent"):
        stream.read(1)


def test_on_a_terminal_the_bar_redraws_one_line(capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setattr("opscope.cli.progress._TERMINAL_SECONDS", 0)
    with contextlib.closing(ByteBar(2 * 10**9)) as bar:
        bar.advance(5 * 10**8)
        bar.advance(15 * 10**8)
    assert capsys.readouterr().err == (
        "\r[######------------------]  25% 500.0 MB of 2.0 GB"
        "\r[########################] 100%   2.0 GB of 2.0 GB\n"
    )


@pytest.fixture
def large(monkeypatch):
    """A model that goes in several requests, between which nobody waits."""
    monkeypatch.setattr(push_parts, "_REQUEST_BYTES", 2**20)
    monkeypatch.setattr(push_parts, "_PAUSES", (0, 0))
    Path("large.onnx").write_bytes(data := layers().SerializeToString())
    return data


def break_requests(monkeypatch, is_broken):
    """Gives the offsets of the parts that got through. `is_broken` takes how many have been tried."""
    offsets, tries, send = [], itertools.count(), push_parts._patch

    def unreliable(remote, route, offset, *rest):
        if is_broken(next(tries)):
            raise httpx.ConnectError("Connection refused")
        offsets.append(offset >> 20)
        return send(remote, route, offset, *rest)

    monkeypatch.setattr(push_parts, "_patch", unreliable)
    return offsets


def test_a_broken_transfer_goes_on_by_itself(push, large, monkeypatch):
    offsets = break_requests(monkeypatch, lambda tried: tried % 2)
    model, original, _ = push("large.onnx", "--tag", "ci")
    assert (model["name"], model["tags"], original, offsets) == ("large.onnx", ["ci"], large, [0, 1, 2, 3])


@pytest.mark.parametrize(("is_rewritten", "expected"), [(False, [0, 1, 2, 3]), (True, [0, 1, 0, 1, 2, 3])])
def test_the_same_command_goes_on_unless_the_file_has_changed(
    run, push, large, monkeypatch, is_rewritten, expected
):
    offsets = break_requests(monkeypatch, lambda tried: 2 <= tried < 5)
    status, _, errors = run("push", "large.onnx")
    assert (status, "Run the same command again" in errors) == (2, True)
    if is_rewritten:
        before, large = Path("large.onnx").stat(), layers(seed=1).SerializeToString()
        Path("large.onnx").write_bytes(large)
        os.utime("large.onnx", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert (push("large.onnx")[1], offsets) == (large, expected)


def test_a_server_without_parts_gets_the_model_at_once(push, large, monkeypatch):
    monkeypatch.setattr(push_parts, "_UPLOADS", "/api/v1/absent")
    assert push("large.onnx")[1] == large


def test_the_graph_alone_can_be_pushed(push, run):
    Path("larger.onnx").write_bytes(layers().SerializeToString())
    model, _, errors = push("larger.onnx", "--graph-only")
    assert (model["name"], model["weights"], model["ops"]) == ("larger.onnx", "withheld", 12)
    assert re.search(r"The graph takes 1\d,\d{3} of the model's 3,\d{3},\d{3} bytes", errors)
    Path("net.onnx.gz").write_bytes(gzip.compress(layers(1).SerializeToString()))
    status, _, errors = run("push", "net.onnx.gz", "--graph-only")
    assert (status, "cannot be sent without its weights" in errors) == (2, True)
