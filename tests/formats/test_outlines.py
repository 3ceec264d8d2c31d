"""An upload's outline gives the very model that its whole files give, and holds no large weight."""

import json
import random
import struct
import zipfile
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from opscope import bundle, loading, structure
from opscope.ir import Limits, ReadError, model_files
from opscope.ir.stored import NoValues
from opscope.library import names
from opscope.loading import outlines
from opscope.loading.opened import open_model
from opscope.parsing import wire
from opscope.parsing.pieces import Pieces
from opscope.parsing.ranges import Ranges
from opscope.pipeline import sketching
from tests.formats.nets import all_forms, chain, save
from tests.support.resumable import layers

SHARED = Path(__file__).parents[3] / "shared"
LIMITS = Limits()


class Sent:
    """The outline of a file, or of a folder's files."""

    def __init__(self, path, work, weights="arriving"):
        self.path, self.outline = path, work / "outline"
        files = model_files.files_of(path, ())
        inner, entry, _ = names.in_outline([file.relative_to(path.parent).as_posix() for file in files])
        paths = dict(zip(inner, files, strict=True))
        self.pieces = sketching.outline_of(paths, entry, "net", weights, LIMITS, self.outline)
        self.size = sum(each.held.size for each in self.pieces.values())
        self.share = self.size / sum(each.size for each in self.pieces.values())

    def is_the_whole_model(self):
        first, second = (self.outline.with_name(name) for name in ("first", "second"))
        sketching.sketch(self.outline, "net", LIMITS, first)
        source = self.path if len(self.pieces) > 1 else model_files.files_of(self.path, ())[0]
        model = loading.read(source, name="net", alone=len(self.pieces) == 1)
        bundle.write(model, structure.build(model), second)
        return first.read_bytes() == second.read_bytes()


def zipped(folder, method):
    with zipfile.ZipFile(target := folder.with_suffix(".zip"), "w", method) as archive:
        for file in sorted(folder.iterdir()):
            archive.write(file, f"net/{file.name}")
    return target


def onnx_folder(tmp_path, is_external):
    (folder := tmp_path / "net").mkdir()
    onnx.save(layers(), folder / "net.onnx", save_as_external_data=is_external, location="w.bin")
    (folder / "README.md").write_text("A net.\n")
    return folder


@pytest.mark.parametrize("title", all_forms())
def test_every_form_reads_the_same_from_its_outline(title, tmp_path):
    assert Sent(save(all_forms()[title](chain(300)), tmp_path / "model"), tmp_path).is_the_whole_model()


@pytest.mark.parametrize(
    "pattern",
    [
        "zoo/gguf/llama-split*",
        "zoo/ncnn/RFB-320.*",
        "zoo/openvino/resnet-int8.*",
        "zoo/exports/vit.pt2",
        "zoo/torch/resnet-trace.pt",
        "corpus/keras/resnet18.keras",
        "corpus/tensorflow/tf2onnx_fc_frozen.pb",
        "corpus/mindir/resnet50_narrow.mindir",
    ],
)
@pytest.mark.parametrize("weights", ["arriving", "withheld"])
def test_real_models_are_split(pattern, weights, tmp_path):
    if not (files := list(SHARED.glob(pattern))):
        pytest.skip("the shared models are absent")
    sent = Sent(save({file.name: file.read_bytes() for file in files}, tmp_path / "model"), tmp_path, weights)
    assert sent.share < 0.9
    assert sent.is_the_whole_model()


@pytest.mark.parametrize(
    ("is_external", "method"),
    [
        (False, None),
        (True, None),
        (False, zipfile.ZIP_STORED),
        (True, zipfile.ZIP_STORED),
        (True, zipfile.ZIP_DEFLATED),
    ],
)
def test_weights_stay_behind_in_a_folder_and_in_a_zip(is_external, method, tmp_path):
    folder = onnx_folder(tmp_path, is_external)
    sent = Sent(folder if method is None else zipped(folder, method), tmp_path, "withheld")
    assert sent.size < 40_000
    assert sent.is_the_whole_model()


def test_a_deflated_file_with_weights_inside_goes_whole_or_not_at_all(tmp_path):
    archive = zipped(onnx_folder(tmp_path, is_external=False), zipfile.ZIP_DEFLATED)
    assert Sent(archive, tmp_path).share == 1
    with pytest.raises(ReadError, match="cannot be sent without its weights"):
        Sent(archive, tmp_path, "withheld")


def field(number, content):
    return bytes([number << 3 | wire.BYTES]) + wire.encode_varint(len(content)) + content


def test_weights_that_resemble_a_graph_are_not_sent_as_one(tmp_path):
    """A MindSpore checkpoint has a tensor where a TensorFlow node has its operator's type."""
    tensor = b"\x08\x80\x80\x01" + field(2, b"Float32") + field(3, random.Random(0).randbytes(2**16))
    checkpoint = field(1, field(1, b"weight") + field(2, tensor)) * 3
    with (
        pytest.raises(ReadError, match="MindSpore checkpoint"),
        open_model(save(checkpoint, tmp_path / "ms")),
    ):
        pass
    graph = field(1, field(1, b"x") + field(2, b"Placeholder"))
    with pytest.raises(ReadError, match="cannot be sent without its weights"):
        Sent(save(graph + checkpoint, tmp_path / "model"), tmp_path, "withheld")
    (model := layers()).doc_string = model.producer_version = "模型\n" * 5000
    assert Sent(save(model.SerializeToString(), tmp_path / "model"), tmp_path, "withheld").share < 0.1


def test_of_zipped_weights_beside_a_model_only_the_ends_are_sent(tmp_path):
    folder = onnx_folder(tmp_path, is_external=False)
    np.savez(folder / "weights.npz", np.random.default_rng(0).random(2**17))
    assert Sent(folder, tmp_path, "withheld").pieces["net/weights.npz"].held.size == 8192 + 4096


def test_shards_are_asked_about_together(tmp_path, monkeypatch):
    shards, count, rounds, sketch = {}, 30, [], sketching.sketch
    for shard in range(1, count + 1):
        place = {"dtype": "U8", "shape": [1000]}
        listed = {
            f"l.{shard}.{at}": place | {"data_offsets": [at * 1000, at * 1000 + 1000]} for at in range(150)
        }
        header = json.dumps(listed).encode()
        shards[f"model-{shard:05}-of-{count:05}.safetensors"] = (
            struct.pack("<Q", len(header)) + header + bytes(150_000)
        )
    monkeypatch.setattr(sketching, "sketch", lambda *given: rounds.append(1) or sketch(*given))
    sent = Sent(save(shards, tmp_path / "model"), tmp_path, "withheld")
    assert (len(rounds), sent.size) == (2, sum(map(len, shards.values())) - count * 150_000)
    assert sent.is_the_whole_model()


def test_a_long_gguf_header_brings_hardly_a_byte_of_what_follows(tmp_path):
    def text(word):
        return struct.pack("<Q", len(word)) + word.encode()

    words = [text(f"word{at}") for at in range(30_000)]
    header = b"GGUF" + struct.pack("<IQQ", 3, 1, 1) + text("tokenizer.ggml.tokens")
    header += (
        struct.pack("<IIQ", 9, 8, len(words))
        + b"".join(words)
        + text("w")
        + struct.pack("<IQIQ", 1, 2**18, 0, 0)
    )
    sent = Sent(save(header + bytes(-len(header) % 32 + 2**20), tmp_path / "model"), tmp_path, "withheld")
    assert sent.size <= len(header) + 4096
    assert sent.is_the_whole_model()


def test_masks_that_tell_layers_apart_come_with_the_graph_unless_withheld(tmp_path):
    model = layers(width=64)
    for at, node in enumerate(model.graph.node[1::2]):
        mask = np.triu(np.tril(np.ones((1, 1, 64, 64), np.float32)), -8 if at % 2 else -64)
        model.graph.initializer.append(numpy_helper.from_array(mask, f"mask{at}"))
        model.graph.node.append(helper.make_node("Mul", [node.input[0], f"mask{at}"], [f"masked{at}"]))
        node.input[0] = f"masked{at}"
    path = save(model.SerializeToString(), tmp_path / "model")
    sent = Sent(path, tmp_path)
    assert sent.is_the_whole_model()
    reaches = [node.outputs[0].data.reach for node in loading.read(sent.outline).nodes if "mask" in node.name]
    assert reaches == [0, 9] * 3
    assert Sent(path, tmp_path, "withheld").size < 20_000


def test_an_outline_gives_no_values_and_no_model_from_a_gap(tmp_path):
    sent = Sent(save(layers().SerializeToString(), tmp_path / "model"), tmp_path)
    with pytest.raises(NoValues, match="on their way"), open_model(sent.outline):
        pass
    (head := Pieces(sent.path.stat().st_size)).add(0, sent.path.read_bytes()[:8192])
    outlines.write_upload(sent.outline, "model", {"model": head}, "withheld")
    with pytest.raises(ReadError, match="parts of the file that were not sent"):
        loading.read(sent.outline)


def test_ranges_agree_with_a_set_of_bytes():
    chance = random.Random(0)
    for _ in range(200):
        added = [(chance.randrange(40), chance.randrange(6)) for _ in range(6)]
        ranges, held = Ranges(), {at for offset, length in added for at in range(offset, offset + length)}
        for each in added:
            ranges.add(*each)
        offset, length = chance.randrange(40), chance.randrange(1, 9)
        asked = set(range(offset, offset + length))
        lacking = [at for start, size in ranges.lacking(offset, length) for at in range(start, start + size)]
        assert (ranges.size, ranges.holds(offset, length)) == (len(held), asked <= held)
        assert lacking == sorted(asked - held)
