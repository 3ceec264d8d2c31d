"""Undoes, on paper, what the converter did to each tensor, so that it can be compared with its source."""

import math
import re

from opscope.formats.gguf.architectures import Architecture
from opscope.formats.gguf.settings import Settings
from opscope.ir.tensors import Published, View


def source_of(name: str, shape: tuple[int, ...], architecture: Architecture, settings: Settings) -> Published:
    """`name` is the translated one."""
    conversions, heads = architecture.conversions, settings.get("num_attention_heads", 0)
    if "norms-offset" in conversions and name.endswith("norm.weight"):
        return Published(name, shape, shift=1)
    if "linear-out-in" in conversions and len(shape) == 2 and re.search(r"\.c_\w+\.weight$", name):
        return Published(name, shape[::-1], View(0, shape, (1, shape[0])))
    if "rope-interleaved" in conversions and (found := re.search(r"\.([qk])_proj\.", name)):
        heads = heads if found[1] == "q" else settings["num_key_value_heads"]
        return Published(name, shape, _swapped(shape, heads, 2, math.prod(shape[:1]) // max(2 * heads, 1)))
    if "qkv-in-thirds" in conversions and ".query_key_value." in name:
        return Published(name, shape, _swapped(shape, 1, heads, 3))
    if settings["model_type"] == "gpt_oss" and ".experts.*." in name and len(shape) in (2, 3):
        return _fused_experts(name, shape)
    if (found := re.search(r"\.([kv])_b_proj\.", name)) and len(shape) == 3:
        return _half_of_latent(name.replace(found[0], ".kv_b_proj."), found[1] == "k", shape, settings)
    return Published(name, shape)


def _swapped(shape: tuple[int, ...], groups: int, outer: int, inner: int) -> View:
    """Each group holds `outer` runs of `inner` pieces, and the converter made `inner` runs of `outer`."""
    piece = math.prod(shape) // max(groups * outer * inner, 1)
    return View(0, (groups, inner, outer, piece), (outer * inner * piece, piece, inner * piece, 1))


def _fused_experts(name: str, shape: tuple[int, ...]) -> Published:
    """The source is [experts, in, out], and its gate and up projections alternate along the last axis."""
    scope, _, rest = name.partition(".*.")
    experts, rows, columns = (*shape, 1)[:3]
    step = 1 if rest.startswith("down") else 2
    name = f"{scope}.{'down' if step == 1 else 'gate_up'}_proj{'_bias' * rest.endswith('bias')}"
    view = View(
        int(rest.startswith("up")), (experts, rows, columns), (columns * rows * step, step, rows * step)
    )
    return Published(name, (experts, *shape[2:], rows * step), view)


def _half_of_latent(name: str, is_keys: bool, shape: tuple[int, ...], settings: Settings) -> Published:
    """The source has each head's rows for keys and then for values. Those for keys were transposed."""
    rank, keys = settings["kv_lora_rank"], settings["qk_nope_head_dim"]
    rows = keys + settings["v_head_dim"]
    view = (
        View(0, shape, (rows * rank, 1, rank))
        if is_keys
        else View(keys * rank, shape, (rows * rank, rank, 1))
    )
    return Published(name, (shape[0] * rows, rank), view)
