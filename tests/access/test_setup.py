"""When sign-in is required, the first administrator, and the commands."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from opscope.cli import listen
from opscope.library import people_tables as tables
from opscope.settings import ServeSettings
from tests.access.team import FROM_PAGE, PASSWORD, command, expire, new_token, ok, setup_link, sign_in, who
from tests.support.server import client_of, running_server, server_process
from tests.support.uploads import detail


@pytest.mark.parametrize(
    ("address", "given", "required"),
    [
        ("127.0.0.1", {}, False),
        ("::1", {}, False),
        ("127.0.0.1", {"public_url": "http://localhost:8000/tools"}, False),
        ("127.0.0.1", {"auth": True}, True),
        ("127.0.0.1", {"public_url": "https://models.example"}, True),
        ("127.0.0.1", {"oidc_issuer": "https://sso.example", "oidc_client_id": "a"}, True),
        ("127.0.0.1", {"trusted_proxies": "127.0.0.1"}, True),
        ("0.0.0.0", {}, True),
        ("::", {}, True),
        ("192.0.2.1", {}, True),
        ("0.0.0.0", {"auth": False}, False),
    ],
)
def test_sign_in_is_required_wherever_others_can_reach(address, given, required):
    assert listen.decided(ServeSettings(**given), address).auth is required


def test_the_link_creates_one_administrator_once(tmp_path):
    with server_process(tmp_path, "--auth", "--workers", "1") as server, client_of(server.url) as client:
        page, _, token = setup_link(server).partition("#")
        assert page == f"{server.url}/setup"
        assert ok(client.get("/api/page/me"))["needs_setup"]
        client.headers.update(FROM_PAGE)

        def set_up(name, token=token, password=PASSWORD):
            return client.post("/api/page/setup", json={"name": name, "password": password, "token": token})

        assert "link is wrong" in detail(set_up("ada", token=""), 403)
        assert "8 to 1,024" in detail(set_up("ada", password="short"), 422)
        assert "A name has" in detail(set_up("ada lovelace"), 422)  # neither mistake uses the link up
        with ThreadPoolExecutor() as threads:
            statuses = sorted(answer.status_code for answer in threads.map(set_up, "abc"))
        assert statuses == [201, 403, 403]
        assert [user["admin"] for user in ok(client.get("/api/page/users"))] == [True]
        assert token not in server.log()
        cookies, name = client.cookies, who(client)

    with server_process(tmp_path, "--auth", "--workers", "1") as server, client_of(server.url) as client:
        client.cookies = cookies
        assert who(client) == name
        server.process.terminate()
        assert server.process.stdout.read() == ""


def test_the_link_expires_and_a_command_can_take_its_place(tmp_path):
    with server_process(tmp_path, "--auth", "--workers", "1") as server, client_of(server.url) as client:
        client.headers.update(FROM_PAGE)
        body = {"name": "eve", "password": PASSWORD, "token": setup_link(server).partition("#")[2]}
        expire(tmp_path, tables.tickets)
        assert "expired" in detail(client.post("/api/page/setup", json=body), 403)
        added = command(
            tmp_path, "user", "add", "Ada", "--admin", "--password-stdin", stdin=f"\ufeff{PASSWORD}\r\n"
        )
        assert (added.returncode, added.stdout) == (0, "")
        assert ok(sign_in(client, "ada"))["user"]["admin"]
        assert "already has" in detail(client.post("/api/page/setup", json=body), 403)


def test_a_token_from_the_command_line_works_and_is_all_that_is_printed(team):
    assert command(team.data_dir, "user", "add", "ci").returncode == 0
    token, end = command(team.data_dir, "token", "create", "ci").stdout.split("\n")
    assert (who(team.script(token)), end) == ("ci", "")
    assert sign_in(team.browser(), "ci", "").status_code == 401


def test_a_forgotten_password_is_reset_from_the_command_line(team):
    person = team.person()
    script = team.script(new_token(person)["secret"])
    command(team.data_dir, "user", "password", person.name, "--password-stdin", stdin=" another one ")
    assert who(person) is None
    ok(script.get("/api/v1/models"), 401)
    ok(sign_in(person, person.name, " another one "))


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("user add ROOT", "already an account named 'root'"),
        ("user add someone --password-stdin", "8 to 1,024 characters"),
        ("user password root", "--password-stdin"),
        ("token create nobody", "no account named 'nobody'"),
    ],
)
def test_a_refused_command_says_why_in_one_line(team, words, cause):
    result = command(team.data_dir, *words.split())
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert cause in result.stderr


def test_one_person_on_loopback_needs_no_account(tmp_path):
    with running_server(tmp_path, "--workers", "1") as url, client_of(url) as client:
        assert ok(client.get("/api/page/me")) == {
            "accounts": False,
            "user": None,
            "sso": False,
            "needs_setup": False,
        }
        ok(client.get("/api/v1/models"))
        assert "--auth" in detail(
            client.post("/api/page/users", json={"name": "a", "password": PASSWORD}), 404
        )
        assert "larger than" in detail(client.post("/api/page/session", content=b" " * 70_000), 413)
