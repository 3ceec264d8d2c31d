"""Activations that are spelled out: a tensor times a gate that is made from it alone."""

from opscope.structure.recognition.match import Match
from opscope.structure.recognition.wiring import Wiring

TITLES = {
    "gelu": "GELU",
    "silu": "SiLU",
    "relu": "ReLU",
    "mish": "Mish",
    "hard-swish": "hard swish",
    "snake": "Snake",
    "softmax": "softmax",
}
_POINTWISE = frozenset({"add", "subtract", "multiply", "divide", "negate", "power", "square", "softplus"})
_MOST_NODES = 10
_QUICK_GELU = 1.702


def gated(wiring: Wiring, gate: int) -> Match | None:
    """From the sigmoid, tanh, erf or clip."""
    below, product = [gate], wiring.reader(gate)
    while (
        product >= 0 and len(below) < 4 and wiring.op(product) in _POINTWISE and wiring.source(product) >= 0
    ):
        below.append(product)
        product = wiring.reader(product)
    if product < 0 or wiring.op(product) != "multiply" or len(streams := wiring.streams[product]) != 2:
        return None
    other = [streams[streams[0] == below[-1]]]
    for _ in range(2):
        if above := _made_from(wiring, gate, other[-1]):
            break
        if not wiring.scales(other[-1]) or wiring.source(other[-1]) < 0:
            return None
        other.append(wiring.source(other[-1]))
    else:
        return None
    entry = other.pop()
    members, exit = {*above, *below, *other, product}, product
    if any(map(wiring.has_tensor_operand, below[1:])) or not (kind := _kind(wiring, gate, above, below)):
        return None
    is_halved = other or any(map(wiring.scales, below)) or wiring.op(gate) in ("sigmoid", "hard_sigmoid")
    if not is_halved and kind != "mish" and (last := wiring.reader(product)) >= 0 and wiring.scales(last):
        members.add(exit := last)
    return _activation(wiring, kind, members, gate, entry, exit)


def _made_from(wiring: Wiring, gate: int, entry: int) -> list[int]:
    """The gate and the arithmetic before it, if all that reads only `entry` and single numbers."""
    found = [gate]
    for node in found:
        if len(found) > _MOST_NODES or not wiring.streams[node]:
            return []
        for source in wiring.streams[node]:
            if source != entry and source not in found:
                if wiring.op(source) not in _POINTWISE:
                    return []
                found.append(source)
    is_plain = not any(wiring.has_tensor_operand(node) for node in found if wiring.source(node) >= 0)
    return found if is_plain else []


def _kind(wiring: Wiring, gate: int, above: list[int], below: list[int]) -> str:
    before = [wiring.op(node) for node in above[1:]]
    after = [wiring.op(node) for node in below[1:]]
    match wiring.op(gate):
        case "erf" if "add" in after or "negate" in before or (wiring.scalar(above[-1]) or 0) < 0:
            return "gelu"
        case "tanh" if before == ["softplus"] and not after:
            return "mish"
        case "tanh" if "add" in before and "add" in after:
            return "gelu"
        case "sigmoid" if not after:
            factor = wiring.scalar(above[1]) if before == ["multiply"] else None if before else 1
            return "silu" if factor == 1 else "gelu" if factor and abs(factor - _QUICK_GELU) < 0.01 else ""
        case "hard_sigmoid" if not before and not after:
            return "hard-swish"
        case "clip" | "relu" if before == ["add"] and wiring.scalar(above[1]) == 3:
            return "hard-swish"
    return ""


def snake(wiring: Wiring, sine: int) -> Match | None:
    """`x + sin²(αx) / α`."""
    members, node = [wiring.source(sine), sine], sine
    for operations in (("power", "square", "multiply"), ("multiply", "divide"), ("add",)):
        if (node := wiring.reader(node)) < 0 or wiring.op(node) not in operations:
            return None
        members.append(node)
    if members[0] < 0 or wiring.op(members[0]) != "multiply":
        return None
    entry = wiring.source(members[0])
    is_snake = entry in wiring.streams[node] and min(map(wiring.source, members[2:4])) >= 0
    return _activation(wiring, "snake", set(members), sine, entry, node) if is_snake else None


def softmax(wiring: Wiring, exp: int) -> Match | None:
    """`exp(x - max(x))` over its sum."""
    readers = wiring.readers[exp]
    sums = [reader for reader in readers if wiring.op(reader) == "sum"]
    if len(readers) != 2 or len(sums) != 1 or (entry := wiring.source(exp)) < 0:
        return None
    exit = readers[readers[0] == sums[0]]
    divisors = [source for source in wiring.streams[exit] if source != exp]
    chain = wiring.above(divisors[0], ("reshape", "broadcast", "reciprocal")) if len(divisors) == 1 else [-1]
    inverts = "reciprocal" in map(wiring.op, chain)
    if chain[-1] != sums[0] or wiring.op(exit) != ("multiply" if inverts else "divide"):
        return None
    members = {exp, exit, *chain}
    if wiring.op(entry) == "subtract" and len(streams := wiring.streams[entry]) == 2:
        largest = wiring.above(streams[1], ("reshape", "broadcast", "clip"))
        if wiring.op(largest[-1]) == "max" and wiring.source(largest[-1]) == streams[0]:
            members.update([entry, *largest])
            entry = streams[0]
    return _activation(wiring, "softmax", members, exp, entry, exit)


def _activation(
    wiring: Wiring, kind: str, members: set[int], anchor: int, entry: int, exit: int
) -> Match | None:
    if not wiring.close(members, exit):
        return None
    wiring.add_helpers(members)
    return Match(TITLES[kind], members, "activation", {"kind": kind}, [], [anchor], entry, exit)
