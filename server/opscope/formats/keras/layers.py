"""A configuration as a tree of layers and their calls, whichever way Keras 2 or 3 wrote it."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import msgspec

from opscope.ir import UNKNOWN, Dim, TensorType
from opscope.operators.keras.meanings import OPERATIONS
from opscope.parsing import values
from opscope.parsing.assembly import Assembly

# Keywords that name what is usually passed by position, in that order.
_MAIN_KEYWORDS = ("inputs", "sequences", "x", "x1", "x2", "y", "b", "query", "value", "key")


class Record(msgspec.Struct):
    class_name: str
    given: dict[str, Any] | list[Any] = msgspec.field(default_factory=dict, name="config")
    module: str | None = None
    name: str | None = None
    registered_name: str | None = None
    build_config: dict[str, Any] | None = None
    inbound_nodes: list[Any] = []
    shared_object_id: int | None = None

    @property
    def config(self) -> dict[str, Any]:
        """Before Keras 2.2.3, that of a Sequential was just the list of its layers."""
        return {"layers": self.given} if isinstance(self.given, list) else self.given

    @property
    def is_model(self) -> bool:
        return "layers" in self.config and (self.class_name == "Sequential" or "input_layers" in self.config)

    @property
    def is_custom(self) -> bool:
        if self.module is None:
            return bool(self.registered_name)
        return self.module.partition(".")[0] not in ("keras", "tf_keras")

    @property
    def domain(self) -> str:
        """Tells apart a layer, an operation and a custom layer of one name."""
        if self.is_custom:
            return values.text(self.module or "custom")
        return OPERATIONS if "ops" in (self.module or "").split(".")[:3] else ""

    @property
    def built_shape(self) -> tuple[Dim, ...] | None:
        return shape_of((self.build_config or {}).get("input_shape"))


class Reference(NamedTuple):
    """One result of one call of a layer in the same model."""

    layer: str
    call: int = 0
    port: int = 0
    type: TensorType = UNKNOWN


class LayerCall(NamedTuple):
    operands: list[Reference]
    extras: list[Reference]  # masks and states, given by keyword
    constants: dict[str, Any]


@dataclass(eq=False)
class Layer:
    name: str
    record: Record
    parent: "Layer | None" = None
    calls: list[LayerCall] = field(default_factory=list)
    # The rest is filled for a model only.
    layers: "list[Layer]" = field(default_factory=list)
    by_name: "dict[str, Layer]" = field(default_factory=dict)
    input_names: list[str] = field(default_factory=list)
    outputs: list[tuple[str, Reference]] = field(default_factory=list)  # each with its key, if it has one

    @property
    def is_input(self) -> bool:
        return self.record.class_name == "InputLayer"


def parse(record: Record, assembly: Assembly, parent: Layer | None = None, depth: int = 0) -> Layer:
    layer = Layer(record.name or str(record.config.get("name") or ""), record, parent)
    layer.calls = [_call(node) for node in record.inbound_nodes]
    if record.is_model:
        assembly.check_nesting(depth)
        records = msgspec.convert(record.config["layers"], list[Record])
        assembly.expect_operators(sum(r.class_name != "InputLayer" and not r.is_model for r in records))
        layer.layers = [parse(inner, assembly, layer, depth + 1) for inner in records]
        if "input_layers" in record.config:
            layer.by_name = {inner.name: inner for inner in layer.layers}
            layer.input_names = [found.layer for _, found in _references(record.config["input_layers"], True)]
            layer.outputs = _references(record.config.get("output_layers"), True)
        else:
            _chain(layer)
    return layer


def _chain(model: Layer) -> None:
    """Join a Sequential's layers. They go by position, since nothing obliges their names to differ."""
    if not model.layers or not model.layers[0].is_input:
        first = model.layers[0].record if model.layers else model.record
        shape = first.config.get("batch_input_shape") or first.built_shape or model.record.built_shape
        model.layers.insert(0, Layer("input", Record("InputLayer", {"batch_shape": shape}), model))
    model.by_name = {str(position): layer for position, layer in enumerate(model.layers)}
    for position, layer in enumerate(model.layers[1:]):
        layer.calls = [LayerCall([Reference(str(position))], [], {})]
    model.input_names = ["0"]
    model.outputs = [("", Reference(str(len(model.layers) - 1)))]


def _call(node: Any) -> LayerCall:
    is_old = not isinstance(node, dict)
    args, keywords = _old_arguments(node) if is_old else (node.get("args"), node.get("kwargs"))
    given = {
        f"arg{position}": item for position, item in enumerate(args if isinstance(args, list) else [args])
    }
    main = [*given, *_MAIN_KEYWORDS]
    given |= keywords if isinstance(keywords, dict) else {}
    found = {key: [reference for _, reference in _references(item, is_old)] for key, item in given.items()}
    constants = {key: item for key, item in given.items() if not found[key]}
    for key, item in given.items():
        if found[key] and isinstance(item, list) and not is_old:  # tensors and constants in one list
            others = [member for member in item if member is not None and not _references(member, False)]
            constants |= {key: others} if others else {}
    return LayerCall(
        [reference for key in main for reference in found.get(key, ())],
        [reference for key in found if key not in main for reference in found[key]],
        constants,
    )


def _old_arguments(node: Any) -> tuple[list[Any], Any]:
    """Keras 2 writes the first argument as `[layer, call, port, keywords]`, alone or in lists or a dict."""
    first = node
    while isinstance(first, list | dict) and first:
        match first:
            case [str(), -1, constant, *keywords] if first is node:
                return [constant], next(iter(keywords), None)
            case [str(), int(), _, *keywords]:
                return [node], next(iter(keywords), None)
        first = first[0] if isinstance(first, list) else next(iter(first.values()))
    return [node], None


def _references(tree: Any, as_triples: bool) -> list[tuple[str, Reference]]:
    """The tensors in nested lists and dictionaries, in Keras's order, each with the key above it."""
    found = []
    waiting = [("", tree)]
    while waiting:
        key, item = waiting.pop()
        match item:
            case {"config": {"keras_history": [str(layer), int(call), int(port)]} as config}:
                dtype = config.get("dtype")
                type = TensorType(dtype if isinstance(dtype, str) else None, shape_of(config.get("shape")))
                found.append((key, Reference(layer, call, port, type)))
            case [str(layer), int(call), int(port), *_] if as_triples:
                if call >= 0:  # -1 marks a constant
                    found.append((key, Reference(layer, call, port)))
            case list():
                waiting += [(key, inner) for inner in reversed(item)]
            case dict():
                waiting += sorted(item.items(), key=lambda pair: pair[0], reverse=True)
    return found


def shape_of(sizes: Any) -> tuple[Dim, ...] | None:
    if isinstance(sizes, dict):  # a tuple, as Keras 2 writes it
        sizes = sizes.get("items")
    if not isinstance(sizes, list | tuple) or any(isinstance(size, list | dict) for size in sizes):
        return None
    return tuple(size if type(size) is int and 0 <= size < 2**63 else None for size in sizes)
