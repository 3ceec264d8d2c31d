"""Builds the model from the layers and edges."""

import re
from contextlib import ExitStack
from xml.etree.ElementTree import Element

from opscope.formats.openvino import bodies, document, fields, legacy, states
from opscope.formats.openvino.constants import Constants
from opscope.formats.openvino.document import children
from opscope.ir import Call, Json, Model, Node, ReadError, TensorType, Value
from opscope.parsing import unshown, values
from opscope.parsing.assembly import Assembly, quoted
from opscope.parsing.source import Source

_Port = tuple[str | None, str | None]  # the ids of a layer and of one of its ports
_Added = tuple[Element, int, list[Element]]  # a layer, its node, and its input ports

_TYPED = ("Const", "Parameter")  # their `data` is their type
_REMARKS = ("fused_names", "decompression")  # of a layer's runtime notes, those that change nothing
_LAYER = re.compile("Convolution|MatMul|MVN")
_COMMA = re.compile(r"(?<!\\),")


def read(source: Source) -> Model:
    net = document.parse(source)
    if net.find("layers") is None:
        raise ReadError("the OpenVINO XML has no `layers` in its `net`")
    with ExitStack() as files:
        return _Builder(net, source, files).build()


class _Builder:
    def __init__(self, net: Element, source: Source, files: ExitStack) -> None:
        self.net = net
        self.assembly = Assembly("openvino", source)
        self.model = self.assembly.model
        self.is_legacy = (fields.number(net.get("version")) or legacy.FIRST_CURRENT) < legacy.FIRST_CURRENT
        holders = [element for element in net.iter(None if self.is_legacy else "data") if element.get("size")]
        self.constants = Constants(self.assembly, holders, files)
        self.variables: dict[Node, str] = {}
        # A large model repeats a few of each, so they are worked out once.
        self.types: dict[tuple[str | None, ...], TensorType] = {}
        self.settings: dict[tuple[str, str], Json] = {}
        self.paths: dict[str, tuple[str, ...]] = {}

    def build(self) -> Model:
        self.model.metadata = document.metadata(self.net)
        self.add_graph(self.net, "main", None, 0)
        states.name_past_length(self.model, self.variables)
        self.constants.report()
        return self.assembly.finish()

    def add_graph(self, holder: Element, name: str, border: bodies.Border | None, depth: int) -> int:
        self.assembly.check_nesting(depth)
        model, listed = self.model, children(holder, "layers")
        self.assembly.expect_operators(len(listed))
        graph = model.add_graph(name)
        layers = {layer.get("id", ""): layer for layer in listed}
        if len(layers) < len(listed):
            twin = next(layer for layer in listed if layers[layer.get("id", "")] is not layer)
            raise ReadError(f"more than one layer has the id {quoted(twin.get('id', ''))}")
        made: dict[_Port, Value] = {}
        ends: list[_Added] = []
        if border and not self.is_legacy:
            ends = self.add_border(graph, layers, border, made)
        added = [self.add_layer(graph, id, layer, made) for id, layer in layers.items()]
        sources = self.edges(holder, made)
        for layer, index, ports in [*added, *ends]:
            self.wire(layer, index, ports, sources)
        if border is None or self.is_legacy:
            self.add_outputs(graph, added, set(sources.values()))
        for layer, index, _ in added:
            if model.nodes[index].op in ("Add", "Multiply"):
                self.share_scope(model.nodes[index])
            elif model.nodes[index].op not in _TYPED:
                self.add_bodies(layer, model.nodes[index], depth)
        return graph

    def add_border(
        self, graph: int, layers: dict[str, Element], border: bodies.Border, made: dict[_Port, Value]
    ) -> list[_Added]:
        """Take a body's parameters and results out of `layers`, and add them as inputs and outputs."""
        parameters, results = (
            {id: layer for id, layer in layers.items() if layer.get("type") == type}
            for type in ("Parameter", "Result")
        )
        for id in dict.fromkeys([*border.inputs, *parameters]):
            layer = parameters.get(id, Element("layer"))
            name, ports = layer.get("name", ""), children(layer, "output")
            if (value := border.captured.get(id)) is None:
                value = Value(name, self.stated_type(layer.find("data"), ports))
                self.model.add(graph, Node("input", name, outputs=[value]))
            made |= {(id, port.get("id")): value for port in ports}
        ends = []
        mapped = set(border.outputs)
        for id in [*border.outputs, *(id for id in results if id not in mapped)]:
            layer = results.get(id, Element("layer"))
            index = self.model.add(graph, Node("output", layer.get("name", "")))
            ends.append((layer, index, children(layer, "input")[:1] or [Element("port")]))
        for id in (*parameters, *results):
            del layers[id]
        return ends

    def add_layer(self, graph: int, id: str, layer: Element, made: dict[_Port, Value]) -> _Added:
        name, op, version = layer.get("name", ""), layer.get("type", ""), layer.get("version", "")
        data, ports = layer.find("data"), children(layer, "output")
        precision = layer.get("precision") or self.net.get("precision")
        node = Node("op", name, op)
        for port in ports:
            names = port.get("names")
            label = _COMMA.split(names)[0].replace("\\,", ",") if names else name
            label += f":{len(node.outputs)}" if not names and len(ports) > 1 else ""
            made[id, port.get("id")] = value = Value(label, self.port_type(port, precision))
            node.outputs.append(value)
        if version and not version.startswith("opset"):
            node.domain = version
        if op in _TYPED and ports:
            value = node.outputs[0]
            value.type = self.stated_type(data, ports, precision)
            if op == "Const":
                holder = next(iter(legacy.blobs(layer)), data) if self.is_legacy else data
                value.data = self.constants.weight(name, value.type, holder)
            elif data is not None and ".." in data.get("shape", "").replace("...", ""):
                node.attributes["bounds"] = values.text(data.get("shape", ""))
        else:
            self.describe(node, layer, data)
        if not op:
            self.assembly.report_untyped(len(self.model.nodes))
        if self.is_legacy and op != "Const":
            self.add_blobs(graph, node, layer, precision)
        return layer, self.model.add(graph, node), children(layer, "input")

    def describe(self, node: Node, layer: Element, data: Element | None) -> None:
        if data is None and self.is_legacy:
            data = next((each for each in layer if each.tag.endswith("data")), None)
        for item in () if data is None else data.items():
            if item not in self.settings:
                self.settings[item] = fields.attribute(*item)
            node.attributes[item[0]] = self.settings[item]
        if not node.domain and (version := layer.get("version")) and node.op != "Result":
            node.attributes["version"] = version
        # These are compared, but are no attributes: layers that differ only in them are still a repeat.
        notes = {}
        if "variable_id" in node.attributes:
            notes["variable_id"] = self.variables[node] = str(node.attributes.pop("variable_id"))
        for note in children(layer, "rt_info"):
            if (label := note.get("name", note.tag)) not in _REMARKS:
                stated = (f"{key}={text}" for key, text in note.items() if key not in ("name", "version"))
                notes[label] = " ".join(stated) or "set"
        for label, text in notes.items():
            unshown.setting(node, label, text)
        node.metadata = {label: values.text(text) for label, text in notes.items()} or None
        if "/" in node.name and node.op != "Result":
            scope = fields.scope(node.name)
            if scope not in self.paths:
                self.paths[scope] = fields.path(scope)
                self.assembly.check_nesting(len(self.paths[scope]))
            node.path = self.paths[scope]

    def add_blobs(self, graph: int, node: Node, layer: Element, precision: str | None) -> None:
        for blob in legacy.blobs(layer):
            name = f"{node.name}/{blob.tag}"
            type = legacy.blob_type(blob, node.op, node.attributes, fields.dtype(precision))
            value = Value(name, type, self.constants.weight(name, type, blob))
            self.model.add(graph, Node("weight", name, outputs=[value]))
            node.inputs.append(value)

    def port_type(self, port: Element, precision: str | None = None) -> TensorType:
        key = (port.get("precision", precision), *[dim.text for dim in port.findall("dim")])
        if (type := self.types.get(key)) is None:
            type = self.types[key] = TensorType(fields.dtype(key[0]), tuple(map(fields.number, key[1:])))
        return type

    def stated_type(
        self, data: Element | None, ports: list[Element], precision: str | None = None
    ) -> TensorType:
        type = self.port_type(ports[0], precision) if ports else TensorType()
        if data is None or (shape := data.get("shape")) is None:
            return type
        return TensorType(fields.dtype(data.get("element_type")) or type.dtype, fields.shape(shape))

    def edges(self, holder: Element, made: dict[_Port, Value]) -> dict[_Port, Value]:
        """The tensor that arrives at each port."""
        sources: dict[_Port, Value] = {}
        for edge in children(holder, "edges"):
            if value := made.get((edge.get("from-layer"), edge.get("from-port"))):
                target = edge.get("to-layer"), edge.get("to-port")
                if sources.setdefault(target, value) is not value:
                    layer, port = (quoted(id or "") for id in target)
                    raise ReadError(f"two edges lead to the port {port} of the layer with the id {layer}")
        return sources

    def wire(self, layer: Element, index: int, ports: list[Element], sources: dict[_Port, Value]) -> None:
        node, id = self.model.nodes[index], layer.get("id")
        operands: list[Value | None] = []
        for port in ports:
            if (value := sources.get((id, port.get("id")))) is None:
                value = Value(f"{node.name}, port {port.get('id', '0')}", self.port_type(port))
                if self.is_legacy and node.graph:  # such a body has no parameters
                    self.model.add(node.graph, Node("input", value.name, outputs=[value]))
                else:
                    self.assembly.report_dangling(value.name, index)
            operands.append(value)
        node.inputs[:0] = operands
        for value in node.outputs if operands else ():
            if value.type.shape == () and not _settles_rank(node):
                value.type = TensorType(value.type.dtype)

    def share_scope(self, last: Node) -> None:
        """When a layer is split or folded, only the last part, such as its bias, keeps the name."""
        first = last.inputs[0] if last.path and last.inputs else None
        if first and first.producer >= 0:
            layer = self.model.nodes[first.producer]
            if not layer.path and "/" not in layer.name and _LAYER.search(layer.op):
                layer.path = last.path

    def add_outputs(self, graph: int, added: list[_Added], read: set[Value]) -> None:
        for layer, index, _ in added:
            node = self.model.nodes[index]
            if node.op == "Result" and node.inputs and (value := node.inputs[0]):
                name = _COMMA.split(layer.get("output_names", ""))[0] or value.name
                name = node.name if "::" in name else name  # a PyTorch model's results have no names
                node.outputs = [Value(name, value.type, producer=index)]
                self.model.add(graph, Node("output", name, inputs=[node.outputs[0]]))
            elif self.is_legacy and node.inputs:
                for value in node.outputs:
                    if value not in read:
                        self.model.add(graph, Node("output", value.name, inputs=[value]))

    def add_bodies(self, layer: Element, node: Node, depth: int) -> None:
        operands = node.inputs
        for section in bodies.SECTIONS:
            if (body := layer.find(section)) is None:
                continue
            if self.is_legacy:
                call = Call(section, self.add_graph(body, section, None, depth + 1), None, None)
                unshown.undecoded(node, "port_map")
            else:
                border = bodies.connect(node, layer, section, operands)
                call = Call(section, self.add_graph(body, section, border, depth + 1), border.first_operand)
            node.calls += (call,)


def _settles_rank(node: Node) -> bool:
    """A port without sizes is a scalar, or else of unknown rank."""
    shapes = [value.type.shape for value in node.inputs if value]
    if node.op in ("If", "Loop", "TensorIterator") or None in shapes:
        return False
    return node.op.startswith("Reduce") or not any(None in shape for shape in shapes if shape)
