import pytest

from tests.formats.json_samples import archive, graph, meta, node, program
from tests.support.reading import read


@pytest.mark.parametrize(
    ("sees", "reach"),
    [
        (lambda distance: distance >= 0, 0),
        (lambda distance: 0 <= distance < 3, 3),
        (lambda distance: abs(distance) <= 2, 5),
        (lambda distance: distance % 2 == 0, None),
    ],
    ids=["causal", "window", "window on both sides", "no band"],
)
def test_a_buffer_says_how_far_it_reaches(tmp_path, sees, reach):
    layout = meta(1, 1, 8, 8, dtype=12)
    document = program(graph("mx", [node("aten.add.Tensor", "y", self="x", other="m")], "y", m=layout))
    buffer = {"arg": {"name": "m"}, "buffer_name": "attn.bias", "persistent": False}
    document["graph_module"]["signature"]["input_specs"][0] = {"buffer": buffer}
    strides = [{"as_int": stride} for stride in (64, 64, 8, 1)]
    payload = {"path_name": "tensor_0", "tensor_meta": layout | {"strides": strides}}
    members = {
        "net/models/model.json": document,
        "net/archive_format": b"pt2",
        "net/data/constants/model_constants_config.json": {"config": {"attn.bias": payload}},
        "net/data/constants/tensor_0": bytes(sees(query - key) for query in range(8) for key in range(8)),
    }
    (mask,) = (each for each in read(tmp_path, archive(members)).nodes if each.kind == "weight")
    assert mask.outputs[0].data.reach == reach
