import jsonschema
import pytest

from tests.support.uploads import chain_bytes, detail, stored


@pytest.fixture(scope="module")
def model(client):
    return stored(client, ("net.onnx", chain_bytes(3))).replace("/v1/", "/page/")


@pytest.fixture(scope="module")
def ask(client, model):
    """Calls a route, and checks its answer against the OpenAPI schema, which the server does not."""
    api = client.get("/openapi.json").json()

    def ask(route, body=None, **query):
        method = "post" if body else "get"
        response = client.request(method, f"{model}/{route}", params=query, json=body)
        assert response.status_code == 200, response.text
        described = api["paths"][f"/api/page/models/{{model_id}}/{route}"][method]["responses"]["200"]
        schema = described["content"]["application/json"]["schema"] | {"components": api["components"]}
        jsonschema.validate(response.json(), schema)
        return response.json()

    return ask


def test_the_overview_takes_a_tree_and_switches(ask):
    assert (ask("overview")["format"], ask("overview")["ops"]) == ("onnx", 3)
    assert ask("overview", hide="")["hide"] == []
    assert set(ask("overview", tree="declared", hide="shape,plumbing")["hide"]) == {"shape", "plumbing"}


def test_scopes_lead_to_every_operator(ask):
    views = ask("scopes", {"ids": ["g0"], "deep": True})
    assert {box["id"] for view in views for box in view["boxes"] if box["kind"] == "op"} == {"o0", "o1", "o2"}
    assert [view["id"] for view in ask("scopes", {"ids": ["g0"]})] == ["g0"]


def test_details_tensors_and_documentation(ask):
    details = ask("details", name="block/relu")
    assert details == ask("details", id="o1")
    assert ask("tensor", key=details["inputs"][0]["tensor"]["key"])["producer"]["id"] == "o0"
    assert "Relu" in ask("documentation", id="o1")["title"]


def test_search_and_marks(ask):
    assert ask("search", q="re.u", regex=True)["total"] == 2
    assert ask("search", q="re.u")["total"] == 0
    assert ask("marks", {"scopes": ["g0"], "search": {"q": "relu"}})["total"] == 2
    traces = [{"id": "o0", "direction": "down"}, {"id": "o0", "direction": "between", "to": "o1"}]
    down, between = (ask("marks", {"scopes": ["g0"], "trace": trace})["total"] for trace in traces)
    assert down > between > 0


@pytest.mark.parametrize(
    ("route", "body", "status"),
    [
        ("overview?hide=everything", None, 422),
        ("overview?tree=other", None, 422),
        ("details", None, 422),
        ("details?id=o99", None, 404),
        ("details?name=none", None, 404),
        ("tensor?key=none", None, 404),
        ("search?q=(&regex=true", None, 422),
        ("scopes", {"ids": ["none"]}, 404),
        ("scopes", {"ids": "g0"}, 422),
        ("scopes", {"ids": ["g" * 2**24]}, 413),
        ("marks", {"scopes": ["g0"]}, 422),
    ],
)
def test_bad_questions_get_problems(client, model, route, body, status):
    assert detail(client.request("POST" if body else "GET", f"{model}/{route}", json=body), status)


@pytest.mark.parametrize("name", ["transformer.onnx", "u-net.md"])
def test_an_example_that_has_no_card_still_opens(client, name):
    assert client.get(f"/api/page/models/example-{name}/overview").json()["ops"] > 0


def test_examples_open_without_entering_the_library(client):
    before = client.get("/api/v1/models").json()
    start = client.get("/api/page/start").json()
    assert start["max_file_bytes"] == 10_000_000
    assert start["examples"]
    for example in start["examples"]:
        assert client.get(f"/api/page/models/{example['id']}/overview").json()["ops"] > 0
        detail(client.delete(f"/api/v1/models/{example['id']}"), 403)
    assert client.get("/api/v1/models").json() == before
