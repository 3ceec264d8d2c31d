"""Follows the main function's arguments to the layers that first read them."""

import re
from collections import Counter
from functools import lru_cache
from typing import NamedTuple

from opscope.ir import Model, Node
from opscope.operators.stablehlo.names import bare

# The arguments, by node, that a value is made from alone. None once a layer has had a part in it.
Origins = frozenset[int] | None

_CONSTANT: Origins = frozenset()
_MOST_ORIGINS = 16
_MAX_DEPTH = 48
_VISITS_PER_NODE = 8
_LAYERS = re.compile(
    r"""(?P<product>dot|dot_general|einsum|(?:batch_)?matmul|mm)|(?P<lookup>(?:dynamic_)?gather)
    |(?P<kernel_second>convolution|dynamic_conv|\w*conv_?\dd\w*|fully_connected|linear)""",
    re.VERBOSE,
)
_PASSING_FIRST = frozenset(
    {"dynamic_slice", "real_dynamic_slice", "dynamic_broadcast_in_dim", "dynamic_reshape"}
)


@lru_cache(maxsize=1024)
def layer_of(op: str) -> str | None:
    """Its kind, if it is a layer. Dialects agree on these names, and on the first two operands."""
    return found.lastgroup if (found := _LAYERS.fullmatch(bare(op))) else None


class Pair(NamedTuple):
    """The operands of a matrix product that reads nothing but arguments."""

    sides: tuple[frozenset[int], frozenset[int]]
    vector: int | None  # the side that is one, beside a matrix


class Trace:
    def __init__(self, model: Model) -> None:
        self._model = model
        self._origins: dict[int, list[Origins]] = {}  # by node, in the latest visit of its graph
        self._results: dict[tuple[int, tuple[Origins, ...]], list[Origins]] = {}
        self._visits_left = _VISITS_PER_NODE * len(model.nodes)
        self.kernels: set[int] = set()  # what a layer multiplies data by, or looks rows up in
        self.streams: set[frozenset[int]] = set()  # what each first layer's data is made from
        self.pairs: set[Pair] = set()
        self.sides: Counter[int] = Counter()  # on which side of a product the kernels are
        self.added: set[int] = set()  # what is added to a layer's result
        nodes = model.graphs[model.main].nodes
        self._visit(model.main, [frozenset([at]) for at in nodes if model.nodes[at].kind == "input"], 0)

    def _visit(self, graph: int, given: list[Origins], depth: int) -> list[Origins]:
        members, key = self._model.graphs[graph].nodes, (graph, tuple(given))
        if key in self._results and self._model.graphs[graph].is_function:
            return self._results[key]
        self._visits_left -= len(members) + 1
        if depth > _MAX_DEPTH or self._visits_left < 0:
            return []
        nodes, known, results = self._model.nodes, self._origins, list[Origins]()
        for index in members:
            node = nodes[index]
            operands = [
                made[value.port] if value and (made := known.get(value.producer)) else None
                for value in node.inputs
            ]
            if node.kind == "output":
                results += operands
            elif node.kind == "input":
                known[index] = given[node.ordinal : node.ordinal + 1]
            elif node.calls:
                found = self._call(node, operands, depth + 1)
                known[index] = found + [None] * (len(node.outputs) - len(found))
            else:
                known[index] = [self._operator(node, operands)] * len(node.outputs)
        self._results[key] = results
        return results

    def _call(self, node: Node, operands: list[Origins], depth: int) -> list[Origins]:
        results: list[Origins] = []
        for call in node.calls:
            given = [] if call.first_operand is None else operands[call.first_operand :]
            if call.role == "body" and call.first_operand == 0:
                given = self._carried(call.graph, given)
            results = self._visit(call.graph, given, depth)
        return results if len(node.calls) == 1 else []

    def _carried(self, body: int, first: list[Origins]) -> list[Origins]:
        """In any round. A tensor that the loop replaces is data."""
        nodes = [self._model.nodes[index] for index in self._model.graphs[body].nodes]
        kept = {node.inputs[0] for node in nodes if node.kind == "output"}
        arguments = [node.outputs[0] for node in nodes if node.kind == "input"]
        carried = []
        for argument, origins in zip(arguments, first, strict=False):
            is_state = argument not in kept and argument.type.shape != ()
            if is_state and origins:
                self.streams.add(origins)
            carried.append(None if is_state else origins)
        return carried

    def _operator(self, node: Node, operands: list[Origins]) -> Origins:
        if (kind := layer_of(node.op)) and len(operands) > 1:
            return self._layer(node, kind, operands[0], operands[1])
        name = bare(node.op)
        if name == "get_dimension_size":
            return _CONSTANT
        if name in _PASSING_FIRST and operands:
            return operands[0]
        found = [origins for origins in operands if origins is not None]
        if len(found) < len(operands):
            self.added.update(*found if name == "add" else ())
            return None
        joined = found[0] if len(found) == 1 else frozenset[int]().union(*found)
        return joined if len(joined) <= _MOST_ORIGINS else None

    def _layer(self, node: Node, kind: str, left: Origins, right: Origins) -> Origins:
        shapes = [value.type.shape or () if value else () for value in node.inputs[:2]]
        if kind == "lookup":
            is_table = len(shapes[0]) == 2 and node.attributes.get("collapsed_slice_dims") == [0]
            if left and is_table and right != _CONSTANT:
                self.kernels |= left
            return None if left is None or right is None else left | right
        if left == right == _CONSTANT:
            return _CONSTANT
        if _CONSTANT in (left, right):  # the kernel is stored
            self.streams.update(filter(None, (left, right)))
        elif kind == "kernel_second":
            self.kernels |= right or set()
            self.streams.update(filter(None, [left]))
        elif "lhs_batching_dimensions" in node.attributes:
            pass  # as in attention, where an argument is a cache
        elif left and right:
            ranks = [len(shape) for shape in shapes]
            self.pairs.add(Pair((left, right), ranks.index(1) if ranks.count(1) == 1 else None))
        elif kernel := left or right:
            self.kernels |= kernel
            self.sides[int(left is None)] += 1
        return None
