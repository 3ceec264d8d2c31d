"""The estimate of memory, for the page and for the summary."""

import numpy as np

from opscope.analysis import Analysis, costs
from opscope.analysis.memory import Context, Memory, Point
from opscope.analysis.shapes import Tensor, written
from opscope.bundle.documents import graph_json
from opscope.bundle.documents.memory_schema import SummaryMemory, SummaryOperator
from opscope.bundle.page_types import Link, MemoryPoint, MemoryView
from opscope.bundle.storage.frames import Frame, Frames
from opscope.bundle.storage.tables import Tables
from opscope.ir import Dim, Model, dtypes, node_id
from opscope.ir.numbers import exact, exact_shape


def for_summary(model: Model, analysed: Analysis) -> SummaryMemory:
    memory = analysed.memory
    cache, peak, total = memory.cache, memory.peak, memory.total_bytes

    def operator(index: int) -> SummaryOperator:
        node = model.nodes[index]
        return {"id": node_id(node), "name": node.name, "op": node.op}

    found: SummaryMemory = {
        "weight_bytes": graph_json.known_sum(memory.weight_bytes, memory.stored.unknown_weights),
        "constant_bytes": exact(memory.constant_bytes),
        "kv_cache_bytes": graph_json.known_sum(cache.bytes, cache.unsized),
        "peak_activation_bytes": None
        if peak.bytes is None
        else graph_json.known_sum(peak.bytes, peak.unsized),
        "total_bytes": None if total is None else graph_json.known_sum(total, _gaps(memory)),
        "unsized": peak.unsized,
        "kv_cache_unsized": cache.unsized,
        "peak_operator": operator(peak.at.node) if peak.at and peak.bytes else None,
        "peak_tensors": [
            {
                "tensor": spot.value.name,
                "dtype": spot.tensor.dtype,
                "shape": _shape(spot.tensor),
                "bytes": exact(size),
                "from": node_id(model.nodes[spot.value.producer]),
            }
            for size, spot in peak.largest
        ],
    }
    if formula := costs.formula(cache.bytes):
        found["kv_cache_formula"] = formula
    return found


def for_page(tables: Tables, memory: Memory) -> MemoryView:
    cache, peak = memory.cache, memory.peak
    frames = Frames(tables, np.ones(tables.size, bool))

    def frame_of(context: Context) -> Frame:
        if context.outer is None:
            return Frame(context.frame.graph)
        return frames.called_by(frame_of(context.outer), context.caller)[context.position]

    def link(context: Context, index: int) -> Link:
        node = tables.node(index)
        found: Link = {"id": frame_of(context).prefix + node_id(node), "kind": node.kind, "name": node.name}
        if node.kind == "op":
            found["op"] = node.op
        return found

    def point(at: Point) -> MemoryPoint:
        return {"bytes": at.bytes, "operator": link(at.context, at.node)}

    view: MemoryView = {
        "weight_bytes": memory.weight_bytes,
        "constant_bytes": memory.constant_bytes,
        "kv_cache_bytes": costs.number(cache.bytes),
        "peak_activation_bytes": peak.bytes,
        "total_bytes": memory.total_bytes,
        "unsized": peak.unsized,
        "kv_cache_unsized": cache.unsized,
        "steps": peak.steps,
        "curve": [point(at) for at in peak.curve],
        "peak_tensors": [
            {
                "name": spot.value.name,
                "dtype": spot.tensor.dtype,
                "shape": _shape(spot.tensor),
                "bytes": size,
                "producer": link(spot.context, spot.value.producer),
            }
            for size, spot in peak.largest
        ],
    }
    if formula := costs.formula(cache.bytes):
        view["kv_cache_formula"] = formula
    widths = {dtypes.bits(spot.tensor.dtype) for spot in cache.spots}
    if len(widths) == 1 and (bits := widths.pop()):
        view["kv_cache_bits"] = bits
    return view


def _shape(tensor: Tensor) -> list[Dim] | None:
    return None if tensor.shape is None or tensor.container else exact_shape(map(written, tensor.shape))


def _gaps(memory: Memory) -> int:
    return memory.stored.unknown_weights + memory.cache.unsized + memory.peak.unsized
