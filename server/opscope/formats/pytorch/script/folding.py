"""Works out the operators whose arguments the file settles: arithmetic on numbers, lists and dictionaries."""

import math
import operator
from collections.abc import Callable
from typing import Any

from opscope.formats.pytorch.script.trace import Trace
from opscope.formats.pytorch.script.values import Box, Raises, Table, Wire, is_constant, kind_of, members

OPEN: Any = object()  # the answer depends on the inputs

_MOST_CHARACTERS = 10_000
_ON_CONSTANTS: dict[str, Callable[..., Any]] = {
    **{
        name: getattr(operator, name)
        for name in ["add", "sub", "mul", "floordiv", "neg", "eq", "ne", "lt", "le", "gt", "ge", "xor"]
    },
    **{name: getattr(math, name) for name in ["sqrt", "floor", "ceil", "log", "exp", "sin", "cos", "tanh"]},
    "and": operator.and_,
    "or": operator.or_,
    "not": operator.not_,
    "div": operator.truediv,
    "remainder": operator.mod,
    "pow": math.pow,
    "len": len,
    "contains": operator.contains,
    "lower": str.lower,
    "startswith": str.startswith,
    "endswith": str.endswith,
    "Int": int,
    "Float": float,
    "Bool": bool,
    "str": str,
    "device": str,
    "prim::abs": abs,
    "prim::min": min,
    "prim::max": max,
    "range_length": lambda *ends: len(range(*ends)),
    "derive_index": lambda index, start, step: start + index * step,
}
# The graph is that of a plain call, with ordinary tensors on the processor.
_ANSWERS = {
    **dict.fromkeys(("is_autocast_enabled", "is_autocast_cpu_enabled", "has_torch_function"), False),
    **dict.fromkeys(("is_grad_enabled", "prim::is_nested", "prim::is_sparse", "prim::is_mkldnn"), False),
    **dict.fromkeys(("prim::is_cuda", "prim::requires_grad"), False),
    "prim::is_cpu": True,
    "prim::device": "cpu",
    "format": "a message",
}
_UNCHANGED = ("prim::unchecked_unwrap_optional", "unwrap_optional", "wait", "prim::EnumValue", "prim::type")


def fold(trace: Trace, op: str, name: str, arguments: list[Any]) -> Any:
    """`name` is the plain name of `op`."""
    first, *rest = arguments or [None]
    trace.spend(sum(len(each) for each in arguments if isinstance(each, str)) // 256)
    if name == "prim::RaiseException":
        raise Raises
    if name in _ANSWERS or name in _UNCHANGED:
        return _ANSWERS.get(name, first)
    if name in ("is", "isnot") and len(rest) == 1:
        same = _is(first, rest[0])
        return same if same is OPEN else same == (name == "is")
    try:
        if isinstance(first, Table):
            return _on_table(trace, name, first, rest)
        if (listed := members(first)) is not None:
            trace.spend(len(listed) // 16)
            return _on_list(trace, "extend" if op == "aten::add_" else name, first, listed, rest)
        if name in _ON_CONSTANTS and all(map(is_constant, arguments)):
            return _on_constants(name, arguments)
    except LookupError:
        raise Raises from None
    except (TypeError, ArithmeticError, ValueError):  # another overload, or a result such as infinity
        return OPEN
    if name in ("eq", "ne") and len(rest) == 1 and {kind_of(first), kind_of(rest[0])} == {"numbers", "text"}:
        return name == "ne"
    return OPEN


def _is(a: Any, b: Any) -> Any:
    if a is b or (is_constant(a) and is_constant(b)):
        return a is b
    other = a if b is None else b if a is None else None
    return (
        OPEN if isinstance(other, Box) and isinstance(other.held, Wire) and other.held.may_be_none else False
    )


def _on_constants(name: str, arguments: list[Any]) -> Any:
    if name in ("mul", "remainder") and any(isinstance(each, str) for each in arguments):
        return OPEN
    found = _ON_CONSTANTS[name](*arguments)
    is_vast = isinstance(found, int) and not -(2**63) <= found < 2**63
    return OPEN if is_vast or (isinstance(found, str) and len(found) > _MOST_CHARACTERS) else found


def _on_list(trace: Trace, name: str, whole: Any, listed: tuple[Any, ...], rest: list[Any]) -> Any:
    other = members(rest[0]) if rest else None
    is_known = all(map(is_constant, (*listed, *(rest if other is None else other))))
    holds_tensors = isinstance(whole, Box) and whole.holds_tensors
    edited = list(listed)
    match name, rest:
        case "len" | "Bool", []:
            return len(listed) if name == "len" else bool(listed)
        case "getitem" | "prim::TupleIndex", [int(index)]:
            return listed[index]
        case "slice" | "list" | "copy", _:
            return trace.box(listed[slice(*[*rest, None, None][:3])], holds_tensors)
        case "add", [_] if other is not None:
            return trace.box(listed + other, holds_tensors)
        case "mul", [int(times)]:
            trace.spend(len(listed) * max(times, 0))
            return trace.box(listed * times, holds_tensors)
        case "eq" | "ne", [_] if other is not None and (is_known or len(other) != len(listed)):
            return (len(other) == len(listed) and listed == other) == (name == "eq")
        case "contains" | "index" | "count", [item] if is_known and other is None:
            return item in listed if name == "contains" else getattr(listed, name)(item)
        case "sum" | "any" | "all" | "prim::min" | "prim::max", [] if is_known:
            on_all: dict[str, Callable[..., Any]] = {"sum": sum, "any": any, "all": all, "prim::min": min}
            return on_all.get(name, max)(listed)
        case "extend", [_] if other is not None:
            edited += other
        case "set_item", [int(index), item]:
            edited[index] = item
        case "append" | "insert" | "reverse" | "clear" | "pop", _:
            answer = getattr(edited, name)(*rest)
            if name == "pop" and isinstance(whole, Box):
                trace.write(whole, tuple(edited))
                return answer
        case _:
            return OPEN
    if isinstance(whole, Box):
        trace.spend(len(edited) - len(listed) if len(edited) > len(listed) else 0)
        trace.write(whole, tuple(edited))
    return whole


def _on_table(trace: Trace, name: str, table: Table, rest: list[Any]) -> Any:
    entries = table.held
    if rest and not is_constant(rest[0]) and name != "update":
        return OPEN
    match name, rest:
        case "len", []:
            return len(entries)
        case "getitem", [key]:
            return entries[key]
        case "get", [key, *default]:
            return entries.get(key, *default)
        case "contains", [key]:
            return key in entries
        case "keys" | "values" | "items", []:
            return trace.box(tuple(getattr(entries, name)()))
    trace.spend(len(entries) // 16)
    match name, rest:
        case "copy" | "dict", []:
            return Table(entries, trace.clock)
        case "set_item", [key, item]:
            trace.write(table, entries | {key: item})
            return None
        case "update", [Table() as other]:
            trace.spend(len(other.held))
            trace.write(table, entries | other.held)
            return None
        case "pop", [key, *default]:
            answer = (left := dict(entries)).pop(key, *default)
            trace.write(table, left)
            return answer
    return OPEN
