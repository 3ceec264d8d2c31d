"""The shapes in a neural network, whose file declares only those of its inputs."""

from opscope.operators.coreml import layers
from opscope.operators.coreml.shapes import images, layout, shared
from opscope.operators.coreml.shapes.registry import FLOAT, RULES, rule
from opscope.operators.shapes import (
    NOTHING,
    UNKNOWN,
    Impossible,
    Op,
    Result,
    Shape,
    Tensor,
    common,
    elements,
    loops,
)
from opscope.operators.shapes.sizes import differ, product
from opscope.operators.shapes.tensors import text, vector

__all__ = ["RULES", "images", "layout"]

_FUNCTIONS: dict[str, elements.Function] = {
    "add": elements.add,
    "subtract": elements.subtract,
    "multiply": elements.multiply,
    "divide": elements.true_divide,
    "floorDiv": elements.floor_divide,
    "mod": elements.modulo,
    "max": elements.greatest,
    "min": elements.least,
    "floor": elements.floor,
    "ceil": elements.ceil,
    "equal": elements.equal,
    "lessThan": elements.less,
    "lessEqual": elements.less_or_equal,
    "greaterThan": elements.greater,
    "greaterEqual": elements.greater_or_equal,
    "where": elements.where,
}
_WITH_ALPHA = ("add", "multiply", *layers.COMPARISONS.split())
_REDUCED = {"CHW": (-3, -2, -1), "HW": (-2, -1), "C": (-3,), "H": (-2,), "W": (-1,)}

rule(
    f"""{layers.UNARY} batchnorm layerNormalization mvn l2normalize lrn gelu tanh clip clampedReLU softmax
    softmaxND scaler meanImage scale bias cumSum argSort reverse reverseSeq scatter scatterND scatterAlongAxis
    matrixBandPart lowerTriangular upperTriangular fillLike randomNormalLike randomUniformLike
    randomBernoulliLike"""
)(lambda op: op[0].like())
rule("copy")(lambda op: op[0])
rule("getShape")(lambda op: vector(op[0].dims))
rule("fillStatic")(
    lambda op: elements.filled(op.integers("targetShape"), op.attributes.get("value", 0), FLOAT)
)
rule("randomNormalStatic randomUniformStatic randomBernoulliStatic")(
    lambda op: Tensor(None, op.integers("outputShape"))
)
rule("fillDynamic randomNormalDynamic randomUniformDynamic randomBernoulliDynamic")(
    lambda op: Tensor(None, op[0].sizes())
)
rule("categoricalDistribution")(lambda op: Tensor(None, (*op[0].dims[:-1], op.integer("numSamples"))))
rule("whereNonZero")(lambda op: Tensor(None, (UNKNOWN, op[0].rank)))
rule("dot")(lambda op: Tensor(None, (*op[0].dims[:-3], 1, 1, 1)))
rule("reduce")(lambda op: Tensor(None, common.reduce(op[0].dims, _REDUCED[op.string("axis")], keep=True)))


@rule("activation")
def _activation(op: Op) -> Result:
    """Converters write an identity, also of sizes, as a linear one."""
    return op[0] if op.attributes == {"function": "linear", "alpha": 1} else op[0].like()


@rule(
    f"""add addBroadcastable floor ceil whereBroadcastable logicalAnd logicalOr logicalXor
    {layers.ARITHMETIC} {layers.COMPARISONS}"""
)
def _arithmetic(op: Op) -> Result:
    operands = op.operands
    if len(operands) == 1 and op.type in _WITH_ALPHA:
        alpha = op.attributes.get("alpha", 0)
        operands.append(Tensor(FLOAT, (), None if isinstance(alpha, str) else (alpha,)))
    function = _FUNCTIONS.get(op.type.removesuffix("Broadcastable"))
    expected = {"floor": 1, "ceil": 1, "whereBroadcastable": 3}.get(op.type, 2)
    return elements.elementwise(function if len(operands) == expected else None, operands, FLOAT)


@rule("innerProduct")
def _dense(op: Op) -> Result:
    """From rank 4 on, it flattens the last three axes."""
    shape, taken, made = op[0].dims, op.integer("inputChannels"), op.integer("outputChannels")
    flat = 3 if len(shape) > 3 else 1
    if differ(given := product(shape[-flat:]), taken):
        raise Impossible(
            "impossible-matmul", f"{text(shape)} has {given} values in each row, but the layer takes {taken}."
        )
    return Tensor(None, (*shape[:-flat], made, *[1] * (flat - 1)))


@rule("batchedMatmul")
def _matmul(op: Op) -> Result:
    if "weightMatrixFirstDimension" in op.attributes:
        return Tensor(None, shared.product_of(op[0].dims, op[1].dims, False, True))
    turns = op.integer("transposeA", 0), op.integer("transposeB", 0)
    a, b = op[0].dims, op[1].dims
    return Tensor(None, shared.product_of(a if a[1:] else (1, *a), b if b[1:] else (*b, 1), *turns))


@rule("embedding embeddingND")
def _embedding(op: Op) -> Result:
    if op.type == "embeddingND":
        return Tensor(None, (*op[0].dims[:-1], op.integer("embeddingSize")))
    return Tensor(None, (*op[0].dims[:-3], op.integer("outputChannels"), 1, 1))


@rule("simpleRecurrent gru uniDirectionalLSTM biDirectionalLSTM")
def _recurrent(op: Op) -> Result:
    steps, batch, *_ = op[0].dims
    width, ways = op.integer("outputVectorSize"), 2 if op.type.startswith("bi") else 1
    is_whole = op.attributes.get("params", op.attributes).get("sequenceOutput")
    state = Tensor(None, (1, batch, width, 1, 1))
    return [Tensor(None, (steps if is_whole else 1, batch, ways * width, 1, 1)), *[state] * 4]


def _at_least_vector(shape: Shape) -> Tensor:
    return Tensor(None, shape or (1,))


@rule(layers.REDUCTIONS)
def _reduction(op: Op) -> Result:
    axes = range(op[0].rank) if op.integer("reduceAll", 0) else op.integers("axes", ())
    return _at_least_vector(common.reduce(op[0].dims, axes, bool(op.integer("keepDims", 0))))


@rule("argMax argMin")
def _extreme(op: Op) -> Result:
    return _at_least_vector(common.reduce(op[0].dims, [op.integer("axis")], not op.integer("removeDim", 0)))


@rule("topK")
def _top(op: Op) -> Result:
    count = op[1].size() if op.has(1) else op.integer("K")
    return [Tensor(None, common.replaced(op[0].dims, op.integer("axis"), count))] * 2


@rule("rangeStatic rangeDynamic")
def _range(op: Op) -> Result:
    end, start, step = (
        (op[slot].values or [UNKNOWN])[0] if op.has(slot) else op.attributes.get(name, 0)
        for slot, name in enumerate(("endValue", "startValue", "stepSizeValue"))
    )
    return Tensor(None, (common.range_length(start, end, step),))


@rule("NonMaximumSuppression")
def _suppression(op: Op) -> Result:
    batch, most = op[0].dim(0), op[4].size() if op.has(4) else op.integer("maxBoxes")
    shapes = (batch, most, 4), (batch, most, op[1].dim(2)), (batch, most), (batch,)
    return [Tensor(None, shape) for shape in shapes]


@rule("toRank5")
def _to_five(op: Op) -> Result:
    """Sequence, batch, channels, height and width. A vector is channels."""
    shape = op[0].dims if op[0].rank > 2 else (*(op[0].dims or (1,)), 1, 1)
    return op[0].viewed((*[1] * (5 - len(shape)), *shape))


@RULES("fromRank5", layers.DOMAIN)
def _from_five(op: Op) -> Result:
    """The description's own shape stands where it is all numbers, since it may be any form of these."""
    said, shape = op.declared[0].shape, op[0].dims
    if said is not None and (UNKNOWN not in said or len(said) < 3):
        return NOTHING
    return Tensor(None, shape[-len(said) :] if said else shape[2:] if shape[:2] == (1, 1) else shape)


@RULES("branch", layers.DOMAIN)
def _branch(op: Op) -> Result:
    choice = op[0].size()
    return loops.branch(op, int(not choice) if isinstance(choice, int) else None)


@RULES("loop", layers.DOMAIN)
def _loop(op: Op) -> Result:
    carried = [each or NOTHING for each in op.inputs[1:]]
    state = loops.settle(carried, lambda given: op.call("body", given, UNKNOWN)[: len(given)])
    is_counted = len(op.calls) == 1 and "leaves early" not in op.attributes
    trips = (op[0].size() if op.has(0) else op.integer("maxLoopIterations", 0)) if is_counted else UNKNOWN
    if len(op.calls) > 1:
        op.call("cond", state, UNKNOWN)
    return [*state, *op.call("body", state, trips)[len(state) :]]
