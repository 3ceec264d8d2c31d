"""The numberings and option tables of TFLite's schema, as of LiteRT 2.4."""

# ruff: noqa: SIM905
from functools import cache
from typing import NamedTuple

OPERATORS = """ADD AVERAGE_POOL_2D CONCATENATION CONV_2D DEPTHWISE_CONV_2D DEPTH_TO_SPACE DEQUANTIZE
    EMBEDDING_LOOKUP FLOOR FULLY_CONNECTED HASHTABLE_LOOKUP L2_NORMALIZATION L2_POOL_2D
    LOCAL_RESPONSE_NORMALIZATION LOGISTIC LSH_PROJECTION LSTM MAX_POOL_2D MUL RELU RELU_N1_TO_1 RELU6
    RESHAPE RESIZE_BILINEAR RNN SOFTMAX SPACE_TO_DEPTH SVDF TANH CONCAT_EMBEDDINGS SKIP_GRAM CALL CUSTOM
    EMBEDDING_LOOKUP_SPARSE PAD UNIDIRECTIONAL_SEQUENCE_RNN GATHER BATCH_TO_SPACE_ND SPACE_TO_BATCH_ND
    TRANSPOSE MEAN SUB DIV SQUEEZE UNIDIRECTIONAL_SEQUENCE_LSTM STRIDED_SLICE BIDIRECTIONAL_SEQUENCE_RNN EXP
    TOPK_V2 SPLIT LOG_SOFTMAX DELEGATE BIDIRECTIONAL_SEQUENCE_LSTM CAST PRELU MAXIMUM ARG_MAX MINIMUM LESS
    NEG PADV2 GREATER GREATER_EQUAL LESS_EQUAL SELECT SLICE SIN TRANSPOSE_CONV SPARSE_TO_DENSE TILE
    EXPAND_DIMS EQUAL NOT_EQUAL LOG SUM SQRT RSQRT SHAPE POW ARG_MIN FAKE_QUANT REDUCE_PROD REDUCE_MAX PACK
    LOGICAL_OR ONE_HOT LOGICAL_AND LOGICAL_NOT UNPACK REDUCE_MIN FLOOR_DIV REDUCE_ANY SQUARE ZEROS_LIKE FILL
    FLOOR_MOD RANGE RESIZE_NEAREST_NEIGHBOR LEAKY_RELU SQUARED_DIFFERENCE MIRROR_PAD ABS SPLIT_V UNIQUE CEIL
    REVERSE_V2 ADD_N GATHER_ND COS WHERE RANK ELU REVERSE_SEQUENCE MATRIX_DIAG QUANTIZE MATRIX_SET_DIAG
    ROUND HARD_SWISH IF WHILE NON_MAX_SUPPRESSION_V4 NON_MAX_SUPPRESSION_V5 SCATTER_ND SELECT_V2 DENSIFY
    SEGMENT_SUM BATCH_MATMUL PLACEHOLDER_FOR_GREATER_OP_CODES CUMSUM CALL_ONCE BROADCAST_TO RFFT2D CONV_3D
    IMAG REAL COMPLEX_ABS HASHTABLE HASHTABLE_FIND HASHTABLE_IMPORT HASHTABLE_SIZE REDUCE_ALL
    CONV_3D_TRANSPOSE VAR_HANDLE READ_VARIABLE ASSIGN_VARIABLE BROADCAST_ARGS RANDOM_STANDARD_NORMAL
    BUCKETIZE RANDOM_UNIFORM MULTINOMIAL GELU DYNAMIC_UPDATE_SLICE RELU_0_TO_1 UNSORTED_SEGMENT_PROD
    UNSORTED_SEGMENT_MAX UNSORTED_SEGMENT_SUM ATAN2 UNSORTED_SEGMENT_MIN SIGN BITCAST BITWISE_XOR
    RIGHT_SHIFT STABLEHLO_LOGISTIC STABLEHLO_ADD STABLEHLO_DIVIDE STABLEHLO_MULTIPLY STABLEHLO_MAXIMUM
    STABLEHLO_RESHAPE STABLEHLO_CLAMP STABLEHLO_CONCATENATE STABLEHLO_BROADCAST_IN_DIM STABLEHLO_CONVOLUTION
    STABLEHLO_SLICE STABLEHLO_CUSTOM_CALL STABLEHLO_REDUCE STABLEHLO_ABS STABLEHLO_AND STABLEHLO_COSINE
    STABLEHLO_EXPONENTIAL STABLEHLO_FLOOR STABLEHLO_LOG STABLEHLO_MINIMUM STABLEHLO_NEGATE STABLEHLO_OR
    STABLEHLO_POWER STABLEHLO_REMAINDER STABLEHLO_RSQRT STABLEHLO_SELECT STABLEHLO_SUBTRACT STABLEHLO_TANH
    STABLEHLO_SCATTER STABLEHLO_COMPARE STABLEHLO_CONVERT STABLEHLO_DYNAMIC_SLICE
    STABLEHLO_DYNAMIC_UPDATE_SLICE STABLEHLO_PAD STABLEHLO_IOTA STABLEHLO_DOT_GENERAL
    STABLEHLO_REDUCE_WINDOW STABLEHLO_SORT STABLEHLO_WHILE STABLEHLO_GATHER STABLEHLO_TRANSPOSE DILATE
    STABLEHLO_RNG_BIT_GENERATOR REDUCE_WINDOW STABLEHLO_COMPOSITE STABLEHLO_SHIFT_LEFT STABLEHLO_CBRT
    STABLEHLO_CASE""".split()

TYPES = """float32 float16 int32 uint8 int64 string bool int16 complex64 int8 float64 complex128 uint64
    resource variant uint32 uint16 int4 bfloat16 int2 uint4 float8_e4m3fn float8_e5m2""".split()

ENUMS = {
    "type": TYPES,
    "padding": ["SAME", "VALID"],
    "activation": ["NONE", "RELU", "RELU_N1_TO_1", "RELU6", "TANH", "SIGN_BIT"],
    "weights": ["DEFAULT", "SHUFFLED4x16INT8"],
    "kernel": ["FULL", "BASIC"],
    "projection": ["UNKNOWN", "SPARSE", "DENSE"],
    "combiner": ["SUM", "MEAN", "SQRTN"],
    "mirror": ["REFLECT", "SYMMETRIC"],
    "direction": ["EQ", "NE", "GE", "GT", "LE", "LT"],
    "comparison": ["NOTYPE", "FLOAT", "FLOAT_TOTAL_ORDER", "SIGNED", "UNSIGNED"],
    "random": ["DEFAULT", "PHILOX", "THREEFRY"],
    "reduction": ["UNSUPPORTED", "ADD", "MUL", "MINIMUM", "MAXIMUM", "ALL", "ANY"],
    "precision": ["DEFAULT", "HIGH", "HIGHEST"],
}

_FUSED = "fused_activation_function:b:activation"
_ASYMMETRIC = "asymmetric_quantize_inputs:?"
_WINDOW = "padding:b:padding stride_w:i stride_h:i"
_DILATION = "dilation_w_factor:i=1 dilation_h_factor:i=1"
_BIAS_TYPE = "quantized_bias_type:b:type"

# By union tag, each table's fields in slot order, as `name:kind[:enum][=default]`; `-` is a retired slot.
_OPTIONS = {
    1: f"{_WINDOW} {_FUSED} {_DILATION} {_BIAS_TYPE}",
    2: f"{_WINDOW} depth_multiplier:i {_FUSED} {_DILATION}",
    3: "num_channels:i num_columns_per_channel:[i] embedding_dim_per_channel:[i]",
    4: "type:b:projection",
    5: f"{_WINDOW} filter_width:i filter_height:i {_FUSED}",
    6: f"rank:i {_FUSED} {_ASYMMETRIC}",
    7: f"{_FUSED} {_ASYMMETRIC}",
    8: f"{_FUSED} weights_format:b:weights keep_num_dims:? {_ASYMMETRIC} {_BIAS_TYPE} quant_spec:[B]",
    9: "beta:f",
    10: f"axis:i {_FUSED}",
    11: f"{_FUSED} pot_scale_int16:?=1",
    12: _FUSED,
    13: "radius:i bias:f alpha:f beta:f",
    14: f"{_FUSED} cell_clip:f proj_clip:f kernel_type:b:kernel {_ASYMMETRIC}",
    15: "- - align_corners:? half_pixel_centers:?",
    16: "subgraph:I",
    17: "new_shape:[i]",
    18: "ngram_size:i max_skip_size:i include_all_ngrams:?",
    19: "block_size:i",
    20: "combiner:b:combiner",
    21: _FUSED,
    23: "axis:i batch_dims:i",
    27: "keep_dims:?",
    28: f"{_FUSED} pot_scale_int16:?=1",
    29: _FUSED,
    30: "squeeze_dims:[i]",
    31: f"time_major:? {_FUSED} {_ASYMMETRIC}",
    32: "begin_mask:i end_mask:i ellipsis_mask:i new_axis_mask:i shrink_axis_mask:i offset:?",
    35: "num_splits:i",
    37: "in_data_type:b:type out_data_type:b:type",
    40: "output_type:b:type",
    49: f"{_WINDOW} {_FUSED} {_BIAS_TYPE}",
    50: "validate_indices:?",
    55: "out_type:b:type",
    57: "output_type:b:type",
    58: "min:f max:f num_bits:i narrow_range:?",
    59: "values_count:i axis:i",
    61: "axis:i",
    64: "num:i axis:i",
    69: f"{_FUSED} cell_clip:f proj_clip:f merge_outputs:? time_major:?=1 {_ASYMMETRIC}",
    70: f"time_major:? {_FUSED} merge_outputs:? {_ASYMMETRIC}",
    71: f"{_FUSED} cell_clip:f proj_clip:f time_major:? {_ASYMMETRIC} diagonal_recurrent_tensors:?",
    74: "align_corners:? half_pixel_centers:?",
    75: "alpha:f",
    77: "mode:b:mirror",
    79: "num_splits:i",
    80: "idx_out_type:b:type=2",
    87: "seq_dim:i batch_dim:i",
    92: "then_subgraph_index:i else_subgraph_index:i",
    93: "cond_subgraph_index:i body_subgraph_index:i",
    94: "block_size:i",
    101: f"adj_x:? adj_y:? {_ASYMMETRIC}",
    102: "exclusive:? reverse:?",
    103: "init_subgraph_index:i",
    106: f"padding:b:padding stride_d:i stride_w:i stride_h:i {_FUSED} dilation_d_factor:i=1 {_DILATION}",
    107: "table_id:i key_dtype:b:type value_dtype:b:type",
    111: "container:text shared_name:text",
    114: "seed:q seed2:q",
    115: "boundaries:[f]",
    116: "approximate:?",
}
_OPTIONS_2 = {
    1: "dimension:q",
    2: "broadcast_dimensions:[q]",
    3: "start_indices:[q] limit_indices:[q] strides:[q]",
    4: """window_strides:[q] padding:[q] lhs_dilation:[q] rhs_dilation:[q] window_reversal:[?]
        input_batch_dimension:q input_feature_dimension:q input_spatial_dimensions:[q]
        kernel_input_feature_dimension:q kernel_output_feature_dimension:q kernel_spatial_dimensions:[q]
        output_batch_dimension:q output_feature_dimension:q output_spatial_dimensions:[q]
        feature_group_count:q batch_group_count:q precision_config:[I]:precision""",
    5: """call_target_name:text has_side_effect:? backend_config:text api_version:i called_computations:[i]
        custom_attributes:[B]""",
    6: "dimensions:[q] body_subgraph_index:i",
    7: """indices_are_sorted:? update_window_dims:[q] inserted_window_dims:[q]
        scatter_dims_to_operand_dims:[q] index_vector_dim:q unique_indices:?
        update_computation_subgraph_index:i""",
    8: "comparison_direction:I:direction compare_type:I:comparison",
    9: "slice_sizes:[q]",
    10: "edge_padding_low:[q] edge_padding_high:[q] interior_padding:[q]",
    11: "iota_dimension:q",
    12: """lhs_batching_dimensions:[q] rhs_batching_dimensions:[q] lhs_contracting_dimensions:[q]
        rhs_contracting_dimensions:[q] precision_config:[I]:precision""",
    13: """window_dimensions:[q] window_strides:[q] base_dilations:[q] window_dilations:[q] padding:[q]
        body_subgraph_index:i""",
    14: "dimension:q is_stable:? comparator_subgraph_index:i",
    15: "cond_subgraph_index:i body_subgraph_index:i",
    16: """offset_dims:[q] collapsed_slice_dims:[q] start_index_map:[q] index_vector_dim:q slice_sizes:[q]
        indices_are_sorted:?""",
    17: "permutation:[q]",
    19: "algorithm:b:random",
    20: "reduce_function:i:reduction",
    21: """name:text decomposition_subgraph_index:i composite_attributes:[B] composite_attributes_format:b
        version:i""",
    23: "branch_subgraph_indices:[i]",
}


class Field(NamedTuple):
    slot: int
    name: str
    kind: str  # a struct code, one in brackets for a vector, or "text"
    enum: list[str]
    default: int


@cache
def option_fields(tag: int, second_union: bool) -> list[Field]:
    fields = []
    for slot, written in enumerate((_OPTIONS_2 if second_union else _OPTIONS).get(tag, "").split()):
        if written != "-":
            declared, _, default = written.partition("=")
            name, kind, *enum = declared.split(":")
            fields.append(Field(slot, name, kind, ENUMS[enum[0]] if enum else [], int(default or 0)))
    return fields
