"""The values of a checkpoint's tensors. A packed matrix is read as outputs by inputs, like any other."""

import json
from collections.abc import Iterator

import ml_dtypes
import numpy as np

from opscope.checkpoints import Entry
from opscope.formats.huggingface.quantization import Packing
from opscope.formats.huggingface.reader import CONFIGURATION
from opscope.ir import TensorType, Value, Weight, dtypes
from opscope.ir.stored import CHUNK, Array, Scaling
from opscope.parsing import jsontext, text
from opscope.parsing.weights import elements
from opscope.parsing.weights.files import digest_of
from opscope.parsing.weights.reader import Reading, WeightReader

_SLAB = 2**22  # words of a packed matrix that are held at once
_MOST_REGROUPED = 2**24  # elements that may each be given a scale of their own
_AWQ_ORDER = np.array([0, 4, 1, 5, 2, 6, 3, 7])  # the place of each column in its word
_FP4 = np.arange(16, dtype=np.uint8).view(ml_dtypes.float4_e2m1fn).astype(np.float32)
_NOTES = ("_name_or_path", "transformers_version", "_diffusers_version", "peft_version")


class HuggingFace(WeightReader):
    absent = "only the configuration is here, and no weights"
    has_rest = True

    def find(self, value: Value, weight: Weight) -> tuple[TensorType, Reading]:
        packing = weight.record
        if not isinstance(packing, Packing):
            return value.type, self._plain(Entry(value.name, value.type, weight))
        stored = self._plain(packing.stored)
        if packing.method == "scaled":
            return value.type, stored
        if packing.method == "mxfp4":
            return value.type, lambda: self._microscaled(packing)
        elements.scalar(value.type.dtype)  # refuses a width that is not read
        return value.type, lambda: self._codes(packing, dtypes.bits(value.type.dtype) or 0)

    def scaling(self, value: Value, shape: tuple[int, ...]) -> Scaling | str | None:
        packing = value.data.record if value.data else None
        if not isinstance(packing, Packing) or packing.method == "mxfp4":
            return None
        scales = self._whole(packing.scales[0]).astype(np.float32)
        if not np.isfinite(scales).all():
            return "some of its scales are NaN or infinite"
        if packing.method == "scaled":
            return _by_blocks(shape, scales, packing.block)
        bits = dtypes.bits(value.type.dtype) or 0
        zeros = _along_rows(self._whole(packing.scales[1]), bits, packing.method == "awq")
        zeros = (zeros.astype(np.int16) + packing.zero_offset) & (2**bits - 1)
        group = packing.block[1] if packing.block else -(-shape[1] // len(scales))
        if len(packing.scales) > 2:
            groups = self._whole(packing.scales[2])
            if (
                groups.shape != shape[1:]
                or groups.dtype.kind != "i"
                or not 0 <= groups.min() <= groups.max() < len(scales)
            ):
                return "its g_idx does not fit its scales"
            if not np.array_equal(groups, np.arange(shape[1]) // group):
                if shape[0] * shape[1] > _MOST_REGROUPED:
                    return "its inputs are grouped out of order, which is followed only in smaller matrices"
                scales, zeros, group = scales[groups], zeros[groups], 1
        return Scaling(np.ascontiguousarray(scales.T), np.ascontiguousarray(zeros.T), (1, group), 1)

    def rest(self) -> dict[str, bytes | None]:
        """A derived graph holds all that its configuration says. A tree of names holds none of it."""
        names = self.model.metadata.get(CONFIGURATION, "") if self.model.provenance == "names" else ""
        return {name: self._settings_digest(name) for name in names.split(", ") if name}

    def _settings_digest(self, name: str) -> bytes:
        with self.files.open(name if self.files.beside(name) else None) as file:
            settings = jsontext.parse(text.decode(file.read(), self.files.limits), "configuration")
        kept = {key: value for key, value in settings.items() if key not in _NOTES}
        return digest_of([json.dumps(kept, sort_keys=True).encode()])

    def _plain(self, entry: Entry) -> Reading:
        weight = entry.weight
        if weight.offset is None and weight.record is not None:  # a pickled view that is not in order
            from opscope.formats.pytorch.weights import reading

            return reading(self.files, weight.record, weight.file)
        return self.raw(entry.type, weight)

    def _whole(self, entry: Entry) -> Array:
        return elements.whole(self._plain(entry)(), entry.type)

    def _rows(self, entry: Entry, width: int) -> Iterator[Array]:
        blocks = elements.as_bytes(self._plain(entry)(), entry.type.dtype)
        dtype = np.dtype(entry.type.dtype)
        for block in elements.in_units(blocks, width * dtype.itemsize):
            yield np.frombuffer(block, dtype).reshape(-1, width)

    def _codes(self, packing: Packing, bits: int) -> elements.Arrays:
        """The file has inputs by outputs, so it is passed over once for each slab of outputs."""
        rows, columns = elements.shape_of(packing.stored.type)
        slab, step = max(_SLAB // rows, 1), max(CHUNK // rows, 1)
        for first in range(0, columns, slab):
            parts = [part[:, first : first + slab].copy() for part in self._rows(packing.stored, columns)]
            words = np.concatenate(parts)
            for start in range(0, words.shape[1], step):
                some = words[:, start : start + step]
                codes = (
                    _along_rows(some, bits, True).T if packing.method == "awq" else _along_rows(some.T, bits)
                )
                yield codes.ravel()

    def _microscaled(self, packing: Packing) -> elements.Arrays:
        """Sixteen bytes hold 32 values, which share a power of two."""
        exponents, held = self._plain(packing.scales[0])(), np.empty(0, np.uint8)
        for blocks in self._rows(packing.stored, 16):
            while len(held) < len(blocks):
                held = np.concatenate((held, next(exponents)))
            own, held = held[: len(blocks), None], held[len(blocks) :]
            values = _FP4[np.stack((blocks & 15, blocks >> 4), axis=-1).reshape(-1, 32)]
            with np.errstate(over="ignore"):
                yield np.where(
                    own == 255, np.float32("nan"), np.ldexp(values, own.astype(np.int32) - 127)
                ).ravel()


def _along_rows(words: Array, bits: int, is_awq: bool = False) -> Array:
    """Each word as the codes in it, from its lowest bits up."""
    places = _AWQ_ORDER if is_awq else np.arange(32 // bits)
    codes = (words.astype(np.uint32)[..., None] >> (places * bits).astype(np.uint32)) & (2**bits - 1)
    unpacked: Array = codes.astype(np.uint8).reshape(len(words), -1)
    return unpacked


def _by_blocks(shape: tuple[int, ...], scales: Array, block: tuple[int, ...] | None) -> Scaling | str:
    """One scale for the matrix, for each row, or for each block."""
    scales = scales.reshape(scales.shape + (1,) * (len(shape) - scales.ndim))
    counts: tuple[int, ...] = scales.shape
    if scales.ndim == len(shape) and scales.size:
        even = tuple(-(-size // count) for size, count in zip(shape, counts, strict=True))
        stated = (1,) * (len(shape) - 2) + (block or (128, 128))
        for spans in (stated, even) if len(stated) == len(shape) else (even,):
            if (
                tuple(-(-size // max(span, 1)) for size, span in zip(shape, spans, strict=True))
                == scales.shape
            ):
                return Scaling(
                    scales, np.zeros(scales.shape, np.int8), spans, None if scales.size == 1 else 0
                )
    return f"its scales have the shape {list(scales.shape)}, which does not divide it into blocks"
