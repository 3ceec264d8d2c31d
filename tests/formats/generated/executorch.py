from collections import defaultdict

from tests.formats.executorch_samples import Program, ints
from tests.formats.nets import WIDTH


def executorch(net):
    made = Program()
    slots = defaultdict(lambda: made.tensor(WIDTH))
    slots.update((name, made.constant([0] * WIDTH)) for name in net.weights)
    for op in net.ops:
        operands = made.value(10, {0: ints(*(slots[name] for name in op.inputs))})
        made.kernel("add", operands, to=slots[op.output])
    for name in net.functions:
        made.delegate("VendorBackend", name.encode(), slots[net.inputs[0]], slots[name])
    return made.bytes([slots[name] for name in net.inputs], [slots[name] for name in net.outputs])


FORMS = {"ExecuTorch": executorch}
