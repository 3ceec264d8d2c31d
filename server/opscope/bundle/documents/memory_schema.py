"""The types of the summary's `memory`. Public, so only ever added to."""

from typing import NotRequired

from typing_extensions import TypedDict

from opscope.ir import Dim


class SummaryOperator(TypedDict):
    id: str
    name: str
    op: str


PeakTensor = TypedDict(
    "PeakTensor",
    {"tensor": str, "dtype": str | None, "shape": list[Dim] | None, "bytes": int | str, "from": str},
)


class SummaryMemory(TypedDict):
    """A figure is null until its symbols are bound, and where none of it is known."""

    weight_bytes: int | str | None
    constant_bytes: int | str
    kv_cache_bytes: int | str | None
    kv_cache_formula: NotRequired[str]
    peak_activation_bytes: int | str | None
    total_bytes: int | str | None
    unsized: int  # tensors that are missing from the peak
    kv_cache_unsized: int  # and from the cache
    peak_operator: SummaryOperator | None
    peak_tensors: list[PeakTensor]  # the largest that are alive there
