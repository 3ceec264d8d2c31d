"""The pickle machine and the PyTorch readers. The first byte chooses where in a file the rest goes."""

from opscope.formats.pytorch import forms
from opscope.parsing.source import Source
from tests.formats import pytorch_samples as pt

STATE = {"conv.weight": pt.ones(2, 3), "count": pt.tensor(3, "int64")}
LAYER = pt.module("nets Layer", {"weight": pt.quantized([[1, 2]], 0.5, 0)}, {"running_mean": pt.ones(2)})
SAVED = {"model": pt.module("nets Net", a=LAYER, b=LAYER), "optimizer": {"state": STATE, "param_groups": []}}
MEMBERS = pt.pickled("data", SAVED)
CODE = b"""class Net(Module):
  __parameters__ = ["w", ]
  def forward(self, x: Tensor, mask: Optional[Tensor]=None, n: int=2) -> Tensor:
    found = annotate(List[Tensor], [])
    a, b, = torch.chunk(x, n, 1)
    for i in range(torch.size(x, 0)):
      if torch.__isnot__(mask, None):
        _0 = torch.copy_(torch.select(a, 0, i), mask)
      else:
        b = torch.view(torch.linear(b, self.w), [torch.size(b)[0], -1])
      _1 = torch.append(found, torch.add(a, b))
    return {"y": torch.stack(found)}
"""
SCRIPT = pt.pickled("data", pt.instance("__torch__ Net", {"w": pt.ones(2, 2)})) | pt.pickled("constants", ())


def seeds():
    return [b"\0" + pt.legacy(SAVED), b"\0" + pt.tarred(STATE), b"\1" + MEMBERS["data.pkl"], b"\2" + CODE]


def run(data):
    content = data[1:]
    if data[:1] == b"\1":  # inside a zip, whose checksum would stop nearly every change
        content = pt.archive(MEMBERS | {"data.pkl": content})
    elif data[:1] == b"\2":
        content = pt.archive(SCRIPT | {"code/__torch__.py": content})
    forms.read(Source("net.pt", content))
