"""What a network makes beside its main stream, such as masks, positions and sizes."""

import re
from typing import NamedTuple

from opscope.ir import Value
from opscope.ir.topology import post_order
from opscope.structure.flow import Flow
from opscope.structure.identity import Identity
from opscope.structure.operands import attributes_of, commutes, is_idle, is_learned
from opscope.structure.tree import Noise

COMPUTED = "?"  # a size that is only known when the model runs

_COMPARES = re.compile(r"greater\w*|less\w*|[gl][te]", re.IGNORECASE)
_AT_MOST = re.compile(r"le|less_?(or)?_?equal", re.IGNORECASE)
_SHIFTS = ("add", "subtract")
_WHOLE = re.compile(r"\[?-?(\d{1,9})(\.0)?\]?")
_MOST_CONSTANTS = 16
_MOST_STEPS = 6
_LARGEST_MASK = 400  # operators


class History(NamedTuple):
    """Hashes of how a tensor is made."""

    recipe: int  # the operators and their settings
    exact: int  # those, and which inputs and tables they start from


class Sides:
    def __init__(self, flow: Flow, noise: bytearray, identity: Identity) -> None:
        self._flow = flow
        self._noise = noise
        self._identity = identity
        self._histories: dict[int, History | None] = {}
        self._constants: dict[int, frozenset[str]] = {}
        self._seen: set[int] = set()
        self._sizes: dict[int, tuple[str, ...]] = {}

    def history(self, start: int) -> History | None:
        """None for a node on the main stream: one that data reaches through a layer with weights."""
        known, feeders, kins = self._histories, self._flow.feeders, self._identity.kins
        path = [] if start in known else [(start, iter(feeders[start]))]
        while path:
            index, sources = path[-1]
            if self._noise[index] == Noise.SHAPE:
                known[index] = History(sizes := hash(self.sizes(index)), sizes)
                path.pop()
                continue
            source = next((source for source in sources if not known.get(source)), None)
            if kins[index] or source in known:
                known.update(dict.fromkeys(index for index, _ in path))
                break
            if source is None:
                known[index] = self._made(index)
                path.pop()
            else:
                path.append((source, iter(feeders[source])))
        return known[start]

    def _made(self, index: int) -> History:
        flow, identity = self._flow, self._identity
        meaning = flow.meanings[index]
        sources = [each for source in flow.feeders[index] if (each := self._histories[source])]
        if meaning.role == "input":
            return History(0, hash((0, index)))
        if len(sources) == 1 and (
            self._noise[index] in (Noise.PLUMBING, Noise.QUANTIZE) or is_idle(flow, index)
        ):
            return sources[0]
        recipes, exacts = [each.recipe for each in sources], [each.exact for each in sources]
        if commutes(flow.model.nodes[index], meaning):
            recipes, exacts = sorted(recipes), sorted(exacts)
        label = identity.labels[index]
        for table in identity.tables.get(index, ()):
            found = None if is_learned(table) else identity.fingerprints[table]
            recipes.append(hash(found if found and found.is_fixed else mask_form(table)))
            exacts.append(hash(found) if found else table.producer)
        return History(hash((label, *recipes)), hash((label, *exacts)))

    def sizes(self, index: int) -> tuple[str, ...]:
        """What shape arithmetic yields, as far as constants decide it: `?`, `? 2` or `16` for each size."""
        if index not in self._sizes:
            flow = self._flow
            if not flow.meanings[index].concatenates:
                self._sizes[index] = (self._size(index),)
                return self._sizes[index]
            found: list[str] = []
            for value in filter(None, flow.model.nodes[index].inputs):
                if value.producer >= 0 and flow.constants.folded[value.producer]:
                    found += listed(flow, value)
                elif value.producer >= 0:
                    found.append(self._size(value.producer))
            self._sizes[index] = tuple(found)
        return self._sizes[index]

    def _size(self, start: int) -> str:
        """Exporters pick one size out of a shape in many ways, so only arithmetic on it counts."""
        flow, noise, known = self._flow, self._noise, self._constants

        def before(index: int) -> list[int]:
            sources = () if flow.meanings[index].reads_shape else flow.feeders[index]
            return [source for source in sources if noise[source] == Noise.SHAPE]

        for index in post_order(start, before, self._seen):
            found = frozenset[str]().union(*(known.get(source, ()) for source in before(index)))
            meaning = flow.meanings[index]
            if (meaning.category == "arithmetic" or meaning.concatenates) and len(found) < _MOST_CONSTANTS:
                found = found.union(self._numbers(index)) - {"-1", "0"}
            known[index] = found
        return " ".join([COMPUTED, *sorted(known[start])])

    def _numbers(self, index: int) -> list[str]:
        """An operator's constant operands, which some formats keep as attributes."""
        flow = self._flow
        node = flow.model.nodes[index]
        rows = [value for value in node.inputs if value and value.producer >= 0]
        found = [text for row in rows if flow.constants.folded[row.producer] for text in listed(flow, row)]
        if flow.meanings[index].category == "arithmetic":
            found += [str(value) for _, value in attributes_of(node) if type(value) in (int, float)]
        return found

    def takes_mask(self, index: int, slot: int) -> bool:
        """Whether an operand masks attention's scores."""
        flow = self._flow
        meaning = flow.meanings[index]
        if slot in meaning.mask_slots and meaning.category == "attention":
            return True
        if meaning.category != "arithmetic":
            return False
        for _ in range(_MOST_STEPS):
            readers = [reader for reader in flow.readers[index] if self._noise[reader] != Noise.SHAPE]
            categories = {flow.meanings[reader].category for reader in readers}
            if "softmax" in categories:
                return True
            if not readers or not categories <= {"arithmetic", "layout", "quantization", "reduction"}:
                break
            index = readers[0]
        return False

    def window(self, mask: Value) -> int | None:
        """How many positions a mask lets each one see: 0 for all that come before, and None if not known."""
        flow = self._flow

        def before(index: int) -> list[int]:
            return [] if flow.meanings[index].reads_shape else list(flow.feeders[index])

        stored = [flow.constants.stored.get(mask, mask)] if flow.constants.folded[mask.producer] else []
        windows: set[int] = set()
        compares = 0
        is_plain = True  # nothing goes into it that could hold a window unseen
        for count, index in enumerate(post_order(mask.producer, before, set())):
            if count > _LARGEST_MASK:
                return None
            stored += self._identity.tables.get(index, ())
            meaning, outputs = flow.meanings[index], flow.model.nodes[index].outputs
            if meaning.role == "input":
                is_plain &= all(len(value.type.shape or ()) < 3 for value in outputs)
            is_plain &= meaning.operation != "triangle" and meaning.category not in ("other", "control")
            if _COMPARES.fullmatch(self._name(index)):
                compares += 1
                windows |= self._widths(index)
        reaches = {value.data.reach if value.data else None for value in stored}
        if len(windows := windows | {reach for reach in reaches if reach}) == 1:
            return windows.pop()
        return 0 if not windows and is_plain and compares <= 1 and None not in reaches else None

    def _widths(self, comparison: int) -> set[int]:
        """The window in `key > query - window`, or in `abs(query - key) <= half`."""

        def whole(index: int) -> set[int]:
            return {int(match[1]) for match in map(_WHOLE.fullmatch, self._numbers(index)) if match} - {0, 1}

        found: set[int] = set()
        for source in self._flow.feeders[comparison]:
            if self._flow.meanings[source].operation in _SHIFTS:
                found |= whole(source)
            elif self._name(source).lower() == "abs" and _AT_MOST.fullmatch(self._name(comparison)):
                found |= {2 * half + 1 for half in whole(comparison)}
        return found

    def _name(self, index: int) -> str:
        node = self._flow.model.nodes[index]
        return self._flow.format.operators(node.domain).bare_name(node.op)


def mask_form(table: Value) -> tuple[int, bool | None]:
    """What is known of a stored mask's values."""
    data = table.data
    return (data.reach, data.causal) if data and data.reach is not None else (-1, None)


def listed(flow: Flow, value: Value) -> list[str]:
    """The numbers in a small constant."""
    stored = flow.constants.stored.get(value, value)
    if stored.data and stored.data.values is not None:
        return [str(number) for number in stored.data.values]
    if stored.data and stored.data.preview:
        return stored.data.preview.strip("[]").split(", ")
    return [COMPUTED]
