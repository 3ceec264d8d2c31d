import pytest

from opscope.library import people_tables as tables
from tests.access.team import expire, ok, open_link
from tests.support.uploads import chain_bytes, detail, stored

EXAMPLE = "example-transformer.onnx"


@pytest.fixture
def project(team):
    return team.project()


@pytest.fixture
def model(team, project):
    return team.model(project)


def status(client, model):
    return client.get(f"/api/page/models/{model}/overview").status_code


def test_an_upload_that_names_no_project_is_private(team):
    person, other = team.person(), team.person()
    address = stored(person, ("net.onnx", chain_bytes()))
    assert ok(person.get(address))["role"] == "admin"
    assert other.get(address).status_code == 404
    assert ok(other.get("/api/v1/models"))["items"] == []


def test_a_change_of_role_holds_from_the_next_request(team, project, model):
    person, members = team.person(project, "editor"), f"/api/page/projects/{project}/members"
    ok(person.patch(f"/api/v1/models/{model}", json={"description": "a"}))
    team.give(person, project, "viewer")
    assert "needs the editor role" in detail(person.patch(f"/api/v1/models/{model}", json={}), 403)
    ok(person.delete(f"{members}/{person.name.upper()}"), 204)
    assert status(person, model) == 404


def test_a_projects_last_admin_cannot_leave(team):
    person = team.person()
    project = ok(person.post("/api/v1/projects", json={"name": person.name}), 201)["id"]
    members = f"/api/page/projects/{project}/members"
    assert "only admin" in detail(person.delete(f"{members}/{person.name}"), 409)
    assert "only admin" in detail(person.put(members, json={"name": person.name, "role": "viewer"}), 409)
    assert "no account" in detail(person.put(members, json={"name": "nobody", "role": "viewer"}), 404)
    assert ok(person.get(members)) == [{"name": person.name, "role": "admin"}]


def test_a_model_in_no_project_is_for_every_account_to_view(team):
    person = team.person()
    assert (status(person, EXAMPLE), status(team.browser(), EXAMPLE)) == (200, 401)
    assert "no project" in detail(person.post(f"/api/page/models/{EXAMPLE}/shares", json={"days": 1}), 403)
    assert status(team.holder(EXAMPLE), EXAMPLE) == 200


def test_a_link_opens_its_view_and_leaves_the_address_bar(team, model):
    shares, client = f"/api/page/models/{model}/shares", team.browser()
    share = ok(team.root.post(shares, json={"days": 7, "query": "?select=a b\r\nX:é&node=%2F"}), 201)
    assert share["path"].startswith("/shared#")  # a browser sends nothing after the # to a proxy
    location = ok(open_link(client, share))["path"]
    assert location == f"/models/{model}?select=a%20b%0D%0AX:%C3%A9&node=%2F"
    assert 'data-role="shared"' in client.get(location).text
    assert ok(team.root.get(shares)) == [share | {"path": None}]


def test_a_link_given_out_with_its_secret_in_the_path_still_opens(team, model):
    client, link = team.browser(), team.holder(model).share["path"].replace("#", "/")
    assert client.get(link).headers["location"] == f"/models/{model}"
    assert status(client, model) == 200


@pytest.mark.parametrize("days", [0, 366, None])
def test_every_link_has_an_end(team, days):
    assert "days" in detail(team.root.post(f"/api/page/models/{EXAMPLE}/shares", json={"days": days}), 422)


@pytest.mark.parametrize("event", ["revoked", "expired", "demoted", "removed", "disabled", "moved"])
def test_a_link_stops_even_in_a_browser_that_opened_it(team, project, model, event):
    author = team.person(project, "editor")
    holder, root = team.holder(model, by=author), team.root
    assert status(holder, model) == 200
    {
        "revoked": lambda: root.delete(f"/api/page/models/{model}/shares/{holder.share['id']}"),
        "expired": lambda: expire(team.data_dir, tables.shares, tables.shares.c.model_id == model),
        "demoted": lambda: team.give(author, project, "viewer"),
        "removed": lambda: root.delete(f"/api/page/projects/{project}/members/{author.name}"),
        "disabled": lambda: root.patch(f"/api/page/users/{author.name}", json={"disabled": True}),
        "moved": lambda: root.patch(f"/api/v1/models/{model}", json={"project": team.project()}),
    }[event]()
    assert "expired or was revoked" in detail(holder.get(f"/api/page/models/{model}/overview"), 401)
    assert "data-lapsed" in holder.get(f"/models/{model}", follow_redirects=True).text
    listed = [share["suspended"] for share in ok(root.get(f"/api/page/models/{model}/shares"))]
    assert listed == ([] if event in ("revoked", "expired") else [True])
    assert "expired or was revoked" in detail(open_link(holder, holder.share), 404)


def test_a_colleagues_link_tells_an_outsider_what_to_ask_for(team, model):
    person = team.person()
    assert f"signed in as <strong>{person.name}</strong>" in person.get(f"/models/{model}").text
    assert "ask to be added" not in team.root.get("/models/missing").text


def test_a_comparison_of_two_versions_gives_their_numbers(team, project, model):
    later = team.model(project)
    assert "<title>net.onnx v1 → net.onnx v2" in team.root.get(f"/compare/{model}/{later}").text
    summary = ok(team.root.get(f"/api/page/models/{later}~{model}/comparison"))
    assert summary["names"] == ["net.onnx v2", "net.onnx v1"]


def test_a_browser_holds_several_links(team, model):
    holder = team.holder(model)
    open_link(holder, team.holder(EXAMPLE).share)
    assert (status(holder, model), status(holder, EXAMPLE)) == (200, 200)
