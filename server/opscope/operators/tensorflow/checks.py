"""Indices and quantization ranges. No index counts from the end."""

from opscope.operators.checks import Checks, check_coordinates, check_indices, may_equal
from opscope.operators.shapes import Impossible, Op, common
from opscope.operators.shapes.tensors import text
from opscope.operators.tensorflow.shapes import handles
from opscope.operators.tensorflow.shapes.registry import number

CHECKS = Checks()


@CHECKS("Gather GatherV2 ResourceGather")
def _gather(op: Op) -> None:
    if not any(map(handles.is_dead, op.operands)) and not op.integer("batch_dims", 0):
        data = handles.held(op[0]) if op.type == "ResourceGather" else op[0]
        axis = number(op[2]) if op.type == "GatherV2" else 0
        check_indices(op[1], data, common.axis_of(axis, data.rank), wraps=False)


@CHECKS("GatherNd")
def _gather_nd(op: Op) -> None:
    if not any(map(handles.is_dead, op.operands)) and op.attributes.get("bad_indices_policy") != "IGNORE":
        check_coordinates(op[1], op[0], wraps=False)


@CHECKS("FakeQuantWithMinMaxVarsPerChannel Dequantize QuantizeV2")
def _ranges(op: Op) -> None:
    axis = op[0].rank - 1 if op.type.startswith("Fake") else op.integer("axis", -1)
    for ends in op.operands[1:3] if 0 <= axis < op[0].rank else ():
        if not may_equal(ends.dims, (op[0].dims[axis],)):
            message = f"Ranges of {text(ends.dims)} do not fit axis {axis} of {text(op[0].dims)}."
            raise Impossible("quantization-mismatch", message)
