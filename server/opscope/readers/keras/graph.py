"""A tree of layers as one graph, with nested models as scopes.

A layer is one operator however often it is called. It reads the operands of all its calls, and has the
results of each.
"""

from collections.abc import Iterator
from contextlib import suppress

from opscope.ir import Node, TensorType, Value, Weight
from opscope.opsets import meaning
from opscope.readers.assembly import Assembly, quoted
from opscope.readers.keras import results, settings, weights
from opscope.readers.keras.layers import Layer, LayerCall, Reference, shape_of
from opscope.readers.stored import recorded

_TOO_LITTLE_SAID = (LookupError, TypeError, ValueError, ArithmeticError, AttributeError)


def build(root: Layer, assembly: Assembly) -> None:
    _Builder(root, assembly).build()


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
    def __init__(self, root: Layer, assembly: Assembly) -> None:
        self._root = root
        self._assembly = assembly
        self._model = assembly.model
        self._results: dict[Layer, dict[tuple[int, int], Value]] = {}
        self._shared_weights: dict[int, list[Value | None]] = {}

    def build(self) -> None:
        root = self._root
        self._model.add_graph(root.name or "main")
        for layer in root.layers:
            if layer.is_input:
                value = self._result(layer, 0, 0)
                value.type = _input_type(layer)
                self._model.add(0, Node("input", layer.name, outputs=[value]))
        # All is joined before any node is made, since a result is known only from what reads it.
        leaves = list(_leaves(root, (), self._assembly))
        operands = [self._operands(layer) for layer, _ in leaves]
        outputs = [
            (key, value) for key, reference in root.outputs for value in self._resolve(root, reference)
        ]
        for (layer, path), (main, others) in zip(leaves, operands, strict=True):
            self._add_operator(layer, path, main, others)
        for key, value in outputs:
            self._model.add(0, Node("output", key or value.name, inputs=[value]))
        for index, node in enumerate(self._model.nodes):
            for operand in node.inputs:
                if operand and operand.producer < 0:
                    self._assembly.report_dangling(operand.name, index)

    def _result(self, layer: Layer, call: int, port: int) -> Value:
        made = self._results.setdefault(layer, {})
        if layer.is_input:
            call = port = 0
        if (call, port) not in made:
            made[call, port] = Value(layer.name + (f"@{call}" if call else "") + (f":{port}" if port else ""))
        return made[call, port]

    def _operands(self, layer: Layer) -> tuple[list[Value], list[Value]]:
        """Those that fill the layer's slots, and the others: masks, states, and those of further calls."""
        assert layer.parent
        first = layer.calls[0] if layer.calls else LayerCall([], [], {})
        sources = [self._resolve(layer.parent, reference) for reference in first.operands]
        later = first.extras + [found for call in layer.calls[1:] for found in call.operands + call.extras]
        others = [value for values in sources for value in values[1:]]
        others += [value for reference in later for value in self._resolve(layer.parent, reference)]
        return [values[0] for values in sources], others

    def _resolve(self, model: Layer, reference: Reference) -> list[Value]:
        """Follow a reference through the borders of nested models. One that is called twice gives two."""
        found: list[Value] = []
        seen = set()
        waiting = [(model, reference)]
        while waiting:
            step = waiting.pop()
            if step in seen:
                continue
            seen.add(step)
            model, (name, call, port, type) = step
            layer = model.by_name.get(name)
            if layer is None or (layer.record.is_model and not 0 <= port < len(layer.outputs)):
                found.append(Value(name, type))
            elif layer.record.is_model:
                waiting.append((layer, layer.outputs[port][1]._replace(type=type)))
            elif layer.is_input and model.parent:
                slot = model.input_names.index(name) if name in model.input_names else -1
                given = [outer.operands + outer.extras for outer in reversed(model.calls)]
                waiting += [(model.parent, each[slot]) for each in given if 0 <= slot < len(each)]
            else:
                value = self._result(layer, call, port)
                value.type = value.type if layer.is_input else _agreed(value.type, type)
                found.append(value)
        return found or [Value(reference.layer, reference.type)]

    def _add_operator(
        self, layer: Layer, path: tuple[str, ...], main: list[Value], others: list[Value]
    ) -> None:
        record = layer.record
        self._result(layer, 0, 0)
        outputs = [value for _, value in sorted(self._results[layer].items())]
        config = (layer.calls[0].constants if layer.calls else {}) | record.config
        node = Node("op", layer.name, record.class_name, [], outputs, settings.attributes(config), path)
        if len(layer.calls) > 1:
            node.metadata = {"calls": str(len(layer.calls))}
        is_built_in = record.module is None or record.module.partition(".")[0] in ("keras", "tf_keras")
        is_built_in &= record.module is not None or not record.registered_name
        shapes = [value.type.shape for value in main]
        if record.built_shape:
            shapes[:1] = [record.built_shape]
        known: list[weights.Shape] = [shape or () for shape in shapes]
        stored = self._weights(layer, path, known) if is_built_in else None
        node.inputs = [*_in_slots(record.class_name, main, stored or []), *others]
        index = self._model.add(0, node)
        if stored is None:
            message = (
                f"The configuration does not tell the weights of this {quoted(record.class_name)} layer."
            )
            self._assembly.report("unknown-weights", "info", message, index)
        if is_built_in and shapes and shapes[0] and not (others and _is_called_again(layer)):
            _infer(layer, shapes[0], outputs[0])

    def _weights(
        self, layer: Layer, path: tuple[str, ...], shapes: list[weights.Shape]
    ) -> list[Value | None] | None:
        shared = layer.record.shared_object_id  # the same layer in two nested models
        if shared in self._shared_weights:
            return self._shared_weights[shared]
        config = settings.simplified(layer.record.config)
        try:
            listed = weights.of(layer.record.class_name, config, shapes)
        except _TOO_LITTLE_SAID:
            return None
        found: list[Value | None] = [None] * len(listed)
        names = [weight[0] for weight in listed if weight]
        for slot, weight in enumerate(listed):
            if weight:
                type = TensorType(settings.dtypes(config)[0], shape_of(weight[1]))
                data = recorded(Weight(), self._assembly.source, (layer, weight[0], names))
                found[slot] = value = Value(f"{layer.name}/{weight[0]}", type, data, inferred=True)
                self._model.add(0, Node("weight", value.name, outputs=[value], path=path))
        if shared is not None:
            self._shared_weights[shared] = found
        return found


def _is_called_again(layer: Layer) -> bool:
    """Whether a model around the layer is, so that one result stands for several of unlike shapes."""
    model = layer.parent
    while model and len(model.calls) < 2:
        model = model.parent
    return model is not None


def _in_slots(op: str, data: list[Value], stored: list[Value | None]) -> list[Value | None]:
    known = meaning("keras", op)
    if not known.weight_slots:
        return list(data)
    first = min(known.weight_slots)
    lead: list[Value | None] = [*data[:first], *[None] * (first - len(data))]
    return [*lead, *stored, *[None] * (len(known.slots) - first - len(stored)), *data[first:]]


def _input_type(layer: Layer) -> TensorType:
    config = layer.record.config
    dtype = config.get("dtype")
    shape = shape_of(config.get("batch_shape") or config.get("batch_input_shape"))
    return TensorType(dtype if isinstance(dtype, str) else None, shape)


def _agreed(known: TensorType, stated: TensorType) -> TensorType:
    """What two readers of one result both say. They differ if a nested model is called with two sizes."""
    shape = stated.shape if known.shape is None else known.shape
    if known.shape is not None and stated.shape is not None:
        sizes = tuple(a if a == b else None for a, b in zip(known.shape, stated.shape, strict=False))
        shape = sizes if len(known.shape) == len(stated.shape) else None
    return TensorType(known.dtype or stated.dtype, shape)


def _infer(layer: Layer, given: weights.Shape, result: Value) -> None:
    config = settings.simplified(layer.record.config)
    with suppress(*_TOO_LITTLE_SAID):
        shape = shape_of(results.shape(layer.record.class_name, config, given))
        if shape is None:
            return
        if result.type.shape is None:
            result.inferred = True
        else:
            shape = result.type.shape
        keeps_dtype = meaning("keras", layer.record.class_name).category in ("layout", "dropout")
        dtype = None if keeps_dtype else settings.dtypes(config)[1]
        result.type = TensorType(result.type.dtype or dtype, shape)
