"""Shapes through loops and branches. The reader states a loop's map of ports among its attributes."""

from opscope.ir import Json
from opscope.operators.shapes import UNKNOWN, Op, Result, Size, Tensor, common, loops
from opscope.operators.shapes.sizes import at_least, maximum, minimum


def branch(op: Op) -> Result:
    condition, roles = op[0].size(), [call.role for call in op.calls]
    if not isinstance(condition, int):
        return loops.branch(op, None)
    return loops.branch(op, roles.index("then_body" if condition else "else_body"))


def loop(op: Op) -> Result:
    """The operands are those of `Loop` itself, then the carried tensors, then the sliced ones."""
    first, sources = op.calls[0].first_operand or 0, op.integers("carried_from", ())
    start = [op[first + at] for at in range(len(sources))]
    cuts = [(op[slot], cut) for slot, cut in enumerate(op.attributes.get("sliced", ()), first + len(start))]
    parts = [
        each.shaped(each.shape and common.replaced(each.shape, cut["axis"], cut["part_size"]))
        for each, cut in cuts
    ]

    def run(carried: list[Tensor], times: Size = UNKNOWN) -> list[Tensor]:
        return op.call(0, [*carried, *parts], times)

    def step(carried: list[Tensor]) -> list[Tensor]:
        ends = run(carried)
        return [ends[source] for source in sources]

    state = loops.settle(start, step)
    limits = [_parts(each.dim(cut["axis"]), cut) for each, cut in cuts]
    trips = _rounds(op, run(state), limits) if op.type == "Loop" else common.clearest(*limits, UNKNOWN)
    ends, results = run(state, trips), []
    before = dict(zip(sources, state, strict=True))
    for port, cut in enumerate(op.attributes.get("joined", ())):
        end = ends[port] if at_least(trips, 1) else before.get(port, ends[port].like())
        if cut and end.shape:
            end = end.shaped(common.replaced(end.shape, cut["axis"], end.shape[cut["axis"]] * trips))
        results.append(end)
    return results


def _parts(size: Size, cut: Json) -> Size:
    """Both ends are included, and a negative one counts from the back."""
    start, end = (size + cut[name] if cut[name] < 0 else cut[name] for name in ("start", "end"))
    count: Size = ((end - start if cut["stride"] > 0 else start - end) + 1) // cut["part_size"]
    return count


def _rounds(op: Op, ends: list[Tensor], limits: list[Size]) -> Size:
    if op[1].size() == 0:
        return 0
    goes_on = ends[op.integer("condition")].size() if "condition" in op.attributes else UNKNOWN
    if op[1].size() != 1 or goes_on not in (0, 1):
        return UNKNOWN
    limits = [*limits, *([] if op[0].size() == -1 else [maximum(op[0].size(), 0)]), *([] if goes_on else [1])]
    trips = limits[0] if limits else UNKNOWN
    for limit in limits[1:]:
        trips = minimum(trips, limit)
    return trips
