"""Passwords, sessions, tokens, and what guards them."""

import json
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from opscope.library import people_tables as tables
from opscope.library.access import attempts
from opscope.library.access.errors import TooMany
from opscope.library.database import Database
from tests.access.team import PASSWORD, expire, new_token, ok, sign_in, who
from tests.support.uploads import chain_bytes, detail, upload

JSON = {"Content-Type": "application/json"}


def edit(team, person, **changes):
    return team.root.patch(f"/api/page/users/{person.name}", json=changes)


def test_a_name_is_taken_however_it_is_typed_and_so_are_accents(team):
    ok(team.root.post("/api/page/users", json={"name": "Zoe", "password": "caf\u00e9 au lait"}), 201)
    assert ok(sign_in(team.browser(), " ZOE ", "cafe\u0301 au lait"))["user"]["name"] == "zoe"


def test_a_wrong_name_and_a_wrong_password_get_the_same_answer(team):
    client = team.browser()
    tries = [("root", "wrong"), ("nobody", PASSWORD), ("' OR 1=1 --", ""), ("root\0", "\0")]
    assert len({detail(sign_in(client, *pair), 401) for pair in tries}) == 1
    assert not client.cookies


@pytest.mark.parametrize("text", ["", "\0", "\ud800", "a/b", "<b>", "\u0430da", "x" * 65])
def test_an_odd_name_is_refused(team, text):
    body = json.dumps({"name": text, "password": PASSWORD})
    assert detail(team.root.post("/api/page/users", content=body, headers=JSON), 422)


@pytest.mark.parametrize(("origin", "secure"), [("http", False), ("https", True)])
def test_the_cookie_is_hidden_from_scripts_and_other_sites(team, origin, secure):
    answer = sign_in(team.browser(), "root", headers={"Origin": team.url.replace("http", origin)})
    for cookie, days in zip(answer.headers.get_list("set-cookie"), (14, 180), strict=True):
        attributes = set(cookie.split("; ")[1:])
        assert attributes - {"Secure"} == {"HttpOnly", "SameSite=lax", "Path=/", f"Max-Age={days * 86400}"}
        assert ("Secure" in attributes) is secure


def test_signing_out_ends_the_session_on_the_server(team):
    person, copy = team.person(), team.browser()
    copy.cookies = dict(person.cookies)
    assert who(copy) == person.name
    ok(person.delete("/api/page/session"), 204)
    assert "opscope_session" not in person.cookies
    assert who(copy) is None


def test_a_session_expires(team):
    person = team.person()
    expire(team.data_dir, tables.sessions, tables.sessions.c.name == person.name)
    assert who(person) is None


def test_a_new_password_needs_the_old_one_and_ends_other_sessions(team):
    person, elsewhere = team.person(), team.browser()
    ok(sign_in(elsewhere, person.name))

    def change(current, new):
        return person.put("/api/page/me/password", json={"current": current, "new": new})

    assert "current password" in detail(change("wrong", "a better one"), 403)
    assert "8 to" in detail(change(PASSWORD, "short"), 422)
    assert who(elsewhere) == person.name
    ok(change(PASSWORD, "a better one"), 204)
    assert (who(person), who(elsewhere)) == (person.name, None)
    assert sign_in(elsewhere, person.name).status_code == 401
    ok(sign_in(elsewhere, person.name, "a better one"))


@pytest.mark.parametrize(("by", "status"), [("administrator", 401), ("owner", 401), ("keeping", 200)])
def test_a_new_password_ends_the_tokens_unless_their_owner_keeps_them(team, by, status):
    person, new = team.person(), "a better one"
    script = team.script(new_token(person)["secret"])
    if by == "administrator":
        ok(edit(team, person, password=new))
    else:
        body = {"current": PASSWORD, "new": new} | ({"keep_tokens": True} if by == "keeping" else {})
        ok(person.put("/api/page/me/password", json=body), 204)
    ok(script.get("/api/v1/models"), status)


def test_disabling_ends_sessions_and_tokens_for_good(team):
    person = team.person()
    script = team.script(new_token(person)["secret"])
    ok(edit(team, person, disabled=True))
    assert "disabled" in detail(sign_in(team.browser(), person.name), 401)
    ok(edit(team, person, disabled=False))
    assert [client.get("/api/v1/models").status_code for client in (person, script)] == [401, 401]
    ok(sign_in(person, person.name))


def test_an_administrator_can_be_demoted_unless_they_are_the_last(team):
    person = team.person(admin=True)
    ok(person.get("/api/page/users"))
    ok(edit(team, person, admin=False))
    assert person.get("/api/page/users").status_code == 403
    for change in ({"admin": False}, {"disabled": True}):
        assert "only administrator" in detail(team.root.patch("/api/page/users/root", json=change), 409)


def test_a_token_is_shown_once_and_works_until_its_owner_revokes_it(team):
    person = team.person()
    token = new_token(person)
    script, address = team.script(token["secret"]), f"/api/page/tokens/{token['id']}"
    assert token["used"] is None
    ok(upload(script, ("net.onnx", chain_bytes())), 201)
    [listed] = ok(person.get("/api/page/tokens"))
    assert (listed["secret"], bool(listed["used"])) == (None, True)
    assert "cannot create another" in detail(script.post("/api/page/tokens", json={"label": "more"}), 403)
    assert team.person().delete(address).status_code == 404
    ok(person.delete(address), 204)
    refused = script.get("/api/v1/models")
    assert "revoked" in detail(refused, 401)
    assert refused.headers["www-authenticate"] == "Bearer"


def test_an_administrators_token_makes_no_other_way_in(team):
    admin, person = team.person(admin=True), team.person()
    script = team.script(new_token(admin)["secret"])
    for refused in (
        script.post("/api/page/users", json={"name": "spare", "password": PASSWORD}),
        script.patch(f"/api/page/users/{admin.name}", json={"password": "the finder's own"}),
        script.patch(f"/api/page/users/{person.name}", json={"admin": True}),
    ):
        assert "would outlive it" in detail(refused, 403)
    ok(script.patch(f"/api/page/users/{person.name}", json={"disabled": True}))
    ok(edit(team, admin, admin=False))


def test_a_wrong_token_does_not_fall_back_on_the_cookie(team):
    assert team.root.get("/api/v1/models", headers={"Authorization": "Bearer opscope_x"}).status_code == 401
    ok(team.root.get("/api/v1/models", headers={"Authorization": "Basic cHJveHk6b3du"}))  # a proxy's own


def test_no_secret_is_stored_or_logged(team):
    person, holder = team.person(), team.holder("example-transformer.onnx")
    token = new_token(person)["secret"]
    who(team.script(token))
    sign_in(team.browser(), "a password typed as a name", "wrong")
    with closing(sqlite3.connect(team.data_dir / "catalogue.sqlite")) as database:
        kept = "\n".join(database.iterdump()) + team.server.log()
    assert "$argon2id$v=19$m=65536," in kept
    assert f'"account": "{person.name}"' in kept
    for secret in (PASSWORD, token, *person.cookies.values(), *holder.cookies.values(), "typed as a name"):
        assert secret not in kept


@pytest.mark.parametrize("headers", [{}, {"Authorization": "Bearer not-ours"}])
def test_a_cookie_alone_changes_nothing(team, headers):
    bare = team.script("")
    bare.headers, bare.cookies = headers, dict(team.root.cookies)
    assert who(bare) == "root"
    assert "X-Requested-With" in detail(upload(bare, ("net.onnx", chain_bytes())), 403)
    assert "X-Requested-With" in detail(sign_in(bare, "root"), 403)


def test_another_site_can_link_to_a_page_and_do_nothing_else(team):
    def fetched(mode):
        return team.root.get(
            "/api/v1/models", headers={"Sec-Fetch-Site": "same-site", "Sec-Fetch-Mode": mode}
        )

    assert (fetched("navigate").status_code, fetched("no-cors").status_code) == (200, 403)
    asking = {"Origin": "https://other.example", "Access-Control-Request-Method": "POST"}
    assert "origin" in detail(team.root.options("/api/v1/models", headers=asking), 403)
    assert "origin" in detail(team.root.post("/api/page/tokens", json={"label": "x"}, headers=asking), 403)


def test_private_answers_are_never_cached(team):
    assert team.root.get("/api/v1/models").headers["cache-control"] == "no-store"


@pytest.mark.parametrize("chunked", [False, True])
def test_a_stranger_cannot_send_a_large_body(team, chunked):
    body = b" " * 70_000
    answer = team.browser().post("/api/page/session", content=iter([body]) if chunked else body, headers=JSON)
    assert "65,536 bytes" in detail(answer, 413)


def test_guesses_sent_at_once_are_limited_without_locking_the_owner_out(team):
    person, guesser = team.person(), team.browser()
    guesser.headers["X-Forwarded-For"] = "192.0.2.7"
    with ThreadPoolExecutor(14) as threads:
        answers = list(threads.map(lambda n: sign_in(guesser, person.name, f"guess {n}"), range(14)))
    assert sorted(answer.status_code for answer in answers) == [401] * 10 + [429] * 4
    refused = sign_in(guesser, f" {person.name.upper()}")
    assert "Too many attempts" in detail(refused, 429)
    assert 0 < int(refused.headers["retry-after"]) <= 900
    ok(sign_in(person, person.name))
    expire(team.data_dir, tables.attempts)
    ok(sign_in(guesser, person.name))


def test_a_browser_that_has_signed_in_is_not_locked_out_by_guesses_from_its_own_address(team):
    person, other = team.person(), team.person()  # a ticket counts only for its own account
    assert [sign_in(other, person.name, "guess").status_code for _ in range(11)] == [401] * 10 + [429]
    ok(sign_in(person, person.name))
    assert [sign_in(person, person.name, "guess").status_code for _ in range(11)] == [401] * 10 + [429]


def test_a_new_password_makes_every_browser_a_stranger(team):
    person, stranger = team.person(), team.browser()
    ok(edit(team, person, password=PASSWORD))
    for _ in range(10):
        sign_in(stranger, person.name, "guess")
    ok(sign_in(person, person.name), 429)


@pytest.mark.parametrize(
    ("nth", "allowed"),
    [
        (lambda n: (f"name{n}", "192.0.2.1"), 100),
        (lambda n: ("ada", f"192.0.2.{n}"), 100),
        (lambda n: ("ada", f"2001:db8::{n:x}"), 10),
        (lambda n: ("ada", "::ffff:192.0.2.1" if n % 2 else "192.0.2.1"), 10),
    ],
    ids=["many-names", "many-addresses", "one-ipv6-network", "mapped-ipv4"],
)
def test_spreading_guesses_is_limited_too(tmp_path, nth, allowed):
    with closing(Database(tmp_path)) as database, database.writing() as connection:
        for n in range(allowed):
            attempts.count(connection, attempts.on_password(*nth(n)))
        with pytest.raises(TooMany):
            attempts.count(connection, attempts.on_password(*nth(allowed)))


def test_signing_in_often_is_not_guessing(team):
    person = team.person()
    assert {sign_in(person, person.name).status_code for _ in range(11)} == {200}


@pytest.mark.parametrize(
    "wanted",
    [
        "https://other.example",
        "//other.example",
        "/\\other.example",
        "/\t/other.example",
        "/.//other.example",
        "/a\r\nX: 1",
    ],
)
def test_sign_in_leads_to_no_other_site(team, wanted):
    assert team.root.get("/sign-in", params={"next": wanted}).headers["location"] == "/"


def test_sign_in_leads_back_to_the_page_that_was_asked_for(team):
    client, wanted = team.browser(), "/models/example-transformer.onnx?select=%2Fa%20b&node=3"
    sign_in_page = client.get(wanted).headers["location"]
    ok(sign_in(client, "root"))
    assert client.get(sign_in_page).headers["location"] == wanted
