import pytest

from tests.analysis.frameworks.cases import case, table
from tests.analysis.frameworks.graphs import (
    Inferred,
    assert_exact,
    assert_formulas_hold,
    keras,
    keras_input,
    opened,
    reads,
)
from tests.formats.json_samples import layer

CASES = table("keras")


def inferred(tmp_path, row, operands):
    names = [f"x{at}" for at in range(len(operands))]
    made = layer(row.type.removeprefix("ops."), "y", reads(*names), **row.settings)
    if row.type.startswith("ops."):
        made["module"] = "keras.src.ops.numpy"
    outputs = [["y", 0, port] for port in range(len(row.results) or 1)]
    return Inferred(keras(tmp_path, [*map(keras_input, names, operands), made], outputs))


@pytest.mark.parametrize("row", CASES, ids=[row.line for row in CASES])
def test_results_and_parameters_are_those_of_a_real_run(row, tmp_path):
    names = ["y", *(f"y:{port}" for port in range(1, len(row.results)))]
    found = inferred(tmp_path, row, row.operands)
    assert_exact(found, names, row.results)
    assert found.analysis.costs.totals.params == row.parameters
    operands, sizes = opened(row.operands, slice(-1))
    found = inferred(tmp_path, row, operands)
    assert_formulas_hold(found, names, row.results, sizes)
    assert None not in found.shape("y")


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("Add | 2x3 2x4 |", "impossible-broadcast"),
        ("Concatenate | 2x5x3 2x4x3 |", "impossible-concat"),
        ("Dot | 2x3 2x4 | axes=1", "impossible-matmul"),
        ("Reshape | 2x7 | target_shape=[2,-1]", "impossible-reshape"),
        ("Conv2D | 2x2x2x3 | filters=4 kernel_size=[5,5]", "impossible-convolution"),
    ],
)
def test_what_cannot_run_is_an_error(line, code, tmp_path):
    row = case(f"{line} |")
    assert inferred(tmp_path, row, row.operands).errors == [("y", code)]
