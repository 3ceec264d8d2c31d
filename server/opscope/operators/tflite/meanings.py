"""TFLite's built-in operators."""

from opscope.operators.meaning import Meaning
from opscope.operators.notation import Meanings

_GATES = "Wi* Wf* Wc* Wo* Ri* Rf* Rc* Ro* Pi* Pf* Po* Bi* Bf* Bc* Bo* W_proj* B_proj*"

MEANINGS = Meanings()
define = MEANINGS.define

define("convolution", "CONV_2D CONV_3D DEPTHWISE_CONV_2D STABLEHLO_CONVOLUTION", "X W* B*")
define("convolution", "TRANSPOSE_CONV CONV_3D_TRANSPOSE", "shape# W* X B*")
define("linear", "FULLY_CONNECTED", "X W* B*")
define("linear", "BATCH_MATMUL STABLEHLO_DOT_GENERAL", "A* B*")
define("recurrent", "LSTM UNIDIRECTIONAL_SEQUENCE_LSTM", f"X {_GATES} h c Ni* Nf* Nc* No*")
define("recurrent", "BIDIRECTIONAL_SEQUENCE_LSTM", f"X {_GATES} {_GATES} h c h c aux {'W_aux* ' * 8}")
define("recurrent", "RNN UNIDIRECTIONAL_SEQUENCE_RNN", "X W* R* B* h")
define("recurrent", "BIDIRECTIONAL_SEQUENCE_RNN", "X W* R* B* h W* R* B* h aux W_aux* W_aux*")
define("recurrent", "SVDF", "X W* W_time* B* state")
define("embedding", "EMBEDDING_LOOKUP", "indices W*")
define("embedding", "EMBEDDING_LOOKUP_SPARSE", "ids indices shape# weights W*")
define("embedding", "GATHER GATHER_ND STABLEHLO_GATHER", "data* indices")

define("normalization", "L2_NORMALIZATION LOCAL_RESPONSE_NORMALIZATION", "X")
define(
    "activation",
    """RELU RELU6 RELU_N1_TO_1 RELU_0_TO_1 LEAKY_RELU ELU GELU HARD_SWISH LOGISTIC TANH STABLEHLO_LOGISTIC
    STABLEHLO_TANH""",
    "X",
)
define("activation", "PRELU", "X slope*")
define("softmax", "SOFTMAX LOG_SOFTMAX", "X")
define("pooling", "AVERAGE_POOL_2D MAX_POOL_2D L2_POOL_2D REDUCE_WINDOW STABLEHLO_REDUCE_WINDOW", "X")

define(
    "reduction",
    """MEAN SUM REDUCE_MAX REDUCE_MIN REDUCE_PROD REDUCE_ANY REDUCE_ALL ARG_MAX ARG_MIN CUMSUM
    STABLEHLO_REDUCE""",
    "X axis#",
)
define("reduction", "TOPK_V2", "X k#")
define(
    "reduction",
    "SEGMENT_SUM UNSORTED_SEGMENT_SUM UNSORTED_SEGMENT_PROD UNSORTED_SEGMENT_MAX UNSORTED_SEGMENT_MIN",
    "X segments count#",
)
define("arithmetic", "ADD ADD_N STABLEHLO_ADD", "A* B*", joins=True)
define(
    "arithmetic",
    """SUB MUL DIV POW MAXIMUM MINIMUM SQUARED_DIFFERENCE FLOOR_DIV FLOOR_MOD STABLEHLO_SUBTRACT
    STABLEHLO_MULTIPLY STABLEHLO_DIVIDE STABLEHLO_POWER STABLEHLO_MAXIMUM STABLEHLO_MINIMUM""",
    "A* B*",
)
define(
    "arithmetic",
    """EQUAL NOT_EQUAL LESS LESS_EQUAL GREATER GREATER_EQUAL LOGICAL_AND LOGICAL_OR ATAN2 BITWISE_XOR
    RIGHT_SHIFT STABLEHLO_COMPARE STABLEHLO_AND STABLEHLO_OR STABLEHLO_REMAINDER STABLEHLO_SHIFT_LEFT""",
    "A B",
)
define(
    "arithmetic",
    """ABS NEG EXP LOG SQRT RSQRT SQUARE SIN COS FLOOR CEIL ROUND SIGN LOGICAL_NOT REAL IMAG COMPLEX_ABS
    STABLEHLO_ABS STABLEHLO_NEGATE STABLEHLO_EXPONENTIAL STABLEHLO_LOG STABLEHLO_RSQRT STABLEHLO_CBRT
    STABLEHLO_COSINE STABLEHLO_FLOOR""",
    "X",
)
define("arithmetic", "SELECT SELECT_V2 STABLEHLO_SELECT", "if then else")

define("layout", "RESHAPE BROADCAST_TO TILE", "X shape#", carries_constant=True)
define("layout", "TRANSPOSE", "X perm#", carries_constant=True)
define("layout", "EXPAND_DIMS REVERSE_V2", "X axis#", carries_constant=True)
define("layout", "SLICE", "X begin# size#", carries_constant=True)
define("layout", "STRIDED_SLICE", "X begin# end# strides#", carries_constant=True)
define("layout", "SPLIT", "axis# X", carries_constant=True)
define("layout", "SPLIT_V", "X sizes# axis#", carries_constant=True)
define(
    "layout",
    """SQUEEZE CAST BITCAST UNPACK DENSIFY SPACE_TO_DEPTH DEPTH_TO_SPACE STABLEHLO_RESHAPE
    STABLEHLO_TRANSPOSE STABLEHLO_CONVERT STABLEHLO_SLICE STABLEHLO_BROADCAST_IN_DIM""",
    "X",
    carries_constant=True,
)
define("layout", "PAD PADV2 MIRROR_PAD", "X pads# value")
define("layout", "SPACE_TO_BATCH_ND BATCH_TO_SPACE_ND", "X block# pads#")
define("layout", "RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR DILATE", "X size#")
define("layout", "CONCATENATION PACK STABLEHLO_CONCATENATE", "A* B* C* D*", concatenates=True)
define("layout", "ONE_HOT", "indices depth# on off")
define("layout", "SCATTER_ND", "indices updates shape#")
define("layout", "DYNAMIC_UPDATE_SLICE", "X update start#")
define("layout", "REVERSE_SEQUENCE WHERE UNIQUE SPARSE_TO_DENSE MATRIX_DIAG MATRIX_SET_DIAG")
define("layout", "SHAPE RANK ZEROS_LIKE", "X", reads_shape=True)
define("layout", "BROADCAST_ARGS", "A# B#", carries_constant=True)
define("data", "FILL", "shape# value", carries_constant=True)
define("data", "RANGE", "start# limit# step#", carries_constant=True)
define("data", "RANDOM_UNIFORM RANDOM_STANDARD_NORMAL", "shape#")

define("quantization", "QUANTIZE DEQUANTIZE", "X", carries_constant=True, requantizes=True)
define("quantization", "FAKE_QUANT", "X", carries_constant=True)
define("other", "RFFT2D", "X length#")

define("control", "IF STABLEHLO_CASE", "if")
define("control", "WHILE CALL CALL_ONCE STABLEHLO_WHILE STABLEHLO_COMPOSITE")
define("control", "DELEGATE STABLEHLO_CUSTOM_CALL", opaque=True)
# Variables hold a running model's state, such as a cache, so assigning one is not training.
define("data", "VAR_HANDLE HASHTABLE")
define("data", "READ_VARIABLE ASSIGN_VARIABLE", "variable value")

MEANINGS.perform(
    {
        "add": "ADD ADD_N STABLEHLO_ADD",
        "subtract": "SUB STABLEHLO_SUBTRACT",
        "multiply": "MUL STABLEHLO_MULTIPLY",
        "divide": "DIV STABLEHLO_DIVIDE",
        "negate": "NEG STABLEHLO_NEGATE",
        "power": "POW STABLEHLO_POWER",
        "square": "SQUARE",
        "squared_difference": "SQUARED_DIFFERENCE",
        "sqrt": "SQRT",
        "rsqrt": "RSQRT STABLEHLO_RSQRT",
        "exp": "EXP STABLEHLO_EXPONENTIAL",
        "sin": "SIN",
        "cos": "COS STABLEHLO_COSINE",
        "clip": "MAXIMUM MINIMUM STABLEHLO_MAXIMUM STABLEHLO_MINIMUM",
        "compare": "EQUAL NOT_EQUAL LESS LESS_EQUAL GREATER GREATER_EQUAL STABLEHLO_COMPARE",
        "logic": "LOGICAL_AND LOGICAL_OR LOGICAL_NOT STABLEHLO_AND STABLEHLO_OR",
        "select": "SELECT SELECT_V2 STABLEHLO_SELECT",
        "relu": "RELU RELU6",
        "gelu": "GELU",
        "sigmoid": "LOGISTIC STABLEHLO_LOGISTIC",
        "tanh": "TANH STABLEHLO_TANH",
        "softmax": "SOFTMAX",
        "mean": "MEAN",
        "sum": "SUM",
        "max": "REDUCE_MAX",
        "cumsum": "CUMSUM",
        "top_k": "TOPK_V2",
        "arg_max": "ARG_MAX",
        "matmul": "BATCH_MATMUL",
        "dense": "FULLY_CONNECTED",
        "reshape": "RESHAPE SQUEEZE EXPAND_DIMS STABLEHLO_RESHAPE",
        "transpose": "TRANSPOSE STABLEHLO_TRANSPOSE",
        "broadcast": "BROADCAST_TO TILE STABLEHLO_BROADCAST_IN_DIM",
        "slice": "SLICE STRIDED_SLICE STABLEHLO_SLICE",
        "split": "SPLIT SPLIT_V UNPACK",
        "gather": "GATHER GATHER_ND STABLEHLO_GATHER",
        "scatter": "DYNAMIC_UPDATE_SLICE SCATTER_ND",
        "cast": "CAST STABLEHLO_CONVERT",
        "range": "RANGE",
    }
)


def meaning(op: str) -> Meaning:
    return MEANINGS.get(op, Meaning())
