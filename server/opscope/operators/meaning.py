"""What an operator means, in terms that are the same for every format."""

from typing import Literal

from msgspec import Struct

from opscope.operators.operations import Operation

Role = Literal["compute", "constant", "input", "plumbing"]
Category = Literal[
    "convolution",
    "linear",
    "attention",
    "recurrent",
    "embedding",
    "normalization",
    "activation",
    "softmax",
    "pooling",
    "reduction",
    "arithmetic",
    "layout",  # reshapes, transposes, slices, joins, casts
    "quantization",
    "dropout",
    "control",
    "loss",
    "optimizer",
    "data",  # constants, variables, inputs
    "other",
]


class Meaning(Struct, frozen=True):
    category: Category = "other"
    role: Role = "compute"  # constants and variables are "constant"; placeholders "input"
    slots: tuple[str, ...] = ()  # short operand names, such as ("X", "W", "B"); may be too few
    weight_slots: frozenset[int] = frozenset()  # operands that are weights when they are constant
    shape_slots: frozenset[int] = frozenset()  # operands that are shapes, axes or paddings
    setting_slots: frozenset[int] = frozenset()  # never parameters: indices, conditions, states, bounds
    mask_slots: frozenset[int] = frozenset()  # operands that are added to attention's scores
    # Each quantization scale or zero point, with the operand that it describes, or -1 for a result.
    scale_slots: tuple[tuple[int, int], ...] = ()
    carries_constant: bool = False  # of constant operands it makes a constant: Identity, Load, Dequantize
    forwards: tuple[int, ...] | None = None  # operands that pass through when it is hidden; None is all
    steers: bool = False  # it hands an operand on unchanged, into or out of a branch or loop
    reads_shape: bool = False  # it looks at its operand's shape, not its data: Shape, Size
    requantizes: bool = False  # one half of a quantize and dequantize pair, or both
    trains: bool = False  # it exists only for training, initialising or saving
    joins: bool = False  # Add, Sum: where a residual path can end
    concatenates: bool = False
    opaque: bool = False  # it runs a program that is not read, which may hold weights
    operation: Operation | None = None  # what blocks are recognised by
