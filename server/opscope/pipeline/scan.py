"""Reads a model's stored values once, a piece at a time, for what `check` must know of them."""

from collections.abc import Iterable

import numpy as np

from opscope.analysis.findings.values import Nans, Scan
from opscope.ir import Model, ReadError, Value, dtypes
from opscope.ir.collector import collector_off
from opscope.ir.original import Original
from opscope.ir.stored import CHUNK, NoValues, StoredTensor
from opscope.loading.opened import OpenModel, open_for, open_original
from opscope.operators import names

_FLOATING = ("float", "bfloat", "complex")


def of_loaded(model: Model, original: Original) -> Scan:
    """A failure is part of the answer, since the other findings still hold."""
    wanted = [*_numbers(model), *_indices(model)]
    if not wanted:
        return Scan()
    scan = None
    try:
        if not original.has_changed():
            with collector_off(), open_for(wanted, model, original) as opened:
                scan = _scan(opened)
    except ReadError as error:
        return Scan(cause=error.cause)
    if scan is None or original.has_changed():
        return Scan(cause="the file has changed since it was loaded")
    return scan


def of_file(file: Original) -> Scan:
    """For a page, which asks unbidden. Shards can add up to more than is fair to read for that."""
    with collector_off(), open_original(file) as opened:
        numbers, most = _numbers(opened.model), file.limits.max_file_bytes
        places = {(data.file, data.offset): data.length or 0 for value in numbers if (data := value.data)}
        if sum(places.values()) > most and not opened.is_outline:
            cause = f"together they have more than {most:,} bytes, so only `opscope check` reads them"
            return Scan(unread=len(numbers), cause=f'"{numbers[0].name:.200}": {cause}')
        return _scan(opened)


def _scan(opened: OpenModel) -> Scan:
    nans: dict[int, Nans] = {}
    extents: dict[int, tuple[int, int]] = {}
    causes = []
    indices, numbers = _indices(opened.model), _numbers(opened.model)
    if opened.is_outline and numbers:
        return Scan(unread=len(numbers), cause=f'"{numbers[0].name:.200}": only headers were fetched')
    clean = opened.without_nans(numbers)
    allowance = opened.most_bytes
    for value in (*indices, *(value for value in numbers if value not in clean)):
        try:
            tensor = opened.tensor(value)
            if value.data and value.data.offset is None:  # a few bytes can stand for a vast tensor
                allowance -= tensor.count
                if allowance < 0:
                    raise ReadError(f'"{tensor.name:.200}": it lies past the limit max_inflated_bytes')
            if value in indices:
                extents |= {value.producer: extent} if (extent := _extent(tensor)) else {}
            elif found := _nans(tensor):
                nans[value.producer] = found
        except NoValues:
            continue
        except ReadError as error:
            causes.append(error.cause)
    return Scan(nans, extents, len(causes), causes[0] if causes else "")


def _unknown(values: Iterable[Value | None]) -> Iterable[Value]:
    """Those that are stored, without the few finite numbers that the reader has kept."""
    return (
        value for value in values if value and value.data and value.data.values is None and not value.port
    )


def _numbers(model: Model) -> list[Value]:
    stored = _unknown(value for node in model.nodes for value in node.outputs)
    return [value for value in stored if _may_be_nan(value.type.dtype)]


def _may_be_nan(dtype: str | None) -> bool:
    return (dtype or "float").startswith(_FLOATING) or dtypes.is_in_blocks(dtype)


def _indices(model: Model) -> dict[Value, None]:
    operands = (value for node in model.nodes if names.looks_up(node.op) for value in node.inputs)
    return dict.fromkeys(
        value
        for value in _unknown(operands)
        if value.type.dtype in ("int32", "int64") and value.data and not value.data.preview
    )


def _nans(tensor: StoredTensor) -> Nans | None:
    count = first = 0
    for number, chunk in enumerate(tensor.chunks()):
        if chunk.dtype.kind in "fc" and (found := np.isnan(chunk)).any():
            first = first if count else number * CHUNK + int(found.argmax())
            count += int(found.sum())
    if not count:
        return None
    return Nans(count, tuple(map(int, np.unravel_index(first, tensor.shape))), tensor.shape)


def _extent(tensor: StoredTensor) -> tuple[int, int] | None:
    ends = [int(end) for chunk in tensor.chunks() for end in (chunk.min(), chunk.max())]
    return (min(ends), max(ends)) if ends else None
