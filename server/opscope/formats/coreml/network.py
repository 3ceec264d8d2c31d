"""The layers of a neural network, with what Core ML does before and after them."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from opscope.formats.coreml import features, layer_weights, schema, settings
from opscope.formats.coreml.layer_weights import Described, Held
from opscope.formats.coreml.place import Place
from opscope.ir import Call, Json, Node, Value
from opscope.operators.coreml.layers import DOMAIN, MEANINGS
from opscope.parsing import unshown, values
from opscope.parsing.assembly import quoted

_CONSTANTS = ("loadConstant", "loadConstantND")
_FIRST_WITH_ANY_RANK = 4  # version of the specification


def add(place: Place, model: Any, network: Any) -> None:
    """The model's inputs are among the place's names, and afterwards its outputs are."""
    description, is_old = model.description, model.specificationVersion < _FIRST_WITH_ANY_RANK
    images = [feature.name for feature in description.input if feature.type.HasField("imageType")]
    for step in network.preprocessing:
        if kind := step.WhichOneof("kind"):
            name = step.featureName or next(iter(images), "")
            _add_step(place, kind, name, Value(name), settings.of(getattr(step, kind)))
    has_five = False
    for feature in description.input:
        mapping = network.imageInputShapeMapping if feature.name in images else network.arrayInputShapeMapping
        if is_old or not mapping:
            has_five = True
            _add_step(place, "toRank5", feature.name, Value(feature.name))
    reads = Counter([*_reads(network), *(feature.name for feature in description.output)])
    last = _Layers(reads).add(place, network)
    predicted: tuple[str, ...] = ()
    if model.HasField("neuralNetworkClassifier"):
        predicted = description.predictedFeatureName, description.predictedProbabilitiesName
        scores = next(
            filter(None, map(place.names.get, (network.labelProbabilityLayerName, predicted[1]))), last
        )
        labels = network.stringClassLabels.vector or network.int64ClassLabels.vector
        results = [
            Value(each.name, features.type_of(each)) for each in description.output if each.name in predicted
        ]
        attributes = {"classes": values.items(labels, values.plain)}
        place.add(
            Node("op", predicted[0], "classify", [scores], results, attributes, place.path, domain=DOMAIN)
        )
    for feature in description.output:
        if has_five and feature.name not in predicted and feature.name in place.names:
            _add_step(place, "fromRank5", feature.name, Value(feature.name, features.type_of(feature)))


def _add_step(
    place: Place, op: str, name: str, result: Value, attributes: dict[str, Json] | None = None
) -> None:
    place.add(
        Node(
            "op",
            f"{name}.{op}",
            op,
            [place.value(name)],
            [result],
            attributes or {},
            place.path,
            domain=DOMAIN,
        )
    )


class _Layers:
    def __init__(self, reads: Counter[str]) -> None:
        self._reads = reads

    def add(self, place: Place, network: Any) -> Value | None:
        """Returns the last result. A layer may write a name again, so each reads the latest."""
        layers = network.layers[:]
        place.assembly.expect_operators(len(layers))
        last = None
        for layer in layers:
            op = layer.WhichOneof("kind") or ""
            scopes = tuple(filter(None, layer.name.split("/")[:-1]))
            place.assembly.check_nesting(len(scopes))
            node = Node("op", layer.name, op, path=place.path + scopes, domain=DOMAIN)
            node.inputs = [place.value(name) for name in layer.input]
            node.outputs = [Value(name) for name in layer.output]
            weights = self._fill(place, node, getattr(layer, op)) if op else []
            newer = [] if op else schema.undeclared(layer)
            if newer:
                node.op = f"layer {newer[0][0]}"
                unshown.setting(node, "settings", values.checksum(repr(newer).encode()))
            if layer.isUpdatable:
                node.attributes["isUpdatable"] = True
            index = place.add(node)
            for weight in weights:
                if weight.misfit:
                    place.assembly.report(
                        "weight-size", "error", f"{quoted(weight.value.name)} {weight.misfit}.", index
                    )
            if newer:
                message = "This kind of layer is newer than those known here, so its weights are not read."
                place.assembly.report("unknown-weights", "info", message, index)
            elif not op:
                place.assembly.report_untyped(index)
            last = node.outputs[0] if node.outputs else last
        return last

    def _fill(self, place: Place, node: Node, own: Any) -> list[Described]:
        node.attributes = settings.of(own)
        if node.op in ("branch", "loop"):
            (self._branch if node.op == "branch" else self._loop)(place, node, own)
            return []
        source = place.assembly.source
        if node.op in _CONSTANTS and node.outputs:
            shape = [1, 1, *own.shape] if node.op == "loadConstant" else own.shape
            found = layer_weights.describe(node.outputs[0].name, Held("data", own.data, shape), source)
            if found:
                node.outputs[0] = found.value
                node.attributes |= found.attributes
            return [found] if found else []
        weights = []
        for number, held in enumerate(layer_weights.of(node.op, own)):
            if found := layer_weights.describe(f"{node.name}.{held.name}", held, source):
                weights.append(found)
                weight = Node("weight", found.value.name, "", [], [found.value], found.attributes, node.path)
                place.assembly.model.add(place.graph, weight)
                slot = min(MEANINGS[node.op].weight_slots, default=0) + number
                node.inputs += [None] * (slot - len(node.inputs))
                node.inputs.append(found.value)
        return weights

    def _kept(self, *bodies: Any) -> list[str]:
        """The names that these networks write, and something outside them reads."""
        inside = Counter(name for body in bodies for name in _reads(body))
        written = dict.fromkeys(name for body in bodies for name in _writes(body))
        return [name for name in written if self._reads[name] > inside[name]]

    def _branch(self, place: Place, node: Node, own: Any) -> None:
        kept = self._kept(own.ifBranch, own.elseBranch)
        for role, body in (("then_branch", own.ifBranch), ("else_branch", own.elseBranch)):
            node.calls += (Call(role, self._body(place.body(f"{node.name}.{role}"), body, [], kept), None),)
        node.outputs = [Value(name) for name in kept]

    def _loop(self, place: Place, node: Node, own: Any) -> None:
        """What the body writes and was there before goes from round to round."""
        carried = [name for name in dict.fromkeys(_writes(own.bodyNetwork)) if name in place.names]
        results = list(dict.fromkeys([*carried, *self._kept(own.bodyNetwork)]))
        node.inputs = [*(node.inputs[:1] or [None]), *map(place.value, carried)]
        if own.conditionVar:
            graph = self._body(
                place.body(f"{node.name}.cond"), own.conditionNetwork, carried, [own.conditionVar]
            )
            node.calls += (Call("cond", graph, 1, None),)
        node.calls += (
            Call("body", self._body(place.body(f"{node.name}.body"), own.bodyNetwork, carried, results), 1),
        )
        node.outputs = [Value(name) for name in results]
        if any(layer.WhichOneof("kind") in ("loopBreak", "loopContinue") for layer in _all(own.bodyNetwork)):
            node.attributes["leaves early"] = True

    def _body(self, place: Place, network: Any, inputs: list[str], outputs: list[str]) -> int:
        for name in inputs:
            place.add(Node("input", name, outputs=[Value(name)]))
        self.add(place, network)
        for name in outputs:
            place.add(Node("output", name, inputs=[place.names.get(name)]))
        return place.graph


def _all(network: Any) -> Iterator[Any]:
    """Its layers, with those of its branches and loops."""
    for layer in network.layers:
        yield layer
        kind = layer.WhichOneof("kind")
        if kind == "branch":
            yield from (*_all(layer.branch.ifBranch), *_all(layer.branch.elseBranch))
        elif kind == "loop":
            yield from (*_all(layer.loop.conditionNetwork), *_all(layer.loop.bodyNetwork))


def _reads(network: Any) -> Iterator[str]:
    for layer in _all(network):
        yield from layer.input
        if layer.HasField("loop"):
            yield layer.loop.conditionVar


def _writes(network: Any) -> Iterator[str]:
    return (name for layer in _all(network) for name in layer.output)
