"""Writes small TensorFlow.js models."""

import base64
import json


def node(name, op, *inputs, **attributes):
    return {"name": name, "op": op, "input": inputs, "attr": attributes}


def shape(*sizes):
    return {"dim": [{"size": str(size)} for size in sizes]}


def text(value):
    return {"s": base64.b64encode(value.encode()).decode()}


def placeholder(name, *sizes):
    return node(name, "Placeholder", dtype={"type": "DT_FLOAT"}, shape={"shape": shape(*sizes)})


def const(name, *sizes, dtype="DT_FLOAT"):
    return node(
        name, "Const", dtype={"type": dtype}, value={"tensor": {"dtype": dtype, "tensorShape": shape(*sizes)}}
    )


def entry(name, *sizes, dtype="float32", **quantization):
    quantized = (
        {"quantization": {"dtype": quantization.pop("stored"), **quantization}} if quantization else {}
    )
    return {"name": name, "shape": sizes, "dtype": dtype, **quantized}


def folder(topology, entries=(), raw=b"", shard_bytes=2**22):
    pieces = [raw[start : start + shard_bytes] for start in range(0, len(raw), shard_bytes)]
    shards = {f"group1-shard{at}of{len(pieces)}.bin": piece for at, piece in enumerate(pieces, 1)}
    manifest = [{"paths": list(shards), "weights": entries}]
    return {
        "model.json": json.dumps({"modelTopology": topology, "weightsManifest": manifest}, indent=1),
        **shards,
    }
