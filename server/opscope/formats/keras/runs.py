"""Each run of each layer: which results it reads, through the borders of nested models.

A layer runs once for each of its calls in each run of the model around it.
"""

from collections.abc import Iterator
from itertools import product
from math import prod
from typing import NamedTuple

from opscope.formats.keras.layers import Layer, LayerCall, Reference
from opscope.ir import UNKNOWN, TensorType, Value
from opscope.parsing.assembly import Assembly

_MAX_PORTS = 4096
_MAX_BORDERS = 1024  # that one edge crosses; models that only hand it on could make it endless

Context = tuple[int, ...]  # which call of each model around a layer is running, outermost first


class Run(NamedTuple):
    call: int
    operands: list[Value]
    extras: list[Value]  # masks and states


class Runs:
    """Resolve all references before asking for `results`, since a result is known only from what reads it."""

    def __init__(self, assembly: Assembly) -> None:
        self._assembly = assembly
        self._results: dict[Layer, list[list[Value]]] = {}

    def results(self, layer: Layer) -> list[list[Value]]:
        """By call and port. All runs of one call share them."""
        if layer not in self._results:
            count = 1 if layer.is_input else len(_calls(layer))
            self._results[layer] = [[Value(_name(layer, call, 0))] for call in range(count)]
        return self._results[layer]

    def of(self, layer: Layer) -> list[Run]:
        """The runs of one call are listed together."""
        assert layer.parent
        model, counts = layer.parent, [len(_calls(outer)) for outer in _nested(layer.parent)][::-1]
        # Repeats multiply with nesting, so each operand of a further one is charged as an operator.
        written = sum(max(len(call.operands) + len(call.extras), 1) for call in _calls(layer))
        self._assembly.expect_operators((prod(counts) - 1) * written)
        return [
            Run(
                number,
                [self.resolve(model, reference, context) for reference in call.operands],
                [self.resolve(model, reference, context) for reference in call.extras],
            )
            for number, call in enumerate(_calls(layer))
            for context in product(*map(range, counts))
        ]

    def resolve(self, model: Layer, reference: Reference, context: Context = ()) -> Value:
        for _ in range(_MAX_BORDERS):
            name, call, port, type = reference
            layer = model.by_name.get(name)
            if layer is None or not 0 <= port < (len(layer.outputs) if layer.record.is_model else _MAX_PORTS):
                break
            if layer.record.is_model:
                # One result stands for all runs, so the size that it has in one of them says nothing.
                stated = type if len(layer.calls) < 2 else TensorType(type.dtype)
                model, reference = layer, layer.outputs[port][1]._replace(type=stated)
                context = *context, _model_call(layer, call)
            elif layer.is_input and model.parent:
                outer = _calls(model)[context[-1]]
                given = dict(zip(model.input_names, outer.operands + outer.extras, strict=False))
                if name not in given:
                    break
                model, reference, context = model.parent, given[name], context[:-1]
            else:
                return self._result(layer, call, port, type)
        return Value(reference.layer, reference.type)

    def _result(self, layer: Layer, call: int, port: int, stated: TensorType) -> Value:
        results = self.results(layer)
        if layer.is_input:
            return results[0][0]
        if not 0 <= call < len(results):
            return Value(_name(layer, call, port), stated)
        made = results[call]
        if unread := range(len(made), port):
            self._assembly.expect_operators(len(unread))
        made += [Value(_name(layer, call, at)) for at in range(len(made), port + 1)]
        known = made[port].type
        if stated != UNKNOWN:
            shape = stated.shape if known.shape is None else known.shape
            made[port].type = TensorType(known.dtype or stated.dtype, shape)
        return made[port]


def _calls(layer: Layer) -> list[LayerCall]:
    return layer.calls or [LayerCall([], [], {})]


def _model_call(model: Layer, written: int) -> int:
    """A functional model's own construction counts as its call 0."""
    number = written - ("input_layers" in model.record.config)
    return min(max(number, 0), len(_calls(model)) - 1)


def _nested(model: Layer) -> Iterator[Layer]:
    while model.parent:
        yield model
        model = model.parent


def _name(layer: Layer, call: int, port: int) -> str:
    return layer.name + (f"@{call}" if call else "") + (f":{port}" if port else "")
