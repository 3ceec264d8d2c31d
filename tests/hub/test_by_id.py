import json
import zipfile

import pytest
from huggingface_hub import constants

import opscope
from opscope import ReadError
from opscope.hub.errors import Gated, Missing, Offline
from tests.formats import gguf_samples as samples
from tests.formats.nets import chain, forms_of, save
from tests.support.hub import TOKEN

WEIGHT = "blk.1.ffn_down.weight"


def first_values(tensors):
    return pytest.approx(tensors[WEIGHT].ravel()[:16].tolist())


def test_headers_give_the_same_model_and_one_weight_moves_only_its_own_bytes(hub, llama, tmp_path):
    keys, tensors = llama
    content = samples.gguf(keys, tensors)
    hub.publish("team/llama", {"README.md": b"#", "a": b"", "b": b"", "llama.gguf": content})
    model = opscope.load("hf://team/llama")
    assert model.summary() == opscope.load(save(content, tmp_path / "local.gguf")).summary()
    [note] = model.check()["findings"]
    assert note["severity"] == "info" and "only headers were fetched" in note["message"]
    assert (before := hub.sent_bytes) < len(content) / 15
    assert model.weight(WEIGHT)["first"] == first_values(tensors)
    assert hub.sent_bytes - before == tensors[WEIGHT].nbytes
    assert {(each.host, each.token) for each in hub.asked} == {("hub", TOKEN), ("files", None)}
    assert "/elsewhere" not in {each.path for each in hub.asked}


@pytest.mark.parametrize("is_plain_mirror", [False, True])
def test_the_revision_is_pinned(hub, llama, is_plain_mirror):
    hub.is_plain_mirror = is_plain_mirror
    commit = hub.publish("team/llama", samples.split(*llama, 2))
    model = opscope.load("hf://team/llama")
    keys, later = samples.llama(width=64, vocabulary=2000, seed=1)
    hub.publish("team/llama", samples.split(keys, later, 2))
    assert model.weight(WEIGHT)["first"] == first_values(llama[1])
    assert opscope.load("hf://team/llama").weight(WEIGHT)["first"] == first_values(later)
    assert opscope.load(f"hf://team/llama@{commit}").weight(WEIGHT)["first"] == first_values(llama[1])


def test_gated_missing_and_offline_each_have_their_message(hub, llama, monkeypatch):
    hub.publish("team/llama", {"llama.gguf": samples.gguf(*llama)})
    hub.gated.add("team/llama")
    monkeypatch.setenv("HF_TOKEN", "hf_other")
    for id, kind, words in [
        ("team/llama", Gated, "is gated.*HF_TOKEN"),
        ("team/none", Missing, "has no such model"),
        ("team/llama@v9", Missing, 'no revision "v9"'),
        ("team/llama/other.gguf", Missing, "no such file"),
    ]:
        with pytest.raises(kind, match=f"^hf://team/.*{words}"):
            opscope.load(f"hf://{id}")
    hub.is_down = True
    with pytest.raises(Offline, match="cannot be reached"):
        opscope.load("hf://team/llama")
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    hub.asked.clear()
    with pytest.raises(Offline, match="HF_HUB_OFFLINE is set"):
        opscope.load("hf://team/llama")
    assert not hub.asked


def test_what_was_opened_before_opens_offline_and_says_why_it_has_no_values(hub, llama):
    hub.publish("team/llama", {"llama.gguf": samples.gguf(*llama)})
    summary = opscope.load("hf://team/llama").summary()
    hub.is_down = True
    model = opscope.load("hf://team/llama")
    assert model.summary() == summary
    with pytest.raises(Offline, match="cannot be reached"):
        model.weight(WEIGHT)


def test_files_that_another_program_has_downloaded_are_used(hub, llama):
    from huggingface_hub import hf_hub_download

    hub.publish("team/llama", {"llama.gguf": samples.gguf(*llama)})
    hf_hub_download("team/llama", "llama.gguf", endpoint=hub.url)
    hub.is_down = True
    assert opscope.load("hf://team/llama").weight(WEIGHT)["first"] == first_values(llama[1])
    hub.is_down = False
    model = opscope.load("hf://team/llama")
    hub.asked.clear()
    assert model.weight(WEIGHT)["first"] == first_values(llama[1]) and not hub.asked


def test_of_several_models_one_must_be_named(hub, llama):
    parts = {f"q8/{name}": part for name, part in samples.split(*llama, 2).items()}
    hub.publish("team/many", {"config.json": b"{}", "f32.gguf": samples.gguf(*llama), **parts})
    with pytest.raises(ReadError, match=r"several models.*one of f32.gguf, q8/model-00001-of-00002.gguf$"):
        opscope.load("hf://team/many")
    totals = [
        opscope.load(f"hf://team/many/{name}").summary()["totals"] for name in ("f32.gguf", "q8", *parts)
    ]
    assert totals == [totals[0]] * 4


def test_a_format_without_a_header_is_downloaded(hub):
    hub.publish("team/net", {"README.md": b"#", "lite/net.tflite": forms_of("tflite")["TFLite"](chain(2))})
    assert opscope.load("hf://team/net/lite/net.tflite").summary()["format"] == "tflite"


def test_a_copied_outline_causes_no_request_and_gives_no_zeros(hub, llama, tmp_path):
    hub.publish("team/llama", {"llama.gguf": samples.gguf(*llama)})
    summary = opscope.load("hf://team/llama").summary()
    [outline] = (tmp_path / "home").rglob("*.zip")
    hub.asked.clear()
    copy = opscope.load(outline)
    with pytest.raises(ReadError, match="only the model's headers are here"):
        copy.weight(WEIGHT)
    assert copy.summary() == summary and opscope.diff(copy, copy).verdict == "unknown"
    assert not hub.asked


@pytest.mark.parametrize(
    "files", [{"../x": {"size": 1, "held": []}}, {"x": {"size": 1, "held": [[0, 9]]}}, 7]
)
def test_a_damaged_outline_is_refused(tmp_path, files):
    with zipfile.ZipFile(tmp_path / "outline.zip", "w") as archive:
        archive.writestr(".opscope-outline/0", b"")
        archive.writestr(
            ".opscope-outline/files.json", json.dumps({"label": "", "entry": "", "files": files})
        )
    with pytest.raises(ReadError, match="outline of a model is damaged"):
        opscope.load(tmp_path / "outline.zip")


def test_every_command_takes_an_id(hub, llama, run):
    hub.publish("team/llama", {"llama.gguf": samples.gguf(*llama)})
    id = "hf://team/llama"
    assert run("summary", id)[1].startswith(id)
    assert run("check", "--strict", id)[0] == 0
    assert json.loads(run("weights", id, WEIGHT, "--json")[1])["first"] == first_values(llama[1])
    assert json.loads(run("export", id, "--to", "json")[1])["format"] == "gguf"
    assert run("diff", id, f"{id}/llama.gguf")[0] == 0
    assert run("summary", "hf://team/none")[::2] == (2, run("check", "hf://team/none")[2])
