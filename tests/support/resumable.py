"""A model with large weights, and the requests that send it in parts."""

import json

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from opscope.parsing.partial import Walk, Wanted
from opscope.parsing.pieces import Pieces
from tests.access.team import ok

UPLOADS, OUTLINES = "/api/v1/uploads", "/api/v1/outlines"


def layers(count=6, width=384, seed=0, nan=False):
    """An ONNX model of so many MatMuls, each with a random weight and a small bias."""
    random, nodes, weights = np.random.default_rng(seed), [], []
    for at in range(count):
        matrix = random.standard_normal((width, width), np.float32)
        matrix[-1, 0] = np.nan if nan and at == 1 else 0.5
        weights += [numpy_helper.from_array(matrix, f"w{at}")]
        weights += [numpy_helper.from_array(np.full(width, at, np.float32), f"b{at}")]
        nodes += [helper.make_node("MatMul", [f"t{at}", f"w{at}"], [f"m{at}"], name=f"matmul{at}")]
        nodes += [helper.make_node("Add", [f"m{at}", f"b{at}"], [f"t{at + 1}"], name=f"add{at}")]
    ends = [helper.make_tensor_value_info(end, TensorProto.FLOAT, [1, width]) for end in ("t0", f"t{count}")]
    return helper.make_model(helper.make_graph(nodes, "main", ends[:1], ends[1:], weights))


def declared(files, **fields):
    return {"files": [{"name": name, "size": len(data)} for name, data in files.items()], **fields}


def send_pieces(client, files, pieces, **fields):
    """`pieces` has each file's position, an offset and a length."""
    contents = list(files.values())
    line = json.dumps(declared(files, pieces=pieces, **fields)).encode()
    data = b"".join(contents[number][offset : offset + length] for number, offset, length in pieces)
    return client.post(OUTLINES, content=line + b"\n" + data)


def send_outline(client, files, **fields):
    """Sends what is asked for, as the page does. Gives the last response, with the bytes `sent` on it."""
    contents, after, sent = list(files.values()), "", 0
    pieces = [(number, 0, min(len(data), 8192)) for number, data in enumerate(contents)]
    while True:
        response = send_pieces(client, files, pieces, after=after, **fields)
        response.sent = sent = sent + sum(length for _, _, length in pieces)
        if not (response.is_success and (wanted := response.json()["wanted"])):
            return response
        pieces, after = [], wanted["token"]
        for each in wanted["files"]:
            found = Pieces(len(data := contents[each["file"]]))
            layouts = [[{int(tag): kind[tag] for tag in kind} for kind in w["layout"]] for w in each["walks"]]
            walks = [
                Walk(w["start"], w["end"], layout) for w, layout in zip(each["walks"], layouts, strict=True)
            ]
            found.take(data, Wanted(each["ranges"], walks))
            pieces += [(each["file"], *held) for held in found.held]


def begin(client, files, **fields):
    return ok(client.post(UPLOADS, json=declared(files, **fields)), 201)


def address(upload):
    return f"{UPLOADS}/{upload['id']}"


def patch(client, upload, offset, data):
    headers = {
        "Tus-Resumable": "1.0.0",
        "Upload-Offset": str(offset),
        "Content-Type": "application/offset+octet-stream",
    }
    return client.patch(address(upload), content=data, headers=headers)


def offset_of(client, upload):
    return int(client.head(address(upload)).headers["upload-offset"])
