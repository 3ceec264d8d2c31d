"""Opscope against PyTorch itself. `make test-frameworks` runs this; the other targets need no framework."""

import gc
import json

import numpy as np
import pytest
import torch
from torch import nn

import opscope
from opscope.loading.opened import open_model
from opscope.pipeline.load import load_any
from tests.frameworks.torch_models import MODELS, Translator, facts, mobile, scripts

pytestmark = pytest.mark.filterwarnings("ignore")


def found(model):
    summary = model.summary()
    totals = summary["totals"]
    assert not (totals["uncounted"] or totals["unknown_weights"])
    assert not [each for each in model.check()["findings"] if each["severity"] != "info"]
    outputs = [[each["dtype"], each["shape"]] for each in summary["outputs"]]
    return {"params": totals["params"], "macs": totals["macs"], "outputs": outputs}


@pytest.mark.parametrize("name", MODELS)
def test_scripts_have_pytorchs_shapes_and_counts(name):
    make, example = MODELS[name]
    module = make().eval()
    expected = facts(module, example)
    for form, script in scripts(module, example).items():
        answer = found(opscope.load(script, example=example))
        # Freezing folds normalisations, and merges equal tensors.
        assert answer | ({"params": expected["params"]} if form == "frozen" else {}) == expected, form


@pytest.mark.parametrize("way", ["module", "meta", "program", "shown"])
@pytest.mark.parametrize("name", ["mobile", "translator", "attention"])
def test_live_modules_have_pytorchs_shapes_and_counts(name, way):
    make, example = MODELS[name]
    module = make().eval()
    expected = facts(module, example)
    if way == "meta":
        with torch.device("meta"):
            module = make().eval()
    if name == "translator":  # otherwise it reads the mask's values, which export cannot follow
        module.core.register_forward_pre_hook(
            lambda _, given, named: (given, named | {"tgt_is_causal": True}), with_kwargs=True
        )
    if way == "program" and name != "attention":
        module = torch.export.export(module, tuple(example))
    assert found(load_any(module, {}, example, needs_values=way != "shown")) == expected


class Unexportable(nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.second = nn.Linear(4, 4), nn.Linear(4, 4)
        self.second.weight = self.first.weight
        self.scale = lambda x: 2 * x

    def forward(self, x):
        return self.first(x) if x.sum() > 0 else self.second(x)


@pytest.mark.parametrize(("example", "reason"), [(None, "example="), (torch.ones(4), "could not follow")])
def test_without_a_graph_there_is_the_module_tree_and_the_reason(example, reason):
    module = Unexportable()
    model = opscope.load(module, example=example)
    document = model.to_dict()
    assert document["provenance"] == "names" and reason in json.dumps(document)
    assert model.summary()["totals"]["params"] == 24 and not module._forward_hooks
    assert model.weight("first.bias")["maximum"] == pytest.approx(module.first.bias.max().item())


def test_show_opens_a_page_and_leaves_no_weights_behind(monkeypatch, tmp_path):
    pages = []
    monkeypatch.setattr("opscope.pipeline.show._open", pages.append)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    opscope.show(mobile().eval(), example=MODELS["mobile"][1])
    gc.collect()
    assert len(pages) == 1 and not list(tmp_path.glob("opscope-*"))


@pytest.mark.parametrize("is_zipped", [True, False])
def test_saved_values_are_pytorchs(is_zipped, tmp_path):
    base = torch.randn(4, 6, 3, 3)
    tensors = {
        "last": base.to(memory_format=torch.channels_last),
        "part": base[1:3, ::2],
        "brain": base.bfloat16().transpose(0, 1),
        "mask": base > 0,
        "parameter": nn.Parameter(base.double()),
    } | ({"eight": base.to(torch.float8_e4m3fn)} if is_zipped else {})
    torch.save(tensors, tmp_path / "net.pt", _use_new_zipfile_serialization=is_zipped)
    with open_model(tmp_path / "net.pt") as opened:
        assert not opened.model.findings
        for node, expected in zip(opened.model.nodes, tensors.values(), strict=True):
            values = np.concatenate(list(opened.tensor(node.outputs[0]).chunks()))
            assert values.tolist() == expected.double().ravel().tolist(), node.name


def test_a_training_checkpoint_and_a_whole_module_count_the_model(tmp_path):
    module = Translator()
    optimizer = torch.optim.AdamW(module.parameters())
    module(*MODELS["translator"][1]).sum().backward()
    optimizer.step()
    checkpoint = {"net": nn.DataParallel(module).state_dict(), "adam": optimizer.state_dict()}
    for saved in (module, checkpoint, {"model": module, "optimizer": optimizer}):
        torch.save(saved, tmp_path / "net.pt")
        model = opscope.load(tmp_path / "net.pt")
        assert model.summary()["totals"]["params"] == sum(each.numel() for each in module.parameters())
        assert model.weight("embed.weight")["maximum"] == pytest.approx(module.embed.weight.max().item())


@pytest.mark.parametrize("form", ["script", "trace", "frozen"])
def test_quantized_weights_have_pytorchs_real_values(form):
    quantization, example = torch.ao.quantization, [torch.randn(1, 3, 8, 8)]
    layers = nn.Conv2d(3, 4, 3, 2, 1), nn.Flatten(), nn.Linear(64, 5)
    module = nn.Sequential(quantization.QuantStub(), *layers, quantization.DeQuantStub()).eval()
    expected = facts(module, example)
    module.qconfig = quantization.get_default_qconfig()
    quantization.prepare(module, inplace=True)(*example)
    quantization.convert(module, inplace=True)
    model = opscope.load(scripts(module, example)[form], example=example)
    assert found(model) == expected
    kernel = next(node.inputs[1].name for node in model._model.nodes if "conv2d" in node.op)
    real = model.weight(kernel)["quantization"]["real_maximum"]
    assert real == pytest.approx(module[1].weight().dequantize().max().item())
