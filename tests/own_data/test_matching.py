"""A user's values by node, as profilers, scripts and spreadsheets write them."""

import json
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from onnx import TensorProto, helper, numpy_helper

from opscope import ReadError, loading
from opscope.analysis import own_data
from opscope.analysis.own_data import delimited

EXPECTED = {"stem/conv": 1.5, "stem/relu": 0.25, "head/mean": 1200}


def network(named=True):
    nodes = [
        helper.make_node("Conv", ["x", "w"], ["c"], "stem/conv" * named),
        helper.make_node("Relu", ["c"], ["r"], "stem/relu" * named),
        helper.make_node("ReduceMean", ["r"], ["y"], "head/mean" * named),
    ]
    x = helper.make_tensor_value_info("x", TensorProto.FLOAT, [1, 16, 64, 64])
    y = helper.make_tensor_value_info("y", TensorProto.FLOAT, None)
    weight = numpy_helper.from_array(np.ones((16, 16, 3, 3), np.float32), "w")
    graph = helper.make_graph(nodes, "g", [x], [y], [weight])
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9)


def read(tmp_path, proto):
    (tmp_path / "net.onnx").write_bytes(proto.SerializeToString())
    return loading.read(tmp_path / "net.onnx")


@pytest.fixture
def model(tmp_path):
    return read(tmp_path, network())


def by_name(model, matched):
    return {model.nodes[node].name: value for node, value in matched.values[0].items()}


@pytest.mark.parametrize(
    "text",
    [
        "name,time\nstem/conv,1.5\nstem/relu,0.25\nhead/mean,1200\n",
        "stem/conv,1.5\nstem/relu,0.25\nhead/mean,1200",
        "\ufeffRun 7;;\r\n;;\r\nNAME;Time\r\nstem/conv;1,5\r\n\r\nstem/relu;0,25\r\nhead/mean;1.200,00\r\n",
        'time,node\n"1,5",stem/conv\n"0,25",stem/relu\n1200,head/mean\n',
        'name,time\nstem/conv,1.5\nstem/relu,2.5E-01\nhead/mean,"1,200.0"\nTotal,1201.75\n',
        "sep=\t\nname\ttime\n stem/conv \t1.5 ms\nstem/relu\t0.25 ms\nhead/mean\t1 200 ms\n",
        ",name,op,time\n0,stem/conv,Conv,1.5\n1,stem/relu,Relu,0.25\n2,head/mean,ReduceMean,1200\n",
        "tensor,time\nc,1\nc,0.5\nr,0.25\ny,1200\n",
        json.dumps(EXPECTED),
        f"Here you are:\n```json\n{json.dumps(EXPECTED, indent=1)}\n```\nTimes, in ms, 3 runs",
        f"# run 7, 3 rounds\r\n// ms\r\n{json.dumps(EXPECTED)}\r\n# end\r\n",
        f"Times, by node\n{json.dumps(list(EXPECTED.items()), indent=1)}\n",
        "Times\n~~~csv\nname,time\nstem/conv,1.5\nstem/relu,0.25\nhead/mean,1200\n~~~\nof run,7",
        'Run\n["fp32"]\nname,time\nstem/conv,1.5\nstem/relu,0.25\nhead/mean,1200',
        json.dumps(list(EXPECTED.items())),
        json.dumps({"time": EXPECTED}),
        json.dumps({"nodes": [{"name": name, "time": time} for name, time in EXPECTED.items()]}),
    ],
)
def test_every_spelling_reads_the_same(model, text):
    matched = own_data.match(model, text.encode())
    assert (len(matched.titles), by_name(model, matched), matched.unmatched) == (1, EXPECTED, [])


def test_rows_without_a_node_are_listed(model):
    matched = own_data.match(model, b"name,time (ms),bytes\nstem/conv,1,8\ngone,2,9\n")
    assert (matched.rows, matched.unmatched) == (2, ["gone"])
    assert matched.titles == [("time", "ms"), ("bytes", "")]


@pytest.mark.parametrize(
    ("data", "cause", "line"),
    [
        (b"name;time\nstem/conv;1.234\n", "could be 1234 or a fraction", 2),
        (b"name;time\nstem/conv;1,5\nstem/relu;2.5\n", "different decimal marks", 3),
        (b"name,time\nstem/conv,1,5\nstem/relu,2\n", "3 cells and the header 2", 2),
        (b"name,time\nstem/conv,1\nstem/relu,fast\nhead/mean,2\n", "'fast' is not a number", 3),
        (b'name,time\n"stem/conv,1\n', "never closed", 2),
        (b"name,time\nst\x81m,1\n", "not UTF-8", None),
        (b"PK\x03\x04\x14\0", "workbook", None),
        (b"", "no rows", None),
        (b'{"stem/conv": ', "ends too early", 1),
        (b'# run 7\n{"stem/conv": ', "ends too early", 2),
        (b'Times\n```json\n{"stem/conv": 1,\n"stem/relu" 2}\n```', "not valid JSON", 4),
        (b"[" * 100_000, "nested too deeply", None),
    ],
    ids=lambda value: str(value)[:20],
)
def test_doubtful_input_is_refused_with_its_cause(model, data, cause, line):
    with pytest.raises(ReadError, match=cause) as refusal:
        own_data.match(model, data)
    assert refusal.value.line == line


def profile(tmp_path, proto, level, runs):
    options = onnxruntime.SessionOptions()
    options.enable_profiling = True
    options.profile_file_prefix = str(tmp_path / "profile")
    options.graph_optimization_level = getattr(onnxruntime.GraphOptimizationLevel, level)
    session = onnxruntime.InferenceSession(proto.SerializeToString(), options, ["CPUExecutionProvider"])
    for _ in range(runs):
        session.run(None, {"x": np.ones((1, 16, 64, 64), np.float32)})
    return Path(session.end_profiling()).read_bytes()


@pytest.mark.parametrize("named", [True, False])
def test_a_real_profile_gives_each_node_its_mean_time(tmp_path, named):
    data = profile(tmp_path, network(named), "ORT_DISABLE_ALL", runs=3)
    model = read(tmp_path, network(named))
    matched = own_data.match(model, data)
    times = {model.nodes[node].op: value for node, value in matched.values[0].items()}
    events = [event for event in json.loads(data) if event["name"].endswith("_kernel_time")]
    assert times == {
        op: sum(event["dur"] for event in events if event["args"]["op_name"] == op) / 3
        for op in ("Conv", "Relu", "ReduceMean")
    }
    assert matched.unmatched == []


def test_a_fused_kernel_counts_for_a_node_that_it_replaced(tmp_path, model):
    matched = own_data.match(model, profile(tmp_path, network(), "ORT_ENABLE_ALL", runs=1))
    assert {name.partition("/")[0] for name in by_name(model, matched)} == {"stem", "head"}


def test_a_kernel_that_the_runtime_rebuilt_counts_for_its_node(tmp_path):
    proto = network()
    proto.graph.node[1].name = "Transpose"
    model = read(tmp_path, proto)
    kernels = [
        ("stem/conv_token_43", "QLinearConv", 100),
        ("head/mean/duplicated_token_1", "ReduceMean", 20),
        ("Transpose_token_42", "Transpose", 3),  # the runtime's own
    ]
    events = [
        {"cat": "Node", "ph": "X", "name": f"{name}_kernel_time", "dur": time, "args": {"op_name": op}}
        for name, op, time in kernels
    ]
    matched = own_data.match(model, json.dumps(events).encode())
    assert (by_name(model, matched), matched.left_out) == ({"stem/conv": 100, "head/mean": 20}, [3])


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("row", ["stem/conv,1", '"stem/conv",1,"two\nlines"', 'stem/conv,1,5" wide'])
def test_rows_are_counted_before_their_cells_are_built(model, monkeypatch, row, ending):
    monkeypatch.setattr(delimited, "MAX_ROWS", 300)
    rows = ending.join([row, "", ",,", '"",""', ""])
    assert by_name(model, own_data.match(model, (rows * 300).encode())) == {"stem/conv": 300}
    monkeypatch.setattr(delimited, "_lines", lambda text, separator, strict: pytest.fail() if strict else [])
    with pytest.raises(ReadError, match="more than 300 rows"):
        own_data.match(model, (rows * 301).encode())


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8-sig"])
def test_each_unicode_encoding_that_excel_saves_reads_the_same(model, encoding):
    text = "Knoten;Länge (µs)\r\nstem/conv;1,5\r\nstem/relu;0,25\r\nhead/mean;1\xa0200\r\n"
    matched = own_data.match(model, text.encode(encoding))
    assert (by_name(model, matched), matched.titles[0].name) == (EXPECTED, "Länge")


@pytest.mark.parametrize(("title", "encoding"), [("Länge", "cp1252"), ("耗时", "gbk")])
def test_a_code_page_is_refused_with_the_way_out(model, title, encoding):
    with pytest.raises(ReadError, match=r'not UTF-8.*save as "CSV UTF-8"'):
        own_data.match(model, f"node;{title}\r\nstem/conv;1,5\r\n".encode(encoding))
