"""The summary's table of scopes leaves out no cost."""

import re

import pytest

import opscope
from opscope.static_folder import STATIC

EXAMPLES = STATIC / "examples"


def test_the_embedding_and_the_head_have_rows_in_their_places(run):
    _, output, _ = run("summary", str(EXAMPLES / "llm-8b.json"))
    rows = re.findall(r"^( {0,2}\S.*?)  +[\d,]+ +([\d,]+) +[\d.]+%", output.split("\nOperator type")[0], re.M)
    assert rows == [
        ("model", "7,503,876,096"),
        ("  embed_tokens (Gather)", "524,288,000"),
        ("  layers.0–31 ×32", "6,979,584,000"),
        ("  norm", "4,096"),
        ("lm_head (MatMul)", "524,288,000"),
    ]


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.onnx")), ids=lambda path: path.name)
def test_the_parameters_of_each_level_add_up(path):
    summary = opscope.load(path).summary()
    wholes = {None: summary} | {scope["id"]: scope for scope in summary["scopes"]}
    parts = [*summary["scopes"], *summary["lone_operators"]]
    for parent in {None, *(part["parent"] for part in parts)}:
        held = sum(part["totals"]["params"] for part in parts if part["parent"] == parent)
        assert held == wholes[parent]["totals"]["params"]
