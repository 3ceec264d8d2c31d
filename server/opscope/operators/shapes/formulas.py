"""Reads declared dimensions, such as `past + 1`, as sizes. Nothing is evaluated as code."""

import ast
import operator
import re
from collections.abc import Callable, Mapping
from functools import lru_cache, reduce

from opscope.ir import Dim
from opscope.operators.shapes.sizes import (
    UNKNOWN,
    Size,
    ceil_div,
    exact_quotient,
    maximum,
    minimum,
    product,
    symbol,
)

_MAX_CHARACTERS = 300
_PLACEHOLDER = re.compile(r"unk__\d+|None|\?|-\d+|")  # what exporters write for a size they do not know
_HYPHENATED = re.compile(r"[^\W\d]\w*(-[^\W\d]\w*)+")  # batch-size is a name, not a difference
_NAME = re.compile(r"\b[^\W\d]")
_OPERATORS: dict[type[ast.operator], Callable[[Size, Size], Size]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
}


def parse(dim: Dim, bound: Mapping[str, int]) -> Size:
    """A declared dimension with the bound symbols put in. Text that is no formula is one symbol.

    So is text without a name in it, such as `1`: a file that means a number writes one.
    """
    if not isinstance(dim, str):
        return UNKNOWN if dim is None or dim < 0 else dim
    if dim in bound:
        return bound[dim]
    if len(dim) > _MAX_CHARACTERS or _PLACEHOLDER.fullmatch(dim):
        return UNKNOWN
    tree = _tree(dim)
    try:
        size = symbol(dim) if tree is None else _size(tree, bound)
    except (ValueError, RecursionError):
        return symbol(dim)
    except ZeroDivisionError:
        return UNKNOWN
    return UNKNOWN if isinstance(size, int) and not 0 <= size < 2**63 else size


@lru_cache(maxsize=1024)
def _tree(text: str) -> ast.expr | None:
    if text.isidentifier() or _HYPHENATED.fullmatch(text) or not re.fullmatch(r"[\w +\-*/%(),]+", text):
        return None
    if not _NAME.search(text):
        return None
    try:
        return ast.parse(text.strip(), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _size(tree: ast.expr, bound: Mapping[str, int]) -> Size:
    match tree:
        case ast.Constant(int(number)):
            return int(number)
        case ast.Name(name):
            return parse(name, bound)
        case ast.UnaryOp(ast.USub(), operand):
            return -_size(operand, bound)
        case ast.BinOp(left, ast.Pow(), ast.Constant(int(power))) if power <= 8:
            return product([_size(left, bound)] * power)
        case ast.BinOp(left, ast.Div(), right):
            if (quotient := exact_quotient(_size(left, bound), _size(right, bound))) is not None:
                return quotient
        case ast.BinOp(left, kind, right) if type(kind) in _OPERATORS:
            return _OPERATORS[type(kind)](_size(left, bound), _size(right, bound))
        case ast.Call(ast.Name("floor" | "ceiling" | "ceil" as rounding), [operand]):
            top, bottom = _fraction(operand, bound)
            return top // bottom if rounding == "floor" else ceil_div(top, bottom)
        case ast.Call(ast.Name("min" | "Min" | "max" | "Max" as name), [_, *_] as operands):
            choose = minimum if name.lower() == "min" else maximum
            return reduce(choose, [_size(operand, bound) for operand in operands])
    raise ValueError("not a formula")


def _fraction(tree: ast.expr, bound: Mapping[str, int]) -> tuple[Size, Size]:
    """SymPy writes a strided convolution's size as `floor(height/2 - 1/2) + 1`."""
    match tree:
        case ast.BinOp(left, ast.Add() | ast.Sub() | ast.Mult() | ast.Div() as kind, right):
            (a, b), (c, d) = _fraction(left, bound), _fraction(right, bound)
            if isinstance(kind, ast.Div):
                return a * d, b * c
            if isinstance(kind, ast.Mult):
                return a * c, b * d
            return _OPERATORS[type(kind)](a * d, c * b), b * d
    return _size(tree, bound), 1
