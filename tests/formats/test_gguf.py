import io
import json
import math
import random
import struct
from contextlib import suppress

import gguf as library
import numpy as np
import pytest

import opscope
from opscope import ReadError, loading
from opscope.formats.gguf import blocks
from opscope.formats.gguf.tensors import DTYPES
from opscope.ir import Limits, dtypes
from opscope.loading.opened import open_model
from opscope.pipeline import weights
from tests.cli.conftest import run  # noqa: F401
from tests.formats import gguf_samples as samples
from tests.formats.nets import save
from tests.fuzz import gguf as fuzz
from tests.support.server import client_of, running_server

MATRIX = np.arange(6, dtype=np.float32).reshape(2, 3)
DECODED = [type for type in library.quants._type_traits if dtypes.is_in_blocks(type.name.lower())]


@pytest.fixture
def saved(tmp_path):
    return lambda content, name="model.gguf": save(content, tmp_path / name)


def values(path, name):
    with open_model(path) as opened:
        return weights.array(opened.tensor(weights.named(opened.model, name, "")))


def test_every_type_has_the_number_and_the_bytes_that_the_library_gives_it():
    for type, (elements, size) in library.GGML_QUANT_SIZES.items():
        name = DTYPES[type.value]
        assert name == type.name.lower() or elements == 1
        # The library still has the 32-bit scales that GGML gave up for q8_1.
        assert dtypes.byte_count(name, elements) == (36 if name == "q8_1" else size), name


def test_quantized_values_are_the_real_numbers_however_blocks_fall_into_reads(saved, monkeypatch):
    monkeypatch.setattr("opscope.parsing.weights.files.BLOCK", 1000)
    generator = np.random.default_rng(0)
    raws = {
        type: generator.integers(256, size=(5, 8 * library.GGML_QUANT_SIZES[type][1]), dtype=np.uint8)
        for type in DECODED
    }
    with np.errstate(all="ignore"):
        expected = {type.name: library.dequantize(raw, type) for type, raw in raws.items()}
    tensors = {
        type.name: (type.value, expected[type.name].shape, raw.tobytes()) for type, raw in raws.items()
    }
    with open_model(saved(samples.gguf({}, tensors))) as opened:
        for node in opened.model.nodes:
            np.testing.assert_array_equal(weights.array(opened.tensor(node.outputs[0])), expected[node.name])
    assert len(opened.model.nodes) > 20


@pytest.mark.parametrize(
    ("dtype", "raw", "first"),
    [
        ("q1_0", struct.pack("<eB15x", 0.5, 0b0110), [-0.5, 0.5, 0.5, -0.5]),
        ("q2_0", struct.pack("<eB15x", 0.5, 0b11_10_01_00), [-0.5, 0, 0.5, 1]),
        ("q8_1", struct.pack("<ee4b28x", 0.5, 9, 1, -2, 3, -128), [0.5, -1, 1.5, -64]),
        ("q8_k", struct.pack("<f4b284x", 0.5, 1, -2, 3, -128), [0.5, -1, 1.5, -64]),
    ],
)
def test_types_that_the_library_does_not_decode(saved, dtype, raw, first):
    path = saved(samples.gguf({}, {"w": (dtype, (dtypes.block(dtype).elements,), raw)}))
    assert values(path, "w")[:4].tolist() == first


def test_finite_scales_give_finite_values_and_a_broken_one_is_found(saved):
    generator = np.random.default_rng(1)
    for dtype, place in blocks.SCALES.items():
        rows = generator.integers(256, size=(2000, dtypes.block(dtype).bits // 8), dtype=np.uint8)
        is_sound = np.isfinite(rows[:, place].copy().view("<f2")).all(axis=1)
        assert np.isfinite(blocks.decoder(dtype)(rows[is_sound])).all(), dtype
    sound, broken = struct.pack("<e32x", 1), struct.pack("<e32x", math.nan)
    tensors = {"sound": ("q8_0", (2, 32), sound * 2), "broken": ("q8_0", (2, 32), sound + broken)}
    (finding,) = opscope.load(saved(samples.gguf({}, tensors))).check()["findings"]
    assert "32" in finding["message"] and "NaN" in finding["message"] and finding["node"] == "w1"


@pytest.mark.parametrize(("version", "order"), [(1, "<"), (2, "<"), (3, ">")])
def test_older_versions_and_the_other_byte_order(saved, version, order):
    keys = {"general.alignment": 64, "general.name": "é", "rate": 1e-5, "sizes": [1, 2]}
    path = saved(samples.Writer(version, order).file(keys, {"a": MATRIX[0], "b": MATRIX.astype(np.float16)}))
    metadata = loading.read(path).metadata
    assert [metadata[key] for key in keys] == ["64", "é", "1e-05", "[1, 2]"]
    np.testing.assert_array_equal(values(path, "b"), MATRIX)


def test_a_vocabulary_is_summarised(saved):
    keys = {"tokens": [f"word{number}" for number in range(30_000)], "scores": [0.5] * 30_000, "after": 7}
    metadata = loading.read(saved(samples.gguf(keys, {"w": MATRIX}))).metadata
    assert metadata["tokens"].startswith('30,000 items: "word0", "word1"') and len(metadata["tokens"]) < 200
    assert metadata["scores"].startswith("30,000 items: 0.5") and metadata["after"] == "7"


def test_only_the_header_counts_towards_the_size_limit(saved):
    path = saved(samples.gguf({}, {"w": np.zeros(1000, np.float32)}))
    assert loading.read(path, limits=Limits(max_file_bytes=500)).format == "gguf"
    with pytest.raises(ReadError, match="max_file_bytes"):
        loading.read(path, limits=Limits(max_file_bytes=30))


@pytest.mark.parametrize("number", [99, 42])
def test_a_type_of_the_future_or_of_a_fork_keeps_its_bytes_and_has_no_values(saved, number):
    model = opscope.load(saved(samples.gguf({}, {"new": (number, (64, 128), bytes(64 * 34)), "w": MATRIX})))
    totals = model.summary()["totals"]
    assert (totals["params"], totals["weight_bytes"]) == (64 * 128 + 6, 64 * 34 + 24)
    assert "unknown-dtype" in [finding["code"] for finding in model.check()["findings"]]
    with pytest.raises(ReadError, match="unknown type"):
        model.weight("new")


def test_any_part_or_the_folder_opens_a_split_model(saved):
    keys, tensors = samples.llama()
    folder = saved(samples.split(keys, tensors, 3), "parts")
    whole = opscope.load(saved(samples.gguf(keys, tensors))).summary()
    first, second, third = sorted(folder.iterdir())
    assert list(loading.find_models(folder)) == [first]
    assert set(loading.named_files(second, Limits())) == {first.name, third.name}
    for path in (folder, first, second):
        assert opscope.load(path).summary() == whole
        np.testing.assert_array_equal(values(path, "blk.1.ffn_down.weight"), tensors["blk.1.ffn_down.weight"])


def test_what_is_wrong_with_a_split_model_is_named(saved):
    keys, tensors = samples.llama()
    folder = saved(samples.split(keys, tensors, 3), "parts")
    first, second, third = sorted(folder.iterdir())

    def cause(path=first, **options):
        with pytest.raises(ReadError) as caught:
            loading.read(path, **options)
        return caught.value.cause

    assert "choose all its parts together" in cause(alone=True)
    assert "named NAME-00001-of-00003.gguf" in cause(saved(first.read_bytes(), "renamed.gguf"))
    third.write_bytes(third.read_bytes()[:-1])
    assert f'its part "{third.name}": it is cut short' in cause()
    third.write_bytes(samples.split(*samples.llama(layers=1), 3)[third.name])
    assert "not one model's" in cause()
    third.write_bytes(second.read_bytes())
    assert "another place" in cause()
    first.unlink()
    assert f'its part "{first.name}" is missing' in cause(folder)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (
            samples.gguf({}, {"a": ("float32", (100,), bytes(32)), "b": MATRIX}),
            "needs 400 bytes, and has room for 32",
        ),
        (samples.gguf({}, {"a": ("float32", (4,), b""), "b": MATRIX}), "same byte"),
        (samples.gguf({}, {"a": ("q4_0", (2, 16), bytes(18))}), "not whole blocks"),
        (samples.gguf({}, {"a": ("float32", (2**62, 4), bytes(8))}), "impossible size"),
        (samples.gguf({}, {"a": MATRIX})[:-1], "cut short"),
        (samples.gguf({"tokens": ["a"]}, {}), "no tensor"),
        (b"GGUF" + struct.pack("<IQQ", 3, 2**60, 0), "ends inside its header"),
        (b"GGUF" + struct.pack("<IQQ", 4, 0, 0), "version 4"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_header_that_lies_is_a_clear_error(saved, content, cause):
    with pytest.raises(ReadError, match=cause):
        loading.read(saved(content))


def test_damage_raises_nothing_but_a_read_error():
    generator, refused = random.Random(0), 0
    for seed in fuzz.seeds():
        for _ in range(200):
            data = bytearray(seed)
            data[generator.randrange(min(len(data), 1200))] = generator.choice([0, 1, 9, 255])
            refused += 1
            with suppress(ReadError):
                fuzz.run(bytes(data))
                refused -= 1
    assert 50 < refused < 550


def test_a_split_model_is_pushed_whole_and_gives_its_values_on_a_server(saved, tmp_path, run):  # noqa: F811
    keys, tensors = samples.llama()
    second = sorted(saved(samples.split(keys, tensors, 3), "parts").iterdir())[1]
    name = "blk.1.ffn_down.weight"
    listed = json.loads(run("weights", second, "--json", "--no-values")[1])["weights"]
    node = next(row["id"] for row in listed if row["name"] == name)
    with running_server(tmp_path / "data", "--workers", "1") as url, client_of(url) as client:
        model = "/api/v1/models/" + run("push", second, "--server", url)[1].strip().rpartition("/")[2]
        assert client.get(f"{model}/summary").json() == opscope.load(second).summary()
        np.testing.assert_array_equal(
            np.load(io.BytesIO(client.get(f"{model}/weights/{node}/npy").content)), tensors[name]
        )
