"""MindIR, the form that `mindspore.export` writes."""

from opscope.formats.mindir import recognition
from opscope.formats.record import Conventions, Form, Format, Lazy, Lookalike

FORMAT = Format(
    name="mindir",
    title="MindIR",
    forms=(Form(recognition.is_binary, Lazy(f"{__name__}.forms:read"), splits=True, edition=1),),
    operator_sets=(Lazy("opscope.operators.mindspore.set:OPERATORS"),),
    weights=Lazy(f"{__name__}.weights:MindIr"),
    conventions=Conventions(has_notes=True),
    lookalikes=(
        Lookalike(
            rb"....MSL[0-9]",
            "this is a MindSpore Lite (.ms) model, which is not read; open the MindIR, ONNX or TFLite file "
            "that it was converted from",
        ),
        Lookalike(
            rb"\n[\x80-\xff]{0,4}[\x01-\x7f]\n[\x01-\x7f][ -~]{1,127}\x12.{1,60}?"
            rb"\x12[\x03-\x08](?:B?Float\d\d|U?Int\d\d?|Bool)\x1a",
            "this is a MindSpore checkpoint, which holds weights but no graph; export the network to MindIR "
            "with mindspore.export",
        ),
    ),
)
