"""The arguments and the results of the method that a script is called by."""

import ast
from collections.abc import Iterator
from typing import Any

from opscope.formats.pytorch import objects
from opscope.formats.pytorch.containers import Zip
from opscope.formats.pytorch.script.interpreter import Interpreter
from opscope.formats.pytorch.script.trace import Trace
from opscope.formats.pytorch.script.values import (
    Box,
    Instance,
    Named,
    Table,
    Unsupported,
    Wire,
    is_constant,
    members,
)
from opscope.ir import TensorType
from opscope.operators.aten.signatures import Kind
from opscope.operators.shapes import Tensor
from opscope.parsing.pickles import Made

_SCALARS = {"int": "int64", "float": "float64", "bool": "bool"}


def method_of(root: Instance) -> str:
    """Overloads of `forward` are numbered. Without any, the first exported method serves."""
    public = [name for name in root.kind.methods if not name.startswith("_")]
    if not public:
        raise Unsupported("the module has no method to call")
    name: str = min(public, key=lambda name: (name != "forward", not name.startswith("forward")))
    return name


class Arguments:
    def __init__(self, archive: Zip, trace: Trace, interpreter: Interpreter) -> None:
        self.inputs: dict[Wire, TensorType] = {}
        self.defaults: dict[str, str] = {}  # the settings that were left as they are
        self._archive = archive
        self._trace = trace
        self._interpreter = interpreter

    def of(self, method: ast.FunctionDef) -> list[Any]:
        """Tracing keeps its example, from which the inputs have their types."""
        traced = self._archive.load("traced_inputs") if "traced_inputs.pkl" in self._archive.names else None
        examples = objects.fields(objects.untagged(traced)).get(method.name)
        examples = examples if isinstance(examples, list) else []
        listed = method.args.args[1:]
        defaults = dict(zip(reversed(listed), reversed(method.args.defaults), strict=False))
        found = []
        for at, argument in enumerate(listed):
            if argument in defaults and not _is_optional_tensor(argument.annotation):
                found.append(self._interpreter.evaluate(defaults[argument]))
                self.defaults[argument.arg] = ast.unparse(defaults[argument])
            else:
                found.append(
                    self._input(argument.arg, argument.annotation, next(iter(examples[at : at + 1]), None))
                )
        return found

    def _input(self, name: str, type: ast.expr | None, example: Any) -> Any:
        self._trace.spend(1 + len(name) // 16)
        example = objects.untagged(example)
        if view := self._archive.views.of(example):
            return self._add(name, "tensor", view.type)
        match type, example:
            case ast.Subscript(ast.Name("Tuple"), inner), _:
                types = inner.elts if isinstance(inner, ast.Tuple) else [inner]
                parts = (
                    example
                    if isinstance(example, tuple) and len(example) == len(types)
                    else [None] * len(types)
                )
                return tuple(
                    self._input(f"{name}.{at}", *each)
                    for at, each in enumerate(zip(types, parts, strict=True))
                )
            case ast.Subscript(ast.Name("List"), inner), list():
                return Box(tuple(self._input(f"{name}.{at}", inner, part) for at, part in enumerate(example)))
            case ast.Subscript(ast.Name("Dict"), ast.Tuple([_, inner])), Made():
                entries = objects.fields(example).items()
                return Table({key: self._input(f"{name}.{key}", inner, part) for key, part in entries})
            case ast.Subscript(ast.Name("List"), ast.Name("Tensor")), _:
                return self._add(name, "tensors", TensorType(container="sequence<?>"))
            case ast.Subscript(ast.Name("List"), ast.Name(member)), _ if member in _SCALARS:
                return self._add(name, "numbers", TensorType(_SCALARS[member], (None,)))
            case ast.Name(scalar), _ if scalar in _SCALARS:
                return self._add(name, "number", TensorType(_SCALARS[scalar], ()))
            case ast.Name("Tensor") | None, _:
                return self._add(name, "tensor", TensorType())
        if _is_optional_tensor(type):
            return self._add(name, "tensor", TensorType(container="optional<?>"), may_be_none=True)
        written = ast.unparse(type)[:200] if type else "?"
        return self._add(name, "other", TensorType(container=written), written.startswith("Optional"))

    def _add(self, name: str, kind: Kind, type: TensorType, may_be_none: bool = False) -> Box:
        wire = Wire(kind, Tensor(type.dtype), name=name, may_be_none=may_be_none)
        self.inputs[wire] = type
        return Box(wire)


def _is_optional_tensor(type: ast.expr | None) -> bool:
    match type:
        case ast.Subscript(ast.Name("Optional"), ast.Name("Tensor")):
            return True
    return False


def results(trace: Trace, value: Any, name: str = "") -> Iterator[tuple[str, Wire]]:
    """Those inside tuples, lists and dictionaries are results of their own."""
    trace.spend(1 + len(name) // 16)
    listed = members(value)
    if listed is None and not isinstance(value, Table):
        if not is_constant(value):
            yield name or "output", trace.wire(value)
        return
    parts = value.held.items() if listed is None else enumerate(listed)
    for key, part in zip(value.fields, value, strict=False) if isinstance(value, Named) else parts:
        yield from results(
            trace, part, f"{name or 'output'}.{key}" if name or isinstance(key, int) else str(key)
        )
