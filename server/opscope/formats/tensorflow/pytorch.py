"""What PyTorch means by the GraphDef that it writes into event files."""

import re

from opscope.ir import Model, Node, Weight

Path = tuple[str, ...]

_MODULE = re.compile(r"(\w+)\[(.+)\]")
_VALUE = re.compile(r"\{ ?value ?: ?(.{1,80}?) ?\}")
_BOUNDARY = "IO Node"


def interpret(model: Model) -> None:
    if not any(node.op == _BOUNDARY or node.op.startswith(("aten::", "prim::")) for node in model.nodes):
        return
    model.metadata["Producer"] = "PyTorch"
    paths: dict[Path, Path] = {}
    for node in model.nodes:
        if node.path not in paths:
            paths[node.path] = _module_path(model, node.path)
        node.path = paths[node.path]
        _describe_constant(node)
    # The top level has no other way to say what its results are.
    for node in [node for node in model.nodes if node.op == _BOUNDARY and node.inputs and node.outputs]:
        model.add(node.graph, Node("output", node.name.removeprefix("output/"), inputs=[node.outputs[0]]))


def _module_path(model: Model, written: Path) -> Path:
    """`ResNet/Sequential[layer1]/Bottleneck[0]` is `layer1/layer1.0`, as in PyTorch's other exports.

    Levels without brackets are the model itself, `input`, `output` or a parameter.
    """
    path: Path = ()
    for level in written:
        if module := _MODULE.fullmatch(level):
            path += (f"{path[-1]}.{module[2]}" if path and module[2].isdigit() else module[2],)
            model.scope_types[path] = module[1]
    return path


def _describe_constant(node: Node) -> None:
    """All of a node's attributes are one string, such as `{ value : 1}`."""
    written = node.attributes.get("attr")
    if written in ("", "{}"):
        del node.attributes["attr"]
    if not node.outputs:
        return
    if node.op == "prim::Constant":
        value = _VALUE.fullmatch(str(written))
        node.outputs[0].data = Weight("None" if written == "{}" else value[1] if value else None)
    elif node.op == "prim::GetAttr":
        node.outputs[0].data = Weight()
    elif node.op == "prim::ListConstruct":
        items = [
            operand.data.preview
            for operand in node.inputs
            if operand and operand.data and operand.data.preview
        ]
        if len(items) == len(node.inputs):
            listed = f"[{', '.join(items)}]"
            node.outputs[0].data = Weight(listed if len(listed) <= 80 else None)
