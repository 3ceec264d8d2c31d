"""Short ways to open a sample and look at what was read."""

import pytest

import opscope
from opscope import loading


def saved(folder, content, name="model"):
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def read(folder, content, **options):
    return loading.read(saved(folder, content), **options)


def refusal(folder, content, **options):
    with pytest.raises(opscope.ReadError) as caught:
        read(folder, content, **options)
    return caught.value


def of_kind(model, kind):
    return [node for node in model.nodes if node.kind == kind]


def only(model, op):
    (node,) = [node for node in model.nodes if node.op == op]
    return node


def feeders(model, node):
    return [model.nodes[v.producer].name if v and v.producer >= 0 else None for v in node.inputs]


def codes(model):
    return [finding.code for finding in model.findings]


def outline(model):
    """All that twins must agree on. Where their data lies may differ."""
    return [
        (
            (
                node.graph,
                node.kind,
                node.name,
                node.op,
                node.path,
                node.attributes,
                node.controls,
                node.calls,
            ),
            [value and (value.producer, value.port) for value in node.inputs],
            [(value.name, value.type, value.data and value.data.preview) for value in node.outputs],
        )
        for node in model.nodes
    ]


def items(document):
    """Every scope and node of the graph JSON."""
    found = [child for graph in document["graphs"] for child in graph["children"]]
    for item in found:
        found += item.get("children", ())
    return found
