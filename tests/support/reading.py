"""Reads bytes or text as a user's file, and asks the result short questions."""

import re

import pytest

import opscope
from opscope import loading
from opscope.ir import Limits

AS_SAVED = {
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "byte-order mark": lambda text: f"\ufeff{text}",
    "UTF-16": lambda text: text.encode("utf-16"),
    "title": lambda text: f"Our model (second try)\n\n{text}",
    "hash comment": lambda text: f"# exported on Monday\n{text}",
    "slash comment": lambda text: f"// RUN: convert %s\n{text}\n// CHECK: done {{",
    "code fence": lambda text: f"```text\n{text}\n```\n",
    "blank lines": lambda text: text.replace("\n", "\n\n"),
    "tabs": lambda text: re.sub(r"(?m)^ +", "\t", text),
}


def saved(tmp_path, content, name="model"):
    """`content` is text, bytes or a protobuf message."""
    if hasattr(content, "SerializeToString"):
        content = content.SerializeToString()
    path = tmp_path / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def read(tmp_path, content, **limits):
    return loading.read(saved(tmp_path, content), limits=Limits(**limits))


def document(tmp_path, content):
    return opscope.load(saved(tmp_path, content)).to_dict()


def refusal(tmp_path, content, **limits):
    with pytest.raises(opscope.ReadError) as caught:
        read(tmp_path, content, **limits)
    assert caught.value.__cause__ is None, "a reader crashed"
    return caught.value


def node(model, name, graph=None):
    [found] = [
        item
        for item in model.nodes
        if item.name == name and item.kind != "output" and graph in (None, model.graphs[item.graph].name)
    ]
    return found


def names(model, kind, graph=None):
    """Of the main graph, unless another is given."""
    nodes = [model.nodes[index] for index in model.graphs[model.main if graph is None else graph].nodes]
    return [item.name for item in nodes if item.kind == kind]


def sources(model, consumer):
    """The name and port of each operand's producer; None where it is omitted or missing."""
    return [
        (model.nodes[value.producer].name, value.port) if value and value.producer >= 0 else None
        for value in consumer.inputs
    ]


def codes(model):
    return [finding.code for finding in model.findings]


def stored(path, weight):
    """The bytes that a weight says are its own."""
    with (path.parent / weight.file if weight.file else path).open("rb") as file:
        file.seek(weight.offset)
        return file.read(weight.length)


def walk(children):
    """Every scope and node under a scope of the graph JSON."""
    for child in children:
        yield child
        yield from walk(child.get("children", ()))


def operators(document):
    return [item for graph in document["graphs"] for item in walk(graph["children"]) if item["kind"] == "op"]
