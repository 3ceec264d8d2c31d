from tests.formats import pytorch_samples as samples
from tests.formats.nets import WIDTH


def state(net):
    """A checkpoint has no graph, so each operator is a layer with a weight."""
    return {f"{op.name.replace('/', '.')}.{op.output}": samples.ones(WIDTH) for op in net.ops}


FORMS = {
    "PyTorch checkpoint": lambda net: samples.zipped(state(net)),
    "PyTorch legacy checkpoint": lambda net: samples.legacy(state(net)),
    "PyTorch tar checkpoint": lambda net: samples.tarred(state(net)),
}
