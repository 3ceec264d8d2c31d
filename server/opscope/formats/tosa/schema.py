"""The numberings and attribute tables of TOSA's schema, in each of its eras."""

from typing import Literal, NamedTuple

# "candidate" is 2024's drafts of 1.0: the old numbering, with attributes on their way to the new tables.
Era = Literal["0.50", "0.80", "candidate", "1.x"]

_BINARY = """SIGMOID TANH ADD ARITHMETIC_RIGHT_SHIFT BITWISE_AND BITWISE_OR BITWISE_XOR INTDIV LOGICAL_AND
    LOGICAL_LEFT_SHIFT LOGICAL_RIGHT_SHIFT LOGICAL_OR LOGICAL_XOR MAXIMUM MINIMUM MUL POW SUB TABLE"""
_DATA = """REDUCE_MAX REDUCE_MIN REDUCE_PRODUCT REDUCE_SUM CONCAT PAD RESHAPE REVERSE SLICE TILE TRANSPOSE
    GATHER SCATTER RESIZE CAST RESCALE CONST IDENTITY CUSTOM COND_IF WHILE_LOOP"""
OLD_OPS = f"""UNKNOWN ARGMAX AVG_POOL2D CONV2D CONV3D DEPTHWISE_CONV2D FULLY_CONNECTED MATMUL MAX_POOL2D
    TRANSPOSE_CONV2D CLAMP RESERVED {_BINARY} ABS BITWISE_NOT CEIL CLZ EXP FLOOR LOG LOGICAL_NOT NEGATE
    RECIPROCAL RSQRT SELECT EQUAL GREATER GREATER_EQUAL REDUCE_ANY REDUCE_ALL {_DATA} FFT2D RFFT2D ERF DIM
    CONST_SHAPE CONCAT_SHAPE ADD_SHAPE SUB_SHAPE MUL_SHAPE DIV_SHAPE COS SIN""".split()
NEW_OPS = f"""UNKNOWN ARGMAX AVG_POOL2D CONV2D CONV3D DEPTHWISE_CONV2D FFT2D MATMUL MAX_POOL2D RFFT2D
    TRANSPOSE_CONV2D CLAMP ERF {_BINARY} ABS BITWISE_NOT CEIL CLZ COS EXP FLOOR LOG LOGICAL_NOT NEGATE
    RECIPROCAL RSQRT SIN SELECT EQUAL GREATER GREATER_EQUAL REDUCE_ALL REDUCE_ANY {_DATA} VARIABLE
    VARIABLE_WRITE VARIABLE_READ CONST_SHAPE MATMUL_T_BLOCK_SCALED CAST_FROM_BLOCK_SCALED
    CAST_TO_BLOCK_SCALED DIM CONCAT_SHAPE ADD_SHAPE SUB_SHAPE MUL_SHAPE SLICE_SHAPE EXP2_SHAPE
    LOG2_CEIL_SHAPE LOG2_FLOOR_SHAPE MAX_SHAPE MIN_SHAPE MOD_SHAPE DIV_CEIL_SHAPE DIV_FLOOR_SHAPE
    ASSERT_EQUAL_SHAPE CONV2D_BLOCK_SCALED MAX_POOL2D_ADAPTIVE AVG_POOL2D_ADAPTIVE RESHAPE_BLOCK_SCALED
    ROW_GATHER_BLOCK_SCALED ROW_GATHER MATMUL_T ARGMIN""".split()

_OLD_TYPES = "UNKNOWN BOOL UINT8 INT4 INT8 INT16 INT32 INT48 FP32 UINT16 FP16 BF16 SHAPE FP8E4M3 FP8E5M2"
_NEW_TYPES = """UNKNOWN BOOL INT4 INT8 INT16 INT32 INT48 FP32 FP16 BF16 SHAPE FP8E4M3 FP8E5M2 FP6E2M3 FP6E3M2
    FP4E2M1 FP8UE8M0 INT64 MXINT8"""
OLD_TYPES = dict(enumerate(_OLD_TYPES.split()))
NEW_TYPES = dict(enumerate(_NEW_TYPES.split()))

DTYPES = {name: name.lower() for name in ("BOOL", "UINT8", "UINT16", "MXINT8")} | {
    **{f"INT{bits}": f"int{bits}" for bits in (4, 8, 16, 32, 48, 64)},
    "FLOAT": "float32",
    "FP32": "float32",
    "FP16": "float16",
    "BF16": "bfloat16",
    "FP8E4M3": "float8_e4m3fn",
    "FP8E5M2": "float8_e5m2",
    "FP8UE8M0": "float8_e8m0fnu",
    "FP6E2M3": "float6_e2m3fn",
    "FP6E3M2": "float6_e3m2fn",
    "FP4E2M1": "float4_e2m1fn",
    "SHAPE": "int64",
}
ENUMS = {
    "resize": {1: "NEAREST", 2: "BILINEAR"},
    "nan": {1: "PROPAGATE", 2: "IGNORE"},
    "rounding": {1: "SINGLE_ROUND", 2: "INEXACT_ROUND", 3: "DOUBLE_ROUND"},
    "block": {1: "BLOCK_SIZE_1", 32: "BLOCK_SIZE_32"},
}


class Field(NamedTuple):
    name: str
    kind: str  # a struct code, one in brackets for a vector, "text", "bytes", "type" or a key of ENUMS
    late: bool  # added within its era, so a file may not know it


def _tables(groups: dict[str, str]) -> dict[str, list[Field]]:
    """Each operator's fields in slot order, from `name:kind`, with `+` before a late one."""
    return {
        op: [
            Field(name.lstrip("+"), kind, name.startswith("+"))
            for name, kind in (field.split(":") for field in fields.split())
        ]
        for ops, fields in groups.items()
        for op in ops.split()
    }


_CONVOLUTIONS = "CONV2D CONV3D DEPTHWISE_CONV2D"
_WINDOW = "pad:[i] stride:[i] dilation:[i]"
_ZERO_POINTS = "input_zp:i weight_zp:i"
_SIGNS = "+input_unsigned:? +output_unsigned:?"
_POOL = "pad:[i] kernel:[i] stride:[i] input_zp:i output_zp:i"

_COMMON = _tables(
    {
        "REDUCE_ALL REDUCE_ANY REDUCE_PRODUCT REDUCE_SUM CONCAT REVERSE DIM": "axis:i",
        "ARGMAX ARGMIN REDUCE_MAX REDUCE_MIN": "axis:i nan_mode:nan",
        "MAXIMUM MINIMUM MAX_POOL2D_ADAPTIVE": "nan_mode:nan",
        "ARITHMETIC_RIGHT_SHIFT": "round:?",
        "TRANSPOSE": "perms:[i]",
        "FFT2D": "inverse:? +local_bound:?",
        "RFFT2D": "+local_bound:?",
        "CUSTOM": "operator_name:text domain_name:text implementation_attrs:bytes",
        "COND_IF": "then_graph:text else_graph:text",
        "WHILE_LOOP": "cond_graph:text body_graph:text",
        "CLAMP": "min_val:bytes max_val:bytes nan_mode:nan",
    }
)
_OLD = _COMMON | _tables(
    {
        "AVG_POOL2D MAX_POOL2D": f"{_POOL} accum_dtype:type",
        _CONVOLUTIONS: f"{_WINDOW} {_ZERO_POINTS} +local_bound:?",
        "TRANSPOSE_CONV2D": f"out_pad:[i] stride:[i] output_shape:[i] {_ZERO_POINTS} +local_bound:?",
        "FULLY_CONNECTED": _ZERO_POINTS,
        "MATMUL": "a_zp:i b_zp:i",
        "NEGATE": "input1_zp:i output_zp:i",
        "PAD": "padding:[i] pad_const_int:i pad_const_fp:bytes",
        "RESHAPE": "new_shape:[i]",
        "SLICE": "start:[i] size:[i]",
        "TILE": "multiples:[i]",
        "RESIZE": "scale:[h] offset:[h] border:[h] mode:resize",
        "CLAMP": "min_int:i max_int:i min_fp:bytes max_fp:bytes",
        "RESCALE": "input_zp:i output_zp:i multiplier:[i] shift:[i] scale32:? double_round:? per_channel:? "
        + _SIGNS,
        "MUL": "shift:i",
        "TABLE": "table:[h]",
        "COND_IF": "then_branch:text else_branch:text",
        "WHILE_LOOP": "cond_branch:text body_branch:text",
    }
)
_EARLY = _tables(
    {
        _CONVOLUTIONS: f"{_WINDOW} {_ZERO_POINTS} accum_dtype:type",
        "TRANSPOSE_CONV2D": f"out_pad:[i] stride:[i] output_shape:[i] {_ZERO_POINTS} accum_dtype:type",
        "PAD": "padding:[i] pad_const_int:i pad_const_fp:f",
        "CLAMP": "min_int:i max_int:i min_fp:f max_fp:f",
    }
)
_CANDIDATE = _tables(
    {
        "AVG_POOL2D MAX_POOL2D": f"{_POOL} acc_type:type nan_mode:nan",
        _CONVOLUTIONS: f"{_WINDOW} {_ZERO_POINTS} local_bound:? acc_type:type",
        "TRANSPOSE_CONV2D": "out_pad:[i] stride:[i]",  # the later slots moved twice
        "PAD": "pad_const:bytes",
        "RESCALE": f"input_zp:i output_zp:i scale32:? double_round:? per_channel:? {_SIGNS}",
    }
)
NEW_ATTRIBUTES = _COMMON | _tables(
    {
        "AVG_POOL2D": "kernel:[i] stride:[i] pad:[i] acc_type:type",
        "MAX_POOL2D": "kernel:[i] stride:[i] pad:[i] nan_mode:nan",
        "AVG_POOL2D_ADAPTIVE": "acc_type:type",
        _CONVOLUTIONS: f"{_WINDOW} local_bound:? acc_type:type",
        "TRANSPOSE_CONV2D": "out_pad:[i] stride:[i] local_bound:? acc_type:type",
        "RESIZE": "mode:resize",
        "CAST": "+input_unsigned:?",
        "RESCALE": "scale32:? rounding_mode:rounding per_channel:? input_unsigned:? output_unsigned:?",
        "ASSERT_EQUAL_SHAPE": "allow_broadcast:?",
        """MATMUL_T_BLOCK_SCALED CAST_FROM_BLOCK_SCALED CAST_TO_BLOCK_SCALED CONV2D_BLOCK_SCALED
        RESHAPE_BLOCK_SCALED ROW_GATHER_BLOCK_SCALED""": "block_size:block",
    }
)
ATTRIBUTES: dict[Era, dict[str, list[Field]]] = {
    "0.50": _OLD | _EARLY,
    "0.80": _OLD,
    "candidate": _OLD | _COMMON | _CANDIDATE,
    "1.x": NEW_ATTRIBUTES,
}
