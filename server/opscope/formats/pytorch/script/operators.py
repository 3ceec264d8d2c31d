"""Turns a call of an operator into a step, with tensors as operands and other arguments as attributes."""

from typing import Any

from opscope.formats.pytorch.script import folding
from opscope.formats.pytorch.script.trace import Trace
from opscope.formats.pytorch.script.values import (
    UNINITIALIZED,
    Box,
    Packed,
    Unsupported,
    Wire,
    is_constant,
    kind_of,
    members,
)
from opscope.ir import Json
from opscope.operators.aten import signatures
from opscope.operators.aten.names import plain_name
from opscope.operators.aten.set import OPERATORS
from opscope.operators.aten.signatures import DTYPES, OPERAND, OPTIONAL_TENSORS
from opscope.operators.sharing import Sharing
from opscope.parsing import values

_EDITS_LIST = ("append", "extend", "insert", "set_item", "reverse")
_TAKES_LIST = (*_EDITS_LIST, "getitem", "slice", "add", "mul", "pop")
_UNBUILT = ("pop", "prim::ModuleContainerIndex")
_PLACEMENT = ("device", "layout", "pin_memory", "requires_grad")  # of no consequence for shapes or costs
_VIEWS = (Sharing.VIEW, Sharing.STRIDED)
_TO_NUMBER = ("Int", "IntImplicit", "ScalarImplicit")


def call(trace: Trace, op: str, arguments: list[Any], keywords: dict[str, Any], count: int = 1) -> Any:
    """`count` is the number of results, which are a tuple if there are several."""
    name = plain_name(op)
    if not keywords and (folded := folding.fold(trace, op, name, arguments)) is not folding.OPEN:
        return folded
    if "::" in op and name.endswith("prepack"):
        return _packed(name, arguments)
    first = arguments[0] if arguments else None
    maker = first.held.step if isinstance(first, Box) and isinstance(first.held, Wire) else None
    if name in _TO_NUMBER and maker and maker.op == "prim::NumToTensor" and maker.inputs:  # as tracing writes
        return _result(trace, trace.wire(Box(maker.inputs[0])))
    if name in _UNBUILT:
        raise Unsupported(f"it applies {op} to a list that depends on its inputs")
    kinds = [kind_of(each) for each in arguments]
    named = signatures.names(name, kinds)
    if op.startswith(("quantized::", "prepacked::")):
        named = _with_output_scale(named, arguments)
    given = {named[at] if at < len(named) else f"arg{at}": each for at, each in enumerate(arguments)}
    inputs, attributes = _Arguments(trace, name).sorted(given | keywords)
    kind = signatures.result_kind(name, kinds)
    wires = trace.emit(op, inputs, attributes, [kind] * count if kind == "tensor" else [kind])
    if kind == "tensors" and (items := wires[0].known.items) is not None and name not in _TAKES_LIST:
        return trace.box(unpack(trace, trace.box(wires[0]), len(items)), holds_tensors=True)
    sharing = OPERATORS.listed_sharing(op)
    if isinstance(first, Box) and (sharing == Sharing.IN_PLACE or name in _EDITS_LIST):
        _overwrite(trace, first, wires[0])
        return first
    results = tuple(_result(trace, wire) for wire in wires)
    if isinstance(first, Box) and sharing in _VIEWS and kind == "tensor":
        for result in results:
            result.base = first.base or first
    return results if len(results) > 1 else results[0]


def unpack(trace: Trace, value: Any, count: int) -> tuple[Any, ...]:
    if (listed := members(value)) is not None:
        if len(listed) != count:
            raise Unsupported("it takes a list apart into another number of values than that has")
        return listed
    if value is UNINITIALIZED:
        return (value,) * count
    wire = trace.wire(value)
    maker, name = wire.step, plain_name(wire.step.op) if wire.step else ""
    if maker and wire.kind == "tensors" and name not in _TAKES_LIST and not name.startswith("prim::"):
        outer, trace.scope = trace.scope, maker.scope  # a split has each part as a result of its own
        wires = trace.emit(maker.op, maker.inputs, maker.attributes, ["tensor"] * count)
        trace.scope = outer
    else:
        if maker and name == "size":
            trace.learn_rank(maker.inputs[0], count)
        wires = trace.emit(
            "prim::ListUnpack", [wire], {}, ["number" if wire.kind == "numbers" else "tensor"] * count
        )
    return tuple(_result(trace, each) for each in wires)


def _result(trace: Trace, wire: Wire) -> Any:
    """A number that the weights alone decide, such as a layer's width, is that number."""
    known = wire.known.values
    if known is None or not all(isinstance(each, int | float) for each in known):
        return trace.box(wire)
    numbers = tuple(map(bool, known)) if wire.known.dtype == "bool" else known
    if wire.kind == "number" and wire.known.shape == ():
        return numbers[0]
    return trace.box(numbers if wire.kind == "numbers" else wire)


def _overwrite(trace: Trace, target: Box, wire: Wire) -> None:
    """Whatever reads the tensor from now on, or the one that it is a view of, reads this result."""
    trace.write(target, wire)
    if target.base:
        [whole] = trace.emit("prim::AfterWrite", [trace.wire(target.base), wire], {}, ["tensor"])
        trace.write(target.base, whole)


def _with_output_scale(names: tuple[str, ...], arguments: list[Any]) -> tuple[str, ...]:
    """A quantized operator ends in the scale and the zero point of its result."""
    if any(isinstance(each, Packed) for each in arguments):
        names = ()
    if len(arguments) < 3 or not isinstance(arguments[-2], float):
        return names
    before = (*names, *(f"arg{at}" for at in range(len(names), len(arguments))))[: len(arguments) - 2]
    return (*before, "output_scale", "output_zero_point")


def _packed(name: str, arguments: list[Any]) -> Packed:
    names = signatures.names(name.partition("_prepack")[0].removesuffix("_clamp"), ())[3:]
    if name.startswith("conv_transpose"):
        names = ("stride", "padding", "output_padding", "dilation", "groups")
    tensors = [each if isinstance(each, Box) else None for each in arguments[:2]]
    return Packed(tensors, dict(zip(names, arguments[2:], strict=False)))


class _Arguments:
    def __init__(self, trace: Trace, op: str) -> None:
        self._trace = trace
        self._op = op
        self._inputs: list[Wire | None] = []

    def sorted(self, given: dict[str, Any]) -> tuple[list[Wire | None], dict[str, Json]]:
        others: dict[str, Any] = {}
        for key, value in given.items():
            kind, listed = kind_of(value), members(value)
            if isinstance(value, Packed):
                self._add_packed(value)
                others |= value.settings
            elif kind == "tensors" and listed is not None and self._op not in _TAKES_LIST:
                for each in listed:
                    self._add_packed(each) if isinstance(each, Packed) else self._add(each)
            elif kind in ("tensor", "tensors") or (kind == "none" and key in OPTIONAL_TENSORS):
                self._add(value)
            elif kind != "none" and key not in _PLACEMENT:
                others[key] = value
        attributes = {key: self._written(value) for key, value in others.items()}
        if type(code := attributes.get("dtype")) is int and 0 <= code < len(DTYPES):
            attributes["dtype"] = DTYPES[code]
        return self._inputs, attributes

    def _add(self, value: Any) -> None:
        self._inputs.append(None if value is None else self._trace.wire(value))

    def _add_packed(self, packed: Packed) -> None:
        scope = self._trace.scope
        for tensor in packed.tensors:
            self._add(tensor)
        if scope and len(packed.tensors) == 2:  # saved by position, without names
            for wire, role in zip(self._inputs[-2:], ("weight", "bias"), strict=True):
                if wire and not wire.step:
                    wire.name = f"{scope.name}.{role}"

    def _written(self, value: Any, is_member: bool = False) -> Json:
        if is_constant(value):
            return values.plain(value)
        if not is_member and (listed := members(value)) is not None:
            self._trace.spend(len(listed))
            if all(map(is_constant, listed)):
                return values.plain(listed)
            return [self._written(each, is_member=True) for each in listed]
        if (listed := members(value)) is not None and all(map(is_constant, listed)):
            self._trace.spend(len(listed))
            return values.plain(listed)
        self._add(value)
        return f"{OPERAND}{len(self._inputs) - 1}"
