"""Multiply-accumulates of TOSA's operators."""

from opscope.operators.costs.patterns import (
    ALL_BUT_FIRST,
    ALL_BUT_LAST,
    FIRST_TWO,
    convolution,
    matrix_product,
    transposed_convolution,
)
from opscope.operators.costs.site import Rules

RULES = Rules()
define = RULES.define

define("CONV2D CONV3D FULLY_CONNECTED", convolution(ALL_BUT_FIRST))
define("CONV2D_BLOCK_SCALED", convolution(ALL_BUT_FIRST, kernel=2))
define("DEPTHWISE_CONV2D", convolution(FIRST_TWO))
define("TRANSPOSE_CONV2D", transposed_convolution(ALL_BUT_LAST))
define("MATMUL MATMUL_T", matrix_product())
define("MATMUL_T_BLOCK_SCALED", matrix_product(right=2))
