"""A change is refused once what it expects is no longer so, and a repeated one is done once."""

import secrets
from concurrent.futures import ThreadPoolExecutor

import pytest

from opscope.library import catalogue
from opscope.library.access.caller import OWNER
from tests.access.team import ok
from tests.library.places import MODELS, add, api, listed, page
from tests.support.uploads import chain_bytes, detail


def trashed(client, model):
    ok(client.delete(api(model)), 204)
    return listed(client, "trashed", project=model["project"], trashed=True)[0]


def test_a_model_that_left_the_trash_is_not_deleted_for_good(team, project):
    client, model = team.root, add(team.root, project=project)
    stale = {"purge": True, "if_trashed": trashed(client, model)}
    ok(client.post(api(model, "/restore")))
    assert "restored" in detail(client.delete(api(model), params=stale), 409)
    again = trashed(client, model)
    detail(client.delete(api(model), params=stale), 409)
    ok(client.delete(api(model), params=stale | {"if_trashed": again}), 204)
    detail(client.post(api(model, "/restore")), 404)


def test_a_restore_between_the_check_and_the_deletion_wins(place):
    with place.opened() as (database, uploads):
        one, two = place.add(uploads), place.add(uploads)
        with database.writing() as connection:
            catalogue.trash(connection, both := catalogue.Choice(two.id, all_versions=True))
            which = catalogue.to_purge(connection, both, OWNER)
            catalogue.restore(connection, catalogue.Choice(one.id))
        uploads.purge(which)
        assert uploads.files(one.id) == uploads.files(two.id)


def test_a_version_that_nobody_saw_is_not_trashed(team, project):
    seen, _ = add(team.root, project=project), add(team.root, project=project)
    detail(team.root.delete(api(seen, "?all_versions=true&if_versions=1")), 409)
    assert listed(team.root, "version", project=project) == [2, 1]


def test_tags_that_two_people_add_and_remove_all_count(team, project):
    model = add(team.root, project=project, tag=["base", "draft"])
    ok(team.root.patch(api(model), json={"add_tags": ["approved"]}))
    edited = ok(team.root.patch(api(model), json={"add_tags": ["int8"], "remove_tags": ["draft"]}))
    assert edited["tags"] == ["approved", "base", "int8"]
    many = [str(number) for number in range(30)]
    assert "at most 32 tags" in detail(team.root.patch(api(model), json={"add_tags": many}), 422)


@pytest.mark.parametrize("field", ["name", "description"])
@pytest.mark.parametrize("of_project", [False, True])
def test_an_edit_does_not_overwrite_one_that_it_never_saw(team, project, field, of_project):
    client = team.root
    address = f"/api/v1/projects/{project}" if of_project else api(add(client, project=project))
    expected = {field: ok(client.get(address))[field]}
    first, second = ({field: secrets.token_hex(4), "expected": expected} for _ in range(2))
    saved = ok(client.patch(address, json=first))
    assert ok(client.patch(address, json=first)) == saved
    assert f"changed the {field}" in detail(client.patch(address, json=second), 409)
    assert ok(client.get(address)) == saved


def test_a_role_changes_only_from_the_one_that_was_seen(team, project):
    name, members = team.person(project, "editor").name, f"/api/page/projects/{project}/members"

    def give(role, expected):
        return team.root.put(members, json={"name": name.upper(), "role": role, "expected": expected})

    assert "already a member, as editor" in detail(give("viewer", "none"), 409)
    assert "editor meanwhile" in detail(give("admin", "viewer"), 409)
    detail(team.root.delete(f"{members}/{name}?expected=viewer"), 409)
    assert {"name": name, "role": "editor"} in ok(team.root.get(members))
    ok(team.root.delete(f"{members}/{name}?expected=editor"), 204)
    assert "removed" in detail(give("admin", "editor"), 409)
    assert ok(give("viewer", "none"))["role"] == "viewer"


def test_a_repeated_request_makes_one_thing(team, project):
    client, key = team.person(project, "editor"), {"Idempotency-Key": secrets.token_hex(8)}
    content = chain_bytes(2, secrets.token_hex(4))

    def send(_):
        files = {"file": ("net.onnx", content)}
        return ok(client.post(MODELS, params={"project": project}, files=files, headers=key), 201)

    with ThreadPoolExecutor() as threads:
        model, *others = threads.map(send, range(3))
    assert (others, len(team.place.copies_of(content))) == ([model, model], 1)
    for address, body in {
        page(model, "/comments"): {"box": "o0", "text": "Once"},
        page(model, "/views"): {"name": "Once", "query": ""},
        page(model, "/shares"): {"days": 1},
        "/api/page/tokens": {"label": "Once"},
    }.items():
        answers = [ok(client.post(address, json=body, headers=key), 201) for _ in range(2)]
        assert [made["id"] for made in ok(client.get(address))] == [answers[1]["id"]]
    body = {"name": secrets.token_hex(4)}
    first, second = (ok(client.post("/api/v1/projects", json=body, headers=key), 201) for _ in range(2))
    assert first == second


def test_a_key_swallows_no_other_request(team, project):
    model, key = add(team.root, project=project), {"Idempotency-Key": "1"}
    for client, text in ((team.root, "One"), (team.root, "Two"), (team.person(project, "editor"), "One")):
        ok(client.post(page(model, "/comments"), json={"box": "o0", "text": text}, headers=key), 201)
    assert len(ok(team.root.get(page(model, "/comments")))) == 3
