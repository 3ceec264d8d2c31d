"""Symbolic sizes: polynomials with integer coefficients over symbols, quotients, minima and maxima.

A `Size` is an int or an `Expr`, and `+ - * // %` work on any mix. `UNKNOWN` absorbs everything, as
NaN does, and so does a formula that grows too long. `a == b` means "written alike", which two
UNKNOWNs are; `same(a, b)` means "certainly equal".
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple, TypeAlias

from opscope.ir import Dim

_MAX_TERMS = 48
_MAX_DEGREE = 12
_MAX_CHARACTERS = 1200
_MAX_COEFFICIENT = 2**128


class _Atom(NamedTuple):
    text: str  # first, because it decides the order
    kind: str  # "symbol", "//", "%", "min" or "max"
    operands: tuple[Size, ...]
    low: int | None  # None is unbounded
    high: int | None
    serial: int = 0


_Monomial: TypeAlias = tuple[_Atom, ...]
_Terms: TypeAlias = dict[_Monomial, int]


class Expr:
    """A size that is not a number. `serial` is that of its newest nameless symbol, or 0."""

    __slots__ = ("serial", "terms", "text")

    def __init__(self, terms: _Terms, text: str) -> None:
        self.terms = terms
        self.text = text
        self.serial: int = max((atom.serial for monomial in terms for atom in monomial), default=0)

    def __hash__(self) -> int:
        return hash(self.text)

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, Expr) and self.text == other.text)

    def __repr__(self) -> str:
        return self.text

    def __add__(self, other: Size) -> Size:
        return _add(self, other)

    def __sub__(self, other: Size) -> Size:
        return _add(self, -other)

    def __rsub__(self, other: Size) -> Size:
        return _add(-self, other)

    def __neg__(self) -> Size:
        return _multiply(self, -1)

    def __mul__(self, other: Size) -> Size:
        return _multiply(self, other)

    def __floordiv__(self, other: Size) -> Size:
        return _divide(self, other)

    def __rfloordiv__(self, other: Size) -> Size:
        return _divide(other, self)

    def __mod__(self, other: Size) -> Size:
        return _remainder(self, other)

    def __rmod__(self, other: Size) -> Size:
        return _remainder(other, self)

    __radd__ = __add__
    __rmul__ = __mul__


Size: TypeAlias = int | Expr
UNKNOWN = Expr({}, "?")


def symbol(name: str) -> Size:
    """A named size, which is taken to be at least 1."""
    text = name if name.isidentifier() else "'" + name.replace("'", "''") + "'"
    return _of_atom(_Atom(text, "symbol", (), 1, None))


def nameless(serial: int, low: int = 0) -> Size:
    """A size that is shown as unknown but equals itself, so that it can cancel in a reshape."""
    return _of_atom(_Atom(f"?{serial}{'+' * low}", "symbol", (), low, None, serial))


def is_known(size: Size) -> bool:
    """Whether it is a number or a formula in named symbols."""
    return isinstance(size, int) or not (size is UNKNOWN or size.serial)


def written(size: Size) -> Dim:
    """As the IR has it: a number, a formula or None."""
    if isinstance(size, int):
        return size
    if not is_known(size):
        return None
    atom = _lone_atom(size)
    return _name(atom) if atom and atom.kind == "symbol" else size.text


def symbols_in(size: Size) -> list[str]:
    if isinstance(size, int):
        return []
    names: list[str] = []
    for monomial in size.terms:
        for atom in monomial:
            if atom.kind == "symbol" and not atom.serial:
                names.append(_name(atom))
            names += [name for operand in atom.operands for name in symbols_in(operand)]
    return list(dict.fromkeys(names))


def product(sizes: Iterable[Size]) -> Size:
    result: Size = 1
    for size in sizes:
        result = result * size
    return result


def total(sizes: Iterable[Size]) -> Size:
    result: Size = 0
    for size in sizes:
        result = result + size
    return result


def ceil_div(a: Size, b: Size) -> Size:
    return (a + b - 1) // b if at_least(b, 1) else -(-a // b)


def same(a: Size, b: Size) -> bool:
    return a == b and a is not UNKNOWN


def differ(a: Size, b: Size) -> bool:
    """Whether they are two different numbers. Symbols are never held against a model."""
    return isinstance(a, int) and isinstance(b, int) and a != b


def at_least(a: Size, b: Size) -> bool:
    """Whether a >= b is certain. False means that it is not, or cannot be shown."""
    if isinstance(a, int) and isinstance(b, int):
        return a >= b
    return _never_negative(a - b)


def minimum(a: Size, b: Size) -> Size:
    return b if at_least(a, b) else a if at_least(b, a) else _extreme("min", a, b)


def maximum(a: Size, b: Size) -> Size:
    return a if at_least(a, b) else b if at_least(b, a) else _extreme("max", a, b)


@lru_cache(maxsize=4096)
def exact_quotient(a: Size, b: Size) -> Size | None:
    """a / b if that is a polynomial with integer coefficients."""
    if a is UNKNOWN or b is UNKNOWN or b == 0:
        return None
    rest, divisor = dict(_terms(a)), _terms(b)
    quotient: _Terms = {}
    lead = min(divisor, key=_order)
    for _ in range(_MAX_TERMS):
        if not rest:
            return _of_terms(quotient)
        first = min(rest, key=_order)
        factors = list(first)
        for atom in lead:
            if atom not in factors:
                return None
            factors.remove(atom)
        times, left = divmod(rest[first], divisor[lead])
        if left:
            return None
        quotient[tuple(factors)] = times
        for monomial, coefficient in divisor.items():
            key = tuple(sorted((*monomial, *factors)))
            rest[key] = rest.get(key, 0) - times * coefficient
            if not rest[key]:
                del rest[key]
    return None


def _name(atom: _Atom) -> str:
    return atom.text[1:-1].replace("''", "'") if atom.text[0] == "'" else atom.text


def _terms(size: Size) -> _Terms:
    return size.terms if isinstance(size, Expr) else {(): size} if size else {}


def _order(monomial: _Monomial) -> tuple[int, _Monomial]:
    return -len(monomial), monomial


def _lone_atom(size: Size) -> _Atom | None:
    if isinstance(size, Expr) and len(size.terms) == 1:
        [(monomial, coefficient)] = size.terms.items()
        if coefficient == 1 and len(monomial) == 1:
            return monomial[0]
    return None


def _of_atom(atom: _Atom) -> Size:
    return _of_terms({(atom,): 1})


def _of_terms(terms: _Terms) -> Size:
    terms = {monomial: coefficient for monomial, coefficient in terms.items() if coefficient}
    if not any(terms):
        return terms.get((), 0)
    if len(terms) > _MAX_TERMS or max(map(len, terms)) > _MAX_DEGREE:
        return UNKNOWN
    text = ""
    for monomial in sorted(terms, key=lambda monomial: (terms[monomial] < 0, _order(monomial))):
        coefficient = terms[monomial]
        if abs(coefficient) > _MAX_COEFFICIENT:
            return UNKNOWN
        alone = len(monomial) == 1 and (coefficient == 1 or (coefficient == -1 and text))
        factors = [f"({a.text})" if a.kind in ("//", "%") and not alone else a.text for a in monomial]
        if abs(coefficient) != 1 or not factors:
            factors.insert(0, str(abs(coefficient)))
        sign = (" - " if text else "-") if coefficient < 0 else " + " if text else ""
        text += sign + "*".join(factors)
    return Expr(terms, text) if len(text) <= _MAX_CHARACTERS else UNKNOWN


@lru_cache(maxsize=4096)
def _add(a: Size, b: Size) -> Size:
    if a is UNKNOWN or b is UNKNOWN:
        return UNKNOWN
    terms = dict(_terms(a))
    for monomial, coefficient in _terms(b).items():
        terms[monomial] = terms.get(monomial, 0) + coefficient
    return _of_terms(terms)


@lru_cache(maxsize=4096)
def _multiply(a: Size, b: Size) -> Size:
    if a is UNKNOWN or b is UNKNOWN:
        return 0 if 0 in (a, b) else UNKNOWN
    terms: _Terms = {}
    for left, times in _terms(a).items():
        for right, coefficient in _terms(b).items():
            monomial = tuple(sorted(left + right))
            terms[monomial] = terms.get(monomial, 0) + times * coefficient
    return _of_terms(terms)


@lru_cache(maxsize=4096)
def _divide(a: Size, b: Size) -> Size:
    if a is UNKNOWN or b is UNKNOWN or b == 0:
        return UNKNOWN
    if (quotient := exact_quotient(a, b)) is not None:
        return quotient
    if isinstance(b, Expr):
        return _binary("//", a, b, 0 if at_least(a, 0) and at_least(b, 0) else None, None)
    if b < 0:
        return -a // -b
    terms = _terms(a)
    whole = {m: c // b for m, c in terms.items() if not m or c % b == 0}
    rest = _of_terms({m: c - b * whole.get(m, 0) for m, c in terms.items()})
    return _of_terms(whole) + (0 if isinstance(rest, int) else _reduced_quotient(rest, b))


def _reduced_quotient(a: Expr, b: int) -> Size:
    if a is UNKNOWN:
        return UNKNOWN
    common = math.gcd(b, *(coefficient for monomial, coefficient in a.terms.items() if monomial))
    if common > 1:
        return _of_terms({m: c // common for m, c in a.terms.items()}) // (b // common)
    offset = a.terms.get((), 0)
    inner = _lone_atom(a - offset)
    if inner and inner.kind == "//" and isinstance(by := inner.operands[1], int):
        # A stack of strided convolutions stays one quotient.
        return (inner.operands[0] + offset * by) // (by * b) if by * b < _MAX_COEFFICIENT else UNKNOWN
    low, high = _bounds(a)
    return _binary("//", a, b, None if low is None else low // b, None if high is None else high // b)


def _remainder(a: Size, b: Size) -> Size:
    if a is UNKNOWN or b is UNKNOWN or not at_least(b, 1):
        return UNKNOWN
    if exact_quotient(a, b) is not None:
        return 0
    if isinstance(b, Expr):
        return _binary("%", a, b, 0, None)
    rest = _of_terms({m: c for m, c in _terms(a).items() if c % b})
    return rest % b if isinstance(rest, int) else _binary("%", rest, b, 0, b - 1)


def _binary(kind: str, a: Size, b: Size, low: int | None, high: int | None) -> Size:
    return _compound(f"{_operand_text(a)}{kind}{_operand_text(b)}", kind, (a, b), low, high)


def _operand_text(size: Size) -> str:
    atom = _lone_atom(size)
    bare = size >= 0 if isinstance(size, int) else atom and atom.kind not in ("//", "%")
    return str(size) if bare else f"({size})"


def _extreme(kind: str, a: Size, b: Size) -> Size:
    a, b = sorted((a, b), key=lambda size: (isinstance(size, int), str(size)))
    lows, highs = (
        [end for end in ends if end is not None] for ends in zip(_bounds(a), _bounds(b), strict=True)
    )
    if kind == "min":
        low, high = min(lows) if len(lows) == 2 else None, min(highs, default=None)
    else:
        low, high = max(lows, default=None), max(highs) if len(highs) == 2 else None
    return _compound(f"{kind}({a}, {b})", kind, (a, b), low, high)


def _compound(text: str, kind: str, operands: tuple[Size, ...], low: int | None, high: int | None) -> Size:
    if UNKNOWN in operands or text.count("(") > 24:
        return UNKNOWN
    if low is not None and low == high:
        return low
    serial = max((operand.serial for operand in operands if isinstance(operand, Expr)), default=0)
    return _of_atom(_Atom(text, kind, operands, low, high, serial))


def _bounds(size: Size) -> tuple[int | None, int | None]:
    if size is UNKNOWN:
        return None, None
    low: int | None = 0
    high: int | None = 0
    for monomial, coefficient in _terms(size).items():
        if len(monomial) > 1 and any(atom.low is None or atom.low < 0 for atom in monomial):
            return None, None
        least = _scaled(coefficient, [atom.low for atom in monomial])
        most = _scaled(coefficient, [atom.high for atom in monomial])
        if coefficient < 0:
            least, most = most, least
        low = None if low is None or least is None else low + least
        high = None if high is None or most is None else high + most
    return low, high


def _scaled(coefficient: int, factors: list[int | None]) -> int | None:
    for factor in factors:
        if factor is None:
            return None
        coefficient *= factor
    return coefficient


@lru_cache(maxsize=4096)
def _never_negative(size: Size, depth: int = 3) -> bool:
    """By intervals, and then by putting a bound in the place of one minimum, maximum or quotient."""
    low = _bounds(size)[0]
    if low is not None and low >= 0:
        return True
    if isinstance(size, int) or not depth:
        return False
    for monomial, coefficient in size.terms.items():
        if len(monomial) != 1 or monomial[0].kind in ("symbol", "%"):
            continue
        atom = monomial[0]
        rest = size - coefficient * _of_atom(atom)
        if atom.kind != "//":
            needed = any if (atom.kind == "max") == (coefficient > 0) else all
            return needed(
                _never_negative(rest + coefficient * operand, depth - 1) for operand in atom.operands
            )
        top, by = atom.operands
        if isinstance(by, int):
            # The size is whole, so it is enough that it exceeds -1.
            bound = top - (by - 1) if coefficient > 0 else top
            return _never_negative(by * rest + coefficient * bound + by - 1, depth - 1)
    return False
