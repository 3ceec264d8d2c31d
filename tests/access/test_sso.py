"""Single sign-on, against oidc-provider-mock on loopback."""

import base64
import hashlib
import json
from contextlib import closing
from urllib.parse import parse_qsl, urlsplit

import pytest
from sqlalchemy import select

from opscope.library import people_tables as tables
from opscope.library.access import keys, users
from opscope.library.database import Database
from tests.access.team import expire, new_token, ok, team_server, who
from tests.support.nginx import free_port


@pytest.fixture(scope="module")
def team(provider, tmp_path_factory):
    port = free_port()
    env = provider.variables(f"http://127.0.0.1:{port}")
    with team_server(tmp_path_factory.mktemp("sso"), "--port", port, env=env) as team:
        yield team


def begin(client, **query):
    return client.get("/sign-in/sso", params=query).headers["location"]


def signed_on(team, provider, subject, **claims):
    client = team.browser()
    ok(client.get(provider.approve(begin(client), subject, **claims)), 302)
    return client


def test_the_first_sign_on_makes_an_account_without_rights_and_later_ones_find_it(team, provider):
    client = team.browser()
    assert ok(client.get("/api/page/me"))["sso"]
    callback = provider.approve(
        begin(client, next="/models?q=a"), "s1", email="Ada@x.example", email_verified=True
    )
    assert client.get(callback).headers["location"] == "/models?q=a"
    user = {"name": "ada@x.example", "admin": False, "disabled": False, "has_password": False}
    assert ok(client.get("/api/page/me"))["user"] == user
    assert who(signed_on(team, provider, "s1", email="new@x.example", email_verified=True)) == user["name"]


def test_the_code_is_bound_to_a_verifier(team, provider):
    client = team.browser()
    address = begin(client)
    ok(client.get(provider.approve(address, "s2")), 302)
    asked = dict(parse_qsl(urlsplit(address).query))
    assert asked["code_challenge_method"] == "S256"
    assert asked["code_challenge"] == encoded(hashlib.sha256(provider.verifier.encode()).digest())


@pytest.mark.parametrize(
    ("claims", "name"),
    [
        ({"preferred_username": "root"}, "root-2"),
        ({"email": "boss@x.example", "email_verified": False}, "boss"),
        ({"preferred_username": "chief@x.example"}, "chief"),
        ({"preferred_username": "<b>Jos\u00e9 M</b>"}, "b-jos-m-b"),
        ({"email": f"{'a' * 46}@x.example.other.example", "email_verified": True}, "a" * 46),
    ],
)
def test_a_claim_cannot_take_anothers_account_or_address(team, provider, claims, name):
    assert who(signed_on(team, provider, f"subject-of-{name}", **claims)) == name


def test_an_answer_works_once_and_only_in_the_browser_that_asked(team, provider):
    client, other = team.browser(), team.browser()
    callback = provider.approve(begin(client), "s3")
    assert other.get(callback).status_code == 403
    begin(other)
    assert other.get(callback).status_code == 403
    other.cookies = dict(client.cookies)
    ok(client.get(callback), 302)
    assert other.get(callback).status_code == 403
    assert who(other) is None


def test_a_sign_on_expires(team, provider):
    client = team.browser()
    callback = provider.approve(begin(client), "s4")
    expire(team.data_dir, tables.tickets)
    assert "has expired" in client.get(callback).text


def test_the_providers_refusal_is_shown(team, provider):
    client = team.browser()
    answer = client.get(provider.client.post(begin(client), data={"action": "deny"}).headers["location"])
    assert (answer.status_code, "access_denied" in answer.text) == (403, True)


def test_a_disabled_account_stays_out(team, provider):
    client = signed_on(team, provider, "s5")
    ok(team.root.patch(f"/api/page/users/{who(client)}", json={"disabled": True}))
    assert "disabled" in client.get(provider.approve(begin(client), "s5")).text
    assert who(client) is None


def encoded(data):
    return base64.urlsafe_b64encode(data).rstrip(b"=").decode()


def another_subject(answer):
    head, body, signature = answer["id_token"].split(".")
    claims = json.loads(base64.urlsafe_b64decode(body + "==")) | {"sub": "s1"}
    return answer | {"id_token": f"{head}.{encoded(json.dumps(claims).encode())}.{signature}"}


def unsigned(answer):
    head = encoded(b'{"alg": "none"}')
    return answer | {"id_token": f"{head}.{answer['id_token'].split('.')[1]}."}


@pytest.mark.parametrize(
    "tamper",
    [another_subject, unsigned, lambda answer: {"access_token": answer["access_token"]}, lambda _: []],
)
def test_a_token_that_the_provider_did_not_sign_is_refused(team, provider, tamper):
    client = team.browser()
    provider.tamper = tamper
    assert client.get(provider.approve(begin(client), "s6")).status_code == 502
    assert who(client) is None


def test_a_token_for_another_sign_on_is_refused(team, provider):
    client = team.browser()
    callback = provider.approve(begin(client).replace("nonce=", "nonce=another"), "s7")
    assert client.get(callback).status_code == 502
    assert who(client) is None
    assert "nonce" in team.server.log()


def test_tokens_and_links_pause_while_their_owner_stays_away(team, provider):
    person = signed_on(team, provider, "leaver")
    person.name, project = who(person), team.project()
    team.give(person, project, "editor")
    model = team.model(project)
    clients = team.script(new_token(person)["secret"]), team.holder(model, by=person)

    def statuses():
        return {client.get(f"/api/v1/models/{model}").status_code for client in clients}

    assert statuses() == {200}
    expire(team.data_dir, tables.tickets, tables.tickets.c.note == person.name)
    signed_on(team, provider, "colleague")  # which clears what has expired
    assert statuses() == {401}
    signed_on(team, provider, "leaver")
    assert statuses() == {200}


def test_until_the_operator_says_who_may_enter_only_known_people_do(provider, tmp_path):
    with closing(Database(tmp_path)) as database, database.writing() as connection:
        users.add_identity(connection, keys.digest(provider.url, "known"), "ada")
    port = free_port()
    env = provider.variables(f"http://127.0.0.1:{port}") | {"OPSCOPE_OIDC_DOMAINS": ""}
    with team_server(tmp_path, "--port", port, env=env) as team:
        with closing(Database(tmp_path)) as database, database.reading() as connection:
            assert connection.scalar(select(tables.tickets.c.kind).filter_by(note="ada")) == "presence"
        assert who(signed_on(team, provider, "known")) == "ada"
        client = team.browser()
        refused = client.get(provider.approve(begin(client), "new", email="a@x.example", email_verified=True))
        assert (refused.status_code, "OPSCOPE_OIDC_DOMAINS" in refused.text) == (403, True)
        assert [user["name"] for user in ok(team.root.get("/api/page/users"))] == ["ada", "root"]
