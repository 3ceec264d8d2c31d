import json

from tests.formats import json_samples as js
from tests.formats import tfjs_samples as tfjs
from tests.formats.keras_samples import h5
from tests.formats.nets import WIDTH, by_name


def keras(net):
    """A layer owns its weights, so they are no operands here."""
    ops, names = by_name(net)
    weights = set(net.weights)
    layers = [js.given(name, WIDTH) for name in net.inputs]
    for name, inputs in ops:
        operands = [js.result(source, WIDTH) for source in inputs if source not in weights]
        kind, given = ("Add", operands) if len(operands) > 1 else ("Dense", operands[0])
        layers.append(js.layer(kind, name, js.call(given), units=WIDTH))
    body = [js.given("a", WIDTH), js.layer("ReLU", "b", js.call(js.result("a", WIDTH)))]
    called = js.call(js.result(net.inputs[0], WIDTH))
    layers += [js.functional(name, body, ["b", 0, 0], called) for name in net.functions]
    return js.functional("net", layers, [[names[name], 0, 0] for name in net.outputs])


FORMS = {
    "Keras": lambda net: js.keras(keras(net)),
    "Keras HDF5": lambda net: h5(keras(net), {}),
    "Keras JSON": lambda net: json.dumps(keras(net)),
    "TensorFlow.js layers": lambda net: tfjs.folder({"model_config": keras(net)}),
}
