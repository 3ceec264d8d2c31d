"""Writes a derived graph, operator by operator, inside the scopes of its modules."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from opscope.checkpoints.binding import Binding
from opscope.checkpoints.description import Conversion
from opscope.checkpoints.entries import Entry
from opscope.checkpoints.names import scopes_of
from opscope.ir import Dim, Json, Limits, Model, Node, TensorType, Value, Weight
from opscope.ir.tensors import Purpose
from opscope.operators.derived import DOMAIN
from opscope.operators.onnx.dtypes import DTYPES
from opscope.parsing.limits import enforce

_OPSETS = {"": 29, "com.microsoft": 1, DOMAIN: 1}
_CODES = {dtype: code for code, dtype in DTYPES.items()}


class Builder:
    """An operator's type may have a domain before it: `com.microsoft:QuickGelu`."""

    def __init__(
        self, format: str, binding: Binding, dtype: str, conversions: frozenset[Conversion], limits: Limits
    ) -> None:
        self.model = Model(format, opsets=dict(_OPSETS), provenance="derived")
        self.model.add_graph("main")
        self.binding = binding
        self.dtype = dtype
        self.conversions = conversions
        self.has_cache = True  # not under a head that never generates
        self._limits = limits
        self._module = ""  # with a dot at its end
        self._path: tuple[str, ...] = ()
        self._prefix = "/"
        self._uses: dict[str, int] = {}
        self._constants: dict[tuple[str, str], Value] = {}
        self._weights: dict[str, Value] = {}
        self._results: list[Value] = []
        self._kept: list[Value] = []

    @contextmanager
    def scope(self, module: str, kind: str = "") -> Iterator[None]:
        """Tensors and operators inside are named after it. `kind` is its class."""
        before = self._module, self._path, self._prefix
        if module:
            self._module += f"{module}."
            self._path += scopes_of(module)
            self._prefix = f"/{'/'.join(self._path)}/"
            if kind:
                self.model.scope_types[self._path] = kind
        yield
        self._module, self._path, self._prefix = before

    def layers(self, container: str, count: int, kind: str) -> Iterator[int]:
        """Each round of a loop over this is inside one layer's scope."""
        counts = self.model.graphs[0].counts
        for number in range(count):
            before = counts.get("op", 0)
            with self.scope(f"{container}.{number}", kind):
                yield number
            enforce(
                self._limits, "max_operators", counts["op"] + (counts["op"] - before) * (count - number - 1)
            )

    def name(self, own: str) -> str:
        return self._module + own

    # Operators

    def op(self, type: str, *inputs: Value | None, **attributes: Json) -> Value:
        return self.ops(1, type, *inputs, **attributes)[0]

    def ops(self, results: int, type: str, *inputs: Value | None, **attributes: Json) -> list[Value]:
        domain, _, type = type.rpartition(":")
        name = self._prefix + type
        self._uses[name] = uses = self._uses.get(name, -1) + 1
        name += f"_{uses}" if uses else ""
        outputs = [Value(f"{name}_output_{port}") for port in range(results)]
        self.model.add(
            0, Node("op", name, type, list(inputs), outputs, attributes, self._path, domain=domain)
        )
        return outputs

    def cast(self, value: Value, dtype: str) -> Value:
        return self.op("Cast", value, to=_CODES[dtype])

    def regroup(self, value: Value, *last: int) -> Value:
        """Keeps the batch and the positions, and gives what follows them these sizes."""
        return self.op("Reshape", value, self.integers(0, 0, *last))

    def split(self, value: Value, *sizes: int) -> list[Value]:
        return self.ops(len(sizes), "Split", value, self.integers(*sizes), axis=-1)

    # The graph's ends

    def input(self, name: str, dtype: str, *shape: Dim) -> Value:
        value = Value(name, TensorType(dtype, shape))
        self.model.add(0, Node("input", name, outputs=[value]))
        return value

    def output(self, name: str, value: Value) -> None:
        value.name = name
        self._results.append(value)

    def keep(self, name: str, value: Value) -> None:
        """An output that only the next run needs."""
        if self.has_cache:
            value.name = name
            self._kept.append(value)

    def finish(self) -> Model:
        for value in (*self._results, *self._kept):
            self.model.add(0, Node("output", value.name, inputs=[value]))
        return self.model

    # Numbers that the configuration implies

    def integers(self, *numbers: int) -> Value:
        return self._constant(TensorType("int64", (len(numbers),)), numbers, str(list(numbers)))

    def integer(self, number: int, dtype: str = "int64") -> Value:
        return self._constant(TensorType(dtype, ()), (number,), str(number))

    def real(self, number: float) -> Value:
        return self._constant(TensorType(self.dtype, ()), (number,), f"{number:.8g}")

    def _constant(self, type: TensorType, numbers: tuple[float, ...], text: str) -> Value:
        key = type.dtype or "", text
        if key not in self._constants:
            data = Weight(text, values=numbers, purpose="fixed", stored_bytes=0, is_implied=True)
            self._constants[key] = value = Value(f"{type.dtype} {text}", type, data)
            self.model.add(0, Node("weight", value.name, outputs=[value]))
        return self._constants[key]

    # Stored tensors

    def has(self, own: str) -> bool:
        return self.binding.has_tensors and self.binding.find(self.name(own)) is not None

    def weight(self, own: str, *shape: int, purpose: Purpose = "parameter", is_matrix: bool = False) -> Value:
        """In the dtype of the activations. `is_matrix` marks what a quantizer may have packed."""
        return self.bound(self.binding.take(self.name(own), shape, is_matrix), purpose)

    def bound(self, entry: Entry, purpose: Purpose = "parameter") -> Value:
        scales = [self.stored(scale, "scale") for scale in entry.scales]
        return self._decoded(self.stored(entry, purpose), scales)

    def stacked(self, names: Iterable[str], *shape: int) -> Value:
        """Tensors of one shape, along a new first axis."""
        entries = [self.binding.take(self.name(own), shape) for own in names]
        if len({tuple(part.type for part in (entry, *entry.scales)) for entry in entries}) > 1:
            return self._stack([self.bound(entry) for entry in entries])
        codes = self._stack([self.stored(entry, "parameter") for entry in entries])
        alike = zip(*(entry.scales for entry in entries), strict=True)
        return self._decoded(codes, [self._stack([self.stored(s, "scale") for s in each]) for each in alike])

    def turned(self, weight: Value) -> Value:
        """With its last two axes exchanged."""
        shape = weight.type.shape or ()
        order = [*range(len(shape) - 2), len(shape) - 1, len(shape) - 2]
        result = self.op("Transpose", weight, perm=order)
        result.type = TensorType(weight.type.dtype, tuple(shape[axis] for axis in order))
        return result

    def stored(self, entry: Entry, purpose: Purpose) -> Value:
        if entry.name not in self._weights:
            self._weights[entry.name] = value = entry.value(purpose)
            self.model.add(0, Node("weight", entry.name, outputs=[value], path=self._path))
        return self._weights[entry.name]

    def _stack(self, values: list[Value]) -> Value:
        result, first = self.op(f"{DOMAIN}:Stack", *values), values[0].type
        result.type = TensorType(first.dtype, (len(values), *(first.shape or ())))
        return result

    def _decoded(self, value: Value, scales: list[Value]) -> Value:
        if scales or value.type.dtype not in _CODES:
            result = self.op(f"{DOMAIN}:Dequantize", value, *scales, to=self.dtype)
        elif value.type.dtype != self.dtype:
            result = self.cast(value, self.dtype)
        else:
            return value
        result.type = TensorType(self.dtype, value.type.shape)
        return result
