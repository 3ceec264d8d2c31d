"""PyTorch's operators, by their name without namespace and overload.

Slots count tensor operands only, since the reader turns other arguments into attributes. Symbolic
sizes come after the tensors.
"""

from opscope.operators.aten.names import plain_name
from opscope.operators.meaning import Meaning
from opscope.operators.notation import Meanings

_SIZES = "size# " * 8
_LAYER_WEIGHTS = "W* " * 64  # of all layers and directions, in one list

MEANINGS = Meanings()
define = MEANINGS.define

define(
    "convolution",
    "conv1d conv2d conv3d convolution conv_transpose1d conv_transpose2d conv_transpose3d",
    "X W* B*",
)
define("linear", "linear", "X W* B*")
define("linear", "mm bmm matmul mv dot einsum tensordot inner vdot", "A* B*")
define("linear", "grouped_mm", "X* W* offsets B*")
define("linear", "weight_int8pack_mm weight_int4pack_mm weight_int4pack_mm_for_cpu", "X W* scales")
define("linear", "addmm baddbmm addbmm addmv", "B* X* W*")
define("linear", "bilinear", "X Y W* B*")
define(
    "attention",
    """scaled_dot_product_attention scaled_dot_product_flash_attention flex_attention
    scaled_dot_product_flash_attention_for_cpu scaled_dot_product_efficient_attention
    scaled_dot_product_cudnn_attention""",
    "Q K V mask",
)
define("attention", "native_multi_head_attention", "Q K V W_qkv* B_qkv* W_out* B_out* mask")
define("recurrent", "lstm", f"X h0 c0 {_LAYER_WEIGHTS}")
define("recurrent", "gru rnn_tanh rnn_relu", f"X h0 {_LAYER_WEIGHTS}")
define("recurrent", "lstm_cell", "X h c W* R* B* B_hidden*")
define("recurrent", "gru_cell rnn_tanh_cell rnn_relu_cell", "X h W* R* B* B_hidden*")
define("embedding", "embedding embedding_bag", "W* indices")

define(
    "normalization",
    """batch_norm native_batch_norm native_batch_norm_legit native_batch_norm_legit_no_training
    native_batch_norm_legit_functional cudnn_batch_norm instance_norm""",
    "X scale* B* mean* var*",
)
define(
    "normalization",
    "layer_norm native_layer_norm group_norm native_group_norm rms_norm fused_rms_norm",
    "X scale* B*",
)
define("normalization", "weight_norm", "W* scale*")
define(
    "activation",
    """relu relu6 leaky_relu elu selu celu gelu silu mish sigmoid tanh hardtanh hardswish hardsigmoid
    softplus log_sigmoid glu threshold clamp clamp_min clamp_max clip""",
    "X",
)
define("activation", "prelu", "X slope*")
define("softmax", "softmax log_softmax safe_softmax", "X")
define(
    "pooling",
    """max_pool1d max_pool2d max_pool3d max_pool2d_with_indices max_pool3d_with_indices avg_pool1d
    avg_pool2d avg_pool3d adaptive_avg_pool1d adaptive_avg_pool2d adaptive_avg_pool3d
    adaptive_max_pool1d adaptive_max_pool2d adaptive_max_pool3d""",
    f"X {_SIZES}",
)

define(
    "reduction",
    """sum mean prod amax amin max min argmax argmin any all var std var_mean norm linalg_vector_norm
    logsumexp cumsum topk sort""",
    "X",
)
define("arithmetic", "add", "A* B*", joins=True)
define("arithmetic", "sub rsub mul div true_divide pow maximum minimum", "A* B*")
define("arithmetic", "addcmul addcdiv lerp", "A* B* C*")
define(
    "arithmetic",
    """eq ne lt le gt ge logical_and logical_or bitwise_and bitwise_or and or floor_divide floordiv truediv
    remainder fmod mod""",
    "A B",
)
define(
    "arithmetic",
    """neg abs exp expm1 log log1p log2 sqrt rsqrt square reciprocal erf sin cos floor ceil round sign
    logical_not bitwise_not""",
    "X",
)
define("arithmetic", "where", "if then else")
define("arithmetic", "masked_fill", "X mask value")

define(
    "layout",
    """view view_copy unsafe_view reshape expand expand_copy repeat flatten unflatten as_strided slice
    slice_copy select narrow split split_with_sizes chunk unbind roll""",
    f"X {_SIZES}",
    carries_constant=True,
)
define(
    "layout",
    """t numpy_T mT transpose permute permute_copy movedim squeeze unsqueeze flip tril triu to to_copy
    pixel_shuffle pixel_unshuffle""",
    "X",
    carries_constant=True,
)
define("layout", "view_as expand_as reshape_as type_as", "X like#", carries_constant=True)
define(
    "layout",
    "clone contiguous detach alias lift_fresh_copy getitem",
    "X",
    role="plumbing",
    carries_constant=True,
)
define(
    "layout",
    """pad constant_pad_nd reflection_pad1d reflection_pad2d replication_pad2d upsample_nearest1d
    upsample_nearest2d upsample_bilinear2d upsample_bicubic2d im2col""",
    f"X {_SIZES}",
)
define("layout", "view_as_complex view_as_real swapaxes tensor_split", "X")
define("layout", "cat concat stack", "A* B* C* D*", concatenates=True)
define("layout", "index index_select gather", "data* indices")
define("layout", "index_put scatter scatter_add slice_scatter select_scatter copy repeat_interleave")
define("layout", "index_copy index_add")
define(
    "layout",
    """sym_size sym_numel sym_stride zeros_like ones_like empty_like full_like new_zeros new_ones new_full
    new_empty""",
    "X",
    reads_shape=True,
)
define("data", "arange zeros ones full empty eye scalar_tensor", f"{_SIZES}", carries_constant=True)

define(
    "quantization",
    "quantize_per_tensor dequantize_per_tensor quantize_per_channel dequantize_per_channel",
    "X scale zero",
    carries_constant=True,
    requantizes=True,
    forwards=(0,),
)
define(
    "quantization",
    "fake_quantize_per_tensor_affine fake_quantize_per_channel_affine dequantize_affine",
    "X scale zero",
    carries_constant=True,
    forwards=(0,),
)
define("dropout", "dropout native_dropout feature_dropout alpha_dropout", "X", forwards=(0,))
define(
    "loss",
    """cross_entropy_loss nll_loss nll_loss_forward mse_loss l1_loss smooth_l1_loss binary_cross_entropy
    binary_cross_entropy_with_logits""",
    "X labels",
)

define(
    "control",
    "assert_tensor_metadata assert_scalar assert_async sym_constrain_range_for_size",
    role="plumbing",
    forwards=(),
)
define("control", "cond", "if")
define("control", "while_loop map_impl scan invoke_subgraph wrap_with_set_grad_enabled wrap_with_autocast")
define("control", "executorch_call_delegate aoti_call_delegate call_torchbind", opaque=True)

# What only scripts have
define("convolution", "convolution_mode", "X W* B*")
define("attention", "transformer_encoder_layer_fwd", f"X {'W* ' * 12}mask")
define(
    "layout", "size dim numel len is isnot is_floating_point prim::dtype prim::shape", "X", reads_shape=True
)
define("layout", "unsafe_chunk unsafe_split meshgrid tile unfold", "X")
define("layout", "prim::AfterWrite")
define("layout", "append set_item prim::ListConstruct prim::ListUnpack", role="plumbing")
define("layout", "Int Float Bool IntImplicit FloatImplicit ScalarImplicit prim::NumToTensor", "X")
define("layout", "upsample_nearest3d upsample_linear1d upsample_trilinear3d", f"X {_SIZES}")
define("arithmetic", "not contains range_length derive_index prim::min prim::max", "A B")
define("data", "tensor as_tensor linspace", _SIZES, carries_constant=True)
define("data", "prim::Constant", role="constant")
define("quantization", "dequantize", "X", carries_constant=True, requantizes=True, forwards=(0,))
define("control", "prim::If", "if")
define("control", "prim::Loop", "trips condition")

MEANINGS.perform(
    {
        "add": "add",
        "subtract": "sub rsub",
        "multiply": "mul",
        "divide": "div true_divide truediv",
        "negate": "neg",
        "power": "pow",
        "square": "square",
        "sqrt": "sqrt",
        "rsqrt": "rsqrt",
        "reciprocal": "reciprocal",
        "exp": "exp",
        "erf": "erf",
        "sin": "sin",
        "cos": "cos",
        "clip": "clamp clamp_min clamp_max clip hardtanh maximum minimum",
        "compare": "eq ne lt le gt ge",
        "logic": "logical_and logical_or logical_not bitwise_and bitwise_or bitwise_not and or any all",
        "select": "where masked_fill",
        "relu": "relu relu6",
        "gelu": "gelu",
        "silu": "silu",
        "sigmoid": "sigmoid",
        "hard_sigmoid": "hardsigmoid",
        "tanh": "tanh",
        "softplus": "softplus",
        "glu": "glu",
        "softmax": "softmax safe_softmax",
        "mean": "mean",
        "sum": "sum",
        "max": "amax max",
        "variance": "var var_mean",
        "cumsum": "cumsum",
        "top_k": "topk",
        "arg_max": "argmax",
        "matmul": "mm bmm matmul addmm baddbmm",
        "dense": "linear weight_int8pack_mm",
        "attention": """scaled_dot_product_attention scaled_dot_product_flash_attention flex_attention
        scaled_dot_product_flash_attention_for_cpu scaled_dot_product_efficient_attention
        scaled_dot_product_cudnn_attention native_multi_head_attention""",
        "layer_norm": "layer_norm native_layer_norm",
        "rms_norm": "rms_norm fused_rms_norm",
        "instance_norm": "instance_norm",
        "reshape": """view view_copy unsafe_view reshape flatten unflatten squeeze unsqueeze view_as
        reshape_as view_as_complex view_as_real""",
        "transpose": "t numpy_T mT transpose permute permute_copy movedim swapaxes",
        "broadcast": "expand expand_copy expand_as repeat repeat_interleave",
        "slice": "slice slice_copy select narrow",
        "split": "split split_with_sizes chunk unbind tensor_split",
        "gather": "index index_select gather",
        "scatter": "index_put index_copy scatter slice_scatter select_scatter",
        "roll": "roll",
        "triangle": "tril triu",
        "cast": "to to_copy type_as",
        "range": "arange",
    }
)


def meaning(op: str) -> Meaning:
    """`op` is such as `torch.ops.aten.add_.Tensor`, `aten::add_` or `_operator.mul`."""
    return MEANINGS.get(plain_name(op), Meaning())
