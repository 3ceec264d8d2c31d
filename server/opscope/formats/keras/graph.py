"""A tree of layers as one graph, with nested models as scopes.

A layer is one operator however often it is called. It reads the operands of all its calls, and has the
results of each.
"""

from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby
from typing import Any

from msgspec.structs import replace

from opscope.formats.keras import layer_weights, settings
from opscope.formats.keras.layers import Layer, shape_of
from opscope.formats.keras.operands import Operands, Step
from opscope.formats.keras.runs import Run, Runs
from opscope.formats.keras.saved import Expected, Saved, SavedWeights
from opscope.ir import Node, TensorType, Value, Weight
from opscope.operators.keras.meanings import (
    OPERANDS_PER_CALL,
    RESULTS_PER_CALL,
    meaning,
    policy_dtypes,
    without_rank,
)
from opscope.operators.keras.shapes import has_rule
from opscope.parsing import unshown, values
from opscope.parsing.assembly import Assembly, quoted
from opscope.parsing.stored import recorded

_TOO_LITTLE_SAID = (LookupError, TypeError, ValueError, ArithmeticError, AttributeError)
_ANY_SHAPES: list[layer_weights.Shape] = [(1,) * 6] * 3


def build(root: Layer, assembly: Assembly, saved: SavedWeights | None = None) -> None:
    _Builder(root, assembly, saved).build()


def _leaves(
    model: Layer, path: tuple[str, ...], assembly: Assembly
) -> Iterator[tuple[Layer, tuple[str, ...]]]:
    for layer in model.layers:
        if layer.record.is_model:
            assembly.model.scope_types[*path, layer.name] = layer.record.class_name
            yield from _leaves(layer, (*path, layer.name), assembly)
        elif not layer.is_input:
            yield layer, path


class _Builder:
    def __init__(self, root: Layer, assembly: Assembly, saved: SavedWeights | None) -> None:
        self._root = root
        self._saved = saved
        self._assembly = assembly
        self._model = assembly.model
        self._runs = Runs(assembly)
        self._shared_weights: dict[int, list[Value | None]] = {}
        self._shared_others: dict[int, list[Value]] = {}

    def build(self) -> None:
        root = self._root
        self._model.add_graph(root.name or "main")
        for layer in root.layers:
            if layer.is_input:
                [[value]] = self._runs.results(layer)
                value.type = _input_type(layer)
                kinds = {
                    key: True for key in ("sparse", "ragged", "optional") if layer.record.config.get(key)
                }
                self._model.add(0, Node("input", layer.name, outputs=[value], attributes=kinds))
        paths = dict(_leaves(root, (), self._assembly))
        runs = {layer: self._runs.of(layer) for layer in paths}
        outputs = [(key, self._runs.resolve(root, reference)) for key, reference in root.outputs]
        nodes = {layer: self._node(layer, path, runs[layer]) for layer, path in paths.items()}
        operands = Operands(
            [step for layer in paths for step in self._steps(layer, nodes[layer], runs[layer])]
        )
        for layer, node in nodes.items():
            self._add_operator(layer, node, runs[layer], operands)
        for saved in self._saved.unclaimed() if self._saved else ():
            self._add_saved(saved.name, saved, ())
        for key, value in outputs:
            self._model.add(0, Node("output", key or value.name, inputs=[value]))
        for index, node in enumerate(self._model.nodes):
            for operand in node.inputs:
                if operand and operand.producer < 0:
                    self._assembly.report_dangling(operand.name, index)

    def _node(self, layer: Layer, path: tuple[str, ...], runs: list[Run]) -> Node:
        """Still without its operands."""
        record, results = layer.record, self._runs.results(layer)
        config = (layer.calls[0].constants if layer.calls else {}) | record.config
        outputs = [value for made in results for value in made]
        node = Node("op", layer.name, record.class_name, [], outputs, settings.attributes(config), path)
        node.domain = record.domain
        _note_unshown(node, layer, config)
        if len(runs) > 1:
            node.metadata = {"calls": str(len(runs))}
            node.attributes[OPERANDS_PER_CALL] = [len(run.operands) + len(run.extras) for run in runs]
            repeats = len(runs) // len(results)
            node.attributes[RESULTS_PER_CALL] = [
                n for made in results for n in [len(made), *[0] * (repeats - 1)]
            ]
        return node

    def _steps(self, layer: Layer, node: Node, runs: list[Run]) -> Iterator[Step]:
        results = self._runs.results(layer)
        for call, group in groupby(runs, key=lambda run: run.call):
            yield Step(node, list(group), results[call], is_shared=len(runs) > 1)

    def _add_operator(self, layer: Layer, node: Node, runs: list[Run], operands: Operands) -> None:
        record, first = layer.record, runs[0]
        shapes: list[layer_weights.Shape] = [operands.shape(value) or () for value in first.operands]
        if record.built_shape:
            # It may have been built for another model, so this is trusted only where nothing else is known.
            if shapes and not shapes[0] and len(runs) == 1:
                first.operands[0].type = TensorType(first.operands[0].type.dtype, record.built_shape)
            shapes[:1] = [record.built_shape]
        later = [value for run in runs[1:] for value in run.operands + run.extras]
        if self._saved:
            slots, others = self._saved_weights(self._saved, layer, node.path, shapes)
            node.inputs = [*_in_slots(record.class_name, first.operands, slots), *first.extras, *later]
            if record.is_custom or not has_rule(without_rank(record.class_name)):
                node.inputs += others
            else:  # its rules would take them for masks or states
                node.controls = tuple(value.producer for value in others)
            self._model.add(0, node)
            return
        stored = (
            None if record.is_custom else [] if record.domain else self._weights(layer, node.path, shapes)
        )
        node.inputs = [*_in_slots(record.class_name, first.operands, stored or []), *first.extras, *later]
        index = self._model.add(0, node)
        if stored is None or (any(stored) and layer_weights.has_more(settings.simplified(record.config))):
            message = (
                f"The configuration does not tell the weights of this {quoted(record.class_name)} layer."
            )
            self._assembly.report("unknown-weights", "info", message, index)

    def _saved_weights(
        self, saved: SavedWeights, layer: Layer, path: tuple[str, ...], shapes: list[layer_weights.Shape]
    ) -> tuple[list[Value | None], list[Value]]:
        """Those that have a slot, and the others."""
        shared = layer.record.shared_object_id  # the same layer in two nested models is saved with each
        if shared in self._shared_weights:
            return self._shared_weights[shared], self._shared_others[shared]
        slots, rest = saved.in_slots(layer, _expected(layer, shapes))
        found = [self._add_saved(f"{layer.name}/{each.name}", each, path) if each else None for each in slots]
        others = [self._add_saved(f"{layer.name}/{each.name}", each, path) for each in rest]
        if shared is not None:
            self._shared_weights[shared], self._shared_others[shared] = found, others
        return found, others

    def _add_saved(self, name: str, saved: Saved, path: tuple[str, ...]) -> Value:
        value = Value(name, saved.type, replace(saved.weight, purpose="parameter"))
        self._model.add(0, Node("weight", name, outputs=[value], path=path))
        return value

    def _weights(
        self, layer: Layer, path: tuple[str, ...], shapes: list[layer_weights.Shape]
    ) -> list[Value | None] | None:
        shared = layer.record.shared_object_id  # the same layer in two nested models
        if shared in self._shared_weights:
            return self._shared_weights[shared]
        config = settings.simplified(layer.record.config)
        try:
            listed = layer_weights.of(
                layer.record.class_name, config, shapes, is_own=layer.record.module is not None
            )
        except _TOO_LITTLE_SAID:
            return None
        found: list[Value | None] = [None] * len(listed)
        names = [weight[0] for weight in listed if weight]
        for slot, weight in enumerate(listed):
            if weight:
                dtype = "int64" if weight[0] == "count" else policy_dtypes(config.get("dtype", "float32"))[0]
                type = TensorType(dtype, shape_of(weight[1]))
                data = recorded(Weight(purpose="parameter"), self._assembly.source, (layer, weight[0], names))
                found[slot] = value = Value(f"{layer.name}/{weight[0]}", type, data, inferred=True)
                self._model.add(0, Node("weight", value.name, outputs=[value], path=path))
        if shared is not None:
            self._shared_weights[shared] = found
        return found


def _expected(layer: Layer, shapes: list[layer_weights.Shape]) -> Expected:
    """Where the layer's input has no known shape, the names of its weights can still be told."""
    record, config = layer.record, settings.simplified(layer.record.config)
    for given in () if record.domain else (shapes, _ANY_SHAPES):
        with suppress(*_TOO_LITTLE_SAID):
            listed = layer_weights.of(record.class_name, config, given, is_own=record.module is not None)
            return [each and (each[0], each[1] if given is shapes else None) for each in listed]
    return []


def _note_unshown(node: Node, layer: Layer, config: settings.Config) -> None:
    """Attributes name a lambda without its code, and have only the first call's plain constants."""
    if code := _lambdas(config):
        unshown.setting(node, "code", values.checksum(repr(code).encode(errors="replace")))
    if any(
        call.extras or any(number or isinstance(each, list) for each in call.constants.values())
        for number, call in enumerate(layer.calls)
    ):
        unshown.setting(node, "call arguments", str(_without_tensors(layer.record.inbound_nodes)))
    given, outer = [], layer.parent
    while outer:  # a nested model passes on what it is called with, such as `training`
        given += [each for call in outer.calls for each in call.constants.items() if each[1] is not None]
        outer = outer.parent
    if given:
        unshown.setting(node, "arguments of its model", ", ".join(f"{key}={value}" for key, value in given))


def _lambdas(item: Any) -> list[Any]:
    if isinstance(item, dict) and item.get("class_name") == "__lambda__":
        return [item]
    inner = item.values() if isinstance(item, dict) else item if isinstance(item, list) else ()
    return [found for each in inner for found in _lambdas(each)]


def _without_tensors(item: Any) -> Any:
    match item:
        case {"config": {"keras_history": _}}:
            return "tensor"
        case [str(), int(call), int(), *keywords] if call >= 0:
            return ["tensor", *_without_tensors(keywords)]
        case dict():
            return {key: _without_tensors(item[key]) for key in sorted(item)}
        case list():
            return [_without_tensors(each) for each in item]
    return item


def _in_slots(op: str, data: list[Value], stored: list[Value | None]) -> list[Value | None]:
    known = meaning(op)
    if not known.weight_slots:
        return list(data)
    first = min(known.weight_slots)
    lead: list[Value | None] = [*data[:first], *[None] * (first - len(data))]
    return [*lead, *stored, *[None] * (len(known.slots) - first - len(stored)), *data[first:]]


def _input_type(layer: Layer) -> TensorType:
    config = layer.record.config
    dtype = config.get("dtype")
    shape = shape_of(config.get("batch_shape") or config.get("batch_input_shape"))
    if shape and shape[0] is None:
        shape = ("batch", *shape[1:])
    return TensorType(dtype if isinstance(dtype, str) else None, shape)
