"""Attributes that only say what leaving them out would mean. Tools differ in which of them they write."""

from collections.abc import Mapping
from functools import cache

import numpy as np

from opscope.ir import Json, Node

# ONNX gives these defaults in prose alone: one such number for each axis.
_PER_AXIS = {"strides": 1, "dilations": 1, "pads": 0, "output_padding": 0}
_NEWEST = 2**31 - 1


def is_default(node: Node, key: str, omitting: Mapping[str, int], stating: Mapping[str, int]) -> bool:
    if key not in node.attributes:  # it stands for the values of a tensor attribute
        return False
    value = node.attributes[key]
    domain = "" if node.domain == "ai.onnx" else node.domain
    # An attribute that a later operator set introduced has the earlier behaviour as its default.
    for versions in (omitting, stating):
        defaults = _defaults(node.op, domain, versions.get(node.domain, 0))
        if key in defaults:
            if defaults[key] is None and key in _PER_AXIS and isinstance(value, list):
                return all(each == _PER_AXIS[key] for each in value)
            return _equal(value, defaults[key])
    return False


def _equal(value: Json, default: object) -> bool:
    if isinstance(value, float) and isinstance(default, float):
        return np.float32(value).tobytes() == np.float32(default).tobytes()
    return default is not None and value == default


@cache
def _defaults(op: str, domain: str, version: int) -> dict[str, object]:
    """Every attribute of the operator, with None where it has no default."""
    from onnx import defs, helper  # takes a second, and most comparisons never get here

    try:
        schema = defs.get_schema(op, version if 0 < version < _NEWEST else _NEWEST, domain)
    except defs.SchemaError:
        return {}
    values = {
        name: helper.get_attribute_value(each.default_value) if each.default_value.type else None
        for name, each in schema.attributes.items()
    }
    return {name: value.decode() if isinstance(value, bytes) else value for name, value in values.items()}
