"""How constants read in the rows of their operator's box."""

import pytest
from onnx import parser

from opscope import bundle, loading, structure

NET = """
<ir_version: 10, opset_import: ["" : 20]>
net (float[1, 3, 8, 8] x) => (float[] y)
<int64[4] size = {4, 3, 1, 1}, int64[2] starts = {-9223372036854775807, 922337203}, int64[2] axes = {2, 3},
 int64[2] ends = {-1, 9223372036854775807}> {
    filled = ConstantOfShape (size)
    kernel = Identity (filled)
    ["conv"] h = Conv (x, kernel)
    ["slice"] y = Slice (h, starts, ends, axes)
}
"""


@pytest.fixture
def rows(tmp_path):
    (tmp_path / "net.onnx").write_bytes(parser.parse_model(NET).SerializeToString())
    model = loading.read(tmp_path / "net.onnx")
    bundle.write(model, structure.build(model), tmp_path / "bundle")
    opened = bundle.Bundle(tmp_path / "bundle")
    view = opened.projection("declared")
    yield lambda name: view.details(view.first_named(name))["box"]["rows"]
    opened.close()


def test_a_filled_weight_has_its_shape_before_any_analysis(rows):
    assert [row["shape"] for row in rows("conv")] == [[4, 3, 1, 1]]


def test_the_ends_of_int64_read_as_infinity(rows):
    assert [row["preview"] for row in rows("slice")] == ["[−∞, 922337203]", "[-1, ∞]", "[2, 3]"]
