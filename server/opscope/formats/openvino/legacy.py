"""Before version 10, a layer holds its own weights, and gives only their size in bytes."""

from math import prod
from xml.etree.ElementTree import Element

from opscope.formats.openvino import fields
from opscope.formats.openvino.document import children
from opscope.ir import Json, TensorType, dtypes

FIRST_CURRENT = 10


def blobs(layer: Element) -> list[Element]:
    """The kernel before the bias."""
    found = children(layer, "blobs") or [each for each in layer if each.tag in ("weights", "biases")]
    return sorted(found, key=lambda blob: blob.tag == "biases")


def blob_type(blob: Element, op: str, attributes: dict[str, Json], dtype: str | None) -> TensorType:
    dtype = fields.dtype(blob.get("precision")) or dtype
    if not (bits := dtypes.bits(dtype)):
        return TensorType(dtype)
    count = (fields.number(blob.get("size")) or 0) * 8 // bits
    outputs: Json = attributes.get("output", attributes.get("out-size"))
    groups = attributes.get("group", 1)
    kernel = attributes.get("kernel") or [
        attributes[key] for key in ("kernel-y", "kernel-x") if key in attributes
    ]
    sizes = [outputs, groups, *kernel] if isinstance(kernel, list) else [None]
    if blob.tag != "weights" or not all(type(size) is int and size > 0 for size in sizes):
        return TensorType(dtype, (count,))
    made: int = outputs // groups if op == "Deconvolution" else outputs
    read, rest = divmod(count, made * prod(kernel) or 1)
    shape = (read, made, *kernel) if op == "Deconvolution" else (made, read, *kernel)
    return TensorType(dtype, (count,) if rest else shape)
