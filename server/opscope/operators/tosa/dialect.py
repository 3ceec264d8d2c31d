"""TOSA's operators as MLIR names them: `tosa.conv2d` for `CONV2D`."""

from dataclasses import replace

from opscope.operators import Meaning
from opscope.operators.costs import Rule
from opscope.operators.shapes import Op, Result, Rules
from opscope.operators.sharing import Sharing
from opscope.operators.tosa.set import OPERATORS as STANDARD
from opscope.operators.tosa.set import Tosa

_RENAMED = {"DIV": "INTDIV", "INT_DIV": "INTDIV"}


def _standard(op: str) -> str:
    name = op.removeprefix("tosa.").upper()
    return _RENAMED.get(name, name)


def _by_name(op: Op) -> Result:
    rule = STANDARD.shape_rules().find("", name := _standard(op.type))
    return rule(replace(op, type=name)) if rule else ()


_RULES = Rules(only_completes=True)
_RULES.fallback = _by_name


class Dialect(Tosa):
    def serves(self, domain: str) -> bool:
        return domain == "tosa"

    def meaning(self, op: str) -> Meaning:
        return super().meaning(_standard(op))

    def short_name(self, op: str) -> str:
        return op.removeprefix("tosa.")

    def bare_name(self, op: str) -> str:
        return self.short_name(op)

    def shape_rules(self) -> Rules:
        return _RULES

    def listed_macs_rule(self, op: str) -> Rule | None:
        return super().listed_macs_rule(_standard(op))

    def listed_sharing(self, op: str) -> Sharing | None:
        return super().listed_sharing(_standard(op))

    def assigned_slot(self, op: str) -> int | None:
        return super().assigned_slot(_standard(op))


OPERATORS = Dialect()
