"""What a script asks of tensors and does with lists. A list of numbers is a vector here."""

from opscope.operators.aten.shapes import arguments as given
from opscope.operators.aten.shapes.arguments import BY_NAME, NONE
from opscope.operators.aten.signatures import DTYPES
from opscope.operators.shapes import NOTHING, UNKNOWN, Op, Result, Size, Tensor, Unknown, common, elements
from opscope.operators.shapes.sizes import product
from opscope.operators.shapes.tensors import scalar, vector


def _list(op: Op) -> Tensor:
    return given.as_tensor(op, "self") if "self" in op.attributes else op[0]


def _member(listed: Tensor, index: Size) -> Tensor:
    if not listed.container:
        return elements.gather(listed, scalar(index), 0) if listed.shape else Tensor(listed.dtype)
    if (
        listed.items is not None
        and isinstance(index, int)
        and -len(listed.items) <= index < len(listed.items)
    ):
        return listed.items[index]
    return listed.like()


@BY_NAME("size sym_size prim::shape")
def _size(op: Op) -> Result:
    if op[0].shape is None or op[0].container:
        return Tensor("int64", () if "dim" in op.attributes else (UNKNOWN,))
    if "dim" not in op.attributes:
        return vector(op[0].dims)
    axis = given.size(op, "dim")
    return scalar(op[0].dim(common.axis_of(axis, op[0].rank)) if isinstance(axis, int) else UNKNOWN)


@BY_NAME("dim")
def _rank(op: Op) -> Result:
    return scalar(UNKNOWN if op[0].shape is None else op[0].rank)


@BY_NAME("numel sym_numel")
def _count(op: Op) -> Result:
    return scalar(UNKNOWN if op[0].shape is None else product(op[0].dims))


@BY_NAME("len")
def _length(op: Op) -> Result:
    return scalar(given.length_of(op[0]) if op[0].container else op[0].dim(0))


@BY_NAME("prim::dtype")
def _dtype(op: Op) -> Result:
    return scalar(DTYPES.index(op[0].dtype) if op[0].dtype in DTYPES else UNKNOWN)


@BY_NAME("is_floating_point")
def _is_float(op: Op) -> Result:
    return scalar(int("float" in op[0].dtype) if op[0].dtype else UNKNOWN, "bool")


@BY_NAME("is isnot")
def _is_none(op: Op) -> Result:
    is_none = 1 if op[0] == NONE else UNKNOWN if op[0] == NOTHING or len(op.inputs) > 1 else 0
    return scalar(is_none if given.name_of(op) == "is" else elements.negation(is_none), "bool")


@BY_NAME("prim::Constant")
def _constant(op: Op) -> Result:
    return given.as_tensor(op, "value")


@BY_NAME("prim::ListConstruct")
def _construct(op: Op) -> Result:
    return given.sequence(given.tensors(op)) if op.declared[0].container else given.as_tensor(op, "items")


@BY_NAME("prim::ListUnpack")
def _unpack(op: Op) -> Result:
    return [_member(op[0], index) for index in range(op.output_count)]


@BY_NAME("getitem")
def _item(op: Op) -> Result:
    return _member(_list(op), given.size(op, "index"))


@BY_NAME("contains")
def _contains(op: Op) -> Result:
    matches = [elements.equal(each, given.size(op, "item")) for each in _list(op).sizes()]
    return scalar(1 if 1 in matches else UNKNOWN if UNKNOWN in matches else 0, "bool")


@BY_NAME("append")
def _append(op: Op) -> Result:
    listed = _list(op)
    if listed.container == "sequence":
        if listed.items is not None:
            return given.sequence([*listed.items, op[1]])
        shared = given.sequence([listed.like(), op[1]])
        return Tensor(shared.dtype, shared.shape, container="sequence")
    item = given.as_tensor(op, "item")
    joined = elements.concat([listed, item.viewed((1,))], 0)
    return Tensor(item.dtype, joined.shape, joined.values)


@BY_NAME("set_item")
def _set_item(op: Op) -> Result:
    listed, index = _list(op), given.size(op, "index")
    if listed.container:
        shared = given.sequence([listed.like(), op[1]])
        length = given.length_of(listed)
        return Tensor(
            shared.dtype,
            shared.shape,
            None,
            "sequence",
            None,
            (length, length) if isinstance(length, int) else None,
        )
    if listed.values is None or not isinstance(index, int):
        return listed.like()
    values = list(listed.values)
    values[index] = (given.as_tensor(op, "item").values or (UNKNOWN,))[0]
    return vector(values, listed.dtype)


@BY_NAME("range_length")
def _range_length(op: Op) -> Result:
    return scalar(common.range_length(*(given.size(op, name) for name in ("start", "end", "step"))))


@BY_NAME("derive_index")
def _derive_index(op: Op) -> Result:
    if "step" not in op.attributes:
        raise Unknown
    return scalar(given.size(op, "start") + given.size(op, "index") * given.size(op, "step"))
