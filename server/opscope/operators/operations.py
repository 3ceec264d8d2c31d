"""The elementary operations and their settings, in the terms in which blocks are recognised."""

from typing import Literal, NamedTuple

Operation = Literal[
    # On each element
    "add",
    "subtract",
    "multiply",
    "divide",
    "negate",
    "power",
    "square",
    "squared_difference",
    "sqrt",
    "rsqrt",
    "reciprocal",
    "exp",
    "erf",
    "sin",
    "cos",
    "clip",  # also the greater or lesser of two
    "compare",  # also a test for NaN
    "logic",
    "select",  # by a condition, as Where does
    # Activations
    "relu",
    "gelu",
    "silu",
    "sigmoid",
    "hard_sigmoid",
    "tanh",
    "softplus",
    "glu",  # an activation of one operand, or of one half, times the other
    "softmax",
    # Along axes
    "mean",
    "sum",
    "max",
    "variance",
    "cumsum",
    "top_k",
    "arg_max",
    # Layers
    "matmul",  # a weight on the right is inputs × outputs, unless it is `transposed`
    "dense",  # its weight is outputs × inputs
    "attention",  # the whole of it: scores, softmax and weighted sum
    "linear_attention",  # a recurrence over a state of fixed size, in place of scores
    "experts",  # all the experts of a mixture, given the router's scores or choices
    "rope",
    "layer_norm",
    "rms_norm",
    "instance_norm",
    # Moving elements
    "reshape",  # also adding, dropping and flattening axes
    "transpose",
    "broadcast",  # also tiling and repeating
    "slice",
    "split",
    "gather",
    "scatter",
    "roll",
    "triangle",
    "cast",
    "range",
    "varies",  # an attribute decides: ask `OperatorSet.operation_of`
]

Setting = Literal[
    "activation",  # the name of one that a layer applies to its result
    "axes",
    "bits",  # of each packed weight
    "causal",
    "equation",  # of an Einstein sum
    "exponent",
    "head_size",
    "heads",
    "inputs",  # the width of a linear layer's operand
    "k",
    "kv_heads",
    "lookback",  # how many positions before its own a token sees
    "outputs",  # the width of a linear layer's result
    "rotary",  # attention rotates queries and keys itself
    "scalar",  # the second operand of arithmetic, where that is an attribute
    "sizes",  # that a reshape asks for
    "strides",
    "transposed",  # of a matrix product's second operand
    "window",  # how many positions a token sees, its own included
]
SettingNames = dict[Setting, tuple[str, ...]]

# The names of the attribute, or else of the operand's slot, that most sets use.
USUAL_NAMES: SettingNames = {
    "activation": ("activation",),
    "axes": ("axes", "axis"),
    "causal": ("is_causal",),
    "equation": ("equation",),
    "exponent": ("exponent",),
    "heads": ("num_heads",),
    "k": ("k",),
    "sizes": ("shape", "size"),
    "strides": ("strides", "stride"),
    "transposed": ("transpose_b",),
}

_ACTIVATIONS: dict[str, Operation] = {
    "relu": "relu",
    "relu6": "relu",
    "gelu": "gelu",
    "silu": "silu",
    "swish": "silu",
    "sigmoid": "sigmoid",
    "hard_sigmoid": "hard_sigmoid",
    "tanh": "tanh",
    "softplus": "softplus",
    "softmax": "softmax",
}


class AttentionSlots(NamedTuple):
    """Which operands of a fused attention are which. An omitted key or value is packed with the query."""

    query: int
    key: int
    value: int
    masks: frozenset[int]
    projects: bool = False  # it holds the weights of Q, K and V itself
    is_causal: bool = False  # whatever its settings


def activation_named(name: object) -> Operation | None:
    return _ACTIVATIONS.get(name.lower()) if isinstance(name, str) else None
