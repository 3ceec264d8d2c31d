"""A model's nodes and edges as columns, for the passes that look at all of them."""

from collections.abc import Collection
from typing import NamedTuple, get_args

import msgspec
import numpy as np
from msgspec import Struct

from opscope import formats
from opscope.bundle.storage.arrays import Ints, ints, running_total
from opscope.bundle.storage.texts import as_lines
from opscope.ir import UNKNOWN, Kind, Model, TensorType
from opscope.ir.node_columns import NodeColumns
from opscope.operators import Meaning
from opscope.structure.tree import Structure

KINDS: tuple[Kind, ...] = get_args(Kind)
OP = KINDS.index("op")
TIMES = "×"


class Columns(Struct):
    """Tensors are numbered node by node: one number for the node's control edges, then its outputs."""

    # Per node:
    graph: Ints
    kind: Ints  # an index into KINDS
    ordinal: Ints
    op: Ints  # an index into `ops`
    folded: Ints
    noise: Ints
    unknown_weights: Ints  # 1 if its weights are missing from the parameter count
    first_tensor: Ints  # and one more, the number of tensors
    # Per tensor, an index into `dtypes` and `shapes`:
    type: Ints
    # Per operand or control input that has a producer, in the order of nodes and operands:
    read_tensor: Ints
    reader: Ints
    read_slot: Ints  # control inputs follow the operands
    # Per call:
    caller: Ints
    called: Ints
    # Distinct values:
    ops: list[str]
    domains: list[str]  # one for each of `ops`, where a type stands once for each of its domains
    dtypes: list[str | None]
    shapes: list[str | None]  # such as "batch×?×64"

    def meanings(self, format: str) -> list[Meaning]:
        """One for each of `ops`."""
        operators = formats.named(format).operators
        return [operators(domain).meaning(op) for op, domain in zip(self.ops, self.domains, strict=True)]


class TypeColumns(NamedTuple):
    """As in `Columns`."""

    type: Ints
    dtypes: list[str | None]
    shapes: list[str | None]


class Names(Struct):
    """What only search needs."""

    nodes: bytes  # a line each
    outputs: bytes  # a line for each output of each node
    attributes: Ints  # per node, an index into `attribute_sets`
    attribute_sets: list[bytes]  # JSON objects


def build_columns(model: Model, structure: Structure) -> Columns:
    nodes = model.nodes
    first_tensor = running_total(ints([len(node.outputs) + 1 for node in nodes]))
    given = structure.columns or NodeColumns(nodes)
    ops: dict[tuple[str, str], int] = {}
    types = {UNKNOWN: 0}
    type_codes = np.zeros(first_tensor[-1], np.int64)
    is_output = np.ones(len(type_codes), np.bool_)
    is_output[first_tensor[:-1]] = False
    type_codes[is_output] = [types.setdefault(out.type, len(types)) for node in nodes for out in node.outputs]
    producer, port, reader, slot = _reads(model, given)
    calls = [(index, call.graph) for index, node in enumerate(nodes) if node.calls for call in node.calls]
    return Columns(
        graph=ints([node.graph for node in nodes]),
        kind=ints(KINDS.index(type.kind) for type in given.types)[given.type],
        ordinal=ints([node.ordinal for node in nodes]),
        op=ints(ops.setdefault((type.op, type.domain), len(ops)) for type in given.types)[given.type],
        folded=np.frombuffer(structure.folded, np.uint8).astype(np.int64),
        unknown_weights=ints(structure.unknown_weights),
        noise=np.frombuffer(structure.noise, np.uint8).astype(np.int64),
        first_tensor=first_tensor,
        **type_columns(type_codes, types)._asdict(),
        read_tensor=first_tensor[producer] + 1 + port,
        reader=reader,
        read_slot=slot,
        caller=ints(caller for caller, _ in calls),
        called=ints(called for _, called in calls),
        ops=[op for op, _ in ops],
        domains=[domain for _, domain in ops],
    )


def type_columns(codes: Ints, types: Collection[TensorType]) -> TypeColumns:
    shapes = [
        None if type.shape is None else TIMES.join("?" if dim is None else str(dim) for dim in type.shape)
        for type in types
    ]
    return TypeColumns(codes, [type.dtype for type in types], shapes)


def _reads(model: Model, given: NodeColumns) -> Ints:
    """Four rows: producer, port (-1 for control), reader and slot."""
    reads: Ints = np.stack([given.producer, given.port, given.reader, given.slot])
    controls = [
        (before, -1, index, slot)
        for index in given.controlled
        for slot, before in enumerate(model.nodes[index].controls, len(model.nodes[index].inputs))
    ]
    if controls:
        reads = np.concatenate([reads, np.array(controls).T], axis=1)
        reads = reads[:, np.argsort(reads[2], kind="stable")]
    return reads


def build_names(model: Model) -> Names:
    encode = msgspec.json.Encoder().encode
    sets = {b"{}": 0}
    codes = [
        sets.setdefault(encode(node.attributes), len(sets)) if node.attributes else 0 for node in model.nodes
    ]
    return Names(
        nodes=as_lines([node.name for node in model.nodes]),
        outputs=as_lines([value.name for node in model.nodes for value in node.outputs]),
        attributes=ints(codes),
        attribute_sets=list(sets),
    )
