"""TensorFlow's constants. A list of values may be short, and its last then fills the tensor."""

import re
from functools import cached_property
from typing import Any

from opscope.formats.common.mlir import arrays
from opscope.formats.common.mlir.document import Elements
from opscope.formats.common.tfjs import reading as shards
from opscope.formats.common.tfjs.shards import Sharded
from opscope.formats.tensorflow.tensors import TYPED_FIELDS
from opscope.ir import TensorType, Value, Weight
from opscope.ir.stored import NoValues
from opscope.parsing.weights import elements
from opscope.parsing.weights.files import digest_of
from opscope.parsing.weights.listed import Listed
from opscope.parsing.weights.reader import Reading, WeightReader

_SHARD = re.compile(r"\.data-[0-9]{5}-of-([0-9]{5})$")
_VARIABLE = (
    "it is a variable, whose values are in a checkpoint, which is not read; freeze the graph to see them"
)


class TensorFlow(WeightReader):
    has_rest = True

    def find(self, value: Value, weight: Weight) -> tuple[TensorType, Reading]:
        if isinstance(weight.record, Sharded):
            return shards.find(self.files, weight.record)
        type, tensor = value.type, weight.record
        if isinstance(tensor, Elements):  # of an embedded module
            return arrays.find(tensor)
        if tensor is None or not tensor.ByteSize():
            is_constant = self.model.nodes[value.producer].op.endswith(("Const", "Constant"))
            raise NoValues(self.absent if is_constant or type.dtype is None else _VARIABLE)
        content = Listed(self.files, tensor, "tensor_content")
        if content.is_empty():
            return type, lambda: elements.filled(self._listed(type, tensor), type)
        if type.dtype == "string":
            raise NoValues("its strings are packed into one, and are not read")
        return type, lambda: elements.from_bytes(content.blocks(), type.dtype, packed=False)

    def home(self, value: Value) -> bytes | None:
        if value.data and value.data.record is not None:
            record = value.data.record
            if isinstance(record, Sharded):
                return None
            return self.own_digest if isinstance(record, Elements) or record.ByteSize() else None
        if value.producer < 0:  # the file of a lookup table
            return digest_of(each or b"" for each in self._assets.values()) if self._assets else None
        return self._checkpoint

    def rest(self) -> dict[str, bytes | None]:
        return self._assets

    @cached_property
    def _assets(self) -> dict[str, bytes | None]:
        return {location: self.files.digest(location) for location in self._saved("assets")}

    @cached_property
    def _checkpoint(self) -> bytes | None:
        """None unless it has its index and every shard."""
        locations = self._saved("variables")
        shards = [int(found[1]) for found in map(_SHARD.search, locations) if found]
        if set(shards) != {len(shards)} or not any(name.endswith(".index") for name in locations):
            return None
        return digest_of(map(self.files.digest, locations))

    def _saved(self, folder: str) -> list[str]:
        return self.files.inside(folder) if self.model.metadata.get("Saved as") == "SavedModel" else []

    def _listed(self, type: TensorType, tensor: Any) -> elements.Arrays:
        dtype = type.dtype or ""
        if dtype == "string":
            return Listed(self.files, tensor, "string_val").strings()
        if dtype.startswith(("float8", "float4")):
            return elements.from_bytes(Listed(self.files, tensor, "float8_val").blocks(), dtype, packed=False)
        name = TYPED_FIELDS.get(dtype, "int_val")
        floats = {"float_val": "<f4", "scomplex_val": "<f4", "double_val": "<f8", "dcomplex_val": "<f8"}
        unit = floats.get(name, f"<u{elements.scalar(dtype).itemsize}")
        numbers = Listed(self.files, tensor, name).numbers()
        return elements.from_bytes(elements.as_bytes(numbers, unit), dtype, packed=False)
