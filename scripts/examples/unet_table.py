"""A U-Net as a Markdown layer table."""

import json

COLUMNS = ["LAYERNAME", "LAYERTYPE", "INPUTNAMES", "OUTPUTNAMES", "INPUTSHAPES", "OUTPUTSHAPES"]


def table(depth: int = 4, base: int = 32, side: int = 256, classes: int = 2) -> bytes:
    rows = [COLUMNS, ["---"] * len(COLUMNS)]
    shapes: dict[str, list[int]] = {}

    def layer(name: str, kind: str, inputs: list[str], shape: list[int]) -> str:
        shapes[name] = shape
        both = ([shapes[source] for source in inputs] or [shape], [shape])
        cells = [json.dumps(listed, separators=(",", ":")) for listed in both]
        rows.append([name, kind, ";".join(inputs), name if inputs else "", *cells])
        return name

    def conv(name: str, x: str, channels: int, kernel: int = 3, upward: bool = False) -> str:
        _, before, size, _ = shapes[x]
        sides = [before, channels] if upward else [channels, before]
        weight = layer(f"{name}_w", "ConstantInput", [], [*sides, kernel, kernel])
        bias = layer(f"{name}_b", "ConstantInput", [], [channels])
        kind, size = ("ConvTranspose", 2 * size) if upward else ("Conv", size)
        return layer(name, kind, [x, weight, bias], [1, channels, size, size])

    def double_conv(stage: str, x: str, channels: int) -> str:
        for index in (1, 2):
            x = conv(f"{stage}/conv{index}", x, channels)
            x = layer(f"{stage}/relu{index}", "Relu", [x], shapes[x])
        return x

    x = layer("image", "ConstantInput", [], [1, 3, side, side])
    skips = {}
    for level in range(1, depth + 1):
        channels, half = base << (level - 1), side >> level
        skips[level] = double_conv(f"down{level}", x, channels)
        x = layer(f"down{level}/pool", "Pooling", [skips[level]], [1, channels, half, half])
    x = double_conv("bottleneck", x, base << depth)
    for level, skip in reversed(skips.items()):
        _, channels, size, _ = shapes[skip]
        x = conv(f"up{level}/upsample", x, channels, kernel=2, upward=True)
        x = layer(f"up{level}/concat", "Concat", [skip, x], [1, 2 * channels, size, size])
        x = double_conv(f"up{level}", x, channels)
    x = conv("classify", x, classes, kernel=1)
    layer("mask", "Softmax", [x], shapes[x])
    return "".join(f"| {' | '.join(row)} |\n" for row in rows).encode()
