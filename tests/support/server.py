"""Starts a real `opscope serve` on a free loopback port."""

import contextlib
import os
import re
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import dataclass
from typing import IO

import httpx

COMMAND = [sys.executable, "-m", "opscope"]
PATIENCE_SECONDS = 90  # generous, because it only matters when something is wrong


@dataclass
class Server:
    process: subprocess.Popen
    url: str  # without a closing slash
    errors: IO[bytes]

    def log(self):
        """What it has written to standard error."""
        return os.pread(self.errors.fileno(), os.fstat(self.errors.fileno()).st_size, 0).decode()


def environment(**variables):
    """This process's, without any settings of the person who runs the tests.

    It reaches no hub, unless a test has turned that on for its own.
    """
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("OPSCOPE_")}
    return {"HF_HUB_OFFLINE": "1"} | inherited | variables


@contextlib.contextmanager
def server_process(data_dir, *args, env=None, cwd=None):
    """Yields a `Server`, and stops it afterwards if it still runs. `env` adds variables."""
    command = [*COMMAND, "serve", "--no-browser", "--port", "0", "--data-dir", data_dir, *args]
    with (
        tempfile.TemporaryFile() as errors,
        subprocess.Popen(
            [str(word) for word in command],
            stdout=subprocess.PIPE,
            stderr=errors,
            text=True,
            env=environment(**(env or {})),
            cwd=cwd,
        ) as process,
    ):
        server = Server(process, "", errors)
        try:
            with _killed_if_slow(process):
                announced = re.search(r"(http://\S+)/", process.stdout.readline())
            assert announced, f"the server did not start: {server.log()}"
            server.url = announced[1]
            yield server
        finally:
            process.terminate()
            with _killed_if_slow(process):
                process.wait()
            print(server.log(), end="", file=sys.stderr)


@contextlib.contextmanager
def running_server(data_dir, *args, env=None):
    """Yields the URL, such as `http://127.0.0.1:41234`."""
    with server_process(data_dir, *args, env=env) as server:
        yield server.url


def client_of(url):
    return httpx.Client(base_url=url, timeout=PATIENCE_SECONDS, trust_env=False)


def wait_until(condition):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return value


@contextlib.contextmanager
def _killed_if_slow(process):
    timer = threading.Timer(PATIENCE_SECONDS, process.kill)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
