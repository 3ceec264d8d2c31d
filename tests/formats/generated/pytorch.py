from tests.formats import pytorch_samples as samples
from tests.formats.nets import WIDTH


def state(net):
    """A checkpoint has no graph, so each operator is a layer with a weight."""
    return {f"{op.name.replace('/', '.')}.{op.output}": samples.ones(WIDTH) for op in net.ops}


def script(net):
    """Its compiler leaves no operand dangling, and no operator out of order."""
    weights = {name: samples.ones(WIDTH) for name in net.weights}
    known = {name: name for name in net.inputs} | {name: f"self.{name}" for name in net.weights}
    lines = ["class Net(Module):", f"  def forward(self, {', '.join(net.inputs)}):"]
    for op in net.ops:
        operands = ", ".join(known.get(name, net.inputs[0]) for name in op.inputs)
        lines.append(f"    {op.output} = torch.stack([{operands}])")
        known[op.output] = op.output
    lines.append(f"    return ({', '.join(net.outputs)},)")
    return samples.script("\n".join(lines), samples.instance("__torch__ Net", weights))


FORMS = {
    "TorchScript": script,
    "PyTorch checkpoint": lambda net: samples.zipped(state(net)),
    "PyTorch legacy checkpoint": lambda net: samples.legacy(state(net)),
    "PyTorch tar checkpoint": lambda net: samples.tarred(state(net)),
}
