"""Whether an ONNX operator's indices, lists and settings fit the tensors that they apply to."""

from collections.abc import Sequence

from opscope.operators.checks import Checks, check_coordinates, check_indices, may_equal, require
from opscope.operators.onnx.checks.signatures import is_settled
from opscope.operators.onnx.dtypes import DTYPES
from opscope.operators.onnx.shapes.layers import check_channels
from opscope.operators.onnx.shapes.registry import MICROSOFT, listed
from opscope.operators.shapes import Impossible, Op, Size, Tensor, common
from opscope.operators.shapes.sizes import differ, product
from opscope.operators.shapes.tensors import text

CHECKS = Checks()

_CONVOLUTIONS = "Conv ConvInteger ConvTranspose QLinearConv"
_POOLS = "AveragePool LpPool MaxPool"
_REDUCTIONS = """ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd
    ReduceSum ReduceSumSquare"""
_CHOICES: dict[str, dict[str, Sequence[str]]] = {
    f"{_CONVOLUTIONS} {_POOLS}": {"auto_pad": ("", "NOTSET", "SAME_UPPER", "SAME_LOWER", "VALID")},
    "BitShift": {"direction": ("LEFT", "RIGHT")},
    "DepthToSpace": {"mode": ("DCR", "CRD")},
    "Gelu": {"approximate": ("none", "tanh")},
    "GRU LSTM RNN": {"direction": ("forward", "reverse", "bidirectional")},
    "Pad": {"mode": ("constant", "reflect", "edge", "wrap")},
    "Resize": {"mode": ("nearest", "linear", "cubic")},
}
# By operator, the least and greatest rank of each operand, where it is limited.
_ANY, _VECTOR, _MATRIX, _IMAGE = (0, None), (1, 1), (2, 2), (3, None)
_RANKS: dict[str, tuple[tuple[int, int | None], ...]] = {
    f"{_POOLS} GlobalAveragePool GlobalLpPool GlobalMaxPool": (_IMAGE,),
    "Conv ConvTranspose": (_IMAGE, _IMAGE, _VECTOR),
    "ConvInteger": (_IMAGE, _IMAGE),
    "QLinearConv": (_IMAGE, _ANY, _ANY, _IMAGE, (0, 1), (0, 1), _ANY, _ANY, _VECTOR),
    "BatchNormalization": ((1, None), _VECTOR, _VECTOR, _VECTOR, _VECTOR),
    "InstanceNormalization": (_IMAGE, _VECTOR, _VECTOR),
    "ConstantOfShape": (_VECTOR,),
    "DepthToSpace SpaceToDepth": ((4, 4),),
    "GRU LSTM RNN": ((3, 3), (3, 3), (3, 3), _MATRIX, _VECTOR, (3, 3)),
    "Pad Reshape Split Squeeze Tile": (_ANY, _VECTOR),
    "Slice": ((1, None), _VECTOR, _VECTOR, _VECTOR, _VECTOR),
    "TopK": ((1, None), _VECTOR),
    "Trilu": ((2, None),),
}
_SINGLES = {"Clip": (1, 2), "CumSum TopK Trilu": (1,), "If": (0,), "Pad": (2,), "Range": (0, 1, 2)}


def _add_choices(types: str, choices: dict[str, Sequence[str]]) -> None:
    @CHECKS(types)
    def check(op: Op) -> None:
        for name, allowed in choices.items():
            if op.string(name, allowed[0]) not in allowed:
                message = f'The attribute "{name}" must be one of {", ".join(filter(None, allowed))}.'
                raise Impossible("invalid-attribute", message)


def _add_ranks(types: str, ranks: Sequence[tuple[int, int | None]]) -> None:
    @CHECKS(types)
    def check(op: Op) -> None:
        # Before operator set 9, files relied on Caffe2 to flatten, and statistics could have any rank.
        for slot, (least, most) in enumerate(ranks if op.version >= 9 else ()):
            if (shape := op[slot].shape) is not None:
                wanted = least if len(shape) < least else most
                limit = "" if least == most else "at least " if len(shape) < least else "at most "
                require(
                    least <= len(shape) and (most is None or len(shape) <= most),
                    f"Operand {slot} of {op.type} must be of rank {limit}{wanted}, but is {text(shape)}.",
                )


def _add_singles(types: str, slots: Sequence[int]) -> None:
    @CHECKS(types)
    def check(op: Op) -> None:
        for slot in slots:
            shape = op[slot].shape or ()
            require(
                not any(differ(size, 1) for size in shape),
                f"Operand {slot} of {op.type} must be one value, but is {text(shape)}.",
            )


for _types, _choices in _CHOICES.items():
    _add_choices(_types, _choices)
for _types, _ranks in _RANKS.items():
    _add_ranks(_types, _ranks)
for _types, _slots in _SINGLES.items():
    _add_singles(_types, _slots)


def _axis(op: Op, default: int, name: str = "axis") -> int:
    return common.axis_of(op.integer(name, default), op[0].rank)


def _check_length(name: str, length: Size, wanted: Size, data: Tensor) -> None:
    require(
        not differ(length, wanted),
        f'"{name}" has {length} values, but {wanted} are needed for {text(data.shape or ())}.',
    )


def _check_distinct(axes: Sequence[int], rank: int) -> None:
    if len({common.axis_of(axis, rank) for axis in axes}) < len(axes):
        raise Impossible("impossible-axis", f"{list(axes)} names an axis twice.")


@CHECKS("Gather")
@CHECKS("GatherBlockQuantized", MICROSOFT)
def _gather(op: Op) -> None:
    check_indices(op[1], op[0], _axis(op, 0, "gather_axis" if op.domain else "axis"))


@CHECKS("GatherElements Scatter ScatterElements")
def _elements(op: Op) -> None:
    axis, data, indices = _axis(op, 0), op[0].dims, op[1].dims
    fits = len(data) == len(indices) and not any(
        at != axis and isinstance(size, int) and isinstance(count, int) and count > size
        for at, (size, count) in enumerate(zip(data, indices, strict=True))
    )
    require(fits, f"Indices of {text(indices)} do not fit {text(data)}.")
    check_indices(op[1], op[0], axis)
    require(may_equal(op[2].dims, indices), f"Updates of {text(op[2].dims)} need indices of that shape.")


@CHECKS("GatherND ScatterND")
def _coordinates(op: Op) -> None:
    check_coordinates(op[1], op[0], op.integer("batch_dims", 0))
    if op.has(2) and op[1].dims and isinstance(depth := op[1].dims[-1], int):
        wanted = *op[1].dims[:-1], *op[0].dims[depth:]
        require(may_equal(op[2].dims, wanted), f"The updates are {text(op[2].dims)}, not {text(wanted)}.")


@CHECKS("EmbedLayerNormalization", MICROSOFT)
def _positions(op: Op) -> None:
    if not op.has(8) and isinstance(length := op[0].dim(1), int) and length:
        check_indices(Tensor(values=(length - 1,)), op[3], 0)


@CHECKS("TopK")
def _top(op: Op) -> None:
    axis, count = _axis(op, -1), op[1].size() if op.has(1) else op.integer("k")
    if isinstance(count, int) and isinstance(size := op[0].dims[axis], int):
        require(0 <= count <= size, f"Axis {axis} of {text(op[0].dims)} has no top {count} elements.")


@CHECKS("CumSum")
def _running_sum(op: Op) -> None:
    for axis in op[1].ints():
        common.axis_of(axis, op[0].rank)


@CHECKS("Slice")
def _slice(op: Op) -> None:
    lengths = [operand.dim(0) for operand in op.operands[1:]]
    require(
        not any(differ(length, lengths[0]) for length in lengths),
        f"Starts, ends, axes and steps must be of one length, but are of {text(lengths)}.",
    )
    require(0 not in (op[4].values or ()), "A step cannot be 0.")
    _check_distinct(listed(op, "axes", 3) or range(len(op[1].sizes())), op[0].rank)


@CHECKS("Unsqueeze")
def _unsqueeze(op: Op) -> None:
    axes = listed(op, "axes", 1) or ()
    _check_distinct(axes, op[0].rank + len(axes))


@CHECKS(f"{_REDUCTIONS} Unsqueeze")
def _axes(op: Op) -> None:
    require(op[1].rank <= 1, f"The axes must be a vector, but are {text(op[1].dims)}.")


@CHECKS("Split")
def _split(op: Op) -> None:
    count = op.output_count
    if op.version >= 18:
        require(op.has(1) != ("num_outputs" in op.attributes), "Split needs either lengths or num_outputs.")
    require(op.integer("num_outputs", count) >= count, f"num_outputs is less than the {count} results.")
    if lengths := listed(op, "split", 1):
        require(len(lengths) == count and min(lengths) >= 0, f"{list(lengths)} are not {count} lengths.")


@CHECKS("ConstantOfShape Expand Tile")
def _sizes(op: Op) -> None:
    sizes = op[op.type != "ConstantOfShape"]
    if op.type == "Tile" and not op.has(2):
        _check_length("repeats", sizes.dim(0), op[0].rank, op[0])
    if op.type != "Expand" and min(sizes.extremes(), default=0) < 0:
        require(False, f"{text(sizes.sizes())} holds a negative size.")


@CHECKS("Range")
def _range(op: Op) -> None:
    require(op[2].values != (0,), "A step cannot be 0.")


@CHECKS("Pad")
def _pad(op: Op) -> None:
    axes = op[3].ints() if op.has(3) else range(op[0].rank)
    _check_distinct(axes, op[0].rank)
    pads = op[1].sizes() if op.has(1) else op.integers("pads")
    _check_length("pads", len(pads), 2 * len(axes), op[0])
    for axis, before, after in zip(axes, pads, pads[len(axes) :], strict=False):
        if isinstance(size := op[0].dims[axis] + before + after, int):
            require(size >= 0, f"{text(pads)} cuts more from axis {axis} than {text(op[0].dims)} has.")


@CHECKS("Resize")
def _resize(op: Op) -> None:
    axes = op.integers("axes", ()) or range(op[0].rank)
    _check_distinct(axes, op[0].rank)
    operands = {"scales": op[1]} if op.version == 10 else {"scales": op[2], "sizes": op[3]}
    slots = (1,) if op.version == 10 else (2, 3)
    given = {
        name: tensor
        for slot, (name, tensor) in zip(slots, operands.items(), strict=True)
        if op.has(slot) and 0 not in tensor.dims
    }
    require(given, "Resize needs either scales or sizes.")
    if all(isinstance(product(tensor.dims), int) for tensor in given.values()):
        require(len(given) == 1, "Resize takes either scales or sizes, and not both.")
    for name, tensor in given.items() if len(given) == 1 else ():
        _check_length(name, product(tensor.dims), len(axes), op[0])
        numbers = [value for value in tensor.values or () if isinstance(value, int | float)]
        require(
            all(value > 0 or (value == 0 and name == "sizes") for value in numbers),
            f"The {name} must be positive.",
        )
        for axis, value in zip(axes, tensor.values or (), strict=False):
            require(value != 0 or not differ(op[0].dims[axis], 0), f"Axis {axis} cannot be resized to 0.")


@CHECKS(f"{_CONVOLUTIONS} {_POOLS}")
def _windows(op: Op) -> None:
    count = op[0].rank - 2
    for name, least in (("kernel_shape", 1), ("strides", 1), ("dilations", 1), ("pads", 0)):
        if values := op.integers(name, ()):
            _check_length(name, len(values), 2 * count if name == "pads" else count, op[0])
            require(min(values) >= least, f'"{name}" is {list(values)}, but none may be below {least}.')
    groups = op.integer("group", 1)
    require(groups > 0, f"There cannot be {groups} groups.")


@CHECKS(_CONVOLUTIONS)
def _filters(op: Op) -> None:
    filters, groups = op[3 if op.type == "QLinearConv" else 1].dim(0), op.integer("group", 1)
    if isinstance(filters, int) and filters % groups:
        raise Impossible("impossible-convolution", f"{filters} filters do not divide into {groups} groups.")
    if op.type == "QLinearConv":
        check_channels(filters, op[8])
    elif op.type == "ConvTranspose":
        check_channels(op[1].dim(1) * groups, op[2])


@CHECKS("InstanceNormalization")
def _instance_normalization(op: Op) -> None:
    for factor in op.operands[1:]:
        check_channels(op[0].dims[1], factor)


@CHECKS("LayerNormalization RMSNormalization SimplifiedLayerNormalization")
def _factors(op: Op) -> None:
    for factor in op.operands[1:]:
        if factor.rank > op[0].rank:
            raise Impossible("impossible-broadcast", f"{text(factor.dims)} cannot scale {text(op[0].dims)}.")
        if op.type == "RMSNormalization" and _axis(op, -1) == op[0].rank - 1:
            common.broadcast(op[0].dims, factor.dims)


@CHECKS("Constant")
def _constant(op: Op) -> None:
    if not op.attributes:
        raise Impossible("invalid-attribute", "Constant needs an attribute that holds its value.")


@CHECKS("Reshape")
def _reshape(op: Op) -> None:
    if op.integer("allowzero", 0) and {0, -1} <= set(target := op[1].sizes()):
        raise Impossible("impossible-reshape", f"In {text(target)}, the 0 leaves the -1 open.")


@CHECKS("Gemm")
def _gemm(op: Op) -> None:
    if 9 <= op.version < 29:  # before and after, other ranks have a meaning
        for slot, tensor in enumerate(op.operands):
            fits = tensor.shape is None or tensor.rank == 2 or (slot == 2 and tensor.rank < 2)
            require(fits, f"Operand {slot} of Gemm must be a matrix, but is {text(tensor.shape or ())}.")
        result = op[0].dims[bool(op.integer("transA", 0))], op[1].dims[not op.integer("transB", 0)]
        for size, given in zip(result[::-1], op[2].dims[::-1], strict=False):
            if given != 1 and differ(size, given):
                message = f"A bias of {text(op[2].dims)} does not fit a product of {text(result)}."
                raise Impossible("impossible-broadcast", message)


@CHECKS("Einsum")
def _terms(op: Op) -> None:
    given, _, wanted = op.string("equation").replace(" ", "").replace("...", ".").partition("->")
    terms = given.split(",")
    require(
        len(terms) == len(op.inputs), f"The equation has {len(terms)} terms for {len(op.inputs)} operands."
    )
    require(set(wanted) - {"."} <= set(given), "The equation's result has an axis that no operand has.")
    for term, tensor in zip(terms, op.operands, strict=False):
        if tensor.shape is not None:
            spare = tensor.rank - len(term)
            require(
                spare >= -1 if "." in term else spare == 0, f'"{term[:40]}" does not fit {text(tensor.dims)}.'
            )


@CHECKS("GRU LSTM RNN")
def _states(op: Op) -> None:
    if op.integer("layout", 0):
        return
    directions, batch, hidden = op[2].dim(0), op[0].dim(1), op[2].dim(-1)
    state = directions, batch, hidden
    for slot, wanted in {4: (batch,), 5: state, 6: state, 7: (directions, 3 * hidden)}.items():
        if (shape := op[slot].shape) is not None:
            require(may_equal(shape, wanted), f"Operand {slot} is {text(shape)}, but must be {text(wanted)}.")


@CHECKS("Mod")
def _remainder(op: Op) -> None:
    if op.version < 28 and "float" in (op[0].dtype or "") and not op.integer("fmod", 0):
        raise Impossible("invalid-attribute", f'Mod of {op[0].dtype} needs the attribute "fmod" to be 1.')


@CHECKS("Cast")
def _cast(op: Op) -> None:
    if op.version >= 6 and not 0 < (code := op.integer("to")) <= len(DTYPES) and is_settled("", op.version):
        raise Impossible("invalid-attribute", f"{code} is not a dtype to cast to.")
