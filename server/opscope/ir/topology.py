"""Graph algorithms over adjacency lists."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence

Edges = Sequence[Collection[int]]


def strong_components(before: Edges, starts: Iterable[int]) -> list[list[int]]:
    """Tarjan's components of all that `starts` depend on, each after those it depends on."""
    number: dict[int, int] = {}
    low: dict[int, int] = {}  # holds only vertices whose component is still open
    unassigned: list[int] = []
    components: list[list[int]] = []
    for start in starts:
        if start in number:
            continue
        number[start] = low[start] = len(number)
        stack = [(start, iter(before[start]), len(unassigned))]
        unassigned.append(start)
        while stack:
            vertex, others, base = stack[-1]
            for other in others:
                if other not in number:
                    number[other] = low[other] = len(number)
                    stack.append((other, iter(before[other]), len(unassigned)))
                    unassigned.append(other)
                    break
                if other in low and low[other] < low[vertex]:
                    low[vertex] = low[other]
            else:
                stack.pop()
                if low[vertex] == number[vertex]:
                    components.append(sorted(unassigned[base:]))
                    del unassigned[base:]
                    for member in components[-1]:
                        del low[member]
                elif low[vertex] < low[stack[-1][0]]:
                    low[stack[-1][0]] = low[vertex]
    return components


def connected_components(vertices: Sequence[int], before: Edges, after: Edges) -> list[list[int]]:
    """The connected parts of the subgraph on `vertices`, each sorted."""
    unseen = set(vertices)
    components = []
    for start in vertices:
        if start in unseen:
            unseen.remove(start)
            component = [start]
            for vertex in component:
                for other in before[vertex]:
                    if other in unseen:
                        unseen.remove(other)
                        component.append(other)
                for other in after[vertex]:  # joining the two lists would take longer than the search
                    if other in unseen:
                        unseen.remove(other)
                        component.append(other)
            components.append(sorted(component))
    return components


def reached(starts: Iterable[int], order: Iterable[int], after: Edges) -> list[int]:
    """The vertices of `order` that a path within it leads to from `starts`, in that order."""
    seen, found = set(starts), []
    for vertex in order:
        if vertex in seen:
            found.append(vertex)
            seen.update(after[vertex])
    return found


def reverse(before: Edges) -> list[list[int]]:
    after: list[list[int]] = [[] for _ in before]
    for vertex, others in enumerate(before):
        for other in others:
            after[other].append(vertex)
    return after


def longest_paths(
    order: Iterable[int], before: Edges, weights: Sequence[int], lengths: list[int] | None = None
) -> list[int]:
    """The weight of the heaviest path that ends at each vertex, staying within `order`.

    They are written into `lengths`, a list of zeros, so that many small parts of a graph can share one.
    """
    lengths = lengths or [0] * len(weights)
    for vertex in order:
        longest = 0
        for other in before[vertex]:
            if lengths[other] > longest:
                longest = lengths[other]
        lengths[vertex] = longest + weights[vertex]
    return lengths


def post_order(start: int, before: Callable[[int], Iterable[int]], seen: set[int]) -> Iterator[int]:
    """Yield what is not yet `seen` of `start` and all before it, each after what is before it.

    A cycle is cut where the walk meets it again.
    """
    if start in seen:
        return
    seen.add(start)
    stack = [(start, iter(before(start)))]
    while stack:
        for earlier in stack[-1][1]:
            if earlier not in seen:
                seen.add(earlier)
                stack.append((earlier, iter(before(earlier))))
                break
        else:
            yield stack.pop()[0]
