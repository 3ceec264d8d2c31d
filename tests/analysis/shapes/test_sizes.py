"""Formulas mean what plain arithmetic does, also after being written and read again."""

import operator

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from opscope.operators.shapes import UNKNOWN, common, formulas, sizes

OPERATIONS = [
    (operator.add, operator.add),
    (operator.sub, operator.sub),
    (operator.mul, operator.mul),
    (operator.floordiv, operator.floordiv),
    (operator.mod, operator.mod),
    (sizes.minimum, min),
    (sizes.maximum, max),
]
TREES = st.recursive(
    st.sampled_from("ab") | st.integers(-4, 9),
    lambda inner: st.tuples(st.sampled_from(OPERATIONS), inner, inner),
    max_leaves=7,
)
BINDINGS = st.fixed_dictionaries({"a": st.integers(1, 40), "b": st.integers(1, 40)})
OFFSET = 10**12  # a declared size is never negative


def both(tree, bound):
    """As a formula and as a number."""
    if not isinstance(tree, tuple):
        return (sizes.symbol(tree), bound[tree]) if isinstance(tree, str) else (tree, tree)
    (symbolic, plain), left, right = tree
    (a, x), (b, y) = both(left, bound), both(right, bound)
    if y == 0 and plain in (operator.floordiv, operator.mod):
        return a, x
    return symbolic(a, b), plain(x, y)


def value(size, bound):
    return formulas.parse(sizes.written(size + OFFSET), bound) - OFFSET


@settings(max_examples=600)
@given(TREES, BINDINGS)
def test_a_formula_gives_the_number_that_arithmetic_does(tree, bound):
    formula, number = both(tree, bound)
    assert value(formula, bound) in (number, UNKNOWN)
    assert number >= 1 or not sizes.at_least(formula, 1)


ENDS = st.none() | st.integers(-12, 12)


@settings(max_examples=500)
@given(st.integers(1, 9), ENDS, ENDS, st.sampled_from([-3, -1, 1, 2]))
def test_a_slice_of_a_symbol_is_as_long_as_pythons(size, start, stop, step):
    length = common.slice_length(sizes.symbol("n"), start, stop, step)
    assert value(length, {"n": size}) == len(range(size)[start:stop:step])


@pytest.mark.parametrize(
    ("written", "size"),
    [
        ("past + 1", 8),
        ("floor(past/2 - 1/2) + 1", 4),
        ("Max(1, past - 9)", 1),
        ("unk__12", UNKNOWN),
        ("batch-size", sizes.symbol("batch-size")),
        ("exit(1)", sizes.symbol("exit(1)")),
    ],
)
def test_declared_formulas_are_read_and_other_text_is_a_name(written, size):
    assert formulas.parse(written, {"past": 7}) == size
