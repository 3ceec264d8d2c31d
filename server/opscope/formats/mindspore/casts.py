"""Recent releases pass a Cast its target type as a number, and the numbering differs between them."""

from collections import defaultdict
from collections.abc import Sequence

from opscope.ir import Node, Value, Weight


def name_target_types(nodes: Sequence[Node]) -> None:
    """Show `float16` in place of `42`, going by the Cast's result, if nothing else reads that number."""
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
