import pytest

from tests.formats import gguf_samples as samples
from tests.formats.nets import chain, forms_of
from tests.support.accounts import new_account
from tests.support.hub import TOKEN
from tests.support.server import client_of, running_server

WEIGHT = "blk.1.ffn_down.weight"


def weight_of(client, model_id):
    stack = client.get(f"/api/v1/models/{model_id}/graph").json()["graphs"]
    while (item := stack.pop()).get("name") != WEIGHT:
        stack += item.get("children", ())
    return client.get(f"/api/v1/models/{model_id}/weights/{item['id']}")


def test_one_person_opens_ids_with_their_own_token(hub, llama, tmp_path, run):
    first = pytest.approx(llama[1][WEIGHT].ravel()[:16].tolist())
    commit = hub.publish("team/llama", samples.split(*llama, 2))
    hub.gated.add("team/llama")
    with (
        running_server(tmp_path / "data", "--workers", "1", "hf://team/llama") as url,
        client_of(url) as client,
    ):
        assert client.get("/api/page/start").json()["hub"]
        [named] = client.get("/api/v1/models").json()["items"]
        added = client.post("/api/v1/imports", json={"id": "team/llama"}).json()
        for model in (named, added):
            assert (model["name"], model["origin"]) == ("team/llama", f"hf://team/llama@{commit}")
            assert weight_of(client, model["id"]).json()["first"] == first
        assert client.post("/api/v1/imports", json={"id": "hf://team/llama"}).json()["id"] == added["id"]

        hub.publish("team/llama", samples.split(*samples.llama(width=64, vocabulary=2000, seed=1), 2))
        later = client.post("/api/v1/imports", json={"id": "team/llama"}).json()
        assert later["version"] == 2
        hub.is_down = True
        assert "cannot be reached" in client.get(f"/api/v1/models/{added['id']}/diff/{later['id']}").text
        hub.is_down = False
        diff = client.get(f"/api/v1/models/{added['id']}/diff/{later['id']}").json()
        assert len(diff["values"]) == len(llama[1])

        status, link, _ = run("push", f"hf://team/llama@{commit}", "--server", url)
        hub.is_down = True
        assert status == 0 and weight_of(client, link.strip().rpartition("/")[2]).json()["first"] == first


def test_a_team_needs_permission_and_never_has_the_operators_token(hub, llama, tmp_path):
    for name in ("open", "gated"):
        hub.publish(f"team/{name}", {"llama.gguf": samples.gguf(*llama)})
    hub.publish("team/lite", {"net.tflite": forms_of("tflite")["TFLite"](chain(2))})
    hub.gated.add("team/gated")
    data = tmp_path / "data"
    account = {"Authorization": f"Bearer {new_account(data, 'ada')}"}

    with running_server(data, "--workers", "1", "--hub") as url, client_of(url) as client:
        assert client.post("/api/v1/imports", json={"id": "team/open"}).status_code == 401
        client.headers.update(account)
        answers = {
            name: client.post("/api/v1/imports", json={"id": f"team/{name}"})
            for name in ("open", "lite", "gated", "none")
        }
        assert [(each.status_code, each.json().get("code")) for each in answers.values()] == [
            (201, None),
            (201, None),
            (403, "hub-gated"),
            (404, "hub-missing"),
        ]
        model_id = answers["open"].json()["id"]
        assert weight_of(client, model_id).status_code == 200
        assert hub.asked and TOKEN not in {each.token for each in hub.asked}
        assert not (tmp_path / "home").exists()

        hub.asked.clear()
        outline = client.get(f"/api/v1/models/{model_id}/file").content
        copy = client.post("/api/v1/models", files={"file": ("copy", outline)}).json()
        assert copy["origin"] is None and weight_of(client, copy["id"]).status_code == 404

    with running_server(data, "--workers", "1") as url, client_of(url) as client:
        client.headers.update(account)
        assert not client.get("/api/page/start").json()["hub"]
        assert client.post("/api/v1/imports", json={"id": "team/open"}).json()["code"] == "hub-off"
        assert weight_of(client, model_id).status_code == 404
    assert not hub.asked
