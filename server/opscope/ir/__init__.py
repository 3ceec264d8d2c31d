"""The one form that every format is read into."""

from opscope.ir.errors import ReadError
from opscope.ir.limits import Limits
from opscope.ir.model import Call, Finding, Graph, Json, Kind, Model, Node, Provenance, Severity, node_id
from opscope.ir.tensors import UNKNOWN, Dim, TensorType, Value, Weight

__all__ = [
    "UNKNOWN",
    "Call",
    "Dim",
    "Finding",
    "Graph",
    "Json",
    "Kind",
    "Limits",
    "Model",
    "Node",
    "Provenance",
    "ReadError",
    "Severity",
    "TensorType",
    "Value",
    "Weight",
    "node_id",
]
