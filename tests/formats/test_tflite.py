import struct

import pytest
from flatbuffers import flexbuffers

from opscope.ir import Call, TensorType
from opscope.parsing.schemas import message_class
from tests.formats import tflite_samples as samples
from tests.formats.tflite_samples import Scalar, byte, code, model, operator, single, subgraph, tensor
from tests.support.mutation import assert_survives_mutation
from tests.support.reading import codes, document, names, node, read, refusal, sources, stored

RELU = [code(samples.RELU)]


def test_options_are_attributes_with_the_schema_defaults(tmp_path):
    convolution = node(read(tmp_path, samples.convolution()), "net/act/Relu6;net/conv/Conv2D")
    assert (convolution.op, convolution.path, convolution.inputs[2]) == ("CONV_2D", ("net", "act"), None)
    assert convolution.attributes == {
        "padding": "VALID",
        "stride_w": 2,
        "stride_h": 2,
        "fused_activation_function": "RELU6",
        "dilation_w_factor": 1,
        "dilation_h_factor": 1,
    }


def test_a_fused_batch_normalization_is_scoped_by_its_layer(tmp_path):
    name = "net/bn/batchnorm/mul_1;net/conv/convolution"
    graph = subgraph([tensor("x"), tensor(name)], [0], [1], [operator(0, [0], [1])])
    assert node(read(tmp_path, model([code(samples.CONV_2D)], [graph])), name).path == ("net", "bn")


def test_a_float_option_is_shown_as_it_was_typed(tmp_path):
    softmax = node(read(tmp_path, single(code(25), (9, {0: Scalar("Float32", 0.1)}))), "y")
    assert (softmax.op, softmax.attributes) == ("SOFTMAX", {"beta": 0.1})


def test_a_signature_names_the_graph_and_its_ends(tmp_path):
    found = read(tmp_path, samples.convolution())
    assert (found.graphs[0].name, names(found, "input"), names(found, "output")) == (
        "classify",
        ["image"],
        ["scores"],
    )
    assert node(found, "image").outputs[0].type == TensorType("int8", (None, 8, 8, 3))
    assert found.metadata["min_runtime_version"] == "1.5.0"


def test_quantized_numbers_are_shown_as_what_they_mean(tmp_path):
    found = read(tmp_path, samples.convolution())
    assert node(found, "offsets").outputs[0].data.preview == "[0.0, 0.5]"
    assert node(found, "offsets").attributes == {"scale": 1 / 256, "zero_point": -128}
    assert node(found, "Call:0").metadata["B quantization"] == "0.00390625 × (q + 128)"
    per_channel = {"scale": [0.1, 0.25], "zero_point": [0, 0], "quantized_dimension": 0}
    assert node(found, "net/conv/kernel").attributes == per_channel


def test_a_weight_knows_where_its_bytes_lie(tmp_path):
    weight = node(read(tmp_path, samples.convolution()), "net/conv/kernel").outputs[0].data
    assert stored(tmp_path / "model", weight) == samples.KERNEL


def test_a_buffer_may_lie_after_the_flatbuffer(tmp_path):
    graph = subgraph([tensor("w", 2, buffer=1), tensor("y", 2)], [], [1], [operator(0, [0], [1])])
    content = model(RELU, [graph], [{1: Scalar("Uint64", 1024), 2: Scalar("Uint64", 8)}])
    content = content.ljust(1024, b"\0") + struct.pack("<2f", 0.1, 2)
    weight = node(read(tmp_path, content), "w").outputs[0].data
    assert (weight.preview, weight.offset, weight.length) == ("[0.1, 2.0]", 1024, 8)
    assert "truncated" in refusal(tmp_path, content[:-1]).cause


@pytest.mark.parametrize(
    ("written", "op", "findings"),
    [({0: byte(19)}, "RELU", []), (code(150), "GELU", []), (code(900), "BUILTIN_900", ["unknown-operator"])],
)
def test_the_operator_code_is_the_larger_of_two_fields(written, op, findings, tmp_path):
    found = read(tmp_path, single(written))
    assert (node(found, "y").op, node(found, "y").attributes, codes(found)) == (op, {}, findings)


LOOPING_MAP = bytes([97, 0, 1, 3, 1, 1, 1, 0, 36, 2, 36, 1])  # {"a": itself}


@pytest.mark.parametrize(
    ("options", "attributes"),
    [
        (b"", {}),
        (flexbuffers.Dumps({"k": 3, "on": True, "of": [0.5, "a"]}), {"k": 3, "on": True, "of": [0.5, "a"]}),
        (struct.pack("<3i", 1, 2, 2), {"custom_options": "12 bytes"}),
        (b"\xff", {"custom_options": "1 byte"}),
        (LOOPING_MAP, {"custom_options": "12 bytes"}),
    ],
)
def test_custom_options_are_keys_or_a_byte_count(options, attributes, tmp_path):
    custom = node(read(tmp_path, single(code(samples.CUSTOM, "Mine"), more={5: options})), "y")
    assert (custom.op, custom.attributes) == ("Mine", attributes)


def test_a_flex_operator_shows_its_tensorflow_attributes(tmp_path):
    node_def = b"\x12\x04Roll" + b"\x2a\x07\x0a\x01N\x12\x02\x18\x05"
    assert (
        message_class("opscope.formats.tensorflow", "opscope.tensorflow.Node").FromString(node_def).op
        == "Roll"
    )
    options = flexbuffers.Dumps(["Roll", node_def.decode()])
    flex = node(read(tmp_path, single(code(samples.CUSTOM, "FlexRoll"), more={5: options})), "y")
    assert flex.attributes == {"N": 5}


def test_subgraphs_are_calls(tmp_path):
    found = read(tmp_path, samples.control_flow())
    assert node(found, "a").calls == (Call("then_branch", 1, 1, 0), Call("else_branch", 2, 1, 0))
    assert node(found, "b").calls == (Call("cond", 1, 0, None), Call("body", 2, 0, 0))
    assert node(found, "d").calls == (Call("decomposition", 2, 0, 0),)
    assert node(found, "d").attributes["composite_attributes"]["axes"] == [1, 2]


def test_broken_references_are_findings(tmp_path):
    operators = [operator(0, [0], [1], (92, {0: 7, 1: 7})), operator(5, [1, 99], [1])]
    found = read(
        tmp_path, model([code(samples.IF)], [subgraph([tensor("x"), tensor("y")], [], [1], operators)])
    )
    assert set(codes(found)) == {"missing-function", "missing-operator-type", "dangling-input"}
    assert [value.producer for value in found.nodes[1].inputs] == [0, -1]
    assert found.nodes[2].inputs[0].producer == 1


def test_an_empty_shape_is_a_scalar_only_with_has_rank(tmp_path):
    tensors = [tensor("scalar", more={8: byte(1)}), tensor("unranked"), tensor("new", 2, type=99)]
    found = read(tmp_path, model(RELU, [subgraph(tensors, [0, 1, 2], [], [])]))
    types = [TensorType("float32", ()), TensorType("float32", None), TensorType(None, (2,))]
    assert [item.outputs[0].type for item in found.nodes] == types


def test_nothing_is_allocated_from_a_declared_size(tmp_path):
    graph = subgraph([tensor("w", 10**6, 10**6, buffer=1), tensor("y")], [], [1], [operator(0, [0, 0], [1])])
    assert document(tmp_path, model([code(9)], [graph], [{0: bytes(4)}]))["totals"]["params"] == 10**12


def test_a_long_chain_of_nameless_tensors_opens(tmp_path):
    count = 20_000
    operators = [{1: samples.ints(index), 2: samples.ints(index + 1)} for index in range(count)]
    found = read(tmp_path, model(RELU, [subgraph([{}] * (count + 1), [0], [count], operators)]))
    assert (len(names(found, "op")), codes(found), sources(found, found.nodes[-1])) == (count, [], [("", 0)])


def test_limits_are_named(tmp_path):
    assert "max_operators" in refusal(tmp_path, samples.control_flow(), max_operators=5).cause
    assert "max_nesting" in refusal(tmp_path, samples.convolution(), max_nesting=1).cause


@pytest.mark.parametrize("sample", [samples.convolution, samples.control_flow])
def test_damage_gives_a_model_or_a_read_error(sample, tmp_path):
    assert_survives_mutation(sample(), "net.tflite", tmp_path)
