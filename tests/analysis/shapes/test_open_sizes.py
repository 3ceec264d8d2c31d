"""Formats that declare every type: sizes that a file leaves open follow from those of its inputs."""

# ruff: noqa: E501  (a table of cases reads best with one on each line)

import pytest

from opscope import ir, loading
from opscope.structure.flow import Flow
from tests.analysis.nets import analysed
from tests.analysis.operators import constant, single

N = None
SAME, VALID = ({"padding": mode, "stride_h": 2, "stride_w": 3} for mode in ("SAME", "VALID"))
STRIDED = {"stride": [2, 3], "pad": [1, 0, 2, 2]}
X = (5, 9, 20, 4)


@pytest.mark.parametrize(
    ("format", "op", "operands", "attributes", "declared", "expected"),
    [
        ("tflite", "CONV_2D", [X, constant(6, 3, 3, 4)], SAME, (N, N, N, 6), (5, 5, 7, 6)),
        ("tflite", "CONV_2D", [X, constant(6, 3, 2, 4)], VALID | {"dilation_h_factor": 2}, (N, N, N, 6), (5, 3, 7, 6)),
        ("tflite", "MAX_POOL_2D", [X], VALID | {"filter_height": 2, "filter_width": 5}, (N, N, N, 4), (5, 4, 6, 4)),
        ("tflite", "FULLY_CONNECTED", [X, constant(7, 4)], {}, (N, 7), (900, 7)),
        ("tflite", "FULLY_CONNECTED", [X, constant(7, 4)], {"keep_num_dims": True}, (N, N, N, 7), (5, 9, 20, 7)),
        ("tflite", "BATCH_MATMUL", [(2, 5, 3), (2, 8, 3)], {"adj_y": True}, (N, N, N), (2, 5, 8)),
        ("tflite", "RESHAPE", [X, [-1, 80]], {}, (N, 80), (45, 80)),
        ("tflite", "REDUCE_MAX", [X, [1, 2]], {"keep_dims": False}, (N, 4), (5, 4)),
        ("tflite", "CONCATENATION", [X, X], {"axis": 1}, (N, N, N, 4), (5, 18, 20, 4)),
        ("tflite", "STRIDED_SLICE", [(5, 9), [0, 1], [0, 0], [1, 2]], {"end_mask": 3}, (N, N), (5, 4)),
        ("tflite", "STRIDED_SLICE", [(9,), [2], [3], [1]], {"offset": True}, (N,), (N,)),
        ("tflite", "GATHER", [constant(50, 8), (5, 9)], {"axis": 0}, (N, N, 8), (5, 9, 8)),
        ("tosa", "CONV2D", [X, constant(6, 2, 3, 4)], STRIDED, (N, N, N, 6), (5, 5, 8, 6)),
        ("tosa", "DEPTHWISE_CONV2D", [X, constant(2, 3, 4, 1)], STRIDED, (N, N, N, 4), (5, 5, 8, 4)),
        ("tosa", "TRANSPOSE_CONV2D", [X, constant(6, 2, 3, 4)], {"stride": [2, 2], "out_pad": [0, 0, -1, 0]}, (N, N, N, 6), (5, 18, 40, 6)),
        ("tosa", "TRANSPOSE", [X], {"perms": [3, 0, 1, 2]}, (4, N, N, N), (4, 5, 9, 20)),
        ("tosa", "PAD", [(5, 9), [0, 0, 1, 2]], {}, (N, N), (5, 12)),
        ("tosa", "REDUCE_SUM", [(5, 9)], {"axis": 1}, (N, 1), (5, 1)),
        ("mindir", "MatMul", [(3, 5), constant(7, 3), [1], [1]], {}, (N, 7), (5, 7)),
        ("mindir", "Flatten", [X], {}, (N, N), (5, 720)),
        ("mindspore", "Conv2D", [(5, 4, 9, 20), constant(6, 4, 3, 3)], {"pad_mode": 0, "kernel_size": [3, 3], "stride": [1, 1, 2, 2], "pad": [1, 1, 0, 0]}, (N, 6, N, N), (5, 6, 5, 9)),
    ],
)  # fmt: skip
def test_one_operator(format, op, operands, attributes, declared, expected):
    model, sizes = single(format, op, operands, declared, attributes, symbolic=True)
    assert analysed(model, **sizes).shape("y") == expected


def test_a_declaration_wins_over_a_rule_and_is_no_finding():
    model, sizes = single("tflite", "TANH", [(5, 9)], (1, 9), {}, symbolic=True)
    result = analysed(model, **sizes)
    assert (result.shape("y"), result.found) == ((1, 9), [])


@pytest.mark.parametrize(
    ("path", "channels"),
    [
        ("tflite/micro_person_detect.tflite", 3),
        ("tosa/v1.1_person_detect.tosa", 3),
        ("mindir/resnet50_narrow.mindir", 1),
        ("mindir/lenet_ms2.0.mindir", 1),
        ("mindspore/resnet50_narrow_infer.events.out.events.summary.1798216697.0.vm_MS", 1),
    ],
)
def test_sizes_that_are_struck_from_a_real_file_are_found_again(corpus, path, channels):
    model = loading.read(corpus / path)
    macs, is_constant = analysed(model).totals.macs, Flow(model).constants.constant
    stated, sizes = {}, {}
    for index, node in enumerate(model.nodes):
        for value in node.outputs:
            if (shape := value.type.shape) and not is_constant[index]:
                stated[value] = shape
                names = [f"s{axis}" if node.kind == "input" else None for axis in range(len(shape))]
                sizes |= {name: size for name, size in zip(names, shape, strict=True) if name}
                kept = [
                    shape[axis] if axis == min(channels, len(shape) - 1) else name
                    for axis, name in enumerate(names)
                ]
                value.type = ir.TensorType(value.type.dtype, tuple(kept))
    result = analysed(model, **sizes)
    assert {value: result.answers.shapes.of(value).type.shape for value in stated} == stated
    assert result.totals.macs == macs


@pytest.mark.parametrize(
    "path", ["tflite/while_cond.tflite", "tosa/v1.1_hello.json", "mindir/dynamic_multi_output.mindir"]
)
def test_binding_the_batch_leaves_no_size_open(corpus, path):
    model, answers = analysed(corpus / path, batch=3)
    shapes = [answers.shapes.of(value).type.shape or () for node in model.nodes for value in node.outputs]
    assert any(3 in shape for shape in shapes)
    assert [shape for shape in shapes if None in shape] == []
