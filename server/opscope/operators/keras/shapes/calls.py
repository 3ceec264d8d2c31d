"""A layer is one operator for all its calls. This applies its rule to each of them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

from opscope.operators.keras.meanings import OPERANDS_PER_CALL, RESULTS_PER_CALL, meaning
from opscope.operators.keras.shapes.registry import call_results
from opscope.operators.shapes import NOTHING, Op, Result, Rules, Tensor, Unknown
from opscope.operators.shapes.tensors import either

RULES = Rules()


def _operands_by_call(op: Op) -> list[Sequence[Tensor | None]]:
    """The first call's operands lie around the weights, and those of the others follow."""
    later = op.integers(OPERANDS_PER_CALL, ())[1:]
    start = len(op.inputs) - sum(later)
    weights = meaning(op.type).weight_slots
    calls: list[Sequence[Tensor | None]] = [[op.inputs[at] for at in range(start) if at not in weights]]
    for count in later:
        calls.append(op.inputs[start : start + count])
        start += count
    return calls


def _all_calls(op: Op) -> Result:
    counts = op.integers(RESULTS_PER_CALL, [op.output_count])
    if sum(counts) != op.output_count:
        raise Unknown
    choices: list[list[Tensor]] = [[] for _ in op.declared]
    ports = range(0)
    for operands, count in zip(_operands_by_call(op), counts, strict=True):
        if count:  # otherwise it shares the results of the call before
            ports = range(ports.stop, ports.stop + count)
        made = call_results(replace(op, inputs=operands, declared=[op.declared[port] for port in ports]))
        for port, tensor in zip(ports, made, strict=True):
            choices[port].append(tensor)
    return [reduce(either, tensors) if tensors else NOTHING for tensors in choices]


RULES.fallback = _all_calls
