"""Saved views and comments."""

import pytest
from sqlalchemy import update

from opscope.library import notes, schema
from opscope.library.access.caller import OWNER
from opscope.library.errors import Conflict
from tests.access.team import ok
from tests.library.places import add, page
from tests.support.uploads import chain_bytes, detail


def comment(client, model, box, text="Why?"):
    return ok(client.post(page(model, "/comments"), json={"box": box, "text": text}), 201)


def test_comments_are_pinned_to_nodes_and_scopes(team, project):
    model = add(team.root, project=project)
    on_node = comment(team.root, model, "o0", " <b>为什么</b>?\nSee above. ")
    on_scope = comment(team.root, model, on_node["within"][-1])
    assert on_node["on"] == {"id": "o0", "kind": "op", "name": "block/matmul", "op": "MatMul"}
    assert (on_node["text"], on_node["author"]) == ("<b>为什么</b>?\nSee above.", "root")
    assert (on_scope["on"]["kind"], on_scope["on"]["name"]) == ("scope", "block")
    assert on_scope["within"] == on_node["within"][:-1]
    assert ok(team.root.get(page(model, "/comments?tree=declared"))) == [on_node, on_scope]
    detail(team.root.post(page(model, "/comments"), json={"box": "o99", "text": "Lost"}), 404)
    detail(team.root.post(page(model, "/comments"), json={"box": "o0", "text": " \n"}), 422)


@pytest.mark.parametrize(
    ("name", "found"), [("block", "block"), ("a block of an earlier release", "block/matmul")]
)
def test_a_scope_whose_id_changed_is_found_by_its_first_node(team, project, name, found):
    model = add(team.root, project=project)
    made = comment(team.root, model, "o0")
    database = team.place.database()
    with database.writing() as connection:
        pin = f'{{"id": "s7.o0", "kind": "scope", "name": "{name}"}}'
        connection.execute(update(schema.comments).where(schema.comments.c.id == made["id"]).values(pin=pin))
    database.close()
    assert ok(team.root.get(page(model, "/comments")))[0]["on"]["name"] == found


def test_only_its_author_or_an_admin_deletes_a_note(team, project):
    model, other = add(team.root, project=project), add(team.root, project=project)
    author, colleague = team.person(project, "editor"), team.person(project, "editor")
    bodies = {"/views": {"name": "Head", "query": "node=o1"}, "/comments": {"box": "o1", "text": "Hm"}}
    for route, body in bodies.items():
        first, second = (ok(author.post(page(model, route), json=body), 201) for _ in range(2))
        assert first["deletable"]
        assert ok(colleague.get(page(model, route))) == [
            note | {"deletable": False} for note in (first, second)
        ]
        detail(colleague.delete(page(model, f"{route}/{first['id']}")), 403)
        detail(author.delete(page(other, f"{route}/{first['id']}")), 404)
        ok(author.delete(page(model, f"{route}/{first['id']}")), 204)
        ok(team.root.delete(page(model, f"{route}/{second['id']}")), 204)
        assert ok(author.get(page(model, route))) == []


def test_a_model_takes_only_so_many(place, monkeypatch):
    monkeypatch.setattr(notes, "MOST_PER_MODEL", 1)
    with place.opened() as (database, uploads):
        entry = place.add(uploads)
        with database.writing() as connection:
            notes.add(connection, schema.saved_views, entry, OWNER, {"name": "a", "query": ""})
            with pytest.raises(Conflict, match="at most 1 saved views"):
                notes.add(connection, schema.saved_views, entry, OWNER, {"name": "b", "query": ""})


def test_a_file_read_in_place_is_listed_among_uploads_and_keeps_its_comments(new_place, tmp_path):
    path = tmp_path / "middle.onnx"
    path.write_bytes(chain_bytes(2, "block/wanted"))
    with new_place("folder").serving(path) as client:
        for name in ("first", "last", "zero"):
            add(client, name=name)
        pages = [ok(client.get(f"/api/v1/models?sort=name&limit=1&offset={at}")) for at in range(4)]
        assert [one["items"][0]["name"] for one in pages] == ["first", "last", "middle.onnx", "zero"]
        (model,) = ok(client.get("/api/v1/models?q=MID"))["items"]
        assert "read in place" in detail(client.patch(f"/api/v1/models/{model['id']}", json={}), 403)
        comment(client, model, "o1")
        path.write_bytes(chain_bytes(2, "block/another"))
        ok(client.get(page(model, "/overview")))
        (orphan,) = ok(client.get(page(model, "/comments")))
        assert (orphan["on"]["name"], orphan["within"], orphan["lost"]) == ("block/wanted", [], True)
