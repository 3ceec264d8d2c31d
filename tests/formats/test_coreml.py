import shutil

import numpy as np
import pytest

import opscope
from opscope import loading
from opscope.cli.push_body import parts_of
from opscope.loading.opened import open_model
from tests.formats import coreml_samples as samples
from tests.formats.coreml_samples import Program, feature, floats, immediate, layer
from tests.formats.nets import save
from tests.support.protobuf import nested


def written(fields, tmp_path, name="net.mlmodel"):
    return save(samples.encoded(fields), tmp_path / name)


def totals(path, *keys, **options):
    found = opscope.load(path, **options).summary()["totals"]
    return [found.get(key, 0) for key in keys]


def codes(path):
    return [finding["code"] for finding in opscope.load(path).to_dict()["findings"]]


def values(path, name):
    with open_model(path) as opened:
        value = next(value for node in opened.model.nodes for value in node.outputs if value.name == name)
        return np.concatenate(list(opened.tensor(value).chunks())).tolist()


def dense(source, result, taken, made, weights=None):
    weights = weights or floats(np.arange(taken * made))
    return layer("innerProduct", source, result, inputChannels=taken, outputChannels=made, weights=weights)


def looping():
    body = {"layers": [dense("x", "t", 4, 4), layer("copy", "t", "x")]}
    return samples.network(
        [feature("x", 1, 4)], ["x"], layer("loop", "", "", "loop", maxLoopIterations=5, bodyNetwork=body)
    )


def pipeline():
    """An old network, whose tensors have five axes, and then a regression."""
    convolution = layer(
        "convolution",
        "x",
        "c",
        outputChannels=4,
        kernelChannels=3,
        stride=[2, 2],
        same={},
        weights=floats(np.ones(108)),
    )
    layers = [convolution, layer("pooling", "c", "h", globalPooling=True)]
    image = feature("x", 3, 9, 9)
    first = samples.model([image], [feature("h", 4)], 1, neuralNetwork={"layers": layers})
    second = samples.model(
        [feature("h", 4)],
        [feature("y", 1)],
        1,
        glmRegressor={"weights": [{"value": [1, 2, 3, 4]}], "offset": [5]},
    )
    return samples.model(
        [image], ["y"], 1, pipeline={"models": [first, second], "names": ["features", "head"]}
    )


def test_a_package_is_one_model_as_a_folder_a_zip_or_loose_files(tmp_path):
    program, result = samples.transformer(3)
    package = save(program.package(result), tmp_path / "all" / "net.mlpackage")
    assert list(loading.find_models(tmp_path / "all")) == [package]
    loose = save(
        {"model.mlmodel": (package / samples.MODEL).read_bytes(), "weight.bin": bytes(program.weights)},
        tmp_path / "loose",
    )
    zipped = shutil.make_archive(str(tmp_path / "net"), "zip", tmp_path / "all")
    inner = package / samples.WEIGHTS
    assert [part.name for part in parts_of([inner])] == ["model.mlmodel", "weights/weight.bin"]
    for path in (package, package / samples.MODEL, inner, zipped, loose, loose / "weight.bin"):
        model = opscope.load(path)
        assert model.summary()["totals"]["params"] == 3 * (8 * 32 * 32 + 11 * 32)
        assert model.weight("layers_2_norm1_gamma")["first"][0] == 1
    assert totals(package, "macs") == [3 * (16 * 8 * 32 * 32 + 2 * 16 * 16 * 32)]
    assert str(opscope.load(package).to_dict()).count("'block': 'attention'") == 3
    assert "'kind': 'layer'" in str(opscope.load(package).to_dict())


@pytest.mark.parametrize(
    ("content", "code"),
    [(None, "missing-external-data"), (bytes(2**16), "external-data-out-of-range")],
    ids=["absent", "another's"],
)
def test_the_graph_opens_without_its_weights(content, code, tmp_path):
    program, result = samples.transformer(1)
    files = program.package(result) | {samples.WEIGHTS: content}
    package = save({name: each for name, each in files.items() if each}, tmp_path / "net.mlpackage")
    assert codes(package) == [code]
    assert totals(package, "params") == [8 * 32 * 32 + 11 * 32]


def _chained(program):
    mask = program.blob("uint1", (2, 4), bytes([0b1000_0110]))
    program.op(
        "constexpr_blockwise_shift_scale",
        "kept",
        (3,),
        data=immediate([1, 2, 3], "int8"),
        scale=immediate([0.5]),
    )
    return "sparse_to_dense", {}, {"mask": mask, "nonzero_data": "kept"}


# Each gives an operator, its attributes and its operands. Then come its values and its bytes.
COMPRESSED = {
    "by channel": (
        lambda p: (
            "affine_dequantize",
            {
                "quantized_data": p.blob("int8", (2, 4), bytes([1, 2, 3, 255] * 2)),
                "scale": immediate([1.0, 2.0]),
                "zero_point": immediate([0, 1], "int8"),
                "axis": immediate(0),
            },
            {},
        ),
        [1, 2, 3, -1, 0, 2, 4, -4],
        18,
    ),
    "in blocks": (
        lambda p: (
            "blockwise_shift_scale",
            {},
            {
                "data": p.blob("int4", (2, 4), b"\xf1\x82\x11\x11"),
                "scale": immediate([[1.0, 2.0], [3.0, 4.0]]),
            },
        ),
        [1, -1, 4, -16, 3, 3, 4, 4],
        20,
    ),
    "packed palette": (
        lambda p: (
            "lut_to_dense",
            {
                "indices": p.blob("uint8", (2,), b"\xe4\x1b"),
                "lut": immediate([5.0, 6.0, 7.0, 8.0]),
                "shape": immediate([2, 4], "uint32"),
            },
            {},
        ),
        [5, 6, 7, 8, 8, 7, 6, 5],
        18,
    ),
    "palette of vectors": (
        lambda p: (
            "lut_to_dense",
            {},
            {
                "indices": p.blob("uint1", (1, 4), bytes([0b0110])),
                "lut": immediate([[[[1.0, 2.0], [3.0, 4.0]]]]),
                "vector_axis": immediate(0),
            },
        ),
        [1, 3, 3, 1, 2, 4, 4, 2],
        17,
    ),
    "pruned and quantized": (_chained, [0, 0.5, 1, 0, 0, 0, 0, 1.5], 8),
}


@pytest.mark.parametrize("kind", COMPRESSED)
def test_a_compressed_weight_has_its_true_count_bytes_and_values(kind, tmp_path):
    parts, expected, size = COMPRESSED[kind]
    program = Program(x=(1, 4))
    op, attributes, operands = parts(program)
    program.op(f"constexpr_{op}", "w", (2, 4), attributes, **operands)
    package = save(program.package(program.op("linear", "y", (1, 2), x="x", weight="w")), tmp_path / "net")
    assert totals(package, "params", "weight_bytes", "macs") == [8, size, 8]
    assert values(package, "w") == expected


def test_a_layers_weights_are_packed_from_the_highest_bit(tmp_path):
    linear = {"numberOfBits": 4, "linearQuantization": {"scale": [1, 2], "bias": [0, -1]}}
    table = {"numberOfBits": 3, "lookupTableQuantization": {"floatValue": range(10, 18)}}
    layers = [
        dense("x", "a", 2, 2, {"rawValue": b"\x12\x34", "quantization": linear}),
        dense("a", "b", 2, 2, {"rawValue": bytes([0b001_010_11, 0b1_100_0000]), "quantization": table}),
        dense("b", "y", 2, 200),
    ]
    path = written(samples.network([feature("x", 1, 2)], ["y"], *layers), tmp_path)
    assert [values(path, f"{name}.weights") for name in "aby"] == [
        [1, 2, 5, 7],
        [11, 12, 17, 14],
        [*range(400)],
    ]
    assert totals(path, "params", "weight_bytes") == [408, 18 + 34 + 1600]


def test_open_sizes_are_carried_through_a_program(tmp_path):
    program = Program(x=(1, 3, None, 8))
    weight = program.weight("w", np.ones((2, 3, 3, 3)))
    program.op(
        "conv",
        "y",
        (1, 2, None, 4),
        x="x",
        weight=weight,
        strides=immediate([2, 2]),
        pad_type=program.const("p", "same"),
    )
    package = save(program.package("y"), tmp_path / "net")
    assert totals(package, "macs", shapes={"x": (1, 3, 9, 8)}) == [2 * 5 * 4 * 27]


def test_a_pipelines_stages_are_scopes_of_one_graph(tmp_path):
    path = written(pipeline(), tmp_path)
    assert totals(path, "params", "macs") == [108 + 5, 5 * 5 * 108 + 4]
    assert {node.path for node in loading.read(path).nodes if node.op == "pooling"} == {("features",)}
    assert codes(path) == []


def test_a_loops_body_counts_in_every_round(tmp_path):
    assert totals(written(looping(), tmp_path), "params", "macs") == [16, 5 * 16]


def test_layers_that_cannot_run_are_findings(tmp_path):
    layers = dense("x", "a", 5, 2), dense("a", "y", 2, 2, floats([1, 2, 3]))
    path = written(samples.network([feature("x", 1, 4)], ["y"], *layers), tmp_path)
    assert {"impossible-matmul", "weight-size"} <= {*codes(path)}


def test_a_comparison_sees_values_and_what_is_not_decoded(tmp_path):
    def trees(content):
        return samples.encoded(samples.model([feature("x", 4)], ["y"])) + nested(content, 302)

    def net(last):
        return samples.encoded(
            samples.network([feature("x", 1, 4)], ["y"], dense("x", "y", 4, 50, floats([*range(199), last])))
        )

    for write, one, other in ((trees, b"a", b"b"), (net, 1, 2)):
        a, b, c = (
            opscope.load(save(write(each), tmp_path / name))
            for each, name in ((one, "a"), (one, "b"), (other, "c"))
        )
        assert [opscope.diff(a, each).verdict for each in (b, c)] == ["same", "different"]


def test_a_network_and_its_program_are_paired_layer_by_layer(tmp_path):
    program = Program(x=(1, 4))
    program.op("linear", "y", (1, 2), x="x", weight=program.weight("w", np.ones((2, 4))))
    network = samples.network([feature("x", 1, 4)], ["y"], dense("x", "y", 4, 2))
    paths = written(network, tmp_path), save(program.package("y"), tmp_path / "net")
    assert "added=0 removed=0" in repr(opscope.diff(*map(opscope.load, paths)))
