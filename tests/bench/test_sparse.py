import onnx
import pytest

from tests.bench import sparse
from tests.bench.synthetic import transformer


@pytest.mark.parametrize("write", [sparse.inline, sparse.external])
def test_a_model_of_holes_is_the_same_model_to_onnx(write, tmp_path):
    write(tmp_path / "model.onnx", width=16)
    written, full = onnx.load(tmp_path / "model.onnx").graph, transformer(15, width=16).graph
    assert written.node == full.node
    assert [(tensor.name, tensor.dims, len(tensor.raw_data)) for tensor in written.initializer] == [
        (tensor.name, tensor.dims, len(tensor.raw_data)) for tensor in full.initializer
    ]
