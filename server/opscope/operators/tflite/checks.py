"""Indices that do not fit. No index counts from the end."""

from opscope.operators.checks import Checks, check_coordinates, check_indices
from opscope.operators.shapes import Op, common

CHECKS = Checks()


@CHECKS("GATHER")
def _gather(op: Op) -> None:
    check_indices(op[1], op[0], common.axis_of(op.integer("axis", 0), op[0].rank), wraps=False)


@CHECKS("EMBEDDING_LOOKUP")
def _embedding(op: Op) -> None:
    check_indices(op[0], op[1], 0, wraps=False)


@CHECKS("GATHER_ND")
def _gather_nd(op: Op) -> None:
    check_coordinates(op[1], op[0], wraps=False)
