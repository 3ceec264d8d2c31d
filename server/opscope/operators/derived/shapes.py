"""The results of the operators of derived graphs."""

from opscope.operators.derived import DOMAIN
from opscope.operators.shapes import Op, Result, Rules, Tensor

RULES = Rules()


@RULES("ExpertMatMul", DOMAIN)
def _expert_product(op: Op) -> Result:
    return op[0].shaped((*op[2].dims, op[1].dim(2)))


@RULES("Stack", DOMAIN)
def _stack(op: Op) -> Result:
    return op[0].shaped((len(op.inputs), *op[0].dims))


@RULES("MaskedScatter", DOMAIN)
def _masked_scatter(op: Op) -> Result:
    return op[0].like()


@RULES("Dequantize", DOMAIN)
def _dequantize(op: Op) -> Result:
    return op[0].like(op.string("to"))


@RULES("RotaryTables", DOMAIN)
def _rotary_tables(op: Op) -> Result:
    return [Tensor(op.string("to"), (*op[0].dims, op.integer("dim") // 2))] * 2


@RULES("RelativeBuckets", DOMAIN)
def _relative_buckets(op: Op) -> Result:
    return Tensor("int64", (op[0].dim(0), op[0].dim(0)))
