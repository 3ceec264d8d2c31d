"""Weights that cannot be counted are marked wherever a count is shown."""

import csv
import io
import json

import pytest

import opscope
from tests.cli.conftest import run  # noqa: F401  (a fixture)
from tests.export.exporting import export, texts


def layer(name, kind="Dense", module="keras.layers", **config):
    return {"module": module, "class_name": kind, "config": {"name": name, "dtype": "float32", **config}}


def sequential(name, *layers):
    return {"module": "keras", "class_name": "Sequential", "config": {"name": name, "layers": list(layers)}}


def saved(path, *last):
    inner = sequential("inner", layer("a", units=8), layer("b", units=8), *last)
    path.write_text(
        json.dumps(
            sequential("net", layer("x", "InputLayer", batch_shape=[1, 6]), layer("c", units=6), inner)
        )
    )
    return path


@pytest.fixture
def custom(tmp_path):
    return saved(
        tmp_path / "custom.json", layer("odd", "WideDense", "mine") | {"registered_name": "WideDense"}
    )


def test_every_depth_of_the_json_counts_them(custom):
    summary = opscope.load(custom).summary()
    [inner] = [scope["totals"] for scope in summary["scopes"] if scope["name"] == "inner"]
    types = {type["op"]: type["totals"] for type in summary["op_types"]}
    assert [totals["unknown_weights"] for totals in (summary["totals"], inner, *types.values())] == [
        1,
        1,
        0,
        1,
    ]
    assert types["WideDense"]["weight_bytes"] is None


def test_tables_and_figures_mark_them(custom):
    rows = {
        row["LAYERTYPE"]: row
        for row in csv.DictReader(io.StringIO(export(custom, "csv").decode("utf-8-sig")))
    }
    assert (rows["WideDense"]["PARAMS"], rows["WideDense"]["MACS"], rows["Dense"]["PARAMS"]) == (
        "?",
        "?",
        "72",
    )
    drawn = texts(export(custom, "svg", depth=0, colour="params"))
    assert "128+" in drawn
    assert any(text.endswith("128+ params") for text in drawn)


def test_the_commands_mark_them(custom, tmp_path, run):  # noqa: F811
    assert "170+; 1 operator could not be counted" in run("summary", custom)[1]
    assert "170 → 170+" in run("diff", saved(tmp_path / "plain.json"), custom)[1]
