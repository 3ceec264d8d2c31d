"""Symbolic sizes, from SymPy's `srepr` to the way that one would write them. Nothing is evaluated."""

import ast
from functools import lru_cache

from opscope.formats.pt2.schema import Union
from opscope.ir import Dim

_MAX_CHARACTERS = 4000
_OPERATORS: dict[str, type[ast.operator]] = {
    "Add": ast.Add,
    "Mul": ast.Mult,
    "Pow": ast.Pow,
    "FloorDiv": ast.FloorDiv,
    "CleanDiv": ast.FloorDiv,
    "Mod": ast.Mod,
    "PythonMod": ast.Mod,
    "Rational": ast.Div,
}


def size(union: Union) -> Dim:
    match union:
        case {"as_int": int(number)} if 0 <= number < 2**63:
            return number
        case {"as_expr": {"expr_str": str(expression)}} if len(expression) <= _MAX_CHARACTERS:
            return _readable(expression)
    return None


@lru_cache(maxsize=1024)
def _readable(expression: str) -> Dim:
    try:
        written = ast.unparse(_simplified(ast.parse(expression, mode="eval").body))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    return int(written) if written.isdecimal() and len(written) < 19 else written.replace("+ -", "- ")


def _simplified(tree: ast.expr) -> ast.expr:
    match tree:
        case ast.Call(ast.Name("Symbol"), [ast.Constant(str(name))]):
            return ast.Name(name)
        case ast.Call(ast.Name("Integer"), [number]):
            return number
        case ast.Call(ast.Name(function), [first, *others]):
            result = _simplified(first)
            if function not in _OPERATORS:
                return ast.Call(ast.Name(function), [result, *map(_simplified, others)], [])
            for other in others:
                result = ast.BinOp(result, _OPERATORS[function](), _simplified(other))
            return result
    return tree
