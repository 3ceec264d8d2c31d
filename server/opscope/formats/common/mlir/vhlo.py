"""The numberings of VHLO, the dialect in which StableHLO is stored for the long term."""

import re

_CONVOLUTION = """batch_group_count feature_group_count input_batch_dimension input_feature_dimension
    input_spatial_dimensions kernel_input_feature_dimension kernel_output_feature_dimension
    kernel_spatial_dimensions lhs_dilation output_batch_dimension output_feature_dimension
    output_spatial_dimensions precision_config rhs_dilation window_reversal window_strides"""
_CUSTOM = """api_version backend_config call_target_name called_computations has_side_effect operand_layouts
    output_operand_aliases result_layouts"""
_DOT = """lhs_batching_dimensions lhs_contracting_dimensions rhs_batching_dimensions
    rhs_contracting_dimensions precision_config"""
_ALGORITHM = """accumulation_type allow_imprecise_accumulation lhs_component_count lhs_precision_type
    num_primitive_operations rhs_component_count rhs_precision_type"""
_GATHER = "collapsed_slice_dims index_vector_dim indices_are_sorted offset_dims start_index_map"
_BATCHED_GATHER = f"{_GATHER} operand_batching_dims start_indices_batching_dims"
_SCATTER = """index_vector_dim indices_are_sorted inserted_window_dims scatter_dims_to_operand_dims
    unique_indices update_window_dims"""
_GROUPS = "channel_id replica_groups"

# An operation's properties are stored without their names, in the order of those names.
_PROPERTIES = {
    "all_gather_v1 all_gather_v2": f"{_GROUPS} all_gather_dim use_global_device_ids",
    "all_reduce_v1 all_reduce_v2": f"{_GROUPS} use_global_device_ids",
    "all_to_all_v1 all_to_all_v2": f"{_GROUPS} concat_dimension split_count split_dimension",
    "batch_norm_grad_v1 batch_norm_inference_v1 batch_norm_training_v1": "epsilon feature_index",
    "broadcast_in_dim_v1": "broadcast_dimensions",
    "broadcast_v1": "broadcast_sizes",
    "call_v1": "callee",
    """cbrt_v2 cosine_v2 exponential_minus_one_v2 exponential_v2 log_plus_one_v2 log_v2 logistic_v2 rsqrt_v2
    sine_v2 sqrt_v2 tan_v2 tanh_v2""": "result_accuracy",
    "cholesky_v1": "lower",
    "collective_broadcast_v1": _GROUPS,
    "collective_broadcast_v2": f"{_GROUPS} has_dynamic_root",
    "collective_permute_v1": "channel_id source_target_pairs",
    "collective_reduce_v1": f"{_GROUPS} has_dynamic_root use_global_device_ids",
    "compare_v1": "compare_type comparison_direction",
    "composite_v1 composite_v2": "composite_attributes decomposition name version",
    "concatenate_v1 get_dimension_size_v1 set_dimension_size_v1": "dimension",
    "constant_v1": "value",
    "convolution_v1 dynamic_conv_v1": f"{_CONVOLUTION} padding",
    "custom_call_v1": _CUSTOM,
    "custom_call_v2": f"{_CUSTOM} result_tilings",
    "dot_general_v1": _DOT,
    "dot_general_v2": f"{_DOT} {_ALGORITHM}",
    "dot_v1": "precision_config",
    "dynamic_broadcast_in_dim_v1": """broadcast_dimensions known_expanding_dimensions
        known_nonexpanding_dimensions""",
    "dynamic_conv_v2": _CONVOLUTION,
    "dynamic_gather_v1": _GATHER,
    "dynamic_gather_v2": _BATCHED_GATHER,
    "dynamic_iota_v1 iota_v1": "iota_dimension",
    "dynamic_slice_v1": "slice_sizes",
    "einsum_v1 unary_einsum_v1": "einsum_config",
    "fft_v1": "fft_length fft_type",
    "func_v1": "arg_attrs function_type res_attrs sym_name sym_visibility",
    "gather_v1": f"{_GATHER} slice_sizes",
    "gather_v2": f"{_BATCHED_GATHER} slice_sizes",
    "get_tuple_element_v1": "index",
    "infeed_v1": "infeed_config layout",
    "map_v1 reduce_v1 reverse_v1": "dimensions",
    "outfeed_v1": "outfeed_config",
    "pad_v1": "edge_padding_high edge_padding_low interior_padding",
    "recv_v1 send_v1": "channel_id channel_type is_host_transfer",
    "recv_v2 send_v2": "channel_id channel_type is_host_transfer source_target_pairs",
    "reduce_precision_v1": "exponent_bits mantissa_bits",
    "reduce_scatter_v1": f"{_GROUPS} scatter_dimension use_global_device_ids",
    "reduce_window_v1": "base_dilations padding window_dilations window_dimensions window_strides",
    "rng_bit_generator_v1": "rng_algorithm",
    "rng_v1": "rng_distribution",
    "scatter_v1": _SCATTER,
    "scatter_v2": f"{_SCATTER} input_batching_dims scatter_indices_batching_dims",
    "select_and_scatter_v1": "padding window_dimensions window_strides",
    "slice_v1": "limit_indices start_indices strides",
    "sort_v1": "dimension is_stable",
    "torch_index_select_v1": "batch_dims dim",
    "transpose_v1": "permutation",
    "triangular_solve_v1": "left_side lower transpose_a unit_diagonal",
}
PROPERTIES = {f"vhlo.{op}": sorted(names.split()) for ops, names in _PROPERTIES.items() for op in ops.split()}

# The attributes that are one of a few choices, and the types that have no parts, by their codes.
CHOICES = {
    3: "EQ NE GE GT LE LT",
    4: "NOTYPE FLOAT TOTALORDER SIGNED UNSIGNED",
    7: "FFT IFFT RFFT IRFFT",
    11: "DEFAULT HIGH HIGHEST",
    12: "DEFAULT THREE_FRY PHILOX",
    13: "INVALID UNIFORM NORMAL",
    16: "TRANSPOSE_INVALID NO_TRANSPOSE TRANSPOSE ADJOINT",
    19: "DEFAULT HIGHEST TOLERANCE",
}
_PLAIN_TYPES = """i1 - bf16 f16 f32 f64 f8E4M3FN f8E5M2 - index i4 i8 i16 i32 i64 ui4 ui8 ui16 ui32 ui64 - -
    !stablehlo.token - - - !shape.witness f8E4M3FNUZ f8E5M2FNUZ f8E4M3B11FNUZ - i2 ui2 none tf32 f8E4M3
    f8E3M4 f4E2M1FN f6E2M3FN f6E3M2FN f8E8M0FNU"""
PLAIN_TYPES = {code: text for code, text in enumerate(_PLAIN_TYPES.split()) if text != "-"}

_VERSIONED = re.compile(r"vhlo\.(\w+)_v\d+")


def stable_name(name: str) -> str:
    if not (found := _VERSIONED.fullmatch(name)):
        return name
    return f"{'func' if found[1] in ('func', 'call') else 'stablehlo'}.{found[1]}"
