"""OpenVINO's intermediate representation: a graph in XML, with its constants in a file beside it."""

from opscope.formats.openvino import recognition
from opscope.formats.record import Conventions, Form, Format, Lazy

FORMAT = Format(
    name="openvino",
    title="OpenVINO",
    forms=(
        Form(
            recognition.is_xml,
            Lazy(f"{__name__}.reader:read"),
            splits=True,
            text=True,
            clean=recognition.clean,
        ),
    ),
    operator_sets=(Lazy("opscope.operators.openvino.set:OPERATORS"),),
    weights=Lazy(f"{__name__}.weights:OpenVino"),
    conventions=Conventions(records_every_attribute=True),
    accessories=recognition.accessories,
    described_by=recognition.described_by,
)
