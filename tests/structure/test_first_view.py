from contextlib import closing

import onnx

from opscope import bundle, loading
from opscope.structure import build
from tests.bench import synthetic
from tests.structure.nets import Net
from tests.structure.trees import assert_sound


def first_view(model, folder, which="open"):
    """The names of the open scopes, or the unframed ones, and how many closed boxes are drawn."""
    bundle.write(model, build(model), folder / "bundle")
    with closing(bundle.Bundle(folder / "bundle")) as stored:
        overview = stored.projection().overview()
    boxes = {box["id"]: box for scope in overview["scopes"] for box in scope["boxes"]}
    drawn = 0
    for scope in overview["scopes"]:
        is_stack = boxes.get(scope["id"], {}).get("origin") == "repeat"
        drawn += 2 if is_stack else len(scope["boxes"])  # one member, and a stub for the others
    return [boxes[id]["name"] for id in overview[which]], drawn - len(overview["open"])


def test_a_stack_that_is_most_of_the_model_opens_on_its_first_member(tmp_path):
    net = Net()
    x = net.input()
    for number in range(12):
        x = net.residual(x, at=f"layer.{number}")
    assert first_view(net.end(x), tmp_path) == (["layer.0–11", "layer.0"], 9)


def test_stages_stay_closed_together_if_not_all_would_be_legible(tmp_path):
    net = Net()
    x = net.input()
    for width in range(4, 12):
        x = net.stage(x, width, f"net/conv{width}")
    assert first_view(net.end(x), tmp_path) == (["net"], 10)


def test_a_tiny_model_is_shown_whole(tmp_path):
    net = Net()
    assert first_view(net.end(net.stage(net.input(), at="stem")), tmp_path) == (["stem"], 5)


def test_a_group_stays_closed(tmp_path):
    net = Net()
    x = net.input()
    model = net.end(net.op("Concat", *(net.op("Reshape", x) for _ in range(5))))
    assert first_view(model, tmp_path) == ([], 4)


def test_a_wrapper_opens_without_a_frame(tmp_path):
    net = Net()
    x = net.input()
    for width in range(4, 16):
        x = net.residual(x, width, f"model/{'ab'[width // 10]}/part{width}")
    model = net.end(net.dense(x, at="head"))
    assert first_view(model, tmp_path, "unframed")[0] == ["model"]


def test_stages_open_to_show_their_depths_and_none_is_picked_out(tmp_path):
    net = Net()
    x = net.input()
    for stage, depth in enumerate((2, 2, 6, 2)):
        x = net.conv(x, 8 << stage, f"stage{stage}/down")
        for number in range(depth):
            x = net.residual(x, 8 << stage, f"stage{stage}/block{number}")
    assert first_view(net.end(x), tmp_path)[0] == [f"stage{stage}" for stage in range(4)]


def test_the_arms_of_a_u_open_without_frames_and_its_levels_stay_closed(tmp_path):
    net = Net()
    levels = [net.input()]
    for width, name in enumerate("pqrs", 4):
        levels.append(net.residual(net.residual(levels[-1], width, f"first/{name}"), width, f"first/{name}"))
    x = net.stage(levels[-1], at="middle")
    for width, name in enumerate("wxyz", 8):
        x = net.residual(net.op("Concat", x, levels.pop(), at=f"second/{name}"), width, f"second/{name}")
    model = net.end(x)
    assert first_view(model, tmp_path) == (["first", "second"], 11)
    (again := tmp_path / "again").mkdir()
    assert first_view(model, again, "unframed")[0] == ["first", "second"]


def test_bands_are_not_taken_for_the_arms_of_a_u(tmp_path):
    onnx.save(synthetic.tangle(5000), tmp_path / "tangle.onnx")
    assert first_view(loading.read(tmp_path / "tangle.onnx"), tmp_path) == ([], 9)


def test_every_corpus_model_has_a_sound_tree_and_at_most_60_boxes_at_first(corpus, tmp_path):
    paths = list(loading.find_models(corpus))
    assert len(paths) > 100
    for path in paths:
        model = loading.read(path)
        assert_sound(model, build(model))
        assert first_view(model, tmp_path)[1] <= 60, path
