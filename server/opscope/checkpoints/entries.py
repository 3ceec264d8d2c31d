"""The record of one stored tensor, and what its name and type say about its purpose."""

import re

from msgspec import Struct
from msgspec.structs import replace

from opscope.ir import TensorType, Value, Weight, dtypes
from opscope.ir.tensors import Purpose

# What modules register beside their parameters, and files save along with them.
_BUFFER = re.compile(
    r"(?:^|[./])(?:masked_bias|causal_mask|attn_mask|attention_mask|inv_freq|cos_cached|sin_cached"
    r"|position_ids|token_type_ids|relative_position_index|num_batches_tracked|_float_tensor|rope_freqs)"
    r"(?:\.weight)?$"
)
_MAY_BE_MASK = re.compile(r"(?:attn|attention)\.bias$")


class Entry(Struct, frozen=True, gc=False):
    """A tensor as the model means it. A packed one has the type and shape of the values that it holds."""

    name: str  # as the file has it
    type: TensorType  # sizes run outermost first
    weight: Weight  # without a `purpose`, one is chosen by the name and the type
    known_as: str = ""  # its name in the family's description, where that differs
    scales: "tuple[Entry, ...]" = ()  # the tensors that are stored beside it to decode it
    is_uncounted: bool = False  # it is packed in an unknown way, so its elements are not its parameters

    def value(self, purpose: Purpose | None = None) -> Value:
        purpose = purpose or self.weight.purpose or ("fixed" if self.is_buffer() else "parameter")
        return Value(self.name, self.type, replace(self.weight, purpose=purpose))

    def is_buffer(self) -> bool:
        """Whether it is a mask, a table of positions, a counter or the like."""
        dtype = self.type.dtype
        if dtype in ("bool", "string") or (dtypes.is_integer(dtype) and (dtypes.bits(dtype) or 0) > 16):
            return not self.is_uncounted
        return self.is_named_buffer()

    def is_named_buffer(self) -> bool:
        is_mask = len(self.type.shape or ()) == 4 and _MAY_BE_MASK.search(self.name)
        return bool(is_mask or _BUFFER.search(self.name))
