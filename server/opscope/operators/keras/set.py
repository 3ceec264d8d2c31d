"""Answers for Keras's layers and operations."""

from opscope.ir import Node
from opscope.operators import Meaning, OperatorSet
from opscope.operators.costs import Rule
from opscope.operators.keras import costs, meanings
from opscope.operators.operations import USUAL_NAMES, Operation, activation_named
from opscope.operators.operator_set import Standing
from opscope.operators.shapes import Rules
from opscope.operators.sharing import Sharing, sharing_table

_SHARING = sharing_table(view="Reshape Flatten Squeeze ExpandDims Dropout")


class Keras(OperatorSet):
    setting_names = USUAL_NAMES | {
        "head_size": ("key_dim", "head_dim"),
        "heads": ("num_heads", "num_query_heads"),
        "kv_heads": ("num_key_value_heads",),
        "causal": ("use_causal_mask", "is_causal"),
    }

    def serves(self, domain: str) -> bool:
        return domain in ("", meanings.OPERATIONS)

    def meaning(self, op: str) -> Meaning:
        return meanings.meaning(op)

    def operation_of(self, node: Node) -> Operation | None:
        return activation_named(node.attributes.get("activation"))

    def shape_rules(self) -> Rules:
        from opscope.operators.keras.shapes import RULES

        return RULES

    def listed_macs_rule(self, op: str) -> Rule | None:
        return costs.RULES.get(meanings.without_rank(op))

    def listed_sharing(self, op: str) -> Sharing | None:
        return _SHARING.get(op)

    def standing(self, op: str, domain: str) -> Standing:
        return "known"  # the reader reports the layers that are not Keras's own


class Custom(OperatorSet):
    """Layers of other packages. Their results have the dtypes that the file states."""

    def serves(self, domain: str) -> bool:
        return True

    def shape_rules(self) -> Rules:
        return OPERATORS.shape_rules()

    def standing(self, op: str, domain: str) -> Standing:
        return "known"


OPERATORS = Keras()
CUSTOM = Custom()
