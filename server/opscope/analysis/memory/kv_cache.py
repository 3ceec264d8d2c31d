"""The key-value cache: the keys and values of attention that outlive a run."""

import re
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from opscope.analysis.costs import magnitude
from opscope.analysis.memory.run import Context, Run
from opscope.analysis.memory.wiring import Spot, Wiring, reach
from opscope.analysis.shapes import Size, Tensor, is_known, total
from opscope.formats import Format
from opscope.ir import Node
from opscope.operators import Meaning
from opscope.operators.sharing import Sharing
from opscope.structure.flow import Flow

# For attention that cannot be seen, such as a custom operator's.
_NAME = re.compile(
    r"(past|present)(?!.*(conv|ssm|state)).*(key|val)|(past|present)s?[._]?\d*$|(\b|_)(k|v|kv|key|value)s?_?cache",
    re.IGNORECASE,
)
_BETWEEN_PRODUCTS = frozenset({"arithmetic", "activation", "layout", "dropout", "quantization"})
_MAX_BETWEEN_PRODUCTS = 48  # tensors
_MAX_CARRIED = 256
_MAX_CHOICES = 8
_MAX_NAME = 120

BytesOf = Callable[[Tensor], Size]


class Cache(NamedTuple):
    bytes: Size = 0
    unsized: int = 0  # tensors that are missing from `bytes`
    stored: int = 0  # the part of `bytes` that is also a tensor in the file
    spots: frozenset[Spot] = frozenset()  # its tensors before and after the run, which are no activations


def find(flow: Flow, run: Run, bytes_of: BytesOf) -> Cache:
    """Of branches that may be taken, that with the largest cache counts."""
    writes = any(_writes(flow.format, *key) for key in run.sharing)
    if len(run.ends(run.main.frame.graph)) < 2 and not writes:  # the usual model, spared the search
        return Cache()
    choices = sorted({context.choice for context in run.contexts if context.choice is not None})
    found = [_Search(flow, run, choice, bytes_of).cache() for choice in choices[:_MAX_CHOICES] or [0]]
    largest = max(found, key=lambda each: (magnitude(each.bytes), each.unsized))
    return largest._replace(
        unsized=max(each.unsized for each in found), spots=frozenset().union(*(each.spots for each in found))
    )


class _Search:
    def __init__(self, flow: Flow, run: Run, choice: int, bytes_of: BytesOf) -> None:
        self._flow = flow
        self._run = run
        self._wiring = Wiring(flow, run, choice)
        self._bytes_of = bytes_of
        self._notable = cache(self._find_notable)
        self._attended: list[Spot] = []  # what attention takes as keys or values
        self._written: list[Spot] = []  # state that the run changes without returning it
        for context in self._wiring.contexts:
            for index in self._notable(context.frame.graph):
                self._note(context, flow.model.nodes[index], flow.meanings[index])

    def cache(self) -> Cache:
        wiring, main = self._wiring, self._run.main
        attended = set(reach(self._attended, wiring.carried))
        ends = [
            (end, spot)
            for end in self._run.ends(main.frame.graph)
            for spot in wiring.spots(main, end.inputs[:1])
        ]
        named = {spot for end, spot in ends if _is_named(end.name, spot)}
        origins = {
            spot: reach([spot], wiring.carried, _MAX_CARRIED)
            for spot in [*(spot for _, spot in ends), *self._written]
            if _may_be_cache(spot)
        }
        kept = [spot for spot, found in origins.items() if spot in named or not attended.isdisjoint(found)]
        if kept:  # latent keys and values are projected once more on their way to attention
            kept = list(dict.fromkeys([*kept, *filter(self._extends_input, origins)]))
        before = {origin for spot in kept for origin in origins[spot] if self._is_state(origin)}

        inputs = [spot for spot in self._inputs() if _may_be_cache(spot)]
        named_inputs = {spot for spot in inputs if _is_named(spot.value.name, spot)}
        # Cross-attention reads what an earlier run left, and returns none of it.
        unchanged = [s for s in inputs if s in attended and s not in before and (kept or s in named_inputs)]
        if not kept and not unchanged:
            return Cache()
        copies = [reach([spot], self._same) for spot in kept + unchanged]
        sizes = {same[-1]: self._size(same) for same in copies}
        stored = {
            origin
            for spot in kept
            for origin in origins[spot]
            if origin.value.data and origin.tensor.shape == spot.tensor.shape
        }
        return Cache(
            total(size for size in sizes.values() if is_known(size)),
            sum(not is_known(size) for size in sizes.values()),
            sum(size for spot in stored if isinstance(size := self._bytes_of(spot.tensor), int)),
            frozenset().union(before, named_inputs, *copies),
        )

    def _find_notable(self, graph: int) -> list[int]:
        nodes, meanings, format = self._flow.model.nodes, self._flow.meanings, self._flow.format
        return [
            index
            for index in self._flow.model.graphs[graph].nodes
            if meanings[index].category in ("linear", "attention")
            or _writes(format, nodes[index].op, nodes[index].domain)
        ]

    def _note(self, context: Context, node: Node, meaning: Meaning) -> None:
        wiring, format = self._wiring, self._flow.format
        if fused := format.operators(node.domain).fused_cache(node):
            past = wiring.operands(context, node, fused.slots)
            present = wiring.spots(context, (v for v in node.outputs[1 : 1 + len(fused.slots)] if v.name))
            self._attended += past + (present or wiring.operands(context, node, () if past else (1, 2)))
            self._written += past if fused.in_place and not present else ()
        elif meaning.category == "attention":
            self._attended += wiring.operands(context, node, (1, 2))
        elif meaning.category == "linear":
            self._attended += self._keys_and_values(context, node, meaning)
        elif (slot := format.operators(node.domain).assigned_slot(node.op)) is not None:
            self._written += wiring.operands(context, node, [slot])
        else:
            root = reach(wiring.operands(context, node, [0]), wiring.viewed, _MAX_CARRIED)[-1:]
            self._written += filter(self._is_state, root)

    def _keys_and_values(self, context: Context, node: Node, meaning: Meaning) -> list[Spot]:
        """If a product weighs values by the softmax of another product."""
        weights, values = self._factors(context, node, meaning)
        if not values or not _may_be_cache(values[0]):
            return []
        for softmax in self._upstream(weights, "softmax"):
            for scores in self._upstream(list(self._wiring.contents(softmax)), "linear"):
                product = self._wiring.node(scores)
                queries, keys = self._factors(scores.context, product, self._wiring.meaning(scores))
                # An einsum may take them in either order.
                return values + keys + (queries if "einsum" in product.op.lower() else [])
        return []

    def _factors(self, context: Context, node: Node, meaning: Meaning) -> tuple[list[Spot], list[Spot]]:
        slots = meaning.slots
        left = slots.index("X") if "X" in slots else 0  # a bias may come first
        right = slots.index("W") if "W" in slots else left + 1
        return self._wiring.operands(context, node, [left]), self._wiring.operands(context, node, [right])

    def _upstream(self, starts: list[Spot], category: str) -> Iterator[Spot]:
        wiring = self._wiring

        def step(spot: Spot) -> list[Spot]:
            meaning = wiring.meaning(spot)
            if meaning.category in _BETWEEN_PRODUCTS and not meaning.reads_shape:
                return list(wiring.contents(spot))
            return wiring.across(spot)

        found = reach(starts, step, _MAX_BETWEEN_PRODUCTS)
        return (spot for spot in found if wiring.meaning(spot).category == category)

    def _inputs(self) -> list[Spot]:
        main, meanings = self._run.main, self._flow.meanings
        given = (index for index in main.frame.outputs if meanings[index].role == "input")
        return [Spot(main, value) for index in given for value in self._flow.model.nodes[index].outputs]

    def _is_state(self, spot: Spot) -> bool:
        """Whether it was there before the run: an input, a stored tensor or a variable's value."""
        meaning, node = self._wiring.meaning(spot), self._wiring.node(spot)
        if meaning.role == "input":
            return spot.context.outer is None
        return meaning.role == "constant" or (meaning.slots[:1] == ("variable",) and not node.calls)

    def _extends_input(self, spot: Spot) -> bool:
        joined = reach([spot], self._same)[-1]
        if not self._wiring.meaning(joined).concatenates:
            return False
        first = reach(list(self._wiring.contents(joined))[:1], self._same)[-1:]
        return any(self._wiring.meaning(part).role == "input" for part in first)

    def _same(self, spot: Spot) -> list[Spot]:
        node = self._wiring.node(spot)
        is_forwarded = (
            self._flow.format.operators(node.domain).sharing(node.op) is Sharing.FORWARDED
            and len(node.inputs) == 1
        )
        return self._wiring.viewed(spot)[:1] if is_forwarded or node.calls or node.kind != "op" else []

    def _size(self, same: list[Spot]) -> Size:
        """A branch knows its own result better than the operator around it does."""
        sizes = [self._bytes_of(spot.tensor) for spot in reversed(same)]
        return next(filter(is_known, sizes), sizes[0])


def _may_be_cache(spot: Spot) -> bool:
    tensor = spot.tensor
    return tensor.dtype not in ("bool", "int32", "int64") and (tensor.shape is None or len(tensor.shape) >= 3)


def _is_named(name: str, spot: Spot) -> bool:
    return _may_be_cache(spot) and bool(_NAME.search(name[-_MAX_NAME:]))


@lru_cache(maxsize=4096)
def _writes(format: Format, op: str, domain: str) -> bool:
    operators = format.operators(domain)
    return (
        operators.sharing(op) is Sharing.IN_PLACE or operators.assigned_slot(op) is not None or "Paged" in op
    )
