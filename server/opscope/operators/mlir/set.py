"""Answers for MLIR's other dialects, of which only calls, constants and annotations are known."""

from opscope.operators import Meaning, OperatorSet
from opscope.operators.mlir.names import is_constant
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


class Dialects(OperatorSet):
    def serves(self, domain: str) -> bool:
        return True

    def meaning(self, op: str) -> Meaning:
        return _CONSTANT if is_constant(op) else _MEANINGS.get(op) or super().meaning(op)

    def short_name(self, op: str) -> str:
        return op.removeprefix("torch.").partition(".")[2] or op

    def bare_name(self, op: str) -> str:
        return self.short_name(op)

    def shape_rules(self) -> Rules:
        return _RULES


OPERATORS = Dialects()
