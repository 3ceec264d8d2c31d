"""Gives open sizes the names that `jax.export` records for them."""

import re

from opscope.ir import Dim, Model, TensorType

_SPECIFICATION = re.compile(r"\.shape = \(((?:[^()]|\([^()]*+\))*+)\)")
_FORMULA = re.compile(r"[\w*+ -]{1,80}")


def name(model: Model) -> None:
    """The message of a shape assertion lists the shape of each input that has an open size, in order."""
    nodes = [model.nodes[index] for index in model.graphs[model.main].nodes]
    inputs = [node.outputs[0] for node in nodes if node.kind == "input"]
    inputs = [value for value in inputs if None in (value.type.shape or ())]
    messages = (node.attributes.get("error_message") for node in nodes if inputs)
    listed = _SPECIFICATION.findall(str(next(filter(None, messages), "")).partition("Obtained")[0])
    for value, written in zip(inputs, listed, strict=True) if len(listed) == len(inputs) else ():
        names, shape = [size.strip() for size in written.rstrip(",").split(",")], value.type.shape or ()
        if len(names) == len(shape) and all(map(_FORMULA.fullmatch, names)):
            named: list[Dim] = [
                name if size is None else size for size, name in zip(shape, names, strict=True)
            ]
            value.type = TensorType(value.type.dtype, tuple(named))
