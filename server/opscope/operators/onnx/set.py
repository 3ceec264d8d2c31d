"""Answers for ONNX's standard operators, and those that onnxruntime adds."""

from collections.abc import Mapping

from opscope.ir import Json, Node, TensorType
from opscope.operators import Meaning, OperatorSet
from opscope.operators.checks import Check
from opscope.operators.costs import Rule, Site
from opscope.operators.onnx import costs, documentation, meanings, packed, revisions
from opscope.operators.onnx.checks import signatures
from opscope.operators.onnx.dtypes import DTYPES
from opscope.operators.operations import USUAL_NAMES, AttentionSlots, Operation
from opscope.operators.operator_set import Documentation, Standing, Versioned
from opscope.operators.shapes import Rules
from opscope.operators.sharing import FusedCache, Sharing, sharing_table

_SHARING = sharing_table(view="Reshape Flatten Squeeze Unsqueeze ExpandDims Dropout")
_STANDARD = ("", "ai.onnx.ml", "ai.onnx.preview", "ai.onnx.preview.training")
_ONNXRUNTIME = ("com.microsoft", "com.ms.internal")
_FALLBACK = "org.pytorch.aten"  # of the operator that hands its work back to the exporting framework
_DTYPE_ATTRIBUTES = frozenset({"to", "dtype", "output_dtype"})
_SWISHES: dict[float, Operation] = {1: "silu", 1.702: "gelu"}
_SEPARATE = FusedCache((3, 4))
_PAGED = FusedCache((3, 4), in_place=True)
_FUSED_CACHES = {
    ("", "Attention"): FusedCache((4, 5)),
    ("com.microsoft", "Attention"): FusedCache((4,)),
    ("com.microsoft", "QAttention"): FusedCache((8,)),
    ("com.microsoft", "MultiHeadAttention"): FusedCache((6, 7)),
    ("com.microsoft", "DecoderAttention"): FusedCache((6, 7)),
    ("com.microsoft", "DecoderMaskedSelfAttention"): FusedCache((4,)),
    ("com.microsoft", "DecoderMaskedMultiHeadAttention"): FusedCache((5, 6)),
    ("com.microsoft", "GroupQueryAttention"): _SEPARATE,
    ("com.microsoft", "SparseAttention"): _SEPARATE,
    ("com.microsoft", "DynamicSparseAttention"): _SEPARATE,
    ("com.microsoft", "PagedAttention"): _PAGED,
    ("com.microsoft", "SparsePagedAttention"): _PAGED,
}


class Onnx(OperatorSet):
    setting_names = USUAL_NAMES | {
        "bits": ("bits", "expert_weight_bits"),
        "causal": ("is_causal", "unidirectional"),
        "heads": ("num_heads", "q_num_heads"),
        "inputs": ("K",),
        "kv_heads": ("kv_num_heads",),
        "lookback": ("left_window_size",),
        "outputs": ("N",),
        "rotary": ("do_rotary",),
        "transposed": ("transB",),
        "window": ("local_window_size",),
    }
    has_documentation = True
    versions_by_domain = True

    def serves(self, domain: str) -> bool:
        return domain in _STANDARD or domain.startswith(_ONNXRUNTIME) or domain == _FALLBACK

    def meaning(self, op: str) -> Meaning:
        return meanings.meaning(op)

    def attention_slots(self, node: Node) -> AttentionSlots:
        if (node.domain, node.op) == ("", "Attention"):
            return AttentionSlots(0, 1, 2, frozenset({3}))
        is_causal = node.op == "GroupQueryAttention" and node.attributes.get("causal") != 0
        return super().attention_slots(node)._replace(is_causal=is_causal)

    def operation_of(self, node: Node) -> Operation | None:
        """Swish is SiLU by default, and with one slope the quick approximation of GELU."""
        slope = node.attributes.get("alpha", 1)
        return _SWISHES.get(round(slope, 3)) if isinstance(slope, int | float) else None

    def is_idle(self, node: Node) -> bool:
        return node.op == "Concat" and len(node.inputs) == 1

    def cast_target(self, node: Node) -> str | None:
        target = node.attributes.get("to")
        return DTYPES.get(target) if isinstance(target, int) else None

    def shape_rules(self) -> Rules:
        from opscope.operators.onnx.shapes import RULES

        return RULES

    def listed_macs_rule(self, op: str) -> Rule | None:
        return costs.RULES.get(op)

    def experts(self, site: Site) -> tuple[int, int] | None:
        count = site.operand(2)[0] if site.node.op in ("MoE", "QMoE") else None
        return (site.integer("k", 1), count) if isinstance(count, int) else None

    def listed_sharing(self, op: str) -> Sharing | None:
        return _SHARING.get(op)

    def documentation(self, op: str, domain: str, version: int | None) -> Documentation | None:
        return documentation.documentation(op, domain, version)

    def checks(self) -> tuple[Check, ...]:
        from opscope.operators.onnx.checks import operands, quantization

        return signatures.checker(), operands.CHECKS.run, quantization.CHECKS.run

    def standing(self, op: str, domain: str) -> Standing:
        found = super().standing(op, domain)
        if domain in _STANDARD:
            return "known" if found == "known" or signatures.history(domain, op) else "undefined"
        return "foreign" if domain == _FALLBACK else found

    def is_settled(self, domain: str, version: int) -> bool:
        return signatures.is_settled(domain, version)

    def values_in(self, reader: Node, slot: int, width: int, elements: int) -> int | None:
        return packed.values_in(reader, slot, width, elements)

    def values_in_attributes(self, node: Node) -> int | None:
        return packed.values_in_attributes(node)

    def fused_cache(self, node: Node) -> FusedCache | None:
        return _FUSED_CACHES.get((node.domain, node.op))

    def is_default(
        self, node: Node, key: str, omitting: Mapping[str, int], stating: Mapping[str, int]
    ) -> bool:
        from opscope.operators.onnx.defaults import is_default  # with it comes NumPy

        return is_default(node, key, omitting, stating)

    def revision(self, old: Versioned, new: Versioned, types: list[TensorType | None]) -> str | None:
        return revisions.revision(old, new, types)

    def attribute_text(self, key: str, value: Json) -> str | None:
        return DTYPES.get(value) if key in _DTYPE_ATTRIBUTES and isinstance(value, int) else None


OPERATORS = Onnx()
