"""Which files make up a checkpoint, and what is said of damaged ones."""

import json
import struct

import pytest

import opscope
from opscope import loading
from opscope.ir import Limits, ReadError
from opscope.ir.original import Original
from opscope.pipeline import scan
from tests.bench import checkpoints
from tests.formats import pytorch_samples
from tests.formats.generated.onnx import FORMS
from tests.formats.huggingface_samples import LLAMA, LLAMA_PARAMS, filled, folder, llama_shapes, safetensors
from tests.formats.nets import chain

TENSORS = filled(llama_shapes())
SHARDED = folder(LLAMA, TENSORS, shards=2)
FIRST, SECOND = (f"model-0000{number}-of-00002.safetensors" for number in (1, 2))
INDEX = "model.safetensors.index.json"
PAIR = filled({"a": (2, 3), "b": (4,)})
ONNX = next(iter(FORMS.values()))(chain(2))


def told(path):
    summary = opscope.load(path).summary()
    return summary["provenance"], summary["totals"]["params"]


def lacking(*names):
    return {name: content for name, content in SHARDED.items() if name not in names}


def indexing(**homes):
    return SHARDED | {INDEX: json.dumps({"weight_map": json.loads(SHARDED[INDEX])["weight_map"] | homes})}


@pytest.mark.parametrize("given", ["", "config.json", INDEX, SECOND])
def test_a_checkpoint_opens_from_any_of_its_files_and_names_the_others(given, saved):
    path = saved(SHARDED) / given
    assert told(path) == ("derived", LLAMA_PARAMS)
    assert {given or "config.json", *loading.named_files(path, Limits())} == SHARDED.keys()


def test_a_configuration_opens_as_it_is_pasted(saved):
    text = json.dumps(LLAMA | {"notes": "mine"}, indent=2)
    for pasted in (f"Here it is:\n```json\n{text}\n```\n", f"// mine\n{text}", text.encode("utf-16")):
        assert told(saved(pasted)) == ("derived", LLAMA_PARAMS)


def test_shards_need_no_index_and_no_configuration(saved):
    assert told(saved(lacking(INDEX))) == ("derived", LLAMA_PARAMS)
    assert (
        told(saved(lacking("config.json")))
        == told(saved(lacking("config.json", INDEX)))
        == ("names", LLAMA_PARAMS)
    )


@pytest.mark.parametrize("write", [pytorch_samples.zipped, pytorch_samples.legacy])
def test_pickled_weights_are_bound_too_unless_they_are_cut_short(write, saved):
    whole = write({name: pytorch_samples.tensor(array) for name, array in TENSORS.items()})
    assert told(saved(folder(LLAMA) | {"pytorch_model.bin": whole})) == ("derived", LLAMA_PARAMS)
    with pytest.raises(ReadError, match=r"pytorch_model\.bin: .*cut short"):
        loading.read(saved(folder(LLAMA) | {"pytorch_model.bin": whole[:-100]}))


def test_a_stranger_beside_a_checkpoint_is_not_given_its_configuration(saved):
    path = saved(SHARDED | {"extra.safetensors": safetensors(PAIR)})
    assert (told(path), told(path / "extra.safetensors")) == (("derived", LLAMA_PARAMS), ("names", 10))


def test_a_checkpoint_holds_its_training_state_and_gives_way_to_one_graph(saved):
    steps = {f"checkpoint-{step}/{name}": content for step in (1, 2) for name, content in SHARDED.items()}
    assert told(saved(SHARDED | steps | {"optimizer.pt": b"\x80\x02}."})) == ("derived", LLAMA_PARAMS)
    assert told(saved(SHARDED | {"onnx/a.onnx": ONNX, "onnx/b.onnx": ONNX})) == ("derived", LLAMA_PARAMS)
    both, exported = saved(SHARDED | {"model.onnx": ONNX}), saved(folder(LLAMA) | {"model.onnx": ONNX})
    assert loading.read(both).format == loading.read(exported).format == "onnx"
    assert list(loading.find_models(both)) == [both, both / "model.onnx"]
    assert list(loading.find_models(exported)) == [exported / "model.onnx"]


def test_an_adapter_counts_alone_and_names_its_base(saved):
    config = {"peft_type": "LORA", "base_model_name_or_path": "org/base", "r": 2}
    model = loading.read(
        saved({"adapter_config.json": json.dumps(config), "adapter_model.safetensors": safetensors(PAIR)})
    )
    assert '"LORA", which only adds to "org/base"' in model.provenance_reason
    assert (model.metadata["Rank"], [node.name for node in model.nodes]) == ("2", ["a", "b"])


def test_a_pipeline_shows_each_component_once_and_says_which_it_lacks(saved):
    classes = {"unet": ["diffusers", "UNet"], "vae": ["diffusers", "Autoencoder"], "checker": [None, None]}
    files = {"model_index.json": json.dumps({"_diffusers_version": "1", **classes}), "vae/config.json": "{}"}
    files |= {f"unet/diffusion_pytorch_model{own}.safetensors": safetensors(PAIR) for own in ("", ".fp16")}
    files |= {"unet/config.json": "{}"}
    partial = opscope.load(saved(files)).to_dict()
    assert partial["totals"]["unknown_weights"] and "absent: vae." in partial["findings"][0]["message"]
    whole = opscope.load(
        saved(files | {"vae/diffusion_pytorch_model.safetensors": safetensors(TENSORS)})
    ).summary()
    tops = {scope["name"]: scope["totals"]["params"] for scope in whole["scopes"] if scope["parent"] is None}
    assert (tops, whole["totals"]["unknown_weights"]) == ({"unet": 10, "vae": LLAMA_PARAMS}, 0)


def test_a_tree_of_names_folds_alike_layers_and_shows_each_tensor(saved):
    shapes = {f"h.{layer}.{own}": (2,) for layer in range(8) for own in ("abcdef", "mn")[layer % 2]}
    scopes = opscope.load(saved(safetensors(filled(shapes | {"head": (2,)})))).summary()["scopes"]
    made = [(scope["name"], scope["origin"]) for scope in scopes if scope["origin"] != "declared"]
    assert made == [("h.0, 2 … 6", "repeat"), ("h.1, 3 … 7", "repeat")]


def test_a_tree_of_names_folds_only_within_a_container_and_keeps_the_order(saved):
    blocks = [(stage, block) for stage in (1, 2) for block in range(3)]
    shapes = {f"layer{s}.{b}.{own}": (2,) for s, b in blocks for own in ("abc" if b else "abcdown")}
    scopes = opscope.load(saved(safetensors(filled(shapes)))).summary()["scopes"]
    tops = [scope["name"] for scope in scopes if scope["parent"] is None]
    assert tops == ["layer1.0", "layer1.1–2", "layer2.0", "layer2.1–2"]


def test_shards_that_no_memory_holds_are_counted_from_their_headers(tmp_path):
    checkpoints.sharded(tmp_path)
    assert told(tmp_path) == ("derived", 70_553_706_496)
    assert "only `opscope check` reads them" in scan.of_file(Original(tmp_path, Limits())).cause


def lying(**fields):
    return safetensors(PAIR, lambda listed: listed["b"].update(fields))


DAMAGE = {
    f"{SECOND}: the file is cut short: its header lists": SHARDED | {SECOND: SHARDED[SECOND][:-1]},
    f"{SECOND}: the file is cut short, or its header is damaged": SHARDED | {SECOND: SHARDED[SECOND][:40]},
    f"{SECOND}: the file is empty": SHARDED | {SECOND: b""},
    f"{FIRST}: this is a Git LFS pointer": SHARDED | {FIRST: "version https://git-lfs.github.com/spec/v1\n"},
    f'1 of its 2 shards is missing: "{SECOND}"': lacking(SECOND),
    f'1 of its 2 shards is missing: "{FIRST}"': lacking(FIRST, INDEX),
    "is stored both here and in": SHARDED | {SECOND: SHARDED[FIRST]},
    'places "lost" in': indexing(lost=FIRST),
    "outside the model's folder": indexing(far=f"../{FIRST}"),
    r"config.json, line 1: the configuration is truncated": SHARDED
    | {"config.json": SHARDED["config.json"][:-9]},
    r'gives "b" 8 bytes, but float16\[400\] takes 800': lying(shape=[400]),
    '"a" and "b" share bytes': lying(data_offsets=[4, 12]),
    'no tensor has the 2 bytes before "b"': lying(data_offsets=[14, 22]),
    'does not describe "b"': lying(shape=[-4]),
    "lists 20 bytes of tensors, and the file holds 21": safetensors(PAIR) + b"\0",
    "the header claims 4,611,686,018,427,387,904 bytes": struct.pack("<Q", 2**62) + safetensors(PAIR)[8:],
}


@pytest.mark.parametrize("cause", DAMAGE)
def test_damage_is_named(cause, saved):
    with pytest.raises(ReadError, match=cause):
        loading.read(saved(DAMAGE[cause]))


def test_values_come_from_their_shards_and_settings_are_compared(saved):
    name = "model.layers.1.mlp.up_proj.weight"
    first = saved(SHARDED)
    assert opscope.load(first).weight(name)["maximum"] == TENSORS[name].max()

    def verdict(config, tensors, base=first):
        return opscope.diff(opscope.load(base), opscope.load(saved(folder(config, tensors)))).to_dict()[
            "verdict"
        ]

    assert verdict(LLAMA, TENSORS) == "same"
    assert verdict(LLAMA, TENSORS | {name: -TENSORS[name]}) == "different"
    assert verdict(LLAMA | {"rope_theta": 5.0}, TENSORS) == "different"
    novel = LLAMA | {"model_type": "novel"}
    unknown = saved(folder(novel, TENSORS))
    assert verdict(novel | {"_name_or_path": "moved"}, TENSORS, unknown) == "same"
    assert verdict(novel | {"hidden_act": "relu"}, TENSORS, unknown) != "same"
