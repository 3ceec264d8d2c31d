"""A weight read through the outline equals the one in the original."""

import os
import tempfile
import zipfile

import numpy as np
import pytest

from opscope import ReadError
from opscope.ir import Limits, node_id
from opscope.library import without_weights
from opscope.library.entries import ModelFile, StoredFile
from opscope.library.store import read_file
from opscope.loading.opened import open_model
from opscope.pipeline import weight_spans, weights
from opscope.pipeline.messages import LocateWeights
from tests.library.test_replicas import heavy


@pytest.fixture(autouse=True)
def own_tempdir(monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", None)  # the job sets it, as it runs in a worker


def outline_of(path, work):
    name = os.fsencode(path)
    spans = weight_spans.locate(LocateWeights(path.name, name, True, [name], os.fsencode(work)), Limits())
    without_weights.write([ModelFile(path.name, "", path.stat().st_size, path)], spans, work / "outline")
    return (work / "outline").read_bytes()


def expanded(path, held, node, work):
    def span(_, offset, length):
        return read_file(path, offset, length)

    return without_weights.expand(
        held, [StoredFile(path.name, path.stat().st_size, path.name)], node, span, work
    )


def read(path, node):
    with open_model(path, name="model", alone=True) as opened:
        try:
            value = weights.with_id(opened.model, node)
            return repr(weights.summary(opened, value)), weights.array(opened.tensor(value)).tolist()
        except ReadError as error:
            return error.cause


def check(path, work, most=4):
    """Compares the largest weights, and returns the outline's size."""
    held = outline_of(path, work)
    with open_model(path, alone=True) as opened:
        stored = [node for node in opened.model.nodes if node.outputs and node.outputs[0].data]
        stored.sort(key=lambda node: -np.prod([size or 1 for size in node.outputs[0].type.shape or ()]))
    for node in map(node_id, stored[:most]):
        assert read(expanded(path, held, node, work)[0].location, node) == read(path, node)
    return len(held)


def test_an_outline_holds_no_large_weight(tmp_path):
    (path := tmp_path / "net.onnx").write_bytes(heavy(0, 2)[0])
    assert check(path, tmp_path) < 1000


def test_a_compressed_model_is_its_own_outline_up_to_a_size(tmp_path, monkeypatch):
    with zipfile.ZipFile(path := tmp_path / "net.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("net.onnx", heavy(0, 1)[0])
    assert check(path, tmp_path) > path.stat().st_size
    monkeypatch.setattr(without_weights, "MOST_BYTES", 1000)
    assert expanded(path, outline_of(path, tmp_path), "w0", tmp_path) is None


def test_a_small_view_of_a_large_weight_is_fetched_too(tmp_path):
    (path := tmp_path / "file").write_bytes(content := os.urandom(50_000))
    spans = {"large": [(0, 100, 40_000)], "view": [(0, 200, 8), (0, 49_999, 5), (0, 60_000, 5)]}
    without_weights.write([ModelFile("file", "", len(content), path)], spans, tmp_path / "outline")
    sparse = expanded(path, (tmp_path / "outline").read_bytes(), "view", tmp_path)[0].location.read_bytes()
    assert sparse == content[:100] + bytes(100) + content[200:208] + bytes(39_892) + content[40_100:]
