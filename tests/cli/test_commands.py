import json
import re
import socket
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

import opscope
from opscope.cli import listen
from opscope.cli.options import settings_from
from opscope.settings import ServeSettings, variable
from tests.support.server import COMMAND, environment
from tests.support.uploads import chain_bytes


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ServeSettings.model_fields:
        monkeypatch.delenv(variable(name), raising=False)
    monkeypatch.setenv("OPSCOPE_DATA_DIR", str(tmp_path / "data"))
    Path("net.onnx").write_bytes(chain_bytes(3))
    Path("empty.onnx").touch()


def test_help_imports_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "opscope", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "export" in result.stdout
    assert "click" in imported
    assert not imported & {"onnx", "fastapi", "sqlalchemy", "numpy"}


def test_version(run):
    assert run("--version") == (0, f"opscope {version('opscope')}\n", "")


def test_export_writes_the_graph_json(run):
    status, output, errors = run("export", "net.onnx", "--to", "json")
    assert (status, json.loads(output), errors) == (0, opscope.load("net.onnx").to_dict(), "")
    assert run("export", "--to", "JSON", "-o", "out.json", "net.onnx") == (0, "", "")
    assert Path("out.json").read_text() == output


def test_a_failed_export_overwrites_nothing(run):
    for source in ("empty.onnx", "net.onnx"):
        assert run("export", source, "--to", "json", "-o", "net.onnx")[0] == 2
    assert Path("net.onnx").read_bytes() == chain_bytes(3)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("export empty.onnx --to json", "empty.onnx: .*empty"),
        ("export absent.onnx --to json", "absent.onnx: no such file"),
        ("export net.onnx --to json --max-operators 2", "net.onnx: .*max_operators"),
        ("export net.onnx --to json -o absent/out.json", "absent/out.json: cannot be written"),
        ("export net.onnx --to doc", "--to.*json"),
        ("export net.onnx", "--to.*json"),
        ("absent.onnx", "absent.onnx: no such file"),
        ("--no-browser net.onnx absent.onnx", "absent.onnx: no such file"),
        ("serve --port many", "--port cannot be 'many'"),
        ("serve --max-file-bytes 0", "--max-file-bytes cannot be '0'"),
        ("serve --colour", "--colour"),
    ],
)
def test_a_failure_is_one_line_and_status_2(run, arguments, message):
    status, output, errors = run(*arguments.split())
    assert (status, output) == (2, "")
    assert re.fullmatch(f"opscope: .*{message}.*\n", errors)
    assert not Path("data").exists()


def test_a_busy_port_or_unusable_data_folder_is_one_line():
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = busy.getsockname()[1]
        for asked, data_dir, message in [
            (port, "data", f"port {port} is in use"),
            (0, "net.onnx", "cannot be the data folder"),
        ]:
            command = [*COMMAND, "serve", "--no-browser", "--port", str(asked), "--data-dir", data_dir]
            result = subprocess.run(command, capture_output=True, text=True, env=environment(), timeout=120)
            assert result.returncode == 2
            assert re.fullmatch(f"opscope: .*{message}.*\n", result.stderr)


def test_a_busy_default_port_gives_way_to_a_later_one():
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = busy.getsockname()[1]
        with_that_default = ServeSettings.model_construct(set(), port=port)
        with listen.on("127.0.0.1", with_that_default) as listener:
            assert listener.getsockname()[1] > port


def test_no_auth_allows_any_address(monkeypatch):
    monkeypatch.setenv("OPSCOPE_AUTH", "false")
    assert listen.address_of(settings_from(ServeSettings, {"host": "0.0.0.0"})) == "0.0.0.0"
