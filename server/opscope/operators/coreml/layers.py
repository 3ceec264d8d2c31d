"""The layers of neural networks."""

from opscope.ir import Node
from opscope.operators.notation import Meanings
from opscope.operators.operations import Operation

DOMAIN = "neuralNetwork"

MEANINGS = Meanings()
define = MEANINGS.define

_GATES = "Wi* Wf* Wc* Wo* Ri* Rf* Rc* Ro* Bi* Bf* Bc* Bo* Pi* Pf* Po*"
define("convolution", "convolution convolution3d", "X W* B*")
define("linear", "innerProduct batchedMatmul", "X W* B*")
define("embedding", "embedding embeddingND", "indices W* B*")
define("embedding", "gather gatherND gatherAlongAxis", "data* indices")
define("recurrent", "simpleRecurrent", "X h0 W* R* B*")
define("recurrent", "gru", "X h0 Wz* Wr* Wo* Rz* Rr* Ro* Bz* Br* Bo*")
define("recurrent", "uniDirectionalLSTM", f"X h0 c0 {_GATES}")
define("recurrent", "biDirectionalLSTM", f"X h0 c0 h0 c0 {_GATES} {_GATES}")

define("normalization", "batchnorm", "X scale* B* mean* var*")
define("normalization", "layerNormalization", "X scale* B*")
define("normalization", "mvn l2normalize lrn", "X")
define("activation", "activation", "X slope* beta*")
define("activation", "gelu tanh clip clampedReLU", "X")
define("softmax", "softmax softmaxND", "X")
define("pooling", "pooling pooling3d globalPooling3d", "X")

REDUCTIONS = """reduceL1 reduceL2 reduceMax reduceMin reduceSum reduceProd reduceMean reduceLogSum
    reduceSumSquare reduceLogSumExp"""
define("reduction", f"{REDUCTIONS} reduce argMax argMin argSort classify", "X")
define("reduction", "topK cumSum", "X k#")
define("reduction", "dot", "A B")
define("reduction", "NonMaximumSuppression", "boxes scores iou# score# most#")

UNARY = (
    "unary ceil floor sign round exp2 sin cos tan asin acos atan sinh cosh asinh acosh atanh erf logicalNot"
)
COMPARISONS = "equal notEqual lessThan lessEqual greaterThan greaterEqual"
ARITHMETIC = """multiply average max min modBroadcastable minBroadcastable maxBroadcastable powBroadcastable
    divideBroadcastable floorDivBroadcastable multiplyBroadcastable subtractBroadcastable"""
define("arithmetic", "add addBroadcastable", "A* B*", joins=True)
define("arithmetic", ARITHMETIC, "A* B*")
define("arithmetic", f"{COMPARISONS} logicalAnd logicalOr logicalXor", "A B")
define("arithmetic", f"{UNARY} scaler meanImage", "X")
define("arithmetic", "scale", "X scale* B*")
define("arithmetic", "bias", "X B*")
define("arithmetic", "whereBroadcastable", "if then else")

define(
    "layout",
    """reshape flatten permute split slice squeeze expandDims flattenTo2D reshapeStatic rankPreservingReshape
    transpose splitND sliceStatic reverse broadcastToStatic""",
    "X",
    carries_constant=True,
)
define("layout", "reshapeDynamic broadcastToDynamic tile", "X shape#", carries_constant=True)
define(
    "layout", "sliceDynamic sliceBySize", "X begin# end# strides# masks# masks# masks#", carries_constant=True
)
define("layout", "reshapeLike broadcastToLike crop", "X like")
define("layout", "concat concatND stack", "A* B* C* D*", concatenates=True)
define("layout", "constantPad", "X pads#")
define(
    "layout",
    """padding upsample resizeBilinear reorganizeData sequenceRepeat slidingWindows whereNonZero
    matrixBandPart lowerTriangular upperTriangular""",
    "X",
)
define("layout", "cropResize", "X regions")
define("layout", "reverseSeq", "X lengths")
define("layout", "scatter scatterND scatterAlongAxis", "data indices updates")
define("layout", "oneHot", "indices depth#")
define(
    "layout",
    "getShape fillLike randomNormalLike randomUniformLike randomBernoulliLike",
    "X",
    reads_shape=True,
)
# The last two are no layers: Core ML gives an old network's inputs five axes, and takes them off its outputs.
define("layout", "copy toRank5 fromRank5", "X", role="plumbing")

define("data", "loadConstant loadConstantND fillStatic rangeStatic", role="constant")
define("data", "fillDynamic randomNormalDynamic randomUniformDynamic randomBernoulliDynamic", "shape#")
define("data", "rangeDynamic", "end# start# step#")
define("data", "randomNormalStatic randomUniformStatic randomBernoulliStatic categoricalDistribution")
define("control", "branch", "if")
define("control", "loop", "trips")
define("control", "loopBreak loopContinue")
define("other", "custom")

MEANINGS.perform(
    {
        "add": "add addBroadcastable bias",
        "subtract": "subtractBroadcastable",
        "multiply": "multiply multiplyBroadcastable scale",
        "divide": "divideBroadcastable",
        "power": "powBroadcastable",
        "erf": "erf",
        "sin": "sin",
        "cos": "cos",
        "clip": "clip max min maxBroadcastable minBroadcastable",
        "compare": COMPARISONS,
        "logic": "logicalAnd logicalOr logicalXor logicalNot",
        "select": "whereBroadcastable",
        "gelu": "gelu",
        "tanh": "tanh",
        "softmax": "softmax softmaxND",
        "mean": "reduceMean",
        "sum": "reduceSum",
        "max": "reduceMax",
        "cumsum": "cumSum",
        "top_k": "topK",
        "arg_max": "argMax",
        "dense": "innerProduct",
        "layer_norm": "layerNormalization",
        "reshape": """reshape flatten squeeze expandDims flattenTo2D reshapeStatic reshapeDynamic reshapeLike
            rankPreservingReshape""",
        "transpose": "permute transpose",
        "broadcast": "tile broadcastToStatic broadcastToDynamic broadcastToLike",
        "slice": "slice sliceStatic sliceDynamic sliceBySize",
        "split": "split splitND",
        "gather": "gather gatherND gatherAlongAxis",
        "scatter": "scatter scatterND scatterAlongAxis",
        "triangle": "matrixBandPart lowerTriangular upperTriangular",
        "range": "rangeStatic rangeDynamic",
        "varies": "activation unary reduce batchedMatmul batchnorm mvn",
    }
)

_DECIDED_BY = {"activation": "function", "unary": "type", "reduce": "mode"}
_OPERATIONS: dict[str, Operation] = {
    **{"ReLU": "relu", "tanh": "tanh", "sigmoid": "sigmoid", "sigmoidHard": "hard_sigmoid"},
    **{"softplus": "softplus", "linear": "multiply"},
    **{"SQRT": "sqrt", "RSQRT": "rsqrt", "INVERSE": "reciprocal", "POWER": "power", "EXP": "exp"},
    **{"THRESHOLD": "clip", "SUM": "sum", "AVG": "mean", "MAX": "max", "ARGMAX": "arg_max"},
}


def operation_of(node: Node) -> Operation | None:
    attributes = node.attributes
    match node.op:
        case "batchedMatmul":  # its own weights are stored as a dense layer's
            return "dense" if "weightMatrixFirstDimension" in attributes else "matmul"
        case "batchnorm":
            return "instance_norm" if attributes.get("instanceNormalization") else None
        case "mvn":  # the converter writes a layer norm as this, between two reshapes
            return "layer_norm" if attributes.get("normalizeVariance") else None
    return _OPERATIONS.get(str(attributes.get(_DECIDED_BY.get(node.op, ""))))
