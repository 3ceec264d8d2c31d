import pytest

from tests.analysis.frameworks.cases import case, table
from tests.analysis.frameworks.graphs import (
    Inferred,
    assert_exact,
    assert_formulas_hold,
    op,
    opened,
    source,
    tensorflow,
)

CASES = table("tensorflow")


def inferred(tmp_path, row, operands):
    names = [f"x{at}" for at in range(len(operands))]
    nodes = [*map(source, names, operands), op("y", row.type, " ".join(names), **row.settings)]
    return Inferred(tensorflow(tmp_path, *nodes))


@pytest.mark.parametrize("row", CASES, ids=[row.line for row in CASES])
def test_results_are_those_of_a_real_run(row, tmp_path):
    names = [f"y:{port}" for port in range(len(row.results))]
    assert_exact(inferred(tmp_path, row, row.operands), names, row.results)
    operands, sizes = opened(row.operands, slice(None))
    assert_formulas_hold(inferred(tmp_path, row, operands), names, row.results, sizes)


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("AddV2 | 2x3 2x4 |", "impossible-broadcast"),
        ("AddV2 | 2x3 int32:2x3 | T='float32'", "dtype-mismatch"),
        ("BiasAdd | 2x3 4 |", "impossible-broadcast"),
        ("FusedBatchNormV3 | 2x4x5x3 4 4 4 4 |", "impossible-broadcast"),
        ("MatMul | 2x3 4x5 |", "impossible-matmul"),
        ("MatMul | 2x2x3 3x5 |", "impossible-matmul"),
        ("Reshape | 2x3 =[4,-1] |", "impossible-reshape"),
        ("Squeeze | 2x3 | squeeze_dims=[0]", "impossible-reshape"),
        ("ConcatV2 | 2x3 4x4 =1 |", "impossible-concat"),
        ("Pack | 2x3 2x4 |", "impossible-concat"),
        ("Split | =1 2x7 | num_split=2", "impossible-split"),
        ("SplitV | 2x7 =[3,3] =1 | num_split=2", "impossible-split"),
        ("Unpack | 2x7 | num=3", "impossible-split"),
        ("Sum | 2x3 =2 |", "impossible-axis"),
        ("EnsureShape | 2x3 | shape=[2,4]", "shape-mismatch"),
        ("Conv2D | 1x9x9x4 3x3x3x5 | strides=[1,1,1,1] padding='SAME'", "impossible-convolution"),
    ],
)
def test_what_cannot_run_is_an_error(line, code, tmp_path):
    row = case(f"{line} |")
    assert inferred(tmp_path, row, row.operands).errors == [("y", code)]


def test_channels_may_come_first(tmp_path):
    """The table leaves this out, since a CPU does not run it."""
    row = case("Conv2D | 2x3x9x8 3x2x3x5 | strides=[1,1,2,2] padding='VALID' data_format='NCHW' |")
    assert inferred(tmp_path, row, row.operands).shape("y:0") == [2, 5, 4, 4]
