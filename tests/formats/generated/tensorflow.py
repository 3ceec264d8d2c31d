from tests.formats import tfjs_samples as tfjs
from tests.formats.generated.mindspore import scalars
from tests.formats.nets import VALUES, WIDTH, by_name
from tests.formats.tensorflow import samples as tf
from tests.support.protobuf import event_file, nested


def graph_def(net):
    nodes = [tf.op(name, "Placeholder", dtype=tf.FLOAT, shape=tf.shape(WIDTH)) for name in net.inputs]
    nodes += [tf.const(name, "DT_FLOAT", [WIDTH], tf.content(VALUES)) for name in net.weights]
    nodes += [tf.op(name, "AddN", " ".join(inputs), T=tf.FLOAT) for name, inputs in by_name(net)[0]]
    nodes += [tf.call(f"call_{name}", name, net.inputs[0]) for name in net.functions]
    body = tf.inner("neg", "Neg", "a", T=tf.FLOAT)
    return "".join(nodes) + tf.library(*(tf.function(name, "a", body, b="neg:y:0") for name in net.functions))


def saved_model(net):
    names = by_name(net)[1]
    inputs = {name: f"{name}:0" for name in net.inputs}
    outputs = {name: f"{names[name]}:0" for name in net.outputs}
    return tf.saved_model(tf.meta_graph(graph_def(net), tf.signature("serving_default", inputs, outputs)))


def graph_model(net):
    nodes = [tfjs.placeholder(name, WIDTH) for name in net.inputs]
    nodes += [tfjs.const(name, WIDTH) for name in net.weights]
    nodes += [tfjs.node(name, "AddN", *inputs) for name, inputs in by_name(net)[0]]
    entries = [tfjs.entry(name, WIDTH) for name in net.weights]
    return tfjs.folder({"node": nodes}, entries, VALUES * len(entries))


def pasted(text):
    return "Our model\n\n" + "".join(f"{n}  {line}\n" for n, line in enumerate(text.splitlines(), 1))


FORMS = {
    "GraphDef": lambda net: tf.binary(graph_def(net)),
    "GraphDef text": graph_def,
    "GraphDef text, pasted": lambda net: pasted(graph_def(net)),
    "SavedModel": lambda net: tf.binary(saved_model(net), "SavedModel"),
    "TensorFlow.js graph": graph_model,
    "TensorFlow events": lambda net: event_file(*scalars(net), nested(tf.binary(graph_def(net)), 4)),
}
