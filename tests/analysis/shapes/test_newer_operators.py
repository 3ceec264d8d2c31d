"""Operators that the onnx package does not test, against onnxruntime or TensorFlow."""

import numpy as np
import onnxruntime
import pytest

from tests.analysis.nets import analysed, parsed, saved
from tests.analysis.operators import single


@pytest.mark.parametrize(
    ("inputs", "results", "call"),
    [
        ("float[2,3,8] x, float[4] k", "y", "com.microsoft.GatedRMSNorm (x, k, x)"),
        (
            "float[2,7,12] q, float[2,7,6] k, float[2,7,10] v",
            "y, z",
            "com.microsoft.LinearAttention <q_num_heads = 4, kv_num_heads = 2,"
            ' update_rule = "linear"> (q, k, v)',
        ),
        (
            "float[2,7,2,5] q, float[2,7,4,3] v, float[2,7,4] g, float[2,4,3,5] s",
            "y, z",
            'com.microsoft.GatedDeltaNet (q, q, v, "", g, g, s)',
        ),
        (
            "float[14,32] q, float[14,4] g, float[2,4,3,5] s",
            "y, z",
            'com.microsoft.GatedDeltaNet (q, "", "", "", g, g, s)',
        ),
        ("float[3,1] x", "y", "ai.onnx.ml.LinearRegressor <coefficients = [1.0, 2.0], targets = 2> (x)"),
        ("int64[3,2] x", "y", "ai.onnx.ml.Scaler <offset = [1.0], scale = [2.0]> (x)"),
    ],
)
def test_results_are_those_of_onnxruntime(tmp_path, inputs, results, call):
    proto = parsed(f"net ({inputs}) => ({results}) {{ {results} = {call} }}")
    proto.opset_import.add(domain="ai.onnx.ml", version=3)
    session = onnxruntime.InferenceSession(proto.SerializeToString())
    feeds = {
        given.name: np.zeros(given.shape, "int64" if "int64" in given.type else "float32")
        for given in session.get_inputs()
    }
    found = analysed(saved(proto, tmp_path))
    types = [found.type(name) for name in results.split(", ")]
    assert [(type.dtype, type.shape) for type in types] == [
        (array.dtype.name, array.shape) for array in session.run(None, feeds)
    ]


@pytest.mark.parametrize(
    ("op", "operand", "attributes", "shape"),
    [
        ("DecodeWav", (), {"desired_channels": 1, "desired_samples": 16000}, (16000, 1)),
        ("AudioSpectrogram", (16000, 1), {"window_size": 480, "stride": 160}, (1, 98, 257)),
        ("Mfcc", (1, 98, 257), {"dct_coefficient_count": 40}, (1, 98, 40)),
    ],
)
def test_sound_has_the_shapes_that_tensorflow_gives(op, operand, attributes, shape):
    assert analysed(single("tensorflow", op, [operand], None, attributes)[0]).shape("y") == shape
