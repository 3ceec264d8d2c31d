"""The core of attention that is spelled out: a softmax between two matrix products."""

from typing import NamedTuple

from opscope.structure.recognition.wiring import Wiring

_DEEPEST = 12
_MOST_NODES = 96


class Core(NamedTuple):
    before: list[int]  # from the product of queries and keys to the softmax's operand
    softmax: set[int]  # with what follows it, such as a guard against NaN
    weighting: int  # the product with the values
    query: int
    key: int
    value: int


def core_of(wiring: Wiring, entry: int, softmax: set[int], exit: int) -> Core | None:
    after = _to_product(wiring, exit, wiring.readers)
    before = path_from_scores(wiring, entry) if after else []
    if not before:
        return None
    weighting = after[0]
    values = [source for source in wiring.inputs[weighting] if source != after[1]]
    if len(values) != 1 or not wiring.free.issuperset([*before, *after]):
        return None
    query, key = wiring.inputs[before[0]][-2:]
    equation = wiring.setting(before[0], "equation")
    if isinstance(equation, str) and equation.strip()[-1:] in equation.partition(",")[0]:
        query, key = key, query  # the last axis of the scores is the keys'
    return Core(before, softmax | set(after[1:]), weighting, query, key, values[0])


def path_from_scores(wiring: Wiring, node: int) -> list[int]:
    """From the nearest product of two computed tensors to this node, if only light operators lie between."""
    return [node] if _is_product(wiring, node) else _to_product(wiring, node, wiring.streams)


def _is_product(wiring: Wiring, node: int) -> bool:
    return wiring.meanings[node].category == "linear" and len(wiring.inputs[node]) > 1


def _to_product(wiring: Wiring, start: int, edges: dict[int, list[int]]) -> list[int]:
    """The shortest way to a product, from the product back to `start`."""
    came_from = {start: -1}
    row = [] if wiring.is_layer(start) else [start]
    for _ in range(_DEEPEST):
        following = []
        for node in row:
            for other in edges[node]:
                if other not in came_from:
                    came_from[other] = node
                    following.append(other)
        if products := [node for node in following if _is_product(wiring, node)]:
            path = [min(products, key=lambda node: (-len(wiring.streams[node]), wiring.rank[node]))]
            while came_from[path[-1]] >= 0:
                path.append(came_from[path[-1]])
            return path
        row = [node for node in following if _is_light(wiring, node)]
        if len(came_from) > _MOST_NODES:
            break
    return []


def _is_light(wiring: Wiring, node: int) -> bool:
    meaning = wiring.meanings[node]
    return meaning.category in ("arithmetic", "layout") or meaning.operation in ("tanh", "clip")
