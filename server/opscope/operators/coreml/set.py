"""Answers for Core ML's three kinds of operator."""

from opscope.ir import Node
from opscope.operators import Meaning, OperatorSet
from opscope.operators.coreml import costs, layers, models, program
from opscope.operators.costs import Rule
from opscope.operators.operations import USUAL_NAMES, Operation
from opscope.operators.shapes import Rules
from opscope.operators.sharing import Sharing, sharing_table

_NO_MEANING = Meaning()
_VIEWS = sharing_table(
    view="""reshape reshape_like expand_dims squeeze flatten2d expandDims flattenTo2D reshapeStatic
    reshapeDynamic reshapeLike rankPreservingReshape"""
)


class Program(OperatorSet):
    setting_names = USUAL_NAMES | {"transposed": ("transpose_y",), "activation": ()}

    def meaning(self, op: str) -> Meaning:
        return program.MEANINGS.get(op, _NO_MEANING)

    def short_name(self, op: str) -> str:
        return "attention" if op == "scaled_dot_product_attention" else op.removeprefix("constexpr_")

    def shape_rules(self) -> Rules:
        from opscope.operators.coreml.shapes.program import RULES

        return RULES

    def listed_macs_rule(self, op: str) -> Rule | None:
        return costs.PROGRAM.get(op)

    def listed_sharing(self, op: str) -> Sharing | None:
        return _VIEWS.get(op)

    def assigned_slot(self, op: str) -> int | None:
        return 1 if op == "write_state" else None


class Layers(OperatorSet):
    setting_names = USUAL_NAMES | {
        "activation": (),
        "exponent": ("alpha",),
        "k": ("K",),
        "scalar": ("alpha",),
        "sizes": ("targetShape",),
        "transposed": ("transposeB",),
    }

    def serves(self, domain: str) -> bool:
        return domain == layers.DOMAIN

    def meaning(self, op: str) -> Meaning:
        return layers.MEANINGS.get(op, _NO_MEANING)

    def operation_of(self, node: Node) -> Operation | None:
        return layers.operation_of(node)

    def shape_rules(self) -> Rules:
        from opscope.operators.coreml.shapes.layers import RULES

        return RULES

    def listed_macs_rule(self, op: str) -> Rule | None:
        return costs.LAYERS.get(op)

    def listed_sharing(self, op: str) -> Sharing | None:
        return _VIEWS.get(op)


class Models(OperatorSet):
    def serves(self, domain: str) -> bool:
        return domain == models.DOMAIN

    def meaning(self, op: str) -> Meaning:
        return models.MEANINGS.get(op, _NO_MEANING)

    def listed_macs_rule(self, op: str) -> Rule | None:
        return costs.MODELS.get(op)


PROGRAM = Program()
LAYERS = Layers()
MODELS = Models()
