"""Parameter counts."""

from collections import defaultdict
from collections.abc import Iterator
from math import prod

from opscope.ir import Model, Value
from opscope.opsets import Meaning
from opscope.opsets.costs.packed import unpacked_size
from opscope.structure.constants import Constants, passed_operands
from opscope.structure.tree import Noise

_INDEX_DTYPES = frozenset({"int64", "uint64", "bool", "string"})
_LAYERS = frozenset({"convolution", "linear", "recurrent", "attention", "normalization"})


def count_params(model: Model, meanings: list[Meaning], constants: Constants, noise: bytearray) -> list[int]:
    params = [0] * len(model.nodes)
    for index, _, used, size in counted_weights(model, meanings, constants, noise):
        params[index] += unpacked_size(model.format, model.nodes[index], used, size)
    return params


def counted_weights(
    model: Model, meanings: list[Meaning], constants: Constants, noise: bytearray
) -> Iterator[tuple[int, Value, Value, int]]:
    """Each weight once: the node that it counts at, the tensor as stored and as used, and its stored size.

    That node is the first operator that uses it, or that hands it to a called graph.
    """
    nodes, constant = model.nodes, constants.constant
    uses: list[tuple[int, Value, str]] = []  # the node to count at, its operand, the user's category
    for index, meaning in enumerate(meanings):
        if meaning.weight_slots and not constant[index] and noise[index] != Noise.TRAINING:
            for slot, value in enumerate(nodes[index].inputs):
                if slot in meaning.weight_slots and value and value.producer >= 0:
                    uses.append((index, value, meaning.category))
        elif meaning.category == "layout" and not constant[index] and noise[index] != Noise.TRAINING:
            # A class token that is expanded to the batch, say, or positions resized to the image.
            value = nodes[index].inputs[0] if nodes[index].inputs else None
            if value and constant[value.producer] and _is_learned(model, constants, meaning, value):
                uses.append((index, value, meaning.category))

    passed = _passed_to_inputs(model)
    steered = _steered_constants(model, meanings, constant)
    seen: set[Value] = set()
    for index, value, category in uses:
        producer = value.producer
        if constant[producer]:
            stored = constants.stored.get(value, value)
            if stored not in seen and (size := _elements(constants, stored, value, category)):
                seen.add(stored)
                yield index, stored, value, size
        elif producer in steered:
            if value not in seen:
                seen.add(value)
                uses += [(index, operand, category) for operand in steered[producer]]
        elif category == "recurrent" and value not in seen and _assembles(meanings[producer]):
            seen.add(value)
            node, meaning = nodes[producer], meanings[producer]
            sizes = [operand for slot, operand in enumerate(node.inputs) if slot in meaning.shape_slots]
            pieces = [operand for operand in passed_operands(node, meaning) if operand not in sizes]
            uses += [(index, piece, category) for piece in pieces if piece.producer >= 0]
        elif passed and value not in seen:
            seen.add(value)
            if producer in passed:
                uses += [(caller, operand, category) for caller, operand in passed[producer]]
            elif meanings[producer].carries_constant:
                operands = nodes[producer].inputs[:1]
                uses += [(index, first, category) for first in operands if first and first.producer >= 0]


def _is_learned(model: Model, constants: Constants, reader: Meaning, value: Value) -> bool:
    """Exporters write zeros and masks as constant operators, and sizes as vectors."""
    stored = constants.stored.get(value, value)
    if reader.reads_shape or stored.producer < 0 or len(stored.type.shape or ()) < 2:
        return False
    return model.nodes[stored.producer].kind == "weight"


def _assembles(meaning: Meaning) -> bool:
    """Whether its result is its operands put together, as an LSTM's gates are."""
    return meaning.concatenates or meaning.role == "plumbing" or meaning.carries_constant


def _steered_constants(model: Model, meanings: list[Meaning], constant: bytearray) -> dict[int, list[Value]]:
    """The nodes that only hand constants on through Switch and Merge, each with its operands.

    A loop's state is not among them, because what comes round again has been computed.
    """
    if not any(meaning.steers for meaning in meanings):
        return {}
    handing: dict[int, list[Value]] = {}
    readers: dict[int, list[int]] = defaultdict(list)
    for index, (node, meaning) in enumerate(zip(model.nodes, meanings, strict=True)):
        hands_on = meaning.steers or meaning.carries_constant or meaning.role == "plumbing"
        if hands_on and not constant[index] and not node.calls:
            is_merge = meaning.steers and "condition" not in meaning.slots
            operands = node.inputs if is_merge else node.inputs[:1]
            handing[index] = [value for value in operands if value and value.producer >= 0]
            for value in handing[index]:
                readers[value.producer].append(index)
    computed = [index for index in readers if index not in handing and not constant[index]]
    for index in computed:
        computed += [reader for reader in readers.get(index, ()) if handing.pop(reader, None) is not None]
    return handing


def _passed_to_inputs(model: Model) -> dict[int, list[tuple[int, Value]]]:
    """For each input of a called graph, the callers and what they pass."""
    passed: dict[int, list[tuple[int, Value]]] = defaultdict(list)
    if len(model.graphs) == 1:
        return passed
    inputs = [[i for i in graph.nodes if model.nodes[i].kind == "input"] for graph in model.graphs]
    for index, node in enumerate(model.nodes):
        for call in node.calls:
            if call.first_operand is not None:
                for target, value in zip(inputs[call.graph], node.inputs[call.first_operand :], strict=False):
                    if value and value.producer >= 0:
                        passed[target].append((index, value))
    return passed


def _elements(constants: Constants, stored: Value, used: Value, category: str) -> int:
    """The size of a weight, or 0 for a scalar, a list of indices or a tensor of unknown size."""
    shape = constants.shape(stored) or constants.shape(used)
    if not shape or stored.type.dtype in _INDEX_DTYPES:
        return 0
    size = prod([dim if isinstance(dim, int) and dim > 0 else 0 for dim in shape])
    # Only a layer has a bias of one element, or of 32-bit integers.
    if category not in _LAYERS and (size == 1 or used.type.dtype == "int32"):
        return 0
    return size
