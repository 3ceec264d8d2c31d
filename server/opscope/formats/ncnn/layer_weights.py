"""The weights that each layer has, in the order of a `.bin` file."""

from collections.abc import Iterator
from math import prod
from typing import NamedTuple

from opscope.ir.tensors import Purpose
from opscope.operators.ncnn.meanings import CONVOLUTIONS, DECONVOLUTIONS
from opscope.operators.ncnn.shapes.registry import UNSET
from opscope.operators.ncnn.shapes.spatial import by_axis
from opscope.operators.shapes import Op, Unknown

_FILTERS = frozenset(f"{CONVOLUTIONS} {DECONVOLUTIONS} DeformableConv2D".split())
_GATES = {"RNN": (1, 1), "GRU": (3, 4), "LSTM": (4, 4)}  # with the number of biases
# The setting that has their length, and their slots.
_VECTORS = {
    "BatchNorm": ("channels", "gamma mean var B"),
    "InstanceNorm": ("channels", "gamma B"),
    "GroupNorm": ("channels", "gamma B"),
    "LayerNorm": ("affine_size", "gamma B"),
    "RMSNorm": ("affine_size", "gamma"),
    "Normalize": ("scale_data_size", "gamma"),
    "PReLU": ("num_slope", "slope"),
    "Bias": ("bias_data_size", "B"),
}
# Each slot, the setting that has its length, and that setting's default.
_CONSTANTS = {
    "Padding": [("value", "per_channel_pad_data_size", 0)],
    "Quantize": [("scale", "scale_data_size", 1)],
    "Dequantize": [("scale", "scale_data_size", 1), ("B", "bias_data_size", 0)],
    "Requantize": [
        ("scale", "scale_in_data_size", 1),
        ("y_scale", "scale_out_data_size", 1),
        ("B", "bias_data_size", 0),
    ],
}


class Blob(NamedTuple):
    slot: str
    shape: tuple[int, ...]
    is_tagged: bool = False  # a tag before it says how it is stored; otherwise it is float32
    purpose: Purpose | None = "variable"
    bits: int = 0  # of each value, if it is quantized in blocks


def of(op: Op) -> Iterator[Blob]:
    """Raises Unknown for settings that make no sense."""
    if op.type in _FILTERS and not op.integer("dynamic_weight", 0):
        yield from _filters(op)
    elif op.type in _VECTORS and op.integer("affine", 1):
        length, slots = _VECTORS[op.type]
        yield from (Blob(slot, (op.integer(length),)) for slot in slots.split())
    elif op.type in _CONSTANTS:
        lengths = ((slot, op.integer(key, default)) for slot, key, default in _CONSTANTS[op.type])
        yield from (Blob(slot, (length,), purpose="fixed") for slot, length in lengths if length)
    elif op.type in _GATES:
        yield from _recurrent(op)
    elif op.type in ("InnerProduct", "Embed"):
        yield from _matrix(op)
    elif op.type == "Gemm":
        yield from _gemm(op)
    elif op.type == "MultiHeadAttention":
        yield from _attention(op)
    elif op.type == "Scale" and (channels := op.integer("scale_data_size")) != UNSET:
        yield from (
            Blob(slot, (channels,)) for slot in ("gamma", "B")[: 1 + bool(op.integer("bias_term", 0))]
        )
    elif op.type == "MemoryData" and (shape := stated_sizes(op)):
        yield Blob("data", shape, not op.integer("load_type", 1), None)


def stated_sizes(op: Op) -> tuple[int, ...]:
    return tuple(size for axis in "cdhw" if (size := op.integer(axis, 0)))


def _rest(op: Op, *sizes: int) -> int:
    """The one size of a weight that only its number of elements tells."""
    size, remainder = divmod(op.integer("weight_data_size"), prod(sizes))
    if remainder:
        raise Unknown
    return size


def _scale(slot: str, *shape: int) -> Blob:
    return Blob(slot, shape, purpose="fixed" if slot[0] in "xy" else "scale")


def _filters(op: Op) -> Iterator[Blob]:
    outputs, kernel = op.integer("num_output"), by_axis(op, "kernel", 0)
    yield Blob("W", (outputs, _rest(op, outputs, *kernel), *kernel), True)
    if op.integer("bias_term", 0):
        yield Blob("B", (outputs,))
    if term := op.integer("int8_scale_term", 0):
        of_groups = op.integer("group", 1) if term % 100 == 1 else 1
        yield _scale("w_scale", of_groups if "DepthWise" in op.type else outputs)
        yield from (_scale(slot, 1) for slot in ("x_scale", "y_scale")[: 1 + (term > 100)])


def _matrix(op: Op) -> Iterator[Blob]:
    outputs, is_table = op.integer("num_output"), op.type == "Embed"
    yield Blob("W", (_rest(op, outputs), outputs) if is_table else (outputs, _rest(op, outputs)), True)
    if op.integer("bias_term", 0):
        yield Blob("B", (outputs,))
    if op.integer("int8_scale_term", 0):
        yield from [_scale("w_scale", 1)] if is_table else [_scale("w_scale", outputs), _scale("x_scale", 1)]


def _blocks(op: Op) -> tuple[int, int, bool]:
    """The digits of the setting: the bits of a value, whether inputs are scaled too, and a block's length."""
    term = op.integer("quantize_term", 0)
    return (term // 100, 32 << term % 10, term // 10 % 10 == 1) if term >= 400 else (0, 0, False)


def _gemm(op: Op) -> Iterator[Blob]:
    m, n, k = (op.integer(f"constant{size}", 0) for size in "MNK")
    has_a, has_b, has_c = (op.integer(f"constant{operand}", 0) for operand in "ABC")
    bits, block, scales_inputs = _blocks(op)
    if has_a:
        yield Blob("A", (k, m) if op.integer("transA", 0) else (m, k), True)
    if has_b:
        yield Blob("B", (n, k) if op.integer("transB", 0) else (k, n), True, bits=bits)
    if has_c and (spread := op.integer("constant_broadcast_type_C", 0)) != -1:
        yield Blob("C", ((1,), (m,), (m, 1), (m, n), (n,))[spread], True)
    if bits:
        yield _scale("b_scale", n, -(-k // block))
        yield from [_scale("x_scale", k)] * scales_inputs
    elif op.integer("quantize_term", 0):
        yield from [_scale("a_scale", m)] * bool(has_a) + [_scale("b_scale", 1)] * bool(has_b)


def _attention(op: Op) -> Iterator[Blob]:
    inner = op.integer("embed_dim")
    width = _rest(op, inner)
    shapes = {
        "q": (inner, width),
        "k": (inner, op.integer("kdim", inner)),
        "v": (inner, op.integer("vdim", inner)),
        "o": (width, inner),
    }
    bits, block, scales_inputs = _blocks(op)
    for part, shape in shapes.items():
        yield Blob(f"W{part}", shape, True, bits=bits)
        yield Blob(f"B{part}", shape[:1])
    if bits:
        yield from (_scale(f"w{part}_scale", n, -(-k // block)) for part, (n, k) in shapes.items())
        yield from (_scale(f"x{part}_scale", k) for part, (_, k) in shapes.items() if scales_inputs)
    elif op.integer("quantize_term", 0):
        yield from (_scale(f"w{part}_scale", 1 if part == "o" else inner) for part in shapes)


def _recurrent(op: Op) -> Iterator[Blob]:
    gates, biases = _GATES[op.type]
    outputs = op.integer("num_output")
    hidden = op.integer("hidden_size", outputs)
    directions = 1 + (op.attributes.get("direction") == "bidirectional")
    yield Blob("W", (directions, gates * hidden, _rest(op, directions, gates, hidden)), True)
    yield Blob("B", (directions, biases, hidden), True)
    yield Blob("R", (directions, gates * hidden, outputs), True)
    if hidden != outputs:
        yield Blob("P", (directions, outputs, hidden), True)
    if op.integer("int8_scale_term", 0):
        yield from (_scale(slot, directions, gates * hidden) for slot in ("w_scale", "r_scale"))
