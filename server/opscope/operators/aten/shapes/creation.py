"""Operators that make a tensor of a given shape, or convert one."""

from opscope.operators.aten.shapes import arguments as given
from opscope.operators.aten.shapes.arguments import BY_NAME
from opscope.operators.shapes import UNKNOWN, Op, Result, Tensor, Unknown, elements
from opscope.operators.shapes.tensors import scalar

_CASTS = {
    "Int": "int64",
    "IntImplicit": "int64",
    "Float": "float64",
    "FloatImplicit": "float64",
    "Bool": "bool",
}


def _as_tensors_have(dtype: str | None) -> str | None:
    return "float32" if dtype == "float64" else dtype


def _of_size(op: Op, dtype: str | None) -> Tensor:
    try:
        return Tensor(given.dtype_of(op, dtype), given.sizes(op, "size"))
    except Unknown:
        return Tensor(given.dtype_of(op, dtype))


@BY_NAME("zeros ones empty rand randn randint")
def _new(op: Op) -> Result:
    return _of_size(op, "int64" if given.name_of(op) == "randint" else "float32")


@BY_NAME("full")
def _full(op: Op) -> Result:
    return _of_size(op, _as_tensors_have(given.as_tensor(op, "fill_value").dtype))


@BY_NAME("new_zeros new_ones new_empty new_full as_strided")
def _new_of_its_type(op: Op) -> Result:
    return _of_size(op, op[0].dtype)


@BY_NAME("zeros_like ones_like empty_like full_like rand_like randn_like")
def _like(op: Op) -> Result:
    return Tensor(given.dtype_of(op, op[0].dtype), op[0].shape)


@BY_NAME("arange")
def _range(op: Op) -> Result:
    start, end, step = (
        given.as_tensor(op, name) if name in op.attributes else scalar(default)
        for name, default in (("start", 0), ("end", UNKNOWN), ("step", 1))
    )
    dtype = given.dtype_of(
        op, "float32" if any("float" in (t.dtype or "") for t in (start, end, step)) else "int64"
    )
    return elements.arange(Tensor(dtype, (), start.values), end, step)


@BY_NAME("linspace")
def _steps(op: Op) -> Result:
    return Tensor(given.dtype_of(op, "float32"), (given.size(op, "steps"),))


@BY_NAME("eye")
def _eye(op: Op) -> Result:
    rows = given.size(op, "n")
    return Tensor(given.dtype_of(op, "float32"), (rows, given.size(op, "m", rows)))


@BY_NAME("tensor as_tensor scalar_tensor")
def _tensor(op: Op) -> Result:
    if "data" not in op.attributes:
        return _converted(op)
    data = given.as_tensor(op, "data")
    dtype = "float32" if given.name_of(op) == "scalar_tensor" else _as_tensors_have(data.dtype)
    return elements.cast(data, given.dtype_of(op, dtype))


@BY_NAME("to to_copy type_as")
def _converted(op: Op) -> Result:
    tensors = given.tensors(op)
    return elements.cast(op[0], given.dtype_of(op, tensors[-1].dtype))


@BY_NAME("quantize_per_tensor quantize_per_channel dequantize")
def _quantize(op: Op) -> Result:
    return Tensor(given.dtype_of(op, "float32" if given.name_of(op) == "dequantize" else None), op[0].shape)


@BY_NAME(" ".join([*_CASTS, "item", "ScalarImplicit", "prim::NumToTensor"]))
def _number(op: Op) -> Result:
    source = op[0] if op.inputs else given.as_tensor(op, "self")
    return elements.cast(source.viewed(()), _CASTS.get(given.name_of(op), source.dtype))


@BY_NAME("view_as_real")
def _as_real(op: Op) -> Result:
    return Tensor({"complex64": "float32", "complex128": "float64"}.get(op[0].dtype or ""), (*op[0].dims, 2))


@BY_NAME("view_as_complex")
def _as_complex(op: Op) -> Result:
    return Tensor({"float32": "complex64", "float64": "complex128"}.get(op[0].dtype or ""), op[0].dims[:-1])
