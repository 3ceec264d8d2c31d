"""A real nginx on loopback, with the configuration that docker/ ships."""

import contextlib
import os
import re
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.support.server import wait_until

SHIPPED = Path(__file__).parents[2] / "docker" / "nginx.conf"
NGINX = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
needs_nginx = pytest.mark.skipif(not NGINX, reason="nginx is not installed")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextlib.contextmanager
def running_nginx(port, upstream_urls, edits=()):
    """Only the addresses differ from the shipped file, and each of `edits`, a pair of old and new text."""
    servers = "".join(f"server {url.removeprefix('http://')};" for url in upstream_urls)
    site = re.sub(r"(server replica-\d:8000;\s*)+", servers, SHIPPED.read_text())
    for old, new in [("listen 8000;", f"listen 127.0.0.1:{port};"), *edits]:
        assert old in site
        site = site.replace(old, new)
    with tempfile.TemporaryDirectory() as folder:
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        spools = "".join(f"{kind}_temp_path {folder}/{kind};" for kind in kinds)
        user = "user root;" if os.geteuid() == 0 else ""  # or its workers could not enter the folder
        config = Path(folder, "nginx.conf")
        config.write_text(
            f"daemon off; {user} pid {folder}/pid; events {{}} http {{ access_log off; {spools}\n{site} }}"
        )
        with subprocess.Popen([NGINX, "-e", "stderr", "-c", config]) as process:
            try:
                # It writes the file once it has its port.
                wait_until(lambda: Path(folder, "pid").exists() or process.poll() is not None)
                assert process.poll() is None, "nginx did not start"
                yield
            finally:
                process.terminate()
