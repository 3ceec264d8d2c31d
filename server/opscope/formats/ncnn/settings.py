"""Names for the numbered settings of each layer, and for the values that stand for a choice."""

from functools import cache

from opscope.ir import Json

_WINDOW = """1 kernel_w 11 kernel_h 21 kernel_d 2 dilation_w 12 dilation_h 22 dilation_d 3 stride_w
13 stride_h 23 stride_d 4 pad_left 15 pad_right 14 pad_top 16 pad_bottom 24 pad_front 17 pad_behind"""
_FUSED = "8 int8_scale_term 9 activation_type 10 activation_params"
_FILTERS = f"0 num_output {_WINDOW} 5 bias_term 6 weight_data_size 7 group {_FUSED}"
_SPREAD = f"{_FILTERS} 18 output_pad_right 19 output_pad_bottom 28 dynamic_weight"
_SIZES = "0 w 1 h 11 d 2 c"
_OFFSETS = "0 woffset 1 hoffset 13 doffset 2 coffset 9 starts 11 axes"
_BOXES = "0 num_class 1 num_box 2 confidence_threshold 3 nms_threshold 4 biases"
_REGION = "0 pooled_width 1 pooled_height 2 spatial_scale"
_FRAMES = "0 n_fft 2 hoplen 3 winlen 4 window_type 5 center 7 normalized"

_NAMES = {
    "Convolution ConvolutionDepthWise DeformableConv2D": f"{_FILTERS} 18 pad_value 19 dynamic_weight",
    "Deconvolution DeconvolutionDepthWise": f"{_SPREAD} 20 output_w 21 output_h",
    "Deconvolution3D DeconvolutionDepthWise3D": f"""{_SPREAD} 20 output_pad_behind 25 output_w 26 output_h
        27 output_d""",
    "Unfold": f"{_WINDOW} 18 pad_value",
    "Fold": f"{_WINDOW} 20 output_w 21 output_h",
    "Pooling": """0 pooling_type 1 kernel_w 11 kernel_h 21 kernel_d 2 stride_w 12 stride_h 22 stride_d
        3 pad_left 14 pad_right 13 pad_top 15 pad_bottom 23 pad_front 16 pad_behind 4 global_pooling
        5 pad_mode 6 avgpool_count_include_pad 7 adaptive_pooling 8 out_w 18 out_h 28 out_d""",
    "InnerProduct": f"0 num_output 1 bias_term 2 weight_data_size {_FUSED}",
    "Gemm": """0 alpha 1 beta 2 transA 3 transB 4 constantA 5 constantB 6 constantC 7 constantM 8 constantN
        9 constantK 10 constant_broadcast_type_C 11 output_N1M 12 output_elempack 13 output_elemtype
        14 output_transpose 18 quantize_term""",
    "MatMul": "0 transB",
    "Einsum": "0 equation",
    "Embed": "0 num_output 1 input_dim 2 bias_term 3 weight_data_size 18 int8_scale_term",
    "MultiHeadAttention": """0 embed_dim 1 num_heads 2 weight_data_size 3 kdim 4 vdim 5 attn_mask 6 scale
        7 kv_cache 18 quantize_term""",
    "SDPA": "5 attn_mask 6 scale 7 kv_cache 18 int8_scale_term",
    "RotaryEmbed": "0 interleaved",
    "RNN GRU LSTM": "0 num_output 1 weight_data_size 2 direction 3 hidden_size 8 int8_scale_term",
    "BatchNorm InstanceNorm": "0 channels 1 eps 2 affine",
    "LayerNorm RMSNorm": "0 affine_size 1 eps 2 affine",
    "GroupNorm": "0 group 1 channels 2 eps 3 affine",
    "Normalize": "0 across_spatial 1 channel_shared 2 eps 3 scale_data_size 4 across_channel 9 eps_mode",
    "LRN": "0 region_type 1 local_size 2 alpha 3 beta 4 bias",
    "MVN": "0 normalize_variance 1 across_channels 2 eps",
    "Scale": "0 scale_data_size 1 bias_term",
    "Bias": "0 bias_data_size",
    "PReLU": "0 num_slope",
    "ReLU": "0 slope",
    "GELU": "0 fast_gelu",
    "ELU CELU HardSigmoid HardSwish": "0 alpha 1 beta",
    "SELU": "0 alpha 1 lambda",
    "Shrink": "0 bias 1 lambd",
    "Threshold": "0 threshold",
    "Clip": "0 min 1 max",
    "Exp Log": "0 base 1 scale 2 shift",
    "Power": "0 power 1 scale 2 shift",
    "Dropout": "0 scale",
    "BinaryOp": "0 op_type 1 with_scalar 2 b",
    "UnaryOp Eltwise": "0 op_type 1 coeffs",
    "Reduction": "0 operation 1 reduce_all 2 coeff 3 axes 4 keepdims 5 fixbug0",
    "ArgMax": "0 out_max_val 1 topk",
    "Softmax Concat GLU CumulativeSum": "0 axis 1 fixbug0",
    "Input MemoryData": f"{_SIZES} 21 load_type",
    "Reshape": f"{_SIZES} 3 permute 6 shape_expr 12 input_batch_axis 13 output_batch_axis",
    "Squeeze": "0 squeeze_w 1 squeeze_h 11 squeeze_d 2 squeeze_c 3 axes",
    "ExpandDims": "3 axes",
    "Flip": "0 axes",
    "Diag": "0 diagonal",
    "Permute": "0 order_type",
    "Slice": "0 slices 1 axis 2 indices",
    "Tile": "0 axis 1 tiles 2 repeats",
    "CopyTo": _OFFSETS,
    "Crop": f"""{_OFFSETS} 3 outw 4 outh 14 outd 5 outc 6 woffset2 7 hoffset2 15 doffset2 8 coffset2 10 ends
        19 starts_expr 20 ends_expr 21 axes_expr""",
    "Padding": "0 top 1 bottom 2 left 3 right 4 type 5 value 6 per_channel_pad_data_size 7 front 8 behind",
    "Interp": """0 resize_type 1 height_scale 2 width_scale 3 output_height 4 output_width
        5 dynamic_target_size 6 align_corner 9 size_expr""",
    "GridSample": "0 sample_type 1 padding_mode 2 align_corner 3 permute_fusion",
    "PixelShuffle": "0 upscale_factor 1 mode",
    "Reorg": "0 stride 1 mode",
    "ShuffleChannel": "0 group 1 reverse",
    "Cast": "0 type_from 1 type_to",
    "Packing": "0 out_elempack 1 use_padding 2 cast_type_from 3 cast_type_to",
    "Quantize Dequantize": "0 scale_data_size 1 bias_data_size",
    "Requantize": """0 scale_in_data_size 1 scale_out_data_size 2 bias_data_size 3 activation_type
        4 activation_params""",
    "SPP": "0 pooling_type 1 pyramid_height",
    "StatisticsPooling": "0 include_stddev",
    "ROIPooling ROIAlign": f"{_REGION} 3 sampling_ratio 4 aligned 5 version",
    "PSROIPooling": f"{_REGION} 3 output_dim",
    "PriorBox": """0 min_sizes 1 max_sizes 2 aspect_ratios 3 variance_0 4 variance_1 5 variance_2 6 variance_3
        7 flip 8 clip 9 image_width 10 image_height 11 step_width 12 step_height 13 offset""",
    "Proposal": "0 feat_stride 1 base_size 2 pre_nms_topN 3 after_nms_topN 4 nms_thresh 5 min_size",
    "DetectionOutput": "0 num_class 1 nms_threshold 2 nms_top_k 3 keep_top_k 4 confidence_threshold",
    "YoloDetectionOutput Yolov3DetectionOutput": f"{_BOXES} 5 mask 6 anchors_scale",
    "Spectrogram": f"{_FRAMES} 1 power 6 pad_type 8 onesided",
    "InverseSpectrogram": f"{_FRAMES} 1 returns",
}
_BY_TYPE = {op: names for ops, names in _NAMES.items() for op in ops.split()}
_OF_EVERY_LAYER = "30 shape_hints 31 featmask"

_DTYPES = "auto float32 float16 int8 bfloat16"
# By setting, or by type and setting. Each value's position is its number.
_CHOICES = {
    "activation_type": "none relu leaky_relu clip sigmoid mish hard_swish",
    "pooling_type": "max average",
    "pad_mode": "full valid same_upper same_lower",
    "resize_type": "none nearest bilinear bicubic",
    "direction": "forward reverse bidirectional",
    "type_from": _DTYPES,
    "type_to": _DTYPES,
    "operation": "sum asum sumsq mean max min prod l1 l2 logsum logsumexp",
    "Eltwise op_type": "prod sum max",
    "BinaryOp op_type": "add sub mul div max min pow rsub rdiv rpow atan2 ratan2 fmod rfmod logaddexp",
    "UnaryOp op_type": """abs neg floor ceil square sqrt rsqrt exp log sin cos tan asin acos atan reciprocal
        tanh log10 round trunc sign expm1 sinh""",
}


@cache
def _names(known: str) -> dict[int, str]:
    words = f"{known} {_OF_EVERY_LAYER}".split()
    return dict(zip(map(int, words[::2]), words[1::2], strict=True))


def named(op: str, numbered: dict[int, Json]) -> dict[str, Json]:
    """A setting that is not known keeps its number."""
    names = _names(_BY_TYPE.get(op) or _BY_TYPE.get(op.removesuffix("1D").removesuffix("3D"), ""))
    settings = {}
    for number, value in numbered.items():
        name = names.get(number, str(number))
        if isinstance(value, int) and (choices := _CHOICES.get(name) or _CHOICES.get(f"{op} {name}")):
            value = dict(enumerate(choices.split())).get(value, value)
        elif name == "equation" and isinstance(value, list) and all(code in range(32, 127) for code in value):
            value = "".join(chr(int(code)) for code in value)
        settings[name] = value
    return settings
