"""What a command leaves for the machine's other users to see."""

import os
import signal
import subprocess
import sys

import numpy as np
import psutil
import pytest
from onnx import helper, numpy_helper

from tests.support.accounts import new_account
from tests.support.server import COMMAND, client_of, environment, server_process, wait_until
from tests.support.uploads import stored

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux is tested")
SECRET = "hunter2hunter2"


@pytest.fixture(autouse=True)
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


def large_model():
    """More than a pipe holds."""
    weight = numpy_helper.from_array(np.zeros(2**20, np.float32), "w")
    graph = helper.make_graph([helper.make_node("Relu", ["w"], ["y"])], "net", [], [], [weight])
    return helper.make_model(graph).SerializeToString()


def open_to_others(folder):
    return [path.name for path in folder.rglob("*") if path.stat().st_mode & 0o077]


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    folder = tmp_path_factory.mktemp("library")
    folder.chmod(0o755)
    with server_process(folder, "--workers", "1") as server, client_of(server.url) as client:
        client.get(stored(client, ("net.onnx", large_model())) + "/summary").raise_for_status()
    return folder


def test_what_a_server_stores_is_private_and_becomes_so_again(library):
    assert any((library / "originals").iterdir())
    assert open_to_others(library) == []
    (library / "notes.txt").touch()
    for path in library.rglob("*"):
        path.chmod(0o755)
    new_account(library, "ada")
    assert open_to_others(library) == ["notes.txt"]


def test_a_restored_library_is_private(library, tmp_path):
    archive = subprocess.check_output([*COMMAND, "backup", "-", "--data-dir", library], env=environment())
    subprocess.run(
        [*COMMAND, "restore", "-", "--data-dir", tmp_path], input=archive, env=environment(), check=True
    )
    assert any((tmp_path / "originals").iterdir())
    assert open_to_others(tmp_path) == []


@pytest.mark.parametrize(("target", "number"), [("out.tar", signal.SIGTERM), ("-", signal.SIGHUP)])
def test_a_stopped_backup_leaves_nothing(library, tmp_path, target, number):
    # It stalls with its dumps on disk: a pipe that nobody reads is full, and the sync never returns.
    stalling = (
        "import signal, opscope.cli, opscope.pipeline.platform as platform;"
        "signal.signal(signal.SIGHUP, signal.SIG_DFL);"
        "platform.sync_file = lambda _: signal.pause(); opscope.cli.main()"
    )
    command = [sys.executable, "-c", stalling, "backup", target, "--data-dir", library]
    variables = environment(TMPDIR=str(tmp_path))
    with subprocess.Popen(command, cwd=tmp_path, env=variables, stdout=subprocess.PIPE) as process:
        wait_until(lambda: any(tmp_path.glob("*/users")))
        process.send_signal(number)
        assert process.wait() == 128 + number
    assert list(tmp_path.iterdir()) == []


def test_secrets_reach_neither_the_process_list_nor_a_worker(tmp_path):
    flags = ["--oidc-issuer", "https://sso.example", "--oidc-client-id", "opscope", "--workers", "1"]
    flags += ["--oidc-client-secret", f"{SECRET} 1", f"--oidc-client-secret={SECRET}"]
    names = ("AWS_SECRET_ACCESS_KEY", "PGPASSWORD", "OPSCOPE_OIDC_CLIENT_SECRET", "HF_TOKEN", "ANYTHING")
    with server_process(tmp_path, *flags, env=dict.fromkeys(names, SECRET)) as server:
        process = psutil.Process(server.process.pid)
        assert process.cmdline()[-3:] == [
            "--oidc-client-secret",
            "*" * 16,
            "--oidc-client-secret=" + "*" * 14,
        ]
        (worker,) = process.children()
        assert "PATH" in worker.environ()
        assert SECRET not in repr([worker.environ(), worker.cmdline()])


@pytest.mark.parametrize("guarded", [False, True])
def test_a_guarded_process_hides_its_environment_from_its_children(guarded):
    script = (
        "import ctypes, os, subprocess; from opscope.pipeline import platform;"
        "os.geteuid() or os.setuid(54321);"
        "ctypes.CDLL(None).prctl(4, 1, 0, 0, 0);"  # as a process is that started as that user
        f"{guarded} and platform.guard_memory();"
        "subprocess.run(['cat', f'/proc/{os.getpid()}/environ'], cwd='/')"
    )
    seen = subprocess.check_output([sys.executable, "-c", script], env=environment(PGPASSWORD=SECRET))
    assert (SECRET.encode() in seen) is not guarded
