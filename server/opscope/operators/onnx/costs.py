"""Multiply-accumulates of ONNX's operators, and of onnxruntime's fused and quantized ones."""

from opscope.operators.attributes import length
from opscope.operators.costs.patterns import (
    ALL_BUT_FIRST,
    attention,
    convolution,
    einsum,
    matrix_product,
    nothing,
    recurrence,
    transposed_convolution,
)
from opscope.operators.costs.site import Rules, Site, Size, UncountableError, elements, product
from opscope.operators.shapes.sizes import is_known


def _fused_product(site: Site) -> Size:
    """`transBatchA` moves the first axis to just before the last."""
    shape = site.operand(0)
    if len(shape) == 1 or not site.integer("transA", 0):
        return product(*site.result(), shape[-1])
    return product(*site.result(), shape[0] if site.integer("transBatchA", 0) else shape[-2])


def _packed_product(site: Site) -> Size:
    return product(*site.operand(0)[:-1], site.integer("K"), site.integer("N"))


def _experts(site: Site, slots: tuple[int, ...], values_per_element: int = 1) -> Size:
    """Each token visits `k` of the experts."""
    per_expert = elements(site.operand(slot)[1:] for slot in slots if site.has(slot))
    return product(*site.operand(0)[:-1], site.integer("k", 1), per_expert, values_per_element)


def _quantized_experts(site: Site) -> Size:
    bits = site.integer("expert_weight_bits", 4)
    if bits not in (2, 4, 8):
        raise UncountableError
    return _experts(site, (2, 5, 8), 8 // bits)


def _linear_classifier(site: Site) -> Size:
    classes = length(site.node.attributes.get("intercepts"))
    return product(*site.operand(0), classes or site.result(1)[-1])


def _past(site: Site, slot: int) -> Size:
    return site.operand(slot)[-2] if site.has(slot) else 0


def _attention(site: Site) -> Size:
    if site.node.domain:
        return _projected_attention(site, past=4)
    return attention(site, site.operand(1)[-2] + _past(site, 4))


def _projected_attention(site: Site, past: int) -> Size:
    """The operator projects its input to queries, keys and values itself."""
    data, weights = site.operand(0), site.operand(1)
    widths = site.integers("qkv_hidden_sizes")
    if not widths and isinstance(weights[1], int):
        widths = [weights[1] // 3] * 3
    keys = data[1] + _past(site, past)
    return product(*data[:-1], product(*weights) + keys * (widths[0] + widths[2]))


def _multi_head_attention(site: Site) -> Size:
    """Keys may be packed with the queries or the values, or be split into heads already."""
    keys = site.operand(1 if site.has(1) else 0)
    count = keys[2 if len(keys) == 4 else 1] + _past(site, 6)
    return attention(site, count) if site.has(1) else product(2, *site.result(), count)


def _group_query_attention(site: Site) -> Size:
    """The present keys are the past and the new ones, or a buffer with room for both."""
    present = site.shape_of(site.node.outputs[1]) if len(site.node.outputs) > 1 else None
    keys = present[2] if present and is_known(present[2]) else site.operand(0)[1] + _past(site, 3)
    return product(2, *site.result(), keys)


def _linear_attention(site: Site) -> Size:
    """Each token updates and reads a state matrix, and under a delta rule reads it once more."""
    key_heads = site.integer("kv_num_heads")
    key_width = site.operand(1)[2] // key_heads
    updates = 2 if "delta" in site.text("update_rule", "gated_delta") else 1
    return key_width * (product(updates, *site.operand(2)) + product(*site.result()))


def _delta_net(site: Site) -> Size:
    """As `_linear_attention`, with the heads on an axis of their own."""
    key_width = site.operand(1)[-1] if site.has(1) else site.operand(6)[-1]
    passes = 3 if "delta" in site.text("update_rule", "gated_delta") else 2
    return product(passes, *site.result(), key_width)


RULES = Rules()
define = RULES.define

define(
    "Conv ConvInteger DeformConv FusedConv NhwcConv NhwcFusedConv CausalConvWithState",
    convolution(ALL_BUT_FIRST),
)
define("QLinearConv", convolution(ALL_BUT_FIRST, kernel=3))
define("ConvTranspose ConvTransposeWithDynamicPads", transposed_convolution(ALL_BUT_FIRST))
define("QLinearConvTranspose", transposed_convolution(ALL_BUT_FIRST, kernel=3))

define(
    """MatMul MatMulInteger MatMulInteger16 MatMulIntegerToFloat DynamicQuantizeMatMul Gemm FusedGemm
    GemmFastGelu GemmFloat8""",
    matrix_product(),
)
define("QLinearMatMul QGemm", matrix_product(right=3))
define(
    """FusedMatMul FusedMatMulActivation TransposeMatMul QOrderedMatMul MatMulFpQ4 GroupedMatMul
    MatMulBlockQuantizedFp8Weight MatMulBlockQuantizedFp4Weight""",
    _fused_product,
)
define("MatMulNBits MatMulBnb4", _packed_product)
define("Einsum", einsum("equation"))
define("MoE", lambda site: _experts(site, (2, 4, 6)))
define("QMoE", _quantized_experts)
define("LinearClassifier", _linear_classifier)
define("LinearRegressor", lambda site: product(*site.operand(0), site.integer("targets", 1)))

define("Attention", _attention)
define("QAttention", lambda site: _projected_attention(site, past=8))
define("MultiHeadAttention", _multi_head_attention)
define("GroupQueryAttention", _group_query_attention)
define("FlexAttention", lambda site: attention(site, site.operand(1)[-2]))
define("LinearAttention", _linear_attention)
define("GatedDeltaNet", _delta_net)
define("RelativePositionBias", nothing)

define("RNN GRU LSTM DynamicQuantizeLSTM", recurrence(0, 1, 2))
