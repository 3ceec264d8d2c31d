"""Two servers under a path prefix, with nothing in common but PostgreSQL."""

import contextlib
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.access.team import FROM_PAGE, PASSWORD, new_token, ok, open_link, setup_link, sign_in, who
from tests.support.backends import postgresql
from tests.support.server import client_of, server_process

PREFIX = "/tools/graphs"
PUBLIC = f"http://localhost{PREFIX}"  # only ever named: each request goes straight to a replica
EXAMPLE = "/api/page/models/example-transformer.onnx"


@pytest.fixture(scope="module")
def browser(provider, tmp_path_factory):
    """Makes a browser: a client for each replica, with one jar of cookies."""
    with postgresql() as database, contextlib.ExitStack() as stack:
        env = provider.variables(PUBLIC) | {"OPSCOPE_DATABASE_URL": database.new_database()}
        options = ["--workers", "1", "--public-url", PUBLIC]
        servers = [
            stack.enter_context(server_process(tmp_path_factory.mktemp(name), *options, env=env))
            for name in "ab"
        ]

        def new():
            a, b = (stack.enter_context(client_of(server.url + PREFIX)) for server in servers)
            a.headers, b.headers, b.cookies = FROM_PAGE, FROM_PAGE, a.cookies.jar
            return a, b

        links = [setup_link(server).split("#") for server in servers]
        assert {page for page, _ in links} == {f"{PUBLIC}/setup"}
        a, b = new()
        body = {"name": "root", "password": PASSWORD}
        ok(b.post("/api/page/setup", json=body | {"token": links[0][1]}), 201)
        ok(a.post("/api/page/setup", json=body | {"token": links[1][1]}), 403)
        yield new


@pytest.fixture
def root(browser):
    a, b = browser()
    ok(sign_in(a, "root"))
    return a, b


def test_a_session_begins_on_one_and_ends_on_the_other(root):
    a, b = root
    cookie = {"Cookie": f"opscope_session={a.cookies['opscope_session']}"}
    assert {one.path for one in a.cookies.jar} == {PREFIX}
    assert (who(a), who(b)) == ("root", "root")
    ok(b.delete("/api/page/session"), 204)
    ok(a.get("/api/v1/models", headers=cookie), 401)


def test_revoking_holds_on_the_other_at_once(browser, root):
    (a, b), (guest_a, guest_b) = root, browser()
    token, share = new_token(a), ok(a.post(f"{EXAMPLE}/shares", json={"days": 1}), 201)
    bearer = {"Authorization": f"Bearer {token['secret']}"}
    assert ok(open_link(guest_a, share))["path"] == f"{PREFIX}/models/example-transformer.onnx"
    ok(guest_b.get(f"{EXAMPLE}/overview"))
    ok(b.get("/api/v1/models", headers=bearer))
    ok(a.delete(f"{EXAMPLE}/shares/{share['id']}"), 204)
    ok(a.delete(f"/api/page/tokens/{token['id']}"), 204)
    ok(guest_b.get(f"{EXAMPLE}/overview"), 401)
    ok(b.get("/api/v1/models", headers=bearer), 401)


def test_guesses_are_counted_together(browser):
    with ThreadPoolExecutor(12) as threads:
        statuses = threads.map(lambda client: sign_in(client, "nobody").status_code, browser() * 6)
    assert sorted(statuses) == [401] * 10 + [429] * 2


@pytest.mark.parametrize(("wanted", "reached"), [(f"{PREFIX}/settings", "/settings"), ("/another-app", "/")])
def test_a_single_sign_on_begins_on_one_and_ends_on_the_other(browser, provider, wanted, reached):
    a, b = browser()
    callback = provider.approve(a.get("/sign-in/sso", params={"next": wanted}).headers["location"], "grace")
    assert callback.startswith(PUBLIC)
    assert b.get(callback.removeprefix(PUBLIC)).headers["location"] == PREFIX + reached
    assert who(a) == "grace"


@pytest.mark.parametrize(("text", "in_path"), [("a\0", "a%00"), ("\ud800", "%ED%A0%80")])
def test_text_that_postgresql_cannot_hold_gets_a_plain_answer(root, text, in_path):
    client = root[0]
    client.headers["Content-Type"] = "application/json"
    for method, path, body, status in [
        ("POST", "/api/page/session", {"name": text, "password": text}, 401),
        ("POST", "/api/page/tokens", {"label": text}, 422),
        ("DELETE", f"/api/page/tokens/{in_path}", None, 404),
        ("PATCH", f"/api/page/users/{in_path}", {}, 404),
        ("GET", f"/api/page/projects/{in_path}/members", None, 404),
        ("PUT", "/api/page/projects/default/members", {"name": text, "role": "viewer"}, 404),
        ("DELETE", f"/api/page/projects/default/members/{in_path}", None, 404),
        ("GET", f"/api/page/models/{in_path}/shares", None, 404),
        ("DELETE", f"{EXAMPLE}/shares/{in_path}", None, 404),
        ("GET", f"/shared/{in_path}", None, 404),
    ]:
        assert client.request(method, path, content=json.dumps(body)).status_code == status, path
