import pytest

from opscope.structure import build
from tests.structure.nets import Net
from tests.structure.trees import assert_sound, nodes_in, scopes, titles


@pytest.mark.parametrize(("count", "expected"), [(4, []), (5, ["Reshape[5]"]), (12, ["Reshape[12]"])])
def test_five_or_more_siblings_of_a_type_gather(count, expected):
    net = Net()
    x = net.input()
    structure = build(net.end(net.op("Concat", *(net.op("Reshape", x) for _ in range(count)))))
    assert titles(structure, structure.full[0]) == expected


def test_siblings_with_another_operator_between_them_gather_on_each_side_of_it():
    net = Net()
    x = net.input()
    for count in (5, 6):
        x = net.op("Concat", *(net.op("Reshape", x) for _ in range(count)))
    model = net.end(x)
    structure = build(model)
    assert_sound(model, structure)
    assert titles(structure, structure.full[0]) == ["Reshape[5]", "Reshape[6]"]


def test_many_numbered_inputs_gather_and_the_others_stay():
    net = Net()
    inputs = [net.input("ids"), *(net.input(f"level.{number}.map") for number in range(24))]
    structure = build(net.end(net.op("Concat", *inputs)))
    assert titles(structure, structure.full[0]) == ["inputs[24]"]
    assert inputs[0].producer in structure.full[0].children


def test_bands_are_consecutive_and_end_at_the_narrowest_point():
    net = Net()
    values = [net.input()]
    for number in range(40):
        # Three results are wanted at every point, but only two after the 17th operator.
        alive = values[16:] if number >= 17 else values
        values.append(net.op(f"Custom{number}", *alive[-3:]))
    structure = build(net.end(values[-1]))
    first, second, *_ = scopes(structure.full[0], "group")
    assert first.name.startswith("part 1 of")
    assert sorted(nodes_in(first)) == list(range(1, 18))
    assert min(nodes_in(second)) == 18
