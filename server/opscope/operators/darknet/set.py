"""Answers for Darknet's layers."""

from opscope.ir import Node
from opscope.operators import Meaning, OperatorSet
from opscope.operators.costs import Rule, Site
from opscope.operators.costs.site import Rules as CostRules
from opscope.operators.costs.site import Size, elements, product
from opscope.operators.darknet.meanings import MEANINGS
from opscope.operators.operations import Operation, activation_named
from opscope.operators.shapes import Rules


def _window(site: Site) -> Size:
    """What one element of a convolution's result is a sum over."""
    return site.operand(0)[1] // site.integer("groups", 1) * site.integer("size", 1) ** 2


def _convolution(site: Site) -> Size:
    if not site.integer("antialiasing", 0):
        return product(*site.result(), _window(site))
    # It visits every position, and the blur that follows has the stride.
    size = site.integer("size", 1)
    padding = size // 2 if site.integer("pad", 0) else site.integer("padding", 0)
    positions = (side + 2 * padding - size + 1 for side in site.operand(0)[2:])
    return product(*site.result()[:2], *positions, _window(site))


def _step(site: Site) -> Size:
    """One time step, in which each position passes once through each matrix or kernel."""
    shapes = [site.shape(value) for value in site.node.inputs[1:]]
    batch, _, *positions = site.result()
    return product(batch, *positions, elements(shape for shape in shapes if len(shape) > 1))


_COSTS = CostRules()
_COSTS.define("convolutional local", _convolution)
_COSTS.define("deconvolutional", lambda site: product(*site.operand(0), *site.operand(1)[1:]))
_COSTS.define("connected", lambda site: product(*site.result(), *site.operand(0)[1:]))
_COSTS.define("rnn gru lstm crnn", _step)


class Darknet(OperatorSet):
    def meaning(self, op: str) -> Meaning:
        return MEANINGS.get(op) or super().meaning(op)

    def operation_of(self, node: Node) -> Operation | None:
        name = node.attributes.get("activation")
        return "sigmoid" if name == "logistic" else activation_named(name)

    def is_idle(self, node: Node) -> bool:
        return node.op == "dropout" or (len(node.inputs) == 1 and node.attributes.get("groups", 1) == 1)

    def shape_rules(self) -> Rules:
        from opscope.operators.darknet.shapes import RULES

        return RULES

    def listed_macs_rule(self, op: str) -> Rule | None:
        return _COSTS.get(op)


OPERATORS = Darknet()
