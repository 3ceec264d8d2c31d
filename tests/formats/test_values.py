import numpy as np
import pytest

from opscope.ir import TensorType
from opscope.parsing import values


def test_a_float32_is_shown_with_as_few_digits_as_numpy_needs():
    numbers = np.random.default_rng(0).integers(0, 0x7F800000, 3000, np.uint32).view(np.float32)
    for number in [*numbers, *np.float32([0.1, 1e-5, 3.4028235e38, 1e-45])]:
        shown = values.float32(float(number))
        assert np.float32(shown) == number
        assert shown == pytest.approx(float(str(number)), rel=2e-8, abs=0)
    assert values.float32(float(np.float32(0.1))) == 0.1


def test_values_are_strict_json():
    given = {1: (float("nan"), float("inf"), 2**53, 2**53 + 1, b"text", None)}
    assert values.plain(given) == {"1": ["NaN", "Infinity", 2**53, "9007199254740993", "text", None]}


@pytest.mark.parametrize(
    ("first", "second"),
    [("a" * 5000, "a" * 4999 + "b"), ([0] * 5000, [0] * 4999 + [1]), (b"\xff\x00", b"\xff\x01")],
    ids=["text", "list", "bytes"],
)
def test_what_is_cut_short_stays_distinct(first, second):
    assert values.plain(first) != values.plain(second)
    assert len(str(values.plain(first))) < 2100


def test_deep_values_are_cut():
    assert values.plain([[[1]]], depth=2) == [["…"]]


@pytest.mark.parametrize(
    ("dtype", "shape", "size"),
    [
        ("float32", (2, 3), 24),
        ("bool", (5,), 5),
        ("int4", (5,), 3),
        ("float8_e4m3fn", (), 1),
        ("complex128", (2,), 32),
        ("float32", (0, 9), 0),
        ("float32", ("n",), None),
        ("float32", None, None),
        ("string", (2,), None),
        (None, (2,), None),
    ],
)
def test_stored_bytes(dtype, shape, size):
    assert values.stored_bytes(TensorType(dtype, shape)) == size


def test_raw_data_of_the_wrong_size_is_not_decoded():
    assert values.decode("int16", b"\x01\x00\xff\xff", 2) == [1, -1]
    assert values.decode("int16", b"\x01\x00\xff", 2) is None


def test_a_preview_is_the_whole_value_or_nothing():
    assert values.preview(TensorType("int64", (2, 2)), [1, 2, 3, 4]) == "[[1, 2], [3, 4]]"
    assert values.preview(TensorType("int64", (2, 2)), [1, 2, 3]) is None
    assert values.preview(TensorType("int64", (16,)), [10**9] * 16) is None
