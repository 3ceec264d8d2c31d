"""Answers for ExecuTorch's kernels. The file declares every shape."""

from opscope.ir import Node
from opscope.operators import Meaning
from opscope.operators.aten import costs, meanings
from opscope.operators.aten.set import Aten
from opscope.operators.costs import Rule
from opscope.operators.costs.patterns import attention, matrix_product
from opscope.operators.executorch import names
from opscope.operators.executorch.names import plain
from opscope.operators.notation import Meanings
from opscope.operators.operator_set import Standing
from opscope.operators.shapes import UNKNOWN, Op, Result, Rules
from opscope.operators.sharing import Sharing

_OWN = Meanings()
_OWN.define("embedding", "embedding_byte embedding_4bit embedding_2bit", "W* scales zeros indices")
_OWN.define("linear", "mixed_mm mixed_linear", "X W* scales zeros")
_OWN.define("quantization", "choose_qparams choose_qparams_affine choose_qparams_per_token_asymmetric", "X")
_OWN.define("attention", "llama::custom_sdpa", "Q K V mask")
_OWN.define("layout", "llama::update_cache", "X cache")
_OWN.define("layout", "local_scalar_dense", "X")
_OWN.perform({"attention": "llama::custom_sdpa", "scatter": "llama::update_cache"})
_OWN.perform({"matmul": "mixed_mm", "dense": "mixed_linear"})

_COSTS: dict[str, Rule] = {
    "llama::custom_sdpa": lambda site: attention(site, site.operand(1)[1]),  # positions come before heads
    "mixed_mm": matrix_product(),
    "mixed_linear": costs.linear,
}
_VALUES_IN_A_BYTE = {"embedding_4bit": 2, "embedding_2bit": 4}
_VIEWS = (names.SHARED_VIEW, "executorch_prim::et_view")

_RULES = Rules(only_completes=True)


@_RULES(names.LOOP)
def _loop(op: Op) -> Result:
    op.call(0, times=op.attributes.get("trips", UNKNOWN))
    return ()


class Kernels(Aten):
    def meaning(self, op: str) -> Meaning:
        return _OWN.get(plain(op)) or meanings.MEANINGS.get(plain(op), Meaning())

    def shape_rules(self) -> Rules:
        return _RULES

    def listed_macs_rule(self, op: str) -> Rule | None:
        return _COSTS.get(plain(op)) or costs.RULES.get(plain(op))

    def listed_sharing(self, op: str) -> Sharing | None:
        """Every other kernel writes to memory of its own, even one that ATen has as a view."""
        return Sharing.VIEW if op in _VIEWS else Sharing.IN_PLACE if op.endswith("_") else Sharing.NONE

    def short_name(self, op: str) -> str:
        return op.rpartition("::")[2]

    def bare_name(self, op: str) -> str:
        return self.short_name(op) if op.startswith(names.DELEGATE) else plain(op)

    def standing(self, op: str, domain: str) -> Standing:
        return "known" if "::" not in plain(op) or plain(op) in _OWN else "foreign"

    def values_in(self, reader: Node, slot: int, width: int, elements: int) -> int | None:
        return elements * (1 if slot else _VALUES_IN_A_BYTE.get(plain(reader.op), 1))


OPERATORS = Kernels()
