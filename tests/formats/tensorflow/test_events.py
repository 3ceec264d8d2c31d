import opscope
from tests.formats.tensorflow.samples import FROZEN, SERVED, binary, keras_configuration, op, shape
from tests.support.mutation import assert_survives_mutation
from tests.support.protobuf import event_file, nested, record
from tests.support.reading import codes, document, names, node, read, refusal, saved, sources

GRAPH = nested(binary(FROZEN), 4)
SCALAR = nested(nested(b"loss", 1) + b"\x15" + bytes(4), 5, 1)
CONVOLUTION = "Net/Sequential[layer1]/Block[0]/Conv2d[conv]"
PYTORCH = (
    op("input/x", "IO Node", attr='s: ""', _output_shapes=f"list {{ {shape(1, 3)} }}")
    + op(f"{CONVOLUTION}/weight/w", "prim::GetAttr", f"{CONVOLUTION}/conv", attr='s: "{ name : weight }"')
    + op(f"{CONVOLUTION}/1", "prim::Constant", attr='s: "{ value : 2}"')
    + op(f"{CONVOLUTION}/2", "prim::ListConstruct", f"{CONVOLUTION}/1 {CONVOLUTION}/1", attr='s: "{}"')
    + op(f"{CONVOLUTION}/y", "aten::_convolution", f"input/x {CONVOLUTION}/weight/w {CONVOLUTION}/2")
    + op("output/output.1", "IO Node", f"{CONVOLUTION}/y")
)


def summary(plugin, string):
    return nested(nested(string, 8, 8) + nested(plugin, 9, 1, 1), 5, 1)


KERAS = summary(b"graph_keras_model", keras_configuration())
TRACE = summary(b"graph_run_metadata_graph", nested(binary(FROZEN), 4, 2))


def test_a_logged_or_traced_graph_is_the_graph_itself(tmp_path):
    expected = document(tmp_path, FROZEN)
    assert document(tmp_path, event_file(SCALAR, GRAPH, SCALAR)) == expected
    assert document(tmp_path, event_file(TRACE)) == expected


def test_a_meta_graph_after_its_graph_is_not_a_second_graph(tmp_path):
    result = read(tmp_path, event_file(GRAPH, nested(binary(SERVED, "MetaGraphDef"), 9)))
    assert "Signature serving_default" in result.metadata
    assert not result.findings


def test_the_last_of_several_graphs_is_shown(tmp_path):
    result = read(tmp_path, event_file(GRAPH, nested(binary(op("last", "NoOp")), 4)))
    assert (names(result, "op"), codes(result)) == (["last"], ["several-graphs"])


def test_a_log_that_is_still_being_written_opens(tmp_path):
    result = read(tmp_path, event_file(GRAPH, SCALAR)[:-9])
    assert (len(names(result, "op")), codes(result)) == (7, ["damaged-log"])


def test_logs_without_a_whole_graph_are_refused(tmp_path):
    assert "holds no graph" in refusal(tmp_path, event_file(SCALAR)).cause
    assert "truncated" in refusal(tmp_path, event_file(GRAPH)[:-9]).cause


def test_training_data_is_not_an_event_file(tmp_path):
    assert "not a model" in refusal(tmp_path, record(nested(b"feature", 1, 1, 1))).cause


def test_keras_layers_are_shown_when_no_operators_were_logged(tmp_path):
    result = read(tmp_path, event_file(KERAS, SCALAR))
    assert (result.format, node(result, "dense").op) == ("keras", "Dense")
    assert document(tmp_path, event_file(GRAPH, KERAS)) == document(tmp_path, FROZEN)


def test_a_log_folder_opens_on_the_log_with_the_graph(tmp_path):
    for run, events in (("train", GRAPH), ("validation", SCALAR)):
        (tmp_path / run).mkdir()
        saved(tmp_path / run, event_file(events), "events.out.tfevents.1")
    assert opscope.load(tmp_path).to_dict()["totals"]["ops"] == 7


def test_pytorch_modules_constants_and_results(tmp_path):
    result = read(tmp_path, event_file(nested(binary(PYTORCH), 4)))
    convolution = node(result, f"{CONVOLUTION}/y")
    assert convolution.path == ("layer1", "layer1.0", "conv")
    assert result.scope_types[convolution.path] == "Conv2d"
    assert convolution.inputs[2].data.preview == "[2, 2]"
    assert (names(result, "output"), sources(result, result.nodes[-1])) == (
        ["output.1"],
        [("output/output.1", 0)],
    )
    assert not result.findings


def test_damage_never_crashes(tmp_path):
    for name, event in (("pytorch", nested(binary(PYTORCH), 4)), ("trace", TRACE), ("keras", KERAS)):
        assert_survives_mutation(event_file(SCALAR, event), f"events.{name}", tmp_path, rounds=150)
