"""The values of attributes, constants and parameters."""

import re
from collections.abc import Iterable
from typing import Any

from opscope.formats.common.anf import setting, weight_of
from opscope.formats.mindir import types
from opscope.ir import Json, TensorType, Weight
from opscope.parsing import stored, values
from opscope.parsing.assembly import Assembly
from opscope.parsing.external import ExternalData

# The exporter turns these strings into numbers for convolutions and pools.
_FORMATS = "NCHW NHWC NHWC4 HWKC HWCK KCHW CKHW KHWC CHWK HW HW4 NC NC4 NC4HW4"
_ENUMS = {"pad_mode": ["pad", "same", "valid"], "format": _FORMATS.split()}
_HAS_ENUMS = re.compile(r"Conv[23]D|DepthwiseConv2d|(Max|Avg)Pool|BatchNorm|BiasAdd")
_OUTLINE = re.compile(r"[\[\]]|value\d+")


class Constants:
    def __init__(self, assembly: Assembly, little_endian: bool) -> None:
        self._assembly = assembly
        self._little_endian = little_endian
        self.external = ExternalData(assembly)

    def attributes(self, op: str, records: Iterable[Any]) -> dict[str, Json]:
        found = {record.name: self.value(record) for record in records}
        for name, choices in _ENUMS.items():
            number = found.get(name)
            if type(number) is int and 0 <= number < len(choices) and _HAS_ENUMS.match(op):
                found[name] = choices[number]
        return found

    def value(self, attribute: Any) -> Json:
        kind = attribute.type
        if kind in types.MONADS:
            return types.MONADS[kind]
        if kind in (types.TUPLE, types.LIST):
            return values.items(attribute.values, self.value)
        if kind == types.DICT:
            return {entry.name: self.value(entry.values[0]) for entry in attribute.values if entry.values}
        if attribute.HasField("functor"):
            return values.text(attribute.functor.name)
        form = attribute.ref_attr_name
        if form.startswith("Monad:"):
            return form.removeprefix("Monad:").removesuffix("Monad")
        items = self._items(attribute)
        if "[" in form:
            return self._nested(form, items)
        return items[0] if len(items) == 1 else items or None

    def _items(self, attribute: Any) -> list[Json]:
        """A scalar lies in a field of its own, or in a list of one when it is part of a tuple."""
        for field, content in attribute.ListFields():
            match field.name:
                case "i" | "ints":
                    convert: Any = _INTEGERS.get(attribute.type, values.integer)
                case "f" | "floats":
                    convert = values.float32
                case "d" | "doubles":
                    convert = values.float64
                case "s" | "strings":
                    convert = values.text
                case "t" | "tensors":
                    convert = self._tensor_or_dtype
                case _:
                    continue
            return [convert(content)] if len(field.name) == 1 else values.items(content, convert)
        return []

    def _nested(self, outline: str, items: list[Json]) -> Json:
        """Early releases list the leaves, and nest them in text: `Tuple[Tuple[value1,],value2,]`."""
        tokens = _OUTLINE.findall(outline)
        if tokens.count("[") == 1 or sum(len(token) > 1 for token in tokens) != len(items):
            return items
        leaves = iter(items)
        open_lists: list[list[Json]] = [[]]
        for token in tokens:
            if token == "[":
                open_lists.append([])
                open_lists[-2].append(open_lists[-1])
                self._assembly.check_nesting(len(open_lists) - 1)
            elif token != "]":
                open_lists[-1].append(next(leaves))
            elif len(open_lists) > 1:
                open_lists.pop()
        return open_lists[0][0]

    def _tensor_or_dtype(self, tensor: Any) -> Json:
        type = types.of_tensor(tensor)
        if not _has_data(tensor):
            return type.dtype
        return values.tensor(type, stored.elements(type, tensor.raw_data) if self._is_plain(tensor) else None)

    def _is_plain(self, tensor: Any) -> bool:
        return self._little_endian and not tensor.compression_type

    def weight(self, tensor: Any) -> Weight:
        type = types.of_tensor(tensor)
        if tensor.HasField("external_data"):
            place = tensor.external_data
            needed = None if tensor.compression_type else values.stored_bytes(type)
            weight = self.external.locate(place.location, place.offset, place.length, needed)
        else:
            weight = weight_of(type, tensor, tensor.raw_data)
        source = self._assembly.source
        if not self._is_plain(tensor):
            return stored.recorded(
                Weight(), source, "its values are compressed or big-endian, and are not read"
            )
        return stored.recorded(weight, source, tensor.raw_data) if source.for_values else weight

    def constant(self, attribute: Any, content: Json) -> tuple[TensorType, Weight]:
        """The result of a Constant node, whose `content` is the attribute's value."""
        tensors = [attribute.t] if attribute.HasField("t") else attribute.tensors
        if len(tensors) == 1 and _has_data(tensors[0]):
            return types.of_tensor(tensors[0]), self.weight(tensors[0])
        if attribute.type in types.MONADS:
            return types.of_result(attribute), Weight(content)
        return setting(
            content, types.DTYPES.get(attribute.type) if attribute.type <= types.LAST_SCALAR else None
        )


def _has_data(tensor: Any) -> bool:
    """A tensor without any stands for its element type."""
    return bool(tensor.HasField("raw_data") or tensor.skipped_length or tensor.HasField("external_data"))


_INTEGERS = {types.BOOL: bool, types.UINT64: lambda number: values.integer(number % 2**64)}
