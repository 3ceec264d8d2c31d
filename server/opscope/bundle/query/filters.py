"""Which nodes one word or filter of a search matches, whatever the tree and the switches."""

import re
from functools import cached_property

import msgspec
import numpy as np

from opscope.bundle.storage.arrays import Ints, Mask, ints
from opscope.bundle.storage.columns import TIMES, Columns, TypeColumns
from opscope.bundle.storage.tables import Tables
from opscope.bundle.storage.texts import Deadline, Expression, Texts, escape
from opscope.ir import Json

_VALUE_NOISE = re.compile(r"[\[\]()\"'\s]")
_SHAPE_NOISE = re.compile(r"[\[\]()\s]")
_SHAPE_TOKENS = re.compile(r"\.\.\.|.")
_SHAPE_SYNTAX = {
    "x": f"[x{TIMES}]",  # it separates dimensions, but is also a letter of `max_length`
    ",": TIMES,
    "*": f"[^{TIMES}]+",
    "...": ".*",
}


class NodeIndex:
    def __init__(self, tables: Tables) -> None:
        self._tables = tables

    @cached_property
    def names(self) -> Texts:
        return Texts(self._tables.names.nodes)

    @cached_property
    def ops(self) -> Texts:
        return Texts.of(self._tables.columns.ops)

    @cached_property
    def _outputs(self) -> Texts:
        return Texts(self._tables.names.outputs)

    @cached_property
    def _output_tensors(self) -> Ints:
        return np.flatnonzero(self._tables.port >= 0)

    def by_word(self, word: str | Expression) -> Mask:
        """By name, operator type, or the name of an output."""
        found = select(self.names, word) | self.of_types(select(self.ops, word))
        found[self._tables.producer[self._output_tensors[select(self._outputs, word)]]] = True
        return found

    def of_types(self, ops: Mask) -> Mask:
        columns = self._tables.columns
        return (ops & ~self.ops.equal_to(""))[columns.op]

    def by_dtype(self, types: Columns | TypeColumns, text: str, deadline: Deadline) -> Mask:
        named = Texts.of(dtype or "" for dtype in types.dtypes).named(text, deadline)
        return self._by_output_type(types.type, named, types.dtypes)

    def by_shape(self, types: Columns | TypeColumns, text: str, deadline: Deadline) -> Mask:
        shapes = types.shapes
        text = _SHAPE_NOISE.sub("", text).lower().rstrip(",")
        tokens = [] if text == "scalar" else _SHAPE_TOKENS.findall(text)
        source = "".join(_SHAPE_SYNTAX.get(token) or escape(token) for token in tokens)
        texts = Texts.of(_SHAPE_NOISE.sub("", shape or "") for shape in shapes)
        return self._by_output_type(types.type, texts.matching(Expression(f"^{source}$", deadline)), shapes)

    def _by_output_type(self, of_tensor: Ints, types: Mask, known: list[str | None]) -> Mask:
        tables = self._tables
        types = types & np.array([each is not None for each in known])
        found = np.zeros(tables.size, np.bool_)
        found[tables.producer[types[of_tensor]]] = True
        return found

    def by_attribute(self, text: str, deadline: Deadline) -> Mask:
        name, _, value = text.partition("=")
        sets, names, values = self._attributes
        chosen = np.flatnonzero(names.named(name or "*", deadline))
        if value:
            wanted = _atoms(value)
            equal = []
            for row in chosen.tolist():
                deadline.check()
                equal.append(_atoms(msgspec.json.encode(values[row]).decode()) == wanted)
            chosen = chosen[np.array(equal, np.bool_)]
        return np.isin(self._tables.names.attributes, sets[chosen])

    @cached_property
    def _attributes(self) -> tuple[Ints, Texts, list[Json]]:
        """The set, name and value of each attribute of each distinct set."""
        decoded = map(msgspec.json.decode, self._tables.names.attribute_sets)
        rows = [(at, name, value) for at, each in enumerate(decoded) for name, value in each.items()]
        return ints(row[0] for row in rows), Texts.of(row[1] for row in rows), [row[2] for row in rows]


def select(texts: Texts, word: str | Expression) -> Mask:
    return texts.containing(word) if isinstance(word, str) else texts.matching(word)


def _atoms(value: str) -> list[str]:
    """A value without its spelling: `[1, 2.0]` is `1,2`, and `"SAME"` is `same`."""
    return [_number(atom) for atom in _VALUE_NOISE.sub("", value).casefold().split(",")]


def _number(atom: str) -> str:
    try:
        return repr(float(atom))
    except ValueError:
        return atom
