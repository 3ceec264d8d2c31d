"""The models of ai.onnx.ml whose results the onnx package does not infer."""

from opscope.operators.onnx.shapes.registry import RULES, gives, results
from opscope.operators.shapes import Op, Result, Size

_ML = "ai.onnx.ml"

gives("LinearRegressor SVMRegressor Scaler Normalizer", "float32", domain=_ML)


def _rows(op: Op) -> Size:
    """A vector is one sample."""
    return op[0].dim(0) if op[0].rank > 1 else 1


@RULES("LinearRegressor SVMRegressor", _ML)
def _regressor(op: Op) -> Result:
    return results(op, (_rows(op), op.integer("targets", 1)))


@RULES("Scaler Normalizer Imputer Binarizer", _ML)
def _same_shape(op: Op) -> Result:
    return results(op, op[0].shape)
