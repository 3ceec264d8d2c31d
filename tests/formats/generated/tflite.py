from tests.formats import tflite_samples
from tests.formats.nets import VALUES, WIDTH, by_name


def tflite(net):
    fb = tflite_samples
    named = {name: name for name in [*net.inputs, *net.weights, *net.functions]} | by_name(net)[1]
    index = {tensor: number for number, tensor in enumerate(named)}
    buffers = {name: number for number, name in enumerate(net.weights, 1)}
    tensors = [fb.tensor(name, WIDTH, buffer=buffers.get(tensor, 0)) for tensor, name in named.items()]
    ops = [
        fb.operator(0, [index.get(name, 10**9) for name in op.inputs], [index[op.output]]) for op in net.ops
    ]
    inner = []
    for number, name in enumerate(net.functions, 1):
        ops.append(fb.operator(1, [0], [index[name]], (93, {0: number, 1: number})))
        inner.append(
            fb.subgraph([fb.tensor("a"), fb.tensor("b")], [0], [1], [fb.operator(0, [0], [1])], name)
        )
    main = fb.subgraph(tensors, map(index.get, net.inputs), map(index.get, net.outputs), ops)
    return fb.model([fb.code(fb.ADD), fb.code(fb.WHILE)], [main, *inner], [{0: VALUES} for _ in buffers])


FORMS = {
    "TFLite": tflite,
}
