"""The variables of a stateful model, which `ReadValue` reads and `Assign` writes for the next run."""

from opscope.ir import Model, Node, TensorType, Value

PAST = "past_sequence_length"


def name_past_length(model: Model, variables: dict[Node, str]) -> None:
    """Name the open axis of each cache that a run appends to. It is as long as the runs before made it."""
    for assign, variable in variables.items():
        joined = _maker(model, assign) if assign.op == "Assign" else None
        if not joined or joined.op != "Concat":
            continue
        read = _maker(model, joined)
        if read and read.op == "Gather":  # beam search reorders the batch
            read = _maker(model, read)
        if read and read.op == "ReadValue" and variables.get(read) == variable and read.outputs:
            _name_axis(read.outputs[0], joined.attributes.get("axis"))


def _maker(model: Model, node: Node) -> Node | None:
    first = node.inputs[0] if node.inputs else None
    return model.nodes[first.producer] if first and first.producer >= 0 else None


def _name_axis(cache: Value, axis: object) -> None:
    shape = list(cache.type.shape or ())
    if isinstance(axis, int) and -len(shape) <= axis < len(shape) and shape[axis] is None:
        shape[axis] = PAST
        cache.type = TensorType(cache.type.dtype, tuple(shape))
