"""A model's weights: their list, and one's summary and `.npy` file."""

from collections.abc import Iterator
from contextlib import suppress
from typing import IO, TypedDict, cast

import numpy as np

from opscope.analysis import weight_statistics as statistics
from opscope.bundle.page_types import Quantization, WeightSummary
from opscope.ir import Json, Model, ReadError, Value, node_id
from opscope.ir.stored import CHUNK, Array, NoValues, Scaling, StoredTensor
from opscope.loading.opened import OpenModel
from opscope.parsing.assembly import quoted
from opscope.parsing.values import plain
from opscope.parsing.weights import elements

_MOST_LISTED = 10


class Listed(TypedDict):
    """One row of a list of weights. Figures are null where there are no values, or no finite ones."""

    id: str
    name: str
    dtype: str | None
    shape: Json
    count: int | None
    minimum: float | None
    maximum: float | None
    mean: float | None
    deviation: float | None
    magnitude: float | None  # the greatest absolute value, dequantized
    outlier: float | None  # how many deviations the farthest value lies from the mean
    zeros: int | None
    nans: int | None
    infinities: int | None
    unscaled: str | None  # why a quantized tensor's real values are not known
    unread: str | None  # why there are no figures


def listed(opened: OpenModel, *, with_values: bool = True) -> Iterator[Listed]:
    for node in opened.model.nodes:
        if node.outputs and (data := (value := node.outputs[0]).data) and not data.is_implied:
            row = cast("Listed", dict.fromkeys(Listed.__annotations__))
            shape = value.type.shape
            row |= {"id": node_id(node), "name": value.name, "dtype": value.type.dtype, "shape": plain(shape)}
            with suppress(ReadError):
                row["count"] = elements.count_of(value.type)
            try:
                if with_values:
                    _measure(opened, value, row)
            except ReadError as error:
                row["unread"] = error.cause.partition('": ')[2] or error.cause
            yield row


def _measure(opened: OpenModel, value: Value, row: Listed) -> None:
    tensor = opened.tensor(value)
    found = statistics.measure(tensor, with_histogram=False)
    least, most, mean, deviation = found.minimum, found.maximum, found.mean, found.deviation
    row |= {"minimum": least, "maximum": most, "mean": mean, "deviation": deviation}
    row |= {"count": tensor.count, "zeros": found.zeros, "nans": found.nans, "infinities": found.infinities}
    if least is not None and most is not None and mean is not None and deviation:
        row["outlier"] = max(most / deviation - mean / deviation, mean / deviation - least / deviation)
    scaling = opened.scaling(value, tensor)
    if isinstance(scaling, str):
        row["unscaled"] = scaling
        return
    if scaling:
        _, least, most = statistics.real_values(tensor, scaling)
    if least is not None and most is not None:
        row["magnitude"] = max(abs(least), abs(most))


def with_id(model: Model, id: str) -> Value | None:
    """The result of a node, whether or not it is stored."""
    return next((node.outputs[0] for node in model.nodes if node.outputs and node_id(node) == id), None)


def named(model: Model, name: str, file: str) -> Value:
    """By the name of the tensor or of its node, or else by the node's id."""
    stored = [
        (node, value) for node in model.nodes for value in node.outputs if value.data is not None and name
    ]
    found = [(node, value) for node, value in stored if name == value.name]
    found = found or [(node, value) for node, value in stored if name == node.name]
    if len(found) > 1:
        ids = _listed([node_id(node) for node, _ in found])
        raise NoValues(f"{len(found):,} weights are named {quoted(name)}; give one's id: {ids}", file=file)
    if value := found[0][1] if found else with_id(model, name):
        return value
    alike = [quoted(value.name) for _, value in stored if name.casefold() in value.name.casefold()]
    hint = f"; these names contain it: {_listed(alike)}" if alike else ""
    raise NoValues(f"no weight has the name or id {quoted(name)}{hint}", file=file)


def _listed(items: list[str]) -> str:
    return ", ".join(items[:_MOST_LISTED]) + (", …" if len(items) > _MOST_LISTED else "")


def summary(opened: OpenModel, value: Value) -> WeightSummary:
    tensor = opened.tensor(value)
    scaling = opened.scaling(value, tensor)
    found = statistics.measure(tensor)
    return {
        "name": tensor.name,
        "dtype": tensor.dtype,
        "shape": list(tensor.shape),
        "first": found.first,
        "minimum": found.minimum,
        "maximum": found.maximum,
        "mean": found.mean,
        "deviation": found.deviation,
        "count": tensor.count,
        "zeros": found.zeros,
        "nans": found.nans,
        "infinities": found.infinities,
        "histogram": list(found.histogram),
        "quantization": _quantization(tensor, scaling) if isinstance(scaling, Scaling) else None,
        "unscaled": scaling if isinstance(scaling, str) else None,
    }


def _quantization(tensor: StoredTensor, scaling: Scaling) -> Quantization:
    real = statistics.real_values(tensor, scaling)
    return {
        "scales": [float(str(scale)) for scale in scaling.scales.flat[: statistics.FIRST]],
        "zero_points": [int(zero) for zero in scaling.zero_points.flat[: statistics.FIRST]],
        "channels": scaling.scales.size,
        "axis": scaling.axis,
        "real_first": real.first,
        "real_minimum": real.minimum,
        "real_maximum": real.maximum,
    }


def array(tensor: StoredTensor) -> Array:
    whole = np.empty(tensor.count, elements.widened(tensor.dtype))
    for number, chunk in enumerate(tensor.chunks()):
        whole[number * CHUNK :][: len(chunk)] = chunk
    return whole.reshape(tensor.shape)


def write_npy(tensor: StoredTensor, file: IO[bytes], most_bytes: int) -> None:
    """Strings are padded to the longest, because a file of objects would need unpickling."""
    dtype = elements.widened(tensor.dtype)
    if dtype.hasobject:
        dtype = np.dtype(
            f"S{max((len(item) for chunk in tensor.chunks() for item in chunk), default=0) or 1}"
        )
    if tensor.count * dtype.itemsize > most_bytes:
        raise ReadError(
            f"{quoted(tensor.name)}: as .npy it is larger than {most_bytes:,} bytes, "
            "the limit max_inflated_bytes (OPSCOPE_MAX_INFLATED_BYTES)"
        )
    np.lib.format.write_array_header_1_0(  # type: ignore[no-untyped-call,unused-ignore]
        file, {"descr": dtype.str, "fortran_order": False, "shape": tensor.shape}
    )
    for piece in _pieces(tensor, max(1, 16 * CHUNK // dtype.itemsize)):
        file.write(piece.astype(dtype, copy=False).tobytes())


def _pieces(tensor: StoredTensor, size: int) -> Iterator[Array]:
    for chunk in tensor.chunks():
        for start in range(0, len(chunk), size):
            yield chunk[start : start + size]
