"""Whether an operator still means the same in another version of the standard."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from opscope.ir import Dim, Node, TensorType
from opscope.operators.operator_set import Versioned


class _Use(NamedTuple):
    """One operator under the older and the newer version."""

    old: Node
    new: Node
    shape: tuple[Dim, ...] | None  # of its first operand
    dtypes: str  # of its operands and results

    def axis(self, node: Node, default: int) -> int | None:
        """Counted from the end, so negative."""
        axis = node.attributes.get("axis", default)
        if not isinstance(axis, int) or (axis >= 0 and self.shape is None):
            return None
        return axis if axis < 0 else axis - len(self.shape or ())


def _flattens(use: _Use) -> bool:
    axis = use.axis(use.old, 1)
    if axis is None or axis != use.axis(use.new, -1):
        return True
    return axis != -1 and (use.shape is None or set(use.shape[axis + 1 :]) != {1})


def _always(_: _Use) -> bool:
    return True


def _has_more_results(use: _Use) -> bool:
    return any(value.name for value in use.old.outputs[1:])


def _pads_itself(use: _Use) -> bool:
    given = use.old.attributes
    return "output_shape" in given or given.get("auto_pad", "NOTSET") not in ("NOTSET", "VALID")


# From and to these versions, every revision in ONNX's changelog that is not listed below only admits more:
# other types or ranks, or attributes and operands whose defaults are the earlier behaviour.
REVIEWED = {"": (7, 28), "ai.onnx.ml": (1, 5)}
# By the version that revised them: the operators, when that alters a result, and what they do from then on.
_REVISIONS: list[tuple[int, str, Callable[[_Use], bool], str]] = [
    (2, "LabelEncoder", _always, "maps keys to values"),
    (9, "Scan", _always, "has no batch axis"),
    (10, "Dropout", _has_more_results, "gives a boolean mask"),
    (11, "ConvTranspose", _pads_itself, "puts odd padding at the other end"),
    (11, "OneHot", _always, "counts negative indices from the end"),
    (11, "Resize", _always, "samples at pixel centres"),
    (12, "Dropout", _has_more_results, "gives a mask of ones outside training"),
    (13, "Softmax LogSoftmax Hardmax", _flattens, "works along one axis, by default the last"),
    (14, "BatchNormalization", _has_more_results, "trains only if training_mode is set"),
    (
        16,
        "RoiAlign",
        lambda use: use.new.attributes.get("coordinate_transformation_mode") != "output_half_pixel",
        "shifts its boxes by half a pixel",
    ),
    (18, "Split", lambda use: not any(use.old.inputs[1:]), "needs num_outputs"),
    (20, "DFT", lambda use: len(use.shape or ()) != 3, "transforms the last signal axis by default"),
    (
        20,
        "GridSample",
        lambda use: use.old.attributes.get("mode", "nearest") != "nearest",
        "has other names for its modes",
    ),
    (21, "GroupNormalization", _always, "has a scale and a bias for each channel"),
    (
        22,
        "AveragePool MaxPool LpPool",
        lambda use: bool(use.old.attributes.get("ceil_mode")),
        "leaves out windows that start in the padding",
    ),
    (24, "Cast CastLike", lambda use: "fnuz" in use.dtypes, "saturates infinities"),
]
REVISED = {(op, version): (alters, how) for version, ops, alters, how in _REVISIONS for op in ops.split()}
# The text only adds to it, and yet onnxruntime 1.32 gives other results from then on.
_IN_DOUBT = {("Attention", 25)}


def _fits(node: Node, schema: Any) -> bool:
    if schema is None:
        return False
    given = {*node.attributes, *(call.role for call in node.calls)}
    required = {name for name, each in schema.attributes.items() if each.required}
    return bool(
        required <= given <= schema.attributes.keys()
        and schema.min_input <= len(node.inputs) <= schema.max_input
    )


@cache
def _schema(op: str, domain: str, version: int) -> Any:
    from onnx import defs  # takes a second, and most comparisons never get here

    try:
        return defs.get_schema(op, min(max(version, 0), 2**31 - 1), domain)
    except (defs.SchemaError, TypeError):  # the second for a name that is not Unicode
        return None


def _newest(domain: str) -> int:
    """The last version that the installed onnx package describes."""
    from onnx import defs

    return int(defs.C.schema_version_map().get(domain, (0, 0))[1])


def revision(old: Versioned, new: Versioned, types: list[TensorType | None]) -> str | None:
    node, first, last = new.node, old.version, new.version
    schemas = _schema(node.op, node.domain, first), _schema(node.op, node.domain, last)
    if not any(schemas) or last > _newest(node.domain):
        return None
    if _fits(old.node, schemas[0]) != _fits(node, schemas[1]):
        return "takes other attributes or operands"
    shape = types[0].shape if types and types[0] else None
    use = _Use(old.node, node, shape, " ".join(str(each and each.dtype) for each in types))
    passed = range(max(first, 0) + 1, last + 1)
    for version in passed:
        alters, how = REVISED.get((node.op, version), (None, ""))
        if alters and alters(use):
            return how
    if any((node.op, version) in _IN_DOUBT for version in passed):
        return None
    start, end = REVIEWED.get(node.domain, (0, 0))
    for earlier, later in ((first, min(last, start)), (max(first, end), last)):
        revised = _schema(node.op, node.domain, later) if earlier < later else None
        if revised and revised.since_version > earlier:
            return None
    return ""
