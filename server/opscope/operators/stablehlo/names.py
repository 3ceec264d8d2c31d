"""Reads the names and dimension numbers of StableHLO's operators."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from opscope.ir import Json

DIALECTS = ("stablehlo", "mhlo", "chlo")

_LAYOUTS = re.compile(r"\[([^]]*)\]x\[([^]]*)\]->\[([^]]*)\]")


def bare(op: str) -> str:
    """CHLO's `broadcast_add` is `add` with NumPy's broadcasting."""
    return op.removeprefix("chlo.broadcast_").rpartition(".")[2]


class Layouts(NamedTuple):
    """A convolution's axes: `b`atch, `f`eatures, `i`nputs, `o`utputs, and numbers for the spatial ones."""

    operand: list[str]
    kernel: list[str]
    result: list[str]


def layouts(attributes: Mapping[str, Json]) -> Layouts | None:
    found = _LAYOUTS.fullmatch(str(attributes.get("dimension_numbers")))
    return found and Layouts(*(part.split(", ") for part in found.groups()))
