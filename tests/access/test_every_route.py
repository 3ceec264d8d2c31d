"""Walks every route of the OpenAPI schema, and every page, as each kind of caller.

What each may do is written out here, not read from the rules. A route in none of the sets below is expected
to read if it is a GET and otherwise to write, so a new route is tested without being named.
"""

import itertools
import json
import re
import secrets
from types import SimpleNamespace

import pytest
from fastapi.routing import iter_route_contexts

from opscope.web.access.rules import MODEL_PARAMETERS, PROJECT_PARAMETER, RULES, rule_for
from opscope.web.app import Api
from tests.access.team import PASSWORD, new_token, ok
from tests.support.resumable import declared
from tests.support.uploads import chain_bytes

_api = Api()
SERVED = {
    f"{method} {route.path}"
    for route in iter_route_contexts(_api.routes)
    for method in route.methods or ["GET"]
    if method != "HEAD"
}
IN_SCHEMA = {f"{method.upper()} {path}" for path, item in _api.openapi()["paths"].items() for method in item}
ROUTES = sorted(SERVED | IN_SCHEMA)

MODEL, PAGE = "/api/v1/models/{model_id}", "/api/page/models/{model_id}"
MEMBERS = "/api/page/projects/{project_id}/members"
IMPORT = "POST /api/v1/imports"
BEGINNINGS = ("POST /api/v1/uploads", "POST /api/v1/outlines")
OPEN = {
    *(f"GET /{path}" for path in ("healthz", "readyz", "docs", "openapi.json", "static", "shared/{secret}")),
    *(f"GET /{path}" for path in ("setup", "sign-in", "sign-in/sso", "sign-in/sso/callback", "api/page/me")),
    "OPTIONS /api/v1/uploads",
    "POST /api/page/setup",
    "GET /shared",
    "POST /api/page/shared",
    "POST /api/page/session",
    "DELETE /api/page/session",
}
GRAPH = {
    "GET /models/{model_id}",
    "GET /api/page/progress/{token}",
    *(f"GET {MODEL}{path}" for path in ("", "/graph", "/figure", "/summary", "/check", "/weights/{node}")),
    *(
        f"GET {PAGE}/{path}"
        for path in (
            "overview",
            "analysis",
            "arrival",
            "scan",
            "details",
            "tensor",
            "search",
            "documentation",
        )
    ),
    *(f"POST {PAGE}/{path}" for path in ("scopes", "marks", "export", "data")),
}
OWN = {
    "POST /api/v1/projects",
    "PUT /api/page/me/password",
    "POST /api/page/tokens",
    "DELETE /api/page/tokens/{token_id}",
}
PROJECT_ADMIN = {
    "PATCH /api/v1/projects/{project_id}",
    "DELETE /api/v1/projects/{project_id}",
    f"PUT {MEMBERS}",
    f"DELETE {MEMBERS}/{{name}}",
    f"DELETE {PAGE}/views/{{view_id}}",  # someone else's
    f"DELETE {PAGE}/comments/{{comment_id}}",
}
ADMINISTRATOR = {route for route in ROUTES if "/api/page/users" in route}
# No role opens someone's upload. tests/library/test_transfers.py has its sender and the others.
SENDERS = [route for route in ROUTES if "{upload_id}" in route]
GUARDED = [route for route in ROUTES if route not in OPEN and route not in SENDERS]
READS = {route for route in GUARDED if route.startswith("GET")} - {
    f"GET {PAGE}/shares",
    *ADMINISTRATOR,
} | GRAPH
IN_PROJECT = [route for route in GUARDED if re.search("{(model|project)_id}", route)]
SECRET = "unreleased"  # in the project's name, and in every text about the model


def boxes(children):
    for box in children:
        yield box
        yield from boxes(box.get("children", []))


def furnished(team, word, role=None):
    """A project with one of everything that a path can name. Every project's model has the same bytes."""
    root, it = team.root, SimpleNamespace(project_id=team.project(), token_id="none", upload_id="none")
    ok(
        root.patch(
            f"/api/v1/projects/{it.project_id}", json={"name": f"{word} {it.project_id}", "description": word}
        )
    )
    it.other_id, it.model_id = (
        team.model(it.project_id, f"{word}.onnx"),
        team.model(it.project_id, f"{word}.onnx"),
    )
    ok(root.patch(MODEL.format(**vars(it)), json={"description": f"{word} note", "tags": [f"{word}-tag"]}))
    graph = ok(root.get(f"{MODEL}/graph".format(**vars(it))))["graphs"][0]
    it.box, it.node = (
        next(b["id"] for b in boxes(graph["children"]) if b["kind"] == k) for k in ("op", "weight")
    )
    page = PAGE.format(**vars(it))
    it.tensor = ok(root.get(f"{page}/details", params={"id": it.box}))["outputs"][0]["tensor"]["key"]
    it.view_id = ok(root.post(f"{page}/views", json={"name": f"{word} view", "query": ""}), 201)["id"]
    it.comment_id = ok(root.post(f"{page}/comments", json={"box": it.box, "text": f"{word} remark"}), 201)[
        "id"
    ]
    it.holder = team.holder(it.model_id)
    it.share_id, it.token = it.holder.share["id"], it.model_id
    it.name = team.person(it.project_id).name
    it.member = role and team.person(it.project_id, role)
    return it


def ask(client, route, it, **instead):
    """A request that succeeds for whoever is allowed to make it."""
    it = SimpleNamespace(**vars(it) | instead)
    if route.endswith("/comparison"):
        it.model_id = f"{it.model_id}~{it.other_id}"
    method, path = route.split()
    files = {"net.onnx": chain_bytes()}
    outline = json.dumps(declared(files, project=it.project_id, pieces=[]))
    contents = {
        BEGINNINGS[1]: {"content": outline},
        "POST /api/v1/models": {
            "params": {"project": it.project_id},
            "files": {"file": ("b.onnx", chain_bytes())},
        },
        f"GET {PAGE}/details": {"params": {"id": it.box}},
        f"GET {PAGE}/documentation": {"params": {"id": it.box}},
        f"GET {PAGE}/tensor": {"params": {"key": it.tensor}},
        f"GET {PAGE}/search": {"params": {"q": "relu"}},
        f"POST {PAGE}/data": {"content": b"name,ms\nblock/relu,1\n"},
    }
    bodies = {
        BEGINNINGS[0]: declared(files, project=it.project_id),
        f"PATCH {MODEL}": {"description": "changed"},
        f"POST {PAGE}/scopes": {"ids": []},
        f"POST {PAGE}/marks": {"scopes": [], "search": {"q": "relu"}},
        f"POST {PAGE}/export": {"to": "html"},
        f"POST {PAGE}/views": {"name": "new", "query": ""},
        f"POST {PAGE}/comments": {"box": it.box, "text": "new"},
        f"POST {PAGE}/shares": {"days": 1},
        IMPORT: {"id": "hf://owner/name", "project": it.project_id},
        "POST /api/v1/projects": {"name": secrets.token_hex()},
        "PATCH /api/v1/projects/{project_id}": {"description": "changed"},
        f"PUT {MEMBERS}": {"name": it.name, "role": "editor"},
        "PUT /api/page/me/password": {"current": PASSWORD, "new": PASSWORD, "keep_tokens": True},
        "POST /api/page/tokens": {"label": "new"},
        "POST /api/page/users": {"name": secrets.token_hex(), "password": PASSWORD},
        "PATCH /api/page/users/{name}": {"disabled": True},
    }
    return client.request(method, path.format(**vars(it)), json=bodies.get(route), **contents.get(route, {}))


def outcome(response):
    if response.is_redirect and response.headers["location"].startswith("/sign-in?"):
        return 401
    return "allowed" if response.is_success else response.status_code


def walk(client, routes, it, **instead):
    return {route: outcome(ask(client, route, it, **instead)) for route in routes}


def state(team, it):
    return [
        ask(team.root, route, it).text
        for route in GUARDED
        if re.search(r"GET .*(models|members|views|comments|shares|users|project_id})$", route)
    ]


@pytest.fixture(scope="module")
def private(team):
    return furnished(team, SECRET, "viewer")


@pytest.fixture(scope="module")
def elsewhere(team, private):
    return furnished(team, "other", "admin")


@pytest.fixture
def unchanged(team, private, elsewhere):
    before = state(team, private)
    yield
    assert state(team, private) == before


def test_the_rules_name_exactly_the_routes_there_are():
    assert set(RULES) == SERVED >= IN_SCHEMA


def test_the_gate_knows_every_parameter_that_names_a_model_or_project():
    for route in ROUTES:
        for name in re.findall(r"/(?:models|projects|diff|compare)/{(\w+)}", route):
            assert name in (*MODEL_PARAMETERS, PROJECT_PARAMETER), route
        assert rule_for(*route.split()).who != "open" or not re.search("{\\w+_id}", route)


@pytest.mark.parametrize("token", [None, "opscope_wrong", "wrong"])
def test_a_stranger_is_asked_to_sign_in(team, private, unchanged, token):
    client = team.script(token) if token else team.browser()
    assert walk(client, GUARDED + SENDERS, private) == dict.fromkeys(GUARDED + SENDERS, 401)
    heads = [route.replace("GET", "HEAD") for route in GUARDED if route.startswith("GET")]
    assert set(walk(client, heads, private).values()) <= {401, 405}
    for route in OPEN:
        assert SECRET not in ask(client, route, private, secret="wrong").text, route


@pytest.mark.parametrize("by_token", [False, True])
def test_a_viewer_reads_and_changes_nothing(team, private, unchanged, by_token):
    client = team.script(new_token(private.member)["secret"]) if by_token else private.member
    routes = [route for route in GUARDED if route not in OWN]
    assert walk(client, routes, private) == {route: "allowed" if route in READS else 403 for route in routes}


def test_a_member_of_another_project_cannot_tell_it_from_one_that_is_missing(private, elsewhere, unchanged):
    missing = dict.fromkeys(["model_id", "other_id", "project_id"], "0" * 24)
    for route in [*IN_PROJECT, "POST /api/v1/models", *BEGINNINGS]:
        answer, control = (
            ask(elsewhere.member, route, private),
            ask(elsewhere.member, route, private, **missing),
        )
        assert (answer.status_code, answer.text) == (404, control.text), route
    assert walk(elsewhere.member, ADMINISTRATOR, private) == dict.fromkeys(ADMINISTRATOR, 403)


def test_nothing_of_a_project_shows_in_another_that_holds_the_same_bytes(private, elsewhere):
    for route in READS:
        answer = ask(elsewhere.member, route, elsewhere)
        assert answer.is_success, route
        for secret in (SECRET, private.model_id, private.project_id):
            assert secret not in answer.text + str(answer.headers), route
    for query in ({"q": SECRET}, {"tag": f"{SECRET}-tag"}, {"trashed": True}):
        assert ok(elsewhere.member.get("/api/v1/models", params=query))["total"] == 0
    for path in ("/api/v1/models", "/api/page/tags"):
        assert elsewhere.member.get(path, params={"project": private.project_id}).status_code == 404


def test_a_comparison_needs_a_role_on_both_sides(private, elsewhere, unchanged):
    pairs = [route for route in IN_PROJECT if route.endswith(("{other_id}", "/comparison"))]
    singles = [route for route in IN_PROJECT if "{model_id}" in route]
    for a, b in itertools.permutations([private.model_id, elsewhere.model_id]):
        assert set(walk(elsewhere.member, pairs, private, model_id=a, other_id=b).values()) == {404}
        assert set(walk(elsewhere.member, singles, private, model_id=f"{a}~{b}").values()) == {404}
    ok(private.member.get(f"/api/page/models/{private.model_id}~{private.other_id}/overview"))


def test_an_id_from_another_project_is_not_reached_through_ones_own(private, elsewhere, unchanged):
    routes = [route for route in IN_PROJECT if re.search("{(view|comment|share)_id}|{name}", route)]
    own = {"model_id": elsewhere.model_id, "project_id": elsewhere.project_id}
    assert set(walk(elsewhere.member, routes, private, **own).values()) == {404}
    moved = elsewhere.member.patch(MODEL.format(**own), json={"project": private.project_id})
    assert moved.status_code == 404


def test_a_share_link_shows_one_graph_and_nothing_else(private, unchanged):
    expected = {route: 403 if "{model_id}" in route else 401 for route in GUARDED}
    expected |= {route: 401 for route in GUARDED if route.endswith(("{other_id}", "/comparison"))}
    assert walk(private.holder, GUARDED, private) == expected | dict.fromkeys(GRAPH, "allowed")
    for route in GRAPH:
        text = ask(private.holder, route, private).text.replace(f"{SECRET}.onnx", "")
        for secret in (f"{SECRET} ", f"{SECRET}-", private.project_id, private.other_id):
            assert secret not in text, route
    for other in (private.other_id, f"{private.model_id}~{private.other_id}"):
        assert set(walk(private.holder, IN_PROJECT, private, model_id=other).values()) == {401}


def test_a_share_link_adds_no_more_to_an_account(team, private, elsewhere, unchanged):
    client = team.script(new_token(elsewhere.member)["secret"])
    client.cookies = dict(private.holder.cookies)
    found = walk(client, IN_PROJECT, private)
    assert {route for route in found if found[route] == "allowed"} == GRAPH & set(IN_PROJECT)


def test_a_model_in_the_trash_can_only_be_restored(team, elsewhere):
    it = furnished(team, "trashed", "editor")
    trash, restore = f"DELETE {MODEL}", f"POST {MODEL}/restore"
    routes = [route for route in IN_PROJECT if "{model_id}" in route and route != restore]
    pairs = [route for route in routes if route.endswith(("{other_id}", "/comparison"))]
    ok(ask(it.member, trash, it), 204)
    for client in (team.root, it.member, elsewhere.member):
        assert walk(client, routes, it) == dict.fromkeys(routes, 404)
        assert set(walk(client, pairs, it, model_id=it.other_id, other_id=it.model_id).values()) == {404}
    assert set(walk(it.holder, routes, it).values()) == {401, 403, 404}
    assert [outcome(ask(client, restore, it)) for client in (it.holder, elsewhere.member)] == [403, 404]
    ok(ask(it.member, restore, it))
    ok(ask(it.holder, f"GET {PAGE}/overview", it))


def test_each_write_works_for_its_role_and_not_for_the_one_below(team):
    """It also shows that the requests refused above were sound."""
    it = furnished(team, "spare", "editor")
    trash, restore = f"DELETE {MODEL}", f"POST {MODEL}/restore"
    remove_project = "DELETE /api/v1/projects/{project_id}"
    higher = PROJECT_ADMIN | ADMINISTRATOR
    assert walk(it.member, higher, it) == dict.fromkeys(higher, 403)
    assert "--hub" in ask(it.member, IMPORT, it).json()["detail"]  # past the role; tests/hub has the rest
    apart = {*READS, *higher, IMPORT, trash, restore}
    routes = [*(route for route in GUARDED if route not in apart), trash, restore]
    assert walk(it.member, routes, it, token_id=new_token(it.member)["id"]) == dict.fromkeys(
        routes, "allowed"
    )
    team.give(it.member, it.project_id, "admin")
    routes = sorted(PROJECT_ADMIN - {remove_project}, reverse=True)
    assert walk(it.member, routes, it) == dict.fromkeys(routes, "allowed")
    assert outcome(ask(it.member, remove_project, it)) == 409  # it holds models
    assert walk(team.root, ADMINISTRATOR, it) == dict.fromkeys(ADMINISTRATOR, "allowed")
