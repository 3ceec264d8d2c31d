"""The names of ATen's positional arguments, which TorchScript leaves out, and what its operators return.

Tensors become operands in order, so a name matters only where another kind of value can stand.
"""

from collections.abc import Sequence
from typing import Literal

# What a value is, where it is not known before the model runs.
Kind = Literal["tensor", "tensors", "number", "numbers", "other"]

# In an attribute, a number or a list of numbers that is computed. Such operands come after the tensors.
OPERAND = "operand "
DTYPES = (
    *("uint8", "int8", "int16", "int32", "int64", "float16", "float32", "float64"),
    *("complex32", "complex64", "complex128", "bool", "qint8", "quint8", "qint32", "bfloat16"),
)
# Tensors that may be None, and keep their slot so that those after them keep theirs.
OPTIONAL_TENSORS = ("weight", "bias", "running_mean", "running_var", "zero_points")

_CONVOLUTION = "input weight bias stride padding"
_RECURRENT = "params has_biases num_layers dropout train bidirectional batch_first"
_TABLE = {
    "conv1d conv2d conv3d convolution_mode": f"{_CONVOLUTION} dilation groups",
    "conv_transpose1d conv_transpose2d conv_transpose3d": f"{_CONVOLUTION} output_padding groups dilation",
    "convolution": f"{_CONVOLUTION} dilation transposed output_padding groups benchmark deterministic "
    "cudnn_enabled allow_tf32",
    "linear": "input weight bias",
    "bilinear": "input1 input2 weight bias",
    "einsum": "equation tensors",
    "tensordot": "self other dims_self dims_other",
    "embedding": "weight indices padding_idx scale_grad_by_freq sparse",
    "embedding_bag": "weight indices offsets scale_grad_by_freq mode sparse per_sample_weights "
    "include_last_offset padding_idx",
    "scaled_dot_product_attention": "query key value attn_mask dropout_p is_causal",
    "native_multi_head_attention": "query key value embed_dim num_head qkv_weight qkv_bias proj_weight "
    "proj_bias mask need_weights average_attn_weights mask_type",
    "transformer_encoder_layer_fwd": "src embed_dim num_heads qkv_weight qkv_bias proj_weight proj_bias "
    "use_gelu norm_first eps",
    "lstm gru rnn_tanh rnn_relu": f"input hx {_RECURRENT}",
    "pack_padded_sequence": "input lengths batch_first",
    "pad_packed_sequence": "data batch_sizes batch_first padding_value total_length",
    "batch_norm": "input weight bias running_mean running_var training momentum eps cudnn_enabled",
    "instance_norm": "input weight bias running_mean running_var use_input_stats momentum eps cudnn_enabled",
    "layer_norm": "input normalized_shape weight bias eps cudnn_enable",
    "rms_norm": "input normalized_shape weight eps",
    "group_norm": "input num_groups weight bias eps cudnn_enabled",
    "weight_norm": "v g dim",
    "dropout feature_dropout alpha_dropout feature_alpha_dropout": "input p train",
    """max_pool1d max_pool2d max_pool3d max_pool1d_with_indices max_pool2d_with_indices
    max_pool3d_with_indices""": "self kernel_size stride padding dilation ceil_mode",
    "avg_pool1d": "self kernel_size stride padding ceil_mode count_include_pad",
    "avg_pool2d avg_pool3d": "self kernel_size stride padding ceil_mode count_include_pad divisor_override",
    """adaptive_avg_pool1d adaptive_avg_pool2d adaptive_avg_pool3d adaptive_max_pool1d adaptive_max_pool2d
    adaptive_max_pool3d""": "self output_size",
    """upsample_nearest1d upsample_nearest2d upsample_nearest3d upsample_nearest_exact1d
    upsample_nearest_exact2d upsample_nearest_exact3d""": "input output_size scale_factors",
    """upsample_linear1d upsample_bilinear2d upsample_bicubic2d upsample_trilinear3d upsample_bilinear2d_aa
    upsample_bicubic2d_aa""": "input output_size align_corners scale_factors",
    "grid_sampler": "input grid interpolation_mode padding_mode align_corners",
    "im2col": "self kernel_size dilation padding stride",
    "col2im": "self output_size kernel_size dilation padding stride",
    "pixel_shuffle": "self upscale_factor",
    "pixel_unshuffle": "self downscale_factor",
    "pad": "self pad mode value",
    "constant_pad_nd": "self pad value",
    """reflection_pad1d reflection_pad2d reflection_pad3d replication_pad1d replication_pad2d
    replication_pad3d""": "self padding",
    "stft": "self n_fft hop_length win_length window normalized onesided return_complex",
    "leaky_relu": "self negative_slope",
    "elu": "self alpha scale input_scale",
    "hardtanh": "self min_val max_val",
    "softplus": "self beta threshold",
    "threshold": "self threshold value",
    "clamp clip": "self min max",
    "clamp_min": "self min",
    "clamp_max": "self max",
    "softmax log_softmax cumsum cumprod": "self dim dtype",
    "add sub rsub": "self other alpha",
    """mul div true_divide floor_divide floordiv remainder fmod eq ne lt le gt ge and or xor bitwise_and
    bitwise_or bitwise_xor lshift rshift is isnot prim::min prim::max""": "self other",
    "pow": "self exponent",
    "where": "condition self other",
    "masked_fill": "self mask value",
    "fill": "self value",
    "sum mean prod amax amin max min argmax argmin any all logsumexp median nansum frobenius_norm": (
        "self dim keepdim"
    ),
    "std var std_mean var_mean": "self dim unbiased keepdim",
    "norm": "self p dim keepdim",
    "linalg_vector_norm linalg_norm": "self ord dim keepdim",
    "cosine_similarity": "x1 x2 dim eps",
    "topk": "self k dim largest sorted",
    "sort argsort": "self dim descending",
    "view unsafe_view expand new_zeros new_ones new_empty": "self size",
    "reshape": "self shape",
    "flatten": "self start_dim end_dim",
    "unflatten": "self dim sizes",
    "size stride squeeze unsqueeze unbind glu": "self dim",
    "transpose": "self dim0 dim1",
    "swapaxes": "self axis0 axis1",
    "permute flip tile": "self dims",
    "movedim moveaxis": "self source destination",
    "repeat": "self repeats",
    "repeat_interleave": "self repeats dim",
    "roll": "self shifts dims",
    "tril triu": "self diagonal",
    "as_strided": "self size stride storage_offset",
    "cat concat concatenate stack": "tensors dim",
    "split unsafe_split": "self split_size dim",
    "split_with_sizes": "self split_sizes dim",
    "chunk unsafe_chunk": "self chunks dim",
    "slice": "self dim start end step",
    "select gather index_select": "self dim index",
    "narrow": "self dim start length",
    "unfold": "self dimension size step",
    "scatter scatter_add index_add index_copy index_fill": "self dim index value",
    "index_put": "self indices values accumulate",
    "copy": "self src non_blocking",
    "one_hot": "self num_classes",
    "zeros ones empty rand randn": "size",
    "full": "size fill_value",
    "new_full": "self size fill_value",
    "full_like": "self fill_value",
    "eye": "n m",
    "linspace": "start end steps",
    "tensor as_tensor scalar_tensor": "data",
    "getitem": "self index",
    "contains append extend": "self item",
    "set_item insert": "self index item",
    "range_length": "start end step",
    "derive_index": "index start step",
    "quantize_per_tensor": "self scale zero_point dtype",
}
_NAMES = {op: tuple(names.split()) for ops, names in _TABLE.items() for op in ops.split()}


def listed(names: str) -> frozenset[str]:
    return frozenset(names.split())


_NUMBER = frozenset(
    [
        "dim",
        "len",
        "numel",
        "Int",
        "Float",
        "Bool",
        "item",
        "IntImplicit",
        "FloatImplicit",
        "ScalarImplicit",
        "is",
        "isnot",
        "not",
        "contains",
        "range_length",
        "derive_index",
        "equal",
        "allclose",
        "is_floating_point",
        "is_complex",
        "is_contiguous",
        "prim::dtype",
        "prim::layout",
        "prim::is_quantized",
    ]
)
_TENSORS = frozenset(
    [
        "split",
        "unsafe_split",
        "split_with_sizes",
        "tensor_split",
        "chunk",
        "unsafe_chunk",
        "unbind",
        "meshgrid",
        "broadcast_tensors",
        "nonzero_numpy",
    ]
)
_FROM_NUMBERS = frozenset(
    [
        "zeros",
        "ones",
        "empty",
        "rand",
        "randn",
        "randint",
        "randperm",
        "full",
        "eye",
        "linspace",
        "arange",
        "tensor",
        "as_tensor",
        "scalar_tensor",
        "hann_window",
        "hamming_window",
        "prim::NumToTensor",
    ]
)
_KEEP_LISTS = frozenset(
    {"slice", "add", "mul", "list", "copy", "append", "extend", "insert", "set_item", "reverse"}
)


def names(op: str, kinds: Sequence[str]) -> tuple[str, ...]:
    """`op` is a plain name. `kinds` tell its overloads apart, and are "text" for a string or a device."""
    second = kinds[1] if len(kinds) > 1 else ""
    match op:
        case "arange":
            return ("end",) if len(kinds) == 1 else ("start", "end", "step")
        case "randint":
            return ("high", "size") if len(kinds) == 2 else ("low", "high", "size")
        case "to" if second in ("text", "other"):
            return "self", "device", "dtype", "non_blocking", "copy", "memory_format"
        case "to":
            return "self", "dtype", "non_blocking", "copy", "memory_format"
        case "slice" if kinds[:1] != ["tensor"]:
            return "self", "start", "end", "step"
        case "std" | "var" | "std_mean" | "var_mean" if second == "number":
            return "self", "unbiased"
        case "lstm" | "gru" | "rnn_tanh" | "rnn_relu" if second == "tensor" and kinds[3:4] == ["tensors"]:
            return "data", "batch_sizes", "hx", *_RECURRENT.split()
    return _NAMES.get(op, ("self",))


def result_kind(op: str, kinds: Sequence[str]) -> Kind:
    if op in ("size", "stride", "prim::shape", "prim::tolist"):
        return "number" if op in ("size", "stride") and len(kinds) > 1 else "numbers"
    if op in _NUMBER:
        return "number"
    if op in _TENSORS or (op == "where" and len(kinds) == 1):
        return "tensors"
    if op in _KEEP_LISTS and kinds[:1] in (["numbers"], ["tensors"]):
        return "tensors" if "tensor" in kinds or "tensors" in kinds else "numbers"
    if op in ("format", "str", "keys", "values", "items"):
        return "other"
    if op in _FROM_NUMBERS or "tensor" in kinds or "tensors" in kinds:
        return "tensor"
    return "other" if op == "getitem" and kinds[:1] == ["other"] else "number"
