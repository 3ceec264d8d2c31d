"""Which switch hides each node."""

import re
from collections import Counter

from opscope.ir import Node
from opscope.structure.flow import Flow
from opscope.structure.tree import Noise

_GRADIENT_SCOPE = re.compile(r"gradients(_\d+)?|gradient_tape|optimizer(-.*)?", re.IGNORECASE)
_LAYERS = frozenset({"convolution", "linear", "recurrent", "attention"})
# Their results have the dtype of each operand, or of the first. Only sets that state no dtypes need this.
_KEEP_ALL_TYPES = frozenset({"add", "subtract", "multiply", "divide", "matmul"})
_KEEP_FIRST_TYPE = frozenset({"reshape", "transpose", "slice", "gather", "sin", "cos", "softmax", "power"})
_MOST_TYPED = 12


def find_static(flow: Flow, order: list[int]) -> list[int]:
    """The nodes that depend on no input's data, only on constants and shapes, in order."""
    meanings, feeders, nodes = flow.meanings, flow.feeders, flow.model.nodes
    static: dict[int, None] = {}
    for index in order:
        meaning, sources = meanings[index], feeders[index]
        if meaning.reads_shape:
            static[index] = None
        elif not sources:
            node = nodes[index]
            if meaning.role != "input" and node.kind == "op" and not node.calls:
                static[index] = None
        elif sources[0] in static and all(map(static.__contains__, sources)) and nodes[index].kind == "op":
            static[index] = None
    return list(static)


def mark_noise(flow: Flow, order: list[int], static: list[int], noise: bytearray) -> None:
    """Mark one graph's nodes. Where two switches could hide a node, the later one here does."""
    meanings, nodes = flow.meanings, flow.model.nodes
    for index in order:
        meaning = meanings[index]
        if meaning.requantizes and _is_paired(flow, index):
            noise[index] = Noise.QUANTIZE
        elif meaning.role == "plumbing":
            if not nodes[index].calls:
                noise[index] = Noise.PLUMBING
        elif meaning.operation == "cast":
            if (target := _cast_target(flow, index)) and target == _operand_dtype(flow, index):
                noise[index] = Noise.PLUMBING
        elif meaning.operation == "broadcast":
            if _keeps_shape(nodes[index]):
                noise[index] = Noise.PLUMBING
        elif (meaning.concatenates or meaning.category == "dropout") and flow.format.operators(
            nodes[index].domain
        ).is_idle(nodes[index]):
            noise[index] = Noise.PLUMBING
    for index in _shape_arithmetic(flow, static):
        noise[index] = Noise.SHAPE
    for index in _training(flow, order, static):
        noise[index] = Noise.TRAINING

    # A graph that is all noise, such as a saver's function, is about that noise.
    operators = [index for index in order if meanings[index].role != "input" and nodes[index].kind == "op"]
    if operators and all(map(noise.__getitem__, operators)):
        subject = max(noise[index] for index in operators)
        for index in order:
            if noise[index] == subject:
                noise[index] = Noise.NONE


def _keeps_shape(node: Node) -> bool:
    """As the expansions do that PyTorch puts before a product of batches."""
    shapes = [value.type.shape for value in (*node.inputs[:1], *node.outputs) if value]
    is_sized = len(shapes) == 2 and all(isinstance(size, int) for size in shapes[0] or (None,))
    return is_sized and shapes[0] == shapes[1]


def _cast_target(flow: Flow, index: int) -> str | None:
    node = flow.model.nodes[index]
    declared = node.outputs[0].type.dtype if node.outputs else None
    return declared or flow.format.operators(node.domain).cast_target(node)


def _operand_dtype(flow: Flow, cast: int) -> str | None:
    """As it is declared, or as a weight or a cast shortly before settles it."""
    nodes, meanings = flow.model.nodes, flow.meanings
    values = [value for value in nodes[cast].inputs[:1] if value]
    for value in values:
        if value.type.dtype or value.producer < 0 or len(values) > _MOST_TYPED:
            return value.type.dtype if value.type.dtype != "resource" else None
        meaning, operands = meanings[value.producer], nodes[value.producer].inputs
        if meaning.operation == "cast":
            return _cast_target(flow, value.producer)
        if meaning.operation in _KEEP_ALL_TYPES and not meaning.scale_slots and not meaning.shape_slots:
            values += filter(None, operands)
        elif (
            meaning.operation in _KEEP_FIRST_TYPE and not meaning.scale_slots and 0 not in meaning.shape_slots
        ):
            values += filter(None, operands[:1])
    return None


def _is_paired(flow: Flow, index: int) -> bool:
    """One that takes and gives floats is both halves."""
    node = flow.model.nodes[index]
    ends = {value and value.type.dtype for value in (*node.inputs[:1], *node.outputs[:1])}
    if ends in ({"float32"}, {"float16"}):
        return True
    return any(flow.meanings[other].requantizes for other in (*flow.feeders[index], *flow.readers[index]))


def _shape_arithmetic(flow: Flow, static: list[int]) -> set[int]:
    """Operators whose results are sizes, and constant arithmetic that only feeds sizes."""
    meanings, nodes = flow.meanings, flow.model.nodes
    shapes: set[int] = set()
    for index in static:
        meaning, sources = meanings[index], flow.feeders[index]
        if meaning.reads_shape or (sources and shapes.issuperset(sources) and not _makes_data(flow, index)):
            shapes.add(index)

    uses: Counter[int] = Counter()  # as data, by operators that are not shape arithmetic
    known = set(static)
    has_outputs = bool(static and flow.model.graphs[nodes[static[0]].graph].counts.get("output"))
    for reader in {reader for index in static for reader in flow.readers[index]} - shapes:
        uses.update(_data_sources(flow, reader) & known)
    for index in reversed(static):
        if index in shapes or uses[index] or nodes[index].calls:
            continue
        # Exporters leave behind index tensors that nothing reads. Without outputs, they could be results.
        if _is_read(flow, index) or (has_outputs and meanings[index].operation == "reshape"):
            shapes.add(index)
            uses.subtract(_data_sources(flow, index))
    return shapes


def _is_read(flow: Flow, index: int) -> bool:
    return any(index in flow.feeders[reader] for reader in flow.readers[index])


def _data_sources(flow: Flow, index: int) -> set[int]:
    """The nodes whose results it uses as anything but a shape."""
    node, slots = flow.model.nodes[index], flow.meanings[index].shape_slots
    if not slots:
        return set(flow.feeders[index])
    return {value.producer for slot, value in enumerate(node.inputs) if value and slot not in slots}


def _makes_data(flow: Flow, index: int) -> bool:
    """Whether an operator fed only by sizes makes a tensor of them, or picks from a table with them."""
    node = flow.model.nodes[index]
    if node.calls or _data_sources(flow, index).isdisjoint(flow.feeders[index]):
        return True
    folded = flow.constants.folded
    rows = [value for value in node.inputs if value and value.producer >= 0 and folded[value.producer]]
    return any(len(flow.constants.shape(value) or ()) > 1 for value in rows)


def _training(flow: Flow, order: list[int], static: list[int]) -> set[int]:
    """Gradients, optimizers, savers and summaries, with all that exists only to feed or follow them."""
    meanings, nodes = flow.meanings, flow.model.nodes
    training = {index for index in order if meanings[index].trains}
    if not training:
        return training
    paths = {nodes[index].path for index in order}
    backward = {path for path in paths if any(map(_GRADIENT_SCOPE.fullmatch, path))}
    training.update(index for index in order if nodes[index].path in backward)

    helpers = set(static)  # nodes that are training parts if all their readers are
    downstream: set[int] = set()
    settings: set[int] = set()  # inputs that have a default, such as a file name, and what is made of them
    for index in order:
        sources = flow.feeders[index] or flow.sources[index]
        if index in training or (
            sources and training.issuperset(sources) and not _takes_weights(flow, index)
        ):
            training.add(index)
            downstream.add(index)
        elif not downstream.isdisjoint(flow.feeders[index]):
            downstream.add(index)
        elif (meanings[index].role == "input" and nodes[index].inputs) or (
            sources and settings.issuperset(sources) and meanings[index].category == "other"
        ):
            settings.add(index)
            helpers.add(index)
        elif meanings[index].role in ("input", "plumbing"):
            helpers.add(index)
        elif meanings[index].category in _LAYERS:
            helpers.discard(index)
    for index in reversed(order):
        readers = flow.readers[index]
        if (
            not readers
            and meanings[index].role == "plumbing"
            and not training.isdisjoint(flow.sources[index])
        ):
            training.add(index)  # a handle for running what it waits for
        elif readers and (index in helpers or index in downstream) and training.issuperset(readers):
            training.add(index)
    return training


def _takes_weights(flow: Flow, index: int) -> bool:
    """A layer, or an operator on constants alone, does not train just because it runs after what does."""
    return (
        bool(flow.model.nodes[index].inputs)
        and not flow.feeders[index]
        and flow.meanings[index].role != "plumbing"
    )
