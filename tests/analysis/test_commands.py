"""`opscope summary` and `opscope check`, and a server whose analysis runs out of time."""

import json

import pytest

import opscope
from tests.analysis.nets import parsed, saved
from tests.support.server import client_of, running_server

NET = """net (float[batch, 8] x, float[8, 30] w, float[30, 2] wb) => (y) {
    ["/body/MatMul"] h = MatMul (x, w)
    ["/body/Relu"] r = Relu (h)
    ["/head/MatMul"] p = MatMul (r, wb)
    ["/head/Softmax"] y = Softmax (p)
}"""


@pytest.fixture
def net(tmp_path):
    return saved(parsed(NET), tmp_path)


def words(text):
    return [" ".join(line.split()) for line in text.splitlines()]


def test_summary_prints_the_table_by_scope(run, net):
    status, output, _ = run("summary", net, "--dim", "batch=10")
    assert status == 0
    assert {
        "y float32[10, 2]",
        "MACs 3,000",
        "body 2 240 80.0% 960 B 2,400 80.0% 2.3 KiB",
        "head 2 60 20.0% 240 B 600 20.0% 160 B",
    } <= set(words(output))


def test_without_sizes_it_gives_formulas_and_says_how_to_bind_them(run, net):
    assert {"MACs 300*batch", "For numbers, add --dim batch=N"} <= set(words(run("summary", net)[1]))
    totals = json.loads(run("summary", net, "--json")[1])["totals"]
    assert (totals["macs"], totals["macs_formula"]) == (None, "300*batch")


def test_the_command_python_and_the_graph_json_agree(run, net):
    loaded = opscope.load(net, {"batch": 10})
    assert json.loads(run("summary", net, "--json", "--dim", "batch=10")[1]) == loaded.summary()
    assert loaded.summary()["totals"] == loaded.to_dict()["totals"]
    assert json.loads(run("check", net, "--json")[1]) == loaded.check()


@pytest.mark.parametrize(
    ("dims", "cause"),
    [
        (["bacth=1"], "no such dimension; its symbols are batch"),
        (["batch=-1"], "not a name and a whole number"),
        (["batch"], "not a name and a whole number"),
        (["batch=1", "batch=2"], "given two sizes"),
    ],
)
def test_a_wrong_dim_is_one_line_and_status_2(run, net, dims, cause):
    status, output, errors = run("summary", net, *(f"--dim={dim}" for dim in dims))
    assert (status, output, errors.count("\n")) == (2, "", 1)
    assert cause in errors


def test_check_fails_on_an_error_and_names_its_node(run, net, tmp_path):
    assert run("check", net)[:2] == (0, f"{net}: no findings\n")
    status, output, _ = run("check", saved(parsed(NET.replace("[30, 2]", "[31, 2]")), tmp_path))
    assert (status, output.splitlines()) == (
        1,
        [
            "error [impossible-matmul] at o2 MatMul /head/MatMul: "
            "[batch, 30] cannot be multiplied by [31, 2]: 30 columns meet 31 rows.",
            f"{net}: 1 error, 0 warnings, 0 notes",
        ],
    )


def test_a_warning_fails_only_a_strict_check(run, tmp_path):
    path = saved(parsed(NET.replace(" x,", " x, float[2] spare,")), tmp_path)
    assert (run("check", path)[0], run("check", path, "--strict")[0]) == (0, 1)


def test_a_failed_analysis_is_not_taken_for_a_verdict(run, net, monkeypatch):
    monkeypatch.setattr("opscope.analysis.infer", lambda *_: 1 // 0)
    status, _, errors = run("check", net)
    assert status == 2
    assert "analysis failed" in errors


def test_the_graph_is_served_although_its_analysis_runs_out_of_time(net, tmp_path):
    with running_server(tmp_path / "data") as url, client_of(url) as client:
        model = client.post("/api/v1/models", files={"file": ("net.onnx", net.read_bytes())}).json()["id"]
    with running_server(tmp_path / "data", "--max-parse-seconds", "1e-9") as url, client_of(url) as client:
        answer = client.get(f"/api/page/models/{model}/analysis")
        assert (answer.status_code, "takes longer than" in answer.json()["detail"]) == (422, True)
        assert client.get(f"/api/page/models/{model}/overview").json()["scopes"]
