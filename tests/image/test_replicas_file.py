"""Runs what compose.replicas.yaml describes as processes, with only addresses and folders changed."""

import contextlib
import os
import shutil
import subprocess
from pathlib import Path

import httpx
import psycopg

from tests.access.team import FROM_PAGE, PASSWORD, ok, setup_link
from tests.image.compose_files import compose
from tests.support.backends import S3, postgresql, s3_server
from tests.support.nginx import free_port, needs_nginx, running_nginx
from tests.support.server import COMMAND, client_of, environment, server_process, wait_until
from tests.support.uploads import chain_bytes

SERVICES = compose("compose.replicas.yaml")["services"]
PROXY = "127.0.0.10"


@contextlib.contextmanager
def database():
    """As the image sets itself up: a database named like the user, behind a password. Yields the port."""
    given = SERVICES["database"]["environment"]
    with postgresql() as server:
        with psycopg.connect(server.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {given['POSTGRES_USER']}")
            connection.execute(f"ALTER ROLE {given['POSTGRES_USER']} PASSWORD '{given['POSTGRES_PASSWORD']}'")
            (rules,) = connection.execute("SHOW hba_file").fetchone()
            Path(rules).write_text("host all all all scram-sha-256\n")
            connection.execute("SELECT pg_reload_conf()")
        yield server.port


@contextlib.contextmanager
def storage(folder):
    """SeaweedFS with the file's own command, keys and health check. Without it, moto's server."""
    if not shutil.which("weed"):
        with s3_server() as server:
            yield server
        return
    service, port = SERVICES["storage"], free_port()
    server = S3(f"http://127.0.0.1:{port}")
    words = [word.replace("0.0.0.0", "127.0.0.1").replace("/data", ".") for word in service["command"]]
    parts = [f"{part}.port{kind}" for part in ("master", "volume", "filer") for kind in ("", ".grpc")]
    words += [f"-s3.port={port}", *(f"-{part}={free_port()}" for part in (*parts, "s3.port.grpc"))]
    health = service["healthcheck"]["test"][-1].replace(":8333", f":{port}")

    def healthy():
        assert process.poll() is None
        with contextlib.suppress(httpx.TransportError):
            return httpx.get(health, trust_env=False).is_success

    with subprocess.Popen(["weed", *words], cwd=folder, env=os.environ | service["environment"]) as process:
        try:
            wait_until(healthy)
            yield server
            assert httpx.get(f"{server.endpoint}/opscope", trust_env=False).status_code == 403
        finally:
            process.kill()


@needs_nginx
def test_a_model_outlives_the_replica_that_took_it(tmp_path):
    port = free_port()
    with contextlib.ExitStack() as stack:
        database_port, s3 = stack.enter_context(database()), stack.enter_context(storage(tmp_path))
        moved = {
            "@database/": f"@127.0.0.1:{database_port}/",
            "http://storage:8333": s3.endpoint,
            "localhost:8000": f"localhost:{port}",
            SERVICES["proxy"]["networks"]["default"]["ipv4_address"]: PROXY,
        }
        replicas = []
        for name in ("replica-1", "replica-2"):
            given = SERVICES[name]["environment"]
            for old, new in moved.items():
                given = {key: value.replace(old, new) for key, value in given.items()}
            flags = ["--auth", "--workers", "1"]  # in a container, its address turns sign-in on
            replicas.append(
                stack.enter_context(server_process(tmp_path / name, *flags, env=s3.variables() | given))
            )
        bound = ("location / {", f"location / {{ proxy_bind {PROXY};")
        stack.enter_context(running_nginx(port, [replica.url for replica in replicas], [bound]))

        url, _, key = setup_link(replicas[0]).partition("/setup#")
        client = stack.enter_context(client_of(url))
        client.headers.update(FROM_PAGE | {"Origin": url})
        ok(client.post("/api/page/setup", json={"name": "ada", "password": PASSWORD, "token": key}), 201)
        token = ok(client.post("/api/page/tokens", json={"label": "CI"}), 201)["secret"]
        (tmp_path / "net.onnx").write_bytes(chain_bytes())
        push = [*COMMAND, "push", tmp_path / "net.onnx", "--server", url]
        link = subprocess.check_output(push, env=environment(OPSCOPE_TOKEN=token), text=True).strip()

        upload = '"route": "/api/v1/models", "status": 201'
        (taker,) = wait_until(lambda: [replica for replica in replicas if upload in replica.log()])
        assert PROXY not in taker.log()
        taker.process.kill()
        taker.process.wait()
        model = link.replace("/models/", "/api/v1/models/")
        assert client.get(f"{model}/file").content == chain_bytes()
        assert ok(client.get(f"{model}/graph"))["totals"]["ops"] == 2
        ok(client.get("/readyz"))
