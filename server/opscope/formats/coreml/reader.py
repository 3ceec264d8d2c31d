"""Reads a Core ML model. The stages of a pipeline are scopes of one graph."""

import re
import struct
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

from opscope.formats.coreml import features, network, schema, settings
from opscope.formats.coreml.constants import Constants
from opscope.formats.coreml.place import Place
from opscope.formats.coreml.program import ProgramBuilder, block_of
from opscope.ir import Model, Node, ReadError, TensorType, Value, Weight
from opscope.operators.coreml.models import DOMAIN
from opscope.parsing import census, stored, unshown, values, wire
from opscope.parsing.assembly import Assembly
from opscope.parsing.source import Source

_WEIGHTS = tuple(f"opscope.coreml.Weights.{field}" for field in schema.WEIGHT_FIELDS.values())
_SYSTEMS = dict(enumerate(("11", "11.2", "12", "13", "14", "15", "16", "17", "18", "26"), 1))  # by version
_LABELS = {
    "shortDescription": "Description",
    "versionString": "Version",
    "author": "Author",
    "license": "License",
}
_CONVERTER = "com.github.apple.coremltools."
_MOST_NOTES = 100


def read(source: Source) -> Model:
    census.check(schema.message("Model"), source)
    proto = wire.parse(schema.message("Model"), source.data, "Core ML model", _WEIGHTS)
    if not proto.WhichOneof("kind") and not schema.undeclared(proto):
        raise ReadError(
            "the Core ML model is truncated: it ends after its description. Copy or download it again"
        )
    assembly = Assembly("coreml", source)
    with ExitStack() as files:
        constants = Constants(assembly, files)
        builder = _Builder(assembly, constants)
        (builder.add_program if proto.HasField("mlProgram") else builder.add_main)(proto)
        constants.report()
    assembly.model.metadata = _metadata(proto)
    return assembly.finish()


class _Builder:
    def __init__(self, assembly: Assembly, constants: Constants) -> None:
        self._assembly = assembly
        self._constants = constants
        self._program = ProgramBuilder(constants)

    def add_main(self, proto: Any) -> None:
        place = Place(self._assembly, self._assembly.model.add_graph("main"))
        for feature in (*proto.description.input, *proto.description.state):
            place.add(features.input_node(feature))
        self._add_model(place, proto)
        for feature in proto.description.output:
            place.add(features.output_node(feature, place.value(feature.name)))

    def add_program(self, proto: Any) -> None:
        """Each function is a way to run the model."""
        described = {each.name: each for each in proto.description.functions}
        for name, function in _functions(proto):
            place = Place(self._assembly, self._assembly.model.add_graph(name))
            description = described.get(name, proto.description)
            given = {each.name: each for each in (*description.input, *description.state)}
            for each in function.inputs:
                type = self._constants.type(each.type)
                plain = Node("input", each.name, outputs=[Value(each.name, type)])
                place.add(features.input_node(given[each.name], type) if each.name in given else plain)
            returned = {each.name: each for each in description.output}
            for result in self._add_function(place, name, function):
                value = place.value(result)
                plain = Node("output", result, inputs=[value])
                place.add(features.output_node(returned[result], value) if result in returned else plain)

    def _add_function(self, place: Place, name: str, function: Any) -> Sequence[str]:
        """Returns the names of its results."""
        if version := re.fullmatch(r"CoreML([0-9]{1,4})", function.opset):
            self._assembly.model.opsets.setdefault("", int(version[1]))
        block = block_of(name, function)
        self._program.add_operators(place, block)
        return list(block.outputs)

    def _add_model(self, place: Place, proto: Any) -> None:
        kind = proto.WhichOneof("kind") or ""
        if kind.startswith("pipeline"):
            self._add_stages(place, proto.pipeline if kind == "pipeline" else getattr(proto, kind).pipeline)
        elif kind.startswith("neuralNetwork"):
            network.add(place, proto, getattr(proto, kind))
        elif kind == "mlProgram":
            self._add_function(place, *_functions(proto)[0])
        else:
            self._add_step(place, proto, kind)

    def _add_stages(self, place: Place, pipeline: Any) -> None:
        self._assembly.expect_operators(len(pipeline.models))
        is_named = len(set(filter(None, pipeline.names))) == len(pipeline.names) == len(pipeline.models)
        for number, proto in enumerate(pipeline.models):
            stage = place.stage(values.text(pipeline.names[number]) if is_named else f"model{number}")
            self._assembly.model.scope_types[stage.path] = proto.WhichOneof("kind") or "model"
            self._add_model(stage, proto)
            for feature in proto.description.output:
                if value := stage.names.get(feature.name):
                    place.names[feature.name] = value

    def _add_step(self, place: Place, proto: Any, kind: str) -> None:
        """A model that is no network, such as a tree ensemble, is one operator."""
        node = Node(
            "op", place.path[-1] if place.path else kind, kind or "model", path=place.path[:-1], domain=DOMAIN
        )
        self._assembly.model.scope_types.pop(place.path, None)
        node.inputs = [place.value(feature.name) for feature in proto.description.input]
        node.outputs = [
            Value(feature.name, features.type_of(feature)) for feature in proto.description.output
        ]
        own: Any = getattr(proto, kind) if kind else repr(schema.undeclared(proto)).encode()
        if isinstance(own, bytes):
            unshown.setting(node, "settings", values.checksum(own))
        else:
            node.attributes = settings.of(own)
        if kind.startswith("glm") and not isinstance(own, bytes):
            node.attributes.pop("offset", None)
            rows = [row.value for row in own.weights]
            matrix = [number for row in rows for number in row]
            node.inputs[1:1] = [
                self._add_doubles(
                    place, node, "weights", matrix, (len(rows), max(map(len, rows), default=0))
                ),
                self._add_doubles(place, node, "offset", own.offset, (len(own.offset),)),
            ]
        index = place.add(node)
        if not kind:
            message = "This kind of model is newer than those known here, so its weights are not read."
            self._assembly.report("unknown-weights", "info", message, index)

    def _add_doubles(
        self, place: Place, owner: Node, name: str, numbers: Sequence[float], shape: tuple[int, ...]
    ) -> Value:
        weight = stored.recorded(
            Weight(purpose="parameter"), self._assembly.source, struct.pack(f"<{len(numbers)}d", *numbers)
        )
        value = Value(f"{owner.name}.{name}", TensorType("float64", shape), weight)
        self._assembly.model.add(place.graph, Node("weight", value.name, outputs=[value], path=owner.path))
        return value


def _functions(proto: Any) -> list[tuple[str, Any]]:
    """The default one first. They are a map, whose order differs from one save to the next."""
    functions = {entry.key: entry.value for entry in proto.mlProgram.functions}
    if not functions:
        raise ReadError("the Core ML model is damaged: its program has no function")
    default = proto.description.defaultFunctionName or "main"
    return sorted(functions.items(), key=lambda item: (item[0] != default, item[0]))


def _metadata(proto: Any) -> dict[str, str]:
    version, stated = proto.specificationVersion, proto.description.metadata
    notes = dict(sorted((note.key, note.value) for note in stated.userDefined))
    converter = notes.pop(_CONVERTER + "version", "")
    found = {
        "Model type": proto.WhichOneof("kind"),
        "Specification": f"{version} (iOS {_SYSTEMS[version]})" if version in _SYSTEMS else str(version),
        "Producer": converter and f"coremltools {converter}",
        "Converted from": notes.pop(_CONVERTER + "source", ""),
        "Updatable": proto.isUpdatable and "yes",
        **{label: getattr(stated, field) for field, label in _LABELS.items()},
    }
    others = {key.removeprefix(_CONVERTER): text for key, text in list(notes.items())[:_MOST_NOTES]}
    found |= {key: text for key, text in others.items() if key not in found}
    return {values.text(label): values.text(text) for label, text in found.items() if text}
