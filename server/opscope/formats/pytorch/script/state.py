"""The pickled modules and constants, as the values that a script's code reads."""

from typing import Any

from opscope.formats.pytorch import listing, objects
from opscope.formats.pytorch.containers import Zip
from opscope.formats.pytorch.listing import Found
from opscope.formats.pytorch.script.code import Class, Code
from opscope.formats.pytorch.script.interpreter import Interpreter
from opscope.formats.pytorch.script.trace import Trace
from opscope.formats.pytorch.script.values import (
    Box,
    Cell,
    Instance,
    Lost,
    Packed,
    Table,
    Wire,
    is_constant,
    members,
)
from opscope.formats.pytorch.views import View
from opscope.ir.tensors import Purpose
from opscope.operators.aten.buffers import buffer_purpose
from opscope.operators.shapes import Tensor
from opscope.parsing import values
from opscope.parsing.limits import enforce
from opscope.parsing.pickles import Made, Name

_NATIVE = "__torch__.torch.classes."  # classes that are written in C++
_BY_AXIS = ("stride", "padding", "dilation", "output_padding")


class State:
    def __init__(self, archive: Zip, code: Code, trace: Trace, interpreter: Interpreter) -> None:
        self.stored: dict[Wire, Found] = {}
        self.tied: dict[Wire, list[str]] = {}  # the further names of a parameter
        self._archive = archive
        self._code = code
        self._trace = trace
        self._interpreter = interpreter
        self._made: dict[int, Any] = {}  # by the identity of a record
        self._tensors: dict[tuple[Any, ...], tuple[Box, Wire]] = {}

    def value(self, item: Any, keys: tuple[str, ...], purpose: Purpose | None = None) -> Any:
        self._trace.spend(1 + len(keys))
        item = objects.untagged(item)
        if is_constant(item):
            return item
        if view := self._archive.views.of(item):
            return self._tensor(Found(keys, view, purpose))
        if id(item) not in self._made:
            enforce(self._archive.source.limits, "max_nesting", len(keys))
            self._made[id(item)] = Lost("a value that contains itself")
            self._made[id(item)] = self._built(item, keys)
        return self._made[id(item)]

    def _tensor(self, found: Found) -> Box:
        view = found.view
        if view.identity not in self._tensors:
            known = listing.weight(self._archive, view).values
            wire = Wire("tensor", Tensor(view.dtype, view.shape, known))
            self._tensors[view.identity] = Box(wire), wire
        box, wire = self._tensors[view.identity]
        first = self.stored.setdefault(wire, found)
        if found.purpose and not first.purpose:
            self.stored[wire] = found
        elif found.purpose and found is not first:
            self.tied.setdefault(wire, []).append(found.name)
        return box

    def _built(self, item: Any, keys: tuple[str, ...]) -> Any:
        if isinstance(item, list | tuple) and not isinstance(item, Name):
            parts = tuple(self.value(part, (*keys, str(at))) for at, part in enumerate(item))
            return Box(parts) if isinstance(item, list) else parts
        if not isinstance(item, Made):
            return Lost("a value of a type that is not read")
        if item.maker is None:
            pairs = [(key, part) for key, part in item.pairs if is_constant(key) and not _is_vast(key)]
            return Table({key: self.value(part, (*keys, objects.key_text(key))) for key, part in pairs})
        if str(item.maker).startswith(_NATIVE):
            return self._packed(self.value(item.state, (*keys, "packed")))
        kind = self._code.find(str(item.maker))
        if isinstance(kind, Class) and kind.base != "Enum":
            return self._instance(kind, item, keys)
        first = next(iter(item.arguments), None)  # of a device, or of an enumeration's member
        return first if isinstance(first, str | int | float) else Lost(f"an object of the class {item.maker}")

    def _instance(self, kind: Class, item: Made, keys: tuple[str, ...]) -> Instance:
        made = Instance(kind, ".".join(keys) if kind.base == "Module" else None)
        if "__setstate__" in kind.methods:
            self._interpreter.call_method(
                made, "__setstate__", [self.value(item.state, (*keys, "state"))], {}
            )
            return made
        parameters, buffers = kind.listed("__parameters__"), kind.listed("__buffers__")
        self._trace.spend(len(parameters) + len(buffers))
        for key, part in objects.fields(item).items():
            purpose = "parameter" if key in parameters else buffer_purpose(key) if key in buffers else None
            made.attributes[key] = Cell(self.value(part, (*keys, key), purpose))
        return made

    def _packed(self, state: Any) -> Packed:
        match members(state):
            case ["2", Box(held=(Box(held=Wire() as numbers), weight)), Box(held=(bias,))]:
                return Packed([weight, bias], _convolution(self._integers(self.stored[numbers].view)))
            case [3, Box(held=tuple(listed)), Box(held=(_, weight, bias))]:
                return Packed([weight, bias], _convolution(list(listed)))
            case [Box(held=Wire()) as weight, bias, *settings] if bias is None or isinstance(bias, Box):
                names = (*_BY_AXIS[:3], "groups") if len(settings) == 6 else ()
                return Packed([weight, bias], dict(zip(names, settings, strict=False)))
        tensors = sorted(
            dict.fromkeys(self._tensors_in(state)), key=lambda box: len(box.held.known.shape or ()) < 2
        )
        return Packed([*tensors])  # matrices first

    def _tensors_in(self, value: Any) -> list[Box]:
        self._trace.spend(1)
        if isinstance(value, Box) and isinstance(value.held, Wire):
            return [value]
        inner = value.tensors if isinstance(value, Packed) else members(value) or ()
        return [box for part in inner for box in self._tensors_in(part)]

    def _integers(self, view: View) -> list[Any]:
        is_readable = view.storage and view.is_whole and view.span <= 256
        raw = view.storage and is_readable and self._archive.small_bytes(view.storage, view.start, view.span)
        return values.decode(view.dtype, raw or b"", view.count) or [] if raw else []


def _is_vast(key: Any) -> bool:
    """Such integers can be chosen to share a hash."""
    return isinstance(key, int) and abs(key) >= 2**63


def _convolution(numbers: list[Any]) -> dict[str, Any]:
    """The count of axes, four settings for each, the groups, and flags."""
    match numbers:
        case [int(axes), *listed, groups, _] if len(listed) == len(_BY_AXIS) * axes:
            return {key: tuple(listed[at * axes :][:axes]) for at, key in enumerate(_BY_AXIS)} | {
                "groups": groups
            }
    return dict.fromkeys(_BY_AXIS, "unknown")
