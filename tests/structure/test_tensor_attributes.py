"""Repeated layers of which only one has a tensor as an attribute."""

from onnx import TensorProto, helper, save_model

import opscope


def test_a_stack_opens_when_one_layer_alone_states_a_tensor(tmp_path):
    nodes = []
    for n in range(4):
        stated = {"table": helper.make_tensor("", TensorProto.FLOAT, [999], range(999))} if n == 2 else {}
        steps = [
            ("MatMul", [f"x{n}", f"w{n}"], f"a{n}", {}),
            ("Neg", [f"a{n}"], f"s{n}", {}),
            ("Sigmoid", [f"s{n}"], f"c{n}", stated),
            ("Add", [f"a{n}", f"c{n}"], f"b{n}", {}),
            ("Tanh", [f"b{n}"], f"x{n + 1}", {}),
        ]
        nodes += [
            helper.make_node(op, ins, [out], f"/layers.{n}/{op}", **more) for op, ins, out, more in steps
        ]
    x, y = (helper.make_tensor_value_info(name, TensorProto.FLOAT, [4]) for name in ("x0", "x4"))
    weights = [helper.make_tensor(f"w{n}", TensorProto.FLOAT, [4, 4], range(16)) for n in range(4)]
    save_model(helper.make_model(helper.make_graph(nodes, "g", [x], [y], weights)), tmp_path / "m.onnx")
    assert opscope.load(tmp_path / "m.onnx").summary()["totals"]["ops"] == 20
