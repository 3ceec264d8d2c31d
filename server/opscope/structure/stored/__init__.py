"""Sorts a model's stored tensors into parameters and constants. docs/parameters.md has the definitions."""

from collections.abc import Hashable, Iterator
from math import prod

from opscope.ir import Value, Weight, dtypes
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
        self._running = [index for at in alive.graphs for index in model.graphs[at].nodes if is_live[index]]
        self._uses = Uses(flow, effects, dependence, is_live)
        for index in self._starts(noise):
            self._uses.start_at(index)
        tables = Tables(flow, effects, dependence)
        self._tables = {*Masks(flow, effects, dependence).find(), *tables.frequencies(), *tables.rotations()}
        self._scales = set(tables.scales())
        for palette, codes, is_packed in tables.palettes():
            if (use := self._uses.get(palette)) and use.ways & WEIGHT:
                self._uses[codes] = use._replace(ways=use.ways | (UNPACKED if is_packed else 0))
                self._scales.add(palette)
        self._vouched: set[int] = set()  # operators that read what the file itself calls a parameter
        zeros = [0] * len(model.nodes)
        self.stored = Stored(
            alive.is_needed, alive.runs(), dependence.on, zeros[:], zeros[:], zeros[:], zeros[:], []
        )
        self._count_tensors()
        self._count_operators()

    def _starts(self, noise: bytearray) -> Iterator[int]:
        """The operators that see data, and the ends of a computation that sees none."""
        flow, on, nodes = self._flow, self._dependence.on, self._model.nodes
        is_open_ended = [not graph.counts.get("output") for graph in self._model.graphs]
        for index in self._running:
            node, meaning = nodes[index], self._effects.meanings[index]
            if not node.inputs or meaning.trains or noise[index] == Noise.TRAINING:
                continue
            if self._effects.moving.get(node.graph):  # its callers stand for it
                continue
            if (
                node.kind == "output"
                or (on[index] == Depends.DATA and meaning.forwards != ())
                or (is_open_ended[node.graph] and not flow.readers[index] and liveness.computes(flow, index))
            ):
                yield index

    def _count_tensors(self) -> None:
        """Each once, however many nodes stand for it."""
        best: dict[Hashable, tuple[int, bool, int, Value]] = {}
        has_kernels = False
        main = self._model.main
        for index, node in enumerate(self._model.nodes):
            if node.outputs and not node.inputs and self._flow.constants.constant[index]:
                value = node.outputs[0]
                data, kind = value.data or _UNDESCRIBED, self._kind(index, value)
                key = data.storage or (
                    index if data.offset is None else (data.file, data.offset, data.length)
                )
                if key not in best or (kind, node.graph != main) < best[key][:2]:
                    best[key] = kind, node.graph != main, index, value
                if not has_kernels and kind == _PARAMETER:
                    has_kernels = self._is_kernel(index, value)
        for kind, _, index, value in best.values():
            self._count(kind, index, value)
        # A model that is shared for its structure alone has fills where its weights would be.
        fills = [] if has_kernels else self._flow.constants.fills()
        if any(self._is_kernel(value.producer, value) for value in fills):
            for value in fills:
                if self._kind(value.producer, value) == _PARAMETER:
                    self._count(_PARAMETER, value.producer, value)

    def _is_kernel(self, index: int, value: Value) -> bool:
        use = self._uses.get(index)
        is_matrix = len(self._flow.constants.shape(value) or ()) > 1
        return bool(use and use.slot and is_matrix and self._meaning(use).category in _MULTIPLYING)

    def _kind(self, index: int, value: Value) -> int:
        purpose = value.data and value.data.purpose
        if purpose == "parameter":
            return _PARAMETER
        use = self._uses.get(index)
        if use is None:
            return _CONSTANT
        if not use.ways & NUMBERS or index in self._scales:
            return _SCALE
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

    def _count(self, kind: int, index: int, value: Value) -> None:
        stored, use, data = self.stored, self._uses.get(index), value.data or _UNDESCRIBED
        owner = use.owner if use and self._model.nodes[use.owner].kind == "op" else index
        shape = self._flow.constants.shape(value)
        sizes = [size for size in shape or () if isinstance(size, int) and size >= 0]
        elements = prod(sizes) if shape is not None and len(sizes) == len(shape) else None
        dtype = self._flow.constants.dtype(value) or self._assumed
        size = data.stored_bytes
        if size is None:
            size = dtypes.byte_count(dtype, elements or 0) or data.length or 0
        if kind == _CONSTANT:
            stored.constant_bytes[owner] += size
            return
        stored.weight_bytes[owner] += size
        stored.weights.append(index)
        if kind == _SCALE:
            return
        if use and elements:
            elements = self._flow.format.operators(use.reader.domain).values_in(
                use.reader, use.slot, dtypes.bits(dtype) or 0, elements
            )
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
        for index in self._running:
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
