"""Reads any of the files, and says what its pickles would do in Python."""

from opscope.formats.pytorch import callables, checkpoint, containers
from opscope.ir import Model, ReadError
from opscope.parsing.source import Source


def read(source: Source) -> Model:
    container = containers.opened(source)
    is_script = isinstance(container, containers.Zip) and container.is_script
    with container.telling_harm():
        if is_script and isinstance(container, containers.Zip):
            from opscope.formats.pytorch.script import reader  # with it come the shape rules

            model = reader.read(container)
        else:
            model = checkpoint.read(container, container.root)
    found = list(callables.findings(container.machine.names, is_script))
    if not (model.nodes or is_script) and all(finding.severity != "error" for finding in found):
        raise ReadError(" ".join(["this PyTorch file holds no tensors.", *(each.message for each in found)]))
    model.findings[:0] = found
    model.metadata["Form"] = "TorchScript" if is_script else f"torch.save ({container.form.lower()})"
    return model
