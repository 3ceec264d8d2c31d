"""What is known of a graph's values in one call of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from opscope.analysis.shapes.declarations import Declarations, Known
from opscope.ir import Finding, Json, Value
from opscope.operators.shapes import Size, Tensor

__all__ = ["Frame", "Known", "Visit"]


class Visit(NamedTuple):
    frame: "Frame"
    times: Size  # 0 for a branch that is not taken, a loop's trip count, or UNKNOWN


@dataclass(eq=False)
class Frame:
    """Calls with equal operands share one frame. Frames form no cycle: recursion stops at re-entry."""

    graph: int
    declarations: Declarations
    outputs: dict[int, tuple[Known, ...]] = field(default_factory=dict)  # by node, captured ones too
    settings: Mapping[str, Json] = field(default_factory=dict)  # the attributes of the function's call
    visits: dict[tuple[int, int], Visit] = field(default_factory=dict)  # by node and position in its calls
    findings: list[Finding] = field(default_factory=list)
    results: list[Tensor] = field(default_factory=list)

    def of(self, value: Value) -> Known:
        outputs = self.outputs.get(value.producer)
        return outputs[value.port] if outputs else self.declarations.known(value)
