"""Sorts a model's stored tensors into parameters and constants. See docs/reference/parameters.md."""

from collections.abc import Hashable, Iterable
from functools import cache
from itertools import compress
from math import prod

from msgspec.structs import replace

from opscope.ir import TensorType, Value, Weight, dtypes
from opscope.operators import Meaning
from opscope.operators.attributes import may_be_weights
from opscope.structure import liveness
from opscope.structure.dependence import Dependence, Depends
from opscope.structure.effects import Effects
from opscope.structure.flow import Flow
from opscope.structure.stored.masks import Masks
from opscope.structure.stored.tables import Tables, long_axes
from opscope.structure.stored.uses import CODED, FOREIGN, NUMBERS, SCALE, UNPACKED, WEIGHT, Use, Uses
from opscope.structure.tree import Noise, Stored

_UNDESCRIBED = Weight()
_MULTIPLYING = frozenset({"convolution", "linear", "recurrent"})
_PARAMETER, _SCALE, _CONSTANT = range(3)
_DATA = int(Depends.DATA)

_Size = tuple[int | None, int | None, int]  # elements, their bytes, and the bits of one


def take_stock(flow: Flow, noise: bytearray) -> Stored:
    return _Stock(flow, noise).stored


class _Stock:
    def __init__(self, flow: Flow, noise: bytearray) -> None:
        self._flow = flow
        self._model = model = flow.model
        self._assumed = flow.format.conventions.assumed_dtype
        self._effects = effects = Effects(flow)
        self._dependence = dependence = Dependence(flow, effects)
        alive = liveness.Liveness(flow)
        is_live = alive.is_live
        self._noise = noise
        self._running: list[int] = []
        for members in (model.graphs[at].nodes for at in alive.graphs):
            self._running += compress(members, map(is_live.__getitem__, members))
        self._uses = Uses(flow, effects, dependence, is_live)
        self._uses.start_at(filter(dependence.may_read_stored().__getitem__, self._running), self._is_start)
        tables = Tables(flow, effects, dependence)
        self._tables = {*Masks(flow, effects, dependence).find(), *tables.frequencies(), *tables.rotations()}
        self._scales = set(tables.scales())
        for palette, codes, is_packed in tables.palettes():
            if (use := self._uses.get(palette)) and use.ways & WEIGHT:
                self._uses[codes] = replace(use, ways=use.ways | (UNPACKED if is_packed else 0))
                self._scales.add(palette)
        self._vouched: set[int] = set()  # operators that read what the file itself calls a parameter
        # A large model has many tensors but few types, so what follows from a type is worked out once.
        self._kinds: dict[tuple[TensorType, str | None, int, bool], int] = {}
        self._sizes: dict[TensorType, _Size] = {}
        zeros = [0] * len(model.nodes)
        self.stored = Stored(
            alive.is_needed,
            alive.runs(),
            dependence.on,
            zeros[:],
            zeros[:],
            zeros[:],
            zeros[:],
            [],
            self._tables,
        )
        self._count_tensors()
        self._count_operators()

    def _is_start(self, index: int) -> bool:
        """Whether it is an operator that sees data, or an end of a computation that sees none."""
        node, meaning = self._model.nodes[index], self._effects.meanings[index]
        if meaning.trains or (self._noise[index] and self._noise[index] == Noise.TRAINING):
            return False
        if self._effects.moving and self._effects.moving.get(node.graph):  # its callers stand for it
            return False
        if node.kind == "output" or (self._dependence.on[index] == _DATA and meaning.forwards != ()):
            return True
        is_open_ended = not self._model.graphs[node.graph].counts.get("output")
        return is_open_ended and not self._flow.readers[index] and liveness.computes(self._flow, index)

    def _count_tensors(self) -> None:
        """Each once, however many nodes stand for it."""
        best: dict[Hashable, tuple[int, int, Value]] = {}
        has_kernels = False
        nodes, main, constant = self._model.nodes, self._model.main, self._flow.constants.constant
        for index, value in self._effects.leaves.items():
            if not constant[index]:
                continue
            data, kind = value.data or _UNDESCRIBED, self._kind(index, value)
            key = data.storage or (index if data.offset is None else (data.file, data.offset, data.length))
            entry = kind, index, value
            rival = best.setdefault(key, entry)
            if rival is not entry and (kind, nodes[index].graph != main) < (
                rival[0],
                nodes[rival[1]].graph != main,
            ):
                best[key] = entry
            if not has_kernels and kind == _PARAMETER:
                has_kernels = self._is_kernel(index, value)
        self._count(best.values())
        # A model that is shared for its structure alone has fills where its weights would be.
        fills = [] if has_kernels else self._flow.constants.fills()
        if any(self._is_kernel(value.producer, value) for value in fills):
            kinds = [(self._kind(value.producer, value), value.producer, value) for value in fills]
            self._count(entry for entry in kinds if entry[0] == _PARAMETER)

    def _is_kernel(self, index: int, value: Value) -> bool:
        use = self._uses.get(index)
        is_matrix = len(self._flow.constants.shape(value) or ()) > 1
        return bool(use and use.slot and is_matrix and self._meaning(use).category in _MULTIPLYING)

    def _kind(self, index: int, value: Value) -> int:
        purpose = value.data.purpose if value.data else None
        if purpose in ("parameter", "scale"):
            return _PARAMETER if purpose == "parameter" else _SCALE
        use = self._uses.get(index)
        if use is None:
            return _CONSTANT
        if not use.ways & NUMBERS or index in self._scales:
            return _SCALE
        type = value.type
        if purpose == "fixed" or type.shape is None or type.dtype == "resource":
            return self._kind_of_numbers(index, value, use)
        key = type, purpose, use.ways, index in self._tables
        if (kind := self._kinds.get(key)) is None:
            kind = self._kinds[key] = self._kind_of_numbers(index, value, use)
        return kind

    def _kind_of_numbers(self, index: int, value: Value, use: Use) -> int:
        """Of a tensor whose values enter the arithmetic."""
        purpose = value.data and value.data.purpose
        dtype = self._flow.constants.dtype(value)
        if dtype in ("bool", "string") or dtypes.bits(dtype) == 0:
            return _CONSTANT
        is_weight = bool(use.ways & (WEIGHT | CODED))
        shape = self._flow.constants.shape(value)
        may_be_packed = use.ways & FOREIGN and dtype != "int64" and long_axes(shape or ()) > 1
        if dtypes.is_integer(dtype) and (dtypes.bits(dtype) or 0) > 16 and not (is_weight or may_be_packed):
            return _CONSTANT
        if purpose == "variable":
            return _PARAMETER
        if shape is None:  # it may be a weight of unknown size, or anything else
            return _PARAMETER if is_weight and not (value.data and value.data.preview) else _CONSTANT
        if purpose == "fixed":
            is_statistic = self._meaning(use).slots[use.slot : use.slot + 1] in (("mean",), ("var",))
            is_frozen = dtypes.is_quantized(dtype) and (
                is_weight or may_be_packed or self._meaning(use).category == "embedding"
            )
            if not is_statistic and not (is_frozen and dtype != "int64"):
                return _CONSTANT
        if not shape or not (use.ways & WEIGHT or long_axes(shape)) or index in self._tables:
            return _SCALE if use.ways & SCALE else _CONSTANT
        return _PARAMETER

    def _size(self, value: Value) -> _Size:
        shape = self._flow.constants.shape(value)
        sizes = [size for size in shape or () if isinstance(size, int) and size >= 0]
        elements = prod(sizes) if shape is not None and len(sizes) == len(shape) else None
        dtype = self._flow.constants.dtype(value) or self._assumed
        found = elements, dtypes.byte_count(dtype, elements or 0), dtypes.bits(dtype) or 0
        if shape is not None and shape is value.type.shape and value.type.dtype != "resource":
            self._sizes[value.type] = found
        return found

    def _count(self, tensors: Iterable[tuple[int, int, Value]]) -> None:
        """Each is its kind, its node and its value."""
        stored, nodes, operators = self.stored, self._model.nodes, cache(self._flow.format.operators)
        use_of, size_of = self._uses.get, self._sizes.get
        for kind, index, value in tensors:
            use, data = use_of(index), value.data or _UNDESCRIBED
            owner = use.owner if use and nodes[use.owner].kind == "op" else index
            elements, typed_bytes, bits = size_of(value.type) or self._size(value)
            size = data.stored_bytes
            if size is None:
                size = typed_bytes or data.length or 0
            if kind == _CONSTANT:
                stored.constant_bytes[owner] += size
                continue
            stored.weight_bytes[owner] += size
            stored.weights.append(index)
            if kind == _SCALE:
                continue
            if use and elements:
                elements = operators(use.reader.domain).values_in(use.reader, use.slot, bits, elements)
                is_vouched = data.purpose in ("parameter", "variable")
                if is_vouched:
                    self._vouched.add(owner)
                if use.ways & UNPACKED or (use.ways & FOREIGN and not is_vouched):
                    stored.unknown_weights[owner] = 1
            if elements is None:
                stored.unknown_weights[owner] = 1
            stored.params[owner] += elements or 0

    def _count_operators(self) -> None:
        """Weights that lie in attributes, or where they cannot be seen."""
        model, stored, meanings = self._model, self.stored, self._flow.meanings
        columns = self._flow.columns
        may_hold = self._flow.typed(lambda meaning: meaning.opaque) | columns.having(lambda type: type.domain)
        for index in filter(may_hold.tolist().__getitem__, self._running):
            node = model.nodes[index]
            if meanings[index].opaque and not node.calls:
                stored.unknown_weights[index] |= index not in self._vouched
            elif node.domain and node.attributes and not node.calls:
                elements = self._in_attributes(index)
                stored.params[index] += elements or 0
                stored.weight_bytes[index] += 4 * (elements or 0)
                stored.unknown_weights[index] |= elements is None
        for finding in model.findings:
            if finding.code in ("unknown-weights", "missing-function") and finding.node is not None:
                stored.unknown_weights[finding.node] = 1

    def _in_attributes(self, index: int) -> int | None:
        node = self._model.nodes[index]
        if self._effects.is_known(index):
            return self._flow.format.operators(node.domain).values_in_attributes(node)
        return None if any(map(may_be_weights, node.attributes.values())) else 0

    def _meaning(self, use: Use) -> Meaning:
        return self._flow.format.meaning(use.reader)
