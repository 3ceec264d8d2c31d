"""Writes GGUF byte by byte, so that a test can also write what no library would."""

import struct

import numpy as np

from opscope.formats.gguf.tensors import DTYPES

NUMBERS = {name: number for number, name in DTYPES.items()}


class Writer:
    def __init__(self, version=3, order="<"):
        self.version, self.order = version, order
        self.wide = "I" if version == 1 else "Q"

    def pack(self, layout, *items):
        return struct.pack(self.order + layout, *items)

    def text(self, text):
        return self.pack(self.wide, len(text.encode())) + text.encode()

    def value(self, value):
        """Its type, and its bytes."""
        if isinstance(value, str):
            return 8, self.text(value)
        if isinstance(value, list):
            items = [self.value(item) for item in value]
            start = self.pack(f"I{self.wide}", items[0][0] if items else 4, len(items))
            return 9, start + b"".join(raw for _, raw in items)
        type_, code = {bool: (7, "?"), int: (4, "I"), float: (6, "f")}[type(value)]
        return type_, self.pack(code, value)

    def file(self, keys, tensors):
        """A tensor is an array, or a type (by name or number), a shape and bytes."""
        alignment = keys.get("general.alignment", 32)
        head = [b"GGUF", self.pack(f"I2{self.wide}", self.version, len(tensors), len(keys))]
        for key, value in keys.items():
            type_, raw = self.value(value)
            head += [self.text(key), self.pack("I", type_), raw]
        data = bytearray()
        for name, tensor in tensors.items():
            if isinstance(tensor, np.ndarray):
                raw = tensor.astype(tensor.dtype.newbyteorder(self.order)).tobytes()
                tensor = tensor.dtype.name, tensor.shape, raw
            dtype, shape, raw = tensor
            data += bytes(-len(data) % alignment)
            layout = f"I{len(shape)}{self.wide}IQ"
            head += [
                self.text(name),
                self.pack(layout, len(shape), *shape[::-1], NUMBERS.get(dtype, dtype), len(data)),
            ]
            data += raw
        start = b"".join(head)
        return start + bytes(-len(start) % alignment) + data


def gguf(keys, tensors):
    return Writer().file(keys, tensors)


def split(keys, tensors, count, stem="model"):
    """By file name."""
    items = list(tensors.items())
    step = -(-len(items) // count)
    return {
        f"{stem}-{number + 1:05}-of-{count:05}.gguf": gguf(
            ({} if number else keys)
            | {"split.no": number, "split.count": count, "split.tensors.count": len(items)},
            dict(items[number * step :][:step]),
        )
        for number in range(count)
    }


def random(shapes, seed=0):
    generator = np.random.default_rng(seed)
    return {name: generator.standard_normal(shape, np.float32) for name, shape in shapes.items()}


def llama(layers=2, width=32, vocabulary=48, seed=0):
    """Keys and tensors. There are four heads, of which two hold keys and values."""
    keys = {
        "general.architecture": "llama",
        "llama.block_count": layers,
        "llama.context_length": 128,
        "llama.embedding_length": width,
        "llama.feed_forward_length": 2 * width,
        "llama.attention.head_count": 4,
        "llama.attention.head_count_kv": 2,
        "llama.attention.layer_norm_rms_epsilon": 1e-5,
        "tokenizer.ggml.tokens": [f"t{number}" for number in range(vocabulary)],
    }
    layer = {
        "attn_norm": (width,),
        "attn_q": (width, width),
        "attn_k": (width // 2, width),
        "attn_v": (width // 2, width),
        "attn_output": (width, width),
        "ffn_norm": (width,),
        "ffn_gate": (2 * width, width),
        "ffn_up": (2 * width, width),
        "ffn_down": (width, 2 * width),
    }
    shapes = {"token_embd": (vocabulary, width), "output_norm": (width,), "output": (vocabulary, width)}
    shapes |= {f"blk.{number}.{name}": shape for number in range(layers) for name, shape in layer.items()}
    return keys, random({f"{name}.weight": shape for name, shape in shapes.items()}, seed)
