"""onnxruntime's fused and quantized operators, other than attention and convolutions."""

from opscope.operators.onnx.shapes.arithmetic import same_shape
from opscope.operators.onnx.shapes.layers import matmul
from opscope.operators.onnx.shapes.registry import MICROSOFT, RULES, gives, results
from opscope.operators.shapes import Op, Result, Shape, common

gives("SkipLayerNormalization SkipSimplifiedLayerNormalization", 0, "float32", "float32", 0, domain=MICROSOFT)
gives("EmbedLayerNormalization", 2, "int32", 2, domain=MICROSOFT)
gives("QEmbedLayerNormalization", "float32", "int32", domain=MICROSOFT)
gives("BiasDropout", 0, "bool", domain=MICROSOFT)
gives("MatMulInteger16", None, domain=MICROSOFT)
gives("MatMulIntegerToFloat GatherBlockQuantized QLinearConcat", 2, domain=MICROSOFT)
gives("QLinearWhere", 1, domain=MICROSOFT)
gives("QGemm", lambda op: op[8].dtype if op.has(8) else "float32", domain=MICROSOFT)

RULES(
    """BiasAdd BiasDropout BiasGelu BiasSoftmax FastGelu GatedRMSNorm Gelu GroupNorm Inverse
    LongformerAttention MoE MRotaryEmbedding QLinearLeakyRelu QLinearSigmoid QLinearSoftmax QMoE QuickGelu
    RotaryEmbedding SkipGroupNorm Trilu""",
    MICROSOFT,
)(same_shape)
RULES("DynamicQuantizeMatMul GemmFastGelu MatMulInteger16 MatMulIntegerToFloat", MICROSOFT)(matmul)


@RULES("SkipLayerNormalization SkipSimplifiedLayerNormalization", MICROSOFT)
def _skip_layer_normalization(op: Op) -> Result:
    return results(op, op[0].shape, None, None, op[0].shape)


@RULES("EmbedLayerNormalization QEmbedLayerNormalization", MICROSOFT)
def _embed_layer_normalization(op: Op) -> Result:
    shape = op[0].dim(0), op[0].dim(1), op[2].dim(1)
    return results(op, shape, shape[:1], shape)


@RULES("BiasSplitGelu", MICROSOFT)
def _bias_split_gelu(op: Op) -> Result:
    return results(op, common.replaced(op[0].dims, -1, op[0].dim(-1) // 2))


@RULES("FusedMatMul FusedMatMulActivation TransposeMatMul", MICROSOFT)
def _fused_matmul(op: Op) -> Result:
    return results(op, common.matmul(_turned(op, 0, "A"), _turned(op, 1, "B")))


def _turned(op: Op, slot: int, letter: str) -> Shape:
    shape = op[slot].dims
    if len(shape) > 2 and op.integer(f"transBatch{letter}", 0):
        shape = (*shape[1:-1], shape[0], shape[-1])
    if len(shape) > 1 and op.integer(f"trans{letter}", 0):
        shape = (*shape[:-2], shape[-1], shape[-2])
    return shape


@RULES("MatMulNBits MatMulBnb4", MICROSOFT)
def _packed_matmul(op: Op) -> Result:
    weight = op.integer("K"), op.integer("N")
    return results(op, common.matmul(op[0].dims, weight if op.integer("transB", 1) else weight[::-1]))


@RULES("GatherBlockQuantized", MICROSOFT)
def _gather_block_quantized(op: Op) -> Result:
    table = op[0].dims
    if op[0].dtype == "uint8":  # narrower values are packed along the last axis
        table = common.replaced(table, -1, table[-1] * (8 // op.integer("bits", 4)))
    return results(op, common.replaced(table, op.integer("gather_axis", 0), *op[1].dims))


@RULES("QLinearAdd QLinearMul", MICROSOFT)
def _quantized_arithmetic(op: Op) -> Result:
    return results(op, common.broadcast(op[0].dims, op[3].dims))


@RULES("QLinearWhere", MICROSOFT)
def _quantized_where(op: Op) -> Result:
    return results(op, common.broadcast(op[0].dims, op[1].dims, op[4].dims))


@RULES("QLinearConcat", MICROSOFT)
def _quantized_concat(op: Op) -> Result:
    shapes = [op[slot].shape for slot in range(2, len(op.inputs), 3)]
    return results(op, common.concat(shapes, op.integer("axis")))


@RULES("QLinearReduceMean", MICROSOFT)
def _quantized_mean(op: Op) -> Result:
    return results(op, common.reduce(op[0].dims, op.integers("axes"), bool(op.integer("keepdims"))))
