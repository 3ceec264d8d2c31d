"""The layer types of a layer table: its own coarse ones, and the ONNX names that they stand for."""

from opscope.operators.aten import meanings as aten
from opscope.operators.keras import meanings as keras
from opscope.operators.meaning import Meaning
from opscope.operators.mindspore import meanings as mindspore
from opscope.operators.notation import Meanings
from opscope.operators.onnx import meanings as onnx
from opscope.operators.tensorflow import meanings as tensorflow
from opscope.operators.tflite import meanings as tflite
from opscope.operators.tosa import meanings as tosa

MEANINGS = Meanings()
define = MEANINGS.define

define("convolution", "conv convolution convtranspose deconvolution", "X W* B*")
define("linear", "gemm matmul innerproduct dense linear", "X* W* B*")
define("recurrent", "lstm gru rnn", "X W* R* B* lengths# h0* c0* P*")
define("embedding", "gather", "data* indices")
define("normalization", "batchnorm batchnormalization", "X scale* B* mean* var*")
define("normalization", "instancenorm instancenormalization layernorm layernormalization", "X scale* B*")
define("normalization", "lrn", "X")
# The writer files PRelu under Relu, and its slope is the second operand.
define("activation", "relu prelu leakyrelu", "X slope*")
define("activation", "sigmoid tanh elu selu gelu softplus activation", "X")
define("activation", "clip", "X min# max#")
define("softmax", "softmax logsoftmax", "X")
define("pooling", "pooling globalpooling maxpool averagepool globalaveragepool globalmaxpool", "X")
define("reduction", "reduce reducemean reducesum reducemax reducemin argmax", "X axes#")
define("reduction", "topk", "X k#")
define("arithmetic", "elementwise add sum", "A* B* C* D*", joins=True)
define("arithmetic", "sub mul div pow max min", "A* B*")
define("arithmetic", "scale imagescaler", "X scale* B*")
define("arithmetic", "exp log sqrt abs neg floor ceil", "X", carries_constant=True)
define("layout", "reshape expand tile", "X shape#", carries_constant=True)
define("layout", "squeeze unsqueeze", "X axes#", carries_constant=True)
define("layout", "flatten transpose cast", "X", carries_constant=True)
define("layout", "identity", "X", role="plumbing", carries_constant=True)
define("layout", "slice", "X starts# ends# axes# steps#", carries_constant=True)
define("layout", "split", "X sizes#", carries_constant=True)
define("layout", "pad", "X pads# value#")
define("layout", "upsample resize", "X scales# scales# sizes#")
define("layout", "concat", concatenates=True)
define("layout", "shape", "X", reads_shape=True)
define("dropout", "dropout", "X ratio# training#", forwards=(0,))
define("other", "nonmaxsuppression", "boxes scores limit# iou# score#")
define("data", "constant", role="constant")
define("data", "input placeholder", role="input")
define("data", "constantofshape", "shape#", carries_constant=True)


def meaning(op: str) -> Meaning:
    """An exported table keeps its model's spelling, so the other operator sets are asked next."""
    if op.lower() in MEANINGS:
        return MEANINGS[op.lower()]
    if op.startswith(("torch.", "_operator.")):
        return aten.meaning(op)
    # Keras comes before TensorFlow, whose Conv2D lacks the bias.
    found = (opset.meaning(op) for opset in (onnx, keras, tensorflow, mindspore, tflite, tosa))
    return next((each for each in found if each != Meaning()), Meaning())
