"""Caffe: a `.prototxt`, a `.caffemodel`, or both."""

from opscope.formats.caffe import recognition
from opscope.formats.record import Conventions, Form, Format, Lazy, Lookalike

FORMAT = Format(
    name="caffe",
    title="Caffe",
    forms=(
        Form(
            recognition.is_text,
            Lazy(f"{__name__}.forms:read_text"),
            splits=True,
            text=True,
            clean=recognition.clean,
        ),
        Form(recognition.is_binary, Lazy(f"{__name__}.forms:read_binary"), splits=True),
    ),
    operator_sets=(Lazy("opscope.operators.caffe.set:OPERATORS"),),
    # The layers of the other phase are drawn too, and nothing depends on them.
    conventions=Conventions(resizable_inputs=True, leftovers=("dead-operator", "unused-input")),
    described_by=recognition.described_by,
    lookalikes=(
        Lookalike(
            rb"(?:[^\n]*+\n)*?[ \t]*+base_lr[ \t]*+:[ \t]*+[0-9.](?=.*lr_policy[ \t]*+:[ \t]*+\")",
            "these are the settings of a Caffe solver; open the .prototxt that its `net` names",
        ),
    ),
)
