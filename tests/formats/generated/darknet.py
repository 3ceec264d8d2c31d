def cfg(net):
    """A layer is known by its position, and the net has one input."""
    lines = ["[net]", "width=1", "height=1", "channels=4", "[convolutional]", "filters=4"]
    positions = {op.output: at for at, op in enumerate(net.ops, 1)}
    for op in net.ops:
        lines += ["[shortcut]", f"from={','.join(str(positions.get(name, 0)) for name in op.inputs)}"]
    return "\n".join([*lines, ""])


FORMS = {
    "Darknet": cfg,
    "Darknet with weights": lambda net: {"net.cfg": cfg(net), "net.weights": bytes(16 + 4 * 20)},
}
