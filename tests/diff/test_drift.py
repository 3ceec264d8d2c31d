"""How far weights moved, against NumPy on the whole tensors."""

import json
import tracemalloc

import gguf
import numpy as np
import pytest

import opscope
from opscope import ReadError
from opscope.analysis.diff import streams
from opscope.ir.tensors import View
from tests.cli.conftest import run  # noqa: F401
from tests.formats import gguf_samples as samples
from tests.formats.nets import save
from tests.support.server import client_of, running_server


def distance(before, after, names):
    a, b = (
        np.concatenate([each[name].ravel() for name in names], dtype=np.float64) for each in (before, after)
    )
    return pytest.approx(np.linalg.norm(b - a) / np.linalg.norm(a))


@pytest.fixture
def files(tmp_path):
    def files(keys, *models):
        return [save(samples.gguf(keys, each), tmp_path / f"{at}.gguf") for at, each in enumerate(models)]

    return files


def drift(paths, **options):
    return opscope.diff(*map(opscope.load, paths), **options).to_dict()["drift"]


def tuned(base):
    """Layer N moves by N percent."""
    noise = samples.random({name: each.shape for name, each in base.items()}, seed=9)
    share = {name: int(name.split(".")[1]) / 100 if name.startswith("blk") else 0 for name in base}
    return {name: each + noise[name] * np.float32(share[name]) for name, each in base.items()}


def test_each_layer_and_weight_of_a_fine_tuned_copy(files, run):  # noqa: F811
    keys, base = samples.llama(layers=4)
    paths = files(keys, base, later := tuned(base))
    found = drift(paths)
    assert (found["relative"], found["measured"], found["unmeasured"]) == (
        distance(base, later, base),
        len(base),
        0,
    )
    assert {each["name"]: each["relative"] for each in found["weights"]} == {
        name: distance(base, later, [name]) for name in base
    }
    assert [scope["relative"] for scope in found["scopes"] if scope["in_repeat"]] == [
        distance(base, later, [name for name in base if name.startswith(f"blk.{layer}.")])
        for layer in range(4)
    ]
    status, text, _ = run("diff", *paths)
    assert status == 1 and "Weights moved by" in text
    assert ".3 " in text.partition("\nBlock")[2].splitlines()[1]
    assert drift(paths, structure_only=True) is None and drift(paths[:1] * 2) is None


def test_a_quantized_copy_is_measured_in_its_real_values(files):
    keys, base = samples.llama()
    type = gguf.GGMLQuantizationType.Q4_0
    packed = {name: gguf.quantize(each, type) for name, each in base.items() if each.ndim == 2}
    stored = base | {name: ("q4_0", base[name].shape, raw.tobytes()) for name, raw in packed.items()}
    real = base | {name: gguf.dequantize(raw, type) for name, raw in packed.items()}
    found = drift(files(keys, base, stored))
    assert (found["relative"], found["unmeasured"]) == (distance(base, real, base), 0)


def test_what_has_no_certain_counterpart_or_no_distance_is_not_measured(files):
    ones = np.ones((4, 8), np.float32)
    before = {"moved": ones, "wider": ones, "broken": ones, "zero": 0 * ones, "old": 2 * ones}
    after = {"moved": 1.5 * ones, "wider": ones[:2], "broken": np.nan * ones, "zero": ones, "new": 3 * ones}
    document = opscope.diff(*map(opscope.load, files({}, before, after))).to_dict()
    assert {each["name"]: (each["relative"], each["measured"]) for each in document["drift"]["weights"]} == {
        "moved": (0.5, 1),
        "wider": (None, 0),
        "broken": (None, 0),
        "zero": (None, 1),
        "new": (None, 0),
    }
    assert [each["name"] for each in document["removed"] + document["added"]] == ["old", "new"]
    json.dumps(document, allow_nan=False)


def test_memory_does_not_grow_with_a_tensor(files):
    count = 2**23
    paths = files({}, {"w": np.ones(count, np.float32)}, {"w": np.full(count, 1.25, np.float16)})
    models = list(map(opscope.load, paths))
    opscope.diff(models[1], models[1])  # imports
    tracemalloc.start()
    found = opscope.diff(*models).to_dict()["drift"]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found["relative"] == 0.25 and peak < 2 * count


@pytest.mark.parametrize("most_held", [1000, 30])
@pytest.mark.parametrize(
    "view",
    [
        View(0, (4, 3, 2, 5), (30, 5, 15, 1)),
        View(1, (4, 3, 5), (30, 2, 6)),
        View(0, (1, 3, 8, 5), (120, 5, 15, 1)),
        View(7, (1,), (1,)),
    ],
)
def test_a_view_of_a_stream_is_that_of_the_array(view, most_held, monkeypatch):
    monkeypatch.setattr(streams, "_MOST_HELD", most_held)
    source = np.arange(120)
    expected = np.lib.stride_tricks.as_strided(
        source[view.offset :], view.sizes, np.multiply(view.strides, 8)
    )
    found = np.concatenate(list(streams.viewed(lambda: np.array_split(source, 17), view)))
    assert found.tolist() == expected.ravel().tolist()


def test_a_view_that_would_hold_too_much_is_refused(monkeypatch):
    monkeypatch.setattr(streams, "_MOST_HELD", 30)
    with pytest.raises(ReadError, match="another order"):
        list(streams.viewed(lambda: [np.arange(120)], View(0, (10, 12), (1, 10))))


def test_the_page_gets_each_boxs_sums(files, tmp_path):
    keys, base = samples.llama(layers=4)
    paths = files(keys, base, later := tuned(base))
    with running_server(tmp_path / "data", "--workers", "1", *paths) as url, client_of(url) as client:
        ids = {each["name"]: each["id"] for each in client.get("/api/v1/models").json()["items"]}
        page = f"/api/page/models/{ids['0.gguf']}~{ids['1.gguf']}"
        movement, overview = (client.get(f"{page}/{part}").json() for part in ("comparison", "overview"))
    sums = [box["drift"] for box in overview["scopes"][0]["boxes"] if "drift" in box]
    moved, before = (sum(each[key] for each in sums) for key in ("moved", "before"))
    assert (moved / before) ** 0.5 == distance(base, later, base)
    assert movement["movement"]["leads"] and movement["movement"]["farthest"][0][1].startswith("blk.3.")
