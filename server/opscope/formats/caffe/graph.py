"""Joins a net's layers, and gives each its blobs."""

from collections.abc import Mapping
from math import prod

from msgspec.structs import replace

from opscope.formats.caffe import inputs, layer_weights, records
from opscope.formats.caffe.binary import Blob
from opscope.formats.caffe.records import Layer
from opscope.formats.caffe.text import Message
from opscope.ir import Node, TensorType, Value, Weight
from opscope.operators.caffe.meanings import MEANINGS, modern
from opscope.operators.shapes import Op, Shape
from opscope.operators.shapes.sizes import differ
from opscope.operators.shapes.tensors import text
from opscope.parsing import paths, stored
from opscope.parsing.assembly import quoted
from opscope.parsing.layers import UNWORKABLE, Layers, float_type

_LABELS = {"W": "weight", "B": "bias"}


def build(
    layers: Layers, net: Message, listed: list[Layer], trained: Mapping[str, list[Blob]] | None
) -> None:
    """`trained` has the blobs of a separate file, by their layer's name."""
    state = records.state_of(net, listed)
    if name := records.last(net, "name"):
        layers.model.metadata["Name"] = str(name)
    runs = [layer.runs_in(state) for layer in listed]
    if not all(runs):
        layers.model.metadata["Phase"] = state.phase
    graph = _Graph(layers, f"not in {state.phase}")
    for name, type in inputs.of_net(net):
        graph.made[name] = layers.add_input(Value(name, type))
    for layer, does_run in zip(listed, runs, strict=True):
        blobs = layer.blobs or None if trained is None else trained.get(layer.name)
        graph.add(layer, blobs, does_run, expects_blobs=trained is not None)


class _Graph:
    def __init__(self, layers: Layers, aside: str) -> None:
        self.made: dict[
            str, Value
        ] = {}  # a layer may write over its bottom, so this is the latest of each name
        self._made_aside: dict[str, Value] = {}  # by the layers of the other phase
        self._aside = aside
        self._layers = layers
        self._shared: dict[str, Value] = {}
        self._misfits: list[str] = []  # of the layer that is being added

    def add(self, layer: Layer, blobs: list[Blob] | None, runs: bool, *, expects_blobs: bool) -> None:
        layers, op = self._layers, modern(layer.op)
        path = paths.around(layers.assembly, layer.name) if runs else (self._aside,)
        given = [
            (None if runs else self._made_aside.get(name)) or self.made.get(name) or Value(name)
            for name in layer.bottoms
        ]
        results = [Value(name if runs else f"{name} ({self._aside})") for name in layer.tops]
        if op in MEANINGS and MEANINGS[op].role == "input":
            for at, value in enumerate(results):
                value.type = inputs.of_layer(layer, at)
        if not results and op in MEANINGS and MEANINGS[op].category == "loss":  # Caffe names one itself
            results = [Value(layer.name)]
        shapes = self._implied(layer, given)
        weights = self._weights(layer, shapes or {}, blobs, path)
        own = results[:1] if op == "Input" and runs else results  # each input can then be given its shape
        node = Node(
            "op", layer.name, layer.op, layers.operands(op, given, weights), own, layer.settings, path
        )
        if not runs and not given:  # each phase has its source, often of the same name
            node.name += f" ({self._aside})"
        node.metadata = layer.notes or None
        index = layers.add(node, runs=runs)
        for value in results[len(own) :]:
            layers.add_input(value)
        if not op:
            layers.assembly.report_untyped(index)
        elif shapes is None and blobs is None:
            layers.report_unknown_weights(index)
        if shapes and blobs is None and expects_blobs and runs:
            message = f"The weight file has no layer {quoted(layer.name)}, so Caffe would leave it untrained."
            layers.assembly.report("untrained-layer", "warning", message, index)
        while self._misfits:
            layers.assembly.report("weight-shape", "error", self._misfits.pop(), index)
        (self.made if runs else self._made_aside).update(zip(layer.tops, results, strict=False))
        for name in layer.tops if runs and layer.bottoms and not layer.include else ():
            self._made_aside.pop(name, None)

    def _implied(self, layer: Layer, given: list[Value]) -> dict[str, Shape] | None:
        op = Op(modern(layer.op), "", 0, layer.settings, list(map(self._layers.tensor, given)), ())
        try:
            return layer_weights.of(op) if op.type in MEANINGS else None
        except UNWORKABLE:
            return None

    def _weights(
        self, layer: Layer, shapes: dict[str, Shape], blobs: list[Blob] | None, path: tuple[str, ...]
    ) -> dict[str, Value]:
        blobs = blobs or []
        slots = [*shapes, *(f"blob{at}" for at in range(len(shapes), len(blobs)))]
        weights = {}
        for at, slot in enumerate(slots):
            shared = layer.shared[at] if at < len(layer.shared) else ""
            if shared in self._shared:
                weights[slot] = self._shared[shared]
                continue
            value = Value(shared or f"{layer.name}.{_LABELS.get(slot, slot)}", float_type(shapes.get(slot)))
            data = self._stored(value, shapes.get(slot), blobs[at]) if at < len(blobs) else Weight()
            value.data = replace(data, purpose="fixed" if slot == "count" else "variable")
            weights[slot] = self._layers.add_weight(value, path)
            if shared:
                self._shared[shared] = value
        return weights

    def _stored(self, value: Value, implied: Shape | None, blob: Blob) -> Weight:
        """Old files give every blob four axes, of which the first are 1."""
        shape = blob.shape
        if implied is not None:
            extra = max(len(shape) - len(implied), 0)
            shape = shape[extra:] if prod(shape[:extra]) == 1 else shape
            if len(shape) != len(implied) or any(map(differ, shape, implied)):
                message = (
                    f"{quoted(value.name)} is stored as {text(shape)}, but its layer needs {text(implied)}."
                )
                self._misfits.append(message)
        value.type = TensorType(blob.dtype, float_type(shape).shape)
        return stored.recorded(
            replace(blob.data, record=None), self._layers.assembly.source, blob.data.record
        )
