"""The nodes that need no memory in a run."""

import numpy as np

from opscope.structure.dependence import Depends
from opscope.structure.flow import Flow
from opscope.structure.tree import Stored


def idle_nodes(flow: Flow, stored: Stored) -> bytearray:
    """1 for dead code, stored tensors, and what is worked out from weights alone, which is a weight too."""
    nodes = flow.model.nodes
    constant, needed, depends = (
        np.frombuffer(flags, np.uint8)
        for flags in (flow.constants.constant, stored.is_needed, stored.depends)
    )
    idle = bytearray((constant | (needed == 0)).tobytes())
    if foldable := np.flatnonzero((depends == Depends.STORED) & (constant == 0)).tolist():
        weights = set(stored.weights)
        for index in flow.constants.carriers + sorted(foldable, key=flow.rank.__getitem__):
            node = nodes[index]
            if node.kind == "input":  # a called graph's, which is handed a stored tensor
                weights.add(index)
            elif any(value and value.producer in weights for value in node.inputs):
                weights.add(index)
                idle[index] = 1
    return idle
