"""The operators of ML Programs, with the names of their operands."""

from typing import Any, NamedTuple

from opscope.operators.meaning import Category
from opscope.operators.notation import Meanings


class Signature(NamedTuple):
    names: tuple[str, ...]  # of the operands, by slot
    settings: frozenset[str]  # those that are attributes too
    listed: str  # the one that takes any number of tensors, which come last


MEANINGS = Meanings()
SIGNATURES: dict[str, Signature] = {}


def define(
    category: Category, ops: str, operands: str = "", settings: str = "", listed: str = "", **traits: Any
) -> None:
    """`W*=weight` is the operand `weight` in the slot `W*`. `listed` is its name, and then slots for it."""
    pairs = [each.partition("=") for each in operands.split()]
    names = [name or slot.rstrip("*#") for slot, _, name in pairs]
    variadic, *more = listed.split() or [""]
    slots = [*(slot for slot, _, _ in pairs), *(f"{name}#" for name in settings.split()), *more]
    MEANINGS.define(category, ops, " ".join(slots), **traits)
    signature = Signature((*names, *settings.split()), frozenset(settings.split()), variadic)
    SIGNATURES.update(dict.fromkeys(ops.split(), signature))


DECOMPRESSING = frozenset(
    f"constexpr_{name}"
    for name in (
        *("affine_dequantize", "blockwise_shift_scale", "sparse_blockwise_shift_scale", "cast"),
        *("lut_to_dense", "lut_to_sparse", "sparse_to_dense"),
    )
)
define("data", " ".join(["const", *DECOMPRESSING]), role="constant")

_LAYER = "x W*=weight B*=bias"
_WINDOW = "strides pad_type pad"
_STEPS = "direction output_sequence"
define("convolution", "conv", _LAYER, f"{_WINDOW} dilations groups")
define("convolution", "conv_transpose", _LAYER, f"{_WINDOW} dilations groups output_shape")
define("linear", "linear", _LAYER)
define("linear", "matmul", "A*=x B*=y", "transpose_x transpose_y")
define("linear", "einsum", "", "equation", "values A* B*")
define("attention", "scaled_dot_product_attention", "Q=query K=key V=value mask=attn_mask")
_CELL = "x W*=weight_ih R*=weight_hh B*=bias h0=initial_h"
define("recurrent", "rnn", _CELL, f"{_STEPS} activation")
define("recurrent", "gru", f"{_CELL} input_bias*", f"{_STEPS} recurrent_activation activation reset_after")
define(
    "recurrent",
    "lstm",
    f"{_CELL} c0=initial_c peephole* weight_ih_back* weight_hh_back* bias_back* peephole_back*",
    f"{_STEPS} recurrent_activation cell_activation activation clip",
)
define(
    "embedding", "gather gather_along_axis gather_nd", "data*=x indices", "axis batch_dims validate_indices"
)

_AFFINE = "x scale*=gamma B*=beta"
define("normalization", "batch_norm", f"{_AFFINE} mean* var*=variance", "epsilon")
define("normalization", "instance_norm", _AFFINE, "epsilon")
define("normalization", "layer_norm", _AFFINE, "axes epsilon")
define("normalization", "l2_norm", "x", "epsilon")
define("normalization", "local_response_norm", "x", "size alpha beta k")
define("activation", "relu relu6 sigmoid silu softplus softsign tanh", "x")
define(
    "activation",
    "elu leaky_relu thresholded_relu clamped_relu linear_activation scaled_tanh sigmoid_hard clip",
    "x",
    "alpha beta",
)
define("activation", "gelu", "x", "mode")
define("activation", "prelu softplus_parametric", "x slope*=alpha beta*")
define("softmax", "softmax", "x", "axis")
define(
    "pooling",
    "avg_pool max_pool l2_pool",
    "x",
    f"kernel_sizes {_WINDOW} ceil_mode exclude_padding_from_average",
)

REDUCTIONS = """reduce_l1_norm reduce_l2_norm reduce_log_sum reduce_log_sum_exp reduce_max reduce_mean
    reduce_min reduce_prod reduce_sum reduce_sum_square"""
define("reduction", REDUCTIONS, "x", "axes keep_dims")
define("reduction", "reduce_argmax reduce_argmin", "x", "axis keep_dims output_dtype")
define("reduction", "cumsum", "x", "axis exclusive reverse")
define("reduction", "argsort", "x", "axis ascending")
define("reduction", "topk", "x k#", "axis ascending sort return_indices output_indices_dtype")

UNARY = """abs acos asin atan atanh ceil cos cosh erf exp exp2 floor logical_not round sign sin sinh sqrt
    square tan"""
COMPARISONS = "equal not_equal greater greater_equal less less_equal"
define("arithmetic", "add", "A*=x B*=y", joins=True)
define("arithmetic", "sub mul real_div floor_div mod pow maximum minimum", "A*=x B*=y")
define("arithmetic", f"{COMPARISONS} logical_and logical_or logical_xor", "A=x B=y")
define("arithmetic", UNARY, "x")
define("arithmetic", "inverse log rsqrt", "x", "epsilon")
define("arithmetic", "threshold", "x", "alpha")
define("arithmetic", "select", "if=cond then=a else=b")

_MASKS = "begin_mask end_mask squeeze_mask"
_SAMPLING = "sampling_mode padding_mode padding_value coordinates_mode align_corners"
for _ops, _operands, _settings in (
    ("cast", "x", "dtype"),
    ("reshape", "x shape#", ""),
    ("expand_dims squeeze reverse", "x", "axes"),
    ("flatten2d", "x", "axis"),
    ("transpose", "x", "perm"),
    ("tile", "x reps#", ""),
    ("slice_by_index", "x begin# end#", f"stride {_MASKS}"),
    ("slice_by_size", "x begin# size#", ""),
    ("split", "x", "num_splits split_sizes axis"),
):
    define("layout", _ops, _operands, _settings, carries_constant=True)
define("layout", "concat stack", "", "axis interleave", "values A* B* C* D*", concatenates=True)
define("layout", "reshape_like", "x like=ref_tensors begins# ends# end_masks#")
define("layout", "slice_update", "x update begin# end#", f"stride {_MASKS}")
define(
    "layout", "scatter scatter_along_axis scatter_nd", "data indices updates", "axis mode validate_indices"
)
define("layout", "pad", "x pad#", "mode constant_val")
define("layout", "band_part", "x", "lower upper")
define("layout", "crop", "x", "crop_height crop_width")
define("layout", "depth_to_space space_to_depth", "x", "block_size")
define("layout", "pixel_shuffle pixel_unshuffle", "x", "upscale_factor downscale_factor")
define("layout", "space_to_batch batch_to_space", "x", "block_shape paddings crops")
define("layout", "sliding_windows", "x", "axis size stride")
define("layout", "reverse_sequence", "x lengths", "seq_axis batch_axis")
define("layout", "one_hot", "indices", "one_hot_vector_size axis on_value off_value")
define("layout", "non_zero", "x")
define("layout", "resize", "x shape#", "resized_dims interpolation_mode sampling_mode")
define(
    "layout",
    "resize_bilinear resize_nearest_neighbor",
    "x",
    "target_size_height target_size_width sampling_mode",
)
define(
    "layout",
    "upsample_bilinear upsample_nearest_neighbor",
    "x",
    "scale_factor_height scale_factor_width align_corners half_pixel_centers",
)
define("layout", "resample", "x grid=coordinates", _SAMPLING)
define("layout", "affine", "x transform_matrix", f"output_height output_width {_SAMPLING}")
define(
    "layout",
    "crop_resize",
    "x regions=roi boxes indices=box_indices",
    """target_height target_width normalized_coordinates spatial_scale box_coordinate_mode sampling_mode
    pad_value""",
)
define("layout", "shape", "x", reads_shape=True)
define("layout", "fill_like", "x=ref_tensor", "value", reads_shape=True)
define("layout", "identity", "x", role="plumbing", carries_constant=True)

define(
    "quantization",
    "quantize dequantize",
    "x=input scale zero_point",
    "axis output_dtype",
    carries_constant=True,
    requantizes=True,
)
define("data", "fill", "shape# value", carries_constant=True)
define("data", "range_1d", "start# end# step#", carries_constant=True)
define("data", "random_bernoulli random_normal random_uniform", "shape#", "prob mean stddev low high seed")
define("data", "random_categorical", "x", "mode size seed")
define("data", "make_list", "init_length#", "dynamic_length dtype", "elem_shape")
define("data", "list_length list_read list_write list_gather list_scatter", "ls index# indices value")
define("data", "read_state", "state=input", role="plumbing")
define("data", "write_state", "state=input value=data")
define("control", "cond", "if=pred")
define("control", "while_loop", listed="loop_vars")
define("reduction", "classify", "probabilities", "classes")
define(
    "reduction",
    "non_maximum_suppression",
    "boxes scores",
    "iou_threshold score_threshold max_boxes per_class_suppression",
)

MEANINGS.perform(
    {
        "add": "add",
        "subtract": "sub",
        "multiply": "mul",
        "divide": "real_div",
        "power": "pow",
        "square": "square",
        "sqrt": "sqrt",
        "rsqrt": "rsqrt",
        "reciprocal": "inverse",
        "exp": "exp",
        "erf": "erf",
        "sin": "sin",
        "cos": "cos",
        "clip": "clip maximum minimum threshold",
        "compare": COMPARISONS,
        "logic": "logical_and logical_or logical_xor logical_not",
        "select": "select",
        "relu": "relu relu6",
        "gelu": "gelu",
        "silu": "silu",
        "sigmoid": "sigmoid",
        "hard_sigmoid": "sigmoid_hard",
        "tanh": "tanh",
        "softplus": "softplus",
        "softmax": "softmax",
        "mean": "reduce_mean",
        "sum": "reduce_sum",
        "max": "reduce_max",
        "cumsum": "cumsum",
        "top_k": "topk",
        "arg_max": "reduce_argmax",
        "matmul": "matmul einsum",
        "dense": "linear",
        "attention": "scaled_dot_product_attention",
        "layer_norm": "layer_norm",
        "instance_norm": "instance_norm",
        "reshape": "reshape reshape_like expand_dims squeeze flatten2d",
        "transpose": "transpose",
        "broadcast": "tile",
        "slice": "slice_by_index slice_by_size",
        "split": "split",
        "gather": "gather gather_along_axis gather_nd",
        "scatter": "slice_update scatter scatter_along_axis scatter_nd",
        "triangle": "band_part",
        "cast": "cast",
        "range": "range_1d",
    }
)
