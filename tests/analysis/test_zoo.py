"""Totals of models that their own frameworks wrote and counted."""

import json

import pytest

from tests.analysis.nets import analysed
from tests.conftest import CORPUS

ZOO = CORPUS.with_name("zoo")
MANIFEST = ZOO / "manifest.jsonl"
ROWS = [json.loads(line) for line in MANIFEST.read_text().splitlines()] if MANIFEST.exists() else []


@pytest.mark.parametrize(
    "row",
    [row for row in ROWS if row["path"].startswith(("counts/", "exports/"))],
    ids=lambda row: row["path"],
)
def test_totals_are_the_frameworks(row):
    answers, expected = analysed(ZOO / row["path"], **row.get("dims", {})), row["expect"]
    totals = answers.totals
    gaps = {
        "params": totals.unknown_weights,
        "weight_bytes": totals.unknown_weights,
        "macs": totals.uncounted,
    }
    for name in expected.keys() & gaps.keys():
        least, most = expected[name] if isinstance(expected[name], list) else [expected[name]] * 2
        assert least <= getattr(totals, name) <= most, name
        assert not gaps[name], name
    assert all(gaps.values()) == bool(expected.get("incomplete"))
