"""Answers for Caffe's layers."""

from opscope.ir import Node
from opscope.operators import Meaning, OperatorSet
from opscope.operators.caffe.meanings import CONVOLUTIONS, MEANINGS, modern
from opscope.operators.costs import Rule, Site
from opscope.operators.costs.patterns import nothing
from opscope.operators.costs.site import Rules as CostRules
from opscope.operators.costs.site import Size, elements, product
from opscope.operators.operations import USUAL_NAMES, Operation
from opscope.operators.shapes import Rules
from opscope.operators.sharing import Sharing, sharing_table

_SHARING = sharing_table(view="Reshape Flatten Dropout")
_OPERATIONS: dict[tuple[str, str], Operation] = {
    ("Eltwise", "SUM"): "add",
    ("Eltwise", "PROD"): "multiply",
    ("Eltwise", "MAX"): "clip",
    ("Reduction", "SUM"): "sum",
    ("Reduction", "MEAN"): "mean",
}


def _convolution(site: Site) -> Size:
    """Where a description gives its input no size, only the operand tells the kernel's depth."""
    _, depth, *kernel = site.operand(1)
    if not isinstance(depth, int):
        depth = site.operand(0)[site.integer("axis", 1)] // site.integer("group", 1)
    return product(*site.result(), depth, *kernel)


def _inner_product(site: Site) -> Size:
    inputs = site.operand(1)[0 if site.integer("transpose", 0) else 1]
    if not isinstance(inputs, int):
        inputs = product(*site.operand(0)[site.integer("axis", 1) :])
    return product(*site.result(), inputs)


def _recurrence(site: Site) -> Size:
    steps, batch = site.operand(0)[:2]
    each_step = elements(site.operand(slot) for slot in (5, 8, 9) if site.has(slot))
    return batch * (steps * each_step + (product(*site.operand(7)) if site.has(7) else 0))


_COSTS = CostRules()
_COSTS.define(CONVOLUTIONS, _convolution)
_COSTS.define("Deconvolution", lambda site: product(*site.operand(0), *site.operand(1)[1:]))
_COSTS.define("InnerProduct", _inner_product)
_COSTS.define("DetectionOutput DetectionEvaluate", nothing)
_COSTS.define("LSTM RNN", _recurrence)


class Caffe(OperatorSet):
    setting_names = USUAL_NAMES | {"strides": ("stride", "stride_h"), "transposed": ("transpose",)}

    def meaning(self, op: str) -> Meaning:
        return MEANINGS.get(modern(op)) or super().meaning(op)

    def bare_name(self, op: str) -> str:
        return modern(op)

    def operation_of(self, node: Node) -> Operation | None:
        return _OPERATIONS.get((modern(node.op), str(node.attributes.get("operation", "SUM"))))

    def is_idle(self, node: Node) -> bool:
        return len(node.inputs) == 1

    def shape_rules(self) -> Rules:
        from opscope.operators.caffe.shapes import RULES

        return RULES

    def listed_macs_rule(self, op: str) -> Rule | None:
        return _COSTS.get(modern(op))

    def listed_sharing(self, op: str) -> Sharing | None:
        return _SHARING.get(modern(op))


OPERATORS = Caffe()
