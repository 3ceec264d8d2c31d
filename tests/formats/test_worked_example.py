"""The format that docs/adding-a-format.md adds works as it is printed."""

import re
import sys
from pathlib import Path

import pytest

import opscope
from opscope import formats
from tests.formats.nets import chain, save

EXAMPLE = (Path(__file__).parents[2] / "docs" / "adding-a-format.md").read_text(encoding="utf-8")


@pytest.fixture
def write(tmp_path, monkeypatch):
    record, reader, samples = re.findall(r"(?s)```python\n(.*?)```", EXAMPLE)[:3]
    save({"steps/__init__.py": record, "steps/reader.py": reader}, tmp_path)
    monkeypatch.setattr(formats, "__path__", [*formats.__path__, str(tmp_path)])
    monkeypatch.setattr(formats, "BUILT_IN", ("steps", *formats.BUILT_IN))
    formats.named.cache_clear()
    exec(samples, names := {})
    yield names["FORMS"]["Steps"]
    formats.named.cache_clear()
    for name in ("opscope.formats.steps", "opscope.formats.steps.reader"):
        sys.modules.pop(name, None)


def test_it_opens_its_own_text_and_its_samples(write, tmp_path):
    printed = re.findall(r"(?s)```text\n(.*?)```", EXAMPLE)[0]
    for text, ops, shape in ((printed, 2, [8]), (write(chain(5)), 5, [4])):
        summary = opscope.load(save(text, tmp_path / "model")).summary()
        assert (summary["format"], summary["totals"]["ops"]) == ("steps", ops)
        assert summary["outputs"][0]["shape"] == shape
