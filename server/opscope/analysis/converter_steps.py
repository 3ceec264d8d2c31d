"""What a converter does; see docs/reference/compare.md. Not in `diff`, which servers import late."""

from typing import Literal

Step = Literal[
    "precision",
    "folded-norm",
    "folded-shift",
    "fused-activation",
    "fused-bias",
    "fused-sum",
    "merged-layers",
    "rewritten-block",
    "quantization",
    "layout",
    "plumbing",
    "constants",
    "training",
    "bodies",
]
