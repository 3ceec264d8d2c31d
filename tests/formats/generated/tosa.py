from tests.formats import tosa_samples
from tests.formats.nets import VALUES, WIDTH


def tosa(net):
    fb = tosa_samples
    add, loop = fb.Enum("ADD", 15), fb.Enum("WHILE_LOOP", 71)
    ops = [fb.operator(fb.Enum("CONST", 67), [], [name], 67) for name in net.weights]
    ops += [fb.operator(add, inputs, [output], 15, f'loc("{name}")') for name, inputs, output in net.ops]
    ops += [fb.operator(loop, net.inputs[:1], [f], 71, cond_graph=f, body_graph=f) for f in net.functions]
    tensors = [fb.tensor(name, [WIDTH], fb.FP32, VALUES) for name in net.weights]
    tensors += [fb.tensor(name, [WIDTH], fb.FP32) for name in net.inputs + [op.output for op in net.ops]]
    body = [fb.block("bb0", [fb.operator(add, ["a", "a"], ["b"], 15)], [], ["a"], ["b"])]
    main = [fb.block("main", ops, tensors, net.inputs, net.outputs)]
    return fb.document((1, 0, 0, False), main=main, **dict.fromkeys(net.functions, body))


FORMS = {
    "TOSA": lambda net: tosa_samples.binary(tosa(net)),
    "TOSA JSON": lambda net: tosa_samples.text(tosa(net)),
}
