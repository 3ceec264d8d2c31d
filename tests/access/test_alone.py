"""Whom a server without sign-in answers."""

import contextlib
import os
import socket
import sys
from urllib.parse import urlsplit

import pytest

from opscope.pipeline import platform
from tests.access.team import ok
from tests.support.accounts import new_account
from tests.support.server import client_of, running_server
from tests.support.uploads import detail

MODELS = "/api/v1/models"
STRANGER = 54321
as_root = pytest.mark.skipif(
    sys.platform != "linux" or os.geteuid() != 0, reason="only root on Linux can act as another user"
)


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    with running_server(tmp_path_factory.mktemp("alone"), "--workers", "1") as url:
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
    ],
)
def test_a_proxy_is_refused(url, headers):
    with client_of(url) as client:
        ok(client.get(MODELS))
        assert "--no-auth" in detail(client.get(MODELS, headers=headers), 403)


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
def test_a_connection_is_ones_own_only_while_its_owner_holds_it(host, asked, monkeypatch):
    def family(address):
        return socket.AF_INET6 if ":" in address else socket.AF_INET

    try:
        listener = socket.create_server((host, 0), family=family(host))
        client = socket_of(STRANGER, family(asked))
    except OSError:
        pytest.skip("no IPv6")
    own = listener.getsockname()[:2]
    with listener, client:
        client.connect((asked, own[1]))
        accepted, peer = listener.accept()
        with accepted:
            assert not platform.is_own_connection(peer[:2], own)
            monkeypatch.setattr(os, "geteuid", lambda: STRANGER)
            assert platform.is_own_connection(peer[:2], own)
            client.close()
            assert not platform.is_own_connection(peer[:2], own)


def test_a_folder_with_accounts_is_served_without_sign_in_only_on_request(tmp_path):
    @contextlib.contextmanager
    def served(*flags):
        with running_server(tmp_path, "--workers", "1", *flags) as url, client_of(url) as client:
            yield client

    with served() as client:
        ok(client.get(MODELS))
        new_account(tmp_path, "ada")
        assert "now has accounts" in detail(client.get(MODELS), 403)
    with served() as client:
        ok(client.get(MODELS), 401)
    with served("--no-auth") as client:
        ok(client.get(MODELS, headers={"X-Forwarded-For": "192.0.2.1"}))
