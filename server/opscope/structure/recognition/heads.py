"""Counts attention's heads from its settings, or from how it splits the projections' results."""

from typing import NamedTuple

from opscope.structure.recognition.lanes import Lane
from opscope.structure.recognition.projections import Projection
from opscope.structure.recognition.sizes import known, makes_heads, reshaped_sizes, result_sizes, widths
from opscope.structure.recognition.wiring import Wiring
from opscope.structure.tree import Facts


class Split(NamedTuple):
    """Where one lane is cut into heads."""

    width: int  # of all its heads together; 0 if that is not known
    reshapes: list[int]  # the lane's own come first
    shared: set[int]  # those of them that other lanes pass too
    is_whole: bool  # nothing rearranges it, so it is one head


def figures(
    wiring: Wiring,
    lanes: dict[str, Lane],
    output: Projection | None,
    latent: bool,
    repeats: bool,
    stated: Facts,
    usual: int,
) -> Facts:
    """`stated` are a fused operator's own, which count repeated heads again, and `usual` is a last resort."""
    query, key = _splits(wiring, lanes, output, latent)
    (heads, size), (groups, _) = _count(wiring, query), _count(wiring, key)
    if "heads" in stated:
        heads = int(stated["heads"])
        size = query.width // heads
        groups = groups if repeats else int(stated["kv_heads"])
    elif not heads and query.reshapes:
        heads = usual
        groups = groups or (heads if query.width == key.width and not repeats else 0)
    found = {"heads": heads, "kv_heads": groups if groups and heads % groups == 0 else 0, "head_size": size}
    return {name: number for name, number in found.items() if number and heads}


def _splits(
    wiring: Wiring, lanes: dict[str, Lane], output: Projection | None, latent: bool
) -> tuple[Split, Split]:
    """Of the queries and of the keys."""
    layers = {name: {found.layer for found in lane.last} for name, lane in lanes.items()}
    sizes = {name: {widths(wiring, layer)[1] for layer in found} for name, found in layers.items()}
    query, key = (min(sizes[name]) if len(sizes[name]) == 1 else 0 for name in "QK")
    if layers["Q"] & layers["K"] & layers["V"]:
        merged = widths(wiring, output.layer)[0] if output else 0
        query, key = (merged, (key - merged) // 2) if 0 < merged < key else (0, 0)
    elif layers["Q"] & layers["K"]:
        query = key = 0
    elif layers["K"] & layers["V"] and not latent:
        key //= 2
    return _split(wiring, lanes, "Q", query, False), _split(wiring, lanes, "K", key, latent)


def _split(wiring: Wiring, lanes: dict[str, Lane], name: str, width: int, latent: bool) -> Split:
    lane = lanes[name]
    others = {node for other in lanes.values() if other is not lane for node in other.nodes}
    nodes = lane.nodes - lane.deeper
    if latent:  # the keys' own reshapes are those of the rotated part, which all heads share
        nodes, others = nodes & others, set()
    reshapes = [node for node in nodes if wiring.op(node) == "reshape" and node not in wiring.small]
    reshapes.sort(key=lambda node: (node in others, wiring.rank[node]))
    splitting = [found.layer for found in lane.last if makes_heads(wiring, found.layer)]
    reshapes = splitting + reshapes
    is_linear = all(wiring.meanings[found.layer].category == "linear" for found in lane.last)
    moves = (
        wiring.meanings[node].category == "layout" and wiring.op(node) != "transpose" for node in lane.nodes
    )
    is_whole = bool(width) and not splitting and not any(moves)
    return Split(width, reshapes if is_linear else [], others.intersection(reshapes), is_whole)


def _count(wiring: Wiring, split: Split) -> tuple[int, int]:
    """The heads and their size, each 0 if it is not known."""
    width = split.width
    if split.is_whole:
        return 1, width
    is_single = False
    for node in split.reshapes:
        sizes = reshaped_sizes(wiring, node)
        if len(sizes) < 3:
            continue
        heads, size = sizes[-2:]
        if node in split.shared:
            if len(sizes) == 4 and size:
                size = {True: size // 3, False: size, None: 0}[_parts_last_axis(wiring, node, size)]
            if len(sizes) > 3 and size and width and width % size == 0:
                return width // size, size
        elif not width:
            if len(sizes) == 4 and heads and size:
                return heads, size
        elif size == width:
            is_single = is_single or (len(sizes) > 3 and heads in (1, None))
        elif size and width % size == 0:
            return width // size, size
        elif not size and len(sizes) > 3 and heads and width % heads == 0:
            return heads, width // heads
    return (1, width) if is_single else (0, 0)


def _parts_last_axis(wiring: Wiring, reshape: int, size: int) -> bool | None:
    """Whether each head's query, key and value lie together, or all queries come before all keys."""
    readers = wiring.readers[reshape]
    if len(readers) == 1 and wiring.op(readers[0]) == "transpose":
        readers = wiring.readers[readers[0]]
    answers = set()
    for node in readers:
        last, axes = result_sizes(wiring, node)[-1:], wiring.setting(node, "axes")
        if wiring.op(node) not in ("split", "slice") or not (any(last) or axes is not None):
            return None
        answers.add(last != [size] if any(last) else axes in (-1, 3, [-1], [3]))
    return answers.pop() if len(answers) == 1 else None


def of_operand(wiring: Wiring, node: int, slot: int) -> int:
    """By the declared shape of an operand that is batch × heads × length × size."""
    inputs = wiring.nodes[node].inputs
    value = inputs[slot] if slot < len(inputs) else None
    sizes = known(value.type.shape) if value else []
    return (sizes[1] or 0) if len(sizes) == 4 else 0


def of_fused(wiring: Wiring, node: int) -> Facts:
    found: Facts = {}
    for name in ("heads", "kv_heads", "head_size", "window"):
        if number := wiring.count(node, name):
            found[name] = number
    if width := wiring.count(node, "outputs"):
        found["width"] = width
    if lookback := wiring.count(node, "lookback"):
        found["window"] = lookback + 1
    if "heads" in found:
        found.setdefault("kv_heads", found["heads"])
    if wiring.setting(node, "causal") in (1, True):
        found["causal"] = True
    if wiring.setting(node, "rotary") in (1, True):
        found["rope"] = True
    return found
