"""Real PostgreSQL and S3 servers on loopback, and the settings that lead a library to them."""

import contextlib
import glob
import os
import secrets
import shutil
import signal
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import boto3
import httpx
import psycopg
import pytest

from tests.support.nginx import free_port
from tests.support.server import wait_until

_KEYS = {"AWS_ACCESS_KEY_ID": "tests", "AWS_SECRET_ACCESS_KEY": "only-for-tests"}


@dataclass
class PostgreSQL:
    port: int

    def url(self, database="postgres"):
        return f"postgresql://opscope@127.0.0.1:{self.port}/{database}"

    def new_database(self, options=""):
        """The URL of an empty one."""
        name = f"library_{secrets.token_hex(4)}"
        with psycopg.connect(self.url(), autocommit=True) as connection:
            # A language's order, as real databases have, where this version can make one without the system.
            order = "LOCALE_PROVIDER icu ICU_LOCALE 'en'" if connection.info.server_version >= 150000 else ""
            connection.execute(f"CREATE DATABASE {name} TEMPLATE template0 {options or order}")
        return self.url(name)

    def end_connections(self, url):
        """As a restart would."""
        with psycopg.connect(url) as connection:
            connection.execute(
                "SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity"
                " WHERE datname = current_database() AND pid <> pg_backend_pid()"
            )


@dataclass
class S3:
    endpoint: str

    def variables(self):
        """All that boto3 looks for, so that it reads no profile and asks no other host."""
        return _KEYS | {
            "AWS_ENDPOINT_URL": self.endpoint,
            "AWS_ENDPOINT_URL_S3": self.endpoint,
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
            "no_proxy": "127.0.0.1",
        }

    def client(self):
        keys = {name.lower(): value for name, value in _KEYS.items()}
        config = boto3.session.Config(proxies={})
        return boto3.Session(**keys).client("s3", "us-east-1", endpoint_url=self.endpoint, config=config)


def hosted_variables(database_server, storage_server):
    """For the replicas of one new, empty library."""
    return storage_server.variables() | {
        "OPSCOPE_DATABASE_URL": database_server.new_database(),
        "OPSCOPE_STORAGE_URL": f"s3://opscope/{secrets.token_hex(4)}",
    }


@contextlib.contextmanager
def postgresql():
    """Yields a `PostgreSQL`, or skips the test where none is installed."""
    initdb = shutil.which("initdb") or max(glob.glob("/usr/lib/postgresql/*/bin/initdb"), default=None)  # noqa: PTH207
    if not initdb:
        pytest.skip("PostgreSQL is not installed; `make servers` installs it")
    user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
    server = PostgreSQL(free_port())
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)
        options = ["--username=opscope", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync"]
        subprocess.run(
            [initdb, *options, folder], check=True, stdout=subprocess.DEVNULL, user=user, cwd=folder
        )
        settings = [
            "listen_addresses=127.0.0.1",
            f"port={server.port}",
            "unix_socket_directories=",
            "fsync=off",
        ]
        command = [Path(initdb).with_name("postgres"), "-D", folder, *(f"--{one}" for one in settings)]
        with _running(command, lambda: psycopg.connect(server.url()).close(), signal.SIGINT, user, folder):
            yield server


@contextlib.contextmanager
def s3_server():
    """Yields an `S3`: SeaweedFS if `weed` is on the PATH, and otherwise moto's."""
    port = free_port()
    server = S3(f"http://127.0.0.1:{port}")
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "moto.server", "--host", "127.0.0.1", "--port", str(port)]
        if weed := shutil.which("weed"):
            parts = [f"{part}.port{kind}" for part in ("master", "volume", "filer") for kind in ("", ".grpc")]
            command = [weed, "server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-volume.max=64"]
            command += ["-master.telemetry=false", "-master.volumeSizeLimitMB=256"]
            command += ["-s3", f"-s3.port={port}", "-s3.port.iceberg=0"]
            command += [f"-{part}={free_port()}" for part in (*parts, "s3.port.grpc")]

        def takes_files():
            httpx.get(server.endpoint, trust_env=False)
            client = server.client()
            if not client.list_buckets()["Buckets"]:
                client.create_bucket(Bucket="opscope")
            client.put_object(Bucket="opscope", Key="ready", Body=b"yes")

        with _running(command, takes_files, signal.SIGKILL, None, folder):
            yield server


@contextlib.contextmanager
def _running(command, probe, stop, user, folder):
    def answers():
        assert process.poll() is None, os.pread(log.fileno(), 10_000, 0).decode()
        with contextlib.suppress(Exception):
            probe()
            return True
        return False

    with (
        tempfile.TemporaryFile() as log,
        subprocess.Popen(
            command, stdout=log, stderr=log, user=user, cwd=folder, env=os.environ | _KEYS
        ) as process,
    ):
        try:
            wait_until(answers)
            yield
        finally:
            process.send_signal(stop)
