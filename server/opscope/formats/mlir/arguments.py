"""Tells which of the main function's arguments are weights. docs/reference/formats/mlir.md has the rules."""

import re
from math import prod

from opscope.formats.mlir.origins import Trace, layer_of
from opscope.ir import Model, Node, Weight
from opscope.parsing.assembly import Assembly

# The Python argument that a leaf belongs to. `args` and `kwargs` only hold others.
_GROUP = re.compile(r"((?:(?:kw)?args\.)?\w+)\.(?<!args\.)")
_WEIGHTS = re.compile(r"(?:params|parameters|weights|variables)(?:\.|$)")
_NO_WEIGHTS = re.compile(r"(?:^|\.)(?:opt_state|optimizer|\w*cache\w*|rngs?)(?:\.|$)")
_NUMBERED = re.compile(r"(?:args?|kwargs)[._\d]*")


def find_weights(assembly: Assembly) -> None:
    model = assembly.model
    members = model.graphs[model.main].nodes
    arguments = [index for index in members if model.nodes[index].kind == "input"]
    if len(arguments) < 2 or any(call.graph == model.main for node in model.nodes for call in node.calls):
        return
    weights = _weights(model, arguments)
    if not weights:
        return
    for index in weights:
        node = model.nodes[index]
        node.kind, node.outputs[0].data = "weight", Weight()
    counts = model.graphs[model.main].counts
    counts["input"] = counts["weight"] = 0
    for node in map(model.nodes.__getitem__, arguments):
        node.ordinal = counts[node.kind]
        counts[node.kind] += 1
    message = (
        f"Going by names and by use, weights are {len(weights):,} of the {len(arguments):,} arguments. "
        "The file does not hold their values."
    )
    assembly.report("weights-as-arguments", "info", message, min(weights))


def _weights(model: Model, arguments: list[int]) -> set[int]:
    nodes = model.nodes
    candidates = [at for at in arguments if not _NO_WEIGHTS.search(nodes[at].name)]
    named = {at for at in candidates if _WEIGHTS.match(nodes[at].name)}
    if not any(map(layer_of, {node.op for node in nodes})):
        return named
    trace = Trace(model)
    kernels, data = _kernels_and_data(trace, nodes)
    kernels.intersection_update(candidates)
    groups = {_group(nodes[at]) for at in kernels} - {""}
    if groups or named:
        return named | kernels | {at for at in candidates if _group(nodes[at]) in groups and at not in data}
    return _around(kernels, data, nodes, candidates) if kernels else set()


def _group(node: Node) -> str:
    found = None if _NUMBERED.fullmatch(node.name) and node.name.count(".") < 2 else _GROUP.match(node.name)
    return found[1] if found else ""


def _kernels_and_data(trace: Trace, nodes: list[Node]) -> tuple[set[int], set[int]]:
    """A first layer multiplies two arguments. Its kernel is on the side where later layers have theirs."""
    kernels, streams = set(trace.kernels), set(trace.streams)
    usual = int(trace.sides[1] >= trace.sides[0])
    # With nothing else to go by, a product of two arguments may be just that.
    for pair in trace.pairs if kernels or trace.added else ():
        side = usual if pair.vector is None else 1 - pair.vector
        kernels |= pair.sides[side]
        streams.add(pair.sides[1 - side])

    def likeness(at: int) -> tuple[bool, bool, int, int]:
        """Beside the data, a stream may hold a table, a norm's scale or positions."""
        type = nodes[at].outputs[0].type
        sizes = [size if isinstance(size, int) else 2**31 for size in type.shape or ()]
        return bool(sizes), not _is_float(nodes[at]), len(sizes), prod(sizes)

    data = {max(rest, key=lambda at: (likeness(at), at)) for each in streams if (rest := each - kernels)}
    return {at for at in kernels if nodes[at].outputs[0].type.shape}, data


def _around(kernels: set[int], data: set[int], nodes: list[Node], arguments: list[int]) -> set[int]:
    """JAX lists the leaves of one argument together, so other weights lie among and beside the kernels."""
    widths = {size for at in kernels for size in nodes[at].outputs[0].type.shape or ()}

    def may_be_weight(at: int) -> bool:
        shape = nodes[at].outputs[0].type.shape
        is_sized = shape is not None and all(isinstance(size, int) for size in shape)
        return at not in data and is_sized and _is_float(nodes[at])

    def adjoins(at: int) -> bool:
        shape = nodes[at].outputs[0].type.shape or ()
        return may_be_weight(at) and 0 < len(shape) <= 3 and shape[-1] in widths

    first, last = arguments.index(min(kernels)), arguments.index(max(kernels))
    while first and adjoins(arguments[first - 1]):
        first -= 1
    while last + 1 < len(arguments) and adjoins(arguments[last + 1]):
        last += 1
    return kernels | set(filter(may_be_weight, arguments[first : last + 1]))


def _is_float(node: Node) -> bool:
    return "float" in (node.outputs[0].type.dtype or "")
