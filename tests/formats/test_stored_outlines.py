"""Graphs that were stored alone open in every release. Their weights are gone, so never write these again."""

import struct
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest

import opscope
from opscope import formats, loading
from opscope.loading import outlines
from opscope.parsing.pieces import Pieces

STORED = Path(__file__).with_name("stored_outlines")
# The operators and parameters that the whole files gave.
TOTALS = {
    "darknet": (2, 10336),
    "gguf": (77, 21664),
    "ncnn": (4, 12288),
    "onnx": (6, 12480),
    "onnx-external": (6, 12480),
    "openvino": (74, 33472),
    "pytorch": (0, 49152),
    "safetensors": (79, 7152),
    "zipped-folder": (6, 12480),
}


def totals_and_codes(outline):
    model = opscope.load(outline)
    totals = model.to_dict()["totals"]
    return (totals["ops"], totals["params"]), [finding.code for finding in loading.read(outline).findings]


@pytest.mark.parametrize("kind", TOTALS)
def test_it_opens_whole(kind):
    assert totals_and_codes(STORED / f"{kind}.zip") == (TOTALS[kind], [])


@pytest.mark.parametrize("kind", ["onnx", "gguf", "pytorch"])
def test_it_opens_when_a_newer_format_looks_in_a_gap(kind, monkeypatch):
    def recognises(source):
        middle = len(source.data) * 5 // 6
        return struct.unpack("<I", source.data[middle : middle + 4]) == (0,)

    known = formats.named("onnx")
    newer = replace(known, forms=(replace(known.forms[0], recognises=recognises),))
    monkeypatch.setattr(formats.plugins, "installed", lambda: [newer])
    assert totals_and_codes(STORED / f"{kind}.zip") == (TOTALS[kind], ["unsent-parts"])


@pytest.mark.parametrize("kind", ["openvino", "ncnn"])
def test_a_reader_that_wants_more_of_the_weights_gives_less_and_says_so(kind, tmp_path):
    """An outline that has lost its pieces stands for a reader that has come to want them."""
    with zipfile.ZipFile(stored := STORED / f"{kind}.zip") as archive:
        archive.extractall(tmp_path)
    outline, files = outlines.found_in(tmp_path), {}
    for number, (name, file) in enumerate(outline.files.items()):
        held = (tmp_path / ".opscope-outline" / str(number)).read_bytes()
        files[name] = Pieces(file.size)
        files[name].add(0, held[:8192] if name.endswith(".bin") else held)
    outlines.write_upload(cut := tmp_path / "cut", outline.entry, files, "withheld")

    def previews(path):
        nodes = loading.read(path).nodes
        return {(node.name, value.data.preview) for node in nodes for value in node.outputs if value.data}

    totals, codes = totals_and_codes(cut)
    assert (totals, "unsent-parts" in codes) == (TOTALS[kind], True)
    assert not any(preview for _, preview in previews(cut) - previews(stored))
