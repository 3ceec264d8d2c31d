"""Multiply-accumulates of StableHLO's operators."""

import re

from opscope.operators.costs.patterns import einsum, matrix_product
from opscope.operators.costs.site import Rules, Site, Size, UncountableError, product
from opscope.operators.stablehlo.names import layouts

# The custom calls that only check, annotate or select.
_LIGHT = re.compile(
    r"shape_assertion|check\..*|Sharding|SPMD\w+|.*(top_?k|threefry|erf|tan).?.?", re.IGNORECASE
)


def _dot_general(site: Site) -> Size:
    """As in an Einstein sum, one that only multiplies counts 0."""
    summed = [site.operand(1)[axis] for axis in site.integers("rhs_contracting_dimensions")]
    return product(*site.result(), *summed) if summed else 0


def _convolution(site: Site) -> Size:
    """One that dilates its operand is a transposed convolution, whose inserted zeros cost nothing."""
    axes = layouts(site.node.attributes)
    if axes is None:
        raise UncountableError
    kernel = dict(zip(axes.kernel, site.operand(1), strict=True))
    if not site.integers("lhs_dilation"):
        del kernel["o"]
        return product(*site.result(), *kernel.values())
    places = (size for axis, size in zip(axes.operand, site.operand(0), strict=True) if axis != "f")
    return product(*places, *kernel.values()) // site.integer("batch_group_count", 1)


def _custom_call(site: Site) -> Size:
    """It may be any kernel, so one that reads a matrix cannot be counted."""
    shapes = (site.operand_if_known(slot) for slot in range(len(site.node.inputs)))
    if _LIGHT.fullmatch(site.text("call_target_name", "")) or all(
        s is not None and len(s) < 2 for s in shapes
    ):
        return 0
    raise UncountableError


RULES = Rules()
RULES.define("dot", matrix_product())
RULES.define("dot_general", _dot_general)
RULES.define("einsum", einsum("einsum_config"))
RULES.define("convolution dynamic_conv", _convolution)
RULES.define("custom_call", _custom_call)
