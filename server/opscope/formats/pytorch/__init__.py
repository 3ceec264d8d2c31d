"""What `torch.save` and `torch.jit.save` write. Their pickles are read as data, and never run."""

from opscope.formats.pytorch import recognition
from opscope.formats.record import Conventions, Form, Format, Lazy, Lookalike

FORMAT = Format(
    name="pytorch",
    title="PyTorch .pt",
    forms=(
        Form(recognition.is_zip, Lazy(f"{__name__}.forms:read"), splits=True),
        Form(recognition.is_legacy, Lazy(f"{__name__}.forms:read")),
        Form(recognition.is_tar, Lazy(f"{__name__}.forms:read")),
    ),
    operator_sets=(
        Lazy("opscope.operators.aten.set:INFERRING"),
        Lazy("opscope.operators.aten.modules:OPERATORS"),
    ),
    weights=Lazy(f"{__name__}.weights:PyTorch"),
    # A script keeps every module's state.
    conventions=Conventions(leftovers=("unused-weight",), has_effects=False, resizable_inputs=True),
    serialise=Lazy(f"{__name__}.live:serialise"),
    lookalikes=(
        Lookalike(
            rb"\x80[\x02-\x05](?:[c}\](]|\x95.{8}[^\x8a])",
            "this is a pickle that torch.save did not write, and nothing in it was run; "
            "save the model with torch.save, or export it to ONNX",
        ),
    ),
)
