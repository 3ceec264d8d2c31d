"""The long tail of standard operators, by the onnx package's own inference for one node."""

from typing import Any

from opscope.ir import Json
from opscope.operators.onnx.dtypes import DTYPES
from opscope.operators.onnx.shapes.registry import RULES
from opscope.operators.shapes import NOTHING, UNKNOWN, Expr, Op, Result, Size, Tensor, Unknown

_DOMAINS = ("", "ai.onnx.ml", "ai.onnx.preview", "ai.onnx.preview.training")
_CODES = {dtype: code for code, dtype in DTYPES.items()}
_NEWEST = 2**31 - 1


def _by_library(op: Op) -> Result:
    if op.domain not in _DOMAINS or op.calls or any(operand.container for operand in op.operands):
        raise Unknown
    # Imported here because it takes longer to load than most models take to infer.
    from onnx import defs, helper, shape_inference

    schema = defs.get_schema(op.type, min(op.version, _NEWEST) or _NEWEST, op.domain)
    inputs = ["" if tensor is None else f"i{slot}" for slot, tensor in enumerate(op.inputs)]
    outputs = [f"o{port}" for port in range(op.output_count)]
    node = helper.make_node(op.type, inputs, outputs, domain=op.domain)
    node.attribute.extend(_attribute(name, value, schema) for name, value in op.attributes.items())
    symbols: dict[str, Size] = {}
    operands = {name: tensor for name, tensor in zip(inputs, op.inputs, strict=True) if tensor is not None}
    types = {name: _type(tensor, symbols) for name, tensor in operands.items()}
    constants = {name: data for name, tensor in operands.items() if (data := _constant(name, tensor))}
    found = shape_inference.infer_node_outputs(schema, node, types, constants)
    return [_tensor(found[name], symbols) if name in found else NOTHING for name in outputs]


def _attribute(name: str, value: Json, schema: Any) -> Any:
    """The reader's form of an attribute is for reading: this raises on those that it has cut short."""
    from onnx import helper

    kind = schema.attributes[name].type
    convert = {"INT": int, "FLOAT": float, "STRING": str}[kind.name.removesuffix("S")]
    items = value if isinstance(value, list) else [value]
    if any(isinstance(item, str) and (item[:1] == "@" or "(checksum " in item) for item in items):
        raise Unknown
    converted = [convert(item) for item in items]
    return helper.make_attribute(
        name, converted if isinstance(value, list) else converted[0], attr_type=kind.value
    )


def _constant(name: str, tensor: Tensor) -> Any:
    """None unless every element is a number."""
    from onnx import helper

    numbers = [value for value in tensor.values or () if not isinstance(value, Expr)]
    if tensor.values is None or len(numbers) < len(tensor.values):
        return None
    dims = [size for size in tensor.dims if isinstance(size, int)]
    return helper.make_tensor(name, _CODES[tensor.dtype or ""], dims, numbers)


def _type(tensor: Tensor, symbols: dict[str, Size]) -> Any:
    from onnx import helper

    shape = tensor.shape
    symbols.update((str(size), size) for size in shape or ())
    dims = [size if isinstance(size, int) else None if size is UNKNOWN else str(size) for size in shape or ()]
    return helper.make_tensor_type_proto(_CODES[tensor.dtype or ""], None if shape is None else dims)


def _tensor(proto: Any, symbols: dict[str, Size]) -> Tensor:
    if not proto.HasField("tensor_type"):
        return NOTHING
    type = proto.tensor_type
    dims = [
        dim.dim_value if dim.HasField("dim_value") else symbols.get(dim.dim_param, UNKNOWN)
        for dim in type.shape.dim
    ]
    return Tensor(DTYPES.get(type.elem_type), tuple(dims) if type.HasField("shape") else None)


RULES.fallback = _by_library
