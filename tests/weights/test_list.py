import json

import numpy as np
import pytest

from tests.support.reading import saved
from tests.weights.test_scan import holding

BODY = (
    "k = DequantizeLinear <axis = 0> (q, s) m = DequantizeLinear (misfit, s) y = Sum (x, calm, spiked, k, m)"
)


@pytest.fixture
def path(tmp_path):
    calm = np.float32([[1, -1, 1], [-1, 1, -1]])
    arrays = {"calm": 3 * calm, "spiked": np.float32([[0, 0, 0], [0, 0, -6]]), "s": np.float32([0.5, 8])}
    arrays |= {"q": calm.astype(np.int8), "misfit": calm.astype(np.int8)}
    return saved(tmp_path, holding(f"(float[2, 3] x) => (y) {{ {BODY} }}", **arrays).SerializeToString())


def listed(run, *arguments):
    return {row["name"]: row for row in json.loads(run("weights", *arguments, "--json")[1])["weights"]}


def test_each_weight_has_its_statistics(run, path):
    rows = listed(run, path)
    spiked = [
        rows["spiked"][key] for key in ("minimum", "mean", "deviation", "magnitude", "outlier", "zeros")
    ]
    assert spiked == pytest.approx([-6, -1, 5**0.5, 6, 5**0.5, 5])
    assert (rows["q"]["maximum"], rows["q"]["magnitude"], rows["misfit"]["magnitude"]) == (1, 8, None)
    assert listed(run, path, "--no-values")["calm"]["mean"] is None


@pytest.mark.parametrize(
    ("order", "first"), [("outlier", "spiked"), ("minimum", "spiked"), ("maximum", "s"), ("name", "calm")]
)
def test_the_most_extreme_comes_first(run, path, order, first):
    assert run("weights", path, "--sort", order)[1].splitlines()[1].split()[-1] == first


def test_nan_beats_any_outlier(run, tmp_path):
    proto = holding(
        "(float[2] x) => (y) { y = Sum (x, a, b) }", a=np.float32([9, 0]), b=np.float32([np.nan] * 2)
    )
    assert list(listed(run, saved(tmp_path, proto.SerializeToString()), "--sort", "magnitude")) == ["b", "a"]


def test_quantization_that_is_left_out_has_a_reason(run, path):
    reason = "it has 2 scales, but axis 1 needs 3"
    assert reason in run("weights", path)[1]
    assert reason in run("weights", path, "misfit")[1]
