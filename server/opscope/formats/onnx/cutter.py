"""Writes some of a model's nodes as a model, with only their weights and functions."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from opscope.formats.onnx import message, samples
from opscope.formats.programs import Data, Piece
from opscope.ir import Model, Node, ReadError, TensorType
from opscope.operators.onnx.dtypes import DTYPES
from opscope.parsing import wire
from opscope.parsing.assembly import quoted
from opscope.parsing.weights.files import Files

CODES = {name: code for code, name in DTYPES.items()}
MOST_INLINE_BYTES = 2**31 - 2**27  # protobuf's limit, less room for the graph
SMALL_BYTES = 1024  # such tensors stay in the message, where shape inference looks for them

_PAGE_BYTES = 4096
_RANDOM = frozenset(
    {"RandomNormal", "RandomNormalLike", "RandomUniform", "RandomUniformLike", "Bernoulli", "Multinomial"}
    | {"Sampling"}
)
_TRAINING_SLOTS = {"Dropout": 2, "BitmaskDropout": 2, "BiasDropout": 4, "BitmaskBiasDropout": 4}
_CONTAINER = re.compile(r"(sequence|optional)<(.*)>|map<(\w+),(.*)>")
_ATTRIBUTE_NAMES = b"\x32"  # the tag of a function's field 6, which the viewer's schema leaves out


class Cutter:
    def __init__(self, model: Model, files: Files) -> None:
        self._model = model
        self._files = files
        self._kept: message.Kept = model.record

    def is_random(self, node: Node) -> bool:
        if (slot := _TRAINING_SLOTS.get(node.op)) is None:
            return node.op in _RANDOM
        training = node.inputs[slot] if slot < len(node.inputs) else None
        if training is None:
            return False
        return not (training.data and training.data.values and not any(training.data.values))

    def write(self, piece: Piece, target: Path) -> list[Path]:
        proto = self.assemble(piece)
        self._declare_inner_types(proto.graph, piece)
        spans = [(tensor, message.detach(tensor, self._files)) for tensor in message.tensors_in(proto)]
        is_large = sum(span.length for _, span in spans if span) > MOST_INLINE_BYTES
        apart = [(tensor, span) for tensor, span in spans if span and is_large and span.length > SMALL_BYTES]
        for tensor, span in spans:
            if span and not (is_large and span.length > SMALL_BYTES):
                message.fill(tensor, span, self._files)
        written = [target]
        if apart:
            written.append(target.with_name(f"{target.name}.data"))
            self._write_apart(apart, written[1])
        target.write_bytes(proto.SerializeToString())
        return written

    def write_sample(
        self, folder: Path, inputs: Mapping[str, Data], outputs: Mapping[str, Data]
    ) -> list[Path]:
        values = (value for node in self._model.nodes for value in node.outputs)
        optional = {value.name for value in values if (value.type.container or "").startswith("optional")}
        return samples.write(folder, inputs, outputs, optional)

    def assemble(self, piece: Piece) -> Any:
        """Its tensors are still to be detached from the original's files."""
        original, nodes = self._kept.proto, self._model.nodes
        # From version 4 on, an initializer need not be an input.
        proto = message.new("Model", ir_version=max(original.ir_version, 4), producer_name="opscope")
        proto.opset_import.extend(original.opset_import)
        graph = proto.graph
        graph.name = original.graph.name or "main"
        for value, type in piece.inputs.items():
            declare(graph.input.add(name=value.name).type, type)
        given = self._given_attributes(piece.callers)
        for index in piece.nodes:
            node = nodes[index]
            if node.kind == "weight":
                self._add_weight(graph, node)
            else:
                graph.node.append(self._kept.bodies[node.graph].node[node.ordinal])
                if piece.callers:
                    _resolve(graph.node[-1], given)
        for value, type in piece.outputs.items():
            declare(graph.output.add(name=value.name).type, type)
        proto.functions.extend(self._function(each) for each in self._functions_called(piece.nodes))
        bodies = [self._kept.bodies[self._called(caller)] for caller in piece.callers]
        for entry in (entry for body in bodies for entry in getattr(body, "opset_import", ())):
            if all(entry.domain != each.domain for each in proto.opset_import):
                proto.opset_import.append(entry)
        return proto

    def _add_weight(self, graph: Any, node: Node) -> None:
        body = self._kept.bodies[node.graph]
        if node.ordinal < len(body.initializer):
            graph.initializer.append(body.initializer[node.ordinal])
        else:
            graph.sparse_initializer.append(body.sparse_initializer[node.ordinal - len(body.initializer)])

    def _declare_inner_types(self, graph: Any, piece: Piece) -> None:
        """As the file does. A default that callers may replace stays an input."""
        inner = [value for index in piece.nodes for value in self._model.nodes[index].outputs]
        for value in inner:
            if value.data and value.data.feedable and value.name in self._declared_inputs:
                graph.input.append(self._declared_inputs[value.name])
            elif not value.data and value.type.dtype and value not in piece.outputs and not piece.callers:
                declare(graph.value_info.add(name=value.name).type, value.type)

    @cached_property
    def _declared_inputs(self) -> dict[str, Any]:
        return {info.name: info for info in self._kept.proto.graph.input}

    def _functions_called(self, nodes: Iterable[int]) -> list[int]:
        model, todo = self._model, list(nodes)
        graphs: set[int] = set()
        for index in todo:
            for call in model.nodes[index].calls:
                if call.graph not in graphs:
                    graphs.add(call.graph)
                    todo += model.graphs[call.graph].nodes
        return sorted(graph for graph in graphs if model.graphs[graph].is_function)

    def _function(self, graph: int) -> Any:
        function = message.new("Function")
        function.CopyFrom(self._kept.bodies[graph])
        written = function.SerializeToString()
        if not any(field.number == 6 for field in wire.fields(written)):  # it was read from text
            defaults = {attribute.name for attribute in function.attribute_proto}
            for name in (
                name.encode() for name in self._model.graphs[graph].defaults if name not in defaults
            ):
                function.MergeFromString(_ATTRIBUTE_NAMES + wire.encode_varint(len(name)) + name)
        return function

    def _called(self, caller: int) -> int:
        return self._model.nodes[caller].calls[-1].graph

    def _given_attributes(self, callers: Sequence[int]) -> dict[str, Any]:
        given: dict[str, Any] = {}
        for caller in reversed(callers):
            node, called = self._model.nodes[caller], self._called(caller)
            if self._model.graphs[called].is_function:
                call = message.new("Node")
                call.CopyFrom(self._kept.bodies[node.graph].node[node.ordinal])
                _resolve(call, given)
                given = {
                    each.name: each for each in (*self._kept.bodies[called].attribute_proto, *call.attribute)
                }
        return given

    def _write_apart(self, tensors: list[tuple[Any, message.Span]], target: Path) -> None:
        if target.exists() and any(
            target.samefile(self._files.path(location)) for location in {span.location for _, span in tensors}
        ):
            raise ReadError(f"its weights would be written over {quoted(target.name)}; choose another name")
        with target.open("wb") as file:
            for tensor, span in tensors:
                file.write(bytes(-file.tell() % _PAGE_BYTES))
                message.point(tensor, target.name, file.tell(), span.length)
                file.writelines(self._files.blocks(span.offset, span.length, span.location))


def _resolve(node: Any, given: Mapping[str, Any]) -> None:
    """Puts a call's attributes in the place of references to them."""
    for at in reversed(range(len(node.attribute))):
        attribute = node.attribute[at]
        if not (reference := attribute.ref_attr_name):
            for graph in (attribute.g, *attribute.graphs):
                for inner in graph.node:
                    _resolve(inner, given)
        elif reference in given:
            name = attribute.name
            attribute.CopyFrom(given[reference])
            attribute.name = name
        else:
            del node.attribute[at]


def declare(proto: Any, type: TensorType) -> None:
    """What is unknown is left out."""
    if match := _CONTAINER.fullmatch(type.container or ""):
        if match[1]:
            inner = getattr(proto, f"{match[1]}_type").elem_type
        else:
            proto.map_type.key_type, inner = CODES.get(match[3], 0), proto.map_type.value_type
        text = match[2] or match[4] or ""
        declare(inner, TensorType(text.partition("[")[0], None, text if "<" in text else None))
    elif type.dtype in CODES:
        proto.tensor_type.elem_type = CODES[type.dtype]
        if type.shape is not None:
            proto.tensor_type.shape.SetInParent()
            for size in type.shape:
                field = "dim_value" if isinstance(size, int) else "dim_param"
                proto.tensor_type.shape.dim.add(**({} if size is None else {field: size}))
