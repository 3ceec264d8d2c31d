"""A model is renamed, moved, trashed and restored with all its versions."""

from tests.access.team import ok
from tests.formats.tensorflow import samples as tensorflow
from tests.library.places import MODELS, add, api, listed
from tests.support.uploads import detail, upload

ALL = "?all_versions=true"


def history(client, model):
    return [(item["id"], item["version"]) for item in ok(client.get(api(model, "/versions")))["items"]][::-1]


def test_renaming_and_moving_keep_every_version_with_its_number_and_labels(team, project, new_project):
    client, elsewhere = team.root, new_project()
    one, two, three, four = (add(client, project=project, tag=f"t{at}") for at in range(4))
    ok(client.delete(api(one, "?purge=true")), 204)
    ok(client.delete(api(three)), 204)
    edit = {"name": "renamed", "project": elsewhere, "description": "Only this one"}
    assert ok(client.patch(api(two, ALL), json=edit))["description"] == "Only this one"
    ok(client.post(api(three, "/restore")))
    assert history(client, four) == [(item["id"], item["version"]) for item in (two, three, four)]
    assert listed(client, "tags", project=elsewhere, q="renamed") == [["t3"], ["t2"], ["t1"]]
    assert listed(client, "description", project=elsewhere) == ["", "", "Only this one"]
    assert listed(client, project=project) == []


def test_two_models_become_one_only_when_asked(team, project):
    client = team.root
    there = add(client, project=project, name="there")
    one, two = (add(client, project=project) for _ in range(2))
    assert "already has a model" in detail(client.patch(api(two, ALL), json={"name": "there"}), 409)
    ok(client.patch(api(two, f"{ALL}&merge=true"), json={"name": "there"}))
    assert history(client, there) == [(there["id"], 1), (one["id"], 2), (two["id"], 3)]


def test_versions_that_went_to_the_trash_together_come_back_or_go_together(team, project):
    client = team.root
    one, two, three = (add(client, project=project) for _ in range(3))
    ok(client.delete(api(two)), 204)
    ok(client.delete(api(three, ALL)), 204)
    assert listed(client, project=project) == []
    trash = ok(client.get(MODELS, params={"project": project, "trashed": True, "together": True}))
    assert [(item["version"], item["trashed_versions"]) for item in trash["items"]] == [(3, 2), (2, 1)]
    assert trash["total"] == 2
    ok(client.post(api(three, f"/restore{ALL}")))
    assert history(client, one) == [(one["id"], 1), (three["id"], 3)]
    ok(client.delete(api(one, ALL)), 204)
    ok(client.delete(api(three, f"{ALL}&purge=true")), 204)
    assert listed(client, "version", project=project, trashed=True) == [2]


def test_a_colleagues_version_is_not_taken_out_with_ones_own(team, project, new_project):
    editor, elsewhere = team.person(project, "editor"), new_project()
    team.give(editor, elsewhere, "editor")
    add(team.root, project=project)
    own = add(editor, project=project)
    assert "version 1" in detail(editor.patch(api(own, ALL), json={"project": elsewhere}), 403)
    assert "version 1" in detail(editor.delete(api(own, f"{ALL}&purge=true")), 403)
    assert listed(editor, "version", project=project) == [2, 1]


def test_an_upload_without_a_name_of_its_own_is_no_version_of_another(team, project):
    pasted = [add(team.root, file="Pasted text", project=project, separate=True) for _ in range(3)]
    assert [item["name"] for item in pasted] == ["Pasted text", "Pasted text (2)", "Pasted text (3)"]
    graph = tensorflow.saved_model(tensorflow.meta_graph(tensorflow.op("x", "Placeholder")))
    person, files = team.person(), [("saved_model.pbtxt", graph.encode()), ("assets/words.txt", b"a")]
    answers = [upload(person, *files) for _ in range(2)]
    assert [ok(answer, 201)["name"] for answer in answers] == ["2 files", "2 files (2)"]
