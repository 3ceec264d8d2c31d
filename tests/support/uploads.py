"""Small models, and ways to send them to a server."""

import os
import socket
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

BOUNDARY = "a-boundary-7d1f"
MULTIPART = {"Content-Type": f"multipart/form-data; boundary={BOUNDARY}"}


def chain(length=2, name="block/relu"):
    """An ONNX model of one MatMul and then Relus, `length` operators in all."""
    nodes = [helper.make_node("MatMul", ["x", "w"], ["t0"], name="block/matmul")]
    nodes += [helper.make_node("Relu", [f"t{i}"], [f"t{i + 1}"], name=name) for i in range(length - 1)]
    ends = [helper.make_tensor_value_info(end, TensorProto.FLOAT, [1, 32]) for end in ("x", f"t{length - 1}")]
    weight = numpy_helper.from_array(np.ones((32, 32), np.float32), "w")
    return helper.make_model(helper.make_graph(nodes, "main", ends[:1], ends[1:], [weight]))


def chain_bytes(length=2, name="block/relu"):
    return chain(length, name).SerializeToString()


def with_external_weights(folder, location="weights.bin"):
    """The files of a model whose weights lie beside it, by relative name."""
    (folder / location).parent.mkdir(parents=True, exist_ok=True)
    onnx.save(chain(), folder / "net.onnx", save_as_external_data=True, location=location)
    return {name: (folder / name).read_bytes() for name in (location, "net.onnx")}


def multipart(*files):
    """A body with names exactly as given, apart from the quotation marks that browsers escape."""
    body = b""
    for name, content in files:
        quoted = name.replace('"', "%22")
        head = f'--{BOUNDARY}\r\nContent-Disposition: form-data; name="file"; filename="{quoted}"\r\n\r\n'
        body += head.encode() + content + b"\r\n"
    return body + f"--{BOUNDARY}--\r\n".encode()


def upload(client, *files, headers=None):
    return client.post("/api/v1/models", content=multipart(*files), headers=MULTIPART | (headers or {}))


def stored(client, *files):
    """Uploads, and returns the model's address in the API."""
    response = upload(client, *files)
    assert response.status_code == 201, response.text
    return response.headers["location"]


def begin_upload(url, body, declared_length=None, token="begun"):
    """Sends without waiting for an answer. Closing the returned socket is how a client cancels."""
    address = urlsplit(url)
    connection = socket.create_connection((address.hostname, address.port), timeout=120)
    head = (
        f"POST /api/v1/models HTTP/1.1\r\nHost: {address.netloc}\r\nX-Progress-Token: {token}\r\n"
        f"Content-Type: {MULTIPART['Content-Type']}\r\nContent-Length: {declared_length or len(body)}\r\n\r\n"
    )
    connection.sendall(head.encode() + body)
    return connection


def detail(response, status):
    """The cause that an error names, once its form has been checked."""
    assert response.status_code == status, response.text
    assert response.headers["content-type"] == "application/problem+json"
    assert response.json()["status"] == status
    return response.json()["detail"]


def files_in(data_dir):
    """Everything in a data folder but the catalogue and the servers' locks."""
    walked = os.walk(data_dir)  # which, unlike `rglob`, passes over a folder that has just gone
    found = (
        Path(parent, name) for parent, _, names in walked for name in names if not name.endswith(".lock")
    )
    return {path.relative_to(data_dir).as_posix() for path in found} - {"catalogue.sqlite"}
