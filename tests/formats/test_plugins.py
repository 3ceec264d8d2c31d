import json
import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from opscope.ir import Limits, ReadError
from opscope.parsing.assembly import Assembly
from opscope.parsing.source import Source
from opscope.plugin import Graph

ROOT = Path(__file__).parents[2]
DOCUMENTED = dict(
    re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs/reference/formats.md").read_text("utf-8"), re.S)
)
LOAD = "import json, opscope, sys; print(json.dumps(opscope.load(sys.argv[1]).to_dict()))"


def install(site, module, code, entries):
    (site / f"{module}.py").write_text(code)
    info = site / f"{module}-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text(f"Name: {module}\nVersion: 1\n")
    lines = [
        f"[{group}]\n{name} = {target}\n" for group in entries for name, target in entries[group].items()
    ]
    (info / "entry_points.txt").write_text("".join(lines))


def load(site, path):
    env = os.environ | {"PYTHONPATH": str(site)}
    return subprocess.run([sys.executable, "-c", LOAD, path], env=env, capture_output=True, text=True)


@pytest.fixture
def site(tmp_path):
    entries = tomllib.loads(DOCUMENTED["toml"])["project"]["entry-points"]
    install(tmp_path, "opscope_steps", DOCUMENTED["python"], entries)
    return tmp_path


def test_the_documented_example_reads_its_file(site):
    (site / "model").write_text(DOCUMENTED["text"], newline="\r\n")
    document = json.loads(load(site, site / "model").stdout)
    assert (document["format"], document["totals"]["ops"]) == ("steps", 2)
    assert {(each["code"], each["severity"]) for each in document["findings"]} == {
        ("unknown-operator", "info")
    }


def test_its_errors_name_the_file_and_line(site):
    (site / "model").write_text(DOCUMENTED["text"] + "nonsense\n")
    assert "ReadError: model, line 5: expected" in load(site, site / "model").stderr


def test_faulty_plug_ins_leave_other_formats_alone(site):
    raising = "from opscope.plugin import Reader\nR = Reader('bad', lambda file: 1 / 0, None)"
    install(site, "absent", "import no_such_module", {"opscope.readers": {"absent": "absent:R"}})
    install(site, "raising", raising, {"opscope.readers": {"raising": "raising:R"}})
    result = load(site, ROOT / "static/examples/transformer.onnx")
    assert json.loads(result.stdout)["format"] == "onnx"
    assert "no_such_module" in result.stderr
    assert "ZeroDivisionError" in result.stderr


def assemble(graph, **limits):
    return graph._assemble(Assembly("test", Source("test", b"", limits=Limits(**limits))))


def test_tensors_join_by_name_in_any_order_and_in_place():
    graph = Graph()
    graph.operator(
        "a", "Dense", ["x", "w", "lost"], ["y"], attributes={"limits": (float("inf"), 2**60, True)}
    )
    graph.operator("b", "Relu", ["y"], ["y"])
    graph.output("y")
    graph.input("x")
    graph.weight("w", "float32", [3, "n"])
    model = assemble(graph)
    assert [[value.producer for value in node.inputs] for node in model.nodes[:3]] == [[3, 4, -1], [0], [1]]
    assert model.nodes[0].inputs[1].type.shape == (3, "n")
    assert model.nodes[0].attributes == {"limits": ["Infinity", str(2**60), True]}
    assert [finding.code for finding in model.findings] == ["dangling-input"]


def test_limits_hold_for_plug_ins():
    graph = Graph()
    graph.operator("a", "Relu", [], ["y"], scope="abc")
    with pytest.raises(ReadError, match="max_nesting"):
        assemble(graph, max_nesting=2)
