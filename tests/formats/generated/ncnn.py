def param(net):
    lines = [f"Input {name} 0 1 {name} 0=4" for name in net.inputs]
    lines += [f"MemoryData {name} 0 1 {name} 0=4" for name in net.weights]
    lines += [f"Eltwise {op.name} {len(op.inputs)} 1 {' '.join(op.inputs)} {op.output} 0=1" for op in net.ops]
    return "\n".join(["7767517", f"{len(lines)} {len(lines)}", *lines, ""])


FORMS = {
    "ncnn": param,
    "ncnn with weights": lambda net: {"net.param": param(net), "net.bin": bytes(16 * len(net.weights))},
}
