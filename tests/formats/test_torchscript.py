"""TorchScript, as PyTorch's printer writes it. `tests/frameworks` checks real models against PyTorch."""

from textwrap import dedent, indent

import pytest

import opscope
from tests.formats import pytorch_samples as pt
from tests.support.reading import names, node, read, saved
from tests.support.server import client_of, running_server

LINEAR = """
class Linear(Module):
  __parameters__ = ["weight", "bias", ]
  def forward(self: __torch__.Linear, input: Tensor) -> Tensor:
    return torch.linear(input, self.weight, self.bias)
"""


def linear(reads, makes):
    return pt.instance("__torch__ Linear", {"weight": pt.ones(makes, reads), "bias": None, "training": False})


def script(body, arguments="x: Tensor", others="", constants=(), **attributes):
    code = f"{LINEAR}{others}\nclass Net(Module):\n  def forward(self, {arguments}):\n"
    root = pt.instance("__torch__ Net", {"training": False, **attributes})
    return pt.script(code + indent(dedent(body), "    "), root, constants)


def summary(tmp_path, content, **shapes):
    found = opscope.load(saved(tmp_path, content), shapes=shapes).summary()
    assert not found["totals"]["uncounted"]
    return [each["shape"] for each in found["outputs"]], found["totals"]["macs"]


def operators(model):
    return [each.op for each in model.nodes if each.kind == "op"]


def test_each_call_of_a_module_is_a_scope_with_its_own_weights(tmp_path):
    content = script(
        "return (self.b).forward((self.a).forward((self.a).forward(x, ), ), )", a=linear(4, 4), b=linear(4, 2)
    )
    model = read(tmp_path, content)
    assert [(each.path, each.inputs[1].name) for each in model.nodes if each.kind == "op"] == [
        (("a",), "a.weight"),
        (("a@1",), "a.weight"),
        (("b",), "b.weight"),
    ]
    assert model.scope_types["b",] == "Linear" and not model.findings
    assert node(model, "x").outputs[0].type.dtype == "float32"
    assert summary(tmp_path, content, x=[3, 4]) == ([[3, 2]], 3 * (16 + 16 + 8))


def test_checks_and_settled_branches_leave_nothing(tmp_path):
    body = """
    if torch.ne(torch.dim(x), 2):
      ops.prim.RaiseException(torch.format("got {}", torch.size(x)))
    else:
      pass
    if self.training:
      y = torch.dropout(x, 0.5, True)
    else:
      y = x
    if torch.eq(torch.dim(y), 2):
      z = torch.relu(y)
    else:
      z = torch.tanh(y)
    return z"""
    assert operators(read(tmp_path, script(body))) == ["aten::relu"]


def test_a_branch_on_a_size_is_taken_once_the_size_is_given(tmp_path):
    body = """
    if torch.gt(torch.size(x, 0), 2):
      y = (self.a).forward(x, )
    else:
      y = (self.b).forward(x, )
    return y"""
    content = script(body, a=linear(4, 5), b=linear(4, 1))
    assert summary(tmp_path, content, x=[3, 4]) == ([[3, 5]], 60)
    assert summary(tmp_path, content, x=[2, 4]) == ([[2, 1]], 8)


@pytest.mark.parametrize("rounds", [3, 200])
def test_a_loop_costs_all_its_rounds_and_its_list_has_their_number(rounds, tmp_path):
    body = """
    found = annotate(List[Tensor], [])
    h = torch.zeros([4])
    for t in range(torch.size(x, 0)):
      h = (self.a).forward(torch.add(h, torch.select(x, 0, t)), )
      _0 = torch.append(found, h)
    return torch.stack(found, 1)"""
    assert summary(tmp_path, script(body, a=linear(4, 4)), x=[rounds, 4]) == ([[4, rounds]], 16 * rounds)


def test_a_write_through_a_view_reaches_later_readers(tmp_path):
    body = """
    y = torch.zeros([2, 3])
    _0 = torch.copy_(torch.select(y, 0, 1), (self.a).forward(x, ))
    _1 = torch.relu_(y)
    return y"""
    assert summary(tmp_path, script(body, a=linear(4, 3)), x=[4]) == ([[2, 3]], 12)


def test_an_optional_input_counts_only_when_it_is_given_a_shape(tmp_path):
    body = """
    if torch.__isnot__(extra, None):
      y = torch.cat([x, (self.a).forward(unchecked_cast(Tensor, extra), )], axis)
    else:
      y = x
    return y"""
    content = script(body, "x: Tensor, extra: Optional[Tensor]=None, axis: int=0", a=linear(4, 3))
    assert summary(tmp_path, content, x=[2, 3]) == ([[2, 3]], 0)
    assert summary(tmp_path, content, x=[2, 3], extra=[5, 4]) == ([[7, 3]], 60)


def test_the_traced_example_gives_a_shape_that_can_be_replaced(tmp_path):
    members = pt.pickled("data", linear(4, 2)) | pt.pickled("constants", ()) | {"code/__torch__.py": LINEAR}
    content = pt.archive(members | pt.pickled("traced_inputs", {"forward": [pt.ones(3, 4)]}))
    assert summary(tmp_path, content) == ([[3, 2]], 24)
    assert summary(tmp_path, content, input=[5, 7, 4]) == ([[5, 7, 2]], 280)
    findings = opscope.load(saved(tmp_path, content), shapes={"input": [5]}).check()["findings"]
    assert [each["code"] for each in findings] == ["impossible-matmul"]


def test_a_packed_convolution_has_its_settings_and_its_quantized_weight(tmp_path):
    state = (3, [1, 2, 1, 1, 0, 1, 0], [None, pt.quantized([[[1, 2, 3]], [[4, 5, 6]]], 0.5, 1), pt.ones(2)])
    packed = pt.instance("__torch__.torch.classes.quantized Conv2dPackedParamsBase", state)
    content = script("return ops.quantized.conv1d_relu(x, CONSTANTS.c0, 0.1, 3)", constants=[packed])
    assert summary(tmp_path, content, x=[1, 1, 8]) == ([[1, 2, 4]], 24)
    model = opscope.load(saved(tmp_path, content))
    assert model.summary()["totals"]["params"] == 8
    assert model.weight(names(model._model, "weight")[0])["quantization"]["real_maximum"] == 2.5


DOUBLING = "\n".join(f"def f{n}(x):\n  return __torch__.f{n + 1}(__torch__.f{n + 1}(x))" for n in range(40))
UNFOLLOWED = {
    "far more steps": {"body": "return __torch__.f0(x)", "others": f"{DOUBLING}\ndef f40(x):\n  return x"},
    "far more": {"body": "a = [1]\nfor i in range(60):\n  a = torch.add(a, a)\nreturn x"},
    "nested": {"body": "return (self).forward(x)"},
    "syntax": {"body": "return x +"},
    "not in the file": {"body": "return __import__('os').system('true')"},
    "always raises": {"body": "ops.prim.RaiseException('no')"},
}


@pytest.mark.parametrize("reason", UNFOLLOWED)
def test_code_that_cannot_be_followed_leaves_the_weights_and_the_reason(reason, tmp_path):
    model = read(tmp_path, script(**UNFOLLOWED[reason], a=linear(4, 2)))
    assert (model.provenance, names(model, "weight")) == ("names", ["a.weight"])
    assert reason in model.provenance_reason


def test_a_server_takes_an_upload_and_a_shape(tmp_path):
    content = script("return (self.a).forward(x, )", a=linear(4, 2))
    with running_server(tmp_path / "data") as url, client_of(url) as client:
        model = client.post("/api/v1/models", files={"file": ("net.pt", content)}).json()["id"]
        summarised = client.get(
            f"/api/v1/models/{model}/summary", params={"shape": "x=?,4", "dim": "batch=3"}
        )
        assert summarised.json()["totals"]["macs"] == 24
        analysis = f"/api/page/models/{model}/analysis"
        assert client.get(analysis).json()["shapes"] == [["x", ""]]
        assert client.get(analysis, params={"shape": "x=5,4"}).json()["shapes"] == [["x", "5,4"]]
        assert client.get(analysis, params={"shape": "x=five"}).status_code == 422
        assert client.get(f"/api/v1/models/{model}/weights/w0").json()["maximum"] == 1
