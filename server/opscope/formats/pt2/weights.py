"""The raw tensors in a .pt2 archive. Pickled ones are never opened."""

import re
from functools import cached_property

import msgspec
from msgspec import Struct

from opscope.formats.pt2.schema import DTYPES
from opscope.ir import ReadError, TensorType, Value, Weight
from opscope.ir.stored import NoValues
from opscope.parsing.limits import enforce
from opscope.parsing.weights import elements, strided
from opscope.parsing.weights.files import digest_of
from opscope.parsing.weights.reader import Reading, WeightReader

_PICKLED = "its values are pickled, and unpickling can run code; save the program with a newer PyTorch"


class _Int(Struct):
    as_int: int


class _Layout(Struct):
    dtype: int
    sizes: list[_Int]
    strides: list[_Int]
    storage_offset: _Int


class _Payload(Struct):
    path_name: str
    use_pickle: bool = False
    tensor_meta: _Layout | None = None


class _Listing(Struct):
    config: dict[str, msgspec.Raw] = {}


class Pt2(WeightReader):
    def find(self, value: Value, weight: Weight) -> tuple[TensorType, Reading]:
        member, payload = self._payload(value)
        layout = payload.tensor_meta
        if payload.use_pickle or layout is None:
            raise NoValues(_PICKLED)
        type = TensorType(DTYPES.get(layout.dtype), tuple(size.as_int for size in layout.sizes))
        return type, lambda: self._read(member, type, layout)

    def home(self, value: Value) -> bytes | None:
        try:
            member, payload = self._payload(value)
        except NoValues:
            return self._pickles
        if not payload.use_pickle and payload.tensor_meta:
            return None
        return digest_of(self.files.member_digests(re.escape(member)).values())

    @cached_property
    def _pickles(self) -> bytes | None:
        """Before archives listed their tensors, each kind was one pickle."""
        found = self.files.member_digests(
            r"serialized_(?:state_dict|constants)\.\w+|data/(?:weights|constants)/.+\.pt"
        )
        return digest_of(found[name] for name in sorted(found)) if found else None

    def _payload(self, value: Value) -> tuple[str, _Payload]:
        node, names = self.model.nodes[value.producer], self.files.member_names()
        if not names:
            raise NoValues("the JSON of an exported program holds no values; open its .pt2 file")
        program = re.escape(self.model.graphs[node.graph].name)
        listing = re.compile(rf"(([^/]+/)?data/(weights|constants)/){program}_\3_config\.json")
        for found in filter(None, map(listing.fullmatch, names)):
            if found[0] not in self._listings:
                self._listings[found[0]] = msgspec.json.decode(self._small(found[0]), type=_Listing)
            entry = self._listings[found[0]].config.get(node.name)
            if entry is not None:
                order = f"{found[2] or ''}byteorder"
                if order in names and self._small(order) != b"little":
                    raise ReadError("big-endian values are not read")
                payload = msgspec.json.decode(entry, type=_Payload)
                return found[1] + payload.path_name, payload
        raise NoValues(self.absent if any(map(listing.fullmatch, names)) else _PICKLED)

    @cached_property
    def _listings(self) -> dict[str, _Listing]:
        return {}

    def _small(self, name: str) -> bytes:
        with self.files.member(name) as file:
            enforce(self.files.limits, "max_text_bytes", file.seek(0, 2))
            file.seek(0)
            return file.read()

    def _read(self, member: str, type: TensorType, layout: _Layout) -> elements.Arrays:
        strides = [stride.as_int for stride in layout.strides]
        start = layout.storage_offset.as_int * elements.scalar(type.dtype).itemsize
        with self.files.member(member) as file:
            if elements.count_of(type) and not file.seek(0, 2):
                raise NoValues("it was saved without values, as a fake or meta tensor is")
            yield from strided.read(self.files, file, start, type, strides)
