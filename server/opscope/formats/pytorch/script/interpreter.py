"""Follows statements and expressions, as PyTorch's printer writes them."""

import ast
import math
from dataclasses import dataclass, field
from typing import Any

from opscope.formats.pytorch.script import control, operators
from opscope.formats.pytorch.script.code import Class, Code
from opscope.formats.pytorch.script.trace import Trace
from opscope.formats.pytorch.script.values import (
    UNINITIALIZED,
    UNSET,
    Box,
    Cell,
    Dotted,
    Instance,
    Lost,
    Named,
    Packed,
    Scope,
    Table,
    Unsupported,
    is_constant,
    is_tuple,
    kind_of,
)
from opscope.parsing.assembly import quoted

_BUILT_IN = {
    "int": "aten::Int",
    "float": "aten::Float",
    "bool": "aten::Bool",
    "str": "aten::str",
    "len": "aten::len",
    "print": "prim::Print",
}
_NUMBERS = {"inf": math.inf, "nan": math.nan}
_IMPLICIT = {"int": "aten::IntImplicit", "float": "aten::FloatImplicit", "number": "aten::ScalarImplicit"}
_TYPE_KINDS = {"Tensor": "tensor", "str": "text", "NoneType": "none"} | dict.fromkeys(
    ("int", "float", "bool"), "number"
)
# The fused kernel that this allows computes the same as the plain path, which shows the layer's parts.
_FAST_PATH = "__torch__.torch.backends.mha.get_fastpath_enabled"
_MOST_CALLS_DEEP = 100
_MOST_NAME_CHARACTERS = 1000


@dataclass
class _Frame:
    born: int
    variables: dict[str, Cell] = field(default_factory=dict)
    returned: Any = None


class Interpreter:
    def __init__(self, code: Code, trace: Trace) -> None:
        self.constants: dict[str, Any] = {}
        self._code = code
        self._trace = trace
        self._frame = _Frame(0)
        self._depth = 0

    def call_method(self, owner: Instance, name: str, arguments: list[Any], keywords: dict[str, Any]) -> Any:
        if name not in owner.kind.methods:
            raise Unsupported(f"the class {quoted(owner.kind.name)} lacks the method {quoted(name)}")
        trace = self._trace
        outer = trace.scope
        if owner.name and not (outer and outer.name == owner.name):
            trace.scope = Scope(owner.name, owner.kind.name, outer)
        try:
            return self._call_function(owner.kind.methods[name], [owner, *arguments], keywords)
        finally:
            trace.scope = outer

    def _call_function(
        self, function: ast.FunctionDef, arguments: list[Any], keywords: dict[str, Any]
    ) -> Any:
        if self._depth > _MOST_CALLS_DEEP:
            raise Unsupported(f"its calls are nested more than {_MOST_CALLS_DEEP} deep")
        names = [each.arg for each in function.args.args]
        self._trace.spend(len(names))
        given = dict(zip(names, arguments, strict=False)) | keywords
        defaults = zip(reversed(names), reversed(function.args.defaults), strict=False)
        given |= {name: self.evaluate(default) for name, default in defaults if name not in given}
        born = self._trace.clock
        outer, frame = self._frame, _Frame(born, {name: Cell(value, born) for name, value in given.items()})
        self._frame, self._depth = frame, self._depth + 1
        try:
            self._follow(function.body)
        finally:
            self._frame, self._depth = outer, self._depth - 1
        return frame.returned

    def _follow(self, statements: list[ast.stmt]) -> None:
        for statement in statements:
            self._trace.spend(1)
            self._statement(statement)

    def _statement(self, statement: ast.stmt) -> None:
        trace = self._trace
        match statement:
            case ast.Assign([target], value) | ast.AnnAssign(target, _, ast.expr() as value):
                self._assign(
                    target, self.evaluate(value, len(target.elts) if isinstance(target, ast.Tuple) else 1)
                )
            case ast.Expr(value):
                self.evaluate(value)
            case ast.Return(result):  # the compiler leaves one, at the end
                self._frame.returned = result and self.evaluate(result)
            case ast.If(test, body, others):
                control.branch(
                    trace, self.evaluate(test), lambda: self._follow(body), lambda: self._follow(others)
                )
            case ast.For(target, ast.Call(ast.Name("range"), [trips]), body):

                def one_round(number: Any) -> None:
                    self._assign(target, number)
                    self._follow(body)

                control.counted_loop(trace, self.evaluate(trips), one_round)
            case ast.While(test, body):
                control.open_loop(trace, lambda: self.evaluate(test), lambda: self._follow(body))
            case ast.With(items, body):
                for item in items:
                    if item.optional_vars:
                        self._assign(item.optional_vars, self.evaluate(item.context_expr))
                self._follow(body)
            case ast.Pass():
                pass
            case _:
                raise Unsupported(f"its code has a statement of the kind {type(statement).__name__}")

    def _assign(self, target: ast.expr, value: Any) -> None:
        trace, frame = self._trace, self._frame
        trace.spend(1)
        match target:
            case ast.Name(name):
                trace.write(frame.variables.setdefault(name, Cell(UNSET, frame.born)), value)
            case ast.Tuple(targets):
                for inner, part in zip(targets, operators.unpack(trace, value, len(targets)), strict=True):
                    self._assign(inner, part)
            case ast.Attribute(holder, name):
                self._set(self.evaluate(holder), name, value)
            case _:
                raise Unsupported(f"its code assigns to a {type(target).__name__}")

    def _set(self, owner: Any, name: Any, value: Any) -> None:
        if not (isinstance(owner, Instance) and isinstance(name, str)):
            raise Unsupported("it sets an attribute of something that is no object")
        self._trace.write(owner.attributes.setdefault(name, Cell(UNSET, owner.born)), value)

    def evaluate(self, tree: ast.expr, count: int = 1) -> Any:
        """`count` is how many results are taken from an operator."""
        trace = self._trace
        trace.spend(1)
        match tree:
            case ast.Name(name):
                cell = self._frame.variables.get(name)
                return cell.held if cell and cell.held is not UNSET else _NUMBERS.get(name, Dotted(name))
            case ast.Constant(value) if is_constant(value) and not (isinstance(value, int) and value >> 64):
                return value
            case ast.Attribute(holder, name):
                return self._attribute(self.evaluate(holder), name)
            case ast.Call():
                return self._call(tree, count)
            case ast.Tuple(items):
                return tuple(map(self.evaluate, items))
            case ast.List(items):
                return trace.box(tuple(map(self.evaluate, items)))
            case ast.Dict(keys, items):
                known = [key and self.evaluate(key) for key in keys]
                if all(map(is_constant, known)):
                    return Table(dict(zip(known, map(self.evaluate, items), strict=True)), trace.clock)
            case ast.Subscript(whole, index):
                return operators.call(
                    trace, "aten::__getitem__", [self.evaluate(whole), self.evaluate(index)], {}
                )
            case ast.UnaryOp(ast.USub(), operand):
                return operators.call(trace, "aten::neg", [self.evaluate(operand)], {})
        raise Unsupported(f"its code has an expression of the kind {type(tree).__name__} that is not read")

    def _attribute(self, owner: Any, name: Any) -> Any:
        match owner:
            case Dotted("CONSTANTS") if name in self.constants:
                return self.constants[name]
            case Dotted(text) if len(text) < _MOST_NAME_CHARACTERS:
                kind = self._code.find(text) if text.startswith("__torch__.") else None
                if isinstance(kind, Class) and name in kind.constants:  # an enumeration's member
                    return self.evaluate(kind.constants[name])
                return Dotted(f"{text}.{name}")
            case Instance() if isinstance(name, str):
                if (cell := owner.attributes.get(name)) and cell.held is not UNSET:
                    return cell.held
                if name in owner.kind.constants:
                    return self.evaluate(owner.kind.constants[name])
            case Named() if name in owner.fields[: len(owner)]:
                return owner[owner.fields.index(name)]
            case Lost(what):
                raise Unsupported(f"it uses {what}")
        raise Unsupported(
            f"it reads an attribute that is not there, {quoted(name if isinstance(name, str) else '?')}"
        )

    def _call(self, tree: ast.Call, count: int) -> Any:
        match tree:
            case ast.Call(ast.Name("annotate" | "unchecked_cast" as name), [type, value]):
                return self._typed(type, self.evaluate(value), converts=name == "annotate")
            case ast.Call(ast.Name("uninitialized")):
                return UNINITIALIZED
            case ast.Call(ast.Name("isinstance"), [value, type]):
                return _is_instance(self.evaluate(value), type)
            case ast.Call(ast.Name("fork"), [ast.expr() as function, *rest]):
                return self._call(ast.Call(function, rest, []), 1)
        method = tree.func.attr if isinstance(tree.func, ast.Attribute) else None
        callee = self.evaluate(tree.func.value if isinstance(tree.func, ast.Attribute) else tree.func)
        arguments = list(map(self.evaluate, tree.args))
        keywords = {each.arg or "": self.evaluate(each.value) for each in tree.keywords}
        match callee:
            case Instance() if method:
                return self.call_method(callee, method, arguments, keywords)
            case Packed() if method == "unpack":
                return tuple(callee.tensors)
            case Dotted(text):
                return self._call_named(f"{text}.{method}" if method else text, arguments, keywords, count)
        raise Unsupported(
            f"it calls {quoted(method or 'a function')} of something whose code is not in the file"
        )

    def _call_named(self, name: str, arguments: list[Any], keywords: dict[str, Any], count: int) -> Any:
        trace = self._trace
        match name.split("."), arguments:
            case (["getattr"], [owner, key]) | (["ops", "prim", "ModuleContainerIndex"], [owner, key]):
                return self._attribute(owner, str(key) if is_constant(key) else None)
            case ["setattr"], [owner, key, value]:
                return self._set(owner, key, value)
            case [built_in], _ if built_in in _BUILT_IN:
                return operators.call(trace, _BUILT_IN[built_in], arguments, keywords)
            case ["torch", "dict"], []:
                return Table({}, trace.clock)
            case ["torch", op], _:
                return operators.call(trace, f"aten::{op}", arguments, keywords, count)
            case ["ops", space, op], _:
                return operators.call(trace, f"{space}::{op}", arguments, keywords, count)
        if name == _FAST_PATH:
            return False
        found = self._code.find(name.removesuffix(".__new__"))
        if isinstance(found, ast.FunctionDef):
            return self._call_function(found, arguments, keywords)
        if isinstance(found, Class) and found.base == "NamedTuple":
            made = Named(arguments)
            made.fields = found.fields
            return made
        if isinstance(found, Class) and name.endswith(".__new__"):
            return Instance(found, born=trace.clock)
        raise Unsupported(f"it calls {quoted(name)}, whose code is not in the file")

    def _typed(self, type: ast.expr, value: Any, converts: bool) -> Any:
        match type:
            case ast.Name(name) if converts and name in _IMPLICIT and kind_of(value) == "tensor":
                return operators.call(self._trace, _IMPLICIT[name], [value], {})
            case ast.Subscript(ast.Name("List"), member) if isinstance(value, Box):
                value.holds_tensors |= getattr(getattr(member, "slice", member), "id", "") == "Tensor"
        return value


def _is_instance(value: Any, type: ast.expr) -> bool:
    if isinstance(value, Box) and getattr(value.held, "may_be_none", False):
        raise Unsupported("it asks for the type of a value that depends on its inputs")
    match type:
        case ast.Tuple(choices):
            return any(_is_instance(value, choice) for choice in choices)
        case ast.Name("int" | "float" | "bool" as name) if is_constant(value):
            return bool(value.__class__.__name__ == name)
        case ast.Name(name) if name in _TYPE_KINDS:
            return kind_of(value) == _TYPE_KINDS[name]
        case ast.Subscript(ast.Name(name)) | ast.Name(name):
            is_list = isinstance(value, Box) and kind_of(value) in ("numbers", "tensors")
            return {"list": is_list, "tuple": is_tuple(value), "dict": isinstance(value, Table)}.get(
                name.lower(), False
            )
    return isinstance(value, Instance) and bool(value.kind.name == getattr(type, "attr", None))
