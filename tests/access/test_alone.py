"""Whom a server without sign-in answers."""

import asyncio
import contextlib
import os
import socket
import sys
from types import SimpleNamespace
from urllib.parse import urlsplit

import httpx2
import pytest
from starlette.responses import Response

from opscope.pipeline import platform
from opscope.web.middleware import single_user
from tests.access.team import ok
from tests.support.accounts import new_account
from tests.support.server import client_of, running_server, wait_until
from tests.support.uploads import detail

MODELS = "/api/v1/models"
STRANGER = 54321
as_root = pytest.mark.skipif(
    sys.platform != "linux" or os.geteuid() != 0, reason="only root on Linux can act as another user"
)


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    flags = ("--workers", "1", "--allowed-hosts", "models.example")
    with running_server(tmp_path_factory.mktemp("alone"), *flags) as url:
        yield url


def socket_of(user, family=socket.AF_INET):
    os.seteuid(user)
    try:
        return socket.socket(family)
    finally:
        os.seteuid(0)


def raw_answer(connection, url, version="1.1"):
    with connection:
        connection.connect(("127.0.0.1", urlsplit(url).port))
        connection.sendall(
            f"GET {MODELS} HTTP/{version}\r\nHost: localhost\r\nConnection: close\r\n\r\n".encode()
        )
        return b"".join(iter(lambda: connection.recv(4096), b"")).decode()


@pytest.mark.parametrize(
    "headers",
    [
        {"X-Forwarded-For": "192.0.2.1"},
        {"X-Forwarded-Proto": "https"},
        {"X-Real-IP": "192.0.2.1"},
        {"Forwarded": "for=192.0.2.1"},
        {"Via": "1.1 proxy"},
        {"Host": "192.0.2.2:8080"},
        {"Host": "models.example"},
    ],
)
def test_a_proxy_is_refused(url, headers):
    with client_of(url) as client:
        ok(client.get(MODELS))
        assert "--no-auth" in detail(client.get(MODELS, headers=headers), 403)


@pytest.mark.parametrize(
    "host", ["LOCALHOST.:9", "a.localhost", "[::1]:9", "[::ffff:127.0.0.1]", "127.0.1.1", "0.0.0.0:9", "[::]"]
)
def test_a_tunnel_may_end_at_any_loopback_address(url, host):
    with client_of(url) as client:
        ok(client.get(MODELS, headers={"Host": host}))


def test_accounts_are_looked_for_once_a_second(monkeypatch):
    library = SimpleNamespace(now=0, reads=0, has_accounts=False)

    async def read(_work):
        library.reads += 1
        return library.has_accounts

    library.read = read
    monkeypatch.setattr(single_user, "monotonic", lambda: library.now)
    guarded = single_user.Alone(Response(), library, host="desk.example")

    async def connected(scope, receive, send):
        await guarded(scope | {"state": {single_user.CONNECTION: {"own": True}}}, receive, send)

    async def ask():
        async with httpx2.AsyncClient(transport=httpx2.ASGITransport(connected)) as client:
            return (await client.get(f"http://desk.example{MODELS}")).status_code

    assert [asyncio.run(ask()) for _ in range(3)] == [200] * 3
    assert library.reads == 1
    library.now, library.has_accounts = 1, True
    assert [asyncio.run(ask()) for _ in range(2)] == [403] * 2


def test_a_proxy_that_adds_no_header_is_refused(url):
    assert "does not answer a proxy" in raw_answer(socket.socket(), url, "1.0")


@as_root
def test_another_user_is_refused(url):
    assert raw_answer(socket_of(0), url).startswith("HTTP/1.1 200")
    assert "only the user who started it" in raw_answer(socket_of(STRANGER), url)


@as_root
@pytest.mark.parametrize(
    ("host", "asked"), [("127.0.0.1",) * 2, ("::1",) * 2, ("127.0.0.1", "::ffff:127.0.0.1")]
)
@pytest.mark.parametrize("silent", ["_user_by_lookup", "_user_in_tables"])
def test_a_connection_is_ones_own_only_while_its_owner_holds_it(host, asked, silent, monkeypatch):
    def family(address):
        return socket.AF_INET6 if ":" in address else socket.AF_INET

    try:
        listener = socket.create_server((host, 0), family=family(host))
        client = socket_of(STRANGER, family(asked))
    except OSError:
        pytest.skip("no IPv6")
    own = listener.getsockname()[:2]
    if silent == "_user_in_tables" and not kernel_looks_up_sockets():
        pytest.skip("no sock_diag")
    monkeypatch.setattr(platform, silent, lambda *_: None)
    # Even WSL, which believes a connection that it does not list, knows these.
    monkeypatch.setattr(os, "uname", lambda: SimpleNamespace(release="6.6-microsoft-standard-WSL2"))
    with listener, client:
        client.connect((asked, own[1]))
        accepted, peer = listener.accept()
        with accepted:
            assert not platform.is_own_connection(peer[:2], own)
            monkeypatch.setenv("SUDO_UID", str(STRANGER))
            assert platform.is_own_connection(peer[:2], own)
            monkeypatch.delenv("SUDO_UID")
            monkeypatch.setattr(os, "geteuid", lambda: STRANGER)
            assert platform.is_own_connection(peer[:2], own)
            client.close()
            assert not platform.is_own_connection(peer[:2], own)


def kernel_looks_up_sockets():
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        socket.create_connection(listener.getsockname()) as client,
    ):
        return platform._user_by_lookup(client.getsockname(), client.getpeername()) is not None


def test_a_listening_socket_is_not_taken_for_a_connection_from_its_port():
    with socket.create_server(("127.0.0.1", 0)) as one, socket.create_server(("127.0.0.1", 0)) as other:
        assert platform._user_of_socket(one.getsockname(), other.getsockname()) is None


def test_a_folder_with_accounts_is_served_without_sign_in_only_on_request(tmp_path):
    @contextlib.contextmanager
    def served(*flags):
        with running_server(tmp_path, "--workers", "1", *flags) as url, client_of(url) as client:
            yield client

    with served() as client:
        ok(client.get(MODELS))
        new_account(tmp_path, "ada")
        wait_until(lambda: client.get(MODELS).status_code != 200)
        assert "now has accounts" in detail(client.get(MODELS), 403)
    with served() as client:
        ok(client.get(MODELS), 401)
    with served("--no-auth") as client:
        ok(client.get(MODELS, headers={"X-Forwarded-For": "192.0.2.1"}))
