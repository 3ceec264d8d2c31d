"""Answers for MLIR's other dialects, of which only calls, constants and annotations are known."""

from opscope.operators import Meaning, OperatorSet
from opscope.operators.mlir.names import callee, is_constant
from opscope.operators.notation import Meanings
from opscope.operators.shapes import Rules

_CONSTANT = Meaning("data", "constant")

_MEANINGS = Meanings()
# A call whose function the file lacks may do anything, and a block may be reached any number of times.
_MEANINGS.define("control", "func.call util.call cf.block", opaque=True)
_MEANINGS.define("control", "func.return sdy.mesh")
_MEANINGS.define(
    "layout",
    "builtin.unrealized_conversion_cast tensor.cast sdy.sharding_constraint sdy.reshard",
    "X",
    role="plumbing",
    carries_constant=True,
)
_RULES = Rules(only_completes=True)
for _op in (op for op, meaning in _MEANINGS.items() if meaning.role == "plumbing"):
    _RULES(_op, _op.partition(".")[0])(lambda op: op.operands)
_MEANINGS.define("layout", "torch.prim.ListConstruct", carries_constant=True)


# The functions of JAX's own library that blocks are recognised by.
_FUNCTIONS = Meanings()
_FUNCTIONS.define(
    "activation", "relu relu6 gelu silu sigmoid softplus elu selu celu leaky_relu hard_tanh mish"
)
_FUNCTIONS.define("softmax", "softmax log_softmax")
_FUNCTIONS.define("arithmetic", "_where clip tril triu")
_FUNCTIONS.define("reduction", "_var cumsum argmax")
_FUNCTIONS.define("normalization", "layer_norm rms_norm")
_FUNCTIONS.define("embedding", "_take")
_FUNCTIONS.perform(
    {
        "relu": "relu relu6",
        "gelu": "gelu",
        "silu": "silu",
        "sigmoid": "sigmoid",
        "softplus": "softplus",
        "softmax": "softmax",
        "select": "_where",
        "clip": "clip",
        "triangle": "tril triu",
        "variance": "_var",
        "cumsum": "cumsum",
        "arg_max": "argmax",
        "gather": "_take",
    }
)


class Dialects(OperatorSet):
    def serves(self, domain: str) -> bool:
        return True

    def meaning(self, op: str) -> Meaning:
        if function := callee(op):
            return _FUNCTIONS.get(function) or _MEANINGS["func.call"]
        return _CONSTANT if is_constant(op) else _MEANINGS.get(op) or super().meaning(op)

    def short_name(self, op: str) -> str:
        return callee(op) or op.removeprefix("torch.").partition(".")[2] or op

    def bare_name(self, op: str) -> str:
        return self.short_name(op)

    def shape_rules(self) -> Rules:
        return _RULES


OPERATORS = Dialects()
