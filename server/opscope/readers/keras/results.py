"""Result shapes of the commonest layers.

A file states a tensor's shape only where a layer reads it, and in a Sequential only where that layer has
weights. That leaves out a model's outputs, and half the edges of a plain convolutional network.
"""

import math
from typing import Any

from opscope.opsets import meaning
from opscope.opsets.keras import without_rank
from opscope.readers.keras.settings import Config, channel_axis, whole
from opscope.readers.keras.weights import Shape

_KEEP_SHAPE = ("activation", "softmax", "dropout", "normalization")


def shape(kind: str, config: Config, given: Shape) -> Shape | None:
    """None if there is no rule. Raises as `weights.of` does."""
    family = without_rank(kind)
    if family in ("Rescaling", "Identity") or meaning("keras", kind).category in _KEEP_SHAPE:
        return given
    match family:
        case "Dense":
            return (*given[:-1], config["units"])
        case "Embedding":
            return (*given, config["output_dim"])
        case "Flatten":
            return (given[0], None if None in given[1:] else math.prod(given[1:]))
        case "Conv" | "SeparableConv":
            return _windowed(config, given, config["kernel_size"], config["filters"])
        case "DepthwiseConv":
            channels = whole(given[channel_axis(config)]) * whole(config["depth_multiplier"])
            return _windowed(config, given, config["kernel_size"], channels)
        case "MaxPooling" | "AveragePooling":
            return _windowed(config, given, config["pool_size"], given[channel_axis(config)])
        case "GlobalMaxPooling" | "GlobalAveragePooling" if not config.get("keepdims"):
            return (given[0], given[channel_axis(config)])
        case "LSTM" | "GRU" | "SimpleRNN":
            return (*given[: 2 if config.get("return_sequences") else 1], config["units"])
    return None


def _windowed(config: Config, given: Shape, window: list[int], channels: Any) -> Shape:
    channels_first = channel_axis(config) == 1
    dilations = config.get("dilation_rate") or [1] * len(window)
    sizes = []
    for size, width, stride, dilation in zip(
        given[2:] if channels_first else given[1:-1], window, config["strides"], dilations, strict=True
    ):
        lost = (width - 1) * whole(dilation) if config["padding"] == "valid" else 0
        sizes.append(None if size is None else -((lost - size) // stride))
    return (given[0], channels, *sizes) if channels_first else (given[0], *sizes, channels)
