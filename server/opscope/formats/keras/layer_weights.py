"""The weights of Keras's own layers. The configuration does not list them, but it decides their shapes."""

from collections.abc import Callable, Sequence
from typing import Any

from opscope.formats.keras.settings import Config, as_list, channel_axis, whole
from opscope.operators.keras.meanings import policy_dtypes, without_rank
from opscope.operators.keras.shapes import has_rule

Shape = Sequence[Any]
Weights = list[tuple[str, Shape] | None]  # in the order of the layer's slots; None is one that it lacks

_GATES = {"SimpleRNN": 1, "GRU": 3, "LSTM": 4}
# Keras's own, besides those whose shapes have a rule.
_WEIGHTLESS = (
    "Discretization",
    "HashedCrossing",
    "Merge",
    "RandomHeight",
    "RandomWidth",
    "TensorFlowOpLayer",
)
_NOT_TOLD = (
    "FlaxLayer",
    "JaxLayer",
    "Pipeline",
    "STFTSpectrogram",
    "SpectralNormalization",
    "TernaryDense",
    "TFSMLayer",
    "TorchModuleWrapper",
)


def of(kind: str, config: Config, shapes: list[Shape], is_own: bool = False) -> Weights:
    """Raises LookupError, TypeError, ValueError or ArithmeticError if the file says too little.

    `is_own` is true if the file says that the class is Keras's. In older files a custom one looks alike.
    """
    kind = without_rank(kind).removesuffix("Cell")
    if kind in _NOT_TOLD:
        raise LookupError(kind)
    if kind in _GATES:
        return _recurrent(_GATES[kind], config, shapes[0][-1])
    if kind in _RULES:
        return _RULES[kind](config, shapes)
    if is_own or kind in _WEIGHTLESS or has_rule(kind):
        return []
    raise LookupError(kind)


def has_more(config: Config) -> bool:
    """Whether a layer has weights that `of` leaves out: LoRA's, or the scales of a quantization."""
    return bool(config.get("lora_rank")) or policy_dtypes(config.get("dtype", "float32"))[0] is None


def _unless_off(config: Config, switch: str, name: str, shape: Shape) -> tuple[str, Shape] | None:
    return (name, shape) if config.get(switch, True) else None


def _bias(config: Config, *shape: Any, name: str = "bias") -> tuple[str, Shape] | None:
    return _unless_off(config, "use_bias", name, shape)


def _dense(config: Config, shapes: list[Shape]) -> Weights:
    return [("kernel", (shapes[0][-1], config["units"])), _bias(config, config["units"])]


def _einsum_dense(config: Config, shapes: list[Shape]) -> Weights:
    operands, _, result = str(config["equation"]).partition("->")
    given, _, kernel = operands.partition(",")
    output = as_list(config["output_shape"])
    sizes: dict[str, Any] = {}
    for letters, shape in ((result, output), (given, shapes[0])):
        if letters.endswith("..."):
            letters, shape = letters[:-3], [None, *shape] if shape is output else shape
            sizes |= dict(zip(letters, shape, strict=False))
        else:
            sizes |= dict(zip(reversed(letters.lstrip(".")), reversed(shape), strict=False))
    found: Weights = [("kernel", [sizes[letter] for letter in kernel])]
    if axes := config.get("bias_axes"):
        letters = result.strip(".")
        spanned = letters[min(map(letters.index, axes)) :]
        found.append(("bias", [sizes[letter] if letter in axes else 1 for letter in spanned]))
    return found


def _convolution(config: Config, shapes: list[Shape]) -> Weights:
    channels = shapes[0][channel_axis(config)] // config.get("groups", 1)
    return [
        ("kernel", (*config["kernel_size"], channels, config["filters"])),
        _bias(config, config["filters"]),
    ]


def _transposed(config: Config, shapes: list[Shape]) -> Weights:
    kernel = (*config["kernel_size"], config["filters"], shapes[0][channel_axis(config)])
    return [("kernel", kernel), _bias(config, config["filters"])]


def _depthwise(config: Config, shapes: list[Shape]) -> Weights:
    channels, multiplier = whole(shapes[0][channel_axis(config)]), whole(config["depth_multiplier"])
    return [("kernel", (*config["kernel_size"], channels, multiplier)), _bias(config, channels * multiplier)]


def _separable(config: Config, shapes: list[Shape]) -> Weights:
    channels, multiplier = whole(shapes[0][channel_axis(config)]), whole(config["depth_multiplier"])
    return [
        ("depthwise_kernel", (*config["kernel_size"], channels, multiplier)),
        ("pointwise_kernel", (*(1 for _ in config["kernel_size"]), channels * multiplier, config["filters"])),
        _bias(config, config["filters"]),
    ]


def _recurrent(gates: int, config: Config, features: Any) -> Weights:
    width = gates * whole(config["units"])
    bias = _bias(config, 2, width) if config.get("reset_after") else _bias(config, width)
    return [("kernel", (features, width)), ("recurrent_kernel", (config["units"], width)), bias]


def _convolutional_lstm(config: Config, shapes: list[Shape]) -> Weights:
    window, filters = config["kernel_size"], whole(config["filters"])
    return [
        ("kernel", (*window, shapes[0][1:][channel_axis(config)], 4 * filters)),
        ("recurrent_kernel", (*window, filters, 4 * filters)),
        _bias(config, 4 * filters),
    ]


def _wrapped(inner: Config, shapes: list[Shape], prefix: str = "") -> Weights:
    if inner["class_name"] in ("Sequential", "Functional", "StackedRNNCells"):
        raise ValueError("it wraps several layers")
    found = of(str(inner["class_name"]), inner, shapes)
    return [weight and (prefix + weight[0], weight[1]) for weight in found]


def _bidirectional(config: Config, shapes: list[Shape]) -> Weights:
    backward = config.get("backward_layer") or config["layer"]
    return _wrapped(config["layer"], shapes, "forward_") + _wrapped(backward, shapes, "backward_")


def _along_axes(config: Config, shapes: list[Shape]) -> Shape:
    return [shapes[0][axis] for axis in sorted(as_list(config.get("axis", -1)))]


def _scale_and_shift(config: Config, shapes: list[Shape]) -> Weights:
    shape = _along_axes(config, shapes)
    if config.get("rms_scaling"):
        return [("gamma", shape)]
    return [_unless_off(config, "scale", "gamma", shape), _unless_off(config, "center", "beta", shape)]


def _batch_normalization(config: Config, shapes: list[Shape]) -> Weights:
    shape = _along_axes(config, shapes)
    return [*_scale_and_shift(config, shapes), ("moving_mean", shape), ("moving_variance", shape)]


def _adapted_normalization(config: Config, shapes: list[Shape]) -> Weights:
    if "mean" in config:
        return []
    shape = _along_axes(config, shapes) if config.get("axis", []) != [] else ()
    return [("mean", shape), ("variance", shape), ("count", ())]


def _prelu(config: Config, shapes: list[Shape]) -> Weights:
    shared = as_list(config.get("shared_axes"))
    return [("alpha", [1 if axis in shared else size for axis, size in enumerate(shapes[0])][1:])]


def _attention(config: Config, shapes: list[Shape]) -> Weights:
    query, value = shapes[0][-1], shapes[1][-1]
    key = shapes[2][-1] if len(shapes) > 2 else value
    heads = config.get("num_heads") or config["num_query_heads"]
    key_heads = config.get("num_key_value_heads", heads)
    key_width = config.get("key_dim") or config["head_dim"]
    value_width = config.get("value_dim", key_width)
    projections = {
        "query": ([query], [heads, key_width]),
        "key": ([key], [key_heads, key_width]),
        "value": ([value], [key_heads, value_width]),
        "output": ([heads, value_width], as_list(config.get("output_shape", query))),
    }
    if config.get("use_gate"):
        projections["gate"] = ([query], [heads, value_width])
    found: Weights = []
    for name, (given, made) in projections.items():
        found += [(f"{name}_kernel", given + made), _bias(config, *made, name=f"{name}_bias")]
    return found


def _embedding(config: Config, _: list[Shape]) -> Weights:
    shape = config["input_dim"], config["output_dim"]
    return [
        ("embeddings", shape),
        *([] if config.get("tie_weights", True) else [("reverse_embeddings", shape[::-1])]),
    ]


_RULES: dict[str, Callable[[Config, list[Shape]], Weights]] = {
    "Dense": _dense,
    "EinsumDense": _einsum_dense,
    "Conv": _convolution,
    "ConvTranspose": _transposed,
    "DepthwiseConv": _depthwise,
    "SeparableConv": _separable,
    "ConvLSTM": _convolutional_lstm,
    "RNN": lambda config, shapes: _wrapped(config["cell"], shapes),
    "Bidirectional": _bidirectional,
    "TimeDistributed": lambda config, shapes: _wrapped(config["layer"], [shapes[0][1:]]),
    "Embedding": _embedding,
    "ReversibleEmbedding": _embedding,
    "LayerScale": lambda config, _: [("gamma", (config["projection_dim"],))],
    "Attention": lambda config, _: [
        ("scale", ()) if config.get("use_scale") else None,
        ("concat_score_weight", ()) if config.get("score_mode") == "concat" else None,
    ],
    "AdditiveAttention": lambda config, shapes: [_unless_off(config, "use_scale", "scale", shapes[0][-1:])],
    "BatchNormalization": _batch_normalization,
    "LayerNormalization": _scale_and_shift,
    "GroupNormalization": _scale_and_shift,
    "RMSNormalization": lambda config, shapes: [("scale", _along_axes(config, shapes))],
    "Normalization": _adapted_normalization,
    "PReLU": _prelu,
    "MultiHeadAttention": _attention,
    "GroupedQueryAttention": _attention,
}
