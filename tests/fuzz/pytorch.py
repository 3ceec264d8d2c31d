"""The pickle machine and the PyTorch reader. The first byte chooses where in a file the rest goes."""

from opscope.formats.pytorch import forms
from opscope.parsing.source import Source
from tests.formats import pytorch_samples as pt

STATE = {"conv.weight": pt.ones(2, 3), "count": pt.tensor(3, "int64")}
LAYER = pt.module("nets Layer", {"weight": pt.quantized([[1, 2]], 0.5, 0)}, {"running_mean": pt.ones(2)})
SAVED = {"model": pt.module("nets Net", a=LAYER, b=LAYER), "optimizer": {"state": STATE, "param_groups": []}}
MEMBERS = pt.pickled("data", SAVED)


def seeds():
    return [b"\0" + pt.legacy(SAVED), b"\0" + pt.tarred(STATE), b"\1" + MEMBERS["data.pkl"]]


def run(data):
    content = data[1:]
    if data[:1] == b"\1":  # inside a zip, whose checksum would stop nearly every change
        content = pt.archive(MEMBERS | {"data.pkl": content})
    forms.read(Source("net.pt", content))
