"""Patch embedding: a convolution of the picture whose steps are as long as its kernel."""

from opscope.structure.recognition.match import Match
from opscope.structure.recognition.sizes import known
from opscope.structure.recognition.wiring import Wiring

_PREPARING = ("reshape", "transpose", "add", "subtract", "multiply", "divide", None)


def embedding(wiring: Wiring, convolution: int) -> Match | None:
    source = wiring.source(convolution)
    strides = wiring.setting(convolution, "strides")
    lengths = [size for size in (strides if isinstance(strides, list) else [strides]) if type(size) is int]
    if source < 0 or (patch := max(lengths, default=0)) < 2:
        return None
    chain = wiring.above(source, _PREPARING, 6)
    if not wiring.is_input(chain[-1]) or any(map(wiring.is_layer, chain)):
        return None
    shapes = [known(wiring.stored_shape(value)) for value in wiring.constants(convolution)]
    sizes = next((shape for shape in shapes if len(shape) == 4), [])
    # Where the kernel lies in a weight, and where its outputs do.
    width = next(
        (sizes[at] for first, at in ((2, 0), (1, 0), (0, 3)) if sizes[first : first + 2] == [patch] * 2), 0
    )
    if not width:
        return None
    members, exit = {convolution}, convolution
    if (bias := wiring.reader(exit)) >= 0 and wiring.op(bias) == "add" and wiring.source(bias) >= 0:
        members.add(exit := bias)
    exit = wiring.add_followers(members, exit, ("reshape", "transpose"))
    becomes_tokens = any(wiring.op(node) in ("reshape", "transpose") for node in members)
    if not (becomes_tokens or patch > 3) or not wiring.close(members, exit):
        return None
    return Match("patch embedding", members, "patch-embedding", {"patch": patch, "width": width})
