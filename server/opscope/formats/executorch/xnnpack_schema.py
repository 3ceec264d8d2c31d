"""The tables of XNNPACK's delegate, from `backends/xnnpack/serialization/schema.fbs` of ExecuTorch 1.6."""

# By code. A 4-bit weight is stored with 8 added.
DTYPES = (
    *(None, "float32", "float16", "int8", "uint8", "int32", "int8", "int32", "uint4", "int8", "uint4"),
    *("int8", "int32", "float32", "bfloat16"),
)

# Each field in order: `<` is an operand and `>` a result. `[]` marks a list, and `.` a float.
_UNARY = "< > flags"
_BINARY = "< < > flags"
_PADDING = "padding_top padding_right padding_bottom padding_left"
_DILATION = "dilation_height dilation_width"
_CONVOLUTION = f"""{_PADDING} kernel_height kernel_width subsampling_height subsampling_width {_DILATION}
    group_input_channels group_output_channels groups adjustment_height adjustment_width < < < > flags"""
_POOLING = f"{_PADDING} pooling_height pooling_width stride_height stride_width {_DILATION} {_UNARY}"
_JOIN = "axis < < < < > flags <"

# In the order of their tags, from 1.
_FIELDS = {
    "Add": _BINARY,
    "FullyConnected": f"< {_BINARY}",
    "Softmax": _UNARY,
    "Sigmoid": _UNARY,
    "StaticTranspose": f"num_dims perm[] {_UNARY}",
    "Clamp": _UNARY,
    "Conv2d": _CONVOLUTION,
    "Div": _BINARY,
    "StaticResizeBilinear2D": f"new_height new_width {_UNARY}",
    "StaticConstantPad": f"pre_paddings[] post_paddings[] padding_value. {_UNARY}",
    "AvgPooling2d": _POOLING,
    "Minimum": _BINARY,
    "DepthwiseConv2d": _CONVOLUTION,
    "MaxPooling2d": _POOLING,
    "Multiply": _BINARY,
    "Subtract": _BINARY,
    "Floor": _UNARY,
    "Convert": _UNARY,
    "GlobalAvgPooling2d": _UNARY,
    "StaticReshape": f"num_dims new_shape[] {_UNARY}",
    "ArgMaxPooling2d": f"{_PADDING} pooling_height pooling_width < > > flags",
    "SquareRoot": _UNARY,
    "Ceiling": _UNARY,
    "Hardswish": _UNARY,
    "LeakyReLU": f"negative_slope. {_UNARY}",
    "Maximum": _BINARY,
    "Negate": _UNARY,
    "Square": _UNARY,
    "ELU": f"alpha. {_UNARY}",
    "Abs": _UNARY,
    "PReLU": _BINARY,
    "Concatenate2": _JOIN,
    "Concatenate3": _JOIN,
    "Concatenate4": _JOIN,
    "StaticSlice": f"num_dims offsets[] sizes[] {_UNARY}",
    "ScaledDotProductAttention": f"< < < {_BINARY}",
    "BatchMatrixMultiply": _BINARY,
    "Concatenate5": _JOIN,
    "ConvTranspose2d": _CONVOLUTION,
    **dict.fromkeys(("ReciprocalSquareRoot", "Log", "Gelu", "Tanh", "Exp", "Sin", "Copy", "Cos"), _UNARY),
    "ApproxGelu": _UNARY,
}
OPERATORS = {tag: (f"XNN{op}", fields.split()) for tag, (op, fields) in enumerate(_FIELDS.items(), 1)}
