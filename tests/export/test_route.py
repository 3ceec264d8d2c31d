import json

import pytest

from tests.export.exporting import blocks, export
from tests.support.server import client_of, running_server
from tests.support.uploads import detail, stored


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with running_server(tmp_path_factory.mktemp("data"), "--workers", "1") as url, client_of(url) as client:
        yield client, stored(client, ("net.onnx", blocks().SerializeToString()))


@pytest.fixture
def ask(served):
    client, address = served[0], served[1].replace("/v1/", "/page/")
    return lambda query="", **body: client.post(f"{address}/export?{query}", json=body)


@pytest.mark.parametrize(("to", "kind"), [("pdf", "application/pdf"), ("png", "image/png")])
def test_a_figure_is_the_one_that_the_command_draws(served, net, to, kind):
    client, address = served
    answer = client.get(f"{address}/figure?to={to}&fit=16:9&depth=1")
    assert (answer.headers["content-type"], answer.content) == (kind, export(net, to, fit=16 / 9, depth=1))


@pytest.mark.parametrize(("query", "cause"), [("fit=wide", "not a ratio"), ("scope=absent", "no scope")])
def test_a_bad_figure_is_refused_with_its_cause(served, query, cause):
    client, address = served
    assert cause in detail(client.get(f"{address}/figure?{query}"), 422)


@pytest.mark.parametrize("to", ["csv", "md", "html"])
def test_the_server_writes_what_the_command_writes(ask, net, to):
    answer = ask("dim=batch=2", to=to, address="dim=batch%3D2")
    assert answer.content == export(net, to, dims={"batch": 2})
    assert answer.headers["content-type"] == "application/octet-stream"


def test_the_graph_json(ask, net):
    assert ask(to="json").json() == json.loads(export(net, "json"))


def test_an_address_stays_text(ask):
    assert b"<b>" not in ask(to="html", address='"><b>').raise_for_status().content


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({"to": "html", "scope": "s9.o99"}, "there is no scope"),
        ({"to": "html", "scope": "o99/g0"}, "o99"),
        ({"to": "csv", "scope": ""}, "scope"),
        ({"to": "pdf"}, "to"),
        ({"to": "html", "theme": "<b>"}, "theme"),
    ],
)
def test_a_bad_request_is_refused_with_its_cause(ask, body, cause):
    message = detail(ask(**body), 422)
    assert cause in message
    assert "internal error" not in message
