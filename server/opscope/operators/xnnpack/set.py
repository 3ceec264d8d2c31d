"""Answers for XNNPACK's operators. Images are channels-last, and the file declares every shape."""

from opscope.ir import Node
from opscope.operators import Meaning, OperatorSet
from opscope.operators.costs import Rule, patterns
from opscope.operators.costs.site import product
from opscope.operators.notation import Meanings
from opscope.operators.operations import USUAL_NAMES, Operation
from opscope.operators.sharing import Sharing

DOMAIN = "xnnpack"
_TRANSPOSES_WEIGHTS = 1  # a flag

_MEANINGS = Meanings()
_define = _MEANINGS.define
_define("convolution", "Conv2d DepthwiseConv2d ConvTranspose2d", "X W* B*")
_define("linear", "FullyConnected", "X W* B*")
_define("linear", "BatchMatrixMultiply", "A* B*")
_define("attention", "ScaledDotProductAttention", "Q K V factor mask")
_define("activation", "Sigmoid Clamp Hardswish LeakyReLU ELU Gelu ApproxGelu Tanh", "X")
_define("activation", "PReLU", "X slope*")
_define("softmax", "Softmax", "X")
_define("pooling", "AvgPooling2d MaxPooling2d ArgMaxPooling2d GlobalAvgPooling2d", "X")
_define("arithmetic", "Add", "A* B*", joins=True)
_define("arithmetic", "Subtract Multiply Div Minimum Maximum", "A* B*")
_define("arithmetic", "Floor Ceiling SquareRoot ReciprocalSquareRoot Negate Square Abs Log Exp Sin Cos", "X")
_define("layout", "StaticTranspose StaticReshape StaticSlice", "X", carries_constant=True)
_define("layout", "StaticResizeBilinear2D StaticConstantPad", "X")
_define("layout", "Copy", "X", role="plumbing", carries_constant=True)
_define("layout", "Concatenate2 Concatenate3 Concatenate4 Concatenate5", "A* B* C* D* E*", concatenates=True)
_define("quantization", "Convert", "X", carries_constant=True, forwards=(0,))
_MEANINGS.perform(
    {
        "add": "Add",
        "subtract": "Subtract",
        "multiply": "Multiply",
        "divide": "Div",
        "negate": "Negate",
        "square": "Square",
        "sqrt": "SquareRoot",
        "rsqrt": "ReciprocalSquareRoot",
        "exp": "Exp",
        "sin": "Sin",
        "cos": "Cos",
        "clip": "Minimum Maximum",
        "gelu": "Gelu ApproxGelu",
        "sigmoid": "Sigmoid",
        "tanh": "Tanh",
        "softmax": "Softmax",
        "mean": "GlobalAvgPooling2d",
        "matmul": "BatchMatrixMultiply",
        "attention": "ScaledDotProductAttention",
        "reshape": "StaticReshape",
        "transpose": "StaticTranspose",
        "slice": "StaticSlice",
        "varies": "Clamp FullyConnected",
    }
)

_COSTS: dict[str, Rule] = {
    "XNNConv2d": patterns.convolution(patterns.ALL_BUT_FIRST),
    "XNNDepthwiseConv2d": patterns.convolution(patterns.ALL_BUT_LAST),
    "XNNConvTranspose2d": lambda site: product(*site.operand(1), *site.operand(0)[:-1]),
    "XNNFullyConnected": lambda site: product(*site.result(), site.operand(0)[-1]),
    "XNNBatchMatrixMultiply": patterns.matrix_product(),
    "XNNScaledDotProductAttention": lambda site: patterns.attention(site, site.operand(1)[-2]),
}


class Xnnpack(OperatorSet):
    setting_names = USUAL_NAMES | {"strides": ("subsampling_height", "stride_height")}

    def serves(self, domain: str) -> bool:
        return domain == DOMAIN

    def meaning(self, op: str) -> Meaning:
        return _MEANINGS.get(self.bare_name(op), Meaning())

    def bare_name(self, op: str) -> str:
        return op.removeprefix("XNN")

    def operation_of(self, node: Node) -> Operation | None:
        if node.op == "XNNClamp":
            return "relu" if "activation" in node.attributes else "clip"
        return "matmul" if node.attributes.get("flags", 0) & _TRANSPOSES_WEIGHTS else "dense"

    def listed_macs_rule(self, op: str) -> Rule | None:
        return _COSTS.get(op)

    def listed_sharing(self, op: str) -> Sharing | None:
        return Sharing.NONE  # a delegate's result is copied into the program's memory


OPERATORS = Xnnpack()
