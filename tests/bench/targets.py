"""One line of the benchmark's verdict: a figure beside its target."""

import operator
from typing import Literal, NamedTuple

_HOLDS = {"≥": operator.ge, "≤": operator.le}


class Target(NamedTuple):
    measure: str
    figure: float | None  # None if a run that it needs failed
    relation: Literal["≥", "≤"]
    limit: float
    unit: str = "×"

    @property
    def met(self) -> bool:
        return self.figure is not None and _HOLDS[self.relation](self.figure, self.limit)


def ratio(above: float | None, below: float | None) -> float | None:
    return above / below if above and below else None


def verdicts(targets: list[Target]) -> str:
    lines = ["| Measure | Figure | Target | Met |", "|---|--:|--:|---|"]
    for target in targets:
        figure = "failed" if target.figure is None else f"{target.figure:.3g}{target.unit}"
        limit = f"{target.relation} {target.limit:g}{target.unit}"
        lines.append(f"| {target.measure} | {figure} | {limit} | {'yes' if target.met else 'no'} |")
    return "\n".join(lines)
