"""TensorLists, and the TensorArrays of version 1, which are followed through their `flow` scalar."""

from typing import NamedTuple

from msgspec.structs import replace

from opscope.operators.shapes import NOTHING, UNKNOWN, Op, Result, Shape, Size, Tensor, common
from opscope.operators.shapes.tensors import scalar, small_count
from opscope.operators.tensorflow.shapes import handles
from opscope.operators.tensorflow.shapes.registry import fixed, listed_shape, rule


class _List(NamedTuple):
    length: Size = UNKNOWN
    allowed: Shape | None = None  # what was promised of every member
    written: Tensor | None = NOTHING  # what the members so far have in common; None before the first

    def packed(self, dtype: str = "variant") -> Tensor:
        items = scalar(self.length), Tensor(None, self.allowed)
        return Tensor(dtype, (), items=items if self.written is None else (*items, self.written))

    def adding(self, member: Tensor) -> "_List":
        return self._replace(written=member if self.written is None else handles.joined(self.written, member))

    def member(self, promised: Shape | None = None) -> Tensor:
        """Without its values, since a place that was never written reads as zeros."""
        written = self.written or NOTHING
        shape = handles.refined(written.shape, handles.refined(self.allowed, promised))
        return replace(written, shape=shape, values=None)

    def stacked(self, count: Size, promised: Shape | None) -> Tensor:
        member = self.member(promised)
        stack = member.shaped(None if member.shape is None else (count, *member.shape))
        # TensorFlow cannot make this. It arises while a loop's first round is followed, and must not
        # cost a second loop, which reads it, the sizes that later rounds will show.
        is_early = self.written is None and count != 0 and UNKNOWN in (member.shape or (UNKNOWN,))
        return handles.dead(stack) if is_early else stack


def _opened(tensor: Tensor) -> _List:
    if not tensor.items or len(tensor.items) < 2:
        return _List()
    length, allowed, *written = tensor.items
    return _List(length.size(), allowed.shape, written[0] if written else None)


def _promised(tensor: Tensor) -> Shape | None:
    """From an `element_shape` operand, where -1 is an unknown size and the scalar -1 an unknown rank."""
    if not tensor.shape or small_count(tensor.shape) is None:
        return None
    return tuple(UNKNOWN if size == -1 else size for size in tensor.sizes())


def _row(tensor: Tensor) -> Tensor:
    return tensor.shaped(tensor.shape and tensor.shape[1:])


@rule("EmptyTensorList TensorListReserve")
def _new_list(op: Op) -> Result:
    return _List(
        op[1].size() if op.type == "TensorListReserve" else 0, _promised(op[0]), written=None
    ).packed()


@rule("TensorListFromTensor")
def _from_tensor(op: Op) -> Result:
    return _List(op[0].dim(0), _promised(op[1]), written=_row(op[0])).packed()


@rule("TensorListScatter TensorListScatterV2", "variant")
def _scatter(op: Op) -> Result:
    return _List(UNKNOWN, _promised(op[2]), written=_row(op[0])).packed()


@rule("TensorListScatterIntoExistingList", "variant")
def _scatter_into(op: Op) -> Result:
    return _opened(op[0]).adding(_row(op[1]))._replace(length=UNKNOWN).packed()


@rule("TensorListSetItem")
def _set(op: Op) -> Result:
    changed = _opened(op[0]).adding(op[2])
    grows = op.integer("resize_if_index_out_of_bounds", 0)
    return (changed._replace(length=UNKNOWN) if grows else changed).packed()


@rule("TensorListPushBack")
def _push(op: Op) -> Result:
    before = _opened(op[0])
    return before.adding(op[1])._replace(length=before.length + 1).packed()


@rule("TensorListPopBack")
def _pop(op: Op) -> Result:
    before = _opened(op[0])
    return [before._replace(length=before.length - 1).packed(), before.member(_promised(op[1]))]


@rule("TensorListResize", "variant")
def _resize(op: Op) -> Result:
    return _opened(op[0])._replace(length=op[1].size()).packed()


@rule("TensorListGetItem")
def _get(op: Op) -> Result:
    return _opened(op[0]).member(_promised(op[2]))


@rule("TensorListStack")
def _stack(op: Op) -> Result:
    members, count = _opened(op[0]), op.integer("num_elements", -1)
    return members.stacked(members.length if count < 0 else count, _promised(op[1]))


@rule("TensorListGather")
def _gather(op: Op) -> Result:
    return _opened(op[0]).stacked(op[1].dim(0), _promised(op[2]))


@rule("TensorListConcatV2")
def _concat(op: Op) -> Result:
    members = _opened(op[0])
    member = members.member()
    return [member.shaped(member.shape and (UNKNOWN, *member.shape[1:])), Tensor(None, (members.length,))]


@rule("TensorListLength", "int32")
def _length(op: Op) -> Result:
    return scalar(_opened(op[0]).length, None)


@rule("TensorListElementShape")
def _element_shape(op: Op) -> Result:
    allowed = _opened(op[0]).allowed
    return Tensor(None, None if allowed is None else (len(allowed),))


def _array_shape(op: Op) -> Shape | None:
    return listed_shape(op.attributes.get("element_shape"))


@rule("TensorArrayV3")
def _new_array(op: Op) -> Result:
    grows = op.integer("dynamic_size", 0)
    members = _List(UNKNOWN if grows else op[0].size(), _array_shape(op), None)
    return [Tensor("resource", (2,)), members.packed("float32")]


@rule("TensorArrayGradV3")
def _gradient_array(op: Op) -> Result:
    return [Tensor("resource", (2,)), _opened(op[1]).packed("float32")]


@rule("TensorArrayWriteV3 TensorArrayScatterV3")
def _write(op: Op) -> Result:
    return _opened(op[3]).adding(op[2] if "Write" in op.type else _row(op[2])).packed("float32")


@rule("TensorArrayReadV3")
def _read(op: Op) -> Result:
    return _opened(op[2]).member()


@rule("TensorArrayGatherV3")
def _gather_array(op: Op) -> Result:
    return _opened(op[2]).stacked(op[1].dim(0), _array_shape(op))


@rule("TensorArrayConcatV3")
def _concat_array(op: Op) -> Result:
    members = _opened(op[1])
    member = members.member()
    shape = member.shape and common.replaced(member.shape, 0, UNKNOWN)
    return [member.shaped(shape), Tensor(None, (members.length,))]


@rule("TensorArraySizeV3")
def _size(op: Op) -> Result:
    return scalar(_opened(op[1]).length, None)


@rule("StackPushV2")
def _push_stack(op: Op) -> Result:
    return op[1]


@rule("StackPopV2")
def _pop_stack(op: Op) -> Result:
    """No edge leads to what was pushed, so only the dtype is known."""
    return Tensor(op.string("elem_type"))


fixed("StackV2", (2,), dtypes="resource")
