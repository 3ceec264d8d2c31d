"""Members of a stack that differ only in what no box shows."""

import random
import struct
from math import prod

import pytest

from opscope.cli import variants_text
from opscope.ir import Weight
from opscope.parsing import unshown
from opscope.parsing.stored_bytes import StoredBytes
from tests.structure.nets import Net
from tests.structure.test_variants import stack_of
from tests.structure.trees import variants_of

# How a layer uses its table, with the table's shape and dtype.
USES = {
    "mask": (
        lambda net, x, table, at: net.op("Softmax", net.op("Add", x, table, at=at), at=at),
        (1, 1, 8, 8),
        "float32",
    ),
    "bias of each head": (lambda net, x, table, at: net.op("Add", x, table, at=at), (1, 2, 4, 8), "float32"),
    "permutation": (lambda net, x, table, at: net.op("Gather", x, table, at=at), (128,), "int64"),
    "positions": (
        lambda net, x, table, at: net.op("Add", x, net.op("Gather", table, net.ids, at=at), at=at),
        (8, 8),
        "float32",
    ),
    "frequencies": (
        lambda net, x, table, at: net.op(
            "Mul", x, net.op("Cos", net.op("Mul", net.ids, table, at=at), at=at), at=at
        ),
        (32,),
        "float32",
    ),
}


def layers(path, use, seeds, choices=range(100)):
    """Each layer has a table of its own in the file. Those of one seed are equal."""
    apply, shape, dtype = USES[use]
    net, data = Net(), b""
    x, net.ids = net.input(), net.input("ids")
    for number, seed in enumerate(seeds):
        table, count = net.weight(*shape, dtype=dtype), prod(shape)
        raw = struct.pack(
            f"<{count}{'q' if dtype == 'int64' else 'f'}", *random.Random(seed).choices(choices, k=count)
        )
        table.data = Weight(None, len(data), len(raw))
        data += raw
        x = apply(net, net.dense(x, at=f"layers.{number}"), table, f"layers.{number}")
    path.write_bytes(data)
    net.model.stored_bytes = StoredBytes(path, path)
    return net.end(x)


@pytest.mark.parametrize("use", USES)
def test_the_member_with_another_table_is_marked(tmp_path, use):
    assert stack_of(layers(tmp_path / "m", use, [0, 0, 0, 0])).variety is None
    for odd in (0, 2):
        stack = stack_of(layers(tmp_path / "m", use, [at == odd for at in range(4)]))
        assert variants_of(stack) == [[at for at in range(4) if at != odd], [odd]]
        assert stack.variety.uncompared == []


@pytest.mark.parametrize(
    ("use", "choices"), [("mask", (0, -9)), ("permutation", range(99)), ("frequencies", range(99))]
)
def test_two_tables_that_cannot_be_learned_differ(tmp_path, use, choices):
    assert variants_of(stack_of(layers(tmp_path / "m", use, [0, 1], choices))) == [[0], [1]]


def test_tables_that_may_be_learned_make_no_variant_and_are_named(tmp_path):
    variety = stack_of(layers(tmp_path / "m", "bias of each head", range(4))).variety
    assert (variety.variants, variety.uncompared) == ([], ["Add 1×2×4×8"])


def test_tables_that_cannot_be_read_are_named(tmp_path):
    model = layers(tmp_path / "m", "mask", [0, 0, 1])
    (tmp_path / "m").write_bytes(b"\0" * 300)
    variety = stack_of(model).variety
    assert (variety.variants, variety.uncompared) == ([], ["Add 1×1×8×8"])
    scope = {"id": "s", "name": "layers.0–2", "parent": None, "uncompared": variety.uncompared}
    assert list(variants_text.lines([scope]))[-1] == "    not compared by value: Add 1×1×8×8"


def with_unshown(note):
    net = Net()
    x = net.input()
    for number in range(3):
        x = net.op("Lambda", net.dense(x, at=f"layers.{number}"), at=f"layers.{number}")
        note(net.model.nodes[x.producer], number)
    return stack_of(net.end(x)).variety


def test_what_a_reader_does_not_show_is_compared():
    variety = with_unshown(lambda node, at: unshown.setting(node, "code", f"(checksum {at == 1})"))
    assert [(each.label, each.members) for each in variety.variants] == [
        ("usual", [0, 2]),
        ("other code", [1]),
    ]
    assert with_unshown(lambda node, _: unshown.undecoded(node, "options")).uncompared == ["Lambda options"]
    assert with_unshown(lambda node, at: unshown.setting(node, "output quantization", str(at))) is None


def test_an_embedding_of_each_member_is_a_weight_and_is_not_named(tmp_path):
    assert stack_of(layers(tmp_path / "m", "positions", range(4))).variety is None
