"""Which of ATen's operators a kernel is, and what its arguments are called."""

from functools import lru_cache

from opscope.operators.aten import signatures
from opscope.operators.aten.meanings import MEANINGS

# What the program does without a kernel
SHARED_VIEW = "executorch::view"
COND = "executorch::cond"
LOOP = "executorch::loop"
JUMP = "executorch::jump_false"
DELEGATE = "delegate::"  # and the backend

COPY_INDEX = "executorch_prim::et_copy_index"
# Which argument these write into. What they return means nothing.
FILLS = {"llama::update_cache": 1, "llama::update_cache_with_indices": 1}
_NAMESPACES = ("aten", "executorch", "executorch_prim", "dim_order_ops", "quantized_decomposed", "torchao")
_RENAMED = {
    "et_view": "view",
    "et_copy_index": "index_copy",
    "to_dim_order_copy": "to_copy",
    "clone_dim_order": "clone",
    "empty_dim_order": "empty",
    "loop": "while_loop",
    "jump_false": "executorch_call_delegate",  # what follows it may run any number of times
    "quantize_per_token": "quantize_per_channel",
    "dequantize_per_token": "dequantize_per_channel",
    "dequantize_per_channel_group": "dequantize_per_channel",
    "quantize_affine": "quantize_per_channel",
}
_RANGE = "quant_min quant_max dtype out_dtype"
_TABLE = {
    "native_batch_norm_legit_no_training": "input weight bias running_mean running_var momentum eps",
    "native_layer_norm": "input normalized_shape weight bias eps",
    "native_group_norm": "input weight bias N C HxW group eps",
    "softmax log_softmax": "self dim half_to_float",
    "addmm": "self mat1 mat2 beta alpha",
    "mean sum": "self dim keepdim dtype",
    "gelu": "self approximate",
    "sym_size": "self dim",
    "arange": "start end step",
    "full_like": "self fill_value memory_format",
    "to_copy clone": "self non_blocking dim_order",
    "quantize_per_tensor dequantize_per_tensor": f"input scale zero_point {_RANGE}",
    "quantize_per_channel dequantize_per_channel": f"input scales zero_points axis {_RANGE}",
    "embedding_byte embedding_4bit embedding_2bit": "weight scales weight_zero_points quant_min quant_max "
    "indices dtype",
    "llama::custom_sdpa": "query key value start_pos mask dropout_p is_causal scale",
    "llama::update_cache": "value cache start_pos",
}
_ARGUMENTS = {op: tuple(listed.split()) for ops, listed in _TABLE.items() for op in ops.split()}


@lru_cache(maxsize=4096)
def plain(op: str) -> str:
    """`permute` for `aten::permute_copy`. A vendor's kernel keeps its namespace."""
    if op.startswith(DELEGATE):
        return "executorch_call_delegate"
    namespace, _, name = op.partition("::")
    if namespace not in _NAMESPACES:
        return op
    name = name.strip("_")
    is_view = name.endswith("_copy") and name not in ("index_copy", "to_copy") and name[:-5] in MEANINGS
    return _RENAMED.get(name, name[:-5] if is_view else name)


def arguments(op: str) -> tuple[str, ...]:
    name = plain(op)
    if op.endswith(("_affine", "_per_token", "_group")):  # they mean the same, and take other arguments
        return ("input",)
    return _ARGUMENTS.get(name) or signatures.names(name, ("tensor", "tensor"))
