"""Which operators share their operand's memory, and which keep state between runs."""

import re
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from opscope.ir import Node
from opscope.operators import meaning


class Sharing(Enum):
    """How an operator's results lie in the memory of its first operand."""

    NONE = auto()
    VIEW = auto()  # the first result does
    STRIDED = auto()  # all do, and no longer as one run of elements
    UNLESS_STRIDED = auto()  # a view, but of a strided operand a copy
    UNLESS_CONVERTED = auto()  # a view, but in another dtype a copy
    IN_PLACE = auto()  # it overwrites the operand, and returns it
    FORWARDED = auto()  # plumbing: its results are its operands


class FusedCache(NamedTuple):
    """The results after the first continue the operands in `slots`, one for one."""

    slots: tuple[int, ...]
    in_place: bool = False  # the operands are the cache, whether or not it returns them


def _table(**ops: str) -> dict[str, Sharing]:
    return {op: Sharing[name.upper()] for name, listed in ops.items() for op in listed.split()}


_MINDSPORE = _table(
    none="TensorMove",
    view="Reshape View Flatten FlattenExt Squeeze ExpandDims ExpandDimsView",
    strided="""BroadcastToView TransposeView TransposeExtView SliceExtView NarrowView SelectExtView
    UnstackExtView SplitTensorView SplitWithSizeView ChunkView""",
    unless_strided="Contiguous",
    in_place="Assign AssignAdd AssignSub KVCacheScatterUpdate",
)
_SHARING = {
    "onnx": _table(view="Reshape Flatten Squeeze Unsqueeze ExpandDims Dropout"),
    "tensorflow": _table(view="Reshape Squeeze ExpandDims Bitcast", in_place="Assign AssignAdd AssignSub"),
    "tflite": _table(view="RESHAPE SQUEEZE EXPAND_DIMS BITCAST STABLEHLO_RESHAPE"),
    "tosa": _table(view="RESHAPE"),
    "keras": _table(view="Reshape Flatten Squeeze ExpandDims Dropout"),
    "table": _table(view="reshape flatten squeeze unsqueeze expanddims dropout"),
    "mindspore": _MINDSPORE,
    "mindir": _MINDSPORE,
    "pt2": _table(
        none="clone lift_fresh_copy",
        view="view _unsafe_view view_as unflatten squeeze unsqueeze dropout view_as_real view_as_complex",
        strided="""t transpose permute movedim swapaxes swapdims numpy_T mT expand expand_as as_strided slice
        select narrow diagonal unfold split split_with_sizes tensor_split chunk unbind""",
        unless_strided="reshape reshape_as flatten contiguous",
        unless_converted="to type_as",
    ),
}

_SEPARATE = FusedCache((3, 4))
_PAGED = FusedCache((3, 4), in_place=True)
_FUSED_CACHES = {
    ("", "Attention"): FusedCache((4, 5)),
    ("com.microsoft", "Attention"): FusedCache((4,)),
    ("com.microsoft", "QAttention"): FusedCache((8,)),
    ("com.microsoft", "MultiHeadAttention"): FusedCache((6, 7)),
    ("com.microsoft", "DecoderAttention"): FusedCache((6, 7)),
    ("com.microsoft", "DecoderMaskedSelfAttention"): FusedCache((4,)),
    ("com.microsoft", "DecoderMaskedMultiHeadAttention"): FusedCache((5, 6)),
    ("com.microsoft", "GroupQueryAttention"): _SEPARATE,
    ("com.microsoft", "SparseAttention"): _SEPARATE,
    ("com.microsoft", "DynamicSparseAttention"): _SEPARATE,
    ("com.microsoft", "PagedAttention"): _PAGED,
    ("com.microsoft", "SparsePagedAttention"): _PAGED,
}
_ASSIGNED_SLOTS = {"AssignVariableOp": 1, "ASSIGN_VARIABLE": 1, "VARIABLE_WRITE": 0}
_UPDATES = re.compile(r"scatter|update_?slice|index_(copy|put)", re.IGNORECASE)


@lru_cache(maxsize=4096)
def sharing(format: str, op: str) -> Sharing:
    if op.startswith("torch.ops."):  # a layer table keeps its model's spelling
        name = "".join(op.split(".")[3:4])
        if name.endswith("_") and not name.startswith("__"):
            return Sharing.IN_PLACE
        listed = _SHARING["pt2"].get(name)
    else:
        listed = _SHARING.get(format, {}).get(op.lower() if format == "table" else op)
    meant = meaning(format, op)
    return listed or (Sharing.FORWARDED if meant.role == "plumbing" or meant.steers else Sharing.NONE)


def fused_cache(format: str, node: Node) -> FusedCache | None:
    """For an attention operator that appends to a key-value cache itself."""
    if format == "onnx":
        return _FUSED_CACHES.get((node.domain, node.op))
    return FusedCache((1, 2), in_place=True) if node.op == "PagedAttention" else None


def assigned_slot(op: str) -> int | None:
    """The operand that an operator stores in a variable."""
    return _ASSIGNED_SLOTS.get(op)


def updates(op: str) -> bool:
    """Whether it gives one operand with parts replaced by another."""
    return bool(_UPDATES.search(op))
