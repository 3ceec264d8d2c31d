"""What the reader keeps of an ONNX file for cutting and running it, and how its tensors get their data."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from opscope.formats.onnx import tensors
from opscope.ir import ReadError
from opscope.ir.stored import NoValues
from opscope.parsing import values, wire
from opscope.parsing.assembly import quoted
from opscope.parsing.schemas import message_class
from opscope.parsing.weights.files import Files


class Kept(NamedTuple):
    """`Model.record`. Large tensors hold only their place in the file."""

    proto: Any
    bodies: list[Any]  # the message of each graph or function


class Span(NamedTuple):
    """Of a tensor's raw bytes."""

    location: str | None  # None is the model's own file
    offset: int
    length: int


def new(name: str, **fields: Any) -> Any:
    return message_class("opscope.formats.onnx", f"opscope.onnx.{name}")(**fields)


def tensors_in(model: Any) -> Iterator[Any]:
    """Every one, wherever it lies, since any of them may name a file."""
    yield from _of_graph(model.graph)
    for function in model.functions:
        yield from _of_attributes(function.attribute_proto)
        for node in function.node:
            yield from _of_attributes(node.attribute)


def _of_graph(graph: Any) -> Iterator[Any]:
    yield from graph.initializer
    for sparse in graph.sparse_initializer:
        yield from (sparse.values, sparse.indices)
    for node in graph.node:
        yield from _of_attributes(node.attribute)


def _of_attributes(attributes: Iterable[Any]) -> Iterator[Any]:
    for attribute in attributes:
        for field, held in attribute.ListFields():
            if field.message_type is None:
                continue
            for each in held if field.is_repeated else [held]:
                match field.message_type.name:
                    case "Tensor":
                        yield each
                    case "SparseTensor":
                        yield from (each.values, each.indices)
                    case "Graph":
                        yield from _of_graph(each)


def detach(tensor: Any, files: Files) -> Span | None:
    """Leaves the tensor with its data, or else with no word of where that lies, which is then returned."""
    span = None
    if not tensor.data_location and tensor.skipped_length and (place := wire.place_of(tensor)):
        if tensor.skipped_offset:
            span = Span(None, tensor.skipped_offset, tensor.skipped_length)
        else:  # listed numbers or strings
            name = tensor.name
            tensor.ParseFromString(b"".join(files.blocks(place[0], place[1] - place[0])))
            tensor.name = name
    if tensor.data_location:
        span = _outside(tensor, files)
    for field in ("skipped_length", "skipped_offset", "external_data", "data_location"):
        tensor.ClearField(field)
    tensor.DiscardUnknownFields()
    return span


def fill(tensor: Any, span: Span, files: Files) -> None:
    tensor.raw_data = b"".join(files.blocks(span.offset, span.length, span.location))


def point(tensor: Any, location: str, offset: int, length: int) -> None:
    tensor.data_location = 1
    for key, value in (("location", location), ("offset", offset), ("length", length)):
        tensor.external_data.add(key=key, value=str(value))


def _outside(tensor: Any, files: Files) -> Span:
    entries = {entry.key: entry.value for entry in tensor.external_data}
    location, offset = entries.get("location", ""), entries.get("offset") or "0"
    if (path := files.beside(location)) is None:
        raise NoValues(
            f"the values of {quoted(tensor.name)} are in {quoted(location)}, which is not with the model"
        )
    length = values.stored_bytes(tensors.tensor_type(tensor.data_type, tensor.dims[:]))
    if length is None or not offset.isdecimal() or int(offset) + length > path.stat().st_size:
        raise ReadError(f"{quoted(location)} does not hold the bytes of {quoted(tensor.name)}")
    return Span(location, int(offset), length)
