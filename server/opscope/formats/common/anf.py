"""What MindSpore's two formats share, since both write down its ANF graphs."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from opscope.ir import Json, Node, TensorType, Value, Weight
from opscope.parsing import paths, stored, values, wire
from opscope.parsing.assembly import Assembly

_UNKNOWN_RANK = -2
_MAX_LISTED_TYPES = 8


class Scopes:
    """Their parts are `attribute-Class`."""

    def __init__(self, assembly: Assembly) -> None:
        self._assembly = assembly
        self._paths: dict[str, tuple[str, ...]] = {}

    def path(self, scope: str) -> tuple[str, ...]:
        if scope not in self._paths:
            self._paths[scope] = path = paths.split(self._assembly, scope)
            for depth, part in enumerate(path, 1):
                attribute, _, cell = part.rpartition("-")
                if attribute and cell.isidentifier():
                    self._assembly.model.scope_types[path[:depth]] = cell
        return self._paths[scope]


def shape_of(sizes: list[int]) -> tuple[int | None, ...] | None:
    return None if sizes == [_UNKNOWN_RANK] else tuple(size if size >= 0 else None for size in sizes)


def tuple_of(types: list[TensorType]) -> TensorType:
    listed = [values.type_text(type) for type in types[:_MAX_LISTED_TYPES]]
    more = [f"… {len(types):,} in all"] if len(types) > len(listed) else []
    return TensorType(container=f"tuple<{', '.join(listed + more)}>")


def weight_of(type: TensorType, tensor: Any, raw: bytes) -> Weight:
    """`raw` is the tensor's data, unless that was large enough to be skipped."""
    shown = None if tensor.skipped_length > wire.KEPT_BYTES else stored.preview(type, raw)
    if not tensor.skipped_offset:
        return Weight(shown)
    return Weight(shown, tensor.skipped_offset, tensor.skipped_length)


def setting(content: Json, dtype: str | None) -> tuple[TensorType, Weight]:
    """A constant that is not a tensor: a number, a flag, a string or a tuple."""
    if isinstance(content, str):
        return TensorType("string", ()), Weight(content[:80])
    if isinstance(content, list):
        sequence = TensorType(None, (len(content),))
        return sequence, Weight(values.preview(sequence, content))
    scalar = TensorType(dtype, ())
    return scalar, Weight("None" if content is None else values.preview(scalar, [content]))


def name_target_types(nodes: Sequence[Node]) -> None:
    """Show `float16` in place of `42`, going by the Cast's result, if nothing else reads that number.

    Recent releases pass the target type as a number, and the numbering differs between them.
    """
    targets = {node.inputs[1] for node in nodes if node.op == "Cast" and len(node.inputs) > 1}
    meanings: dict[Value, set[str | None]] = defaultdict(set)
    for node in nodes if targets else ():
        for slot, value in enumerate(node.inputs):
            if value and value in targets:
                is_target = node.op == "Cast" and slot == 1 and node.outputs
                meanings[value].add(node.outputs[0].type.dtype if is_target else None)
    for value, dtypes in meanings.items():
        if value.data and (value.data.preview or "").isdigit() and len(dtypes) == 1 and None not in dtypes:
            value.data = Weight(dtypes.pop())
