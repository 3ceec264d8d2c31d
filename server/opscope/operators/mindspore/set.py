"""Answers for MindSpore's primitives."""

from opscope.ir import Node
from opscope.operators import Meaning, OperatorSet
from opscope.operators.costs import Rule
from opscope.operators.mindspore import costs, meanings
from opscope.operators.operations import USUAL_NAMES
from opscope.operators.shapes import Rules
from opscope.operators.sharing import FusedCache, Sharing, sharing_table

_SHARING = sharing_table(
    none="TensorMove",
    view="Reshape View Flatten FlattenExt Squeeze ExpandDims ExpandDimsView",
    strided="""BroadcastToView TransposeView TransposeExtView SliceExtView NarrowView SelectExtView
    UnstackExtView SplitTensorView SplitWithSizeView ChunkView""",
    unless_strided="Contiguous",
    in_place="Assign AssignAdd AssignSub KVCacheScatterUpdate",
)


class MindSpore(OperatorSet):
    setting_names = USUAL_NAMES | {
        "heads": ("head_num", "num_heads"),
        "kv_heads": ("kv_head_num", "num_key_value_heads"),
    }

    def serves(self, domain: str) -> bool:
        return True

    def meaning(self, op: str) -> Meaning:
        return meanings.meaning(op)

    def shape_rules(self) -> Rules:
        from opscope.operators.mindspore.shapes import RULES

        return RULES

    def listed_macs_rule(self, op: str) -> Rule | None:
        return costs.RULES.get(op)

    def listed_sharing(self, op: str) -> Sharing | None:
        return _SHARING.get(op)

    def fused_cache(self, node: Node) -> FusedCache | None:
        return FusedCache((1, 2), in_place=True) if node.op == "PagedAttention" else None


OPERATORS = MindSpore()
