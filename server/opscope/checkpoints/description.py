"""What a format says about an architecture."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from opscope.checkpoints.entries import Entry
from opscope.ir import Json

# What a converter may have done to the tensors, beyond renaming them.
Conversion = Literal[
    "norms-offset",  # where a family scales by `1 + weight`, the 1 is in the stored weight
    "rope-interleaved",  # queries and keys are permuted so that neighbours rotate together
    "linear-out-in",  # matrices are [out, in], also in families that store [in, out]
    "qkv-in-thirds",  # a fused projection holds all queries, then keys, then values, and not head by head
]


class NotDerivable(Exception):
    """Why no graph follows from a description. The message is a clause, without a full stop."""


@dataclass(frozen=True)
class Description:
    """Families, settings and tensors go by the names that the transformers library gives them."""

    family: str  # such as "llama"
    settings: Mapping[str, Json]  # each must be understood or known to be harmless; defaults may be left out
    tensors: Sequence[Entry] | None  # None for a configuration alone
    architecture: str = ""  # the class, which selects the head. If empty, the tensors do
    dtype: str | None = None  # of activations and the cache. By default, that of most weights
    conversions: frozenset[Conversion] = frozenset()
    # Whether two tensors hold the same values, for a tied matrix that is stored twice. By default they do.
    are_equal: Callable[[Entry, Entry], bool] | None = None
    # For a configuration alone: how the matrix of this name and shape would be stored, if it is quantized.
    packed: Callable[[str, tuple[int, ...]], Entry | None] | None = None
