"""Operators with subgraphs."""

from opscope.operators.onnx.shapes.containers import length_of, sequence_of
from opscope.operators.onnx.shapes.registry import RULES, gives
from opscope.operators.shapes import UNKNOWN, Op, Result, Size, Tensor, Unknown, common, loops
from opscope.operators.shapes.sizes import at_least, maximum
from opscope.operators.shapes.tensors import scalar

gives("If Loop Scan SequenceMap", None)


@RULES("If")
def _if(op: Op) -> Result:
    condition = op[0].size()
    if not isinstance(condition, int):
        return loops.branch(op, None)
    return loops.branch(
        op, [call.role for call in op.calls].index("then_branch" if condition else "else_branch")
    )


@RULES("Loop")
def _loop(op: Op) -> Result:
    count = len(op.inputs) - 1  # the condition is carried too
    counter = Tensor("int64", None if op[0].shape else ())  # runtimes follow a body that wants [1]
    start = [op[1] if op.has(1) else scalar(1, "bool"), *(op[slot] for slot in range(2, len(op.inputs)))]
    state = loops.settle(
        start, lambda carried: op.call("body", [counter, *carried], UNKNOWN)[: max(count, 1)]
    )
    trips = maximum(op[0].size(), 0) if state[0].size() == 1 else loops.rounds_by_body(op, start, state)
    ends = op.call("body", [counter, *state], trips)
    finals = ends[1 : len(state)] if at_least(trips, 1) else state[1:]
    return [*finals, *(_stacked(end, 0, trips) for end in ends[len(state) :])]


def _stacked(member: Tensor, axis: int, count: Size) -> Tensor:
    if member.shape is None or count == 0:
        return Tensor(member.dtype)
    return member.shaped(common.replaced(common.unsqueeze(member.shape, [axis]), axis, count))


@RULES("Scan")
def _scan(op: Op) -> Result:
    if op.version == 8:  # it had a batch axis and sequence lengths
        raise Unknown
    scanned = op.integer("num_scan_inputs")
    start, sources = op.operands[:-scanned], op.operands[-scanned:]
    pairs = list(zip(sources, op.integers("scan_input_axes", (0,) * len(sources)), strict=True))
    trips = common.clearest(*(source.dim(axis) for source, axis in pairs))
    rows = [source.shaped(source.shape and common.replaced(source.shape, axis)) for source, axis in pairs]
    state = loops.settle(start, lambda carried: op.call("body", [*carried, *rows], trips)[: len(start)])
    ends = op.call("body", [*state, *rows], trips)[len(state) :]
    axes = op.integers("scan_output_axes", (0,) * len(ends))
    return [*state, *(_stacked(end, axis, trips) for end, axis in zip(ends, axes, strict=True))]


@RULES("SequenceMap")
def _sequence_map(op: Op) -> Result:
    members = [operand.like() if operand.container else operand for operand in op.operands]
    return [sequence_of(end) for end in op.call("body", members, length_of(op[0]))]
