"""TOSA's operators. 1.x only appends operands to those of 0.80, so one table serves both."""

from opscope.operators.meaning import Meaning
from opscope.operators.notation import Meanings

MEANINGS = Meanings()
define = MEANINGS.define

define("convolution", "CONV2D CONV3D DEPTHWISE_CONV2D TRANSPOSE_CONV2D", "X W* B* X_zp W_zp")
define("convolution", "CONV2D_BLOCK_SCALED", "X X_scale W* W_scale B* pad# stride# dilation#")
define("linear", "FULLY_CONNECTED", "X W* B*")
define("linear", "MATMUL MATMUL_T", "A* B* A_zp B_zp")
define("linear", "MATMUL_T_BLOCK_SCALED", "A* A_scale B* B_scale")
define("pooling", "AVG_POOL2D MAX_POOL2D", "X X_zp Y_zp")
define("pooling", "AVG_POOL2D_ADAPTIVE", "X X_zp Y_zp kernel# stride# pad#")
define("pooling", "MAX_POOL2D_ADAPTIVE", "X kernel# stride# pad#")
define("activation", "CLAMP ERF SIGMOID TANH", "X")
define("activation", "TABLE", "X table")
define("arithmetic", "ADD", "A* B*", joins=True)
define("arithmetic", "SUB INTDIV POW MAXIMUM MINIMUM", "A* B*")
define("arithmetic", "MUL", "A* B* shift")
define(
    "arithmetic",
    """ARITHMETIC_RIGHT_SHIFT BITWISE_AND BITWISE_OR BITWISE_XOR LOGICAL_AND LOGICAL_OR LOGICAL_XOR
    LOGICAL_LEFT_SHIFT LOGICAL_RIGHT_SHIFT EQUAL GREATER GREATER_EQUAL""",
    "A B",
)
define("arithmetic", "ABS BITWISE_NOT CEIL CLZ COS EXP FLOOR LOG LOGICAL_NOT RECIPROCAL RSQRT SIN", "X")
define("arithmetic", "NEGATE", "X X_zp Y_zp")
define("arithmetic", "SELECT", "if then else")
define("other", "FFT2D RFFT2D", "real imag")

define(
    "reduction", "ARGMAX ARGMIN REDUCE_ALL REDUCE_ANY REDUCE_MAX REDUCE_MIN REDUCE_PRODUCT REDUCE_SUM", "X"
)

define("layout", "CONCAT", "A* B* C* D*", concatenates=True)
define("layout", "PAD", "X pads# value", carries_constant=True)
define("layout", "RESHAPE", "X shape#", carries_constant=True)
define("layout", "TILE", "X repeats#", carries_constant=True)
define("layout", "TRANSPOSE", "X perm#", carries_constant=True)
define("layout", "SLICE", "X start# size#", carries_constant=True)
define("layout", "REVERSE CAST RESHAPE_BLOCK_SCALED", "X", carries_constant=True)
define("layout", "IDENTITY", "X", role="plumbing", carries_constant=True)
define("embedding", "GATHER ROW_GATHER", "data* indices rows#")
define("embedding", "ROW_GATHER_BLOCK_SCALED", "data*")

define("layout", "SCATTER", "data indices updates")
define("layout", "RESIZE", "X scale# offset# border#")

define("quantization", "RESCALE", "X multiplier shift X_zp Y_zp", carries_constant=True, forwards=(0,))
define(
    "quantization",
    "CAST_FROM_BLOCK_SCALED CAST_TO_BLOCK_SCALED",
    "X scale",
    carries_constant=True,
    requantizes=True,
    forwards=(0,),
)
define("data", "CONST CONST_SHAPE VARIABLE", role="constant")
define("data", "VARIABLE_READ", "variable", carries_constant=True)
define("data", "VARIABLE_WRITE", "value")

define("control", "COND_IF", "if")
define("control", "WHILE_LOOP")

define("layout", "DIM", "X", reads_shape=True)
define(
    "arithmetic",
    """CONCAT_SHAPE ADD_SHAPE SUB_SHAPE MUL_SHAPE DIV_SHAPE SLICE_SHAPE EXP2_SHAPE LOG2_CEIL_SHAPE
    LOG2_FLOOR_SHAPE MAX_SHAPE MIN_SHAPE MOD_SHAPE DIV_CEIL_SHAPE DIV_FLOOR_SHAPE ASSERT_EQUAL_SHAPE""",
    "A# B#",
    carries_constant=True,
)

MEANINGS.perform(
    {
        "add": "ADD",
        "subtract": "SUB",
        "multiply": "MUL",
        "negate": "NEGATE",
        "power": "POW",
        "rsqrt": "RSQRT",
        "reciprocal": "RECIPROCAL",
        "exp": "EXP",
        "erf": "ERF",
        "sin": "SIN",
        "cos": "COS",
        "clip": "CLAMP MAXIMUM MINIMUM",
        "compare": "EQUAL GREATER GREATER_EQUAL",
        "logic": "LOGICAL_AND LOGICAL_OR LOGICAL_NOT",
        "select": "SELECT",
        "sigmoid": "SIGMOID",
        "tanh": "TANH",
        "sum": "REDUCE_SUM",
        "max": "REDUCE_MAX",
        "arg_max": "ARGMAX",
        "matmul": "MATMUL",
        "dense": "FULLY_CONNECTED MATMUL_T",
        "reshape": "RESHAPE",
        "transpose": "TRANSPOSE",
        "broadcast": "TILE",
        "slice": "SLICE",
        "gather": "GATHER",
        "scatter": "SCATTER",
        "cast": "CAST",
    }
)


def meaning(op: str) -> Meaning:
    return MEANINGS.get(op, Meaning())
