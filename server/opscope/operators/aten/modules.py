"""The layers of a saved module, by their classes. Without `forward`, nothing is known of their operands."""

import re
from functools import lru_cache

from opscope.operators import Meaning, OperatorSet
from opscope.operators.meaning import Category
from opscope.operators.operator_set import Standing

DOMAIN = "torch.nn"
_CLASSES: dict[Category, str] = {
    "convolution": r"Conv(Transpose)?\dd",
    "linear": "Linear|Bilinear",
    "attention": "Attention",
    "recurrent": "(LSTM|GRU|RNN)(Cell)?",
    "embedding": "Embedding(Bag)?",
    "normalization": r"Norm(\dd)?",
    "softmax": "Softmax",
    "pooling": r"Pool\dd",
    "dropout": r"Dropout(\dd)?",
    "activation": "LU6?|Sigmoid|Tanh|Mish|Softplus|Hard(swish|sigmoid|tanh)",
    "layout": r"Flatten|Unflatten|Identity|Upsample|Pad\dd|PixelShuffle",
    "loss": "Loss",
}


@lru_cache(maxsize=1024)
def _meaning(name: str) -> Meaning:
    return Meaning(next((kind for kind, end in _CLASSES.items() if re.search(f"({end})$", name)), "other"))


class Modules(OperatorSet):
    def serves(self, domain: str) -> bool:
        return domain == DOMAIN

    def meaning(self, op: str) -> Meaning:
        return _meaning(op)

    def standing(self, op: str, domain: str) -> Standing:
        return "known"  # the reader lists the classes that are not PyTorch's own


OPERATORS = Modules()
