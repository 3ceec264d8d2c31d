"""Makes the inputs that were not given from a seed, so that they make sense to the model."""

import math
import re
import zlib
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from opscope.analysis.shapes import Shapes
from opscope.formats.programs import Data
from opscope.ir import ReadError, Value, dtypes, node_id
from opscope.parsing.assembly import quoted
from opscope.parsing.limits import enforce
from opscope.parsing.weights import elements
from opscope.running import containers, sizes, statistics
from opscope.running.schema import RunInput
from opscope.running.statistics import Array
from opscope.running.subject import Subject, Values

_PASSING = frozenset({"layout", "arithmetic"})  # an index stays one through these, if it stays an integer


class Feeds(NamedTuple):
    values: Values
    described: list[RunInput]
    sizes: sizes.Sizes


def prepare(
    subject: Subject,
    given: Values,
    dims: Mapping[str, int],
    seed: int,
    usual: Mapping[str, int] | None = None,
) -> Feeds:
    """`usual` has sizes that give way to those of given arrays. Raises ReadError."""
    settled = sizes.settle(subject, dims, given, usual or {})
    values: Values = {}
    described: list[RunInput] = []
    for value in dict.fromkeys([*subject.inputs, *given]):
        if value in given:
            values[value], how = given[value], None
        else:
            # Each has its own stream, so that giving one input does not change the others.
            random = np.random.default_rng([seed, zlib.crc32(value.name.encode(errors="replace"))])
            values[value], how = _make(subject, value, settled, random)
        described.append(
            {
                **statistics.measure(value.name, values[value]),
                "id": node_id(subject.model.nodes[value.producer]),
                "source": "seed" if how else "given",
                "made": how,
            }
        )
    return Feeds(values, described, settled)


def _make(
    subject: Subject, value: Value, settled: sizes.Sizes, random: np.random.Generator
) -> tuple[Data, str]:
    """An optional input is made present."""
    container = containers.of(value)
    if (dtype := (container.element if container else value.type).dtype) is None:
        raise ReadError(f"the input {quoted(value.name)} has no stated dtype, so it must be given")
    is_sequence = container and container.is_sequence
    count = containers.MADE_LENGTH if is_sequence else 1
    made = [_make_tensor(subject, value, dtype, settled, random) for _ in range(count)]
    arrays = [np.asarray(each).astype(elements.scalar(dtype), order="C") for each, _ in made]
    return arrays if is_sequence else arrays[0], made[0][1]


def _make_tensor(
    subject: Subject, value: Value, dtype: str, settled: sizes.Sizes, random: np.random.Generator
) -> tuple[Array, str]:
    shape, name = settled.of_input[value], value.name.casefold()
    enforce(
        subject.opened.files.limits, "max_inflated_bytes", dtypes.byte_count(dtype, math.prod(shape)) or 0
    )
    if dtype == "string":
        return np.full(shape, "text", object), 'the word "text"'
    if "mask" in name:
        return (np.zeros(shape), "zeros") if "padding" in name else (np.ones(shape), "ones")
    if dtype == "bool":
        return (random.random(shape) < 0.5, "random") if math.prod(shape) > 1 else (np.zeros(shape), "false")
    if not dtypes.is_integer(dtype):
        if math.prod(shape) == 1:  # a setting, such as a speed or a time step
            return np.ones(shape), "ones"
        return random.standard_normal(shape, np.float32), "standard normal"
    rows = _table_rows(subject, value, settled.shapes)
    if shape and re.search("position|pos_id", name):
        past = next((size for symbol, size in settled.dims.items() if sizes.is_past(symbol)), 0)
        counted = np.arange(past, past + shape[-1])
        return np.broadcast_to(counted % rows if rows else counted, shape), f"counting from {past}"
    if rows:
        rows = min(rows, 2 ** (elements.bits(dtype) - 1))
        return random.integers(rows, size=shape), f"ids below {rows:,}"
    if "len" in name and (length := _length(settled)):
        return np.full(shape, length), f"the length {length:,}"
    if (bits := elements.bits(dtype)) <= 8:
        low = 0 if dtype.startswith("u") else -(2 ** (bits - 1))
        return random.integers(low, low + 2**bits, shape), f"any {dtype}"
    return np.ones(shape), "ones"


def _length(settled: sizes.Sizes) -> int | None:
    """Of the first free axis that is not a batch."""
    for value, shape in settled.of_input.items():
        for dim, size in list(zip(value.type.shape or (), shape, strict=False))[1:]:
            if not isinstance(dim, int):
                return size
    return None


def _table_rows(subject: Subject, start: Value, shapes: Shapes) -> int | None:
    """Of the smallest table that the input picks from, also inside calls."""
    model, wiring = subject.model, subject.wiring
    found, todo, seen = [], [start], {start}
    for value in todo:
        for index in wiring.readers[value]:
            node, meaning = model.nodes[index], wiring.meanings[index]
            following: list[Value] = []
            for slot in (slot for slot, operand in enumerate(node.inputs) if operand is value):
                if picked := subject.runner.table_of(node, slot):
                    table = node.inputs[picked[0]] if picked[0] < len(node.inputs) else None
                    shape = (table and shapes.of(table).tensor.shape) or ()
                    if -len(shape) <= picked[1] < len(shape) and isinstance(rows := shape[picked[1]], int):
                        found.append(rows)
                elif (
                    meaning.category in _PASSING
                    and not meaning.reads_shape
                    and slot not in meaning.shape_slots
                ):
                    following += [
                        each for each in node.outputs if dtypes.is_integer(shapes.of(each).tensor.dtype)
                    ]
                for call in node.calls:
                    inner = [model.nodes[at] for at in model.graphs[call.graph].nodes]
                    if call.first_operand is not None:
                        position = slot - call.first_operand
                        following += [
                            n.outputs[0] for n in inner if n.kind == "input" and n.ordinal == position
                        ]
            todo += [each for each in following if each not in seen]
            seen.update(following)
    return min(found, default=None)
