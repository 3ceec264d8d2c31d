import pytest

from opscope import loading
from opscope.structure import Noise, build
from tests.structure.nets import scrambled
from tests.structure.trees import named, operators, recovered, scopes, titles, visible


@pytest.fixture
def load(corpus):
    def load(pattern):
        (path,) = corpus.glob(pattern)
        model = loading.read(path)
        structure = build(model)
        return model, structure, structure.full[model.main]

    return load


def blocks(root, kind):
    return [
        scope for scope in scopes(root) if scope.origin != "repeat" and kind in (scope.name, scope.detail)
    ]


@pytest.mark.parametrize(
    "pattern",
    ["onnx/light_resnet50.onnx", "onnx/torchscript_resnet50.onnx", "mindspore/resnet50_narrow_*infer*"],
)
def test_resnet_50_is_16_residual_blocks_each_with_its_own_join(load, pattern):
    model, structure, root = load(pattern)
    held = [operators(model, structure, block) for block in blocks(root, "residual block")]
    assert [counts["Add"] + counts["Sum"] for counts in held] == [1] * 16
    assert sorted(len(stack.children) for stack in scopes(root, "repeat")) == [2, 2, 3, 5]


def test_the_pasted_table_is_convolution_and_dense_stages(load):
    _, structure, root = load("pasted/table.txt")
    assert titles(structure, root) == ["conv1", "conv2", "conv3", "conv4", "conv5", "fc6", "fc7"]
    assert sum(structure.params) == 57_687_624


@pytest.mark.parametrize("name", ["dynamo_gpt12", "torchscript_gpt12"])
def test_a_gpt_is_one_stack_of_12(load, name):
    _, _, root = load(f"onnx/{name}.onnx")
    assert [(stack.name, len(stack.children)) for stack in scopes(root, "repeat")] == [("blocks.0–11", 12)]


@pytest.mark.parametrize("pattern", ["onnx/light_densenet121.onnx", "table/DenseNet-121.md"])
def test_densenet_is_four_dense_blocks_and_no_repeat(load, pattern):
    _, structure, root = load(pattern)
    assert [len(visible(structure, block)) for block in blocks(root, "dense block")] == [6, 12, 24, 16]
    assert not scopes(root, "repeat")


def test_inception_v3_is_eleven_blocks(load):
    _, structure, root = load("tensorflow/keras3_inception_v3.pb")
    assert [
        block.name for block in sorted(blocks(root, "multi-branch block"), key=lambda b: int(b.name[5:]))
    ] == [f"mixed{number}" for number in range(11)]
    assert {"mixed0–2", "mixed4–7"} < set(titles(structure, named(root, "inception_v3")))
    assert sum(structure.params) == 23_851_784


def test_a_training_graph_shows_only_the_network_and_its_loss(load):
    model, structure, root = load("tensorflow/v1_train_cnn.meta")
    assert titles(structure, root) == ["net", "loss"]
    updates = [index for index, node in enumerate(model.nodes) if node.op.startswith(("Apply", "Save"))]
    assert {structure.noise[index] for index in updates} == {Noise.TRAINING}


def test_mindinsight_example_has_its_groups(load):
    _, structure, root = load("pasted/mindspore.txt")
    assert sorted(titles(structure, named(root, "bn1"))) == ["Add[5]", "Reshape[12]"]


@pytest.mark.parametrize("name", ["light_resnet50", "light_densenet121", "light_squeezenet", "dynamo_gpt12"])
def test_real_blocks_do_not_depend_on_names_or_order(load, name):
    model, _, _ = load(f"onnx/{name}.onnx")
    for node in model.nodes:
        node.path = ()
    expected = recovered(build(model))
    other, old_index = scrambled(model, 1)
    assert len(expected) > 8
    assert recovered(build(other), old_index) == expected
