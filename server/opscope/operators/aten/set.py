"""Answers for PyTorch's operators, as torch.export and TorchScript name them."""

import re

from opscope.ir import Node
from opscope.operators import Meaning, OperatorSet
from opscope.operators.aten import costs, meanings
from opscope.operators.aten.names import plain_name
from opscope.operators.costs import Rule
from opscope.operators.operations import USUAL_NAMES
from opscope.operators.operator_set import Standing
from opscope.operators.shapes import Rules
from opscope.operators.sharing import Sharing, sharing_table

_SHARING = sharing_table(
    none="clone lift_fresh_copy",
    view="view _unsafe_view view_as unflatten squeeze unsqueeze dropout view_as_real view_as_complex",
    strided="""t transpose permute movedim swapaxes swapdims numpy_T mT expand expand_as as_strided slice
        select narrow diagonal unfold split split_with_sizes tensor_split chunk unbind""",
    unless_strided="reshape reshape_as flatten contiguous",
    unless_converted="to type_as",
)
PREFIXES = ("torch.ops.aten.", "torch.ops.higher_order.", "torch.sym_", "_operator.", "aten::", "prim::")
_QUALIFIED = re.compile(r"torch\.ops\.(?:aten|higher_order)\.([^.]+)")
_SPELLED = re.compile(r"(?:torch\.ops\.)?(?:aten|prims|higher_order|_operator)(?:\.|::)_*(\w+)(?:\.\w+)?")
_FOUR_BITS = ("weight_int4pack_mm", "weight_int4pack_mm_for_cpu")


def _sharing(op: str) -> Sharing | None:
    if op == "prim::AfterWrite":
        return Sharing.IN_PLACE
    name = "".join(op.split(".")[3:4]) if op.startswith("torch.ops.") else op.partition("aten::")[2]
    return Sharing.IN_PLACE if name.endswith("_") and not name.startswith("__") else _SHARING.get(name)


class Aten(OperatorSet):
    setting_names = USUAL_NAMES | {"axes": ("dim",), "scalar": ("other",)}

    def meaning(self, op: str) -> Meaning:
        return meanings.meaning(op)

    def is_idle(self, node: Node) -> bool:
        return node.attributes.get("train") is False

    def shape_rules(self) -> Rules:
        from opscope.operators.aten.shapes.declared import RULES

        return RULES

    def listed_macs_rule(self, op: str) -> Rule | None:
        return costs.RULES.get(plain_name(op))

    def listed_sharing(self, op: str) -> Sharing | None:
        return _sharing(op)

    def short_name(self, op: str) -> str:
        return found[1] if (found := _QUALIFIED.match(op)) else op

    def bare_name(self, op: str) -> str:
        return found[1] if (found := _SPELLED.fullmatch(op)) else op

    def standing(self, op: str, domain: str) -> Standing:
        return "known" if op.startswith(PREFIXES) else super().standing(op, domain)

    def values_in(self, reader: Node, slot: int, width: int, elements: int) -> int | None:
        is_packed = slot == 1 and plain_name(reader.op) in _FOUR_BITS
        return elements * max(width // 4, 1) if is_packed else elements


class Inferring(Aten):
    """For files that state no shapes."""

    def shape_rules(self) -> Rules:
        from opscope.operators.aten.shapes.inferred import RULES

        return RULES

    def short_name(self, op: str) -> str:
        return op.removeprefix("aten::").removeprefix("prim::")

    def standing(self, op: str, domain: str) -> Standing:
        from opscope.operators.aten.shapes.inferred import has_rule

        is_query = op.startswith("prim::")  # such as a tensor's device
        return "known" if is_query or has_rule(op) else "foreign"


OPERATORS = Aten()
INFERRING = Inferring()
