"""Projects, versions, tags, search and the trash, through the API and on both back ends."""

import secrets
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.access.team import ok, open_link
from tests.library.places import MODELS, add, api, listed, page, send
from tests.support.uploads import chain_bytes, detail

PROJECTS = "/api/v1/projects"


def test_a_project_is_made_renamed_and_deleted_once_empty(team):
    client = team.root
    made = ok(client.post(PROJECTS, json={"name": "  Cafe\u0301 "}), 201)
    address = f"{PROJECTS}/{made['id']}"
    assert "already" in detail(client.post(PROJECTS, json={"name": "CAF\u00c9"}), 409)
    model = add(client, project="caf\u00e9")
    edited = ok(client.patch(address, json={"description": "Two\r\nlines"}))
    assert edited == made | {"name": "Caf\u00e9", "description": "Two\nlines", "models": 1}
    assert edited == ok(client.get(address))
    assert edited in ok(client.get(PROJECTS))["items"]
    ok(client.delete(api(model)), 204)
    assert "trash" in detail(client.delete(address), 409)
    ok(client.delete(api(model, "?purge=true")), 204)
    ok(client.delete(address), 204)
    detail(client.get(address), 404)
    assert "default" in detail(client.delete(f"{PROJECTS}/default"), 409)


def test_uploads_of_one_name_are_versions(team, project, new_project):
    client = team.root
    one, two, three = (add(client, chain_bytes(size), project=project) for size in (2, 3, 4))
    assert add(client, project=new_project())["version"] == 1
    assert [(item["version"], item["previous"]) for item in (one, two, three)] == [
        (1, None),
        (2, one["id"]),
        (3, two["id"]),
    ]
    assert listed(client, "version", project=project, latest=True) == [3]
    assert len(ok(client.get(api(two, f"/diff/{three['id']}")))["added"]) == 1
    ok(client.delete(api(two)), 204)
    assert ok(client.get(api(three))) == three | {"previous": one["id"], "versions": 2}
    assert [item["version"] for item in ok(client.get(api(one, "/versions")))["items"]] == [3, 1]
    assert ok(client.post(api(two, "/restore"))) == two | {"versions": 3}
    other = add(client, file="other.onnx", project=project)
    assert ok(client.patch(api(other), json={"name": "net.onnx"}))["version"] == 4
    assert client.get(api(other, "/file")).headers["content-disposition"].endswith('"other.onnx"')


def test_a_name_is_one_model_however_its_accents_are_spelt(team, project):
    uploads = [add(team.root, file=file, project=project) for file in ("cafe\u0301.onnx", " caf\xe9.onnx ")]
    uploads.append(add(team.root, name=uploads[0]["name"], project=project))
    assert [(item["name"], item["version"]) for item in uploads] == [("caf\xe9.onnx", n) for n in (1, 2, 3)]
    assert team.root.get(api(uploads[0], "/file")).headers["content-disposition"].endswith("cafe%CC%81.onnx")


@pytest.mark.parametrize("field", ["project", "name", "description", "tag"])
def test_a_label_sent_as_a_form_field_is_not_silently_dropped(team, project, field):
    files = {"file": ("net.onnx", chain_bytes())}
    answer = team.root.post(MODELS, params={"project": project}, files=files, data={field: "vision"})
    assert f"`{field}` in the address's query" in detail(answer, 422)
    assert listed(team.root, project=project) == []


def test_uploads_at_the_same_time_get_different_versions_and_one_file(team, project):
    content = chain_bytes(2, secrets.token_hex(4))
    with ThreadPoolExecutor() as threads:
        items = list(threads.map(lambda _: add(team.root, content, project=project), range(4)))
    assert sorted(item["version"] for item in items) == [1, 2, 3, 4]
    assert len(team.place.copies_of(content)) == 1


def test_search_sort_and_paging(team, project):
    def names(**query):
        return listed(team.root, project=project, **query)

    add(team.root, chain_bytes(5), project=project, name="beta", tag=["prod", " int8", "prod"])
    add(team.root, chain_bytes(3), project=project, name="Éclair 100%", description="Für die STRASSE")
    add(team.root, chain_bytes(4), project=project, name="Zeta_1", tag=["prod"])
    beta, eclair, zeta = "beta", "Éclair 100%", "Zeta_1"
    assert names() == [zeta, eclair, beta]
    assert names(sort="name") == [beta, zeta, eclair]
    assert names(sort="size") == names(sort="ops") == [beta, zeta, eclair]
    assert names(sort="ops", order="asc", limit=1, offset=1) == [zeta]
    assert ok(team.root.get(MODELS, params={"project": project, "offset": 3})) == {"items": [], "total": 3}
    assert names(q="straße  e\u0301CLAIR") == names(q="%") == [eclair]
    assert names(q="_") == [zeta]
    assert names(q="PROD onnx") == names(tag="prod", format="onnx") == [zeta, beta]
    assert names(tag=["prod", "int8"]) == [beta]
    assert names(q="' OR 1=1 --") == names(q="\\") == names(format="tflite") == []
    tags = ok(team.root.get("/api/page/tags", params={"project": project}))
    assert tags == [{"name": "int8", "models": 1}, {"name": "prod", "models": 2}]


def test_an_edit_changes_what_it_names_and_what_a_search_finds(team, project):
    model = add(team.root, project=project, description="Kept", tag="old")
    assert ok(team.root.patch(api(model), json={"tags": ["new"]})) == model | {"tags": ["new"]}
    assert listed(team.root, project=project, q="old") == []
    assert listed(team.root, project=project, q="new kept") == ["net.onnx"]


@pytest.mark.parametrize(
    "body",
    [
        '{"name": "  "}',
        '{"name": "two\\nlines"}',
        '{"description": "a\\u0000"}',
        '{"tags": ["\\ud800"]}',
        f'{{"tags": ["{"x" * 65}"]}}',
    ],
)
def test_text_that_cannot_be_kept_is_refused(team, body):
    headers = {"Content-Type": "application/json"}
    field = body.split('"')[1]
    assert field in detail(team.root.patch(f"{MODELS}/any", content=body, headers=headers), 422)


def test_a_nul_in_an_address_is_no_failure(team):
    for address, status in [(f"{MODELS}/%00", 404), (f"{PROJECTS}/%00", 404), (f"{MODELS}?q=%00", 422)]:
        detail(team.root.get(address), status)


def test_the_trash_hides_a_model_and_gives_it_back_whole(team, project):
    client, content = team.root, chain_bytes(2, secrets.token_hex(4))
    model = add(client, content, project=project, tag="kept")
    comment = ok(client.post(page(model, "/comments"), json={"box": "o0", "text": "Hello"}), 201)
    ok(client.delete(api(model)), 204)
    for address in (api(model), api(model, "/file"), page(model, "/overview"), page(model, "/comments")):
        detail(client.get(address), 404)
    detail(client.delete(api(model)), 404)
    assert listed(client, project=project) == []
    assert listed(client, "trashed", project=project, trashed=True, sort="trashed")[0] > model["created"]
    assert ok(client.post(api(model, "/restore"))) == model
    assert client.get(api(model, "/file")).content == content
    assert ok(client.get(page(model, "/comments"))) == [comment]
    ok(client.delete(api(model, "?purge=true")), 204)
    detail(client.post(api(model, "/restore")), 404)
    assert team.place.copies_of(content) == []


def test_equal_bytes_are_stored_once_and_tell_nothing_of_another_project(team):
    ada, bob, content = team.person(), team.person(), chain_bytes(2, secrets.token_hex(4))
    hers = add(ada, content, "secret.onnx", description="Unreleased", tag="secret")
    ok(ada.post(page(hers, "/comments"), json={"box": "o0", "text": "secret"}), 201)
    his = add(bob, content, "public.onnx")
    assert len(team.place.copies_of(content)) == 1
    assert (his["version"], his["project_name"], his["owner"]) == (1, bob.name, bob.name)
    for client, item, unseen in ((bob, his, "secret"), (ada, hers, "public")):
        for address in (MODELS, PROJECTS, "/api/page/tags", api(item, "/graph"), page(item, "/overview")):
            assert unseen not in str(ok(client.get(address)))
    assert ok(bob.get(page(his, "/comments"))) == []
    for project in (hers["project"], ada.name, "nowhere"):
        answers = (
            send(bob, project=project),
            bob.get(MODELS, params={"project": project}),
            bob.get("/api/page/tags", params={"project": project}),
            bob.patch(api(his), json={"project": project}),
        )
        assert {detail(answer, 404) for answer in answers} == {"There is no such project."}
    ok(ada.delete(api(hers, "?purge=true")), 204)
    assert bob.get(api(his, "/file")).content == content


def test_only_its_uploader_or_an_admin_takes_a_model_out_of_reach_of_the_trash(team, project, new_project):
    editor, elsewhere = team.person(project, "editor"), new_project()
    theirs, own = add(team.root, project=project), add(editor, project=project)
    team.give(editor, elsewhere, "viewer")
    detail(send(editor, project=elsewhere), 403)
    detail(editor.patch(api(own), json={"project": elsewhere}), 403)
    assert listed(editor, "deletable", project=project) == [True, True]
    team.give(editor, elsewhere, "editor")
    detail(editor.patch(api(theirs), json={"project": elsewhere}), 403)
    detail(editor.delete(api(theirs, "?purge=true")), 403)
    ok(editor.patch(api(theirs), json={"project": project, "description": "Stays"}))
    moved = ok(editor.patch(api(own), json={"project": elsewhere}))
    assert (moved["project"], moved["version"], moved["previous"]) == (elsewhere, 1, None)
    ok(editor.delete(api(own, "?purge=true")), 204)


def test_a_share_link_shows_nothing_of_the_project(team, project):
    add(team.root, project=project)
    model = add(team.root, project=project, description="Internal", tag="internal")
    link = ok(team.root.post(page(model, "/shares"), json={"query": "", "days": 1}), 201)
    guest = team.browser()
    open_link(guest, link)
    blank = dict.fromkeys(["project", "project_name", "owner", "previous", "role"])
    blank |= {"description": "", "tags": [], "version": 1, "versions": 1, "deletable": False}
    assert ok(guest.get(api(model))) == model | blank
