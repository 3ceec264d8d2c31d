"""The outputs of a node: how many, what they are called, and the types that the file declares."""

from typing import Any

from opscope.formats.tensorflow import tensors
from opscope.ir import UNKNOWN, Dim, TensorType, Weight
from opscope.operators.tensorflow.results import RESULTS, Result
from opscope.parsing import values

Attributes = dict[str, Any]  # messages, by name
Group = tuple[str, list[str | None]]  # a named output, or list of outputs, with their dtypes

_VARIABLE = Weight(purpose="variable")
_MAX_LIST = 2**16
_VARIABLES = ("Variable", "VariableV2", "TemporaryVariable")
_SHAPED = ("Placeholder", "PlaceholderV2", "PlaceholderWithDefault", *_VARIABLES)
# Until this version of the format, a placeholder's empty shape meant an unknown one.
_FIRST_WITH_SCALAR_PLACEHOLDERS = 22


def declared_results(definitions: list[Any]) -> dict[str, tuple[Result, ...]]:
    """What a file says about its own operators and functions, over what we know."""
    return RESULTS | {
        definition.name: tuple(
            Result(arg.name, tensors.dtype(arg.type), arg.type_attr, arg.number_attr, arg.type_list_attr)
            for arg in definition.output_arg
        )
        for definition in definitions
    }


def groups(results: tuple[Result, ...], attributes: Attributes, most: int) -> list[Group] | None:
    """None if the node does not say how long a list of outputs is, or says more than `most`."""
    found: list[Group] = []
    for result in results:
        dtype = result.dtype
        if result.type_attribute in attributes:
            dtype = tensors.dtype(attributes[result.type_attribute].type)
        if result.types_attribute:
            # An empty list is the default, and defaults may be left out.
            listed = (
                attributes[result.types_attribute].list.type if result.types_attribute in attributes else ()
            )
            found.append((result.name, [tensors.dtype(number) for number in listed]))
        elif result.count_attribute:
            count = attributes[result.count_attribute].i if result.count_attribute in attributes else -1
            if not 0 <= count <= min(most, _MAX_LIST):
                return None
            found.append((result.name, [dtype] * count))
        else:
            found.append((result.name, [dtype]))
    return found


def listed_shapes(attributes: Attributes, name: str = "_output_shapes") -> list[tuple[Dim, ...] | None]:
    return [tensors.shape(shape) for shape in attributes[name].list.shape] if name in attributes else []


def handle(held: TensorType) -> TensorType:
    """The type of a variable's handle."""
    return TensorType("resource", (), f"resource<{values.type_text(held)}>")


def held_type(attributes: Attributes) -> TensorType:
    """The type in a node's `dtype` and `shape` attributes."""
    dtype = tensors.dtype(attributes["dtype"].type) if "dtype" in attributes else None
    return TensorType(dtype, tensors.shape(attributes["shape"].shape) if "shape" in attributes else None)


def source_result(op: str, attributes: Attributes, version: int) -> tuple[TensorType, Weight | None]:
    """The type and data of a constant, variable or placeholder."""
    if op in ("Const", "HostConst") and "value" in attributes:
        tensor = attributes["value"].tensor
        type = tensors.tensor_type(tensor)
        return (type, tensors.weight(tensor, type)) if tensor.ByteSize() else (UNKNOWN, Weight())
    if op == "VarHandleOp":
        return handle(held_type(attributes)), _VARIABLE
    if op == "_Arg" and "T" in attributes and tensors.dtype(attributes["T"].type) == "resource":
        return UNKNOWN, _VARIABLE
    if op not in _SHAPED:
        return UNKNOWN, None
    type = held_type(attributes)
    if type.shape == () and (
        op == "Variable" or (op == "Placeholder" and version < _FIRST_WITH_SCALAR_PLACEHOLDERS)
    ):
        type = TensorType(type.dtype)
    # A traced function receives its variables through placeholders for their handles.
    return type, _VARIABLE if op in _VARIABLES or type.dtype == "resource" else None
