"""Symbols, declarations and calls."""

import pytest

from opscope import analysis
from opscope.analysis.shapes import engine
from opscope.operators.onnx.shapes import RULES

HEADS = """
net (float[batch, seq, 12] x) => (y) <int64[2] tail = {3, -1}, int64[1] zero = {0}, int64[1] two = {2}> {
    size = Shape (x)
    lead = Slice (size, zero, two)
    target = Concat <axis = 0> (lead, tail)
    split = Reshape (x, target)
    both = Concat <axis = 1> (split, split)
    y = Flatten <axis = 2> (both)
}"""
MASKED = """
net (float[6, 4] x, bool[6] keep, float[4, 5] w) => (y) {
    kept = Compress <axis = 0> (x, keep)
    y = MatMul (kept, w)
}"""


def test_symbols_pass_through_shape_arithmetic(analyse):
    result = analyse(HEADS)
    assert (result.shape("split"), result.shape("y")) == (("batch", "seq", 3, 4), ("2*batch*seq", 12))
    assert result.answers.symbols == ["batch", "seq"]


def test_some_or_all_symbols_can_be_bound(analyse):
    assert analyse(HEADS, batch=8).shape("y") == ("16*seq", 12)
    assert analyse(HEADS, batch=8, seq=2).shape("y") == (32, 12)


def test_declared_and_inferred_types_are_told_apart(analyse):
    model, answers = analyse("net (float[n] x) => (float[n] y) { h = Relu (x) y = Neg (h) }", n=2)
    marks = {value.name: answers.shapes.of(value).inferred for node in model.nodes for value in node.outputs}
    assert marks == {"x": False, "h": True, "y": False}


def test_an_exporters_placeholder_is_unknown_and_gives_way(analyse):
    result = analyse("net (float[n, 3] x) => (float[unk__1, unk__2] y) { y = Relu (x) }")
    assert (result.shape("y"), result.answers.symbols) == (("n", 3), ["n"])


def test_unnamed_sizes_of_an_input_can_be_bound(analyse):
    net = "net (float[unk__0, 3, ?] image) => (y) { y = Transpose (image) }"
    assert (analyse(net).shape("y"), analyse(net).answers.symbols) == ((None, 3, None), ["batch", "image_2"])
    assert analyse(net, batch=2, image_2=9).shape("y") == (9, 3, 2)


def test_a_size_that_the_data_decides_is_unknown_until_it_is_bound(analyse):
    free, bound = analyse(MASKED), analyse(MASKED, kept_0=2)
    assert (free.shape("y"), free.totals.uncounted, free.answers.symbols) == ((None, 5), 1, ["kept_0"])
    assert (bound.shape("kept"), bound.totals.macs, bound.answers.symbols) == ((2, 4), 40, ["kept_0"])
    assert analysis.symbols(free.model, {"kept_0": 2, "misspelt": 1}) == ["kept_0"]


def test_a_run_time_size_that_costs_nothing_is_not_offered(analyse):
    assert analyse("net (float[6] x) => (y) { at = NonZero (x) y = Neg (at) }").answers.symbols == []


def test_a_function_has_shapes_per_call_and_shares_what_they_agree_on(analyse):
    result = analyse("""
        net (float[2, 3] a, float[5, 3] b) => (y, z) { y = local.twice (a) z = local.twice (b) }
        def twice (p) => (q) { q = Concat <axis = 1> (p, p) }""")
    assert [result.shape(name) for name in "yzq"] == [(2, 6), (5, 6), (None, 6)]


def test_a_function_takes_attributes_from_its_call(analyse):
    result = analyse("""
        net (float[2, 3] a) => (y, z) { y = local.join <along = 0> (a) z = local.join <along = 1> (a) }
        def join <along> (p) => (q) { q = Concat <axis: int = @along> (p, p) }""")
    assert [result.shape(name) for name in "yz"] == [(4, 3), (2, 6)]


@pytest.mark.parametrize(
    ("operands", "constants", "rows"), [(", bool c", "", None), ("", "<bool c = {0}>", 4)]
)
def test_a_branch_gives_what_both_sides_share_unless_its_condition_is_known(
    analyse, operands, constants, rows
):
    result = analyse(f"""
        net (float[2, n] x{operands}) => (y) {constants} {{
            y = If (c) <then_branch = t () => (a) {{ a = Relu (x) }},
                        else_branch = e () => (b) {{ b = Concat <axis = 0> (x, x) }}>
        }}""")
    assert (result.shape("y"), result.shape("b")) == ((rows, "n"), (4, "n"))


def test_a_loop_forgets_a_size_that_grows_and_stacks_its_rounds(analyse):
    result = analyse("""
        net (float[1, 3] x) => (grown, stacked) <int64 trips = {5}, bool yes = {1}> {
            grown, stacked = Loop (trips, yes, x) <body = b (i, go, state) => (again, next, row) {
                again = Identity (go)
                next = Concat <axis = 0> (state, x)
                row = Relu (x)
            }>
        }""")
    assert [result.shape(name) for name in ("state", "grown", "stacked")] == [(None, 3), (None, 3), (5, 1, 3)]


def test_a_rule_that_breaks_costs_only_its_own_shape(analyse, monkeypatch):
    monkeypatch.setitem(RULES.by_type, ("", "Tanh"), lambda op: 1 // 0)
    result = analyse("net (float[2] x) => (y, z) { y = Tanh (x) z = Relu (x) }")
    assert (result.type("y").dtype, result.shape("y"), result.shape("z")) == ("float32", None, (2,))


def test_a_long_chain_needs_no_recursion(analyse):
    steps = " ".join(f"t{at + 1} = Relu (t{at})" for at in range(5000))
    assert analyse(f"net (float[n] t0) => (t5000) {{ {steps} }}").shape("t5000") == ("n",)


def test_calls_that_multiply_are_followed_only_so_far(analyse, monkeypatch):
    monkeypatch.setattr(engine, "BASE_VISITS", 500)
    levels = "\n".join(
        f"def f{at} (x) => (y) {{ a = Concat <axis = 0> (x, x) b = local.f{at + 1} (a) "
        f"c = Concat <axis = 0> (x, x, one) d = local.f{at + 1} (c) y = Concat <axis = 0> (b, d) }}".replace(
            "c = ", "one = Constant <value_floats = [1.0]> () c = "
        )
        for at in range(30)
    )
    result = analyse(
        f"net (float[1] i) => (o) {{ o = local.f0 (i) }} {levels} def f30 (x) => (y) {{ y = Neg (x) }}"
    )
    assert (result.shape("o"), result.found) == ((None,), [])
