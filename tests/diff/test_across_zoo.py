"""One ResNet and one transformer in many formats. The weights' values tell which layer is which."""

import json
from contextlib import ExitStack
from functools import cache
from itertools import pairwise, permutations

import numpy as np
import pytest

import opscope
from opscope.analysis.diff.across.outline import Outline
from opscope.analysis.diff.originals import Place, Reopened
from opscope.analysis.diff.side import Side
from opscope.ir import node_id
from opscope.structure import Scope

FAMILIES = {
    "resnet": """torch/resnet-script.pt executorch/resnet-portable.pte executorch/resnet-xnnpack.pte
        openvino/resnet-fp32.xml openvino/resnet-int8.xml ort/resnet.ort coreml/resnet.mlmodel
        coreml/resnet.mlpackage coreml/resnet-int8.mlpackage ncnn/resnet-fp16.param""",
    "transformer": """torch/transformer-script.pt executorch/transformer-xnnpack.pte
        openvino/transformer-fp16.xml ort/transformer.ort coreml/transformer.mlmodel
        ncnn/transformer-fp16.param""",
}
TFJS = "tfjs/resnet-graph/model.json"
LAYERS = {"resnet": 16, "transformer": 26}


@pytest.fixture(scope="module")
def load(corpus):
    zoo = corpus.parent / "zoo"
    if not zoo.is_dir():
        pytest.skip("no zoo beside the checkout")
    rows = {row["path"]: row for row in map(json.loads, (zoo / "manifest.jsonl").read_text().splitlines())}
    return cache(lambda path: opscope.load(zoo / path, shapes=rows[path].get("shapes")))


def kernels(loaded):
    """Each layer's id, with the signs of a weight of it. No folding or rounding flips one."""
    model = loaded._model
    outline = Outline(Side(model, loaded._analysis.shapes, {}, True), loaded._analysis)
    with ExitStack() as files:
        stored = Reopened(model, loaded._original, files)
        for kernel in (each for found in outline.kernels.values() for each in found):
            value = outline.stored(kernel.value)
            numbers = np.concatenate(list(stored.chunks(Place(value.producer, value.port)))).astype(float)
            yield node_id(model.nodes[kernel.node]), np.sign(numbers).reshape(value.type.shape).squeeze()


def truth(loaded, source):
    """For each layer, the positions of the weights in `source` that it has, with their axes in any order."""

    def likeness(p, q):
        orders = permutations(range(p.ndim)) if p.size == q.size else ()
        return max((p.transpose(order).ravel() @ q.ravel() / p.size for order in orders), default=0)

    found = {}
    for layer, signs in kernels(loaded):
        [position] = [at for at, (_, original) in enumerate(source) if likeness(original, signs) > 0.8]
        found.setdefault(layer, set()).add(position)
    return found


@pytest.mark.parametrize("family", FAMILIES)
def test_every_layer_is_paired_with_the_one_that_has_its_weights(load, family):
    models = {path: load(path) for path in FAMILIES[family].split()}
    source = list(kernels(next(iter(models.values()))))
    truths = {path: truth(model, source) for path, model in models.items()}
    for a, b in pairwise([*models, next(iter(models))]):
        if models[a]._model.format != models[b]._model.format:
            document = opscope.diff(models[a], models[b]).to_dict()
            pairs = [(each["id_a"], each["id_b"]) for each in document["layers"]["pairs"]]
            shared = [truths[a][x] & truths[b][y] for x, y in pairs]
            assert all(shared) and len(set().union(*shared)) == LAYERS[family], (a, b)
            assert [line["text"] for line in document["summary"] if not line["step"]] == [], (a, b)


def scopes(scope):
    for child in scope.children:
        if isinstance(child, Scope):
            yield child
            yield from scopes(child)


@pytest.mark.parametrize(
    ("paths", "stack", "attentions"),
    [
        (f"{FAMILIES['resnet']} keras/resnet-k3.h5 mlir/tosa-resnet.mlir {TFJS}", 2, 0),
        (f"{FAMILIES['transformer']} keras/transformer-k3.h5 mlir/transformer.mlir", 4, 4),
    ],
    ids=FAMILIES,
)
def test_every_format_gives_the_same_stacks_and_blocks(load, paths, stack, attentions):
    for path in paths.split():
        found = list(scopes(load(path)._structure.full[load(path)._model.main]))
        blocks = [scope.block for scope in found]
        assert [len(scope.children) for scope in found if scope.origin == "repeat"] == [stack], path
        assert (blocks.count("attention"), blocks.count("feed-forward")) == (attentions, attentions), path
