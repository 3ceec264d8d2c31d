"""Quantized matrices: the values that they hold, and the tensors that are stored beside them."""

import re
from collections.abc import Callable, Mapping
from fnmatch import fnmatchcase
from math import prod
from typing import Any, Literal, NamedTuple

from msgspec.structs import replace

from opscope.checkpoints import Entry, NotDerivable
from opscope.ir import TensorType, Weight, dtypes
from opscope.ir.tensors import Published, View
from opscope.parsing.assembly import quoted

Method = Literal["gptq", "awq", "mxfp4", "scaled"]
Shape = tuple[int, ...]

_METHODS: dict[str, Method] = {
    "gptq": "gptq",
    "awq": "awq",
    "mxfp4": "mxfp4",
    "fp8": "scaled",
    "fbgemm_fp8": "scaled",
}
_MX_BLOCK = 32
_FP8_SCALES = ("_scale_inv", "_scale")
# What the methods that are not read keep beside a matrix.
_BESIDE = re.compile(
    r"\.(?:qzeros|scales|zeros?|biases|g_idx|SCB|weight_format|(?:weight|input)_(?:global_)?(?:scale|zero_point)\w*"
    r"|weight_(?:shape|g_idx)|weight\.(?:\w*absmax|\w*quant_map|quant_state\..*))$"
)
_CODES = re.compile(r"(?:weight|weight_packed|W_q|codes|_blocks)$")
_IN_LAYER = re.compile(r"\.\d+\.")
_ROUTER = re.compile(r"\.(?:gate|router|shared_expert_gate)\.weight$")


class Packing(NamedTuple):
    """A `Weight.record`."""

    method: Method
    stored: Entry
    scales: tuple[Entry, ...]
    zero_offset: int = 0  # GPTQ's first layout stores each zero point less one
    block: Shape | None = None


class Quantization:
    """`config` is a `quantization_config`. Without one, shapes alone tell the known methods apart."""

    def __init__(self, config: Any, for_values: bool) -> None:
        self._config: Mapping[str, Any] = config if isinstance(config, dict) else {}
        self._for_values = for_values
        self.name = str(self._config.get("quant_method") or "unnamed").lower() if config else ""
        self._method = _METHODS.get(self.name)
        layout = (
            self._config.get("version") if self._method == "awq" else self._config.get("checkpoint_format")
        )
        if str(layout).lower() not in ("none", "gemm", "gptq", "gptq_v2"):
            self.name, self._method = f"{self.name} {layout}", None

    def check_known(self) -> None:
        if self.name and not self._method:
            raise NotDerivable(f"the quantization {quoted(self.name)} is not among those that are read")

    def label(self) -> str:
        bits, group = self._config.get("bits"), self._config.get("group_size")
        parts = [self.name[:80], *([f"{bits} bits"] if type(bits) is int else [])]
        return ", ".join(parts + ([f"groups of {group}"] if type(group) is int and group > 0 else []))

    # With tensors

    def unpacked(self, entries: list[Entry]) -> list[Entry]:
        """Each quantized matrix in its true shape, with its scales inside its entry."""
        by_name = {entry.name: entry for entry in entries}
        is_read = not self.name or self._method
        joined = [(is_read and self._joined(entry, by_name)) or entry for entry in entries]
        inside = {scale.name for entry in joined for scale in entry.scales}
        left = [entry for entry in joined if entry.name not in inside]
        # A name such as `scales` is a parameter's too, so it says nothing in a file that has no codes.
        has_codes = any(
            not e.scales and dtypes.is_quantized(e.type.dtype) and _CODES.search(e.name) for e in left
        )
        return [entry if entry.scales else _flagged(entry) for entry in left] if has_codes else left

    def _joined(self, entry: Entry, by_name: Mapping[str, Entry]) -> Entry | None:
        name, dtype = entry.name, entry.type.dtype or ""
        if name.endswith(".qweight") and dtype == "int32":
            beside = (
                by_name.get(name.removesuffix("qweight") + own) for own in ("scales", "qzeros", "g_idx")
            )
            return self._integers(entry, tuple(filter(None, beside)))
        if name.endswith("blocks") and dtype == "uint8" and (scales := by_name.get(f"{name[:-6]}scales")):
            return self._microscaled(entry, scales)
        if dtype.startswith("float8") and (
            scales := next(filter(None, (by_name.get(name + s) for s in _FP8_SCALES)), None)
        ):
            inputs = (
                by_name.get(f"{name.removesuffix('weight')}{own}_scale") for own in ("input", "activation")
            )
            block = self._config.get("weight_block_size")
            is_block = (
                isinstance(block, list) and len(block) == 2 and all(type(n) is int and n > 0 for n in block)
            )
            packing = Packing(
                "scaled",
                entry,
                (scales, *filter(None, inputs)),
                block=tuple(block or ()) if is_block else None,
            )
            return self._packed(packing, entry.type, "")
        return None

    def _integers(self, entry: Entry, beside: tuple[Entry, ...]) -> Entry | None:
        shapes = [_shape(each) for each in (entry, *beside[:2])]
        if (
            len(shapes) < 3
            or any(len(shape) != 2 or 0 in shape for shape in shapes)
            or not beside[1].name.endswith("qzeros")
        ):
            return None
        (rows, columns), (groups, out), zeros = shapes
        bits, rest = divmod(32 * zeros[1], out)
        if rest or bits not in (2, 3, 4, 8) or zeros[0] != groups:
            return None
        if columns == out and not 32 * rows % bits:
            offset = int(self._config.get("checkpoint_format") != "gptq_v2")
            packing, into = Packing("gptq", entry, beside, offset), 32 * rows // bits
        elif columns == zeros[1] and bits == 4:
            packing, into = Packing("awq", entry, beside), rows
        else:
            return None
        if type(group := self._config.get("group_size")) is int and group > 0 and -(-into // group) == groups:
            packing = packing._replace(block=(1, group))
        name = f"{entry.name.removesuffix('qweight')}weight"
        return self._packed(
            packing, TensorType(f"uint{bits}", (out, into)), name, Published(name, (out, into))
        )

    def _microscaled(self, entry: Entry, scales: Entry) -> Entry | None:
        shape = _shape(entry)
        if len(shape) != 4 or shape[3] != _MX_BLOCK // 2 or scales.type != TensorType("uint8", shape[:3]):
            return None
        name, (count, out, into) = entry.name[:-7], (*shape[:2], shape[2] * _MX_BLOCK)
        published = Published(name, (count, into, out), View(0, (count, out, into), (into * out, 1, out)))
        return self._packed(
            Packing("mxfp4", entry, (scales,)), TensorType("mxfp4", (count, out, into)), name, published
        )

    def _packed(
        self, packing: Packing, type: TensorType, known_as: str, published: Published | None = None
    ) -> Entry:
        stored = packing.stored
        size = dtypes.byte_count(stored.type.dtype, prod(_shape(stored)))
        record = packing if self._for_values else None
        weight = replace(
            stored.weight, stored_bytes=size, record=record, published=published, purpose="parameter"
        )
        return Entry(stored.name, type, replace(weight, preview=None, values=None), known_as, packing.scales)

    # With a configuration alone

    def packer(self) -> Callable[[str, Shape], Entry | None] | None:
        """As `Description.packed`."""
        if not self._method:
            return None
        for key in ("dynamic", "modules_in_block_to_quantize", "lm_head", "modules_to_convert"):
            if self._config.get(key):
                raise NotDerivable(
                    f"only the weights can tell what {quoted(f'quantization_config.{key}')} does"
                )
        skipped = self._config.get("modules_to_not_convert") or self._config.get("ignored_layers")
        patterns = [f"*{each}.*" for each in skipped] if isinstance(skipped, list) else []
        exact = {pattern[1:-2] for pattern in patterns}
        loose = [pattern for pattern in patterns if not _IN_LAYER.search(pattern)][:64]

        def pack(name: str, shape: Shape) -> Entry | None:
            module = name.removesuffix(".weight")
            parents = {module.rsplit(".", depth)[0] for depth in range(3)}
            is_skipped = not exact.isdisjoint(parents) or any(fnmatchcase(name, each) for each in loose)
            if is_skipped or not _IN_LAYER.search(name) or _ROUTER.search(name):
                return None
            return self._as_stored(module, shape)

        return pack

    def _as_stored(self, module: str, shape: Shape) -> Entry | None:
        *many, out, into = shape

        def part(suffix: str, dtype: str, *sizes: int) -> Entry:
            return Entry(module + suffix, TensorType(dtype, (*many, *sizes)), Weight())

        if self._method == "mxfp4":
            if not many or into % _MX_BLOCK:
                return None
            blocks = into // _MX_BLOCK
            return self._microscaled(
                part("_blocks", "uint8", out, blocks, 16), part("_scales", "uint8", out, blocks)
            )
        if self._method == "scaled":
            rows, columns = self._sizes(
                "weight_block_size", [128, 128] if self.name == "fp8" else [1, into], shape[-2:]
            )
            scales = part(".weight_scale_inv", "float32", -(-out // rows), -(-into // columns))
            return replace(part(".weight", "float8_e4m3fn", out, into), scales=(scales,))
        (bits,), (group,) = self._sizes("bits", 4, (4,)), self._sizes("group_size", 128, (into,))
        groups = -(-into // group)
        beside = [
            part(".scales", "float16", groups, out),
            part(".qzeros", "int32", groups, -(-out * bits // 32)),
        ]
        beside += [part(".g_idx", "int32", into)] if self._method == "gptq" else []
        return replace(part(".qweight", f"uint{bits}", out, into), scales=tuple(beside))

    def _sizes(self, key: str, default: Any, whole: Shape) -> Shape:
        """Null and -1 stand for the `whole`."""
        given = self._config.get(key, default)
        sizes = whole if given in (None, -1) else tuple(given) if isinstance(given, list) else (given,)
        is_valid = len(sizes) == len(whole) and all(type(size) is int and 0 < size < 2**31 for size in sizes)
        if not is_valid or (key == "bits" and sizes[0] > 8):
            raise NotDerivable(f"the setting {quoted(f'quantization_config.{key}')} is not understood")
        return sizes


def _flagged(entry: Entry) -> Entry:
    """For a method that is not read: a scale is no parameter, and codes may be many."""
    if entry.weight.purpose == "fixed":
        return entry
    if _BESIDE.search(entry.name):
        return replace(entry, weight=replace(entry.weight, purpose="scale"))
    dtype = entry.type.dtype
    is_wide = dtypes.is_integer(dtype) and (dtype != "int8" or entry.name.endswith("qweight"))
    return replace(entry, is_uncounted=True) if is_wide and _CODES.search(entry.name) else entry


def _shape(entry: Entry) -> Shape:
    return tuple(size for size in entry.type.shape or () if isinstance(size, int))
