"""Each fault gives one finding, at its first cause."""

# ruff: noqa: E501  (a table of cases reads best with one on each line)

import ast
import json
import re
from pathlib import Path

import onnx
import pytest

import opscope
from opscope.analysis import findings
from opscope.analysis.findings import unused
from tests.analysis.nets import analysed, parsed, saved

ROOT = Path(__file__).parents[2]
# Whatever reads the faulty `bad` must stay quiet.
AFTER = "a = Relu (bad) b = Add (a, bad) y = MatMul (b, b)"


@pytest.mark.parametrize(
    ("inputs", "fault", "code", "message"),
    [
        ("float[2, 6] x", "s = Constant <value_ints = [5, 5]> () bad = Reshape (x, s)", "impossible-reshape", "[2, 6] cannot be reshaped to [5, 5]: 12 elements are not 25."),
        ("float[2, 6] x", "s = Constant <value_ints = [5, -1]> () bad = Reshape (x, s)", "impossible-reshape", "12 elements do not divide by 5."),
        ("float[n, 6] x", "s = Constant <value_ints = [0, 4]> () bad = Reshape (x, s)", "impossible-reshape", "6*n elements are not 4*n."),
        ("float[n, 3] x, float[4] k", "bad = Add (x, k)", "impossible-broadcast", "[n, 3] and [4] cannot be broadcast: 3 is not 4."),
        ("float[2, 3] x", "bad = MatMul (x, x)", "impossible-matmul", "3 columns meet 2 rows."),
        ("float[2, 3] x, float[2, 4] k", "bad = Concat <axis = 0> (x, k)", "impossible-concat", "cannot be joined along axis 0."),
        ("float[1, 3, 8, 8] x, float[4, 5, 3, 3] w", "bad = Conv (x, w)", "impossible-convolution", "it has 3 channels and they take 5."),
        ("float[1, 3, 2, 2] x, float[4, 3, 3, 3] w", "bad = Conv (x, w)", "impossible-convolution", "is smaller than the kernel"),
        ("float[1, 3, 8] x, float[4, 3, 5] w", "bad = Conv <kernel_shape = [3]> (x, w)", "impossible-convolution", "kernel_shape is [3]."),
        ("float[n, 1, 6] x, float[1, 12, 5] w, float[1, 12, 4] wr", "bad = GRU <hidden_size = 4> (x, w, wr)", "impossible-matmul", "W is [1, 12, 5], but this input and hidden size need [1, 12, 6]."),
        ("float[n, 1, 4] x, float[1, 16, 4] w, float[1, 16] wb", "bad = LSTM <hidden_size = 4> (x, w, w, wb)", "impossible-broadcast", "need [1, 32]."),
        ("float[1, n, 6] x, float[8, 24] w", "bad = com.microsoft.Attention <num_heads = 2> (x, w)", "impossible-matmul", "6 columns meet 8 rows."),
        ("float[5, 2] x", "s = Constant <value_ints = [2, 2]> () bad, rest = Split (x, s)", "impossible-split", "cannot be split into [2, 2]."),
        ("float[2, 3] x", "bad = Concat <axis = 2> (x, x)", "impossible-axis", "Axis 2 does not exist in a tensor of rank 2."),
        ("float[2, 3] x", "bad = Softmax <axis = 2> (x)", "impossible-axis", "Axis 2 does not exist in a tensor of rank 2."),
        ("float[1, 3, 8] x, float[4, 3, 1] w, float[5] wb", "bad = Conv (x, w, wb)", "impossible-broadcast", "4 channels, but 5 values"),
        ("float[1, 3, 8] x, float[4] w", "bad = BatchNormalization (x, w, w, w, w)", "impossible-broadcast", "3 channels, but 4 values"),
        ("float[2, 8] x, float[4] w", "bad = LayerNormalization (x, w)", "impossible-broadcast", "8 is not 4."),
        ("float[2, 2] x, float16[2, 2] w", "bad = Gemm (x, w)", "mixed-dtypes", "are float32 and float16."),
        ("float[2, 2] x, int64[2, 2] k", "bad = Mul (x, k)", "mixed-dtypes", "are float32 and int64."),
        ("float[2, 2] x", "bad = Add (x, gone)", "dangling-input", 'Nothing produces "gone".'),
        ("float[2, 2] x", "bad = Add (x, b)", "cycle", "through 2 other operators"),
    ],
)  # fmt: skip
def test_an_operator_that_cannot_run(analyse, inputs, fault, code, message):
    result = analyse(f"net ({inputs}) => (y) {{ {fault} {AFTER} }}")
    assert result.found == [f"error {code} bad"]
    assert message in result.answers.findings[0].message


@pytest.mark.parametrize(
    ("net", "expected"),
    [
        ("(float[2] x) => (y, lost) { y = Relu (x) }", ["error dangling-output lost"]),
        ("(float[2] x) => (lost) { y = Relu (x) }", ["error dangling-output lost"]),
        ("(float[2] x) => (y) { a = Add (x, gone) y = Add (a, gone) }", ["error dangling-input a"]),
        ("(float[2] x, float[2] spare) => (y) { y = Relu (x) }", ["warning unused-input spare"]),
        ("(float[2] x, float[3, 3] w) => (y) { y = Relu (x) }", ["warning unused-weight w"]),
        ("(float[2] x, float[2] k, float[2] w) => (y) { y = Relu (x) a = Mul (k, w) b = Tanh (a) }", ["warning dead-operator b"]),
        ("(float[2, 3] x) => (float[2, 4] y) { y = Relu (x) }", ["warning shape-mismatch y"]),
        ("(float[2, 3] x) => (int64[2, 3] y) { y = Relu (x) }", ["error dtype-mismatch y"]),
        # Later declarations that follow a stale one are not blamed, but a stale one hides no error.
        ("(float[2, 3] x) => (float[2, 4] y) <float[2, 4] a> { a = Relu (x) y = Tanh (a) }", ["warning shape-mismatch a"]),
        ("(float[2, 3] x) => (float[2, 3] y) <float[2, 4] a> { a = Relu (x) y = Tanh (a) }", ["warning shape-mismatch a"]),
        ("(float[2, 3] x, float[4, 5] w) => (y) <float[2, 4] a> { a = Relu (x) y = MatMul (a, w) }", ["error impossible-matmul y", "warning shape-mismatch a"]),
        ("(float[2, 3] x, float[4] k) => (y, z) { y = Add (x, k) z = Mul (x, k) }", ["error impossible-broadcast y"]),
        ("(float[2, 3] x, float[4] k, float[2, 5] m) => (y, z) { y = Add (x, k) z = MatMul (m, m) }", ["error impossible-broadcast y", "error impossible-matmul z"]),
        ("(float[4, 3] x) => (y) <int64[1] two = {2}> { a = Slice (x, two, two) b = Relu (a) y = Transpose (b) }", ["warning zero-size a"]),
        ("(float[2] x) => (y) { a = Rleu (x) y = Rleu (a) }", ["error unknown-operator a"]),
        ("(float[2] x) => (y) { y = other.Mine (x) }", ["info unknown-operator y"]),
        ("(float[2] x) => (y) { y = local.f (x) } def f (p) => (q) { q = local.f (p) }", ["error recursive-function q"]),
        ("(float[2] x) => (y) { y = Relu (x) y = Tanh (x) }", ["error duplicate-output y"]),
        ("(float[n, 3] x, float[m, 3] k) => (y) { y = Add (x, k) }", []),
    ],
)  # fmt: skip
def test_only_the_first_cause_is_reported(analyse, net, expected):
    assert analyse(f"net {net}").found == expected


def test_bound_sizes_can_reveal_a_fault(analyse):
    net = "net (float[n, 3] x, float[m, 3] k) => (y) { y = Add (x, k) }"
    assert analyse(net, n=2, m=3).found == ["error impossible-broadcast y"]


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        (", bool c) => (y)", ["warning impossible-matmul a"]),
        (") => (y) <bool c = {1}>", ["error impossible-matmul a"]),
        (") => (y) <bool c = {0}>", []),
    ],
)
def test_a_fault_in_a_branch_is_as_grave_as_the_branch_is_sure(analyse, condition, expected):
    branches = "then_branch = t () => (a) { a = MatMul (x, x) }, else_branch = e () => (b) { b = Relu (x) }"
    assert analyse(f"net (float[2, 3] x{condition} {{ y = If (c) <{branches}> }}").found == expected


def test_missing_external_data_is_one_finding_and_costs_nothing_else(tmp_path):
    proto = parsed("net (float[2, 9] x, float[9, 9] w, float[9] wb) => (y) { y = Gemm (x, w, wb) }")
    onnx.save(proto, tmp_path / "net.onnx", save_as_external_data=True, location="net.data", size_threshold=0)
    assert analysed(tmp_path / "net.onnx").found == []
    (tmp_path / "net.data").unlink()
    result = analysed(tmp_path / "net.onnx")
    assert (result.found, result.totals.params) == (["warning missing-external-data w"], 90)
    (tmp_path / "net.data").write_bytes(bytes(9 * 9 * 4))
    assert analysed(tmp_path / "net.onnx").found == ["error external-data-out-of-range wb"]


def test_a_long_list_ends_in_a_count(analyse):
    spare = ", ".join(f"float[2] k{at}" for at in range(findings.MAX_OF_A_KIND + 7))
    found = analyse(f"net (float[2] x, {spare}) => (y) {{ y = Relu (x) }}").answers.findings
    assert (len(found), found[-1].message) == (
        findings.MAX_OF_A_KIND + 1,
        "7 more of this kind are not listed.",
    )


def test_a_check_that_breaks_says_so_and_leaves_the_rest(analyse, monkeypatch):
    monkeypatch.setattr(unused, "_redefined_names", lambda flow: 1 // 0)
    result = analyse("net (float[2, 3] x) => (y) { y = MatMul (x, x) }")
    assert result.found == ["error impossible-matmul y", "warning analysis-failed"]


def test_the_graph_json_survives_a_failed_analysis(tmp_path, monkeypatch):
    monkeypatch.setattr("opscope.analysis.infer", lambda *_: 1 // 0)
    document = opscope.load(saved(parsed("net (float[2] x) => (y) { y = Relu (x) }"), tmp_path)).to_dict()
    assert ([f["code"] for f in document["findings"]], document["totals"]["ops"]) == (["analysis-failed"], 1)


def test_of_the_corpus_only_the_file_with_a_misplaced_operator_has_an_error(corpus):
    rows = map(json.loads, (corpus / "manifest.jsonl").read_text().splitlines())
    errors = [
        (row["path"].partition(".")[0], finding.code)
        for row in rows
        if not row.get("may_refuse")
        for finding in analysed(corpus / row["path"], batch=2).answers.findings
        if finding.severity == "error" or finding.code == "analysis-failed"
    ]
    assert errors == [("onnx/mlir_zipmap", "unknown-operator")]


def test_the_docs_list_exactly_the_codes_that_the_source_has():
    codes = set()
    for path in (ROOT / "server" / "opscope").rglob("*.py"):
        for call in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            match call:
                case ast.Call(ast.Name(name) | ast.Attribute(attr=name), [ast.Constant(str(code)), _, *_]):
                    codes |= {code} if name in ("Finding", "Impossible", "Problem", "report") else set()
    page = (ROOT / "docs" / "reference" / "findings.md").read_text(encoding="utf-8")
    assert sorted(re.findall(r"^\| `([a-z-]+)` \| (?:error|warning|info)", page, re.M)) == sorted(codes)
