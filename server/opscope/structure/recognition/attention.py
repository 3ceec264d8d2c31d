"""Attention, fused or spelled out, from its projections to its output's."""

from collections.abc import Collection
from typing import NamedTuple

from opscope.structure.recognition import heads, lanes, projections, scores, windows
from opscope.structure.recognition.lanes import Lane
from opscope.structure.recognition.masks import Mask, Masks
from opscope.structure.recognition.match import Match
from opscope.structure.recognition.projections import Projection
from opscope.structure.recognition.sizes import precision, result_sizes, widths
from opscope.structure.recognition.wiring import Wiring
from opscope.structure.tree import Facts

_MERGING = ("reshape", "transpose", "slice", "multiply")
_LIGHT = ("layout", "convolution", "pooling", "reduction", "arithmetic", "normalization")
_BARE = ("softmax", "scaled dot product")
_LONGEST_MERGE = 12
_LONGEST_TAIL = 6


class _Middle(NamedTuple):
    """What lies between the lanes and the output."""

    ends: dict[str, int]  # of the lanes of Q, K and V
    steps: list[Match]
    anchors: list[int]
    exit: int
    masks: list[Mask]
    facts: Facts  # that it states
    usual_heads: int  # by a declared shape, if that is batch × heads × length × size
    projects: bool = False


def spelled_out(wiring: Wiring, masks: Masks, softmax: int) -> Match | None:
    """From the softmax, or from the last node of one that is spelled out."""
    small = wiring.small.get(softmax)
    entry = small.entry if small else wiring.operand(softmax, 0)
    core = entry >= 0 and scores.core_of(wiring, entry, set(small.nodes) if small else {softmax}, softmax)
    if not core:
        return None
    product, path = core.before[0], core.before
    masking = [at for at in path[1:] if wiring.op(at) in ("add", "select") and wiring.has_tensor_operand(at)]
    streams = {*path, core.query, core.key}
    applying = [product, *masking] if small else [product, *masking, softmax]
    applied = [mask for node in applying for mask in _masks_beside(wiring, masks, node, streams)]

    first = path.index(masking[0]) if masking else len(path)
    steps = [
        Match("scores", set(path[:first]), detail="Q·K"),
        Match("weighted sum", {core.weighting}, detail="softmax·V"),
    ]
    if masking:
        is_mask = any(mask.is_certain for mask in applied) or "select" in map(wiring.op, masking)
        steps.append(Match("mask" if is_mask else "mask or bias", set(path[first:])))
    is_alone = small and core.softmax == small.nodes
    steps.append(small if small and is_alone else Match("softmax", core.softmax))
    sizes = result_sizes(wiring, softmax)
    usual = (sizes[1] or 0) if len(sizes) == 4 and wiring.op(product) == "matmul" else 0
    ends = {"Q": core.query, "K": core.key, "V": core.value}
    return _whole(wiring, _Middle(ends, steps, [softmax, product], core.weighting, applied, {}, usual))


def _masks_beside(wiring: Wiring, masks: Masks, node: int, streams: Collection[int]) -> list[Mask]:
    constants = wiring.constants(node)
    return [
        masks.of(value)
        for slot, value in enumerate(wiring.nodes[node].inputs)
        if value
        and (
            any(size != 1 for size in wiring.stored_shape(value) or ())
            if value in constants
            else (source := wiring.operand(node, slot)) >= 0 and source not in streams
        )
    ]


def fused(wiring: Wiring, masks: Masks, node: int) -> Match | None:
    operators, operands = wiring.operators(node), wiring.nodes[node].inputs
    slots = operators.attention_slots(wiring.nodes[node])
    query, key, value = (wiring.operand(node, slot) for slot in slots[:3])
    value = value if value >= 0 else key if key >= 0 else query
    ends = {"Q": query, "K": key if key >= 0 else value, "V": value}
    applied = [masks.of(operand) for slot, operand in enumerate(operands) if operand and slot in slots.masks]
    facts = heads.of_fused(wiring, node) | ({"causal": True} if slots.is_causal else {})
    cache = operators.fused_cache(wiring.nodes[node])
    if cache and any(operand and slot in cache.slots for slot, operand in enumerate(operands)):
        facts["cache"] = True
    if slots.projects and len(sizes := result_sizes(wiring, node)) == 3 and sizes[-1]:
        facts["width"] = sizes[-1]
    usual = 0 if slots.projects else heads.of_operand(wiring, node, slots.query)
    step = Match("scaled dot product", {node})
    return _whole(wiring, _Middle(ends, [step], [node], node, applied, facts, usual, slots.projects))


def _whole(wiring: Wiring, middle: _Middle) -> Match | None:
    """Add the lanes and the output."""
    ways = {name: Lane(wiring, end, not middle.projects) for name, end in middle.ends.items()}
    latent = not middle.projects and lanes.join_low_rank(wiring, ways)
    steps = [*lanes.steps(wiring, ways, middle.anchors), *middle.steps]
    exit = middle.exit
    has_output = middle.projects and any(
        slot.lower().startswith(("wo", "w_out")) for slot in wiring.meanings[exit].slots
    )
    merging, output = ([], None) if has_output else _output(wiring, exit)
    if output:
        nodes = {*merging, *output.nodes}
        exit = wiring.add_followers(nodes, output.exit, _after_output(wiring, output))
        steps.append(Match("output", nodes))
    sources = {source for lane in ways.values() for source in lane.sources}
    tiled = windows.around(wiring, min(sources), exit) if len(sources) == 1 and min(sources) >= 0 else None
    if tiled:
        steps += tiled[:2]
        exit = tiled[1].exit

    members = {node for step in steps for node in step.nodes}.union(*(lane.nodes for lane in ways.values()))
    _add_tails(wiring, members, ways, middle.exit)
    if not wiring.close(members, exit):
        return None
    wiring.add_helpers(members, leads=True)
    steps = _tidied(wiring, steps, members)

    layers = [found.layer for lane in ways.values() for found in lane.projections]
    width = widths(wiring, output.layer)[1] if output else widths(wiring, layers[0])[0] if layers else 0
    layers += [output.layer] if output else []
    repeats = any(step.title == lanes.REPEAT for step in steps)
    found: Facts = {
        "width": width,
        "cross": _is_cross(wiring, ways, middle.projects),
        "latent": latent,
        "rope": any(step.block == "rope" for step in steps),
        "cache": any(step.block == "kv-cache" for step in steps),
        "window": max((mask.window for mask in middle.masks), default=0),
        "precision": precision(wiring, layers or middle.anchors),
    }
    facts = middle.facts | heads.figures(
        wiring, ways, output, latent, repeats, middle.facts, middle.usual_heads
    )
    facts |= {name: fact for name, fact in found.items() if fact} | (tiled[2] if tiled else {})
    if any(mask.causal for mask in middle.masks):
        facts["causal"] = True
    elif "cache" not in facts and all(mask.causal is False for mask in middle.masks):
        facts.setdefault("causal", False)
    return Match(_title(facts), members, "attention", facts, steps, [*middle.anchors, *layers])


def _output(wiring: Wiring, node: int) -> tuple[list[int], Projection | None]:
    """What merges the heads, perhaps with a gate or a norm, and the projection after that."""
    merging: list[int] = []
    for _ in range(_LONGEST_MERGE):
        if found := projections.reading(wiring, node):
            return merging, found
        readers = [reader for reader in wiring.readers[node] if not _ends_in_outputs(wiring, reader, 0)]
        if norm := wiring.norm_after(node):
            merging += norm.nodes
            node = norm.exit
        elif len(readers) != 1 or readers[0] not in wiring.free:
            break
        elif wiring.is_layer(readers[0]):  # a fused operator's other readers are those of its cache
            found = projections.ending_at(wiring, readers[0])
            return merging, found and projections.with_bias(wiring, found)
        elif wiring.op(readers[0]) in _MERGING:
            merging.append(node := readers[0])
        else:
            break
    return [], None


def _after_output(wiring: Wiring, output: Projection) -> tuple[str, ...]:
    """A reshape belongs to the projection only if its operand was made a matrix, as Gemm wants."""
    is_flattened = len(result_sizes(wiring, output.source)) == 2 or len(wiring.constants(output.layer)) > 1
    return ("dropout", "reshape") if is_flattened and wiring.op(output.layer) == "matmul" else ("dropout",)


def _ends_in_outputs(wiring: Wiring, node: int, depth: int) -> bool:
    if wiring.nodes[node].kind == "output":
        return True
    is_moved = depth < _LONGEST_TAIL and wiring.meanings[node].category == "layout"
    readers = wiring.readers[node] if is_moved else ()
    return is_moved and len(readers) < 4 and all(_ends_in_outputs(wiring, at, depth + 1) for at in readers)


def _add_tails(wiring: Wiring, members: set[int], ways: dict[str, Lane], core: int) -> None:
    """Add what only packs or trims the keys and values that are returned, also by a fused `core`."""
    pending = [node for name in "KV" for node in ways[name].nodes]
    pending += [core] * (len(wiring.nodes[core].outputs) > 1)
    for node in pending:
        for reader in wiring.readers[node]:
            if (
                reader not in members
                and reader in wiring.free
                and members.issuperset(wiring.streams[reader])
                and _ends_in_outputs(wiring, reader, 0)
                and wiring.nodes[core].outputs[:1] != wiring.nodes[reader].inputs[:1]
            ):
                members.add(reader)
                pending.append(reader)


def _tidied(wiring: Wiring, steps: list[Match], members: set[int]) -> list[Match]:
    """Give each step what lies within it and what only serves it. A lone softmax stays bare."""
    step_of = {node: step for step in steps for node in step.nodes}
    for step in steps:
        if len(step.nodes) > 1 and step.block not in ("norm", "rope", "activation"):
            grown = set(step.nodes)
            wiring.close(grown, max(grown, key=wiring.rank.__getitem__))
            step_of |= dict.fromkeys(grown - step_of.keys(), step)
    tables = Match("sines and cosines", set())
    for node in sorted(members - step_of.keys(), key=wiring.rank.__getitem__, reverse=True):
        if wiring.noise[node] or node in wiring.small:
            continue
        served = {step_of.get(at) for at in wiring.readers[node] or wiring.inputs[node] if at in members}
        if len(served) > 1 and all(step and step.block == "rope" for step in served):
            step_of[node] = tables
        elif len(served) == 1 and (only := served.pop()) and only.block not in ("norm", "activation"):
            step_of[node] = only
    for node, step in step_of.items():
        step.nodes.add(node)
    for step in steps:
        if step.title.startswith("mask") and any(map(wiring.is_layer, step.nodes)):
            step.title = "mask and position bias" if step.title == "mask" else "position bias"
        step.inner = step.inner if step.block else wiring.small_in(step.nodes)
    kept = [
        step
        for step in (*steps, tables)
        if wiring.count_shown(step.nodes) > (step.title in _BARE and not step.block)
    ]
    return kept + wiring.small_in(members.difference(*(step.nodes for step in kept)))


def _is_cross(wiring: Wiring, ways: dict[str, Lane], projects: bool) -> bool:
    """Whether the queries come from another sequence than both keys and values."""
    if not (projects or ways["Q"].projections) or not ways["Q"].sources.isdisjoint(ways["K"].sources):
        return False
    query, key, value = (
        {node for source in ways[name].sources if source >= 0 for node in _origins(wiring, source)}
        for name in "QKV"
    )
    # Keys that an earlier layer made for all, and nothing projects here, may be of this very sequence.
    is_given = projects or bool(ways["K"].projections) or any(map(wiring.is_input, key))
    return is_given and bool(query and key) and query.isdisjoint(key | value)


def _origins(wiring: Wiring, node: int) -> list[int]:
    """The node, and those that it is only a rearranged, pooled or normalized form of."""
    found = [node]
    for _ in range(_LONGEST_MERGE):
        small = wiring.small.get(node)
        node = (
            small.entry if small else wiring.source(node) if wiring.meanings[node].category in _LIGHT else -1
        )
        if node < 0:
            break
        found.append(node)
    return found


def _title(facts: Facts) -> str:
    if facts.get("cross"):
        return "cross-attention"
    if facts.get("tiled"):
        return "shifted-window attention" if facts.get("shifted") else "window attention"
    if facts.get("window"):
        return "sliding-window attention"
    return "latent attention" if facts.get("latent") else "attention"
