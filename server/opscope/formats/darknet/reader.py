"""Reads a `.cfg` into a model, and finds each weight in the `.weights` beside it."""

import struct

from opscope.formats.darknet import layer_weights, sections
from opscope.formats.darknet.sections import Section
from opscope.ir import Dim, Json, Model, Node, ReadError, TensorType, Value, Weight
from opscope.operators.darknet.meanings import MEANINGS, SYNONYMS
from opscope.operators.darknet.set import OPERATORS
from opscope.operators.shapes import Op
from opscope.parsing import bare_weights, values
from opscope.parsing.bare_weights import BareWeights
from opscope.parsing.layers import UNWORKABLE, Layers, float_type, stem_of
from opscope.parsing.source import Source

_VERSION = struct.Struct("<3i")
_LABELS = {
    "W": "weights",
    "B": "biases",
    "gamma": "scales",
    "mean": "rolling_mean",
    "var": "rolling_variance",
}
_LOGISTIC_BY_DEFAULT = ("convolutional", "deconvolutional", "local", "connected")


def read(source: Source) -> Model:
    layers = Layers("darknet", source, OPERATORS, follows_shapes=True)
    listed = sections.parse(source.text or "", layers.assembly)
    if len(listed) < 2:
        raise ReadError("no layer follows [net], so it may be truncated", listed[0].line if listed else None)
    net, *rest = listed
    layers.model.metadata |= {key: str(value) for key, value in net.settings.items()}
    with bare_weights.opened(layers, f"{stem_of(source)}.weights") as file:
        reader = _Reader(layers, file, net)
        for section in rest:
            reader.add(section)
    return layers.finish()


def _input_type(net: Section) -> TensorType:
    """The stated batch is a setting of training, and a detector runs with 1."""
    given = {key: size for key, size in net.settings.items() if isinstance(size, int) and size > 0}
    is_vector = "inputs" in given and "width" not in given
    sizes: list[Dim] = [
        given.get(key) for key in (["inputs"] if is_vector else ["channels", "height", "width"])
    ]
    return TensorType("float32", ("batch", *sizes))


class _Reader:
    def __init__(self, layers: Layers, file: BareWeights, net: Section) -> None:
        self._layers = layers
        self._file = file
        self._input = layers.add_input(Value("input", _input_type(net)))
        self._results: list[Value] = []
        self._weights: list[dict[str, Value]] = []
        self._is_transposed = False
        if version := file.read(_VERSION.size):
            major, minor, revision = _VERSION.unpack(version)
            self._is_transposed = max(major, minor) > 1000
            seen = int.from_bytes(file.read(8 if 10 * major + minor >= 2 else 4) or b"", "little")
            layers.model.metadata |= {
                "Weights version": f"{major}.{minor}.{revision}",
                "Images seen": f"{seen:,}",
            }

    def add(self, section: Section) -> None:
        op = SYNONYMS.get(section.type, section.type)
        name = f"{op}_{len(self._results)}"
        settings = section.settings
        if op in _LOGISTIC_BY_DEFAULT:
            settings.setdefault("activation", "logistic")
        # The edges say this, and a layer's number changes whenever one is put in above it.
        sources: dict[str, Json] = {
            key: settings.pop(key) for key in ("layers", "from", "share_index") if key in settings
        }
        operands = self._operands(op, sources, section.line)
        shared = self._position(sources.get("share_index"))
        weights = self._own_weights(name, op, settings, operands) if shared is None else self._weights[shared]
        result = Value(name)
        node = Node("op", name, op, self._layers.operands(op, operands, weights or {}), [result], settings)
        node.metadata = {"line": str(section.line)} | {key: str(value) for key, value in sources.items()}
        index = self._layers.add(node)
        if weights is None:
            self._file.pass_stranger(index)
        self._results.append(result)
        self._weights.append(weights or {})

    def _position(self, written: Json) -> int | None:
        """Of an earlier layer. A negative number counts back."""
        if not isinstance(written, int):
            return None
        position = written + len(self._results) if written < 0 else written
        return position if 0 <= position < len(self._results) else None

    def _operands(self, op: str, sources: dict[str, Json], line: int) -> list[Value]:
        key = "layers" if op == "route" else "from"
        if key not in sources and op in ("route", "shortcut", "scale_channels", "sam"):
            raise ReadError(f"[{op}] needs `{key}=`, to say which layers it reads", line)
        written = sources.get(key, [])
        operands = (
            [] if op in ("route", "implicit") else [self._results[-1] if self._results else self._input]
        )
        for entry in written if isinstance(written, list) else [written]:
            position = self._position(entry)
            operands.append(Value(f"layer {entry}") if position is None else self._results[position])
        return operands

    def _own_weights(
        self, name: str, op: str, settings: dict[str, Json], operands: list[Value]
    ) -> dict[str, Value] | None:
        layer = Op(op, "", 0, settings, list(map(self._layers.tensor, operands)), ())
        try:
            shapes = layer_weights.of(layer, self._is_transposed) if op in MEANINGS else None
        except UNWORKABLE:
            return None
        if shapes is None:
            return None
        weights = {}
        for slot, shape in shapes.items():
            part, dot, kind = slot.rpartition(".")
            value = Value(f"{name}.{part}{dot}{_LABELS[kind]}", float_type(shape), Weight(purpose="variable"))
            weights[slot] = self._layers.add_weight(value)
            is_left_out = settings.get("dontloadscales") and kind in layer_weights.STATISTICS
            if not (is_left_out or settings.get("dontload")):
                self._file.place(value, values.stored_bytes(value.type))
        return weights
