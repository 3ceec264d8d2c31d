"""The weights that each layer has, by name and in the order of a `.weights` file."""

from opscope.operators.darknet.shapes import image, local_sides
from opscope.operators.shapes import UNKNOWN, Op, Shape, Size
from opscope.operators.shapes.sizes import product

Shapes = dict[str, Shape]
STATISTICS = ("gamma", "mean", "var")


def of(op: Op, is_transposed: bool) -> Shapes | None:
    """None if they are not known. Some old files hold every matrix transposed."""
    channels = image(op[0])[1]
    width = product(op[0].shape[1:]) if op[0].shape else UNKNOWN
    match op.type:
        case "convolutional":
            filters = op.integer("filters", 1)
            found = _convolution(op, channels, filters, 1)
            return found | {"W": (product(found["W"][1:]), filters)} if op.integer("flipped", 0) else found
        case "deconvolutional":
            filters, size = op.integer("filters", 1), op.integer("size", 1)
            return {"B": (filters,), **_norm(op, filters), "W": (channels, filters, size, size)}
        case "local":
            filters, size, sides = op.integer("filters", 1), op.integer("size", 1), local_sides(op)
            return {"B": (filters, *sides), "W": (*sides, filters, channels, size, size)}
        case "connected":
            return _connected(op, width, op.integer("output", 1), is_transposed)
        case "batchnorm":
            return dict.fromkeys(("B", *STATISTICS), (channels,))
        case "implicit":
            return {"W": (op.integer("filters", 128), op.integer("atoms", 1))}
        case "shortcut" if (kind := op.string("weights_type", "none")) != "none":
            return {"W": (len(op.inputs), channels) if kind == "per_channel" else (len(op.inputs),)}
        case "rnn" | "gru" | "lstm" | "crnn":
            return _recurrent(op, channels if op.type == "crnn" else width, is_transposed)
        case "conv_lstm":
            return None
    return {}


def _norm(op: Op, channels: Size) -> Shapes:
    is_normalized = op.integer("batch_normalize", 0) or op.integer("cbn", 0)
    return dict.fromkeys(STATISTICS if is_normalized else (), (channels,))


def _convolution(op: Op, channels: Size, filters: Size, usual_size: int) -> Shapes:
    size = op.integer("size", usual_size)
    kernel = filters, channels // op.integer("groups", 1), size, size
    return {"B": (filters,), **_norm(op, filters), "W": kernel}


def _connected(op: Op, inputs: Size, outputs: Size, is_transposed: bool) -> Shapes:
    return {
        "B": (outputs,),
        "W": (inputs, outputs) if is_transposed else (outputs, inputs),
        **_norm(op, outputs),
    }


def _recurrent(op: Op, inputs: Size, is_transposed: bool) -> Shapes:
    outputs, hidden = op.integer("output", 1), op.integer("hidden", 1)
    parts: dict[str, tuple[Size, Size]]
    if op.type == "gru":
        parts = {f"input_{gate}": (inputs, outputs) for gate in "zrh"}
        parts |= {f"state_{gate}": (outputs, outputs) for gate in "zrh"}
    elif op.type == "lstm":
        parts = {f"w{gate}": (outputs, outputs) for gate in "figo"}
        parts |= {f"u{gate}": (inputs, outputs) for gate in "figo"}
    else:
        parts = {"input": (inputs, hidden), "self": (hidden, hidden), "output": (hidden, outputs)}
    found: Shapes = {}
    for part, sizes in parts.items():
        own = _convolution(op, *sizes, 3) if op.type == "crnn" else _connected(op, *sizes, is_transposed)
        found |= {f"{part}.{name}": shape for name, shape in own.items()}
    return found
