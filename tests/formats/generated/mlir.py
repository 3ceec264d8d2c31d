from tests.formats.mlir_samples import Bytecode, function
from tests.formats.nets import WIDTH

VECTOR = f"tensor<{WIDTH}xf32>"


def text(net):
    def listed(names):
        return ", ".join(f"%{name}" for name in names)

    lines = [f"%{name} = stablehlo.constant dense<[0.5, 1.0, 1.5, 2.0]> : {VECTOR}" for name in net.weights]
    lines += [
        f"%{op.output} = stablehlo.add {listed(op.inputs)} : {VECTOR} loc(#loc{at})"
        for at, op in enumerate(net.ops)
    ]
    lines += [f"%{name} = call @{name}(%{net.inputs[0]}) : ({VECTOR}) -> {VECTOR}" for name in net.functions]
    lines.append(f"return {listed(net.outputs)} : {', '.join([VECTOR] * len(net.outputs))}")
    body = f"%b = stablehlo.add %a, %a : {VECTOR}\nreturn %b : {VECTOR}"
    functions = [function("\n".join(lines), ", ".join(f"%{name}: {VECTOR}" for name in net.inputs))]
    functions += [function(body, f"%a: {VECTOR}", name) for name in net.functions]
    locations = [f'#loc{at} = loc("{op.name}")\n' for at, op in enumerate(net.ops)]
    return f"module {{\n{''.join(functions)}}}\n{''.join(locations)}"


def bytecode(net):
    code, shape = Bytecode(), [WIDTH]
    numbers = {
        name: at for at, name in enumerate([*net.inputs, *net.weights, *(op.output for op in net.ops)])
    }

    def operands(names):
        return [numbers.get(name, 2**20) for name in names]

    ops = [code.operation("constant_v1", [], shape, [code.floats(shape, range(WIDTH))]) for _ in net.weights]
    ops += [code.operation("add_v1", operands(op.inputs), shape, location=op.name) for op in net.ops]
    ops += [code.operation("call_v1", [0], shape, [code.string(name)]) for name in net.functions]
    ops.append(code.operation("return_v1", operands(net.outputs)))
    body = [code.operation("add_v1", [0, 0], shape), code.operation("return_v1", [1])]
    functions = [code.function(name, [shape], body) for name in net.functions]
    return code.file([code.function("main", [shape] * len(net.inputs), ops), *functions])


FORMS = {"MLIR": text, "MLIR bytecode": bytecode}
