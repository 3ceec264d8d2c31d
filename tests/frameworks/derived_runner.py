"""Runs a derived graph: standard operators by ONNX's reference, and the others by their definitions."""

import numpy as np
import onnx
import onnxruntime
import torch
from onnx.reference import ReferenceEvaluator
from transformers import LlamaConfig
from transformers.models.llama.modeling_llama import LlamaRotaryEmbedding
from transformers.models.t5.modeling_t5 import T5Attention

from opscope.loading.opened import open_model
from opscope.pipeline import weights


def run(path, feeds):
    """The outputs by name."""
    with open_model(path) as opened:
        known, results = {}, {}
        for node in opened.model.nodes:
            operands = [value and known[value] for value in node.inputs]
            if node.kind == "output":
                results[node.name] = operands[0]
            elif node.kind == "input":
                known[node.outputs[0]] = feeds[node.name]
            elif node.kind == "weight":
                known[node.outputs[0]] = weights.array(opened.tensor(node.outputs[0]))
            else:
                own = _OWN.get(node.op)
                made = own(*operands, **node.attributes) if own else _standard(node, operands)
                known.update(zip(node.outputs, map(np.asarray, made), strict=True))
        return results


def _standard(node, operands):
    names = ["" if operand is None else f"x{slot}" for slot, operand in enumerate(operands)]
    outputs = [f"y{port}" for port in range(len(node.outputs))]
    feeds = {name: operand for name, operand in zip(names, operands, strict=True) if name}
    made = onnx.helper.make_node(node.op, names, outputs, domain=node.domain, **node.attributes)
    inputs = [
        onnx.helper.make_tensor_value_info(
            name, onnx.helper.np_dtype_to_tensor_dtype(array.dtype), array.shape
        )
        for name, array in feeds.items()
    ]
    graph = onnx.helper.make_graph(
        [made], "one", inputs, list(map(onnx.helper.make_empty_tensor_value_info, outputs))
    )
    sets = [("", 21), (node.domain, 1)] if node.domain else [("", 29)]
    model = onnx.helper.make_model(graph, opset_imports=[onnx.helper.make_opsetid(*each) for each in sets])
    if not node.domain:
        return ReferenceEvaluator(model).run(None, feeds)
    model.ir_version = 10
    return onnxruntime.InferenceSession(model.SerializeToString()).run(None, feeds)


def _expert_product(x, matrices, indices, bias=None, **_):
    x = x if x.ndim == 4 else x[:, :, None]
    return [(x[..., None, :] @ matrices[indices])[..., 0, :] + (0 if bias is None else bias[indices])]


def _rotary_tables(positions, dim, to, theta, scaling="default", max_position_embeddings=2048, **others):
    config = LlamaConfig(head_dim=dim, max_position_embeddings=max_position_embeddings)
    config.rope_parameters = {"rope_type": scaling, "rope_theta": theta, **others}
    tables = LlamaRotaryEmbedding(config)(torch.zeros(1), torch.tensor(positions))
    return [table[..., : dim // 2].numpy().astype(to) for table in tables]


def _buckets(positions, bidirectional, **sizes):
    distances = torch.tensor(positions[None] - positions[:, None])
    return [T5Attention._relative_position_bucket(distances, bool(bidirectional), **sizes).numpy()]


def _masked_scatter(x, marks, updates):
    x = x.copy()
    x[marks] = updates.reshape(-1, x.shape[-1])
    return [x]


_OWN = {
    "ExpertMatMul": _expert_product,
    "RotaryTables": _rotary_tables,
    "RelativeBuckets": _buckets,
    "MaskedScatter": _masked_scatter,
    "Stack": lambda *parts: [np.stack(parts)],
}
